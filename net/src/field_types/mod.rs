//! [`Interpolate`](crate::Interpolate) and [`Quantised`](crate::Quantised) for the types that
//! components are made of, and the functions that the derive macros' output calls.
//!
//! The macros see only the names of types, so every choice that depends on a type is made here, by
//! a trait. All arithmetic is of the kinds that IEEE 754 defines exactly, so a client and a server
//! on different platforms get the same bits.

#[cfg(feature = "derive")]
mod attributes;
mod floats;
#[cfg(any(feature = "glam", feature = "glam-032"))]
mod glam;
mod integers;
mod layout;
#[cfg(all(doctest, feature = "derive"))]
#[doc = include_str!("misuse.md")]
mod misuse {}
#[cfg(feature = "nalgebra")]
mod nalgebra;
mod periodic;
mod quaternion;
mod scale;

pub(crate) use floats::{Float, Floats, Vector, advance, lerp};
pub(crate) use periodic::{blend_wrapped, wrap};
pub(crate) use quaternion::{Quaternion, nlerp};
pub(crate) use scale::{DEFAULT_STEP, Scale, hash_of};

/// Only for the output of the derive macros. It may change in any release.
#[cfg(feature = "derive")]
pub mod for_derive {
    pub use super::attributes::*;
    pub use super::floats::{Floats, Vector, advance, are_finite};
    pub use super::layout::Layout;
    pub use super::periodic::*;
    pub use super::scale::{DEFAULT_STEP, Scale, hash_of};
}
