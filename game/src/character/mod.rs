//! A character's looks and hitboxes, as a pure function of a few replicated values.
//!
//! A [`Stance`] becomes a posture (where the hips, chest and feet are), by procedure or from a
//! file's clips. One solver turns any posture into a frame for each bone, and the hitboxes and the
//! skin both ride on those frames.

mod bone;
mod clips;
mod error;
mod gait;
mod import;
mod posture;
mod reach;
mod rig;
mod skeleton;
mod skin;
mod solve;
mod stance;
#[cfg(test)]
mod tests;

pub use bone::{BodyPart, Bone};
pub use error::RigError;
pub use gait::gait_per_metre;
pub use import::Fitting;
pub use rig::{Rig, RigSource};
pub use skin::Skin;
pub use stance::Stance;

use hindsight_net::shots::Trace;

use crate::math::Capsule;

/// A character's capsules in the world, in the order of its rig's bones.
pub type Hitboxes = smallvec::SmallVec<[Capsule; 20]>;

/// The nearest of `hitboxes` that `trace` touches, and how far along. It is for what a client
/// draws: the server asks its judge.
pub fn first_hit(hitboxes: &[Capsule], trace: &Trace) -> Option<(usize, f32)> {
    let casts = hitboxes.iter().map(|hitbox| hitbox.shape().cast(trace)).enumerate();
    casts.filter_map(|(bone, distance)| Some((bone, distance?))).min_by(|a, b| a.1.total_cmp(&b.1))
}
