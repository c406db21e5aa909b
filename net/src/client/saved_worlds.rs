//! The world's side of each saved move. A [`Predictor`](crate::Predictor) knows only the player's
//! state and input, so the rest is kept here, tick for tick beside it.

use std::collections::VecDeque;

use crate::replicate::{Replica, SpawnTag};
use crate::world::{
    Alias, MoveContext, Picture, ReadTypes, ReplicaSource, SavedPicture, SoFar, Steering,
    WorldState,
};
use crate::{ClientId, Moment, Movement, StepContext, StepEvent, StepWorld, Tick, WorldMovement};

pub(super) struct SavedWorld {
    pub picture: SavedPicture,
    /// The move was sent with its read view.
    pub has_view: bool,
    pub steering: Steering,
    pub shot_time: Option<Moment>,
    /// As predicted after the move.
    pub state: WorldState,
}

pub(super) struct SavedWorlds {
    acked_tick: Tick,
    acked: WorldState,
    moves: VecDeque<SavedWorld>,
    /// Of the spawned entities whose replicated copies have arrived.
    pub aliases: Vec<Alias>,
    read_types: ReadTypes,
}

impl SavedWorlds {
    /// Starts from `state`, as it is after `tick`.
    pub fn new(tick: Tick, state: WorldState) -> SavedWorlds {
        SavedWorlds {
            acked_tick: tick,
            acked: state,
            moves: VecDeque::new(),
            aliases: Vec::new(),
            read_types: ReadTypes::default(),
        }
    }

    pub fn newest(&self) -> &WorldState {
        self.moves.back().map_or(&self.acked, |newest| &newest.state)
    }

    /// Call it after the first run of the newest move. Returns whether that has read anything.
    pub fn settle_view(&mut self, source: ReplicaSource) -> bool {
        self.moves.back_mut().is_some_and(|newest| {
            newest.has_view = newest.picture.is_read;
            if newest.has_view {
                self.read_types.save_all(&mut newest.picture, source);
            }
            newest.has_view
        })
    }

    /// Whether a move after `tick` has read something in a replay, but was sent with no view.
    pub fn lacks_view_after(&self, tick: Tick) -> bool {
        let mut later = self.moves.iter().skip(tick.since(self.acked_tick).max(0) as usize);
        later.any(|saved| saved.picture.is_read && !saved.has_view)
    }

    pub fn state_at(&self, tick: Tick) -> Option<&WorldState> {
        match usize::try_from(tick.since(self.acked_tick)).ok()? {
            0 => Some(&self.acked),
            ahead => Some(&self.moves.get(ahead - 1)?.state),
        }
    }

    /// Saves the next move, which is yet to be run.
    pub fn push(&mut self, next: SavedWorld) {
        self.moves.push_back(next);
    }

    /// Drops the moves up to `tick`.
    pub fn confirm(&mut self, tick: Tick) {
        while tick.is_after(self.acked_tick)
            && let Some(oldest) = self.moves.pop_front()
        {
            self.acked_tick += 1;
            self.acked = oldest.state;
        }
    }

    /// Takes the server's `state` after `tick`, for the later moves to be replayed from. Returns what
    /// had been predicted, if anything had.
    pub fn rebase(&mut self, tick: Tick, state: WorldState) -> Option<WorldState> {
        self.confirm(tick);
        let was_predicted = std::mem::replace(&mut self.acked_tick, tick) == tick;
        Some(std::mem::replace(&mut self.acked, state)).filter(|_| was_predicted)
    }

    /// Goes on from `tick` with the newest state.
    pub fn restart_at(&mut self, tick: Tick) {
        self.acked = self.newest().clone();
        self.acked_tick = tick;
        self.moves.clear();
    }

    /// Looks for the replicated copies of spawned entities, if any is missing.
    pub fn update_aliases(&mut self, ReplicaSource { replica, client, .. }: ReplicaSource) {
        let newest = self.moves.back().map_or(&self.acked, |newest| &newest.state);
        let is_listed = |id| [&self.acked, newest].iter().any(|state| state.entry(id).is_some());
        self.aliases.retain(|alias| is_listed(alias.provisional));
        if newest.entries.iter().any(|entry| Alias::resolve(&self.aliases, entry.id).is_none()) {
            for alias in aliases_in(replica, client) {
                if is_listed(alias.provisional) && !self.aliases.contains(&alias) {
                    self.aliases.push(alias);
                }
            }
        }
    }
}

/// Of every entity in the replica that a step of `client` spawned.
pub(super) fn aliases_in(replica: &Replica, client: ClientId) -> impl Iterator<Item = Alias> {
    let own = replica.all_newest::<SpawnTag>().filter(move |(_, tag)| tag.client == client);
    own.map(|(replicated, tag)| Alias { provisional: tag.provisional, replicated })
}

/// Lets a predictor run a [`WorldMovement`]: each step gets its own move's world.
pub(super) struct InSavedWorlds<'a, M> {
    pub movement: &'a mut M,
    pub worlds: &'a mut SavedWorlds,
    pub source: ReplicaSource<'a>,
    /// Whether the predicted entities and events were as the server says.
    pub is_world_close: bool,
    pub events: &'a mut Vec<StepEvent>,
}

impl<M: WorldMovement> Movement for InSavedWorlds<'_, M> {
    type State = M::State;
    type Input = M::Input;

    fn step(&mut self, player: &mut M::State, input: &M::Input, step: StepContext) {
        let index = (step.tick.since(self.worlds.acked_tick) - 1) as usize;
        let before = self.worlds.state_at(step.tick - 1).cloned();
        let SavedWorlds { moves, aliases, read_types, .. } = self.worlds;
        let SavedWorld { picture, steering, shot_time, state, .. } = &mut moves[index];
        *state = before.expect("the predictor's moves are saved here too");
        let context = MoveContext {
            step,
            rate: self.source.rate,
            shot_time: *shot_time,
            steering: &steering.0,
            aliases,
        };
        let so_far = &mut SoFar::default();
        let mut world = StepWorld::new(
            context,
            Picture::Saved(picture, Some(self.source)),
            state,
            self.events,
            so_far,
        );
        self.movement.step_in(player, input, &mut world);
        read_types.learn_from(picture);
    }

    fn agrees(&self, predicted: &M::State, server: &M::State) -> bool {
        self.is_world_close && self.movement.is_close(predicted, server)
    }
}
