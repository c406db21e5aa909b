//! A step that can see and change more than its player.

use std::any::{TypeId, type_name};

use serde::Serialize;

use super::event::MAX_EVENTS_PER_MOVE;
use super::picture::{Found, is_within};
use super::state::MAX_STATE_BYTES;
use super::{Alias, End, MAX_LISTED_EVENT_BYTES, Picture, Steering, StepEvent, WorldState};
use crate::predict::PredictedType;
use crate::wire::codec::{self, Unsendable};
use crate::{
    EntityId, Interpolate, Located, Moment, Movement, Predicted, ReplicationError, StepContext,
    Tick, TickRate,
};

/// A [`Movement`] whose step reads replicated entities, predicts entities of its own or emits
/// events. Implement this or `Movement`: clients, servers and the test kit take either.
pub trait WorldMovement {
    /// Everything that a step remembers about the player.
    type State: Clone + PartialEq;
    /// One tick of the player's input.
    type Input: Clone;

    /// Advances the player, and every entity that it [predicts](StepWorld::predicted), by one tick.
    fn step_in(&mut self, state: &mut Self::State, input: &Self::Input, world: &mut StepWorld);

    /// Whether the player's predicted state needs no correction. Exact by default.
    fn is_close(&self, predicted: &Self::State, server: &Self::State) -> bool {
        predicted == server
    }
}

impl<M: Movement> WorldMovement for M {
    type State = <M as Movement>::State;
    type Input = <M as Movement>::Input;

    fn step_in(&mut self, state: &mut Self::State, input: &Self::Input, world: &mut StepWorld) {
        self.step(state, input, world.context.step);
    }

    fn is_close(&self, predicted: &Self::State, server: &Self::State) -> bool {
        self.agrees(predicted, server)
    }
}

/// What a move brings to its step besides the player's input and the picture.
#[derive(Clone, Copy)]
pub(crate) struct MoveContext<'a> {
    pub step: StepContext,
    pub rate: TickRate,
    pub shot_time: Option<Moment>,
    pub steering: &'a [u8],
    pub aliases: &'a [Alias],
}

/// The world as one move meets it. It gives the same answers when the move is predicted, when it is
/// replayed, and on the server. Only [`possess`](Self::possess) goes by the newest news.
///
/// Replicated entities are read as the client drew them at the start of the move. Only
/// [interpolated](crate::Rule::interpolated) components can be read. The player's own entity and
/// those that it predicts are left out. A move sends its view only if it counts as reading, or
/// finds something in or close to where it looked.
pub struct StepWorld<'a> {
    context: MoveContext<'a>,
    picture: Picture<'a>,
    state: &'a mut WorldState,
    /// This move's are those from `so_far.first_event` on.
    events: &'a mut Vec<StepEvent>,
    so_far: &'a mut SoFar,
}

/// What one step has done. It is kept outside the [`StepWorld`], so that one can be reborrowed.
#[derive(Default)]
pub(crate) struct SoFar {
    first_event: usize,
    spawns: u8,
    has_tried_to_possess: bool,
}

impl<'a> StepWorld<'a> {
    /// `state` is as it was after the move before.
    pub(crate) fn new(
        context: MoveContext<'a>,
        picture: Picture<'a>,
        state: &'a mut WorldState,
        events: &'a mut Vec<StepEvent>,
        so_far: &'a mut SoFar,
    ) -> Self {
        state.begin_move(context.step.tick, context.rate);
        *so_far = SoFar { first_event: events.len(), ..SoFar::default() };
        StepWorld { context, picture, state, events, so_far }
    }

