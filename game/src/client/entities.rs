//! Which entity of the hecs world stands for each replicated entity.
//!
//! | Entity | Components |
//! |---|---|
//! | A character | `EntityId`, `Character` |
//! | An item | `EntityId`, and `Pickup` while it lies in the world |
//! | A scoreboard line | `EntityId`, `ScoreLine` |
//! | A rocket | `EntityId`, `Rocket` |
//!
//! A query's order depends on what was despawned before, so a system sorts what it puts in a frame.

use std::collections::HashMap;

use hecs::Component;
use hindsight_engine::{Entity, World};
use hindsight_net::EntityId;

#[derive(Default)]
pub(super) struct EntityMap(HashMap<EntityId, Entity>);

impl EntityMap {
    /// A copy of one component of a replicated entity.
    pub fn get<C: Component + Clone>(&self, world: &World, id: EntityId) -> Option<C> {
        let component = world.get::<&C>(*self.0.get(&id)?).ok()?;
        Some(C::clone(&component))
    }

    /// Sets a component or, with `None`, removes it. The entity is spawned if it is new.
    pub fn set<C: Component>(&mut self, world: &mut World, id: EntityId, component: Option<C>) {
        let entity = *self.0.entry(id).or_insert_with(|| world.spawn((id,)));
        // These fail only if there is nothing to change.
        match component {
            Some(component) => _ = world.insert_one(entity, component),
            None => _ = world.remove_one::<C>(entity),
        }
    }

    pub fn despawn(&mut self, world: &mut World, id: EntityId) {
        if let Some(entity) = self.0.remove(&id) {
            _ = world.despawn(entity);
        }
    }
}

/// Every replicated entity that has a `C`, in the order of their ids.
pub(super) fn sorted<C: Component + Copy>(world: &mut World) -> Vec<(EntityId, C)> {
    let query = world.query_mut::<(&EntityId, &C)>();
    let mut found: Vec<_> = query.into_iter().map(|(id, component)| (*id, *component)).collect();
    found.sort_unstable_by_key(|(id, _)| *id);
    found
}
