//! The small replicated state of which a pose is a pure function, and how it is drawn.

use std::f32::consts::TAU;

use hindsight_net::{Between, Field, Interpolate, Located, Moment, Quantised, Tick};
use serde::{Deserialize, Serialize};

use super::{Physics, PlayerState};
use crate::character::Stance;
use crate::math::Vec3;
use crate::weapon::WeaponKind;

const STEPS_PER_METRE: f64 = 1000.0;
/// Velocity only shapes the stride and extrapolates, so 12.5 cm/s is fine enough.
const STEPS_PER_SPEED: f64 = 8.0;
const ANGLE_BITS: u8 = 12;
const STEPS_PER_RADIAN: f64 = (1 << ANGLE_BITS) as f64 / TAU as f64;
const GAIT_BITS: u8 = 9;
const WEAPON_BITS: u8 = 4;
const BLEND_STEPS: f64 = 36.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// Its root is relative to the mover in `ride`, if there is one.
    pub stance: Stance,
    pub ride: Option<(u8, f32)>,
    pub weapon: WeaponKind,
    pub alive: bool,
    /// It is trying to get somewhere, whether or not it is blocked.
    pub is_walking: bool,
}

impl Body {
    /// A state after the move for `tick`, rounded exactly as clients will receive it.
    pub fn of(state: &PlayerState, tick: Tick, physics: &Physics) -> Body {
        let mover = state.ride.map(|(mover, _)| mover);
        let root = match mover == state.motion.base {
            true => state.motion.position,
            false => physics.feet(state, tick) - mover_offset(mover, tick.into(), physics),
        };
        let exact = Body {
            stance: state.stance(root),
            ride: state.ride,
            weapon: state.arms.weapon(),
            alive: state.alive,
            is_walking: state.extras.is_walking,
        };
        let mut fields = [0; Body::FIELDS.len()];
        exact.to_fields(&mut fields);
        Body::from_fields(&fields)
    }

    /// The body in the world, in a picture whose movers are drawn at `movers_at`. A client draws
    /// with this function and the server rewinds with it, which is why they agree.
    pub fn drawn(
        samples: &Between<impl std::borrow::Borrow<Body>>,
        movers_at: Moment,
        physics: &Physics,
    ) -> Body {
        let in_world = samples.map(|body| {
            let mut body = *body.borrow();
            if let Some((mover, share)) = body.ride.take() {
                let [then, now] =
                    [samples.time, movers_at].map(|at| mover_offset(Some(mover), at, physics));
                body.stance.root += then.lerp(&now, share);
            }
            body
        });
        in_world.value(physics.rate)
    }
}

fn mover_offset(mover: Option<u8>, at: Moment, physics: &Physics) -> Vec3 {
    let mover = mover.and_then(|index| physics.level.movers().get(usize::from(index)));
    mover.map_or(Vec3::zeros(), |mover| mover.offset(at, physics.rate))
}

impl Interpolate for Stance {
    fn interpolate(&self, next: &Stance, fraction: f32) -> Stance {
        let round_by = |from: f32, to: f32, period: f32| {
            let turn = to - from - ((to - from) / period).round() * period;
            (from + turn * fraction).rem_euclid(period)
        };
        Stance {
            root: self.root + (next.root - self.root) * fraction,
            velocity: self.velocity + (next.velocity - self.velocity) * fraction,
            yaw: round_by(self.yaw, next.yaw, TAU),
            pitch: self.pitch.interpolate(&next.pitch, fraction),
            crouch: self.crouch.interpolate(&next.crouch, fraction),
            sights: self.sights.interpolate(&next.sights, fraction),
            airborne: self.airborne.interpolate(&next.airborne, fraction),
            gait: round_by(self.gait, next.gait, 1.0),
        }
    }

    fn extrapolate(&self, seconds: f32) -> Stance {
        Stance { root: self.root + self.velocity * seconds, ..*self }
    }
}

