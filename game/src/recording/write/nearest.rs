//! Whom a ray came nearest to, and by how much.

use hindsight_engine::World;

use crate::character::{Rig, Stance, first_hit};
use crate::math::{Ray, Vec3};
use crate::player::{Physics, PlayerId, PlayerState};
use crate::recording::format::Pass;
use crate::sim::{Candidate, Player};

/// Bounds the work for one shot in a crowd.
const MOST_REWOUND: usize = 16;
/// Someone behind a wall must be this much nearer the ray than someone in the open, to be the one
/// that the shot is taken to be about.
const HIDDEN_PENALTY: f32 = 0.5;

/// How a ray with nothing in its way passes one character. In metres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Approach {
    pub candidate: Candidate,
    pub bone: usize,
    /// 0 if the ray enters.
    pub gap: f32,
    pub distance: f32,
}

impl Approach {
    pub fn of(candidate: Candidate, ray: &Ray, range: f32, rig: &Rig) -> Approach {
        let hitboxes = rig.pose(&candidate.stance);
        if let Some((bone, distance)) = first_hit(&hitboxes, ray, range) {
            return Approach { candidate, bone, gap: 0.0, distance };
        }
        let gaps = hitboxes.iter().map(|hitbox| hitbox.distance_to_ray(ray, range)).enumerate();
        let (bone, gap) = gaps.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let distance = (hitboxes[bone].middle() - ray.origin).dot(&ray.direction);
        Approach { candidate, bone, gap: gap.max(f32::MIN_POSITIVE), distance }
    }

    /// A miss, however narrow, is stored as at least a millimetre.
    pub fn pass(&self) -> Pass {
        let gap_mm = ((self.gap * 1000.0).round() as u32).max((self.gap > 0.0).into());
        Pass { bone: self.bone as u8, gap_mm }
    }
}

/// The players, other than the shooter, who now stand nearest the first `range` metres of `ray`.
pub(super) fn bystanders(
    world: &World,
    physics: &Physics,
    shooter: PlayerId,
    ray: &Ray,
    range: f32,
) -> Vec<PlayerId> {
    let apart =
        |at: Vec3| (at - ray.at((at - ray.origin).dot(&ray.direction).clamp(0.0, range))).norm();
    let mut players = world.query::<(&Player, &PlayerState)>();
    let others = players.iter().filter(|(player, _)| player.id != shooter);
    let mut others: Vec<_> =
        others.map(|(player, state)| (apart(physics.eye(state, player.time)), player.id)).collect();
    others.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    others.into_iter().take(MOST_REWOUND).map(|(_, player)| player).collect()
}

/// No hitbox of this stance is nearer the ray.
pub(super) fn least_gap(stance: &Stance, ray: &Ray, range: f32, rig: &Rig) -> f32 {
    rig.reach().moved(stance.root).distance_to_ray(ray, range)
}

/// Of those ahead of the shooter. `wall` is where the ray was stopped.
pub(super) fn nearest(
    candidates: impl Iterator<Item = Candidate>,
    ray: &Ray,
    range: f32,
    wall: Option<f32>,
    rig: &Rig,
) -> Option<Approach> {
    let mut best: Option<(f32, Approach)> = None;
    for candidate in candidates {
        let beats = |score: f32| best.is_none_or(|(best, _)| score < best);
        if beats(least_gap(&candidate.stance, ray, range, rig)) {
            let approach = Approach::of(candidate, ray, range, rig);
            let is_hidden = wall.is_some_and(|wall| wall < approach.distance);
            let score = approach.gap + if is_hidden { HIDDEN_PENALTY } else { 0.0 };
            if approach.distance > 0.0 && beats(score) {
                best = Some((score, approach));
            }
        }
    }
    best.map(|(_, approach)| approach)
}
