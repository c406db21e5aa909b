//! One verdict, with all that it takes to explain it and to draw it.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use super::delay::Delay;
use super::pose::Pose;
use crate::Tick;
use crate::shots::{Shape, Trace};

/// What stops a shot, unless the game names something else.
pub(super) const THE_LEVEL: &str = "the level";
/// A path that falls is drawn and measured as this many straight pieces.
const ARC_PIECES: usize = 64;

/// One shot in the log. Distances are in metres.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LoggedShot {
    /// From 1, in the order of judging; 0 until it is logged.
    pub number: u32,
    /// In which the server ran it.
    pub tick: Tick,
    /// The player's number, or the highest number there is for a shooter who is no player.
    pub shooter: u32,
    /// The game's name for it.
    pub weapon: String,
    /// How it travels.
    pub attack: Attack,
    /// Of several, all below but the damage is of the first that hit, or else of the nearest.
    pub pellets: u32,
    /// `None` if it was refused.
    pub view: Option<LoggedView>,
    /// The shooter's mean and deviation, which bound how old a view may be.
    pub round_trip_ms: [u32; 2],
    /// Where it started.
    pub origin: [f32; 3],
    /// Of unit length.
    pub direction: [f32; 3],
    /// How far it has fallen after 1 m. That grows with the square of the distance.
    #[serde(skip_serializing_if = "is_default")]
    pub fall: [f32; 3],
    /// That of a swept sphere; 0 for a ray.
    #[serde(skip_serializing_if = "is_default")]
    pub radius: f32,
    /// How far it went.
    pub length: f32,
    /// What came of it.
    pub outcome: LoggedOutcome,
    /// Why it was refused, as a clause such as "the shooter was already dead".
    #[serde(skip_serializing_if = "is_default")]
    pub refusal: Option<String>,
    /// What it ended on, if no target: "the level", or the game's own words such as "a door".
    #[serde(skip_serializing_if = "is_default")]
    pub stopped_by: Option<String>,
    /// The life that it hit had already ended on the server.
    #[serde(skip_serializing_if = "is_default")]
    pub is_too_late: bool,
    /// Whoever it hit, or else came nearest to.
    pub target: Option<Target>,
    /// As the game told it.
    #[serde(skip_serializing_if = "is_default")]
    pub damage: Vec<Damage>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// How a shot travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Attack {
    /// It arrives at once.
    #[default]
    Bullet,
    /// A sphere or an overlap that reaches at most 5 m.
    Blow,
    /// It takes time to arrive.
    Projectile,
}

/// What came of a shot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LoggedOutcome {
    /// It entered a hitbox.
    Hit,
    /// It was traced, and was neither a hit nor blocked.
    #[default]
    Miss,
    /// It was stopped, and would otherwise have passed within 1 m of someone; or it met only a limb
    /// that poked through the level.
    Blocked,
    /// Nothing was traced.
    Refused,
    /// A projectile that has not landed.
    Flying,
}

/// The times of a shot's view, each in ticks before the shot was run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LoggedView {
    /// Of the targets.
    pub rewind: f64,
    /// Of the targets, as the shooter claimed it.
    pub claimed: f64,
    /// Of the shooter's eye.
    pub eye: f64,
    /// The [`ViewFault`](crate::ViewFault) for which it was clamped, in snake case.
    #[serde(skip_serializing_if = "is_default")]
    pub clamped: Option<String>,
}

/// A target or a victim.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Who {
    /// A player, by number.
    Player(u32),
    /// Anything else, by name.
    Other(String),
}

impl Default for Who {
    fn default() -> Who {
        Who::Other("someone".into())
    }
}

