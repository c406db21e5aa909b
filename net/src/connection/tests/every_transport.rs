//! The transport suite, over each of this crate's transports. Sockets stay on loopback.

use crate::transport::*;
use crate::transport_suite::TransportFactory;

#[cfg(feature = "udp")]
fn sockets<T: Transport + Send + 'static>(
    bind: fn(std::net::SocketAddr) -> std::io::Result<T>,
    any: &str,
) -> Option<TransportFactory> {
    let any: std::net::SocketAddr = any.parse().unwrap();
    if any.is_ipv6() && std::net::UdpSocket::bind(any).is_err() {
        println!("skipped: this system cannot bind ::1");
        return None;
    }
    Some(TransportFactory::new(
        move || Box::new(bind(any).unwrap()),
        move |at| Box::new(bind(at.unwrap_or(any)).unwrap()),
    ))
}

crate::transport_suite!(memory, Some(TransportFactory::memory(MemoryNetwork::new())));
crate::transport_suite!(unencrypted, Some(TransportFactory::memory(MemoryNetwork::unencrypted())));
#[cfg(feature = "udp")]
crate::transport_suite!(udp_v4, sockets(UdpTransport::bind, "127.0.0.1:0"));
#[cfg(feature = "udp")]
crate::transport_suite!(udp_v6, sockets(UdpTransport::bind, "[::1]:0"));
#[cfg(feature = "laminar")]
crate::transport_suite!(laminar_v4, sockets(LaminarTransport::bind, "127.0.0.1:0"));
#[cfg(feature = "laminar")]
crate::transport_suite!(laminar_v6, sockets(LaminarTransport::bind, "[::1]:0"));
