//! What a file from before the shot log has in its place. It is read, and no longer written.
//! Ticks count from the header's `start_tick`.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::mem::take;

use serde::{Deserialize, Serialize};

use super::codec::{Way, decode, encode, next};
use super::{Content, Kind, Pose, STEPS_PER_TICK, View, ViewFault};

/// A millimetre at 170 m.
const HEADING_STEPS: f64 = (1 << 20) as f64;

/// About a second of the match.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    /// The last tick that it covers.
    pub until: u32,
    /// Each with its tick and its player.
    pub events: Vec<(u32, u32, Event)>,
    pub links: Vec<Link>,
    /// A rocket comes twice under one number: when it leaves and when it lands.
    pub shots: Vec<Shot>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Joined { name: String },
    Left { why: String },
    Died { killer: Option<u32> },
}

/// One player's link, as the server saw it. The counts are since the last such entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub player: u32,
    pub ticks: u32,
    pub round_trip_ms: u32,
    /// Of the datagrams sent to the player.
    pub loss_per_mille: u16,
    pub bytes_up: u64,
    pub bytes_down: u64,
    pub corrections: u64,
    pub moves_forced: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shot {
    /// From 1, in the order of judging.
    pub number: u32,
    /// In which the server ran it.
    pub tick: u32,
    pub shooter: u32,
    /// How many ticks after its own the move was run.
    pub late: i32,
    pub weapon: Weapon,
    /// `None` if it was refused.
    pub view: Option<View>,
    /// The mean and the deviation, which bound how old a view may be.
    pub round_trip_ms: [i32; 2],
    pub origin_mm: [i32; 3],
    /// Yaw and pitch, in 1/2^20 of a turn. Of several pellets, this and all below are of the first
    /// that hit, or else of the one that came nearest to someone; but the damage is that of all.
    pub heading: [i32; 2],
    /// How far the ray or the rocket went.
    pub length_mm: u32,
    pub outcome: Outcome,
    /// Whoever it hit, or else came nearest to.
    pub target: Option<Target>,
    pub damage: Vec<Damage>,
}

