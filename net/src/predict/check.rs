//! Replays on purpose, to find what a step keeps or reads outside its state and input.

use std::fmt;

use serde::Serialize;

use super::{Difference, Movement, StepContext};
use crate::Tick;

/// A replay that did not repeat the first run.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The index, among the inputs, of the first move that came out differently.
    pub at_move: usize,
    /// The index of the move from which that replay began.
    pub replayed_from: usize,
    /// Where the states differ; `None` if only in something that serde skips.
    pub difference: Option<Difference>,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "move {} diverges in a replay from move {}: ", self.at_move, self.replayed_from)?;
        match &self.difference {
            Some(difference) => difference.fmt(f),
            None => f.write_str("the states differ in a field that serde skips, or hold a NaN"),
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

/// Runs `inputs` from `start`, then rewinds to every move and replays up to 64 moves from there.
/// Returns the final state, or the first move that any replay runs differently.
///
/// Each input is taken just before its first run, so the iterator may also do whatever your game
/// does between moves. Move `i` is for `Tick(i + 1)`.
pub fn check_replay<M: Movement>(
    movement: &mut M,
    start: M::State,
    inputs: impl IntoIterator<Item = M::Input>,
) -> Result<M::State, Divergence>
where
    M::State: Serialize,
{
    const LONGEST_REPLAY: usize = 64;
    let tick_of = |index: usize| Tick(index as u32 + 1);

    let mut state = start.clone();
    let mut moves = Vec::new();
    for (index, input) in inputs.into_iter().enumerate() {
        movement.step(&mut state, &input, StepContext::new(tick_of(index)));
        moves.push((input, state.clone()));
    }

    let mut first: Option<Divergence> = None;
    for from in 0..moves.len() {
        let mut replayed = from.checked_sub(1).map_or(&start, |before| &moves[before].1).clone();
        let end = first.as_ref().map_or(moves.len(), |found| found.at_move);
        for (index, (input, predicted)) in
            moves[..end].iter().enumerate().skip(from).take(LONGEST_REPLAY)
        {
            movement.step(&mut replayed, input, StepContext::replay(tick_of(index)));
            if !movement.agrees(predicted, &replayed) {
                let difference = Difference::between(predicted, &replayed);
                first = Some(Divergence { at_move: index, replayed_from: from, difference });
                break;
            }
        }
    }
    first.map_or(Ok(state), Err)
}
