//! Congestion control over a transport of the game's own, which cannot say when datagrams arrived.

use std::net::SocketAddr;
use std::time::Duration;

use hindsight_net::transport::{Link, MemoryNetwork, MemoryTransport, Transport};
use hindsight_net::{Client, ClientConfig, Rule, Rules, TickRate};

use crate::crowd::link;
use crate::walk::{Server, Stick, Walk, config};

const BURST_BYTES: f64 = 4000.0;

/// Drops whatever goes beyond its rate, and queues nothing.
struct Policer {
    inner: MemoryTransport,
    bytes_per_second: f64,
    tokens: f64,
    refilled: Duration,
}

impl Policer {
    fn new(inner: MemoryTransport, bytes_per_second: f64) -> Policer {
        Policer { inner, bytes_per_second, tokens: BURST_BYTES, refilled: Duration::ZERO }
    }
}

impl Transport for Policer {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        let elapsed = now - std::mem::replace(&mut self.refilled, now);
        self.tokens = BURST_BYTES.min(self.tokens + self.bytes_per_second * elapsed.as_secs_f64());
        if self.tokens >= datagram.len() as f64 {
            self.tokens -= datagram.len() as f64;
            self.inner.send(to, datagram, now);
        }
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        self.inner.receive(buffer, now)
    }

    fn local_addr(&self) -> SocketAddr {
        self.inner.local_addr()
    }

    fn needs_encryption(&self) -> bool {
        false
    }
}

/// The bytes a second that the server sent, and that the client got, over the last half of a minute.
fn play(hz: u32, fps: u64, targets: usize, down_bytes_per_second: f64) -> [u64; 2] {
    let rules = Rules::new().state(Rule::<f32>::everyone().interpolated());
    let mut config = config(rules.clone());
    config.tick_rate = TickRate::new(hz).unwrap();
    let network = MemoryNetwork::unencrypted();
    let mut server =
        Server::new(Policer::new(network.bind(), down_bytes_per_second), config).unwrap();
    let transport =
        Policer::new(network.bind_through(Link::new(link([20, 25], 0.0, None), 1)), 1e9);
    let mut client = Client::new(transport, server.local_addr(), ClientConfig::new(rules));
    let targets: Vec<_> = (0..targets).map(|_| server.spawn().unwrap()).collect();

    let mut counts = Vec::new();
    for ms in 1..=60_000 {
        let now = Duration::from_millis(ms);
        network.set_time(now);
        if server.receive(now) {
            server.simulate(&mut Walk);
            targets.iter().for_each(|&target| server.set(target, &(ms as f32)).unwrap());
            server.send();
        }
        if ms * fps / 1000 != (ms - 1) * fps / 1000 {
            client.update(now, &mut Walk, &Stick(1));
        }
        if ms % 30_000 == 0 {
            let sent = server.stats(client.id().unwrap()).unwrap().link.bytes_sent;
            counts.push([sent, client.stats().link.bytes_received]);
        }
    }
    [0, 1].map(|end| (counts[1][end] - counts[0][end]) / 30)
}

#[test]
fn a_wait_for_the_next_frame_is_not_taken_for_a_queue() {
    let [wanted, _] = play(20, 1000, 200, 1e9);
    for fps in [18, 19, 21] {
        let [sent, _] = play(20, fps, 200, 1e9);
        assert!(sent * 100 >= wanted * 99, "{sent} of {wanted} B/s at {fps} fps");
    }
}

#[test]
fn a_path_with_no_buffer_is_filled_and_not_flooded() {
    for limit in [8000, 16_000] {
        let [sent, received] = play(60, 60, 120, limit as f64);
        assert!(received * 10 >= limit * 7 && sent * 4 <= limit * 5, "{sent} sent, {received} got");
    }
}
