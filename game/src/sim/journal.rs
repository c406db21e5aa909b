//! What happened in one tick, for the network, the lab and a recording to read.

use hindsight_net::shots::{Landing, Posed, Projectile, ShotView, Verdict};
use hindsight_net::{Tick, ViewFault};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::character::{BodyPart, Stance};
use crate::math::{Ray, Vec3};
use crate::player::{Body, PlayerId};
use crate::replicated::Rocket;
use crate::weapon::WeaponKind;

#[derive(Debug, Default)]
pub struct Journal {
    /// The accepted shots.
    pub shots: Vec<Shot>,
    /// The shooter and the move of each shot that was not.
    pub refused: Vec<(PlayerId, Tick, Refusal)>,
    pub launched: Vec<Rocket>,
    /// The samples that the rockets of this tick were caught up through.
    pub caught_up: Vec<CatchUpSamples>,
    pub landed: Vec<RocketEnd>,
    /// The projectile of each of those.
    pub projectiles_landed: Vec<Projectile<PlayerId, usize, Body>>,
    /// Each with its thrower.
    pub grenades_exploded: Vec<(PlayerId, Vec3)>,
    /// The index of each door that a player has used.
    pub opened_doors: Vec<u8>,
    pub damage: Vec<Damage>,
    pub teleported: Vec<PlayerId>,
}

impl Journal {
    pub(super) fn clear(&mut self) {
        self.shots.clear();
        self.refused.clear();
        self.launched.clear();
        self.caught_up.clear();
        self.landed.clear();
        self.projectiles_landed.clear();
        self.grenades_exploded.clear();
        self.opened_doors.clear();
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
    /// The middle of the shot.
    pub ray: Ray,
    /// One for a bullet or a blow, and one that meets nothing for a rocket.
    pub pellets: SmallVec<[Pellet; 1]>,
    /// The only characters that were posed and traced. Empty for a rocket.
    pub candidates: SmallVec<[Candidate; 2]>,
    /// `None` for a rocket, and unless the shots are [explained](super::combat::Explained).
    pub verdict: Option<Box<Verdict<PlayerId, usize, Body>>>,
}

impl Shot {
    /// The first pellet that hit, or else the first.
    pub fn main_pellet(&self) -> Pellet {
        let pellet =
            self.pellets.iter().find(|pellet| pellet.hit.is_some()).or(self.pellets.first());
        pellet.copied().unwrap_or(Pellet { ray: self.ray, wall: None, hit: None })
    }

    pub fn hit(&self) -> Option<Hit> {
        self.main_pellet().hit
    }
}

/// One ray or sphere of a shot.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Pellet {
    pub ray: Ray,
    /// How far away the level or a mover stops it.
    pub wall: Option<f32>,
    pub hit: Option<Hit>,
}

impl Pellet {
    /// How far it went; `None` if nothing stopped it.
    pub fn length(&self) -> Option<f32> {
        self.hit.map(|hit| hit.distance).or(self.wall)
    }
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

impl From<&Posed<PlayerId, Body>> for Candidate {
    fn from(posed: &Posed<PlayerId, Body>) -> Candidate {
        let &Posed { target, before, after, sample, .. } = posed;
        Candidate { player: target, before, after, stance: sample.stance }
    }
}

/// Two samples that a rocket met a character between, as its owner had them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CatchUpSamples {
    pub owner: PlayerId,
    pub shot: Tick,
    pub target: PlayerId,
    pub before: Tick,
    pub after: Option<Tick>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub player: PlayerId,
    /// An index into the rig's bones.
    pub bone: usize,
    pub distance: f32,
    /// The target has died or left since the view, and may have respawned: the hit does no damage.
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
    /// Where it exploded.
    pub at: Vec3,
    pub hit: Option<Hit>,
    pub landing: Landing<PlayerId, usize, Body>,
}

/// One entry on the only path by which anyone is hurt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Damage {
    /// `None` for a fall out of the world.
    pub attacker: Option<PlayerId>,
    pub victim: PlayerId,
    pub weapon: WeaponKind,
    pub from: Vec3,
    /// `None` for a blast or a fall. Of several pellets, the head if any hit it.
    pub part: Option<BodyPart>,
    pub amount: u16,
    /// How much of that the victim had the health to take.
    pub dealt: u16,
    pub killed: bool,
}
