//! The game's client: it predicts its player and builds a [`Frame`]. A person, a bot, a listen
//! server's host and the lab all play through it.
//!
//! Like the server, it keeps its entities in a hecs world and runs named systems in tick groups.
//! `schedule` below lists them all. One call of [`GameClient::draw`] runs the groups like this:
//!
//! | Group | Runs | Does | Files |
//! |---|---|---|---|
//! | Receive | once | Applies snapshots, corrections and RPCs; loads a level | `receive`, `callbacks`, `level` |
//! | PrePhysics | for each due move | Samples the input into a move | `moves`, `input` |
//! | Physics | for each due move | Predicts it, and starts its effects | `moves`, `cues` |
//! | PostPhysics | once, in play | Builds the frame | `picture`, `rockets`, `hud`, `kill_cam`, `spectator` |
//! | Send | once | Sends the unacknowledged moves and the RPCs | `send` |
//!
//! The world holds characters, items, scoreboard lines and rockets; `entities` lists their
//! components. Values that are only read, such as bodies and health, stay in `net`'s client, which
//! keeps the samples to interpolate. The player's predicted state and entities stay there too.
//!
//! The systems share one struct, `ClientState`, where the server's share an `Engine`. That makes a
//! client `Send`: another thread plays it while the window is stalled.

mod cache;
mod callbacks;
mod cues;
#[cfg(feature = "debug-draw")]
mod debug;
mod entities;
mod hud;
mod input;
mod kill_cam;
mod level;
mod loader;
mod moves;
mod picture;
mod receive;
mod rockets;
mod scoreboard;
mod send;
mod setup;
mod spectator;
mod state;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hindsight_engine::{Group, TypedSchedule};
use hindsight_net::View;
use hindsight_net::transport::Transport;
pub use loader::{LoadError, LoadOptions};
pub use setup::ClientSetup;
use state::ClientState;
pub use state::{NetClient, OwnShot, Tally};

use crate::character::Rig;
use crate::frame::{Frame, Status, Viewpoint};
use crate::input::{Action, Aim, Controls};
use crate::player::{Physics, PlayerId};
use crate::replicated::{DropItem, PickUp, UseHealthPack};
use crate::rules::{GAME_VERSION, content_fingerprint};

fn schedule() -> TypedSchedule<ClientState> {
    let mut schedule = TypedSchedule::new();
    schedule.add(Group::Receive, "fade_corrections", receive::fade_corrections);
    schedule.add(Group::Receive, "receive", receive::receive);
    schedule.add(Group::Receive, "read_welcome", level::read_first_welcome);
    schedule.add(Group::Receive, "handle_events", receive::handle_events());
    schedule.add(Group::Receive, "finish_loading", level::finish_loading);
    schedule.add(Group::Receive, "detect_spawn", receive::detect_spawn);
    schedule.add(Group::PrePhysics, "sample_input", moves::sample_input);
    schedule.add(Group::PrePhysics, "steer", moves::steer);
    schedule.add(Group::Physics, "predict_move", moves::predict);
    schedule.add(Group::Physics, "play_effects", receive::handle_events());
    // Each of these may read what those above it have put into the frame.
    schedule.add(Group::PostPhysics, "begin_frame", picture::begin);
    schedule.add(Group::PostPhysics, "camera", picture::camera);
    schedule.add(Group::PostPhysics, "characters", picture::characters);
    schedule.add(Group::PostPhysics, "movers", picture::movers);
    schedule.add(Group::PostPhysics, "doors", picture::doors);
    schedule.add(Group::PostPhysics, "props", picture::props);
    schedule.add(Group::PostPhysics, "items", picture::items);
    schedule.add(Group::PostPhysics, "rockets", rockets::draw);
    schedule.add(Group::PostPhysics, "cues", picture::cues);
    schedule.add(Group::PostPhysics, "player_hud", hud::player);
    schedule.add(Group::PostPhysics, "match_hud", hud::match_state);
    schedule.add(Group::PostPhysics, "scoreboard", scoreboard::draw);
    #[cfg(feature = "debug-draw")]
    schedule.add(Group::PostPhysics, "debug_shots", debug::draw);
    schedule.add(Group::PostPhysics, "tally", picture::tally);
    schedule.add(Group::PostPhysics, "kill_cam", kill_cam::draw);
    schedule.add(Group::PostPhysics, "spectator", spectator::draw);
    schedule.add(Group::Send, "send", send::packets);
    schedule.add(Group::Send, "net_graph", send::net_graph);
    schedule.add(Group::Send, "ask_for_clips", kill_cam::ask_for_clips);
    schedule
}

pub struct GameClient {
    state: ClientState,
    schedule: TypedSchedule<ClientState>,
}

impl GameClient {
    pub fn new(
        transport: impl Transport + Send + 'static,
        server: SocketAddr,
        setup: ClientSetup,
    ) -> GameClient {
        let mut config = setup.net.clone();
        config.version = GAME_VERSION;
        config.level = content_fingerprint(&setup.level, &setup.rig);
        let net = NetClient::new(transport, server, config);
        GameClient { state: ClientState::new(net, setup), schedule: schedule() }
    }

