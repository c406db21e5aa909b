//! Values to bytes and back.

pub(crate) mod bits;
pub(crate) mod codec;
mod decode_limit;
#[cfg(test)]
mod limit_tests;
mod metered;
pub(crate) mod walk;

/// What a peer sent cannot be read, or breaks a rule of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed;
