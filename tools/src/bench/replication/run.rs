//! One run of the workload through one contender. The links, the stopwatch and the byte count are
//! here, so that they are the same for all.

use std::collections::VecDeque;
use std::thread;
use std::time::Duration;

use cpu_time::ProcessTime;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::check::{Mismatch, Recent};
use super::contender::{Contender, Datagrams, Direction, Entry, MAX_DATAGRAM_BYTES};
use super::state::{State, TICK};
use super::workload::{Kind, Workload, ack_age_ticks};

/// Unmeasured ticks, in which clients join, estimates of the links settle and buffers grow.
const WARM_UP_TICKS: u32 = 240;

#[derive(Clone, Copy)]
pub struct Plan {
    pub kind: Kind,
    /// How many characters, and how many clients.
    pub players: usize,
    /// Measured ticks; at least one.
    pub ticks: u32,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    /// Processor time: the median over the run's ticks.
    pub server_tick: Duration,
    /// The same for one client, which applies a snapshot and acknowledges it.
    pub client_tick: Duration,
    /// Downstream, for each character, client and tick. Lost datagrams count.
    pub bytes: f64,
    /// The share of the characters that clients held as they were at that very tick.
    pub up_to_date: f64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("on client {client} at tick {tick}, {mismatch}")]
    WrongState { client: usize, tick: u32, mismatch: Mismatch },
    #[error("a datagram of {bytes} bytes is over the limit of {MAX_DATAGRAM_BYTES}")]
    Oversized { bytes: usize },
}

/// A contender whose clients have joined.
pub struct Running {
    workload: Workload,
    recent: Recent,
    contender: Box<dyn Contender>,
    links: Links,
}

impl Running {
    pub fn warmed_up(entry: &Entry, kind: Kind, players: usize, seed: u64) -> Self {
        let mut running = Self {
            workload: Workload::new(kind, players, seed),
            recent: Recent::new(kind.max_age_ticks()),
            contender: (entry.start)(kind, players),
            links: Links::new(players, seed),
        };
        for tick in 0..WARM_UP_TICKS {
            // A lost handshake is slow to be sent again, and joining is not what is measured.
            running.links.loss = if tick < WARM_UP_TICKS / 2 { 0.0 } else { kind.loss() };
            running.tick();
        }
        running
    }

    /// Returns how long the server took.
    pub fn tick(&mut self) -> Duration {
        self.tick_all()[0]
    }

    fn tick_all(&mut self) -> [Duration; 2] {
        self.workload.step();
        self.recent.push(self.workload.state());
        self.links.tick(&mut *self.contender, self.workload.state())
    }
}

/// Every client is checked after every measured tick, so a skipped update is a fault. With loss it may
/// only lower `up_to_date`.
pub fn run(entry: &Entry, plan: Plan) -> Result<Measurement, Fault> {
    let mut running = Running::warmed_up(entry, plan.kind, plan.players, plan.seed);
    let mut times = Vec::new();
    let (mut total_bytes, mut up_to_date) = (0, 0);
    for tick in 0..plan.ticks {
        times.push(running.tick_all());
        let Running { recent, contender, links, .. } = &mut running;
        for bytes in links.down.iter().map(|(_, datagram)| datagram.len()) {
            if bytes > MAX_DATAGRAM_BYTES {
                return Err(Fault::Oversized { bytes });
            }
            total_bytes += bytes;
        }
        for client in 0..plan.players {
            let verdict = recent.check(client, &contender.seen_by(client));
            up_to_date +=
                verdict.map_err(|mismatch| Fault::WrongState { client, tick, mismatch })?;
        }
    }

    let [server_tick, client_tick] = [0, 1].map(|end| {
        times.sort_unstable_by_key(|both| both[end]);
        times[times.len() / 2][end]
    });
    let updates = (plan.players * plan.players * times.len()) as f64;
    let [bytes, up_to_date] = [total_bytes, up_to_date].map(|total| total as f64 / updates);
    Ok(Measurement { server_tick, client_tick, bytes, up_to_date })
}

/// Links with all of their delay on the uplink. A server sees only the round trip anyway,
/// and with no downlink delay each client can be checked against the current state.
struct Links {
    clients: usize,
    loss: f64,
    rng: Pcg32,
    /// What the server sent in the last tick.
    down: Datagrams,
    /// What reaches the server in the next tick, in the one after it, and so on.
    up: VecDeque<Datagrams>,
}

