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
mod trace;

pub use bone::{BodyPart, Bone};
pub use error::RigError;
pub use gait::gait_per_metre;
pub use import::Fitting;
pub use rig::{Rig, RigSource};
pub use skin::Skin;
pub use stance::Stance;
pub use trace::first_hit;

/// A character's capsules in the world, in the order of its rig's bones.
pub type Hitboxes = smallvec::SmallVec<[crate::math::Capsule; 20]>;
