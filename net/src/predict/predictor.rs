//! The saved-move queue.

use std::collections::VecDeque;

use super::{Movement, StepContext};
use crate::Tick;

const DEFAULT_CAPACITY: usize = 256;

/// The server's acknowledgement of the last move that it ran. A plain [`Tick`] converts into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ack {
    /// The move.
    pub tick: Tick,
    /// A wrapping count of the times that the server itself has changed this player's state. It
    /// orders two acks of the same move, such as those from before and after a knockback.
    pub revision: u16,
}

impl Ack {
    /// An ack of the move for `tick`, after `revision` changes by the server.
    pub fn new(tick: Tick, revision: u16) -> Self {
        Ack { tick, revision }
    }

    pub(crate) fn is_before(self, other: Ack) -> bool {
        let revisions = self.revision.wrapping_sub(other.revision) as i16;
        (self.tick.since(other.tick), revisions) < (0, 0)
    }
}

impl From<Tick> for Ack {
    fn from(tick: Tick) -> Ack {
        Ack::new(tick, 0)
    }
}

/// A move that the server has not acknowledged.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SavedMove<S, I> {
    /// The tick that it completes.
    pub tick: Tick,
    /// Its input.
    pub input: I,
    /// The state predicted after it.
    pub state: S,
}

/// What [`Predictor::reconcile`] did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reconciled<S> {
    /// A newer ack was already applied, or the move was dropped from a full queue. Nothing changed.
    Stale,
    /// The prediction was right.
    Confirmed,
    /// The server's state was taken, and the newer moves were run again from it.
    #[non_exhaustive]
    Corrected {
        /// How many moves were replayed.
        replayed: usize,
        /// What had been predicted; `None` if the server was ahead of every move made.
        predicted: Option<S>,
    },
}

/// Runs moves at once, saves them, and replays them when the server disagrees.
#[derive(Clone, Debug)]
pub struct Predictor<S, I> {
    acked: Ack,
    acked_state: S,
    saved: VecDeque<SavedMove<S, I>>,
    capacity: usize,
}

impl<S: Clone, I> Predictor<S, I> {
    /// Starts from `state`, as it is after `start`. The first move is for the next tick.
    pub fn new(start: impl Into<Ack>, state: S) -> Self {
        let acked = start.into();
        let saved = VecDeque::new();
        Predictor { acked, acked_state: state, saved, capacity: DEFAULT_CAPACITY }
    }

    /// Sets how many moves are saved, 256 by default. A full queue forgets its oldest move, whose
    /// ack is then stale; a later ack still corrects whatever went wrong.
    #[must_use]
    pub fn with_capacity(self, moves: usize) -> Self {
        Predictor { capacity: moves.max(1), ..self }
    }

    /// The state after the newest move.
    pub fn state(&self) -> &S {
        self.saved.back().map_or(&self.acked_state, |newest| &newest.state)
    }

    /// The tick of the newest move.
    pub fn tick(&self) -> Tick {
        self.acked.tick + self.saved.len() as u32
    }

    /// The state after `tick`, from the last acknowledged move to the newest.
    pub fn state_at(&self, tick: Tick) -> Option<&S> {
        match usize::try_from(tick.since(self.acked.tick)).ok()? {
            0 => Some(&self.acked_state),
            ahead => Some(&self.saved.get(ahead - 1)?.state),
        }
    }

    /// The unacknowledged moves, oldest first.
    pub fn pending(&self) -> impl DoubleEndedIterator<Item = &SavedMove<S, I>> + ExactSizeIterator {
        self.saved.iter()
    }

