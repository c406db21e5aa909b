//! A client that runs and fights constantly, with every weapon. It predicts and sends exactly as the game's client
//! does, but builds no frames and finds no routes, which would cost far more than the server being
//! timed.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hindsight_game::character::Rig;
use hindsight_game::client::NetClient;
use hindsight_game::input::{Aim, Extras, MELEE, MoveInput, PlayerInput, SWAP_WEAPON};
use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use hindsight_game::player::{Body, Physics};
use hindsight_game::predicted::Stepper;
use hindsight_game::rules::{GAME_VERSION, content_fingerprint, rules};
use hindsight_game::weapon::WeaponKind;
use hindsight_net::transport::Transport;
use hindsight_net::{ClientConfig, EntityId, MoveFlags};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

const BETWEEN_SHOTS: Duration = Duration::from_millis(400);
/// What its attacks are, in turn. It throws a grenade now and then besides.
const ATTACKS: [(WeaponKind, usize); 4] = [
    (WeaponKind::Rifle, 17),
    (WeaponKind::Launcher, 1),
    (WeaponKind::Shotgun, 1),
    (WeaponKind::Melee, 1),
];
const TICKS_BETWEEN_GRENADES: u32 = 20 * 60;
/// How far beside the chest it may aim, in metres. Most shots miss narrowly, so most players live.
const MAX_AIM_ERROR: f32 = 1.0;
/// The share of the remaining turn that is made in a frame.
const TURN_SHARE: f32 = 0.25;

pub struct Fighter {
    pub client: NetClient,
    /// How many characters it had when it last looked for a target.
    pub characters_seen: usize,
    physics: Physics,
    rig: Arc<Rig>,
    rng: Pcg32,
    target: Option<EntityId>,
    heading: Vec3,
    aim_direction: Vec3,
    aim_error: Vec3,
    next_shot: Duration,
    /// It starts anywhere in the turn, so that the fighters do not all change weapon together.
    attacks_made: usize,
}

impl Fighter {
    /// The server must have the default tuning and tick rate.
    pub fn new(
        transport: impl Transport + Send + 'static,
        server: SocketAddr,
        level: Arc<Level>,
        rig: &Arc<Rig>,
        seed: u64,
    ) -> Fighter {
        let mut config = ClientConfig::new(rules());
        config.version = GAME_VERSION;
        config.level = content_fingerprint(&level, rig);
        let (tuning, rate) = Default::default();
        Fighter {
            client: NetClient::new(transport, server, config),
            characters_seen: 0,
            physics: Physics { level, tuning, rate, has_spread: true },
            rig: rig.clone(),
            rng: Pcg32::seed_from_u64(seed),
            target: None,
            heading: Vec3::z(),
            aim_direction: Vec3::z(),
            aim_error: Vec3::zeros(),
            next_shot: Duration::ZERO,
            attacks_made: seed as usize,
        }
    }

    /// One frame, of sixty a second.
    pub fn play(&mut self, now: Duration) {
        self.client.receive(now, &mut Stepper { physics: &self.physics, rig: &self.rig });
        while let Some((due, &state)) = self.client.due_move().zip(self.client.state()) {
            let eye = self.physics.eye(&state, due.tick);
            let mut input = self.steer(eye);
            let weapon = self.next_weapon();
            let trigger = if weapon == WeaponKind::Melee { MELEE } else { MoveFlags::FIRE };
            let would_use = { state.arms }.step(trigger, due.tick, self.physics.rate);
            let fires =
                state.alive && would_use == Some(weapon) && due.is_newest && now >= self.next_shot;
            let must_swap = state.arms.rounds_of(weapon).is_some() && state.arms.weapon() != weapon;
            input.flags.set(trigger, fires);
            // A swap takes a press, so the key is let go between two.
            input.flags.set(SWAP_WEAPON, must_swap && due.tick.0.is_multiple_of(2));
            let mut extras = Extras::empty();
            extras.set(Extras::GRENADE, self.rng.random_ratio(1, TICKS_BETWEEN_GRENADES));
            let view = self.client.view().filter(|_| fires);
            let mut stepper = Stepper { physics: &self.physics, rig: &self.rig };
            self.client.predict(&mut stepper, PlayerInput { walking: input, extras }, view);
            if fires {
                self.attacks_made += 1;
                self.next_shot = now + BETWEEN_SHOTS.mul_f32(self.rng.random_range(0.5..1.5));
                self.pick_target(eye);
            }
        }
        self.client.send();
    }

    fn next_weapon(&self) -> WeaponKind {
        let turn =
            ATTACKS.into_iter().flat_map(|(weapon, count)| std::iter::repeat_n(weapon, count));
        turn.clone().nth(self.attacks_made % turn.count()).unwrap_or_default()
    }

    fn steer(&mut self, eye: Vec3) -> MoveInput {
        if self.rng.random_ratio(1, 60) {
            self.heading = Aim { yaw: self.rng.random(), pitch: 0 }.forward();
        }
        let drawn = self.target.and_then(|target| self.client.interpolated::<Body>(target));
        let chest = drawn.map(|body| body.stance.root + Vec3::y() * 1.25 + self.aim_error);
        let wanted = chest.and_then(|chest| (chest - eye).try_normalize(1e-3));
        self.aim_direction = self.aim_direction.lerp(&wanted.unwrap_or(self.heading), TURN_SHARE);

        let aim = Aim::along(self.aim_direction);
        let mut flags = MoveFlags::empty();
        let stick = [aim.right(), aim.forward()].map(|way| (self.heading.dot(&way) * 127.0) as i8);
        flags.set(MoveFlags::JUMP, self.rng.random_ratio(1, 300));
        MoveInput { stick, aim, flags }
    }

    fn pick_target(&mut self, eye: Vec3) {
        let client = &self.client;
        let others: Vec<_> =
            client.entities().filter_map(|it| Some((it, client.get::<Body>(it)?))).collect();
        let distance = |body: &Body| (body.stance.root - eye).norm_squared();
        let living = others.iter().filter(|(_, body)| body.alive);
        let nearest = living.min_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1)));
        self.target = nearest.map(|(entity, _)| *entity);
        self.characters_seen = others.len();
        self.aim_error = Vec3::from_fn(|_, _| self.rng.random_range(-MAX_AIM_ERROR..MAX_AIM_ERROR));
    }
}
