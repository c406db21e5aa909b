//! A player that never stops running and firing. The game's bot takes cover and finds routes,
//! which is less work for a server and far more for the benchmark.

use std::time::Duration;

use hindsight_game::client::GameClient;
use hindsight_game::input::{Aim, Controls};
use hindsight_game::math::Vec3;
use hindsight_net::MoveFlags;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

const BETWEEN_SHOTS: Duration = Duration::from_millis(400);
/// How far beside the chest it may aim, in metres. Most shots miss narrowly, so most players live.
const WOBBLE: f32 = 1.0;
/// The share of the remaining turn that is made in a frame.
const TURN_EAGERNESS: f32 = 0.25;

pub struct Fighter {
    pub client: GameClient,
    dice: Pcg32,
    heading: Vec3,
    gaze: Vec3,
    wobble: Vec3,
    next_shot: Duration,
}

impl Fighter {
    pub fn new(client: GameClient, seed: u64) -> Fighter {
        let (dice, gaze) = (Pcg32::seed_from_u64(seed), Vec3::z());
        Fighter { client, dice, heading: gaze, gaze, wobble: gaze, next_shot: Duration::ZERO }
    }

    /// One frame, of sixty a second.
    pub fn play(&mut self, now: Duration) {
        let Some(frame) = self.client.draw(now) else { return };
        let (dice, eye) = (&mut self.dice, frame.camera.eye);
        if dice.random_ratio(1, 60) {
            self.heading = Aim { yaw: dice.random(), pitch: 0 }.forward();
        }
        let nearest = (frame.characters.iter().filter(|other| other.alive))
            .map(|other| other.stance.root + Vec3::y() * 1.25 - eye)
            .min_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()));
        let wanted = (nearest.unwrap_or(self.heading) + self.wobble).try_normalize(1e-3);
        self.gaze = self.gaze.lerp(&wanted.unwrap_or(self.heading), TURN_EAGERNESS);

        let mut held = MoveFlags::empty();
        held.set(MoveFlags::JUMP, dice.random_ratio(1, 300));
        if now >= self.next_shot {
            held |= MoveFlags::FIRE;
            self.next_shot = now + BETWEEN_SHOTS.mul_f32(dice.random_range(0.5..1.5));
            self.wobble = Vec3::from_fn(|_, _| dice.random_range(-WOBBLE..WOBBLE));
        }
        let aim = Aim::along(self.gaze);
        let stick = [aim.right(), aim.forward()].map(|axis| self.heading.dot(&axis));
        self.client.control(&Controls { stick, aim, held, action: None });
    }
}