impl Interpolate for Body {
    fn interpolate(&self, next: &Body, fraction: f32) -> Body {
        // Two roots that are relative to different things have nothing between them.
        let [from, to] = [self, next].map(|body| body.ride.map(|(mover, _)| mover));
        let fraction = if from == to { fraction } else { 0.0 };
        Body { stance: self.stance.interpolate(&next.stance, fraction), ..*self }
    }

    fn extrapolate(&self, seconds: f32) -> Body {
        Body { stance: self.stance.extrapolate(seconds), ..*self }
    }
}

/// Relative to its mover, if it rides one.
impl Located for Body {
    fn position(&self) -> [f32; 3] {
        self.stance.root.into()
    }
}

const fn position(axis: usize) -> Field {
    Field::changing_by(16).moved_by(axis, (STEPS_PER_METRE / STEPS_PER_SPEED) as f32)
}

impl Quantised for Body {
    const FIELDS: &[Field] = &[
        Field::changing_by(16),
        Field::changing_by(16),
        Field::changing_by(16),
        position(0),
        position(1),
        position(2),
        Field::changing_by(64).wrapping(ANGLE_BITS),
        Field::changing_by(8),
        Field::changing_by(128).wrapping(GAIT_BITS),
        Field::changing_by(32),
        Field::changing_by(32),
        Field::changing_by(32),
        // The rest changes seldom, so it shares one field: a bit in all, as long as it stays.
        Field::changing_by(4),
    ];

    fn to_fields(&self, fields: &mut [i32]) {
        let steps = |value: f32, per_unit: f64| (f64::from(value) * per_unit).round() as i32;
        let Stance { root, velocity, yaw, pitch, crouch, sights, airborne, gait } = self.stance;
        let ride = self
            .ride
            .map_or(0, |(mover, share)| (i32::from(mover) + 1) << 6 | steps(share, BLEND_STEPS));
        let flags = i32::from(self.alive) << 1 | i32::from(self.is_walking);
        fields.copy_from_slice(&[
            steps(velocity.x, STEPS_PER_SPEED),
            steps(velocity.y, STEPS_PER_SPEED),
            steps(velocity.z, STEPS_PER_SPEED),
            steps(root.x, STEPS_PER_METRE),
            steps(root.y, STEPS_PER_METRE),
            steps(root.z, STEPS_PER_METRE),
            steps(yaw, STEPS_PER_RADIAN) & ((1 << ANGLE_BITS) - 1),
            steps(pitch, STEPS_PER_RADIAN),
            steps(gait, f64::from(1 << GAIT_BITS)) & ((1 << GAIT_BITS) - 1),
            steps(crouch, BLEND_STEPS),
            steps(sights, BLEND_STEPS),
            steps(airborne, BLEND_STEPS),
            (ride << WEAPON_BITS | i32::from(self.weapon.index())) << 2 | flags,
        ]);
    }

    fn from_fields(fields: &[i32]) -> Body {
        let units = |steps: i32, per_unit: f64| (f64::from(steps) * (1.0 / per_unit)) as f32;
        let blend = |steps: i32| units(steps, BLEND_STEPS).clamp(0.0, 1.0);
        let vector =
            |at: usize, per_unit| Vec3::from_fn(|axis, _| units(fields[at + axis], per_unit));
        let rest = fields[12];
        let weapon = (rest >> 2) as u8 & ((1 << WEAPON_BITS) - 1);
        let ride = rest >> 2 >> WEAPON_BITS;
        Body {
            stance: Stance {
                velocity: vector(0, STEPS_PER_SPEED),
                root: vector(3, STEPS_PER_METRE),
                yaw: units(fields[6], STEPS_PER_RADIAN),
                pitch: units(fields[7], STEPS_PER_RADIAN).clamp(-TAU / 4.0, TAU / 4.0),
                gait: units(fields[8], f64::from(1 << GAIT_BITS)),
                crouch: blend(fields[9]),
                sights: blend(fields[10]),
                airborne: blend(fields[11]),
            },
            ride: u8::try_from((ride >> 6) - 1).ok().map(|mover| (mover, blend(ride & 63))),
            weapon: WeaponKind::from_index(weapon).unwrap_or_default(),
            alive: rest & 2 != 0,
            is_walking: rest & 1 != 0,
        }
    }
}
