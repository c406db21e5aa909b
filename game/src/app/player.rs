//! This process's own player, with a person or a bot at the controls.

use std::time::Duration;

use hindsight_game::bot::Bot;
use hindsight_game::client::GameClient;
use hindsight_game::frame::{Frame, Status};
use hindsight_game::input::Controls;
use hindsight_net::DisconnectReason;
use hindsight_net::transport::{Link, LinkProfile};
use serde::Serialize;

use super::clock::Clock;
use super::failure::Failure;
use super::movement_stats::MovementStats;
use super::progress::Progress;
use super::signals;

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
    progress: Progress,
}

#[derive(Serialize)]
pub struct PlayerSummary {
    ended: String,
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

impl Player {
    /// `client` must have joined the match already, through `link`.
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
            progress: Progress::default(),
        }
    }

    /// Plays one frame at the current time. `keys` are ignored if a bot is playing.
    pub fn play_frame(&mut self, keys: &Controls) -> Option<&Frame> {
        let now = self.clock.now();
        let client = &mut self.client;
        self.began.get_or_insert(now);
        let status = client.status();
        self.progress.show(status);
        if status == Status::Loading {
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
        signals::caught()
            || self.client.net().ended().is_some()
            || self.seconds.is_some_and(|seconds| self.played() >= seconds)
    }

    /// Plays one frame each tick, with no window, until the player is done.
    pub fn play_headless(&mut self) {
        while !self.is_done() {
            self.play_frame(&Controls::default());
            self.clock.sleep_to_next(self.client.physics().rate.interval());
        }
    }

    /// Disconnects if still connected, and returns the summary and why play ended.
    pub fn leave(mut self) -> (PlayerSummary, Result<DisconnectReason, Failure>) {
        // The close packet will not be resent, so the simulated link must not lose it.
        self.link.set_profile(LinkProfile::PERFECT);
        self.client.net_mut().disconnect();
        let reason = self.client.net().ended().copied().unwrap_or(DisconnectReason::Left);
        let ending = match (reason, self.client.take_load_error()) {
            (DisconnectReason::ServerClosed, _) | (DisconnectReason::Left, None) => Ok(reason),
            (_, Some(cause)) => Err(Failure::NotFollowed { cause }),
            (_, None) => Err(Failure::Disconnected(reason)),
        };
        let stats = self.client.net().stats();
        let tally = self.client.tally();
        let hud = &self.client.frame().hud;
        let score = hud.scoreboard.iter().find(|line| line.player == hud.player);
        let score = score.filter(|_| !self.client.is_spectator());
        let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
        let summary = PlayerSummary {
            ended: reason.to_string(),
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
        };
        (summary, ending)
    }

    fn played(&self) -> Duration {
        self.began.map_or(Duration::ZERO, |began| self.clock.now() - began)
    }
}
