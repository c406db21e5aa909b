//! Runs a movement with no network, to find what a step keeps or reads where it should not.

#![allow(clippy::result_large_err, reason = "only a failing test makes one")]

use std::any::type_name;
use std::fmt;

use serde::Serialize;

use super::{MoveContext, Picture, SavedPicture, SoFar, Steering, StepEvent, WorldState};
use crate::moves::{MAX_INPUT_BYTES, MAX_STATE_BYTES};
use crate::predict::list_differences;
use crate::wire::codec::{self, Unsendable};
use crate::{
    Difference, EntityId, Interpolate, Networked, Predicted, ReplicationError, StepContext,
    StepWorld, Tick, TickRate, WorldMovement,
};

const LONGEST_REPLAY: usize = 64;
/// How far before the start of a move its picture is, in ticks.
const VIEW_DELAY: u32 = 6;

/// A run that did not repeat the first.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The index, among the inputs, of the first move that came out differently.
    pub at_move: usize,
    /// The index of the move from which that replay began.
    pub replayed_from: usize,
    /// The first of `differences`; `None` if the states differ only in something that serde skips.
    pub difference: Option<Difference>,
    /// Every field in which the states differ.
    pub differences: Vec<Difference>,
    cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Replay,
    Wire,
    Unsendable(&'static str, Unsendable),
}

impl Divergence {
    fn new(cause: Cause, from: usize, at_move: usize, differences: Vec<Difference>) -> Divergence {
        let difference = differences.first().cloned();
        Divergence { at_move, replayed_from: from, difference, differences, cause }
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Divergence { at_move, replayed_from, .. } = self;
        let fields = match &self.differences[..] {
            [] => "the states differ in a field that serde skips, or hold a NaN".into(),
            differences => list_differences(differences),
        };
        match self.cause {
            Cause::Replay => {
                write!(f, "move {at_move} diverges in a replay from move {replayed_from}: {fields}")
            }
            Cause::Wire => write!(
                f,
                "move {at_move} diverges when its state and input have been sent, so it depends on \
                 something that serde skips or changes: {fields}"
            ),
            Cause::Unsendable(name, why) => write!(
                f,
                "the state or the input of move {at_move} cannot be sent: they may take \
                 {MAX_STATE_BYTES} and {MAX_INPUT_BYTES} bytes, must decode, and their floats must \
                 be finite ({})",
                ReplicationError::of_value(name, why)
            ),
        }
    }
}

// Prints the readable message, because tests show this error through `unwrap`.
impl fmt::Debug for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Divergence {}

/// One move for [`check_in_world`]: the player's input, and what the move meets.
pub struct WorldInput<I> {
    input: I,
    picture: SavedPicture,
    steering: Steering,
}

impl<I> WorldInput<I> {
    /// A move in an empty world.
    pub fn new(input: I) -> Self {
        WorldInput {
            input,
            picture: SavedPicture::at(Tick(0).into()),
            steering: Steering::default(),
        }
    }

    /// Puts a component in the move's picture. [`testkit::entity`](crate::testkit::entity) makes ids.
    #[must_use]
    pub fn seeing<T: Interpolate + Send + Sync + 'static>(
        mut self,
        id: EntityId,
        value: T,
    ) -> Self {
        let drawn = &mut self.picture.values(None).drawn;
        drawn.retain(|(other, _)| *other != id);
        drawn.insert(drawn.partition_point(|(other, _)| *other < id), (id, value));
        self
    }

    /// Gives a predicted entity its input for the move.
    #[must_use]
    pub fn steering<T: Predicted>(mut self, id: EntityId, input: &T::Input) -> Self {
        if let Err(mistake) = self.steering.set(id, input) {
            tracing::error!("{mistake}");
        }
        self
    }
}

/// What the moves of [`check_in_world`] came to.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked<S> {
    /// The player's final state.
    pub state: S,
    /// Every event that they emitted.
    pub events: Vec<StepEvent>,
    world: WorldState,
}

impl<S> Checked<S> {
    /// The final state of each `T` that is still predicted.
    pub fn predicted<T: Predicted>(&self) -> impl Iterator<Item = (EntityId, T)> {
        self.world.predicted()
    }
}

/// Runs `inputs` from `start`, then rewinds to every move and replays up to 64 moves from there.
/// Returns the final state, or the first move that any replay runs differently.
///
/// Each input is taken just before its first run, so the iterator may also do whatever your game
/// does between moves. Move `i` is for `Tick(i + 1)`.
pub fn check_replay<M: WorldMovement>(
    movement: &mut M,
    start: M::State,
    inputs: impl IntoIterator<Item = M::Input>,
) -> Result<M::State, Divergence>
where
    M::State: Serialize,
{
    let mut run = FirstRun::new(movement, start, inputs.into_iter().map(WorldInput::new));
    run.replay_from_every_move()?;
    Ok(run.finish().state)
}

/// Runs `inputs` as [`check_replay`] does, then runs each move again from its state and input as they
/// come out of the wire format. That catches a `#[serde(skip)]` field that steers movement, which a
/// correction would lose, and a state or an input that cannot be sent at all.
pub fn check_wire<M: WorldMovement<State: Networked, Input: Networked>>(
    movement: &mut M,
    start: M::State,
    inputs: impl IntoIterator<Item = M::Input>,
) -> Result<M::State, Divergence> {
    let mut run = FirstRun::new(movement, start, inputs.into_iter().map(WorldInput::new));
    run.replay_through_the_wire()?;
    Ok(run.finish().state)
}

