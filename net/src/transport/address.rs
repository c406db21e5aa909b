//! The addresses of the network in memory.
//!
//! They lie in 100::/64, which RFC 6666 reserves for traffic to be discarded. The socket
//! transports neither send to that block nor accept datagrams that claim to come from it.

use std::net::{Ipv6Addr, SocketAddr};

const PREFIX: u64 = 0x0100 << 48;
const PORT: u16 = 1;

pub(super) fn memory_address(number: u64) -> SocketAddr {
    let bits = u128::from(PREFIX) << 64 | u128::from(number);
    SocketAddr::new(Ipv6Addr::from_bits(bits).into(), PORT)
}

/// The inverse of [`memory_address`]; `None` for an address of the real network.
pub(super) fn memory_number(address: SocketAddr) -> Option<u64> {
    let SocketAddr::V6(address) = address else { return None };
    let bits = address.ip().to_bits();
    (bits >> 64 == u128::from(PREFIX)).then_some(bits as u64)
}

pub(crate) fn is_in_memory(address: SocketAddr) -> bool {
    memory_number(address).is_some()
}
