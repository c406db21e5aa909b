//! A character's looks and hitboxes, as a pure function of a few replicated values.

mod stance;

pub use stance::Stance;

/// A character's capsules in the world, in the order of its rig's bones.
pub type Hitboxes = smallvec::SmallVec<[crate::math::Capsule; 20]>;
