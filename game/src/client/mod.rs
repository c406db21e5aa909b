//! The game's client: it predicts its player and builds a [`Frame`]. A person, a bot, a listen
//! server's host and the lab all play through it.

mod cues;
mod hands;
mod kill_cam;
mod mirror;
mod picture;
mod rockets;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hands::{Hands, Trigger};
use hindsight_net::transport::Transport;
use hindsight_net::{
    Client, ClientConfig, ClientEvent, Handlers, MoveFlags, Smoothing, Tick, View,
};
use kill_cam::KillCam;
use mirror::Mirror;

use crate::character::Rig;
use crate::frame::{Cue, Frame};
use crate::input::{Action, Aim, Controls, MoveInput};
use crate::level::Level;
use crate::math::{Ray, Vec3};
use crate::player::{Physics, PlayerState};
use crate::replicated::{DropItem, PickUp, Reload, UseHealthPack, Welcome};
use crate::rules::{GAME_VERSION, content_fingerprint, rules};

/// In metres: as far as a player gets from a spawn point before hearing of the spawn.
const AT_A_SPAWN: f32 = 2.0;

pub type NetClient = Client<PlayerState, MoveInput>;

#[derive(Clone)]
#[non_exhaustive]
pub struct ClientSetup {
    pub level: Arc<Level>,
    pub rig: Arc<Rig>,
    /// How long a correction takes to fade from the picture; zero shows it at once.
    pub smoothing: Duration,
    /// Whether to ask the server for a clip after each death, and show it.
    pub kill_cam: bool,
    /// Its version and level are filled in for you.
    pub net: ClientConfig,
}

impl ClientSetup {
    pub fn new(level: Arc<Level>, rig: Arc<Rig>, name: &str) -> ClientSetup {
        let mut net = ClientConfig::new(rules());
        net.name = name.to_owned();
        ClientSetup { level, rig, smoothing: Duration::from_millis(200), kill_cam: false, net }
    }
}

/// What a client has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub shots_fired: u64,
    /// Muzzle cues for its own shots.
    pub fire_cues: u64,
    /// As the server confirmed them.
    pub hits: u64,
}

/// A round that the last [`GameClient::draw`] fired.
#[derive(Clone, Copy, Debug)]
pub struct OwnShot {
    pub tick: Tick,
    /// The frame whose aim and view it took, as [`GameClient::frames_drawn`] was then.
    pub frame: u64,
}

pub struct GameClient {
    net: NetClient,
    rig: Arc<Rig>,
    physics: Physics,
    welcome: Option<Welcome>,
    handlers: Handlers<Mirror>,
    mirror: Mirror,
    hands: Hands,
    kill_cam: KillCam,
    smoothing: Smoothing<3>,
    frame: Frame,
    frames_drawn: u64,
    fired: Vec<OwnShot>,
    tally: Tally,
    placements: Option<u8>,
    spawn_aim: Option<Aim>,
    now: Duration,
}

impl GameClient {
    pub fn new(
        transport: impl Transport + Send + 'static,
        server: SocketAddr,
        setup: ClientSetup,
    ) -> GameClient {
        let ClientSetup { level, rig, smoothing, kill_cam, net: mut config } = setup;
        config.version = GAME_VERSION;
        config.level = content_fingerprint(&level, &rig);
        GameClient {
            net: NetClient::new(transport, server, config),
            rig,
            physics: Physics {
                level,
                tuning: Default::default(),
                rate: Default::default(),
                has_spread: false,
            },
            welcome: None,
            handlers: mirror::handlers(),
            mirror: Mirror::default(),
            hands: Hands::default(),
            kill_cam: KillCam::new(kill_cam),
            smoothing: Smoothing::new(smoothing),
            frame: Frame::default(),
            frames_drawn: 0,
            fired: Vec::new(),
            tally: Tally::default(),
            placements: None,
            spawn_aim: None,
            now: Duration::ZERO,
        }
    }

