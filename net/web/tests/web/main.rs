//! The transport and the page's server, on real sockets on loopback.

mod every_transport;
mod page;
mod sessions;

use std::time::{Duration, Instant};

use hindsight_net::transport::Transport;
use hindsight_net_web::{Certificate, SessionState, WebClient, WebServer};

/// Far longer than anything takes, because the machine may be busy.
const TIMEOUT: Duration = Duration::from_secs(60);

#[track_caller]
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < TIMEOUT, "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn serve() -> (WebServer, Certificate) {
    let certificate = Certificate::self_signed().unwrap();
    (WebServer::bind("127.0.0.1:0".parse().unwrap(), &certificate).unwrap(), certificate)
}

fn outcome(client: &WebClient) -> SessionState {
    eventually(|| Some(client.watch().state()).filter(|state| *state != SessionState::Opening))
}

fn connect(server: &impl Transport, certificate: &Certificate) -> WebClient {
    let client = WebClient::connect(&server.local_addr().to_string(), &certificate.hashes());
    client.inspect(|client| assert_eq!(outcome(client), SessionState::Open)).unwrap()
}
