//! A server and its clients on one virtual clock.

use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::{Hooks, Player};
use crate::transport::{Link, LinkProfile, MemoryNetwork};
use crate::{Client, ClientConfig, Networked, Server, ServerConfig, TickRate, WorldMovement};

/// Longer than a handshake can be tried for, plus the time that clocks take to settle.
const LONGEST_SETTLING: Duration = Duration::from_secs(30);

/// One server and any number of clients, on a virtual clock and simulated links.
///
/// Datagrams are not encrypted, so a [filter](Link::drop_if) can search them for secrets.
pub struct Rig<M: WorldMovement, H = ()> {
    /// The server. What you write to it between runs belongs to its next tick.
    pub server: Server<M::State, M::Input>,
    /// The server's copy of the movement.
    pub movement: M,
    /// The clients, in the order in which they joined.
    pub players: Vec<Player<M>>,
    /// The rest of your game.
    pub hooks: H,
    network: MemoryNetwork,
    client_config: ClientConfig,
    random: Pcg32,
    rate: TickRate,
    now: Duration,
    next_tick: Duration,
}

impl<M: WorldMovement<State: Networked, Input: Networked>> Rig<M> {
    /// A server that only runs `movement`, with nobody on it yet.
    ///
    /// # Panics
    /// If a setting is out of range.
    #[track_caller]
    pub fn new(config: ServerConfig, movement: M, seed: u64) -> Self {
        Rig::with_hooks(config, movement, seed, ())
    }
}

impl<M: WorldMovement<State: Networked, Input: Networked>, H: Hooks<M>> Rig<M, H> {
    /// [`new`](Rig::new), with code of yours in every server tick and client frame.
    #[track_caller]
    pub fn with_hooks(config: ServerConfig, movement: M, seed: u64, hooks: H) -> Self {
        let mut client_config = ClientConfig::new(config.rules.clone());
        client_config.version = config.version;
        client_config.explain_corrections = true;
        let network = MemoryNetwork::unencrypted();
        let rate = config.tick_rate;
        Rig {
            server: Server::new(network.bind(), config).expect("the server's settings"),
            movement,
            players: Vec::new(),
            hooks,
            network,
            client_config,
            random: Pcg32::seed_from_u64(seed),
            rate,
            now: Duration::ZERO,
            next_tick: Duration::ZERO,
        }
    }

    /// Adds a client that starts to connect now, and returns its index in
    /// [`players`](Self::players).
    pub fn join(&mut self, movement: M, link: LinkProfile) -> usize {
        self.join_with(self.client_config(), movement, link)
    }

    /// The settings that [`join`](Self::join) would use now.
    pub fn client_config(&self) -> ClientConfig {
        ClientConfig { level: self.server.level(), ..self.client_config.clone() }
    }

    /// [`join`](Self::join), with settings of your own instead of ones that match the server's.
    pub fn join_with(&mut self, config: ClientConfig, movement: M, link: LinkProfile) -> usize {
        let link = Link::new(link, self.random.random());
        let transport = self.network.bind_through(link.clone());
        let client = Client::new(transport, self.server.local_addr(), config);
        // No real frame keeps step with the server's ticks.
        let first_frame = self.now + self.rate.interval().mul_f64(self.random.random());
        self.players.push(Player::new(client, movement, link, first_frame));
        self.players.len() - 1
    }

    /// The network that joins them all, to change an address or to bind an end of your own.
    pub fn network(&self) -> &MemoryNetwork {
        &self.network
    }

    /// The virtual time, from zero.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The server's state for the player at `index`, while it is connected.
    pub fn server_state(&self, index: usize) -> Option<&M::State> {
        self.server.state(self.players.get(index)?.client.id()?)
    }

    /// Freezes the server: its next tick comes `span` late.
    pub fn stall_server(&mut self, span: Duration) {
        self.next_tick += span;
    }

    /// Plays for `span`.
    pub fn run(&mut self, span: Duration) {
        self.run_until(span, |_| false);
    }

    /// Plays until `is_done`, which is asked after every tick and frame, or for `limit` at most.
    /// Returns whether it was done.
    pub fn run_until(&mut self, limit: Duration, mut is_done: impl FnMut(&Self) -> bool) -> bool {
        let end = self.now.saturating_add(limit);
        while !is_done(self) {
            let frames = self.players.iter().map(|player| player.next_frame).zip(0..);
            let frame = frames.min().filter(|&(time, _)| time < self.next_tick);
            let time = frame.map_or(self.next_tick, |(time, _)| time);
            self.now = time.min(end);
            self.network.set_time(self.now);
            match frame {
                _ if time > end => return false,
                Some((_, index)) => self.players[index].frame(index, &mut self.hooks),
                None => self.tick(),
            }
        }
        true
    }

    /// Plays until every client has [settled](Client::is_settled) or [ended](Client::ended).
    ///
    /// # Panics
    /// If that takes more than 30 seconds.
    #[track_caller]
    pub fn settle(&mut self) {
        let is_ready = |one: &Player<M>| one.client.is_settled() || one.client.ended().is_some();
        let settled = self.run_until(LONGEST_SETTLING, |rig| rig.players.iter().all(is_ready));
        assert!(settled, "a client had neither settled nor given up after {LONGEST_SETTLING:?}");
    }

    fn tick(&mut self) {
        const SECOND: u128 = 1_000_000_000;
        let hz = u128::from(self.rate.hz());
        let next = self.now.as_nanos() * hz / SECOND + 1;
        self.next_tick = Duration::from_nanos((next * SECOND).div_ceil(hz) as u64);
        if self.server.receive(self.now) {
            self.hooks.server_tick(&mut self.server, &mut self.movement);
            self.server.simulate(&mut self.movement);
            self.server.send();
        }
    }
}
