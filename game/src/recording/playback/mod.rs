//! Any moment of a recording as a [`Frame`], through a player's eyes or for a free camera.

mod buffer;
mod hud;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use buffer::{PictureBuffer, PlayerPicture};
use hindsight_net::{Interpolate, Moment, Tick};

use super::format::STEPS_PER_TICK;
use super::{Error, Fault, MatchLog};
use crate::character::{Rig, Stance};
use crate::frame::{Camera, Character, Frame, Projectile};
use crate::input::Aim;
use crate::level::Level;
use crate::math::Vec3;
use crate::player::PlayerId;

/// Before the moment drawn: the kill feed's memory, which is longer than any view's lag.
const NEEDED_BEFORE: Duration = Duration::from_secs(6);
/// After it: the latest that a move can be run.
const NEEDED_AFTER: Duration = Duration::from_millis(500);
/// A step longer than this is a seek, whose effects are not played.
const LONGEST_PLAYED: Duration = Duration::from_secs(2);

pub struct Playback {
    log: MatchLog,
    buffer: PictureBuffer,
    names: BTreeMap<PlayerId, Arc<str>>,
    /// For each player, the tick of each shot and by how many ticks the others lagged in its view.
    lags: BTreeMap<PlayerId, Vec<(f64, f64)>>,
    frame: Frame,
}

impl Playback {
    pub fn open(path: &Path) -> Result<Playback, Error> {
        let buffer = PictureBuffer::open(path).map_err(|fault| fault.of(path))?;
        let mut lags = BTreeMap::<_, Vec<_>>::new();
        let log = MatchLog::read(path, |_| true)?;
        for shot in &log.shots {
            let lag = shot.view.map(|view| (shot.tick.into(), view.lag as f64 / STEPS_PER_TICK));
            lags.entry(PlayerId(shot.shooter)).or_default().extend(lag);
        }
        let names = log.players.iter().map(|(&id, it)| (PlayerId(id), it.name.as_str().into()));
        Ok(Playback { names: names.collect(), log, buffer, lags, frame: Frame::default() })
    }

    /// Trades seeking speed for memory: each player in each tick counts as one.
    pub fn hold_at_most(&mut self, players: usize) {
        self.buffer.most_players = players;
    }

    pub fn log(&self) -> &MatchLog {
        &self.log
    }

    pub fn level(&self) -> &Arc<Level> {
        &self.buffer.setup.physics.level
    }

    pub fn rig(&self) -> &Arc<Rig> {
        &self.buffer.setup.rig
    }

    pub fn length(&self) -> Duration {
        Duration::from_secs_f64(self.log.seconds())
    }

    pub fn tick_length(&self) -> Duration {
        self.buffer.setup.physics.rate.interval()
    }

    /// Everyone who ever joined.
    pub fn players(&self) -> Vec<(PlayerId, Arc<str>)> {
        self.names.iter().map(|(&id, name)| (id, name.clone())).collect()
    }

    /// Why the picture stopped short of the moment asked for, if it did.
    pub fn fault(&self) -> Option<&Fault> {
        self.buffer.fault.as_ref()
    }

    /// Through a player's `eyes`, the others are as far in the past as that player drew them. A
    /// long seek takes several calls, whose frames say so in their banner.
    pub fn frame(&mut self, at: Duration, eyes: Option<PlayerId>) -> &Frame {
        let rate = self.buffer.setup.physics.rate;
        let (start, elapsed) = (Tick(self.log.header.start_tick), rate.ticks_in(at));
        let wanted = Moment::from(start).offset(elapsed);
        let [before, after] = [NEEDED_BEFORE, NEEDED_AFTER].map(|span| rate.ticks_covering(span));
        let has_arrived = self.buffer.load(wanted.tick() - before, wanted.tick() + after);
        let last = Moment::from(self.buffer.pictures.back().map_or(start, |picture| picture.tick));
        let now = if wanted.since(last) > 0.0 { last } else { wanted };

        let mut frame = Frame { rate, own_time: now, ..Frame::default() };
        frame.view_time = now.offset(-eyes.map_or(0.0, |eyes| self.lag(eyes, elapsed)));
        self.fill_world(&mut frame, eyes);
        self.fill_cues(&mut frame, eyes);
        hud::fill(&mut frame, self, eyes);
        if !has_arrived {
            frame.hud.banner = Some("Seeking…".into());
        } else if let Some(fault) = self.fault().filter(|_| now != wanted) {
            frame.hud.banner = Some(format!("The recording {fault}"));
        }
        #[cfg(feature = "debug-draw")]
        self.fill_debug(&mut frame, eyes, now.since(start));
        self.frame = frame;
        &self.frame
    }

    fn name(&self, player: PlayerId) -> Arc<str> {
        self.names.get(&player).cloned().unwrap_or_default()
    }

    /// Only shots say what it was, so between them it is interpolated.
    fn lag(&self, player: PlayerId, tick: f64) -> f64 {
        let lags = self.lags.get(&player).map_or(&[][..], Vec::as_slice);
        let (earlier, later) = lags.split_at(lags.partition_point(|lag| lag.0 <= tick));
        match (earlier.last(), later.first()) {
            (Some(a), Some(b)) => a.1 + (b.1 - a.1) * (tick - a.0) / (b.0 - a.0),
            (a, b) => a.or(b).map_or(0.0, |lag| lag.1),
        }
    }

