//! The connection tests that run over every transport.

use std::cell::Cell;
use std::collections::HashMap;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hindsight_net::transport::Transport;
use hindsight_net::transport_suite::TransportFactory;
use hindsight_net_web::{Certificate, SessionState, WebClient, WebServer};

/// A datagram that has not come after this long was dropped, as a stale one is.
const GIVE_UP_AFTER: Duration = Duration::from_secs(5);

/// How many datagrams are on their way to each address.
type InFlight = Arc<Mutex<HashMap<SocketAddr, usize>>>;

/// Waits in `receive` for the datagrams that other threads are still carrying. The suite's virtual clock
/// would otherwise run far ahead of them.
struct Waiting<T> {
    inner: T,
    in_flight: InFlight,
}

impl<T: Transport> Waiting<T> {
    fn new(inner: T, in_flight: &InFlight) -> Box<Waiting<T>> {
        in_flight.lock().unwrap().insert(inner.local_addr(), 0);
        Box::new(Waiting { inner, in_flight: in_flight.clone() })
    }
}

impl<T: Transport> Transport for Waiting<T> {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        *self.in_flight.lock().unwrap().entry(to).or_default() += 1;
        self.inner.send(to, datagram, now);
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        let mut in_flight = self.in_flight.lock().unwrap();
        let expected = in_flight.entry(self.inner.local_addr()).or_default();
        let began = Instant::now();
        loop {
            if let Some(received) = self.inner.receive(buffer, now) {
                *expected = expected.saturating_sub(1);
                return Some(received);
            }
            if *expected == 0 || began.elapsed() > GIVE_UP_AFTER {
                *expected = 0;
                return None;
            }
            std::thread::sleep(Duration::from_micros(50));
        }
    }

    fn local_addr(&self) -> SocketAddr {
        self.inner.local_addr()
    }

    fn admit(&mut self, peer: SocketAddr) {
        self.inner.admit(peer);
    }

    fn release(&mut self, peer: SocketAddr) {
        self.inner.release(peer);
    }

    fn overhead(&self) -> usize {
        self.inner.overhead()
    }
}

fn factory(any: &str) -> Option<TransportFactory> {
    let any: SocketAddr = any.parse().unwrap();
    if any.is_ipv6() && std::net::UdpSocket::bind(any).is_err() {
        println!("skipped: this system cannot bind ::1");
        return None;
    }
    let certificate = Certificate::self_signed().unwrap();
    let hashes = certificate.hashes();
    let in_flight = InFlight::default();
    let address = Rc::new(Cell::new(any));
    let server = {
        let in_flight = in_flight.clone();
        let address = address.clone();
        move || {
            let server = WebServer::bind(any, &certificate).unwrap();
            address.set(server.local_addr());
            Waiting::new(server, &in_flight) as Box<_>
        }
    };
    let client = move |local: Option<SocketAddr>| {
        let server = address.get().to_string();
        let client = WebClient::connect_from(local.unwrap_or(any), &server, &hashes).unwrap();
        assert_eq!(crate::outcome(&client), SessionState::Open);
        Waiting::new(client, &in_flight) as Box<_>
    };
    Some(TransportFactory::new(server, client))
}

hindsight_net::transport_suite!(webtransport_v4, factory("127.0.0.1:0"));
hindsight_net::transport_suite!(webtransport_v6, factory("[::1]:0"));
