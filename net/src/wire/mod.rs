//! Values to bytes and back.

pub(crate) mod bits;
mod budget;
pub(crate) mod codec;
#[cfg(test)]
mod limit_tests;
mod metered;
pub(crate) mod walk;

/// What a peer sent cannot be read, or breaks a rule of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed;
