//! Tests of both ends together, on a virtual clock. `harness` runs a listener and its dialers, and
//! each file here is one group of scenarios.

mod bad_links;
mod every_transport;
mod hostile;
mod joining;
#[cfg(feature = "laminar")]
mod sockets;

use super::harness;
