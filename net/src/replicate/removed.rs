//! Interpolated components that have been removed, or whose entity has been despawned.
//!
//! Clients go on drawing one until they hear of its end, so it is kept for as long as history
//! reaches, to be rewound.

use std::collections::{BTreeMap, VecDeque};

use super::entity::Component;
use crate::{ClientId, EntityId, Tick};

/// Beyond this many the oldest is forgotten early, and no longer rewinds.
const MAX_REMOVED: usize = 65_536;

pub(super) struct Removed {
    pub component: Component,
    pub removed_in: Tick,
    /// It went in a despawn that its rule delays, so clients are sent its last sample.
    pub is_delayed: bool,
    /// The entity's owner at the time, which decides who may have that sample.
    pub owner: Option<ClientId>,
}

#[derive(Default)]
pub(super) struct RemovedComponents {
    /// Each entity's, oldest first.
    by_entity: BTreeMap<EntityId, VecDeque<Removed>>,
    /// One item for each component, oldest first.
    order: VecDeque<(Tick, EntityId)>,
}

impl RemovedComponents {
    pub fn push(&mut self, entity: EntityId, removed: Removed) {
        if self.order.len() == MAX_REMOVED {
            self.forget_oldest();
        }
        self.order.push_back((removed.removed_in, entity));
        let of_entity = self.by_entity.entry(entity).or_insert_with(|| VecDeque::with_capacity(1));
        of_entity.push_back(removed);
    }

    pub fn forget_before(&mut self, tick: Tick) {
        while self.order.front().is_some_and(|&(removed_in, _)| tick.is_after(removed_in)) {
            self.forget_oldest();
        }
    }

    pub fn entities(&self) -> impl Iterator<Item = EntityId> {
        self.by_entity.keys().copied()
    }

    /// Oldest first. Those of one despawn are in the order of their rules.
    pub fn of(&self, entity: EntityId) -> impl Iterator<Item = &Removed> + Clone {
        self.by_entity.get(&entity).into_iter().flatten()
    }

    /// The entity's components with a delayed despawn, if it was despawned in or before `tick`.
    pub fn delayed(&self, entity: EntityId, tick: Tick) -> impl Iterator<Item = &Removed> + Clone {
        self.of(entity).filter(move |it| it.is_delayed && !it.removed_in.is_after(tick))
    }

    fn forget_oldest(&mut self) {
        let Some((_, entity)) = self.order.pop_front() else { return };
        let Some(of_entity) = self.by_entity.get_mut(&entity) else { return };
        of_entity.pop_front();
        if of_entity.is_empty() {
            self.by_entity.remove(&entity);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::component_data::ComponentData;
    use super::*;
    use crate::History;

    #[test]
    fn the_oldest_go_at_the_limit_and_all_go_in_time() {
        let mut removed = RemovedComponents::default();
        for number in 0..MAX_REMOVED as u32 + 5 {
            let tick = Tick(number);
            let component = Component {
                rule: 0,
                added_in: tick,
                changed_in: tick,
                data: ComponentData::Sampled(History::new(1)),
                worst_bytes: 0,
                stamped: false,
                decoded: None,
            };
            let one = Removed { component, removed_in: tick, is_delayed: false, owner: None };
            removed.push(EntityId::new(0, number), one);
        }
        assert_eq!(removed.entities().count(), MAX_REMOVED);
        assert_eq!(removed.entities().next(), Some(EntityId::new(0, 5)));
        removed.forget_before(Tick(MAX_REMOVED as u32 + 5));
        assert_eq!(removed.entities().next(), None);
    }
}
