//! A server sends the same datagrams, in the same order, on any number of threads.

use std::net::SocketAddr;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use hindsight_net::transport::{Link, MemoryNetwork, Transport};
use hindsight_net::{Client, ClientConfig, EntityId, Interest, Rpc, Rule, Rules};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::walk::{LINKS, Server, Spot, Stick, Walk, config, noise, seeds};

type Datagram = (SocketAddr, Vec<u8>);

/// Reports what is sent through it.
struct Tap<T>(T, Sender<Datagram>);

impl<T: Transport> Transport for Tap<T> {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        self.1.send((to, datagram.to_vec())).unwrap();
        self.0.send(to, datagram, now);
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        self.0.receive(buffer, now)
    }

    fn local_addr(&self) -> SocketAddr {
        self.0.local_addr()
    }

    fn needs_encryption(&self) -> bool {
        false
    }
}

fn rules() -> Rules {
    Rules::new()
        .state(Rule::<Spot>::everyone().interpolated().quantised())
        .state(Rule::<[u32; 3]>::everyone())
        .state(Rule::<Vec<u8>>::everyone())
        .state(Rule::<u64>::owner_only())
        .rpc(Rpc::<u16>::multicast())
        .rpc(Rpc::<u8>::multicast().unreliable())
}

fn meddle(server: &mut Server, spawned: &mut Vec<EntityId>, random: &mut Pcg32) {
    spawned.extend((0..3).map(|_| server.spawn().unwrap()));
    while spawned.len() > 200 {
        server.despawn(spawned.swap_remove(random.random_range(0..spawned.len()))).unwrap();
    }
    let tick = server.tick().0;
    for (index, entity) in (0..).zip(Vec::from_iter(server.entities())) {
        let x = ((tick % 4000 + 37 * index) % 200) as f32;
        server.set(entity, &Spot { speed: 60.0, x }).unwrap();
        server.place(entity, Some([x, 0.0, 0.0])).unwrap();
        let done = match random.random_range(0..1000) {
            0..100 => server.set(entity, &[index, tick, 7]),
            100..200 => server.set(entity, &u64::from(tick)),
            200..203 => {
                let mut list = noise(index.into(), [40, 300, 1500][index as usize % 3]);
                list[9] = tick as u8;
                server.set(entity, &list)
            }
            203..205 => server.call(entity, &(tick as u16)),
            205..210 => server.call(entity, &(tick as u8)),
            210..215 => server.call_near(entity, &(tick as u8), [x, 0.0, 0.0]),
            _ => Ok(()),
        };
        done.unwrap();
    }
}

/// What the server sends to 70 clients once they have joined. The handshake holds secrets, which differ.
fn play(threads: usize, seed: u64) -> Vec<Datagram> {
    let mut config = config(rules());
    let mut interest = Interest::within(60.0);
    (interest.near, interest.far_ticks) = (20.0, 3);
    (config.interest, config.threads, config.max_clients) = (Some(interest), threads, 70);
    config.bytes_per_second = [None, Some(20_000)][seed as usize % 2];
    let (network, (tap, sent)) = (MemoryNetwork::unencrypted(), channel());
    let mut server = Server::new(Tap(network.bind(), tap), config).unwrap();
    let client = |index: u64| {
        let transport = network.bind_through(Link::new(LINKS[index as usize % 3], seed + index));
        Client::new(transport, server.local_addr(), ClientConfig::new(rules()))
    };
    let mut clients: Vec<_> = (0..70).map(client).collect();
    let (mut spawned, mut random) = (Vec::new(), Pcg32::seed_from_u64(seed));
    for frame in 0..400 {
        let now = Duration::from_millis(17) * frame;
        network.set_time(now);
        if server.receive(now) {
            while server.poll_event().is_some() {}
            server.simulate(&mut Walk);
            if frame > 200 {
                meddle(&mut server, &mut spawned, &mut random);
            }
            if frame / 50 % 3 == 0 {
                server.send_where(|_, entity| !spawned.iter().step_by(9).any(|&it| it == entity));
            } else {
                server.send();
            }
        }
        for client in &mut clients {
            client.update(now, &mut Walk, &Stick(frame as i8));
            while client.poll_event().is_some() {}
        }
        if frame == 200 {
            assert!(clients.iter().all(|client| client.id().is_some()));
            sent.try_iter().for_each(drop);
        }
    }
    assert!(
        clients.iter().all(|client| client.ended().is_none() && client.entities().count() > 20)
    );
    sent.try_iter().collect()
}

#[test]
fn any_number_of_threads_sends_the_same_datagrams_in_the_same_order() {
    for seed in seeds(2) {
        println!("seed {seed}");
        let alone = play(1, seed);
        assert!(alone.len() > 10_000, "{}", alone.len());
        for threads in [2, 5] {
            let shared = play(threads, seed);
            assert_eq!(alone.iter().zip(&shared).find(|(a, b)| a != b), None, "{threads} threads");
            assert_eq!(alone.len(), shared.len());
        }
    }
}

#[test]
fn a_number_of_threads_out_of_range_is_refused() {
    for threads in [0, 257] {
        let mut config = config(rules());
        config.threads = threads;
        let error = Server::new(MemoryNetwork::unencrypted().bind(), config).err().unwrap();
        assert!(error.to_string().contains("from 1 to 256"), "{error}");
    }
}