    /// One frame for a person, whose controls are known before it is drawn.
    pub fn advance(&mut self, now: Duration, controls: &Controls) -> Option<&Frame> {
        self.state.input.steer(controls);
        self.draw(now)?;
        self.control(controls);
        Some(&self.state.frame)
    }

    /// Receives, makes the moves that are due, builds the frame for `now`, and sends. `None` until
    /// play has begun, and whenever else the [status](Self::status) is not `Playing`.
    pub fn draw(&mut self, now: Duration) -> Option<&Frame> {
        let GameClient { state, schedule } = self;
        state.elapsed = now.saturating_sub(state.now);
        state.now = now;
        state.fired.clear();
        state.frame.cues.clear();

        schedule.run_group(Group::Receive, state);
        // Whether a move fires depends on the state after the move before it.
        while moves::is_due(state) {
            schedule.run_group(Group::PrePhysics, state);
            schedule.run_group(Group::Physics, state);
        }
        let can_draw = picture::can_draw(state);
        if can_draw {
            schedule.run_group(Group::PostPhysics, state);
        }
        schedule.run_group(Group::Send, state);
        (can_draw && state.net.ended().is_none()).then_some(&state.frame)
    }

    /// What is held while the last frame is on screen. A shot takes that frame's aim and view.
    pub fn control(&mut self, controls: &Controls) {
        self.control_claiming(controls, self.state.net.view());
    }

    /// [`Self::control`], saying that the frame showed `view`.
    pub fn control_claiming(&mut self, controls: &Controls, view: Option<View>) {
        if !self.is_showing_kill_cam() {
            self.state.frame.camera.aim = controls.aim;
        }
        self.state.input.record(controls, self.state.frames_drawn, view);
        match (controls.action, self.state.hud.item_within_reach) {
            (Some(Action::PickUp), Some(item)) => self.request(&PickUp(item)),
            (Some(Action::UseHealthPack), _) => self.request(&UseHealthPack),
            (Some(Action::Drop), _) => self.request(&DropItem),
            (Some(Action::SkipKillCam), _) => kill_cam::skip(&mut self.state),
            _ => {}
        }
    }

    /// Makes an RPC on the player's character. It is not predicted, so nothing needs undoing.
    pub fn request<T: serde::Serialize + 'static>(&mut self, rpc: &T) {
        self.state.request(rpc);
    }

    /// Asks the server how it judges this player's shots. False if it will not say.
    #[cfg(feature = "debug-draw")]
    pub fn set_debug_draw(&mut self, on: bool) -> bool {
        let is_allowed =
            self.state.welcome.as_ref().is_some_and(|welcome| welcome.allows_debug_draw);
        if is_allowed {
            self.request(&crate::replicated::WantDebugTraces(on));
        }
        is_allowed
    }

    /// Chooses what a spectator's next frames show. It does nothing for a player.
    pub fn set_viewpoint(&mut self, viewpoint: Viewpoint) {
        self.state.spectator.iter_mut().for_each(|spectator| spectator.viewpoint = viewpoint);
    }

    pub fn status(&self) -> Status {
        let net = &self.state.net;
        if net.ended().is_some() {
            Status::Disconnected
        } else if net.is_reconnecting() {
            Status::Reconnecting
        } else if let Some((received_bytes, total_bytes)) = net.download_progress() {
            Status::Downloading { received_bytes, total_bytes }
        } else if picture::can_draw(&self.state) {
            Status::Playing
        } else if net.welcome().is_some() {
            Status::Loading
        } else {
            Status::Connecting
        }
    }

    /// Why the client could not load the server's level, once. It has disconnected by then.
    pub fn take_load_error(&mut self) -> Option<LoadError> {
        self.state.load_error.take()
    }

    /// `None` for a spectator, and while the player is not in the match.
    pub fn player(&self) -> Option<PlayerId> {
        picture::own_player(&self.state)
    }

    pub fn is_spectator(&self) -> bool {
        self.state.spectator.is_some()
    }

    /// `Some` once after each spawn: the way that the spawn point faces.
    pub fn take_spawn_aim(&mut self) -> Option<Aim> {
        self.state.spawn_aim.take()
    }

    /// Whether the last frame is the kill-cam's.
    pub fn is_showing_kill_cam(&self) -> bool {
        self.state.frame.hud.banner.is_some()
    }

    pub fn frame(&self) -> &Frame {
        &self.state.frame
    }

    pub fn frames_drawn(&self) -> u64 {
        self.state.frames_drawn
    }

    pub fn fired(&self) -> &[OwnShot] {
        &self.state.fired
    }

    pub fn tally(&self) -> Tally {
        self.state.tally
    }

    /// How many corrections have had each cause, by its name.
    pub fn correction_causes(&self) -> &BTreeMap<String, u64> {
        &self.state.correction_causes
    }

    pub fn physics(&self) -> &Physics {
        &self.state.physics
    }

    pub fn rig(&self) -> &Arc<Rig> {
        &self.state.rig
    }

    pub fn net(&self) -> &NetClient {
        &self.state.net
    }

    pub fn net_mut(&mut self) -> &mut NetClient {
        &mut self.state.net
    }
}
