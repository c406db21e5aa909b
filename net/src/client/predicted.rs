//! Predicted entities, on a client.

use super::Client;
use super::local_player::LocalPlayer;
use super::saved_worlds::aliases_in;
use super::session::Session;
use crate::world::{Alias, End, Entry};
use crate::{EntityId, Interpolate, Networked, Predicted};

impl<S: Networked, I: Networked> Client<S, I> {
    /// Each `T` that this client predicts, as it is after the newest move. To draw them, use
    /// [`drawn`](Self::drawn).
    pub fn predicted<T: Predicted>(&self) -> impl Iterator<Item = (EntityId, T)> {
        self.player().into_iter().flat_map(|player| player.worlds.newest().predicted())
    }

    /// Sets the input that later moves give a predicted entity, until it is set again or the prediction
    /// ends. One move's inputs for entities may take 256 bytes, counting nine more for each.
    pub fn steer<T: Predicted>(&mut self, entity: EntityId, input: &T::Input) {
        if let Some(Session { player: Some(player), replica, .. }) = &mut self.session
            && player.worlds.newest().predicts(entity)
            && let Err(mistake) = player.steering.set(entity, input)
        {
            replica.table.mistakes.note(mistake);
        }
    }

    /// The id that the server and other clients have for an entity. Only for one that a step
    /// [spawned](crate::StepWorld::spawn) is that another id, and `None` until the server's entity has
    /// arrived.
    pub fn replicated_id(&self, entity: EntityId) -> Option<EntityId> {
        if !entity.is_provisional() {
            return Some(entity);
        }
        let mut aliases = aliases_in(&self.session.as_ref()?.replica, self.id()?);
        Some(aliases.find(|alias| alias.provisional == entity)?.replicated)
    }

    /// The `T`s that this frame draws from the prediction, and not from the replica.
    pub(super) fn drawn_predicted<T: Interpolate + 'static>(
        &self,
    ) -> impl Iterator<Item = (EntityId, T)> {
        self.standing_in::<T>().filter_map(|entry| {
            let own_time = self.clocks()?.own_time();
            let before = self.player()?.worlds.state_at(own_time.tick());
            let before =
                before.and_then(|state| state.entry(entry.id)).filter(|it| it.is_predicted());
            let after: T =
                entry.value().filter(|_| !matches!(entry.end, Some(End::Despawned(_))))?;
            let blended = before.and_then(Entry::value::<T>);
            Some((
                entry.id,
                blended.map_or(after.clone(), |it| it.interpolate(&after, own_time.fraction())),
            ))
        })
    }

    /// Whether this frame leaves out the replicated `T` of an entity, because of its prediction.
    pub(super) fn hides_copy<T: 'static>(&self, replicated: EntityId) -> bool {
        let aliases = self.player().map_or(&[][..], |player| &player.worlds.aliases);
        self.standing_in::<T>().any(|entry| Alias::resolve(aliases, entry.id) == Some(replicated))
    }

    /// The entries of type `T` that decide what this frame draws of their entities.
    fn standing_in<T: 'static>(&self) -> impl Iterator<Item = &Entry> {
        let frame = self.player().zip(self.clocks()).zip(self.session.as_ref());
        frame.into_iter().flat_map(move |((player, clocks), session)| {
            let worlds = &player.worlds;
            let state = worlds.state_at(clocks.own_time().tick() + 1).unwrap_or(worlds.newest());
            // With `skip_owner`, the first sample after a release may come later than its time.
            let has_no_sample = move |entry: &Entry| {
                Alias::resolve(&worlds.aliases, entry.id).is_some_and(|id| {
                    let replica = &session.replica;
                    replica.contains(id)
                        && replica.around::<T>(id, clocks.view_time()).is_none()
                        && (replica.owner(id) == self.id() || replica.get::<T>(id).is_some())
                })
            };
            state.entries.iter().filter(move |entry| {
                entry.of_type.is::<T>()
                    && (entry.hides_copy_at(clocks.view_time()) || has_no_sample(entry))
            })
        })
    }

    fn player(&self) -> Option<&LocalPlayer<S, I>> {
        self.session.as_ref()?.player.as_ref()
    }
}
