//! The one function that a game must write to be predicted.

use crate::Tick;

/// One fixed tick of a player's movement, shared by prediction, replay and the server.
///
/// `self` may borrow any engine's physics, but whatever a step remembers must be in `State`, and
/// whatever steers it must be in `Input`. [`check_replay`](crate::check_replay) tests that.
///
/// To read other entities, predict more than the player or emit events, implement
/// [`WorldMovement`](crate::WorldMovement) instead.
pub trait Movement {
    /// Everything that a step remembers: position and velocity, but also latches and cooldowns.
    type State: Clone + PartialEq;
    /// One tick of input. Quantise it before it is predicted, if it is quantised at all.
    type Input: Clone;

    /// Advances `state` by one tick.
    fn step(&mut self, state: &mut Self::State, input: &Self::Input, ctx: StepContext);

    /// Whether a prediction is close enough to need no correction. Exact by default; allow a
    /// tolerance if your physics differs in the last bits between machines.
    fn agrees(&self, predicted: &Self::State, server: &Self::State) -> bool {
        predicted == server
    }
}

/// What a step may know besides its state and input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepContext {
    /// The tick that this move completes; the same on the client, in a replay and on the server.
    pub tick: Tick,
    /// True when the move has run before. A replay may do what the first run did not, so sounds and
    /// effects are better [emitted](crate::StepWorld::emit) than skipped by this.
    pub replay: bool,
}

impl StepContext {
    /// The first run of the move for `tick`.
    pub fn new(tick: Tick) -> Self {
        StepContext { tick, replay: false }
    }

    pub(crate) fn replay(tick: Tick) -> Self {
        StepContext { tick, replay: true }
    }
}
