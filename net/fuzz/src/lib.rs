//! Harnesses for the fuzz targets.
//!
//! The decoders are private to `hindsight-net`, so their sources are compiled into this crate. They
//! are built without encryption, so that the fuzzer's changes reach the decoders as if it were a
//! peer that holds the keys.

#[allow(dead_code, unused_imports)]
#[path = "../../src/connection/mod.rs"]
mod connection;
#[allow(dead_code, clippy::duplicate_mod)]
#[path = "../../src/connection/packet.rs"]
mod packet;
#[allow(dead_code, unused_imports)]
#[path = "../../src/transport/mod.rs"]
mod transport;

mod mutator;

pub use connection::Token;
pub use mutator::mutate_datagrams;
