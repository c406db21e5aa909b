//! A server whose clients have settled does not allocate.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hindsight_net::transport::{MAX_DATAGRAM, Transport};
use hindsight_net::{Client, ClientConfig, Interest, Rule, Rules};

use crate::walk::{Server, Spot, Stick, Walk, config};

type Queue = VecDeque<(SocketAddr, [u8; MAX_DATAGRAM], usize)>;

/// Unlike the network in memory, it allocates nothing for a datagram. A port is a queue's index.
struct Plug(u16, Arc<Mutex<Vec<Queue>>>);

impl Transport for Plug {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], _: Duration) {
        let mut bytes = [0; MAX_DATAGRAM];
        bytes[..datagram.len()].copy_from_slice(datagram);
        let queue = &mut self.1.lock().unwrap()[usize::from(to.port())];
        queue.push_back((self.local_addr(), bytes, datagram.len()));
    }

    fn receive(&mut self, buffer: &mut [u8], _: Duration) -> Option<(SocketAddr, usize)> {
        let (from, bytes, length) = self.1.lock().unwrap()[usize::from(self.0)].pop_front()?;
        buffer[..length].copy_from_slice(&bytes[..length]);
        Some((from, length))
    }

    fn local_addr(&self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.0).into()
    }

    fn needs_encryption(&self) -> bool {
        false
    }
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let rules = Rules::new()
        .state(Rule::<Spot>::skip_owner().quantised().interpolated())
        .state(Rule::<u32>::owner_only());
    let (queues, mut config) =
        (Arc::new(Mutex::new(vec![Queue::new(); 10])), config(rules.clone()));
    let mut interest = Interest::within(100.0);
    (interest.near, interest.far_ticks) = (25.0, 3);
    config.interest = Some(interest);
    let mut server = Server::new(Plug(1, queues.clone()), config).unwrap();
    let address = server.local_addr();
    let join =
        |port| Client::new(Plug(port, queues.clone()), address, ClientConfig::new(rules.clone()));
    let mut clients: Vec<_> = (2..10).map(join).collect();

    let mut allocations = Vec::new();
    for tick in 0..900u32 {
        let now = Duration::from_micros(u64::from(tick) * 16_667);
        let made = allocation_counter::measure(|| {
            server.receive(now);
            server.simulate(&mut Walk);
            for (number, client) in (0..).zip(server.clients()) {
                let (entity, x) =
                    (server.entity_of(client).unwrap(), server.state(client).unwrap().x);
                server.set(entity, &Spot { speed: 60.0, x: x as f32 }).unwrap();
                server.set(entity, &tick).unwrap();
                server.place(entity, [number as f32 * 10.0, 0.0, 0.0]).unwrap();
            }
            server.send();
        });
        allocations.push(made.count_total);
        clients.iter_mut().for_each(|client| _ = client.update(now, &mut Walk, &Stick(3)));
    }
    let seen =
        |client: &Client<_, _>| client.entities().filter_map(|it| client.get::<Spot>(it)).count();
    assert!(clients.iter().all(|client| seen(client) == 7 && client.get(client.entity().unwrap()) == Some(899u32)));
    assert!(allocations[..600].iter().any(|&count| count > 0));
    assert_eq!(allocations[600..], [0; 300]);
}