impl Links {
    fn new(clients: usize, seed: u64) -> Self {
        let oldest = (0..clients).map(|client| ack_age_ticks(client, clients)).max().unwrap_or(0);
        let up = (0..oldest).map(|_| Datagrams::default()).collect();
        Self { clients, loss: 0.0, rng: Pcg32::seed_from_u64(seed), down: Datagrams::default(), up }
    }

    /// Ticks the server and then every client. Returns how long the server took, and the mean client.
    fn tick(&mut self, contender: &mut dyn Contender, state: &State) -> [Duration; 2] {
        let mut arrives = |contender: &dyn Contender, datagram: &[u8], direction| {
            !self.rng.random_bool(self.loss) || contender.needs_reliable(datagram, direction)
        };
        self.up[0].retain(|datagram| arrives(contender, datagram, Direction::Up));
        self.down.clear();
        let start = cpu_time();
        contender.tick_server(state, &self.up[0], &mut self.down);
        let server_time = cpu_time() - start;
        self.up[0].clear();
        self.up.rotate_left(1);

        // Sleep here, and not just before the server's tick, so that the cost of waking up is not
        // counted as the server's.
        if contender.needs_real_time() {
            thread::sleep(TICK.saturating_sub(server_time));
        }

        let mut inboxes = vec![Vec::new(); self.clients];
        for (client, datagram) in self.down.iter() {
            if arrives(contender, datagram, Direction::Down) {
                inboxes[client].push(datagram);
            }
        }
        let start = cpu_time();
        for (client, inbox) in inboxes.iter().enumerate() {
            let outbox = &mut self.up[ack_age_ticks(client, self.clients) - 1];
            contender.tick_client(client, inbox, outbox);
        }
        [server_time, (cpu_time() - start) / self.clients as u32]
    }
}

/// Processor time is used because a busy machine interrupts long ticks more often than short ones.
/// Wall time would exaggerate the lead of the fastest contender.
fn cpu_time() -> Duration {
    ProcessTime::now().as_duration()
}

#[cfg(test)]
mod tests {
    use super::super::check::Seen;
    use super::super::state::Character;
    use super::*;

    /// Sends each client the tick's number with padding, and has it echoed. The state bypasses the
    /// links, and stops updating at tick `last_update`.
    #[derive(Clone, Default)]
    struct Echo {
        padding: usize,
        last_update: u8,
        tick: u8,
        state: Vec<Character>,
    }

    impl Contender for Echo {
        fn tick_server(&mut self, state: &State, inbox: &Datagrams, outbox: &mut Datagrams) {
            let state = &state.characters;
            self.tick += 1;
            if self.tick > 12 {
                assert_eq!(inbox.iter().count(), state.len());
            }
            for (client, echo) in inbox.iter() {
                assert_eq!(usize::from(self.tick - echo[0]), ack_age_ticks(client, state.len()));
            }
            for client in 0..state.len() {
                outbox.push(client, &[&[self.tick], &vec![0; self.padding]]);
            }
            if self.tick <= self.last_update {
                self.state = state.to_vec();
            }
        }

        fn tick_client(&mut self, client: usize, inbox: &[&[u8]], outbox: &mut Datagrams) {
            outbox.push(client, inbox);
        }

        fn seen_by(&mut self, _client: usize) -> Seen {
            Seen { characters: self.state.iter().copied().enumerate().collect(), ..Seen::default() }
        }
    }

    fn run_echo(padding: usize, last_update: u8) -> Result<Measurement, Fault> {
        let echo = Echo { padding, last_update, ..Echo::default() };
        let entry =
            Entry { library: "", setup: "", start: Box::new(move |_, _| Box::new(echo.clone())) };
        run(&entry, Plan { kind: Kind::Flat, players: 16, ticks: 10, seed: 1 })
    }

    #[test]
    fn acks_have_their_age_and_every_byte_is_counted() {
        assert_eq!(run_echo(1199, u8::MAX).unwrap().bytes, 1200.0 / 16.0);
    }

    #[test]
    fn a_client_that_is_one_tick_behind_fails_the_run() {
        let mismatch = Mismatch::Wrong { character: 0, field: "position" };
        let fault = run_echo(0, WARM_UP_TICKS as u8 + 9).unwrap_err();
        assert_eq!(fault, Fault::WrongState { client: 0, tick: 9, mismatch });
    }

    #[test]
    fn an_oversized_datagram_fails_the_run() {
        assert_eq!(run_echo(1200, u8::MAX).unwrap_err(), Fault::Oversized { bytes: 1201 });
    }
}
