//! [`Interpolate`](crate::Interpolate) and [`Quantised`](crate::Quantised) for the types that
//! components are made of, and the functions that the derive macros' output calls.
//!
//! The macros see only the names of types, so every choice that depends on a type is made here, by
//! a trait. All arithmetic is of the kinds that IEEE 754 defines exactly, so a client and a server
//! on different platforms get the same bits.

#[cfg(feature = "derive")]
mod attributes;
mod floats;
#[cfg(feature = "glam")]
mod glam;
mod integers;
mod layout;
#[cfg(all(doctest, feature = "derive"))]
#[doc = include_str!("misuse.md")]
mod misuse {}
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(any(feature = "glam", feature = "nalgebra"))]
mod quaternion;
mod scale;

/// Only for the output of the derive macros. It may change in any release.
#[cfg(feature = "derive")]
pub mod for_derive {
    pub use super::attributes::*;
    pub use super::floats::{Floats, Vector, are_finite};
    pub use super::layout::Layout;
    pub use super::scale::{DEFAULT_STEP, Scale, hash_of};
}
