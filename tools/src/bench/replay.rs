//! A client that roams a level and is corrected, thirty moves back, as often as it is asked.

use std::sync::Arc;

use hindsight_game::input::{Aim, MoveInput};
use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use hindsight_game::movement::Motion;
use hindsight_game::player::{Physics, PlayerState};
use hindsight_net::{MoveFlags, Predictor, Reconciled, Tick};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

pub const SAVED_MOVES: u32 = 30;
/// After this many stretches it restarts at a random point, so that the whole level is covered.
const STRETCHES_A_VISIT: u32 = 20;

pub struct ReplayClient {
    physics: Physics,
    predictor: Predictor<PlayerState, MoveInput>,
    rng: Pcg32,
    stretches: u32,
}

impl ReplayClient {
    pub fn new(level: Arc<Level>) -> ReplayClient {
        let (tuning, rate) = Default::default();
        ReplayClient {
            physics: Physics { level, tuning, rate, has_spread: false },
            predictor: Predictor::new(Tick(0), PlayerState::default()),
            rng: Pcg32::seed_from_u64(1),
            stretches: 0,
        }
    }

    /// Predicts thirty more moves: a run one way, perhaps sprinting, crouched or with a jump.
    pub fn run_on(&mut self) {
        let rng = &mut self.rng;
        let mut start = *self.predictor.state();
        if self.stretches.is_multiple_of(STRETCHES_A_VISIT) {
            start.motion = Motion::standing_at(self.physics.level.paths().random_point(rng));
            start.alive = true;
        }
        self.stretches += 1;
        self.predictor = Predictor::new(self.predictor.tick(), start);
        let flags = MoveFlags::from_bits_retain(rng.random::<u8>() & rng.random::<u8>());
        let input = MoveInput { stick: [0, 127], aim: Aim { yaw: rng.random(), pitch: 0 }, flags };
        (0..=SAVED_MOVES).for_each(|_| _ = self.predictor.predict(&mut self.physics, input));
    }

    /// Applies a correction from just before those moves, and returns how many moves were replayed.
    pub fn correct(&mut self) -> usize {
        let acked = self.predictor.tick() - SAVED_MOVES;
        let Some(mut state) = self.predictor.state_at(acked).copied() else { return 0 };
        state.motion.velocity += Vec3::x() * 0.1;
        match self.predictor.reconcile(&mut self.physics, acked, state) {
            Reconciled::Corrected { replayed, .. } => replayed,
            _ => 0,
        }
    }
}
