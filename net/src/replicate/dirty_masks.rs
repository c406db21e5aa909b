//! What has happened to one block of entities, in the form in which every client's replication reads it.
//!
//! A component is *public* if every client but the owner holds it, whoever that client is.

use super::row::Audience;
use super::slot_ticks::SlotTicks;
use crate::Tick;

#[derive(Default)]
pub(super) struct DirtyMasks {
    /// Since the last snapshot, a value changed.
    pub changed: DirtyMask,
    /// The same, of the values that an owner may hold.
    pub changed_for_owner: u64,
    /// Since the last snapshot, something altered who may hold what: a spawn or a despawn, the
    /// owner, the set of components.
    pub restructured: DirtyMask,
    /// Spawned or given away since the last snapshot, so clients should not wait to look at them.
    pub needs_relevance_check: u64,
    /// They have a component with a condition, which must be asked again for each snapshot.
    pub conditional: u64,
    /// They may have an interpolated value that has yet to be given its resting sample.
    pub moving: u64,
    /// Slots that have ever held an interpolated component. It is never cleared.
    pub ever_interpolated: u64,
    /// For each, the last snapshot in which a public value had changed.
    pub public_changes: SlotTicks,
}

#[derive(Clone, Copy, Default)]
pub(super) struct DirtyMask {
    pub any: u64,
    pub public: u64,
}

impl DirtyMask {
    #[inline]
    pub fn note(&mut self, bit: u64, is_public: bool) {
        self.any |= bit;
        self.public |= if is_public { bit } else { 0 };
    }
}

impl DirtyMasks {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.changed.any | self.restructured.any | self.conditional == 0
    }

    #[inline]
    pub fn note_change(&mut self, bit: u64, audience: &Audience) {
        self.changed.note(bit, audience.is_public());
        self.changed_for_owner |= if matches!(audience, Audience::Others) { 0 } else { bit };
    }

    pub fn begin_snapshot(&mut self, tick: Tick) {
        self.public_changes.set(self.changed.public, tick);
    }

    pub fn end_snapshot(&mut self) {
        self.changed = DirtyMask::default();
        self.changed_for_owner = 0;
        self.restructured = DirtyMask::default();
        self.needs_relevance_check = 0;
    }
}
