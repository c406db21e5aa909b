//! Hindsight for C. `include/hindsight.h` is generated from this crate, and begins with the rules
//! that every call keeps to.
//!
//! The crate translates, and holds no netcode. `status` turns errors and panics into codes,
//! `handles` keeps the objects, and `pointers` reads and writes the caller's memory. `types`
//! converts between the caller's structs and dynamic values. The rest is one file for each part of
//! the API.

#![warn(missing_docs)]
#![allow(clippy::missing_safety_doc, reason = "the header states one contract for every pointer")]

mod callbacks;
mod client;
mod client_entities;
mod events;
mod handles;
mod movement;
mod pointers;
mod rules;
mod scene;
mod server;
mod server_entities;
mod shots;
mod status;
mod testkit;
mod types;

pub use client::*;
pub use client_entities::*;
pub use events::*;
pub use movement::*;
pub use rules::*;
pub use scene::*;
pub use server::*;
pub use server_entities::*;
pub use shots::*;
pub use status::*;
pub use testkit::*;
pub use types::*;

/// The version of this header: a million for each major version, a thousand for each minor.
pub const HS_VERSION: u32 = 1000;

/// In place of a client's or an entity's id: there is none. Zero is an id like any other.
pub const HS_NO_ID: u64 = 0xffff_ffff_ffff_ffff;

/// The version of the library. A program needs at least the `HS_VERSION` that it was compiled with.
#[unsafe(no_mangle)]
pub extern "C" fn hs_version() -> u32 {
    HS_VERSION
}
