//! The connection tests that every transport must pass. [`transport_suite!`](crate::transport_suite)
//! makes a module of them. They run on a virtual clock, so a datagram that has been sent must be there
//! for the next `receive`.

#![allow(missing_docs)]

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::DisconnectReason::*;
use super::harness::*;
use super::*;
use crate::transport::*;

/// A way of making transports that can reach each other.
pub struct TransportFactory {
    network: MemoryNetwork,
    server: Box<dyn Fn() -> Boxed>,
    client: Box<dyn Fn(Option<SocketAddr>) -> Boxed>,
}

impl TransportFactory {
    /// `client` is given the address to bind, where that matters.
    pub fn new(
        server: impl Fn() -> Boxed + 'static,
        client: impl Fn(Option<SocketAddr>) -> Boxed + 'static,
    ) -> Self {
        Self { network: MemoryNetwork::new(), server: Box::new(server), client: Box::new(client) }
    }

    pub fn memory(network: MemoryNetwork) -> Self {
        let handle = network.clone();
        let bind = move |address: Option<SocketAddr>| -> Boxed {
            Box::new(address.map_or_else(|| handle.bind(), |at| handle.rebind(at, None).unwrap()))
        };
        let bind_server = bind.clone();
        Self { network, ..Self::new(move || bind_server(None), bind) }
    }

    fn transport(&self) -> Boxed {
        (self.client)(None)
    }

    fn serve(&self, max_peers: usize, access: Access) -> Harness {
        Harness::over(self.network.clone(), (self.server)(), server_config(max_peers, access))
    }

    fn join(&self, harness: &mut Harness) -> Result<(), DisconnectReason> {
        harness.join(self.transport(), client_config(Credential::none()))
    }

    fn pair(&self) -> Harness {
        let mut harness = self.serve(1, Access::open());
        self.join(&mut harness).unwrap();
        harness
    }
}

pub fn bodies_and_messages_flow_both_ways(factory: &TransportFactory) {
    let mut harness = factory.pair();
    let greeting = b"hello".to_vec();
    assert_eq!(harness.events, [ListenerEvent::Connected { peer: 0, greeting, user: None }]);
    harness.body_bytes = MAX_BODY;
    let messages = [vec![], vec![1], vec![2; 254], vec![3; 255], vec![4; 3000]];
    for message in &messages {
        harness.clients[0].connection().send_reliable(message).unwrap();
        harness.listener.connection_mut(0).send_reliable(message).unwrap();
    }
    harness.run(ms(2000));
    harness.body_bytes = 8;
    harness.clients[0].connection().send_unreliable(&[5; MAX_UNRELIABLE]).unwrap();
    harness.listener.connection_mut(0).send_unreliable(&[5; MAX_UNRELIABLE]).unwrap();
    harness.run(ms(100));
    for log in [&harness.peers[&0], &harness.clients[0].log] {
        assert_eq!(log.messages[..5], messages);
        assert_eq!(log.messages[5..], [[5; MAX_UNRELIABLE]]);
        assert!(log.datagrams.iter().copied().eq(1..=log.datagrams.len() as u64));
    }
    let (up, down) =
        (harness.clients[0].connection().stats(), harness.listener.connection(0).stats());
    assert_eq!(up.bytes_sent, down.bytes_received);
    assert!(up.rtt < ms(35) && down.rtt < ms(35) && up.loss == 0.0, "{up:?} {down:?}");
}

pub fn each_refusal_has_its_reason(factory: &TransportFactory) {
    let mut harness = factory.serve(1, Access::password("sesame"));
    let right = || Credential::password("sesame");
    for (identity, credential, outcome) in [
        (IDENTITY, Credential::none(), Err(WrongPassword)),
        (IDENTITY, Credential::password("Sesame"), Err(WrongPassword)),
        (Identity { version: 9, ..IDENTITY }, right(), Err(OtherVersion)),
        (Identity { rules: 9, ..IDENTITY }, right(), Err(OtherRules)),
        (Identity { level: 9, ..IDENTITY }, right(), Err(OtherLevel)),
        (IDENTITY, right(), Ok(())),
        (IDENTITY, right(), Err(Full)),
    ] {
        let config = DialerConfig { identity, ..client_config(credential) };
        assert_eq!(harness.join(factory.transport(), config), outcome);
    }
    assert_eq!(harness.events.len(), 1);
}

