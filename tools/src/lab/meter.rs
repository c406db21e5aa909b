//! Counts what one player does, on its client and on the server.

use std::collections::BTreeMap;
use std::time::Duration;

use hindsight_game::client::Tally;
use hindsight_game::math::Vec3;
use hindsight_game::player::PlayerState;
use hindsight_game::replicated::Score;
use hindsight_game::server::GameServer;
use hindsight_game::sim::{Hit, Inbox, Player, Refusal, Roster};
use hindsight_net::transport::{Direction, LaneStats};
use hindsight_net::{ClientStats, Moment, Tick};

use super::freeze::FreezeTimer;
use super::jump::JumpMeter;
use super::{Actor, PlayerReport, QueueDelay};

#[derive(Default)]
pub(super) struct Meter {
    counts: PlayerReport,
    /// The client's counts at time 0, and when the keys were released.
    first: (ClientStats, Tally),
    last: Option<ClientStats>,
    first_causes: BTreeMap<String, u64>,
    /// Moves are counted, on both ends, if they were made after the first tick and by the last.
    first_move: Tick,
    last_move: Option<Tick>,
    start_height: f32,
    feet: Vec3,
    jumps: u16,
    frames: u64,
    freeze: FreezeTimer,
    jump: JumpMeter,
    /// The downlink's figures when the keys were released.
    downlink: Option<LaneStats>,
}

fn millis(span: Duration) -> f64 {
    span.as_secs_f64() * 1000.0
}

fn newest_move(actor: &Actor) -> Tick {
    actor.client.net().predictor().map(|moves| moves.tick()).unwrap_or_default()
}

/// The server's state for the player, and the tick of the move that it follows.
fn on_server(actor: &Actor, server: &GameServer) -> Option<(PlayerState, Tick)> {
    let entity = server.engine.resources.get::<Roster>().entity(actor.player?)?;
    let mut parts = server.engine.world.query_one::<(&PlayerState, &Player)>(entity);
    parts.get().ok().map(|(state, player)| (*state, player.time))
}

/// The name that JSON gives a reason.
pub(super) fn reason_name(reason: impl serde::Serialize) -> String {
    serde_json::to_value(reason)
        .ok()
        .and_then(|name| Some(name.as_str()?.to_owned()))
        .unwrap_or_default()
}

impl Meter {
    pub fn start(actor: &Actor, server: &GameServer, now: Duration) -> Meter {
        actor.link.reset_stats();
        let (state, time) = on_server(actor, server).unwrap_or_default();
        let feet = actor.client.physics().feet(&state, time);
        Meter {
            first: (actor.client.net().stats(), actor.client.tally()),
            first_causes: actor.client.correction_causes().clone(),
            first_move: newest_move(actor),
            start_height: feet.y,
            feet,
            jumps: state.motion.jumps,
            freeze: FreezeTimer::new(now, actor.client.net().stats().moves_sent),
            ..Meter::default()
        }
    }

    pub fn stop(&mut self, actor: &Actor, now: Duration) {
        self.watch_for_freeze(actor, now);
        self.last = Some(actor.client.net().stats());
        self.last_move = Some(newest_move(actor));
        self.downlink = Some(actor.link.stats(Direction::Incoming));
    }

    /// Call it whenever the client has run, also if it drew nothing.
    pub fn watch_for_freeze(&mut self, actor: &Actor, now: Duration) {
        let net = actor.client.net();
        // A client that has been told why its connection ended is no longer running.
        if self.last.is_none() && net.ended().is_none() {
            self.freeze.observe(now, net.stats().moves_sent);
        }
    }

    pub fn handle_stall(&mut self, actor: &Actor, now: Duration) {
        if self.last.is_none() && actor.client.net().ended().is_none() {
            self.freeze.exclude(now, actor.wakes);
        }
    }

    pub fn handle_frame(&mut self, actor: &Actor, true_time: Moment) {
        let frame = actor.client.frame();
        self.counts.view_delay_ms +=
            true_time.since(frame.view_time) * 1000.0 / f64::from(frame.rate.hz());
        self.counts.rtt_ms += frame.net.rtt.as_secs_f64() * 1000.0;
        self.frames += 1;
        self.jump.handle_frame(&actor.client);
    }

