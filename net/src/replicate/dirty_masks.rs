//! What has changed in one block of entities. It is worked out once, and read for every client.

use super::row::Audience;
use super::slot_ticks::SlotTicks;
use crate::Tick;

#[derive(Default)]
pub(super) struct DirtyMasks {
    /// Entities with a value that has changed since the last snapshot.
    pub changed: DirtyMask,
    /// The same, counting only the values that an owner may hold.
    pub changed_for_owner: u64,
    /// Entities that, since the last snapshot, were spawned or despawned, changed owner, or gained or
    /// lost a component.
    pub restructured: DirtyMask,
    /// Spawned or given a new owner since the last snapshot, so their relevance is checked at once.
    pub needs_relevance_check: u64,
    /// Entities with a `when` rule, which must be asked again for each snapshot.
    pub conditional: u64,
    /// Entities that may have an interpolated value that is still changing. When it stops, it needs
    /// one more sample to say so.
    pub moving: u64,
    /// Slots that have ever held an interpolated component. It is never cleared.
    pub ever_interpolated: u64,
    /// Slots that have ever held a streamed component. It is never cleared.
    pub ever_streamed: u64,
    /// Entities with a streamed value that has changed since the last snapshot.
    pub streamed_changed: u64,
    /// For each entity, the last snapshot in which a public value had changed.
    pub public_changes: SlotTicks,
}

#[derive(Clone, Copy, Default)]
pub(super) struct DirtyMask {
    pub any: u64,
    /// Those among them whose change matters to clients that hold only the public components.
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
        self.streamed_changed = 0;
        self.restructured = DirtyMask::default();
        self.needs_relevance_check = 0;
    }
}
