//! The client's transport, in a browser or out of one.

use std::net::SocketAddr;
use std::time::Duration;

use hindsight_net::transport::{PeerId, Transport};
use web_time::Instant;

#[cfg(target_arch = "wasm32")]
use crate::browser::Connector;
#[cfg(not(target_arch = "wasm32"))]
use crate::native::Connector;
use crate::{CertificateHash, Error, OVERHEAD, SessionState, SessionWatch};

/// The least time between two attempts to open a session.
const REOPEN_INTERVAL: Duration = Duration::from_secs(1);

/// Carries a client's datagrams to one `WebServer`. In a browser it uses the browser's WebTransport,
/// and elsewhere a thread of its own.
///
/// A datagram that cannot leave at once is lost. If the session ends, the next datagram opens another,
/// so a client reconnects as it does over UDP.
pub struct WebClient {
    connector: Connector,
    watch: SessionWatch,
    /// The address that the client dialled. It is only a name, under which the answers are reported.
    server: SocketAddr,
    last_opened: Instant,
    waited: Duration,
}

impl WebClient {
    /// Starts to open a session with `server`, which is `HOST:PORT`.
    ///
    /// The server's certificate must have one of `hashes`. With none, it must be signed for that host
    /// by an authority that the system trusts.
    pub fn connect(server: &str, hashes: &[CertificateHash]) -> Result<WebClient, Error> {
        Connector::new(server, hashes).map(WebClient::over)
    }

    /// As [`connect`](Self::connect), from a local address of your choosing.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn connect_from(
        local: SocketAddr,
        server: &str,
        hashes: &[CertificateHash],
    ) -> Result<WebClient, Error> {
        Connector::bound_to(local, server, hashes).map(WebClient::over)
    }

    fn over(mut connector: Connector) -> WebClient {
        let watch = SessionWatch::new();
        connector.open(watch.clone());
        let server = PeerId(0).into();
        WebClient { connector, watch, server, last_opened: Instant::now(), waited: Duration::ZERO }
    }

    /// An address to give to `Client::new`. Any other does as well, since there is only one server.
    pub fn server(&self) -> SocketAddr {
        self.server
    }

    /// Wait until this says [`SessionState::Open`] before the client's first update. Otherwise QUIC's
    /// four round trips use up the time that the client waits for an answer.
    pub fn watch(&self) -> SessionWatch {
        self.watch.clone()
    }
}

impl Transport for WebClient {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], _now: Duration) {
        self.server = to;
        match self.watch.state() {
            SessionState::Open => self.connector.send(datagram),
            SessionState::Closed(_) if self.last_opened.elapsed() >= REOPEN_INTERVAL => {
                self.last_opened = Instant::now();
                self.watch.set(SessionState::Opening);
                self.connector.open(self.watch.clone());
            }
            _ => {}
        }
    }

    fn receive(&mut self, buffer: &mut [u8], _now: Duration) -> Option<(SocketAddr, usize)> {
        let received = self.watch.inbox().pop(buffer, Instant::now())?;
        self.waited = received.waited;
        Some((self.server, received.length))
    }

    fn waited(&self) -> Duration {
        self.waited
    }

    fn local_addr(&self) -> SocketAddr {
        self.connector.local_addr()
    }

    fn overhead(&self) -> usize {
        OVERHEAD
    }

    fn reaches(&self, _address: SocketAddr) -> bool {
        true
    }

    fn name(&self) -> &'static str {
        "webtransport"
    }
}
