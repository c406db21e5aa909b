//! Turning the shot log on and off, and its entries about players.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use super::budget::TokenBucket;
use super::{PeerStats, Server};
use crate::moves::QUEUED;
use crate::protocol::plain_name;
use crate::shot_log::{Entry, Header, Link, LoggedShot};
use crate::{ClientId, CorrectionCause, DisconnectReason, EntityId, Networked, Tick};

/// For this long after leaving, a player can still be a target, a shooter or a killer.
const REMEMBERED: Duration = Duration::from_secs(30);
/// A client is corrected at most once for each snapshot, but its reports may arrive in a heap.
const REPORTS_AT_ONCE: f32 = 256.0;

enum Sink {
    #[cfg(feature = "shot-log")]
    Writer(crate::shot_log::Writer),
    Game(Box<dyn FnMut(Entry) + Send + Sync>),
    Closed,
}

pub(super) struct Logger {
    sink: Sink,
    /// A write has failed, so no more work goes into entries.
    has_failed: bool,
    pub players: BTreeMap<ClientId, Player>,
    last_number: u32,
    pub shots: u32,
    /// It waits for the game's damage, until the next shot or the end of the tick.
    pub last_shot: Option<Box<LoggedShot>>,
    /// The scene's names for those of its targets that have one.
    pub target_names: Vec<(EntityId, String)>,
    /// The entries of the projectiles that have not landed, by number.
    pub flying: BTreeMap<u32, LoggedShot>,
    start: Tick,
    /// The last tick that has ended.
    until: Tick,
    links_measured: Tick,
}

pub(super) struct Player {
    pub number: u32,
    pub entity: EntityId,
    /// When its link was last logged, and its counts then.
    measured: (Tick, PeerStats),
    /// Since then.
    corrections: u64,
    reports: TokenBucket,
    pub left: Option<Tick>,
}

impl Logger {
    fn push(&mut self, entry: Entry) {
        match &mut self.sink {
            #[cfg(feature = "shot-log")]
            Sink::Writer(writer) => self.has_failed = !writer.push(entry),
            Sink::Game(sink) => sink(entry),
            Sink::Closed => self.has_failed = true,
        }
    }

    pub fn push_last_shot(&mut self) {
        self.target_names.clear();
        if let Some(shot) = self.last_shot.take() {
            self.push(Entry::Shot(shot));
        }
    }

    fn finish(&mut self) -> io::Result<()> {
        self.push_last_shot();
        self.push(Entry::Time { tick: self.until });
        self.push(Entry::End);
        match std::mem::replace(&mut self.sink, Sink::Closed) {
            #[cfg(feature = "shot-log")]
            Sink::Writer(writer) => writer.finish(),
            Sink::Game(_) | Sink::Closed => Ok(()),
        }
    }
}

impl Drop for Logger {
    fn drop(&mut self) {
        let _already_warned_of = self.finish();
    }
}

impl<S: Networked, I: Networked> Server<S, I> {
    /// Writes a [shot log](crate::shot_log) from now on, which `hindsight-lab` reads. It ends when the
    /// server is dropped, or with [`stop_logging`](Self::stop_logging).
    ///
    /// A thread of its own writes once a second, so the match never waits. A failed write stops the
    /// log with a warning. A slow writer loses entries, and the log says how many.
    #[cfg(feature = "shot-log")]
    pub fn log_shots(&mut self, writer: impl io::Write + Send + 'static) {
        self.begin_log(Sink::Writer(crate::shot_log::Writer::start(writer)));
    }

    /// Hands each entry of the shot log to `sink` from now on, in place of a writer. None is lost.
    pub fn log_with(&mut self, sink: impl FnMut(Entry) + Send + Sync + 'static) {
        self.begin_log(Sink::Game(Box::new(sink)));
    }

    /// Ends the shot log, if there is one, and waits up to 5 s for its writer. An error says why the
    /// log stops short.
    pub fn stop_logging(&mut self) -> io::Result<()> {
        self.log.take().map_or(Ok(()), |mut log| log.finish())
    }

    /// Gives a player your own number and name in the shot log. Without it, players are numbered from
    /// 1 and have the names that their clients gave. Call it for every player or for none, when each
    /// connects. A later call changes only the name. A number that is given again means the same
    /// player, so do not use a slot that another may take.
    pub fn name_in_log(&mut self, client: ClientId, number: u32, name: &str) {
        let Some(peer) = self.peer_mut(client) else { return };
        let name = plain_name(name);
        peer.name.clone_from(&name);
        peer.number = Some(number);
        let tick = self.tick();
        if let Some(log) = self.logger()
            && let Some(player) = log.players.get(&client).map(|player| player.number)
        {
            log.push(Entry::Joined { tick, player, name });
        }
    }

    /// Notes a death in the shot log, for its count of kills and deaths.
    pub fn log_death(&mut self, victim: ClientId, killer: Option<ClientId>) {
        let tick = self.tick();
        let killer = killer.and_then(|killer| self.number_in_log(killer));
        if let Some((player, log)) = self.number_in_log(victim).zip(self.logger()) {
            log.push(Entry::Died { tick, player, killer });
        }
    }