    /// The player, its stance and the height of its eye.
    fn drawn(
        &self,
        id: PlayerId,
        time: Moment,
        movers_at: Moment,
    ) -> Option<(&PlayerPicture, Stance, f32)> {
        let physics = &self.buffer.setup.physics;
        let (before, after, share) = self.buffer.around(id, time)?;
        let [from, to] = [before.state, after.state].map(|state| {
            let feet = state.motion.feet(&physics.level, movers_at, physics.rate);
            (state.stance(feet), state.motion.eye_height(&physics.tuning))
        });
        Some((before, from.0.interpolate(&to.0, share), from.1.interpolate(&to.1, share)))
    }

    fn fill_world(&self, frame: &mut Frame, eyes: Option<PlayerId>) {
        let (now, seen, rate) = (frame.own_time, frame.view_time, frame.rate);
        frame.movers = self.level().movers().iter().map(|mover| mover.offset(now, rate)).collect();
        frame.camera = match eyes.and_then(|eyes| self.drawn(eyes, now, now)) {
            Some((_, stance, height)) => Camera {
                eye: stance.root + Vec3::y() * height,
                aim: Aim::from_radians(stance.yaw, stance.pitch),
                stance,
                correction_fading: false,
            },
            None => {
                let spawn = self.level().spawns()[0];
                let (eye, aim) = (spawn.feet + Vec3::y() * 3.0, Aim::from_radians(spawn.yaw, -0.2));
                Camera { eye, aim, ..Camera::default() }
            }
        };
        let Some(picture) = self.buffer.pictures.get(self.buffer.place(seen)) else { return };
        let others = picture.players.iter().filter(|player| Some(player.id) != eyes);
        let others = others.filter_map(|player| self.drawn(player.id, seen, now));
        frame.characters.extend(others.map(|(player, stance, _)| Character {
            player: player.id,
            name: self.name(player.id),
            stance,
            weapon: player.state.arms.weapon(),
            alive: player.state.alive,
        }));
        frame.items = picture.items.to_vec();
        frame.projectiles.extend(picture.rockets.iter().map(|rocket| Projectile {
            owner: rocket.owner,
            shot: rocket.shot,
            position: rocket.path.at(rocket.distance_at(seen, rate)),
            direction: rocket.path.direction,
        }));
    }

    /// Those of the ticks that have passed since the last frame.
    fn fill_cues(&self, frame: &mut Frame, eyes: Option<PlayerId>) {
        let (then, now) = (self.frame.own_time, frame.own_time);
        if (0.0..frame.rate.ticks_in(LONGEST_PLAYED)).contains(&now.since(then)) {
            let passed = self.buffer.pictures.iter().take(self.buffer.place(now) + 1);
            let cues = passed.skip(self.buffer.place(then) + 1).flat_map(|picture| &picture.cues);
            let cues = cues.filter(|(only, _)| only.is_none() || *only == eyes);
            frame.cues.extend(cues.map(|(_, cue)| cue.clone()));
        }
    }

    /// The stored verdicts of the last few shots.
    #[cfg(feature = "debug-draw")]
    fn fill_debug(&self, frame: &mut Frame, eyes: Option<PlayerId>, elapsed: f64) {
        use super::format::{Outcome, Pose};
        use crate::character::Hitboxes;
        use crate::math::Capsule;

        const SHOWN_FOR: Duration = Duration::from_secs(3);
        let (shots, oldest) = (&self.log.shots, elapsed - frame.rate.ticks_in(SHOWN_FOR));
        let past = shots[..shots.partition_point(|shot| f64::from(shot.tick) <= elapsed)].iter();
        let recent = past.rev().take_while(|shot| f64::from(shot.tick) > oldest);
        let shown = recent.filter(|shot| eyes.is_none_or(|eyes| eyes.0 == shot.shooter));
        let hitboxes = |pose: &Pose| -> Hitboxes {
            let sized = pose.hitboxes().zip(&self.log.header.bones);
            sized
                .map(|([a, b], bone)| Capsule { a: a.into(), b: b.into(), radius: bone.1 })
                .collect()
        };
        for shot in shown.take(if eyes.is_some() { 1 } else { 3 }) {
            let trace = [0, shot.length_mm].map(|mm| Vec3::from(shot.point(mm as f32 / 1000.0)));
            let struck =
                shot.target.as_ref().filter(|_| matches!(shot.outcome, Outcome::Hit { .. }));
            let hit =
                struck.and_then(|it| hitboxes(&it.rewound).get(usize::from(it.pass.bone)).copied());
            let verdict = crate::frame::DebugShot {
                present: shot.target.iter().map(|target| hitboxes(&target.present)).collect(),
                rewound: shot.target.iter().map(|target| hitboxes(&target.rewound)).collect(),
                trace,
                hit: hit.map(|hitbox| (hitbox, trace[1])),
            };
            frame.debug.insert(0, verdict);
        }
    }
}
