//! The client and the server together, through the public API alone.

mod prediction;
mod walk;
