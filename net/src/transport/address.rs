//! Addresses that stand for something other than an IP host.
//!
//! Those of the network in memory lie in 100::/64, which RFC 6666 reserves for traffic to be
//! discarded. Those of peer ids lie in 100:0:0:1::/64, the dummy prefix of RFC 9780. The socket
//! transports neither send to these blocks nor accept datagrams that claim to come from them.

use std::net::{Ipv6Addr, SocketAddr};

const MEMORY_PREFIX: u64 = 0x0100 << 48;
const PEER_PREFIX: u64 = MEMORY_PREFIX + 1;
const PORT: u16 = 1;

fn address_in(prefix: u64, number: u64) -> SocketAddr {
    let bits = u128::from(prefix) << 64 | u128::from(number);
    SocketAddr::new(Ipv6Addr::from_bits(bits).into(), PORT)
}

fn number_in(prefix: u64, address: SocketAddr) -> Option<u64> {
    let SocketAddr::V6(address) = address else { return None };
    let bits = address.ip().to_bits();
    (bits >> 64 == u128::from(prefix)).then_some(bits as u64)
}

pub(super) fn memory_address(number: u64) -> SocketAddr {
    address_in(MEMORY_PREFIX, number)
}

/// The inverse of [`memory_address`]; `None` for any other address.
pub(super) fn memory_number(address: SocketAddr) -> Option<u64> {
    number_in(MEMORY_PREFIX, address)
}

pub(super) fn peer_address(number: u64) -> SocketAddr {
    address_in(PEER_PREFIX, number)
}

/// The inverse of [`peer_address`]; `None` for any other address.
pub(super) fn peer_number(address: SocketAddr) -> Option<u64> {
    number_in(PEER_PREFIX, address)
}

pub(crate) fn is_in_memory(address: SocketAddr) -> bool {
    memory_number(address).is_some()
}

/// Whether the address is one of the real network.
pub(super) fn is_ip_host(address: SocketAddr) -> bool {
    !is_in_memory(address) && peer_number(address).is_none()
}
