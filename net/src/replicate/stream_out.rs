//! Sends one client the streamed components that it may hold, each as a patch on the last that it
//! was sent. While its link is behind, a component's changes add up to one patch.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::block::{each_bit, first_slot, locate};
use super::client_replication::ClientReplication;
use super::component_data::ComponentData;
use super::store::Store;
use super::stream_in::{Form, StreamHead};
use super::value::Value;
use crate::connection::{Connection, QueueFull};
use crate::wire::patch;
use crate::{EntityId, Tick};

/// Nothing more is queued while this much is unacknowledged, because RPCs wait behind it.
const MAX_BACKLOG_BYTES: u64 = 16 << 10;

struct Sent {
    entity: EntityId,
    since: Tick,
    value: Arc<Value>,
}

#[derive(Default)]
pub(crate) struct StreamOut {
    /// By slot and rule.
    sent: BTreeMap<(usize, usize), Sent>,
    /// The slots in which the client may be out of date.
    stale: BTreeSet<usize>,
    /// Where the next turn begins, so that one busy entity cannot keep the others waiting.
    next_slot: usize,
}

/// The patches of one snapshot, which most clients share, by the addresses of the old and new values.
#[derive(Default)]
pub(crate) struct PatchCache(BTreeMap<[usize; 2], CachedPatch>);

struct CachedPatch {
    patch: Option<Vec<u8>>,
    /// Held so that no other value can take their addresses.
    _values: [Arc<Value>; 2],
}

impl PatchCache {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn patch(&mut self, old: &Arc<Value>, new: &Arc<Value>) -> Option<&[u8]> {
        let addresses = [old, new].map(|value| Arc::as_ptr(value).addr());
        let make = || CachedPatch {
            patch: old.bytes().zip(new.bytes()).and_then(|(old, new)| patch::diff(old, new)),
            _values: [old, new].map(Arc::clone),
        };
        self.0.entry(addresses).or_insert_with(make).patch.as_deref()
    }
}

impl StreamOut {
    /// Call it for every snapshot, once the client's scope is up to date.
    #[inline]
    pub fn note_changes(&mut self, replication: &ClientReplication, store: &Store) {
        if !store.has_streamed {
            return;
        }
        for (scope, dirty) in replication.blocks.iter().zip(&store.dirty) {
            // An entity opens again whenever the client is to gain or lose one of its components.
            let touched = dirty.streamed_changed & scope.in_scope() | scope.opening | scope.closing;
            let slots = each_bit(touched & dirty.ever_streamed);
            self.stale.extend(slots.map(|bit| first_slot(scope.block, bit)));
        }
    }

    /// Queues what the link has room for.
    #[inline]
    pub fn release(
        &mut self,
        replication: &ClientReplication,
        store: &Store,
        patches: &mut PatchCache,
        connection: &mut Connection,
    ) {
        while let Some(&slot) = self.stale.range(self.next_slot..).next().or(self.stale.first()) {
            let unacked = connection.reliable_unacked();
            if unacked.end - unacked.start > MAX_BACKLOG_BYTES {
                return;
            }
            self.next_slot = slot + 1;
            if self.update_slot(slot, replication, store, patches, connection).is_err() {
                return;
            }
            self.stale.remove(&slot);
        }
    }

    fn update_slot(
        &mut self,
        slot: usize,
        replication: &ClientReplication,
        store: &Store,
        patches: &mut PatchCache,
        connection: &mut Connection,
    ) -> Result<(), QueueFull> {
        let (block, bit) = locate(slot);
        let scope = &replication.blocks[block];
        let entity = store.entities[slot].as_ref().filter(|_| scope.in_scope() & bit != 0);
        let mut wanted: u64 = 0;
        for (id, component) in entity.iter().flat_map(|it| it.components.iter().map(|c| (it.id, c)))
        {
            let ComponentData::Streamed { value: Some(value), since } = &component.data else {
                continue;
            };
            let rule = component.rule;
            if scope.visible(bit, store) >> rule & 1 == 0 {
                continue;
            }
            wanted |= 1 << rule;
            let old = self.sent.get(&(slot, rule));
            let is_initial_only = store.table.states[rule].is_initial_only();
            let same = old.filter(|old| old.entity == id && old.since == *since);
            if same.is_some_and(|old| is_initial_only || Arc::ptr_eq(&old.value, value)) {
                continue;
            }
            let (form, bytes) = match old.and_then(|old| patches.patch(&old.value, value)) {
                Some(patch) => (Form::Patch, patch),
                None => (Form::Whole, value.bytes().unwrap_or_default()),
            };
            connection.send_reliable(
                &StreamHead { entity: id, rule, since: *since, form }.message(bytes),
            )?;
            self.sent
                .insert((slot, rule), Sent { entity: id, since: *since, value: value.clone() });
        }

        let in_slot = self.sent.range((slot, 0)..(slot + 1, 0));
        let unwanted = in_slot.filter(|((_, rule), _)| wanted >> rule & 1 == 0);
        for (rule, entity) in unwanted.map(|(key, old)| (key.1, old.entity)).collect::<Vec<_>>() {
            let head = StreamHead { entity, rule, since: store.tick, form: Form::Forget };
            connection.send_reliable(&head.message(&[]))?;
            self.sent.remove(&(slot, rule));
        }
        Ok(())
    }
}
