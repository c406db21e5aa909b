//! From the name of a server to the two addresses that a client needs.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

/// For a server's `HOST:PORT`: the local address for a client to bind, and the address to dial. It
/// waits for the name to be looked up.
///
/// For a server on this machine only loopback is bound, so no firewall asks about it.
pub fn route(server: impl ToSocketAddrs) -> io::Result<(SocketAddr, SocketAddr)> {
    // A name may have addresses of both kinds, and most servers listen on IPv4.
    let found = server.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    let mut server = found.ok_or_else(|| io::Error::other("that name has no address"))?;
    server.set_ip(server.ip().to_canonical());
    let [any, loopback]: [IpAddr; 2] = match server.is_ipv4() {
        true => [Ipv4Addr::UNSPECIFIED.into(), Ipv4Addr::LOCALHOST.into()],
        false => [Ipv6Addr::UNSPECIFIED.into(), Ipv6Addr::LOCALHOST.into()],
    };
    if server.ip() == any {
        server.set_ip(loopback);
    }
    Ok(((if server.ip().is_loopback() { loopback } else { any }, 0).into(), server))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_server_elsewhere_needs_a_wildcard_socket() {
        let routed = |server| route(server).map(|(local, to)| format!("{local} {to}")).ok();
        assert_eq!(routed("0.0.0.0:7").unwrap(), "127.0.0.1:0 127.0.0.1:7");
        assert_eq!(routed("[::1]:7").unwrap(), "[::1]:0 [::1]:7");
        assert_eq!(routed("[::ffff:192.0.2.1]:7").unwrap(), "0.0.0.0:0 192.0.2.1:7");
        assert_eq!(routed("127.0.0.1"), None);
    }
}