    /// The same world by value, for an engine that passes it on with a single lifetime.
    pub fn reborrow(&mut self) -> StepWorld<'_> {
        let StepWorld { context, picture, state, events, so_far } = self;
        StepWorld { context: *context, picture: picture.reborrow(), state, events, so_far }
    }

    /// The tick that this move completes.
    pub fn tick(&self) -> Tick {
        self.context.step.tick
    }

    /// The time at which entities are read, which is the view delay before the start of the move.
    /// Asking for it counts as reading.
    pub fn view_time(&mut self) -> Moment {
        self.picture.mark_read();
        self.picture.time()
    }

    /// For a move that fires: the [own time](crate::View::own_time) of the frame in which the trigger
    /// was pulled. The server starts the shot from the player's eye at that time.
    pub fn shot_time(&self) -> Option<Moment> {
        self.context.shot_time
    }

    /// One entity's `T`. This counts as reading even if there is none.
    pub fn read<T: Interpolate + Send + Sync + 'static>(&mut self, id: EntityId) -> Option<T> {
        let time = self.view_time();
        match self.state.entry(id) {
            Some(entry) if entry.is_waiting_at(time) => entry.value(),
            _ => {
                let replicated = Alias::resolve(self.context.aliases, id)?;
                let is_hidden = self.state.hides(replicated, self.context.aliases, time);
                self.picture.one(replicated).filter(|_| !is_hidden)
            }
        }
    }

    /// Every `T`, in the order of their ids. The server rewinds each, so prefer
    /// [`near`](Self::near) where there are many.
    pub fn all<T: Interpolate + Send + Sync + 'static>(
        &mut self,
    ) -> impl Iterator<Item = (EntityId, T)> + use<T> {
        let (aliases, time) = (self.context.aliases, self.picture.time());
        let found = self.picture.all(|id| !self.state.hides(id, aliases, time));
        self.with_released(found, |_| true).into_iter()
    }

    /// Every `T` within `radius` of `centre`, in the order of their ids.
    pub fn near<T: Interpolate + Located + Send + Sync + 'static>(
        &mut self,
        centre: [f32; 3],
        radius: f32,
    ) -> impl Iterator<Item = (EntityId, T)> + use<T> {
        let (aliases, time) = (self.context.aliases, self.picture.time());
        let found = self.picture.near(centre, radius, |id| !self.state.hides(id, aliases, time));
        self.with_released(found, |value| is_within(value, centre, radius)).into_iter()
    }

    /// Each `T` that this client predicts, in the order in which it began to. Step them, and
    /// [`set`](Self::set) what comes of it.
    pub fn predicted<T: Predicted>(&self) -> impl Iterator<Item = (EntityId, T)> + use<T> {
        self.state.predicted().collect::<Found<T>>().into_iter()
    }

    /// What [steers](crate::Client::steer) a predicted entity in this move; the default if nothing
    /// does.
    pub fn input<T: Predicted>(&self, id: EntityId) -> T::Input {
        Steering::input(self.context.steering, id)
    }

    /// Changes a predicted entity. It does nothing to any other. A value that is over the limit of
    /// [`spawn`](Self::spawn) is dropped, and an error is logged.
    pub fn set<T: Predicted>(&mut self, id: EntityId, value: &T) {
        if self.state.entry(id).is_some_and(|entry| entry.is_predicted() && entry.of_type.is::<T>())
            && !self.put(id, value)
        {
            tracing::error!(
                "a predicted {} was not changed: all of a client's may take {MAX_STATE_BYTES} bytes, \
                 with no NaN or infinity",
                type_name::<T>()
            );
        }
    }

    /// Makes a new predicted entity, which is drawn at once. `None` if the client predicts 32 already,
    /// or their states would take over 2,000 bytes.
    ///
    /// The id is the same on both ends, so a state may hold it. Other clients know the entity by
    /// [another](crate::Client::replicated_id).
    pub fn spawn<T: Predicted>(&mut self, value: &T) -> Option<EntityId> {
        let id = EntityId::provisional(self.tick(), self.so_far.spawns);
        self.so_far.spawns = self.so_far.spawns.checked_add(1)?;
        self.put(id, value).then_some(id)
    }

    /// Takes over a replicated entity that has a `T`, and predicts it from now on. The client becomes
    /// its owner. False if it was not drawn, if another client owns it, or at the limits of
    /// [`spawn`](Self::spawn).
    ///
    /// When two clients reach for one entity, this is true for both at first. The server gives it to
    /// the first, and corrects the other. So is a client that takes an entity while it moves: it gets
    /// the entity where it is, and not where it was drawn.
    pub fn possess<T: Predicted>(&mut self, id: EntityId) -> bool {
        self.so_far.has_tried_to_possess = true;
        let replicated = Alias::resolve(self.context.aliases, id);
        let state = self.read::<T>(id).and_then(|drawn| self.picture.take_over(replicated, drawn));
        state.is_some_and(|state| self.put(id, &state))
    }

    /// Hands a predicted entity back to the server, with no owner.
    ///
    /// The client draws it where it was released until its view time gets there, so one that is
    /// released in motion pauses for about a round trip. To avoid that, let it come to rest first.
    pub fn release(&mut self, id: EntityId) {
        self.state.end(id, End::Released(self.tick()));
    }

    /// Removes a predicted entity, for everyone.
    pub fn despawn(&mut self, id: EntityId) {
        self.state.end(id, End::Despawned(self.tick()));
    }

    /// Says that something happened which needs a sound or an effect. Call it in replays too. The
    /// client gets a [`StepEvent`] to play, once, and later hears whether the server agreed.
    ///
    /// A replay's event is the same one as before if it has the same type and enum variant, and is at
    /// most 250 ms earlier or later. Types are told apart by their names, without the module, unless
    /// the rules [name](crate::Rules::step_event) them.
    ///
    /// A move may emit 16 events of up to 128 bytes, and 700 bytes in all, counting 11 more for each.
    pub fn emit<E: Serialize>(&mut self, event: &E) {
        self.add_event::<E>(StepEvent::new(self.tick(), event));
    }

    /// [`emit`](Self::emit), for an event that this move's input causes, such as a shot. No correction
    /// can shift one of these, so it is never taken for an earlier one that the server refused.
    pub fn emit_for_input<E: Serialize>(&mut self, event: &E) {
        self.add_event::<E>(StepEvent::new(self.tick(), event).map(StepEvent::for_input));
    }

    fn add_event<E>(&mut self, event: Result<StepEvent, Unsendable>) {
        if let Err(why) = event {
            return self.picture.note_mistake(ReplicationError::of_value(type_name::<E>(), why));
        }
        let emitted = &self.events[self.so_far.first_event..];
        let fits = |event: &StepEvent| {
            let bytes: usize = emitted.iter().chain([event]).map(StepEvent::wire_bytes).sum();
            emitted.len() < MAX_EVENTS_PER_MOVE && bytes <= MAX_LISTED_EVENT_BYTES
        };
        let Some(event) = event.ok().filter(fits) else {
            return self.picture.note_mistake(ReplicationError::TooManyEvents);
        };
        self.state.note_event(event.tick, self.picture.wire_kind(event.kind));
        self.events.push(event);
    }

    /// Whether an honest client may have predicted this move otherwise. `is_exact` says that the
    /// picture is the very one that the client had.
    pub(crate) fn could_surprise(&self, is_exact: bool) -> bool {
        self.so_far.has_tried_to_possess || !is_exact && self.picture.is_read()
    }

    fn put<T: Predicted>(&mut self, id: EntityId, value: &T) -> bool {
        if !self.picture.can_predict(TypeId::of::<T>()) {
            tracing::error!("{} needs a rule that is `predicted`", type_name::<T>());
            return false;
        }
        match codec::encode_checked(value, usize::MAX) {
            Ok(state) => self.state.put(id, PredictedType::of::<T>(), state, self.tick()),
            Err(why) => {
                self.picture.note_mistake(ReplicationError::of_value(type_name::<T>(), why));
                false
            }
        }
    }

    /// Adds the entities that are drawn where this client released them.
    fn with_released<T: 'static>(
        &mut self,
        mut found: Found<T>,
        counts: impl Fn(&T) -> bool,
    ) -> Found<T> {
        let released = |end| matches!(end, Some(End::Released(_)));
        for entry in self.state.entries.iter().filter(|entry| released(entry.end)) {
            let Some(value) = entry.value().filter(&counts) else { continue };
            self.picture.mark_read();
            if entry.is_waiting_at(self.picture.time()) {
                found.insert(found.partition_point(|(id, _)| *id < entry.id), (entry.id, value));
            }
        }
        found
    }
}
