//! What the client's systems share: the world, and the values of which there is one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hindsight_engine::World;
use hindsight_net::{Client, Smoothing, Tick};

use super::cues::Effects;
use super::entities::EntityMap;
use super::hud::HudState;
use super::input::FrameInput;
use super::kill_cam::KillCam;
use super::loader::{LoadError, Loader};
use super::moves::SampledMove;
use super::scoreboard::Scoreboard;
use super::setup::ClientSetup;
use super::spectator::Spectator;
use crate::character::Rig;
use crate::frame::Frame;
use crate::input::{Aim, PlayerInput};
use crate::player::{Physics, PlayerState};
use crate::replicated::Welcome;

pub type NetClient = Client<PlayerState, PlayerInput>;

/// What a client has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub shots_fired: u64,
    /// Muzzle cues for its own shots.
    pub fire_cues: u64,
    /// As the server confirmed them.
    pub hits: u64,
    /// Times that it has come back after a time-out.
    pub reconnects: u64,
}

/// A round that the last [`draw`](super::GameClient::draw) fired.
#[derive(Clone, Copy, Debug)]
pub struct OwnShot {
    pub tick: Tick,
    /// The frame whose aim and view it took, as `frames_drawn` was then.
    pub frame: u64,
}

pub(super) struct ClientState {
    pub world: World,
    pub entities: EntityMap,
    pub net: NetClient,
    pub rig: Arc<Rig>,
    /// Its tuning, rate and spread are defaults until the welcome has come.
    pub physics: Physics,
    pub welcome: Option<Welcome>,
    pub loader: Loader,
    pub load_error: Option<LoadError>,
    /// `None` for a player.
    pub spectator: Option<Spectator>,

    /// The time of this frame.
    pub now: Duration,
    /// Since the frame before.
    pub elapsed: Duration,

    pub input: FrameInput,
    /// Passes a move from PrePhysics to Physics.
    pub sampled_move: Option<SampledMove>,
    /// What is left to fade of the corrections to the eye.
    pub smoothing: Smoothing<3>,
    /// The player's count of spawns and teleports, as of the last frame.
    pub placements: Option<u8>,
    pub spawn_aim: Option<Aim>,

    pub effects: Effects,
    pub scoreboard: Scoreboard,
    pub hud: HudState,
    pub kill_cam: KillCam,
    #[cfg(feature = "debug-draw")]
    pub traces: Vec<crate::replicated::DebugTrace>,

    /// The last frame drawn, until PostPhysics draws the next.
    pub frame: Frame,
    pub frames_drawn: u64,
    pub fired: Vec<OwnShot>,
    pub tally: Tally,
    pub correction_causes: BTreeMap<String, u64>,
}

impl ClientState {
    pub fn new(net: NetClient, setup: ClientSetup) -> ClientState {
        ClientState {
            world: World::new(),
            entities: EntityMap::default(),
            net,
            rig: setup.rig,
            physics: Physics {
                level: setup.level,
                tuning: Default::default(),
                rate: Default::default(),
                has_spread: false,
            },
            welcome: None,
            loader: Loader::new(setup.loading),
            load_error: None,
            spectator: setup.net.is_spectator.then(Spectator::default),
            now: Duration::ZERO,
            elapsed: Duration::ZERO,
            input: FrameInput::new(),
            sampled_move: None,
            smoothing: Smoothing::new(setup.smoothing),
            placements: None,
            spawn_aim: None,
            effects: Effects::default(),
            scoreboard: Scoreboard::default(),
            hud: HudState::default(),
            kill_cam: KillCam::new(setup.kill_cam),
            #[cfg(feature = "debug-draw")]
            traces: Vec::new(),
            frame: Frame::default(),
            frames_drawn: 0,
            fired: Vec::new(),
            tally: Tally::default(),
            correction_causes: BTreeMap::new(),
        }
    }

    /// Makes an RPC on the player's character.
    pub fn request<T: serde::Serialize + 'static>(&mut self, rpc: &T) {
        if let Some(Err(error)) = self.net.entity().map(|entity| self.net.call(entity, rpc)) {
            tracing::warn!("a request was not sent: {error}");
        }
    }
}
