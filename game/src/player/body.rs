//! The small replicated state of which a pose is a pure function, and how it is drawn.

use hindsight_net::{Between, Interpolate, Located, Moment, Quantised, Tick};
use serde::{Deserialize, Serialize};

use super::{Physics, PlayerState};
use crate::character::Stance;
use crate::math::Vec3;
use crate::weapon::WeaponKind;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Interpolate, Quantised,
)]
#[net(blend_if = Body::rides_the_same_mover)]
pub struct Body {
    /// Its root is relative to the mover in `ride`, if there is one.
    pub stance: Stance,
    // The rest changes seldom, so it shares one number: a bit in all, as long as it stays.
    #[net(packed = 26, with = ride_number, hold)]
    pub ride: Option<(u8, f32)>,
    #[net(packed = 4)]
    pub weapon: WeaponKind,
    #[net(packed = 1)]
    pub alive: bool,
    /// It is trying to get somewhere, whether or not it is blocked.
    #[net(packed = 1)]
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

    /// Two roots that are relative to different things have nothing between them.
    fn rides_the_same_mover(&self, next: &Body) -> bool {
        self.ride.map(|(mover, _)| mover) == next.ride.map(|(mover, _)| mover)
    }
}

fn mover_offset(mover: Option<u8>, at: Moment, physics: &Physics) -> Vec3 {
    let mover = mover.and_then(|index| physics.level.movers().get(usize::from(index)));
    mover.map_or(Vec3::zeros(), |mover| mover.offset(at, physics.rate))
}

/// Relative to its mover, if it rides one.
impl Located for Body {
    fn position(&self) -> [f32; 3] {
        self.stance.root.into()
    }
}

/// A ride as one number: zero for none, or else the mover counted from one, above the share.
mod ride_number {
    use hindsight_net::Field;

    use crate::character::Stance;
    use crate::math::Bounded;

    const SHARE_BITS: u32 = 6;
    const SHARE_STEPS: f64 = 1.0 / Stance::BLEND_STEP;
    pub const FIELDS: &[Field] = &[Field::changing_by(4)];

    pub fn to_fields(ride: &Option<(u8, f32)>, fields: &mut [i32]) {
        fields[0] = ride.map_or(0, |(mover, share)| {
            (i32::from(mover) + 1) << SHARE_BITS
                | libm::round(f64::from(share) * SHARE_STEPS) as i32
        });
    }

    pub fn from_fields(fields: &[i32]) -> Option<(u8, f32)> {
        let mover = u8::try_from((fields[0] >> SHARE_BITS) - 1).ok()?;
        let share = f64::from(fields[0] & ((1 << SHARE_BITS) - 1)) * Stance::BLEND_STEP;
        Some((mover, share.at_most(1.0) as f32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // Released recordings verify only while these hints, numbers and blends stay as they are.

    const NUMBERS: [i32; 13] =
        [34, -78, 0, 12346, -700, 300000, 3900, -463, 497, 11, 36, 18, 13194];

    fn body(root: [f32; 3], velocity: [f32; 3], rest: [f32; 6]) -> Body {
        let [yaw, pitch, crouch, sights, airborne, gait] = rest;
        let [root, velocity] = [root, velocity].map(Vec3::from);
        Body {
            stance: Stance { root, velocity, yaw, pitch, crouch, sights, airborne, gait },
            ride: Some((2, 0.3888889)),
            weapon: WeaponKind::Shotgun,
            alive: true,
            is_walking: false,
        }
    }

    #[test]
    fn the_hints_are_as_released() {
        let by = hindsight_net::Field::changing_by;
        let root = [0, 1, 2].map(|axis| by(16).moved_by(axis, 125.0));
        let angles = [by(64).wrapping(12), by(8), by(128).wrapping(9)];
        assert_eq!(
            Body::FIELDS,
            [&[by(16); 3][..], &root, &angles, &[by(32); 3], &[by(4)]].concat()
        );
    }

    #[test]
    fn the_numbers_are_as_released() {
        let exact = body(
            [12.3456, -0.7, 300.0005],
            [4.3, -9.81, 0.06],
            [-0.3, -0.71, 0.3, 1.0, 0.51, 0.97],
        );
        let mut numbers = [0; 13];
        exact.to_fields(&mut numbers);
        assert_eq!(numbers, NUMBERS);
        let rest = [5.9825253, -0.71023315, 0.30555555, 1.0, 0.5, 0.9707031];
        assert_eq!(
            Body::from_fields(&NUMBERS),
            body([12.346, -0.7, 300.0], [4.25, -9.75, 0.0], rest)
        );
    }

    #[test]
    fn the_blends_are_as_released() {
        let from = Body::from_fields(&NUMBERS);
        let to =
            Body::from_fields(&[30, -70, 9, 12500, -1000, 300021, 77, -400, 13, 20, 30, 0, 13195]);
        let rest = [6.275669, -0.64258456, 0.48055556, 0.8833333, 0.15, 0.008984327];
        let between = body([12.4538, -0.90999997, 300.0147], [3.9, -9.05, 0.78749996], rest);
        assert_eq!(from.interpolate(&to, 0.7), between);
        assert_eq!(from.interpolate(&Body { ride: None, ..to }, 0.7), from);
        let stance = Stance { root: Vec3::new(12.771, -1.675, 300.0), ..from.stance };
        assert_eq!(from.extrapolate(0.1), Body { stance, ..from });
    }
}
