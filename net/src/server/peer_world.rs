//! One client's predicted entities on the server, and the writing of them to the replicated ones.

use std::any::TypeId;

use crate::replicate::{Pool, SpawnTag, Store};
use crate::world::{Alias, End, Entry, WorldState};
use crate::{ClientId, EntityId, Moment, ReplicationError, Tick};

#[derive(Default)]
pub(super) struct PeerWorld {
    pub state: WorldState,
    pub aliases: Vec<Alias>,
    /// The ends of predictions that have been written to the replicated entities.
    published_ends: Vec<(EntityId, End)>,
}

impl PeerWorld {
    /// The entry by which the client predicts a replicated entity.
    pub fn entry_for(&self, replicated: EntityId) -> Option<&Entry> {
        let mut predicted = self.state.entries.iter().filter(|entry| entry.is_predicted());
        predicted.find(|entry| Alias::resolve(&self.aliases, entry.id) == Some(replicated))
    }

    /// Whether the client, at this view time, draws its prediction in place of a replicated component.
    pub fn hides(&self, of_type: TypeId, replicated: EntityId, time: Moment) -> bool {
        let mut entries = self.state.entries.iter().filter(|entry| entry.of_type.id == of_type);
        entries.any(|entry| entry.hides(replicated, &self.aliases, time))
    }

    /// Brings the replicated entities into line with the state after the move for `tick`. Returns
    /// false if it had to change that state, because the server could hold no more entities.
    pub fn publish(&mut self, client: ClientId, tick: Tick, store: &mut Store) -> bool {
        let mut is_unchanged = true;
        for at in 0..self.state.entries.len() {
            let entry = &self.state.entries[at];
            if entry.end.is_some_and(|end| self.published_ends.contains(&(entry.id, end))) {
                continue;
            }
            let replicated = Alias::resolve(&self.aliases, entry.id);
            let Some(entity) = replicated.or_else(|| spawn(client, entry.id, tick, store).ok())
            else {
                self.state.entries[at].end = Some(End::Despawned(tick));
                is_unchanged = false;
                continue;
            };
            if replicated.is_none() {
                self.aliases.push(Alias { provisional: entry.id, replicated: entity });
            }
            if let Err(error) = write(entry, entity, client, tick, store) {
                tracing::error!("a predicted entity was not replicated: {error}");
            }
        }
        self.published_ends.clear();
        self.published_ends
            .extend(self.state.entries.iter().filter_map(|it| Some((it.id, it.end?))));
        self.aliases.retain(|alias| self.state.entry(alias.provisional).is_some());
        is_unchanged
    }

    /// For a client that is gone. What it spawned goes with it, and the rest is released.
    pub fn end_all(&mut self, client: ClientId, tick: Tick, store: &mut Store) {
        for entry in self.state.entries.iter_mut().filter(|entry| entry.is_predicted()) {
            let end = if entry.id.is_provisional() { End::Despawned } else { End::Released };
            entry.end = Some(end(tick));
        }
        self.publish(client, tick, store);
    }
}

fn spawn(
    client: ClientId,
    provisional: EntityId,
    tick: Tick,
    store: &mut Store,
) -> Result<EntityId, ReplicationError> {
    let entity = store.spawn(Pool::Others)?;
    store.set(entity, &SpawnTag { client, provisional }, Some(tick))?;
    Ok(entity)
}

fn write(
    entry: &Entry,
    entity: EntityId,
    client: ClientId,
    tick: Tick,
    store: &mut Store,
) -> Result<(), ReplicationError> {
    // A value with no time of its own comes to rest when nobody writes it.
    let time = (!matches!(entry.end, Some(End::Released(_)))).then_some(tick);
    let written = store.set_predicted(entity, (entry.of_type.id, &entry.state), time);
    store.place(entity, (entry.of_type.position)(&entry.state))?;
    match entry.end {
        None => store.set_owner(entity, Some(client))?,
        Some(End::Released(_)) => store.set_owner(entity, None)?,
        Some(End::Despawned(_)) => store.despawn(entity)?,
    }
    written
}
