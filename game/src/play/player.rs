//! This process's own player, with a person or a bot at the controls.

use std::time::Duration;

use crate::bot::Bot;
use crate::client::{GameClient, LoadError};
use crate::frame::{Frame, Scene, Status};
use crate::input::Controls;
use hindsight_net::DisconnectReason;
use hindsight_net::transport::{Link, LinkProfile};
use serde::Serialize;

use super::clock::Clock;
use super::movement_stats::MovementStats;

pub struct Player {
    pub client: GameClient,
    pub link: Link,
    /// If set, the bot plays and the keyboard is ignored.
    pub bot: Option<Bot>,
    /// How long to play for, from the first frame.
    pub seconds: Option<Duration>,
    clock: Clock,
    began: Option<Duration>,
    frames: u64,
    movement_stats: MovementStats,
}

#[derive(Serialize)]
pub struct PlayerSummary {
    ended: Option<String>,
    seconds: f64,
    frames: u64,
    reconnects: u64,
    moves_sent: u64,
    corrections: u64,
    mispredictions: u64,
    shots_fired: u64,
    hits: u64,
    kills: u16,
    deaths: u16,
    distance_m: f64,
    turned_deg: f64,
    rtt_ms: f64,
    loss: f64,
    bytes_up: u64,
    bytes_down: u64,
}

/// Why play ended, if neither the player nor the server's operator meant it to.
#[derive(Debug)]
pub enum Interruption {
    NotLoaded(LoadError),
    Disconnected(DisconnectReason),
}

impl Player {
    /// `client` sends through `link`.
    pub fn new(client: GameClient, link: Link, clock: Clock, seconds: Option<Duration>) -> Player {
        Player {
            client,
            link,
            bot: None,
            seconds,
            clock,
            began: None,
            frames: 0,
            movement_stats: MovementStats::default(),
        }
    }

    /// Plays one frame at the current time. `keys` are ignored if a bot is playing.
    pub fn play_frame(&mut self, keys: &Controls) -> Option<&Frame> {
        let now = self.clock.now();
        let client = &mut self.client;
        self.began.get_or_insert(now);
        if client.status() == Status::Loading {
            self.movement_stats.handle_jump();
        }
        if let Some(bot) = &mut self.bot {
            client.draw(now)?;
            let controls = bot.decide(client, now);
            client.control(&controls);
        } else {
            client.advance(now, keys)?;
        }
        let camera = client.frame().camera;
        if let Some(state) = client.net().state().filter(|_| !client.is_showing_kill_cam()) {
            self.movement_stats.handle_frame(camera.stance.root, camera.aim, state.placements);
        }
        self.frames += 1;
        Some(client.frame())
    }

    pub fn is_done(&self) -> bool {
        self.client.net().ended().is_some()
            || self.seconds.is_some_and(|seconds| self.played() >= seconds)
    }

    pub fn scene(&self) -> Scene {
        Scene { level: self.client.physics().level.clone(), rig: self.client.rig().clone() }
    }

    pub fn sleep_to_next_tick(&self) {
        self.clock.sleep_to_next(self.client.physics().rate.interval());
    }

    /// Disconnects if still connected, and returns why play ended.
    pub fn leave(&mut self) -> Result<DisconnectReason, Interruption> {
        // The close packet will not be resent, so the simulated link must not lose it.
        self.link.set_profile(LinkProfile::PERFECT);
        self.client.net_mut().disconnect();
        let reason = self.client.net().ended().copied().unwrap_or(DisconnectReason::Left);
        match (reason, self.client.take_load_error()) {
            (DisconnectReason::ServerClosed, _) | (DisconnectReason::Left, None) => Ok(reason),
            (_, Some(cause)) => Err(Interruption::NotLoaded(cause)),
            (_, None) => Err(Interruption::Disconnected(reason)),
        }
    }

    pub fn summary(&self) -> PlayerSummary {
        let stats = self.client.net().stats();
        let tally = self.client.tally();
        let hud = &self.client.frame().hud;
        let score = hud.scoreboard.iter().find(|line| line.player == hud.player);
        let score = score.filter(|_| !self.client.is_spectator());
        let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
        PlayerSummary {
            ended: self.client.net().ended().map(DisconnectReason::to_string),
            seconds: rounded(self.played().as_secs_f64()),
            frames: self.frames,
            reconnects: tally.reconnects,
            moves_sent: stats.moves_sent,
            corrections: stats.corrections,
            mispredictions: stats.mispredictions,
            shots_fired: tally.shots_fired,
            hits: tally.hits,
            kills: score.map_or(0, |line| line.kills),
            deaths: score.map_or(0, |line| line.deaths),
            distance_m: rounded(self.movement_stats.metres),
            turned_deg: rounded(self.movement_stats.degrees),
            rtt_ms: rounded(stats.link.rtt.as_secs_f64() * 1000.0),
            loss: rounded(stats.link.loss.into()),
            bytes_up: stats.link.bytes_sent,
            bytes_down: stats.link.bytes_received,
        }
    }

    fn played(&self) -> Duration {
        self.began.map_or(Duration::ZERO, |began| self.clock.now() - began)
    }
}
