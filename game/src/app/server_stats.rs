//! The server's statistics, for the status log, the metrics and the final summary.

use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;
use hindsight_game::player::PlayerId;
use hindsight_game::replicated::{Match, MatchPhase};
use hindsight_game::server::{Arrivals, GameServer};
use hindsight_net::LinkStats;
use serde::Serialize;

/// The upper bounds of the metrics' buckets of tick time.
pub const TICK_BUCKETS_US: [u64; 10] =
    [100, 250, 500, 1000, 2000, 4000, 8000, 16_000, 33_000, 100_000];
const LONGEST_TICK_US: u64 = 60_000_000;

/// The server's statistics as of its last tick.
#[derive(Clone, Copy, Default)]
pub struct ServerStats {
    pub ticks: u64,
    pub tick_time: Duration,
    /// How many ticks took no longer than each of [`TICK_BUCKETS_US`].
    pub ticks_within: [u64; TICK_BUCKETS_US.len()],
    pub players: usize,
    pub players_joined: u64,
    /// Remote players, with those who are loading or whose place is kept.
    pub guests: usize,
    pub ticks_with_guests: u64,
    pub rounds_begun: u64,
    /// What `rounds_begun` was when a round's results last left the screen.
    pub last_round_finished: u64,
    pub packets_rejected: u64,
    pub mean_loss: f32,
    pub worst_loss: f32,
    pub players_congested: usize,
    pub worst_queue_delay: Duration,
    pub worst_off: Option<(PlayerId, LinkStats)>,
    pub corrections: u64,
    pub shots_accepted: u64,
    pub shots_clamped: u64,
    pub shots_refused: u64,
}

#[derive(Serialize)]
pub struct ServerSummary {
    ticks: u64,
    players_joined: u64,
    packets_rejected: u64,
    shots_accepted: u64,
    shots_clamped: u64,
    shots_refused: u64,
    tick_ms: TickTimes,
}

#[derive(Serialize)]
struct TickTimes {
    p50: f64,
    p99: f64,
    max: f64,
}

impl TickTimes {
    fn of(microseconds: &Histogram<u64>) -> TickTimes {
        let at = |quantile| microseconds.value_at_quantile(quantile) as f64 / 1000.0;
        TickTimes { p50: at(0.5), p99: at(0.99), max: at(1.0) }
    }
}

struct PlayerEntry {
    name: String,
    corrections: u64,
}

/// Updates the statistics after every tick. Its memory does not grow with the length of the run.
pub struct StatsCollector {
    pub stats: ServerStats,
    players: BTreeMap<PlayerId, PlayerEntry>,
    phase: MatchPhase,
    all_ticks: Histogram<u64>,
    ticks_since_status: Histogram<u64>,
}

impl StatsCollector {
    pub fn new() -> StatsCollector {
        let empty = Histogram::new_with_max(LONGEST_TICK_US, 3).expect("the bounds are valid");
        StatsCollector {
            stats: ServerStats::default(),
            players: BTreeMap::new(),
            phase: MatchPhase::WarmUp,
            all_ticks: empty.clone(),
            ticks_since_status: empty,
        }
    }

    /// Records the tick that `server` has just run.
    pub fn handle_tick(&mut self, server: &GameServer, took: Duration) {
        let microseconds = took.as_micros() as u64;
        self.all_ticks.saturating_record(microseconds);
        self.ticks_since_status.saturating_record(microseconds);
        let stats = &mut self.stats;
        stats.ticks += 1;
        stats.tick_time += took;
        for (count, bound) in stats.ticks_within.iter_mut().zip(TICK_BUCKETS_US) {
            *count += u64::from(microseconds <= bound);
        }
        let journal = server.journal();
        let clamped = journal.shots.iter().filter(|shot| shot.view.clamped.is_some());
        stats.shots_clamped += clamped.count() as u64;
        stats.shots_accepted += journal.shots.len() as u64;
        stats.shots_refused += journal.refused.len() as u64;
        self.log_joins_and_leaves(server);
        self.read_connections(server);
        self.read_match(server);
    }

    fn read_match(&mut self, server: &GameServer) {
        let stats = &mut self.stats;
        let links = server.links();
        stats.guests = links.members.iter().filter(|it| it.is_remote && !it.is_spectator).count();
        stats.ticks_with_guests += u64::from(stats.guests > 0);
        let phase = server.engine.resources.get::<Match>().phase;
        match (std::mem::replace(&mut self.phase, phase), phase) {
            (before, now) if before == now => {}
            (MatchPhase::Results, _) => stats.last_round_finished = stats.rounds_begun,
            (_, MatchPhase::Play) => stats.rounds_begun += 1,
            _ => {}
        }
    }

