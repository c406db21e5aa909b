//! Predict, correct, replay and assert, with no network.

use hindsight_net::{MoveFlags, Movement, Predictor, StepContext, Tick, check_replay};

struct Runner;

impl Movement for Runner {
    type State = i32;
    type Input = MoveFlags;
    fn step(&mut self, metres: &mut i32, flags: &MoveFlags, _: StepContext) {
        *metres += if flags.contains(MoveFlags::SPRINT) { 2 } else { 1 };
    }
}

fn main() {
    let moves = [MoveFlags::empty(), MoveFlags::SPRINT, MoveFlags::SPRINT];
    let mut predictor = Predictor::new(Tick(0), 0);
    for flags in moves {
        predictor.predict(&mut Runner, flags);
    }
    assert_eq!(*predictor.state(), 5);

    // The server says that the first move ended at 10, so both sprints run again from there.
    predictor.reconcile(&mut Runner, Tick(1), 10);
    assert_eq!(*predictor.state(), 14);
    assert_eq!(check_replay(&mut Runner, 0, moves), Ok(5));
}