pub fn each_parting_is_told_to_the_other_end(factory: &TransportFactory) {
    let mut harness = factory.serve(1, Access::open());
    for (index, reason) in [Kicked, ServerClosed].into_iter().enumerate() {
        factory.join(&mut harness).unwrap();
        harness.kick(0, reason);
        harness.run_until(ms(100), |harness| harness.clients[index].ended == Some(reason));
    }
    factory.join(&mut harness).unwrap();
    harness.clients.pop().unwrap().dialer.disconnect(harness.now);
    harness.run(ms(100));
    assert_eq!(harness.departures(), [Left]);
    assert_eq!(harness.listener.packets_rejected(), 0);
}

pub fn a_vanished_client_is_dropped_once_after_ten_seconds(factory: &TransportFactory) {
    let mut harness = factory.pair();
    harness.clients.clear();
    harness.run(ms(9900));
    assert_eq!(harness.departures(), []);
    harness.run(ms(5000));
    assert_eq!(harness.departures(), [TimedOut]);
}

pub fn a_silent_server_is_reported(factory: &TransportFactory) {
    let mut harness = factory.pair();
    harness.server_stalled = true;
    let start = harness.now;
    assert_eq!(factory.join(&mut harness), Err(NoAnswer));
    harness.run_until(ms(5200), |harness| harness.clients[0].ended == Some(TimedOut));
    assert!(harness.now - start >= ms(10_000));
}

pub fn rejoining_from_the_same_address_works_at_once_on_a_full_server(factory: &TransportFactory) {
    let mut harness = factory.pair();
    for round in 1..=3 {
        harness.run(ms(500));
        let address = harness.clients.pop().unwrap().address;
        let start = harness.now;
        harness.join((factory.client)(Some(address)), client_config(Credential::none())).unwrap();
        assert!(harness.now - start < ms(100));
        assert_eq!(harness.departures(), vec![Replaced; round]);
    }
    harness.run(ms(11_000));
    assert_eq!((harness.clients[0].ended, harness.peers.len()), (None, 1));
}

/// A transport whose socket a test can swap while a dialer owns it.
#[derive(Clone)]
struct Roaming(Arc<Mutex<Boxed>>);

impl Transport for Roaming {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        self.0.lock().unwrap().send(to, datagram, now);
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        self.0.lock().unwrap().receive(buffer, now)
    }

    fn local_addr(&self) -> SocketAddr {
        self.0.lock().unwrap().local_addr()
    }

    fn needs_encryption(&self) -> bool {
        self.0.lock().unwrap().needs_encryption()
    }
}

pub fn a_client_whose_address_changes_keeps_playing(factory: &TransportFactory) {
    let mut harness = factory.serve(1, Access::open());
    let roaming = Roaming(Arc::new(Mutex::new(factory.transport())));
    harness.join(Box::new(roaming.clone()), client_config(Credential::none())).unwrap();
    for _ in 0..3 {
        let heard = harness.clients[0].log.datagrams.len();
        *roaming.0.lock().unwrap() = factory.transport();
        harness.run(ms(1000));
        assert!(harness.clients[0].log.datagrams.len() >= heard + 57);
        assert_eq!(harness.listener.peer_addr(0), roaming.local_addr());
    }
    assert_eq!(harness.events.len(), 1);
}

pub fn stalls_of_eight_seconds_are_survived(factory: &TransportFactory) {
    let mut harness = factory.pair();
    for server in [true, false] {
        harness.server_stalled = server;
        harness.clients[0].stalled = !server;
        harness.run(ms(8000));
        harness.server_stalled = false;
        harness.clients[0].stalled = false;
        harness.run(ms(1000));
        assert!(harness.clients[0].connection().stats().rtt < ms(35));
        assert!(harness.listener.connection(0).stats().rtt < ms(35));
    }
    assert_eq!(harness.events.len(), 1);
}

/// Makes a module of tests. `$factory` is an `Option`, which is `None` where they cannot run.
#[doc(hidden)]
#[macro_export]
macro_rules! transport_suite {
    ($name:ident, $factory:expr) => {
        $crate::transport_suite!($name, $factory,
            bodies_and_messages_flow_both_ways
            each_refusal_has_its_reason
            each_parting_is_told_to_the_other_end
            a_vanished_client_is_dropped_once_after_ten_seconds
            a_silent_server_is_reported
            rejoining_from_the_same_address_works_at_once_on_a_full_server
            a_client_whose_address_changes_keeps_playing
            stalls_of_eight_seconds_are_survived
        );
    };
    ($name:ident, $factory:expr, $($test:ident)+) => {
        mod $name {
            use super::*;
            $(#[test]
            fn $test() {
                $factory.inspect($crate::transport_suite::$test);
            })+
        }
    };
}
