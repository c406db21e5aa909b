//! A change of replicated state, as a client is told of it.

use std::any::TypeId;
use std::fmt;

use super::decoded::Decoded;
use super::row::StateRow;
use super::value::Value;
use crate::EntityId;

/// A component with an [`on_change`](crate::Rule::on_change) rule appeared, changed or was removed.
pub struct Change {
    entity: EntityId,
    id: TypeId,
    name: &'static str,
    old: Option<Decoded>,
    new: Option<Decoded>,
}

impl Change {
    pub(super) fn new(
        entity: EntityId,
        row: &StateRow,
        old: Option<&Value>,
        new: Option<&Value>,
    ) -> Change {
        let [old, new] = [old, new].map(|value| Decoded::new(value?.clone(), &row.decode));
        Change { entity, id: row.id, name: row.name, old, new }
    }

    /// The entity.
    pub fn entity(&self) -> EntityId {
        self.entity
    }

    /// The old value and the new, if the component is a `T`. The old is `None` when it has just
    /// appeared, and the new when it was removed or may no longer be seen.
    pub fn of<T: 'static>(&self) -> Option<(Option<&T>, Option<&T>)> {
        let [old, new] = [&self.old, &self.new].map(|value| value.as_ref()?.of());
        (self.id == TypeId::of::<T>()).then_some((old, new))
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.name, self.entity)
    }
}
