//! Whole-system tests.

/// Compiles and runs the Rust in the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/replication.md")]
    struct Replication;

    #[doc = include_str!("../../docs/testing.md")]
    struct Testing;
}