    fn begin_log(&mut self, sink: Sink) {
        let tick = self.tick();
        let log = self.log.insert(Logger {
            sink,
            has_failed: false,
            players: BTreeMap::new(),
            last_number: 0,
            shots: 0,
            last_shot: None,
            target_names: Vec::new(),
            flying: BTreeMap::new(),
            start: tick,
            until: tick,
            links_measured: tick,
        });
        log.push(Entry::Header(Header {
            release: env!("CARGO_PKG_VERSION").into(),
            tick_rate: self.rate,
            snapshot_rate: self.snapshot_rate,
            start_tick: tick,
            max_rewind_ms: self.max_rewind.as_millis() as u32,
        }));
        self.log_joins();
    }

    #[inline]
    pub(super) fn logger(&mut self) -> Option<&mut Logger> {
        self.log.as_mut().filter(|log| !log.has_failed)
    }

    /// Logs the player's join first, if that is still to do.
    pub(super) fn number_in_log(&mut self, client: ClientId) -> Option<u32> {
        if let Some(player) = self.logger()?.players.get(&client) {
            return Some(player.number);
        }
        let tick = self.tick();
        let peer = self.peer(client).filter(|peer| peer.takes_moves())?;
        let (name, number, entity) = (peer.name.clone(), peer.number, peer.replication.entity?);
        let measured = (tick, self.stats(client)?);
        let log = self.logger()?;
        let number = number.unwrap_or(log.last_number.wrapping_add(1));
        log.last_number = log.last_number.max(number);
        let reports = TokenBucket::full(tick);
        let player = Player { number, entity, measured, corrections: 0, reports, left: None };
        log.players.insert(client, player);
        log.push(Entry::Joined { tick, player: number, name });
        Some(number)
    }

    fn log_joins(&mut self) {
        self.clients().for_each(|client| _ = self.number_in_log(client));
    }

    pub(super) fn log_leave(&mut self, client: ClientId, reason: DisconnectReason) {
        let tick = self.tick();
        let Some(log) = self.logger() else { return };
        let Some(player) = log.players.get_mut(&client) else { return };
        player.left = Some(tick);
        let player = player.number;
        log.push(Entry::Left { tick, player, why: reason.to_string() });
    }

    pub(super) fn log_correction(&mut self, client: ClientId, report: (Tick, CorrectionCause)) {
        let (now, oldest) = (self.tick(), self.rate.ticks_covering(QUEUED));
        let Some(log) = self.logger() else { return };
        let Some(player) = log.players.get_mut(&client) else { return };
        if player.reports.refill(now, 1.0, REPORTS_AT_ONCE) < 1.0 {
            return;
        }
        player.reports.tokens -= 1.0;
        player.corrections += 1;
        let (claimed, cause) = report;
        // A client may claim any tick.
        let age = now.since(claimed).max(0) as u32;
        let tick = now - age.min(oldest).min(now.0.wrapping_sub(log.start.0));
        let player = player.number;
        log.push(Entry::Correction { tick, player, cause: cause.name().into() });
    }

    /// Call it as a tick ends.
    pub(super) fn log_tick(&mut self) {
        let (tick, rate) = (self.tick(), self.rate);
        let Some(log) = self.logger() else { return };
        log.push_last_shot();
        log.until = tick;
        let is_second_over = tick.since(log.links_measured) >= rate.hz() as i32;
        self.log_joins();
        if is_second_over && let Some(mut log) = self.log.take() {
            let horizon = tick - rate.ticks_covering(REMEMBERED);
            log.players.retain(|_, player| player.left.is_none_or(|left| left.is_after(horizon)));
            let players = log.players.iter_mut();
            let links = players.filter_map(|(&client, it)| it.measure(tick, self.stats(client)?));
            links.collect::<Vec<_>>().into_iter().for_each(|link| log.push(Entry::Link(link)));
            log.push(Entry::Time { tick });
            log.links_measured = tick;
            self.log = Some(log);
        }
    }
}

impl Player {
    /// `None` in the tick of its join.
    fn measure(&mut self, tick: Tick, now: PeerStats) -> Option<Link> {
        let (since, then) = std::mem::replace(&mut self.measured, (tick, now));
        (since != tick).then(|| Link {
            tick,
            player: self.number,
            ticks: tick.since(since) as u32,
            round_trip_ms: now.link.rtt.as_millis() as u32,
            loss_per_mille: (now.link.loss * 1000.0).round() as u16,
            bytes_up: now.link.bytes_received.saturating_sub(then.link.bytes_received),
            bytes_down: now.link.bytes_sent.saturating_sub(then.link.bytes_sent),
            corrections: std::mem::take(&mut self.corrections),
            moves_forced: now.moves_forced.saturating_sub(then.moves_forced),
        })
    }
}
