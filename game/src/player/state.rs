//! A player's own state, and its part of a move.

use std::f32::consts::TAU;
use std::sync::Arc;

use hindsight_net::{Moment, MoveFlags, Movement, StepContext, Tick, TickRate};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

use super::{Arms, ExtrasState};
use crate::character::{Stance, gait_per_metre};
use crate::input::{Aim, MoveInput};
use crate::level::{Level, Openings};
use crate::math::{Ray, Vec3};
use crate::movement::{self, Ground, Motion, Surroundings, Tuning};
use crate::weapon::{Weapon, WeaponKind};

const SIGHTS_SECONDS: f32 = 0.15;
const AIRBORNE_SECONDS: f32 = 0.15;
const BOARDING_SECONDS: f32 = 0.3;

/// Everything that a step remembers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlayerState {
    pub motion: Motion,
    pub arms: Arms,
    pub extras: ExtrasState,
    pub aim: Aim,
    pub alive: bool,
    /// Counts spawns and teleports, and wraps. A client neither smooths nor keeps its aim across one.
    pub placements: u8,
    pub spread_seed: u32,
    pub sights: f32,
    pub airborne: f32,
    pub gait: f32,
    /// The mover that others draw this player on, and how fully, from 0 to 1. They draw movers
    /// further ahead in time than players, so boarding and leaving must be gradual.
    pub ride: Option<(u8, f32)>,
}

impl PlayerState {
    /// The input of a player who touches nothing.
    pub fn idle_input(&self) -> MoveInput {
        MoveInput { aim: self.aim, ..MoveInput::default() }
    }

    pub fn stance(&self, root: Vec3) -> Stance {
        Stance {
            root,
            velocity: self.motion.velocity,
            yaw: self.aim.yaw_radians(),
            pitch: self.aim.pitch_radians(),
            crouch: self.motion.crouch,
            sights: self.sights,
            airborne: self.airborne,
            gait: self.gait,
        }
    }

    /// How far the next shot of the weapon in hand may stray, in radians.
    pub fn spread(&self) -> f32 {
        self.spread_of(self.arms.weapon())
    }

    fn spread_of(&self, weapon: WeaponKind) -> f32 {
        let [hip, sights] = Weapon::of(weapon).spread;
        hip + (sights - hip) * self.sights
    }
}

/// What a step needs besides the state: the same on the server and on every client.
#[derive(Clone)]
pub struct Physics {
    pub level: Arc<Level>,
    pub tuning: Tuning,
    pub rate: TickRate,
    pub has_spread: bool,
}

impl Physics {
    pub fn ground(&self) -> Ground<'_> {
        Ground { level: &self.level, tuning: &self.tuning, rate: self.rate }
    }

    /// A move with nobody else near, and every door shut. Returns the weapon that it fired or struck
    /// with.
    pub fn advance(
        &self,
        state: &mut PlayerState,
        input: &MoveInput,
        tick: Tick,
    ) -> Option<WeaponKind> {
        self.advance_among(state, input, tick, &Surroundings::default())
    }

    pub fn advance_among(
        &self,
        state: &mut PlayerState,
        input: &MoveInput,
        tick: Tick,
        around: &Surroundings,
    ) -> Option<WeaponKind> {
        let input = if state.alive { *input } else { state.idle_input() };
        movement::step_among(&mut state.motion, &input, tick, &self.ground(), around);
        self.advance_in_place(state, &input, tick)
    }

    /// All of a move but the walking, which a driver does not do.
    pub fn advance_in_place(
        &self,
        state: &mut PlayerState,
        input: &MoveInput,
        tick: Tick,
    ) -> Option<WeaponKind> {
        state.aim = input.aim;
        self.animate(state, input.flags);
        state.arms.step(input.flags, tick, self.rate)
    }

    /// How far a ray gets through the level, within `max`.
    pub fn cast_ray(
        &self,
        ray: &Ray,
        max: f32,
        movers_at: Moment,
        doors: &Openings,
    ) -> Option<f32> {
        self.level.cast_ray_with_doors(ray, max, (movers_at, self.rate), doors)
    }

    /// In the world, for a state as it is after `tick`.
    pub fn feet(&self, state: &PlayerState, tick: Tick) -> Vec3 {
        state.motion.feet(&self.level, tick.into(), self.rate)
    }

    pub fn eye(&self, state: &PlayerState, tick: Tick) -> Vec3 {
        self.feet(state, tick) + Vec3::y() * state.motion.eye_height(&self.tuning)
    }

    /// Where the round that `state` has just fired goes. Both ends draw the same spread.
    pub fn shot_direction(&self, state: &PlayerState, weapon: WeaponKind) -> Vec3 {
        let ahead = state.aim.direction();
        let Some(tick) = state.arms.last_shot.filter(|_| self.has_spread) else { return ahead };
        let mut random =
            Pcg32::seed_from_u64(u64::from(state.spread_seed) << 32 | u64::from(tick.0));
        let off = state.spread_of(weapon) * random.random::<f32>().sqrt();
        let (sin, cos) = libm::sincosf(TAU * random.random::<f32>());
        let right = state.aim.right();
        (ahead + (right * cos + right.cross(&ahead) * sin) * off).normalize()
    }

    fn animate(&self, state: &mut PlayerState, flags: MoveFlags) {
        let dt = self.rate.dt_seconds();
        let eased = |value: f32, on: bool, seconds: f32| {
            (value + if on { dt } else { -dt } / seconds).clamp(0.0, 1.0)
        };
        let motion = &state.motion;
        state.sights = eased(state.sights, flags.contains(MoveFlags::AIM), SIGHTS_SECONDS);
        state.airborne = eased(state.airborne, !motion.grounded, AIRBORNE_SECONDS);
        if motion.grounded {
            let speed = motion.velocity.xz().norm();
            state.gait = (state.gait + speed * dt * gait_per_metre(speed, motion.crouch)).fract();
        }
        state.ride =
            state.ride.or(motion.base.map(|base| (base, 0.0))).and_then(|(mover, share)| {
                let share = eased(share, motion.base == Some(mover), BOARDING_SECONDS);
                (share > 0.0).then_some((mover, share))
            });
    }
}

/// For a bare `Predictor`. A client predicts with a [`Stepper`](crate::predicted::Stepper).
impl Movement for Physics {
    type State = PlayerState;
    type Input = MoveInput;

    fn step(&mut self, state: &mut PlayerState, input: &MoveInput, ctx: StepContext) {
        self.advance(state, input, ctx.tick);
    }
}
