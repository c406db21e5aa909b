//! What happened in one tick, for the network, the lab and a recording to read.

use hindsight_net::{Tick, ViewFault};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::ShotView;
use crate::character::{BodyPart, Stance};
use crate::math::{Ray, Vec3};
use crate::player::PlayerId;
use crate::replicated::Rocket;
use crate::weapon::WeaponKind;

#[derive(Debug, Default)]
pub struct Journal {
    /// The accepted shots.
    pub shots: Vec<Shot>,
    /// The shooter and the move of each shot that was not.
    pub refused: Vec<(PlayerId, Tick, Refusal)>,
    pub launched: Vec<Rocket>,
    pub landed: Vec<RocketEnd>,
    pub damage: Vec<Damage>,
    pub teleported: Vec<PlayerId>,
}

impl Journal {
    pub(super) fn clear(&mut self) {
        self.shots.clear();
        self.refused.clear();
        self.launched.clear();
        self.landed.clear();
        self.damage.clear();
        self.teleported.clear();
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shot {
    pub shooter: PlayerId,
    /// The move that fired it.
    pub tick: Tick,
    pub weapon: WeaponKind,
    pub view: ShotView,
    pub ray: Ray,
    /// The only characters that were posed and traced. Empty for a projectile.
    pub candidates: SmallVec<[Candidate; 2]>,
    /// How far away the level or a mover stops the ray.
    pub wall: Option<f32>,
    pub hit: Option<Hit>,
}

/// A character as a shot saw it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub player: PlayerId,
    /// The ticks in which the two samples around the view were recorded.
    pub before: Tick,
    pub after: Option<Tick>,
    pub stance: Stance,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub player: PlayerId,
    /// An index into the rig's bones.
    pub bone: usize,
    pub distance: f32,
    /// The target has died since the view, and may have respawned: the hit does no damage.
    pub is_too_late: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    ShooterDead,
    /// Cooling down, reloading or empty.
    WeaponNotReady,
    View(ViewFault),
    /// Its move came too late to run, or never came.
    MoveVoided,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RocketEnd {
    pub rocket: Rocket,
    pub at: Vec3,
    pub hit: Option<Hit>,
}

/// One entry on the only path by which anyone is hurt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Damage {
    /// `None` for a fall out of the world.
    pub attacker: Option<PlayerId>,
    pub victim: PlayerId,
    pub weapon: WeaponKind,
    pub from: Vec3,
    /// `None` for a blast or a fall.
    pub part: Option<BodyPart>,
    /// Before the part's multiplier.
    pub base: u16,
    /// What it came to, once applied.
    pub dealt: u16,
    pub killed: bool,
}
