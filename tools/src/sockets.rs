//! The choice of transport, for the commands that use real sockets.

use std::io;
use std::net::SocketAddr;

use hindsight_net::transport::{LaminarTransport, Transport, UdpTransport};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TransportKind {
    Laminar,
    Udp,
}

impl TransportKind {
    pub fn bind(self, address: SocketAddr) -> io::Result<Box<dyn Transport + Send>> {
        let opened = match self {
            TransportKind::Laminar => LaminarTransport::bind(address).map(|it| Box::new(it) as _),
            TransportKind::Udp => UdpTransport::bind(address).map(|it| Box::new(it) as _),
        };
        opened.map_err(|cause| {
            let advice = "each client needs one, and `ulimit -n` may limit them";
            io::Error::new(cause.kind(), format!("cannot open a socket ({advice}): {cause}"))
        })
    }
}