/// An index into the header's weapons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weapon(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Refused(Refusal),
    /// A rocket that has not landed.
    Flying,
    /// `is_too_late` if the life that was hit had already ended.
    Hit {
        is_too_late: bool,
    },
    /// It was stopped on its way to the target.
    Blocked(Obstacle),
    /// With what it ended on, if anything.
    Missed(Option<Obstacle>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Refusal {
    ShooterDead,
    WeaponNotReady,
    View(ViewFault),
    /// Since format 2.
    MoveVoided,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Obstacle {
    Level,
    /// An index into the movers of the header, or of the last change of level.
    Mover(u8),
    /// Since format 3.
    Door,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub player: u32,
    pub pass: Pass,
    /// How far along the ray that was.
    pub distance_mm: u32,
    /// For a clamped view: the same at the time that the shooter claimed, if history reached it.
    pub pass_as_claimed: Option<Pass>,
    /// How many ticks before the shot the samples were recorded that the pose came from.
    pub before: i32,
    pub after: Option<i32>,
    /// As it was traced against, and as it stood on the server by then.
    pub rewound: Pose,
    pub present: Pose,
}

/// How a ray with nothing in its way passes a character.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// The first on the ray, or else the nearest: an index into the header's bones.
    pub bone: u8,
    /// From the ray to its surface; 0 only if the ray enters it.
    pub gap_mm: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Damage {
    pub victim: u32,
    pub dealt: u16,
    pub killed: bool,
}

impl Shot {
    pub fn direction(&self) -> [f32; 3] {
        let [(sin, cos), (rise, level)] =
            self.heading.map(|steps| libm::sincos(f64::from(steps) * TAU / HEADING_STEPS));
        [-sin * level, rise, -cos * level].map(|axis| axis as f32)
    }

    /// How many ticks the server looked back, and how many the shooter asked it to.
    pub fn rewind_ticks(&self) -> Option<[f64; 2]> {
        let view = self.view?;
        let used = f64::from(self.late) + (view.eye_age as f64 + view.lag as f64) / STEPS_PER_TICK;
        Some([used, used + view.moved_by as f64 / STEPS_PER_TICK])
    }
}

impl Facts {
    fn take_differences(&mut self, way: Way) {
        let (mut number, mut tick) = (0, 0);
        let mut shooters = BTreeMap::<u32, ([i32; 2], [i32; 3], [i32; 2], i64)>::new();
        let mut poses = BTreeMap::<u32, [Pose; 2]>::new();
        for shot in &mut self.shots {
            way.step(&mut shot.number, &mut number);
            way.step(&mut shot.tick, &mut tick);
            let (round_trip, origin, heading, lag) = shooters.entry(shot.shooter).or_default();
            way.step(&mut shot.round_trip_ms, round_trip);
            way.step(&mut shot.origin_mm, origin);
            way.step(&mut shot.heading, heading);
            if let Some(view) = &mut shot.view {
                way.step(&mut view.lag, lag);
            }
            if let Some(target) = &mut shot.target {
                let [rewound, present] = poses.entry(target.player).or_default();
                target.rewound.take_differences(rewound, way);
                target.present.take_differences(present, way);
            }
        }
    }

    fn poses(&mut self) -> impl Iterator<Item = &mut Pose> {
        let targets = self.shots.iter_mut().filter_map(|shot| shot.target.as_mut());
        targets.flat_map(|target| [&mut target.rewound, &mut target.present])
    }
}

impl Content for Facts {
    const KIND: Kind = Kind::FACTS;

    fn pack(mut self) -> Vec<Vec<u8>> {
        self.take_differences(Way::Pack);
        let ends: Vec<_> = self.poses().map(|pose| take(&mut pose.ends_cm)).collect();
        vec![encode(&(self.until, self.events, self.links, self.shots)), encode(&ends)]
    }

    fn unpack(bytes: &[u8]) -> Result<Facts, String> {
        let (until, events, links, shots, ends): (_, _, _, _, Vec<_>) = decode(bytes)?;
        let (mut facts, mut ends) = (Facts { until, events, links, shots }, ends.into_iter());
        for pose in facts.poses() {
            pose.ends_cm = next(&mut ends)?;
        }
        facts.take_differences(Way::Unpack);
        Ok(facts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shot(number: u32, seed: i16) -> Shot {
        let wide = i32::from(seed);
        let pose = |by: i16| Pose {
            root_mm: [wide, i32::MIN, by.into()],
            yaw: seed,
            ends_cm: vec![[seed, by, i16::MAX], [by, i16::MIN, seed]],
        };
        let target = Target {
            player: 2,
            pass: Pass { bone: 0, gap_mm: 100 },
            distance_mm: 9000,
            pass_as_claimed: None,
            before: 5,
            after: Some(4),
            rewound: pose(3),
            present: pose(-seed),
        };
        Shot {
            number,
            tick: number * 6,
            shooter: 1,
            late: 1,
            weapon: Weapon(0),
            view: Some(View { eye_age: 2048, lag: wide.into(), moved_by: 4096, clamped: None }),
            round_trip_ms: [wide, 2],
            origin_mm: [wide, 1650, -wide],
            heading: [-107_391, 0],
            length_mm: 500_000,
            outcome: Outcome::Missed(None),
            target: Some(target),
            damage: Vec::new(),
        }
    }

    #[test]
    fn facts_come_back_as_they_were_even_with_numbers_out_of_order() {
        let shots = vec![shot(9, 500), shot(4, -31_000), shot(10, 31_000)];
        let facts = Facts { until: 60, shots, ..Facts::default() };
        assert_eq!(Facts::unpack(&facts.clone().pack().concat()), Ok(facts));
    }

    #[test]
    fn a_shot_keeps_its_ray_and_its_times() {
        let shot = shot(1, 8192);
        let [x, y, z] = shot.direction();
        assert!((x - 0.6).abs() < 1e-5 && y == 0.0 && (z + 0.8).abs() < 1e-5);
        assert_eq!(shot.rewind_ticks(), Some([3.5, 4.5]));
    }
}
