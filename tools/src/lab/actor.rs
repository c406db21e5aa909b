//! One client in the lab, with its own clock, frame rate and link.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use hindsight_game::bot::Bot;
use hindsight_game::character::Stance;
use hindsight_game::client::{ClientSetup, GameClient};
use hindsight_game::input::{Aim, Controls};
use hindsight_game::math::Vec3;
use hindsight_game::player::PlayerId;
use hindsight_net::testkit::cheat;
use hindsight_net::transport::{Link, MemoryNetwork};
use hindsight_net::{MoveFlags, Tick, View};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::flaw::{Flaw, Sprinting};
use super::script::Script;
use crate::scenario::{Forgery, PlayerPlan, Scenario, Way};

/// More than the frames between a trigger and its move, at the highest frame rate and lowest tick rate.
const REMEMBERED_FRAMES: usize = 2048;
const REMEMBERED_SHOTS: usize = 256;

/// What one frame showed of the player that is aimed at. It comes from the client alone.
#[derive(Clone, Copy)]
pub(super) struct Picture {
    frame: u64,
    pub eye: Vec3,
    pub is_eye_fading: bool,
    pub target: Stance,
}

pub struct Actor {
    pub plan: PlayerPlan,
    pub client: GameClient,
    pub link: Link,
    /// Known from its first frame.
    pub player: Option<PlayerId>,
    /// The player that it aims at, once that one has joined.
    pub(super) target: Option<PlayerId>,
    pub(super) visit: u32,
    /// When its first frame is, which sets its phase against the server's ticks.
    pub(super) phase: Duration,
    pub(super) wakes: Duration,
    /// For each direction of its link.
    paused_until: [Duration; 2],
    bot: Option<Bot>,
    script: Script,
    /// The true time from which its clock is off.
    skewed_from: Option<Duration>,
    /// With the first frame that lies.
    forgery: Option<(Forgery, u64)>,
    sprint_by_rpc: Option<bool>,
    pictures: VecDeque<Picture>,
    shots: VecDeque<(Tick, Picture)>,
}

impl Actor {
    pub(super) fn new(
        scenario: &Scenario,
        index: usize,
        visit: u32,
        flaw: Option<Flaw>,
        network: &MemoryNetwork,
        server: SocketAddr,
    ) -> Actor {
        let (plan, host) = (scenario.players[index].clone(), &scenario.server);
        let mut dice = Pcg32::seed_from_u64(
            host.seed.rotate_left(32) ^ (u64::from(visit) << 12 | index as u64),
        );
        let link = Link::new(plan.link, dice.random());
        let mut setup = ClientSetup::new(host.level.clone(), host.rig.clone(), &plan.name);
        setup.net.rules = host.net.rules.clone();
        if !plan.smoothing {
            setup.smoothing = Duration::ZERO;
        }
        Actor {
            client: GameClient::new(network.bind_through(link.clone()), server, setup),
            link,
            player: None,
            target: None,
            visit,
            phase: Duration::from_secs_f64(dice.random::<f64>() / plan.fps),
            wakes: Duration::ZERO,
            paused_until: [Duration::ZERO; 2],
            bot: plan.is_bot.then(|| Bot::new(dice.random())),
            script: Script::new(plan.script.clone()),
            // A cheat behaves until the scenario starts.
            skewed_from: (!plan.ignore_pacing).then_some(Duration::ZERO),
            forgery: None,
            sprint_by_rpc: (flaw == Some(Flaw::SprintByRpc)).then_some(false),
            pictures: VecDeque::new(),
            shots: VecDeque::new(),
            plan,
        }
    }

    pub(super) fn start(&mut self, now: Duration) {
        self.skewed_from.get_or_insert(now);
        self.plan.traces.start(&self.link, now);
        if self.plan.ignore_pacing {
            cheat::ignore_pacing(self.client.net_mut());
        }
    }

    /// A short pause inside a longer one does not end it early.
    pub(super) fn pause_link(&mut self, way: Way, until: Duration) {
        for &direction in way.directions() {
            let paused_until = &mut self.paused_until[direction as usize];
            *paused_until = until.max(*paused_until);
            self.link.pause_until(direction, *paused_until);
        }
    }

    pub(super) fn next_frame(&self, now: Duration) -> Duration {
        let frames = (now.saturating_sub(self.phase).as_secs_f64() * self.plan.fps).round() + 1.0;
        self.phase + Duration::from_secs_f64(frames / self.plan.fps)
    }

    pub(super) fn forge_next_shot(&mut self, forgery: Forgery) {
        self.forgery = Some((forgery, self.client.frames_drawn() + 1));
    }

    pub(super) fn picture_of(&self, shot: Tick) -> Option<Picture> {
        self.shots.iter().rev().find(|(tick, _)| *tick == shot).map(|&(_, picture)| picture)
    }

    /// Draws a frame and reacts to it. False if there was none to draw.
    pub(super) fn draw(&mut self, true_now: Duration, is_playing: bool) -> bool {
        let skewed = self.skewed_from.map_or(Duration::ZERO, |from| true_now - from);
        let now = true_now - skewed + skewed.mul_f64(1.0 + self.plan.clock_ppm / 1e6);
        if self.client.draw(now).is_none() {
            return false;
        }
        self.note_shots();
        let mut controls = match &mut self.bot {
            _ if !is_playing => {
                Controls { aim: self.client.frame().camera.aim, ..Controls::default() }
            }
            Some(bot) => bot.decide(&mut self.client, now),
            None => self.script.advance(now),
        };
        if let Some(aim) = self.look_at() {
            controls.aim = aim;
            self.script.face(aim);
        }
        let sprints = controls.held.contains(MoveFlags::SPRINT);
        if self.sprint_by_rpc.is_some_and(|told| told != sprints) {
            self.sprint_by_rpc = Some(sprints);
            self.client.request(&Sprinting(sprints));
        }
        let view = self.client.net().view().and_then(|view| self.claim(view));
        self.client.control_claiming(&controls, view);
        true
    }

    fn note_shots(&mut self) {
        for shot in self.client.fired() {
            self.forgery.take_if(|(_, from)| shot.frame >= *from);
            if self.shots.len() == REMEMBERED_SHOTS {
                self.shots.pop_front();
            }
            let picture = self.pictures.iter().rev().find(|picture| picture.frame == shot.frame);
            self.shots.extend(picture.map(|&picture| (shot.tick, picture)));
        }
    }

    fn look_at(&mut self) -> Option<Aim> {
        let ((_, bone), frame) = (self.plan.aim?, self.client.frame());
        let drawn = frame
            .characters
            .iter()
            .find(|other| Some(other.player) == self.target && other.alive)?;
        let (eye, is_eye_fading) = (frame.camera.eye, frame.camera.correction_fading);
        if self.pictures.len() == REMEMBERED_FRAMES {
            self.pictures.pop_front();
        }
        self.pictures.push_back(Picture {
            frame: self.client.frames_drawn(),
            eye,
            is_eye_fading,
            target: drawn.stance,
        });
        Some(Aim::along(self.client.rig().pose(&drawn.stance)[bone].middle() - eye))
    }

    fn claim(&self, view: View) -> Option<View> {
        let hz = f64::from(self.client.physics().rate.hz());
        match self.forgery {
            None => Some(view),
            Some((Forgery::Older { ms }, _)) => {
                ms.is_finite().then(|| cheat::older_view(view, ms / 1000.0 * hz))
            }
            Some((Forgery::Gap { datagrams }, _)) => Some(cheat::view_with_gap(view, datagrams)),
        }
    }
}