    /// Names are logged quoted and escaped, so that a player cannot forge a log line or send
    /// control codes to a terminal.
    fn log_joins_and_leaves(&mut self, server: &GameServer) {
        let arrivals = server.engine.resources.get::<Arrivals>();
        if arrivals.is_new_level {
            tracing::info!("changed level");
        }
        for (player, name) in &arrivals.newcomers {
            tracing::info!(player = player.0, ?name, "joined");
            self.players.insert(*player, PlayerEntry { name: name.clone(), corrections: 0 });
        }
        for (player, reason) in &arrivals.departures {
            if let Some(PlayerEntry { name, .. }) = self.players.remove(player) {
                tracing::info!(player = player.0, ?name, reason = ?reason.to_string(), "left");
            }
        }
    }

    fn read_connections(&mut self, server: &GameServer) {
        let net = server.net();
        let links = server.links();
        let stats = &mut self.stats;
        stats.players = self.players.len();
        stats.players_joined = links.joined().into();
        stats.packets_rejected = net.packets_rejected();
        stats.mean_loss = 0.0;
        stats.worst_loss = 0.0;
        stats.players_congested = 0;
        stats.worst_queue_delay = Duration::ZERO;
        stats.worst_off = None;
        for (player, entry) in &mut self.players {
            let Some(peer_stats) =
                links.by_player.get(player).and_then(|seat| net.stats(seat.client))
            else {
                continue;
            };
            stats.mean_loss += peer_stats.link.loss / stats.players as f32;
            stats.worst_loss = stats.worst_loss.max(peer_stats.link.loss);
            stats.players_congested += usize::from(peer_stats.link.is_congested);
            stats.worst_queue_delay = stats.worst_queue_delay.max(peer_stats.link.queue_delay);
            if stats.worst_off.is_none_or(|(_, worst)| is_worse(&peer_stats.link, &worst)) {
                stats.worst_off = Some((*player, peer_stats.link));
            }
            let before = std::mem::replace(&mut entry.corrections, peer_stats.corrections);
            stats.corrections += peer_stats.corrections - before;
        }
    }

    pub fn log_status(&mut self) {
        let stats = &self.stats;
        let times = TickTimes::of(&self.ticks_since_status);
        let worst = stats.worst_off.map(|(_, link)| link);
        let entry = stats.worst_off.and_then(|(player, _)| self.players.get(&player));
        tracing::info!(
            players = stats.players,
            tick_ms_p50 = times.p50,
            tick_ms_p99 = times.p99,
            loss = %format_args!("{:.1}%", stats.mean_loss * 100.0),
            corrections = stats.corrections,
            shots_clamped = stats.shots_clamped,
            packets_rejected = stats.packets_rejected,
            players_congested = stats.players_congested,
            worst_off = entry.map(|entry| tracing::field::debug(&entry.name)),
            worst_off_kbit = worst.map(|link| link.bandwidth / 125),
            worst_off_queue_ms = worst.map(|link| link.queue_delay.as_millis() as u64),
            worst_off_rtt_ms = worst.map(|link| link.rtt.as_millis() as u64),
            "status"
        );
        self.ticks_since_status.reset();
    }

    pub fn summary(&self) -> ServerSummary {
        let stats = &self.stats;
        ServerSummary {
            ticks: stats.ticks,
            players_joined: stats.players_joined,
            packets_rejected: stats.packets_rejected,
            shots_accepted: stats.shots_accepted,
            shots_clamped: stats.shots_clamped,
            shots_refused: stats.shots_refused,
            tick_ms: TickTimes::of(&self.all_ticks),
        }
    }
}

/// Whether `link` is worse than `than`. A congested link is worse than any other, and among those
/// the narrowest is worst. Uncongested links are ranked by round trip, scaled up by their loss.
fn is_worse(link: &LinkStats, than: &LinkStats) -> bool {
    let rank = |link: &LinkStats| match link.is_congested {
        true => (true, -(link.bandwidth as f32)),
        false => (false, (link.rtt.as_secs_f32() + 0.001) / (1.0 - link.loss).max(0.01)),
    };
    rank(link) > rank(than)
}

/// The latest statistics, shared between the server's thread and others.
#[derive(Clone, Default)]
pub struct SharedStats(std::sync::Arc<std::sync::Mutex<ServerStats>>);

impl SharedStats {
    /// Never blocks the server. If another thread holds the lock, this tick's update is skipped.
    pub fn publish(&self, stats: ServerStats) {
        if let Ok(mut published) = self.0.try_lock() {
            *published = stats;
        }
    }

    pub fn read(&self) -> ServerStats {
        self.0.lock().map(|stats| *stats).unwrap_or_default()
    }
}