    /// Runs and saves the next move, and returns its tick.
    pub fn predict<M: Movement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        input: I,
    ) -> Tick {
        let tick = self.tick() + 1;
        let mut state = self.state().clone();
        movement.step(&mut state, &input, StepContext::new(tick));
        self.saved.push_back(SavedMove { tick, input, state });
        self.confirm(tick - self.capacity.min(self.saved.len()) as u32);
        tick
    }

    /// Drops the saved moves up to `tick`, because the server has confirmed that they were
    /// predicted correctly.
    pub fn confirm(&mut self, tick: Tick) {
        while let Some(oldest) = self.saved.pop_front_if(|oldest| !oldest.tick.is_after(tick)) {
            self.acked.tick = oldest.tick;
            self.acked_state = oldest.state;
        }
    }

    /// Compares the server's `state` after the move `ack` with what was predicted for it.
    pub fn reconcile<M: Movement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        ack: impl Into<Ack>,
        state: S,
    ) -> Reconciled<S> {
        let ack = ack.into();
        if ack.is_before(self.acked) {
            return Reconciled::Stale;
        }
        self.confirm(ack.tick);
        let was_predicted = self.acked.tick == ack.tick;
        self.acked = ack;
        if was_predicted && movement.agrees(&self.acked_state, &state) {
            return Reconciled::Confirmed;
        }
        let predicted = std::mem::replace(&mut self.acked_state, state);
        let mut state = self.acked_state.clone();
        for saved in &mut self.saved {
            movement.step(&mut state, &saved.input, StepContext::replay(saved.tick));
            saved.state.clone_from(&state);
        }
        let predicted = was_predicted.then_some(predicted);
        Reconciled::Corrected { replayed: self.saved.len(), predicted }
    }

    pub(crate) fn acked(&self) -> Ack {
        self.acked
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MoveFlags;

    const WALK: MoveFlags = MoveFlags::empty();
    const SPRINT: MoveFlags = MoveFlags::SPRINT;
    /// Every test crosses the counter's wrap.
    const START: Tick = Tick(u32::MAX - 2);

    #[derive(Default)]
    struct Runner {
        replayed: Vec<(Tick, MoveFlags)>,
    }

    impl Movement for Runner {
        type State = i32;
        type Input = MoveFlags;
        fn step(&mut self, metres: &mut i32, flags: &MoveFlags, ctx: StepContext) {
            *metres += if flags.contains(SPRINT) { 10 } else { 1 };
            if ctx.replay {
                self.replayed.push((ctx.tick, *flags));
            }
        }
    }

    fn after(moves: &[MoveFlags]) -> (Runner, Predictor<i32, MoveFlags>) {
        let mut runner = Runner::default();
        let mut predictor = Predictor::new(START, 0);
        for &flags in moves {
            predictor.predict(&mut runner, flags);
        }
        (runner, predictor)
    }

    #[test]
    fn a_correction_replays_only_newer_moves_with_their_flags() {
        let (mut runner, mut predictor) = after(&[WALK, SPRINT, SPRINT, WALK]);
        let outcome = predictor.reconcile(&mut runner, START + 2, 100);
        assert_eq!(outcome, Reconciled::Corrected { replayed: 2, predicted: Some(11) });
        assert_eq!(runner.replayed, [(Tick(0), SPRINT), (Tick(1), WALK)]);
        assert_eq!(*predictor.state(), 111);
    }

    #[test]
    fn repeated_and_reordered_acks_change_nothing() {
        let (mut runner, mut predictor) = after(&[WALK; 5]);
        assert_eq!(predictor.reconcile(&mut runner, START + 4, 4), Reconciled::Confirmed);
        assert_eq!(predictor.reconcile(&mut runner, START + 4, 4), Reconciled::Confirmed);
        assert_eq!(predictor.reconcile(&mut runner, START + 1, -50), Reconciled::Stale);
        assert_eq!((*predictor.state(), predictor.pending().len()), (5, 1));
        assert_eq!(runner.replayed, []);
    }

    #[test]
    fn acks_in_flight_after_a_push_cost_no_second_correction() {
        let (mut runner, mut predictor) = after(&[WALK; 5]);
        predictor.reconcile(&mut runner, START + 1, 21);
        for moves in 2..=5 {
            let outcome = predictor.reconcile(&mut runner, START + moves, 20 + moves as i32);
            assert_eq!(outcome, Reconciled::Confirmed);
        }
    }

    #[test]
    fn a_push_under_an_unchanged_ack_applies_and_an_older_copy_does_not_undo_it() {
        let (mut runner, mut predictor) = after(&[WALK; 3]);
        let before = Ack::new(START + 1, u16::MAX);
        let pushed = Ack::new(START + 1, 0);
        predictor.reconcile(&mut runner, before, 1);
        predictor.reconcile(&mut runner, pushed, 50);
        assert_eq!(predictor.reconcile(&mut runner, before, 1), Reconciled::Stale);
        assert_eq!(*predictor.state(), 52);
    }

    #[test]
    fn a_full_queue_forgets_its_oldest_move_and_is_still_corrected() {
        let mut runner = Runner::default();
        let mut predictor = Predictor::new(START, 0).with_capacity(3);
        for _ in 0..10 {
            predictor.predict(&mut runner, WALK);
        }
        assert_eq!((*predictor.state(), predictor.pending().len()), (10, 3));
        assert_eq!(predictor.reconcile(&mut runner, START + 6, 0), Reconciled::Stale);
        predictor.reconcile(&mut runner, START + 8, 0);
        assert_eq!(*predictor.state(), 2);
    }

    #[test]
    fn an_ack_beyond_every_move_is_adopted() {
        let (mut runner, mut predictor) = after(&[WALK]);
        let outcome = predictor.reconcile(&mut runner, START + 9, 7);
        assert_eq!(outcome, Reconciled::Corrected { replayed: 0, predicted: None });
        assert_eq!(predictor.predict(&mut runner, WALK), START + 10);
        assert_eq!(*predictor.state(), 8);
    }
}
