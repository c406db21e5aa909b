//! The hidden component by which a client recognises an entity that its own step spawned.

use serde::{Deserialize, Serialize};

use crate::{ClientId, EntityId, Interpolate};

/// It is in the entity's first entry, so a client never holds the entity without knowing of it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct SpawnTag {
    pub client: ClientId,
    pub provisional: EntityId,
}

/// Only an interpolated component goes with an entity whose despawn is delayed.
impl Interpolate for SpawnTag {
    fn interpolate(&self, _: &SpawnTag, _: f32) -> SpawnTag {
        *self
    }
}
