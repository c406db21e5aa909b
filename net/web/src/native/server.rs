//! The server's transport.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hindsight_net::transport::Transport;
use tokio::task::JoinHandle;
use wtransport::endpoint::endpoint_side::Server;
use wtransport::{Endpoint, ServerConfig};

use super::runtime::RuntimeThread;
use super::sessions::{self, Sessions, SharedSessions};
use super::{Certificate, quic};
use crate::{Error, OVERHEAD, lock};

/// Takes browsers' WebTransport sessions on one UDP port. Handshakes and QUIC's encryption run on a
/// thread of its own.
///
/// A peer has its real address, so bans and the limit for each host hold for it. To take native players
/// too, make this the **first** of an [`Either`](hindsight_net::transport::Either): it reaches only its
/// own peers, while a socket claims every address.
pub struct WebServer {
    sessions: SharedSessions,
    local: SocketAddr,
    waited: Duration,
    endpoint: Arc<Endpoint<Server>>,
    accepting: JoinHandle<()>,
    runtime: RuntimeThread,
}

impl WebServer {
    /// Listens on `address`. Port 0 picks a free one.
    pub fn bind(address: SocketAddr, certificate: &Certificate) -> Result<WebServer, Error> {
        let tls = certificate.tls_config(wtransport::tls::WEBTRANSPORT_ALPN);
        let config = ServerConfig::builder()
            .with_bind_socket(UdpSocket::bind(address)?)
            .with_custom_tls_and_transport(tls, quic::transport_config())
            .build();
        let runtime = RuntimeThread::start("webtransport")?;
        let endpoint = {
            let _on_that_runtime = runtime.handle.enter();
            Arc::new(Endpoint::server(config)?)
        };
        let sessions = Sessions::shared();
        let accepting = runtime.handle.spawn(sessions::accept(endpoint.clone(), sessions.clone()));
        let local = endpoint.local_addr()?;
        Ok(WebServer { sessions, local, waited: Duration::ZERO, endpoint, accepting, runtime })
    }
}

impl Transport for WebServer {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], _now: Duration) {
        if let Some(connection) = lock(&self.sessions).open.get(&to) {
            let _lost_if_it_fails = connection.send_datagram(datagram);
        }
    }

    fn receive(&mut self, buffer: &mut [u8], _now: Duration) -> Option<(SocketAddr, usize)> {
        let received = lock(&self.sessions).inbox.pop(buffer, Instant::now())?;
        self.waited = received.waited;
        Some((received.from, received.length))
    }

    fn waited(&self) -> Duration {
        self.waited
    }

    fn local_addr(&self) -> SocketAddr {
        self.local
    }

    fn admit(&mut self, peer: SocketAddr) {
        lock(&self.sessions).admitted.insert(peer);
    }

    fn release(&mut self, peer: SocketAddr) {
        lock(&self.sessions).admitted.remove(&peer);
    }

    fn overhead(&self) -> usize {
        OVERHEAD
    }

    fn reaches(&self, address: SocketAddr) -> bool {
        let sessions = lock(&self.sessions);
        sessions.open.contains_key(&address) || sessions.admitted.contains(&address)
    }

    fn name(&self) -> &'static str {
        "webtransport"
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        // wtransport panics if an endpoint closes while it waits for a session.
        self.accepting.abort();
        self.runtime.stop_after(quic::close(self.endpoint.clone()));
    }
}
