//! A sample that knows whose it is.

use super::Interpolate;
use crate::EntityId;

/// A replicated component with its entity. Make it a scene's
/// [`Sample`](crate::shots::Scene::Sample) when hitboxes depend on more than the component, as when
/// an engine poses that entity's skeleton.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target<T> {
    /// Whose component it is. The entity may be gone by now.
    pub entity: EntityId,
    /// The component, which has the rule.
    pub sample: T,
}

impl<T> Target<T> {
    /// A component of this entity.
    pub fn new(entity: EntityId, sample: T) -> Self {
        Target { entity, sample }
    }
}

impl<T: Interpolate> Interpolate for Target<T> {
    fn interpolate(&self, next: &Self, fraction: f32) -> Self {
        Target::new(self.entity, self.sample.interpolate(&next.sample, fraction))
    }

    fn extrapolate(&self, seconds: f32) -> Self {
        Target::new(self.entity, self.sample.extrapolate(seconds))
    }
}