/// Both [`check_replay`] and [`check_wire`], for moves that read entities or steer them. Predicted
/// entities and events must repeat too. Any type may be predicted, and any possession succeeds.
pub fn check_in_world<M: WorldMovement<State: Networked, Input: Networked>>(
    movement: &mut M,
    start: M::State,
    inputs: impl IntoIterator<Item = WorldInput<M::Input>>,
) -> Result<Checked<M::State>, Divergence> {
    let mut run = FirstRun::new(movement, start, inputs);
    run.replay_from_every_move()?;
    run.replay_through_the_wire()?;
    Ok(run.finish())
}

struct FirstRun<'a, M: WorldMovement> {
    movement: &'a mut M,
    moves: Vec<WorldInput<M::Input>>,
    /// Before each move, and after the last.
    states: Vec<(M::State, WorldState)>,
    events: Vec<StepEvent>,
}

impl<'a, M: WorldMovement<State: Serialize>> FirstRun<'a, M> {
    fn new(
        movement: &'a mut M,
        start: M::State,
        inputs: impl IntoIterator<Item = WorldInput<M::Input>>,
    ) -> Self {
        let mut states = (start, WorldState::default());
        let mut run = FirstRun {
            movement,
            moves: Vec::new(),
            states: vec![states.clone()],
            events: Vec::new(),
        };
        for (index, mut next) in inputs.into_iter().enumerate() {
            next.picture.time = (Tick(index as u32) - VIEW_DELAY).into();
            run.moves.push(next);
            let events = run.step(index, &mut states, StepContext::new);
            run.events.extend(events);
            run.states.push(states.clone());
        }
        run
    }

    fn replay_from_every_move(&mut self) -> Result<(), Divergence> {
        let mut first: Option<Divergence> = None;
        for from in 0..self.moves.len() {
            let mut states = self.states[from].clone();
            let end = first.as_ref().map_or(self.moves.len(), |found| found.at_move);
            for index in (from..end).take(LONGEST_REPLAY) {
                self.step(index, &mut states, StepContext::replay);
                if let Some(differences) = self.compare(&self.states[index + 1], &states) {
                    first = Some(Divergence::new(Cause::Replay, from, index, differences));
                    break;
                }
            }
        }
        first.map_or(Ok(()), Err)
    }

    fn replay_through_the_wire(&mut self) -> Result<(), Divergence>
    where
        M: WorldMovement<State: Networked, Input: Networked>,
    {
        for index in 0..self.moves.len() {
            let unsendable =
                |name, why| Divergence::new(Cause::Unsendable(name, why), index, index, Vec::new());
            let sent = |(player, world): &(M::State, WorldState)| {
                codec::encode_checked(player, MAX_STATE_BYTES)
                    .and_then(|bytes| codec::decode(&bytes).or(Err(Unsendable::Undecodable)))
                    .map(|player| (player, world.clone()))
                    .map_err(|why| unsendable(type_name::<M::State>(), why))
            };
            let input = &mut self.moves[index].input;
            *input = codec::encode_fixed(input, MAX_INPUT_BYTES)
                .and_then(|bytes| codec::decode_fixed(&bytes).or(Err(Unsendable::Undecodable)))
                .map_err(|why| unsendable(type_name::<M::Input>(), why))?;

            let mut states = sent(&self.states[index])?;
            self.step(index, &mut states, StepContext::replay);
            // Both results are sent too, so a skipped field that steers nothing is no fault.
            if let Some(differences) =
                self.compare(&sent(&self.states[index + 1])?, &sent(&states)?)
            {
                return Err(Divergence::new(Cause::Wire, index, index, differences));
            }
        }
        Ok(())
    }

    fn step(
        &mut self,
        index: usize,
        (player, world): &mut (M::State, WorldState),
        context_of: fn(Tick) -> StepContext,
    ) -> Vec<StepEvent> {
        let WorldInput { input, picture, steering } = &mut self.moves[index];
        let context = MoveContext {
            step: context_of(Tick(index as u32 + 1)),
            rate: TickRate::default(),
            shot_time: None,
            steering: &steering.0,
            aliases: &[],
        };
        let mut events = Vec::new();
        let so_far = &mut SoFar::default();
        let mut world =
            StepWorld::new(context, Picture::Saved(picture, None), world, &mut events, so_far);
        self.movement.step_in(player, input, &mut world);
        events
    }

    /// `None` if no correction would be needed.
    fn compare(
        &self,
        predicted: &(M::State, WorldState),
        replayed: &(M::State, WorldState),
    ) -> Option<Vec<Difference>> {
        if self.movement.is_close(&predicted.0, &replayed.0) && predicted.1.is_close(&replayed.1) {
            return None;
        }
        Some(
            [Difference::all(&predicted.0, &replayed.0), predicted.1.differences(&replayed.1)]
                .concat(),
        )
    }

    fn finish(mut self) -> Checked<M::State> {
        let (state, world) = self.states.swap_remove(self.moves.len());
        Checked { state, events: self.events, world }
    }
}