/// Whom a shot was about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Target {
    /// The target.
    pub who: Who,
    /// How the shot passes `rewound`.
    pub pass: Pass,
    /// How far along the path that is.
    pub distance: f32,
    /// For a clamped view: the same at the time that the shooter claimed, if history reached it.
    #[serde(skip_serializing_if = "is_default")]
    pub pass_as_claimed: Option<Pass>,
    /// The ticks of the samples that it was posed from.
    pub before: Tick,
    /// `None` if it was at rest, or extrapolated.
    pub after: Option<Tick>,
    /// How many ticks old that pose was when the verdict was given.
    pub age: f64,
    /// As it was traced against.
    pub rewound: Pose,
    /// As it stood on the server by then; `None` if it was no longer there.
    pub present: Option<Pose>,
    /// It vanished after this tick, while a projectile was still closing on it, and `rewound` is its last pose.
    #[serde(skip_serializing_if = "is_default")]
    pub gone_after: Option<Tick>,
    /// The path meets it only where it [pokes through the level](crate::shots::Scene::is_cut_off).
    #[serde(skip_serializing_if = "is_default")]
    pub is_cut_off: bool,
    /// For a hit: the level hides that bone of `present` from the shot's origin.
    #[serde(skip_serializing_if = "is_default")]
    pub is_behind_cover: bool,
    /// For a hit on a player that was not too late.
    #[serde(skip_serializing_if = "is_default")]
    pub delay: Option<Delay>,
}

/// How a shot with nothing in its way passes a target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Pass {
    /// The first on the path, or else the nearest: an index into the rewound hitboxes.
    pub bone: usize,
    /// From the path to its surface; 0 only if the path enters it.
    pub gap_mm: u32,
}

/// What a shot did to one victim.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Damage {
    /// The victim.
    pub victim: Who,
    /// In the game's own units.
    pub dealt: u32,
    /// Whether that ended its life.
    pub killed: bool,
}

impl Target {
    /// The game's name for the bone of one of its passes.
    pub fn bone(&self, pass: Pass) -> &str {
        self.rewound.hitboxes().nth(pass.bone).map_or("body", |hitbox| hitbox.label)
    }
}

impl LoggedShot {
    /// The point this far along its path.
    pub fn point(&self, distance: f32) -> [f32; 3] {
        from_fn(|axis| {
            self.origin[axis] + (self.direction[axis] + self.fall[axis] * distance) * distance
        })
    }

    /// Its path between two distances, as the corners of straight pieces.
    pub fn path(&self, from: f32, to: f32) -> Vec<[f32; 3]> {
        let pieces = if self.fall == [0.0; 3] { 1 } else { ARC_PIECES };
        (0..=pieces).map(|at| self.point(from + (to - from) * at as f32 / pieces as f32)).collect()
    }

    /// By how much it missed its target, or would have if it was blocked. `None` for a hit, or if it
    /// would have been one.
    pub fn miss_cm(&self) -> Option<f64> {
        let target = self
            .target
            .as_ref()
            .filter(|it| it.pass.gap_mm > 0 || self.outcome == LoggedOutcome::Miss)?;
        Some(f64::from(target.pass.gap_mm) / 10.0)
    }

    /// The two ends of [that gap](Self::miss_cm): on the path's surface, and on the bone's.
    pub fn gap(&self) -> Option<[[f32; 3]; 2]> {
        let target = self.miss_cm().and(self.target.as_ref())?;
        let bone = target.rewound.hitboxes().nth(target.pass.bone)?;
        Some(self.approach(&bone.shape, self.length.max(target.distance)).ends)
    }

    /// Where the first `length` of its path comes nearest to `shape`.
    pub(super) fn approach(&self, shape: &Shape, length: f32) -> PathApproach {
        let corners = self.path(0.0, length);
        let piece_length = length / (corners.len() - 1) as f32;
        let approaches = corners.windows(2).enumerate().map(|(at, ends)| {
            let piece = Shape::Capsule { a: ends[0], b: ends[1], radius: self.radius };
            let nearest = shape.approach(&piece);
            let across = Trace::between(nearest.from, nearest.point);
            let along = Trace::between(ends[0], nearest.from).range;
            let share = along / Trace::between(ends[0], ends[1]).range.max(f32::MIN_POSITIVE);
            PathApproach {
                gap: nearest.gap,
                distance: (at as f32 + share) * piece_length,
                ends: [across.at(self.radius.min(across.range)), nearest.point],
            }
        });
        approaches.min_by(|a, b| a.gap.total_cmp(&b.gap)).unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct PathApproach {
    pub gap: f32,
    /// Along the path.
    pub distance: f32,
    pub ends: [[f32; 3]; 2],
}
