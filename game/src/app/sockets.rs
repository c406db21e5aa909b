//! From an address as typed to a transport.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};

use hindsight_net::transport::{LaminarTransport, Transport, UdpTransport};

use super::failure::Failure;
use super::options::TransportKind;

/// How many of a name's addresses are tried.
const MAX_ADDRESSES: usize = 8;

pub type AnyTransport = Box<dyn Transport + Send>;

/// Resolves `HOST:PORT` to at least one address.
pub fn resolve(address: &str) -> Result<Vec<SocketAddr>, Failure> {
    let failure = |cause| Failure::Resolve { address: address.into(), cause };
    let mut found = Vec::new();
    for candidate in address.to_socket_addrs().map_err(failure)? {
        if !found.contains(&candidate) && found.len() < MAX_ADDRESSES {
            found.push(candidate);
        }
    }
    match found.is_empty() {
        true => Err(failure(io::Error::other("the name has no address"))),
        false => Ok(found),
    }
}

pub fn open(kind: TransportKind, address: SocketAddr) -> io::Result<AnyTransport> {
    Ok(match kind {
        TransportKind::Laminar => Box::new(LaminarTransport::bind(address)?),
        TransportKind::Udp => Box::new(UdpTransport::bind(address)?),
    })
}

/// Binds the first of the name's addresses that this machine has.
pub fn listen<T>(address: &str, bind: impl Fn(SocketAddr) -> io::Result<T>) -> Result<T, Failure> {
    let mut cause = io::ErrorKind::AddrNotAvailable.into();
    for candidate in resolve(address)? {
        cause = match bind(candidate) {
            Ok(listener) => return Ok(listener),
            Err(error) => error,
        };
        // Do not try the next address, or two servers would end up sharing one name and port.
        if cause.kind() == io::ErrorKind::AddrInUse {
            break;
        }
    }
    Err(Failure::Listen { address: address.into(), cause })
}