    pub fn handle_tick(&mut self, actor: &Actor, server: &GameServer) {
        let Some((id, (state, time))) = actor.player.zip(on_server(actor, server)) else { return };
        let (counts, journal) = (&mut self.counts, server.journal());
        let is_counted = |tick: Tick| {
            tick.is_after(self.first_move) && self.last_move.is_none_or(|last| !tick.is_after(last))
        };
        for next in
            server.engine.resources.get::<Inbox>().moves.iter().filter(|next| next.player == id)
        {
            match next.input {
                Some(_) => counts.moves_run += u64::from(is_counted(next.tick)),
                None => counts.moves_forced += 1,
            }
        }

        let feet = actor.client.physics().feet(&state, time);
        if !journal.teleported.contains(&id) {
            counts.distance_m += f64::from((feet - self.feet).xz().norm());
        }
        counts.apex_m = counts.apex_m.max((feet.y - self.start_height).into());
        counts.jumps += u64::from(state.motion.jumps.wrapping_sub(self.jumps));
        (self.feet, self.jumps) = (feet, state.motion.jumps);

        let shots = journal.shots.iter().filter(|shot| shot.shooter == id);
        for shot in shots.clone() {
            counts.shots_accepted += 1;
            if let Some(fault) = shot.view.clamped {
                counts.shots_clamped += 1;
                *counts.reasons.entry(reason_name(fault)).or_default() += 1;
            }
        }
        for (.., refusal) in journal.refused.iter().filter(|(shooter, ..)| *shooter == id) {
            counts.shots_refused += 1;
            let reason = match refusal {
                Refusal::ShooterDead => "shooter_dead".to_owned(),
                Refusal::WeaponNotReady => "weapon_not_ready".to_owned(),
                Refusal::MoveVoided => "move_voided".to_owned(),
                Refusal::View(fault) => reason_name(fault),
            };
            *counts.reasons.entry(reason).or_default() += 1;
        }
        let is_aimed_at = |hit: Hit| {
            actor.target == Some(hit.player) && actor.plan.aim.is_some_and(|aim| aim.1 == hit.bone)
        };
        // A shot counts once, however many of its pellets hit.
        for shot in shots {
            let mut hits = shot.pellets.iter().filter_map(|pellet| pellet.hit);
            counts.hits += u64::from(shot.hit().is_some());
            counts.hits_on_aimed_bone += u64::from(hits.any(is_aimed_at));
        }
        let rockets = journal.landed.iter().filter(|end| end.rocket.owner == id);
        for hit in rockets.filter_map(|end| end.hit) {
            counts.hits += 1;
            counts.hits_on_aimed_bone += u64::from(is_aimed_at(hit));
        }
    }

    /// Shots that the client has fired, and that have had no verdict.
    pub fn open_shots(&self, actor: &Actor) -> u64 {
        let fired = actor.client.tally().shots_fired - self.first.1.shots_fired;
        fired.saturating_sub(self.counts.shots_accepted + self.counts.shots_refused)
    }

    pub fn report(&self, actor: &Actor, server: &GameServer, length: Duration) -> PlayerReport {
        let (net, tally, physics) =
            (actor.client.net(), actor.client.tally(), actor.client.physics());
        let (stats, (first, first_tally)) = (net.stats(), self.first);
        let last = self.last.unwrap_or(stats);
        let per_second = |bytes: u64| bytes as f64 / length.as_secs_f64();
        let truth = on_server(actor, server);
        // For one and the same move: the player may still be falling, or riding.
        let error = truth.zip(net.predictor()).map_or(0.0, |((state, time), moves)| {
            (physics.feet(moves.state_at(time).unwrap_or(moves.state()), time)
                - physics.feet(&state, time))
            .norm()
        });
        let score = actor.player.and_then(|id| server.get::<Score>(id)).unwrap_or_default();
        let downlink =
            self.downlink.clone().unwrap_or_else(|| actor.link.stats(Direction::Incoming));
        let connected = net.ended().is_none() && !net.is_reconnecting() && truth.is_some();
        let mut counts = self.counts.clone();
        // The server never heard of these, and the disconnection is their verdict.
        if let (false, lost @ 1..) = (connected && tally.reconnects == 0, self.open_shots(actor)) {
            counts.shots_refused += lost;
            counts.reasons.insert("disconnected".to_owned(), lost);
        }
        let causes = actor.client.correction_causes().iter().map(|(cause, count)| {
            (cause.clone(), count - self.first_causes.get(cause).unwrap_or(&0))
        });
        PlayerReport {
            correction_causes: causes.filter(|&(_, count)| count > 0).collect(),
            moves_sent: last.moves_sent - first.moves_sent,
            corrections: stats.corrections - first.corrections,
            mispredictions: stats.mispredictions - first.mispredictions,
            final_error_cm: f64::from(error) * 100.0,
            shots_fired: tally.shots_fired - first_tally.shots_fired,
            fire_cues: tally.fire_cues - first_tally.fire_cues,
            kills: score.kills.into(),
            deaths: score.deaths.into(),
            rtt_ms: self.counts.rtt_ms / self.frames.max(1) as f64,
            view_delay_ms: self.counts.view_delay_ms / self.frames.max(1) as f64,
            up_bytes_per_s: per_second(last.link.bytes_sent - first.link.bytes_sent),
            down_bytes_per_s: per_second(last.link.bytes_received - first.link.bytes_received),
            down_link_bytes_per_s: per_second(downlink.bytes),
            queue_delay_ms: QueueDelay {
                p50: millis(downlink.wait_quantile(0.5)),
                p95: millis(downlink.wait_quantile(0.95)),
            },
            longest_freeze_ms: millis(self.freeze.longest()),
            largest_jump_cm: f64::from(self.jump.largest_m) * 100.0,
            connected,
            ..counts
        }
    }
}