    /// One frame for a person, whose controls are known before it is drawn.
    pub fn advance(&mut self, now: Duration, controls: &Controls) -> Option<&Frame> {
        self.hands.steer(controls);
        self.draw(now)?;
        self.control(controls);
        Some(&self.frame)
    }

    /// Receives, makes the moves that are due, sends, and builds the frame for `now`. `None` until
    /// play has begun, and once the connection is over.
    pub fn draw(&mut self, now: Duration) -> Option<&Frame> {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.now, now));
        self.fired.clear();
        self.frame.cues.clear();
        self.smoothing.advance(elapsed);
        self.receive();
        self.make_moves();
        self.net.send();
        if self.net.ended().is_some() {
            return None;
        }
        self.build_frame(elapsed)?;
        self.frames_drawn += 1;
        for cue in &self.frame.cues {
            self.tally.fire_cues += u64::from(matches!(cue, Cue::Muzzle { own_shot: Some(_), .. }));
            self.tally.hits += u64::from(matches!(cue, Cue::HitMarker { .. }));
        }
        self.fill_kill_cam(elapsed);
        Some(&self.frame)
    }

    /// What is held while the last frame is on screen. A shot takes that frame's aim and view.
    pub fn control(&mut self, controls: &Controls) {
        self.control_claiming(controls, self.net.view());
    }

    /// [`Self::control`], saying that the frame showed `view`.
    pub fn control_claiming(&mut self, controls: &Controls, view: Option<View>) {
        if !self.is_showing_kill_cam() {
            self.frame.camera.aim = controls.aim;
        }
        self.hands.steer(controls);
        let trigger = Trigger {
            aim: controls.aim,
            eye: self.frame.camera.eye,
            view,
            frame: self.frames_drawn,
        };
        self.hands.show(trigger, controls.held.contains(MoveFlags::FIRE));
        match (controls.action, self.mirror.within_reach) {
            (Some(Action::PickUp), Some(item)) => self.request(&PickUp(item)),
            (Some(Action::UseHealthPack), _) => self.request(&UseHealthPack),
            (Some(Action::Drop), _) => self.request(&DropItem),
            (Some(Action::SkipKillCam), _) => self.skip_kill_cam(),
            _ => {}
        }
    }

    /// Makes an RPC on the player's character. It is not predicted, so nothing needs undoing.
    pub fn request<T: serde::Serialize + 'static>(&mut self, rpc: &T) {
        if let Some(Err(error)) = self.net.entity().map(|entity| self.net.call(entity, rpc)) {
            tracing::warn!("a request was not sent: {error}");
        }
    }

    /// Asks the server how it judges this player's shots. False if it will not say.
    #[cfg(feature = "debug-draw")]
    pub fn set_debug_draw(&mut self, on: bool) -> bool {
        let is_allowed = self.welcome.as_ref().is_some_and(|welcome| welcome.allows_debug_draw);
        if is_allowed {
            self.request(&crate::replicated::WantDebugTraces(on));
        }
        is_allowed
    }

    /// `Some` once after each spawn: the way that the spawn point faces.
    pub fn take_spawn_aim(&mut self) -> Option<Aim> {
        self.spawn_aim.take()
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    pub fn frames_drawn(&self) -> u64 {
        self.frames_drawn
    }

    pub fn fired(&self) -> &[OwnShot] {
        &self.fired
    }

    pub fn tally(&self) -> Tally {
        self.tally
    }

    pub fn physics(&self) -> &Physics {
        &self.physics
    }

    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    pub fn net(&self) -> &NetClient {
        &self.net
    }

    pub fn net_mut(&mut self) -> &mut NetClient {
        &mut self.net
    }

    fn receive(&mut self) {
        let newest = self
            .net
            .predictor()
            .map(|moves| (moves.tick(), self.physics.eye(moves.state(), moves.tick())));
        self.net.receive(self.now, &mut self.physics);
        if let (None, Some(bytes), Some(rate)) =
            (&self.welcome, self.net.welcome(), self.net.tick_rate())
        {
            let Some(welcome) = Welcome::from_bytes(bytes) else {
                tracing::error!("the server's settings cannot be read");
                return self.net.disconnect();
            };
            (self.physics.tuning, self.physics.has_spread) =
                (welcome.tuning.clone(), welcome.has_spread);
            (self.physics.rate, self.welcome) = (rate, Some(welcome));
        }
        self.mirror.now = self.now;
        while let Some(event) = self.net.poll_event() {
            self.handlers.handle_client_event(&mut self.mirror, &event);
            match event {
                ClientEvent::Despawned(entity) => self.mirror.forget(entity),
                ClientEvent::Corrected(correction) => {
                    self.handle_correction(correction.tick, newest)
                }
                _ => {}
            }
        }
        let Some(moves) = self.net.predictor() else { return };
        let placements = Some(moves.state().placements);
        if std::mem::replace(&mut self.placements, placements) != placements {
            self.smoothing.clear();
            // The moves in flight have overwritten the aim that the server gave, but not the place.
            let acknowledged = moves.state_at(moves.tick() - moves.pending().len() as u32);
            let feet = acknowledged.unwrap_or(moves.state()).motion.position;
            let spawns = self
                .physics
                .level
                .spawns()
                .iter()
                .map(|spawn| ((spawn.feet - feet).norm(), spawn.yaw));
            let nearest =
                spawns.filter(|(apart, _)| *apart < AT_A_SPAWN).min_by(|a, b| a.0.total_cmp(&b.0));
            self.spawn_aim = nearest.map(|(_, yaw)| Aim::from_radians(yaw, 0.0));
        }
    }

    /// `was` is the newest move, and the eye after it, before the correction.
    fn handle_correction(&mut self, acked: Tick, was: Option<(Tick, Vec3)>) {
        let Some((moves, (tick, eye))) = self.net.predictor().zip(was) else { return };
        if let Some(state) = moves.state_at(tick) {
            self.smoothing.absorb((eye - self.physics.eye(state, tick)).into());
        }
        if let Some(state) = moves.state_at(acked) {
            self.mirror.effects.cancel_unfired(acked, state.arms.last_shot);
        }
    }

    fn make_moves(&mut self) {
        while let Some((due, &state)) = self.net.due_move().zip(self.net.state()) {
            if due.is_missed {
                self.net.predict(&mut self.physics, state.idle_input(), None);
                continue;
            }
            // The flag is set only on a move that fires, so a replay can never add a shot.
            let (mut input, trigger) = self.hands.take_move();
            let fires = || {
                state.alive && { state.arms }.step(
                    input.flags | MoveFlags::FIRE,
                    due.tick,
                    self.physics.rate,
                )
            };
            let trigger = trigger.filter(|_| fires());
            if let Some(trigger) = trigger {
                (input.flags, input.aim) = (input.flags | MoveFlags::FIRE, trigger.aim);
            }
            self.net.predict(&mut self.physics, input, trigger.and_then(|trigger| trigger.view));
            if input.flags.contains(MoveFlags::RELOAD) {
                self.request(&Reload { on: due.tick });
            }
            if let Some((trigger, state)) = trigger.zip(self.net.state()) {
                let ray =
                    Ray { origin: trigger.eye, direction: self.physics.shot_direction(state) };
                let launched = trigger.view.map_or(self.frame.view_time, |view| view.time());
                let shot =
                    cues::Predicted { tick: due.tick, weapon: state.arms.weapon(), ray, launched };
                self.mirror.effects.predict(shot, &self.frame, &self.physics, &self.rig);
                self.fired.push(OwnShot { tick: due.tick, frame: trigger.frame });
                self.tally.shots_fired += 1;
            }
        }
    }
}
