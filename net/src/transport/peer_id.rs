//! The name of a peer that has no IP address.

use std::fmt;
use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use super::address::{peer_address, peer_number};

/// A peer of a [`PeerTransport`](super::PeerTransport): a Steam id, say, or an index into a table
/// of longer names. Any number will do. Each id counts as one host in a server's limits.
///
/// Wherever the API has a `SocketAddr`, an id travels as an address in a reserved block.
///
/// ```
/// use hindsight_net::transport::PeerId;
/// use std::net::SocketAddr;
///
/// let address: SocketAddr = PeerId(42).into();
/// assert_eq!(PeerId::of(address), Some(PeerId(42)));
/// assert_eq!(PeerId::of(([127, 0, 0, 1], 7777).into()), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PeerId(pub u64);

impl PeerId {
    /// The id that `address` stands for; `None` for an IP host or the network in memory.
    pub fn of(address: SocketAddr) -> Option<PeerId> {
        peer_number(address).map(PeerId)
    }
}

impl From<PeerId> for SocketAddr {
    fn from(id: PeerId) -> SocketAddr {
        peer_address(id.0)
    }
}

impl fmt::Display for PeerId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
