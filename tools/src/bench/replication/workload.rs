//! The replication workloads: N characters, each seen by all of N clients.
//!
//! They need no trigonometry, so one seed gives the same bits everywhere.

use std::f32::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::heading::{ROAMING_RADIUS_M, point_in_disc, running_velocity, turn_back};
use super::player::{Player, ground_height};
use super::state::{Character, Gear, Rocket, State, TICK_RATE, wrap_angle};

const YAW_RAD_PER_TICK: f32 = 1.0_f32.to_radians();
const PITCH_RAD_PER_TICK: f32 = 0.2_f32.to_radians();
/// The view turns back once it is this far from level.
const PITCH_LIMIT_RAD: f32 = 45.0_f32.to_radians();
const TICKS_BETWEEN_STATUS_CHANGES: u32 = 10 * TICK_RATE;
const TICKS_BETWEEN_ROCKETS: u32 = 10 * TICK_RATE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// Running over level ground, with no loss
    Flat,
    /// Hills, jumps and stops, private state, rockets that come and go, and 2% loss
    Game,
}

impl Kind {
    /// Of datagrams, each way.
    pub fn loss(self) -> f64 {
        match self {
            Kind::Flat => 0.0,
            Kind::Game => 0.02,
        }
    }

    /// How far behind a client may be. With loss, there is time for a reliable channel to resend a few times.
    pub fn max_age_ticks(self) -> usize {
        match self {
            Kind::Flat => 0,
            Kind::Game => 90,
        }
    }
}

/// How many ticks old the newest acknowledged snapshot of `client` is when the server builds the
/// next one. Ages are spread evenly from 2 to 12 over the clients.
pub fn ack_age_ticks(client: usize, clients: usize) -> usize {
    2 + client * 11 / clients
}

/// Characters that run at 6 m/s and change heading about once a second, while their view turns by about
/// 1° of yaw and 0.2° of pitch a tick.
pub struct Workload {
    kind: Kind,
    rng: Pcg64Mcg,
    state: State,
    /// Yaw and pitch of each character.
    turns: Vec<[Turn; 2]>,
    players: Vec<Player>,
    /// For each of the state's rockets.
    ticks_to_fly: Vec<u32>,
    next_rocket: u16,
}

impl Workload {
    pub fn new(kind: Kind, count: usize, seed: u64) -> Self {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let turns = (0..count)
            .map(|_| [YAW_RAD_PER_TICK, PITCH_RAD_PER_TICK].map(|rate| Turn::new(rate, &mut rng)))
            .collect();
        let characters = (0..count)
            .map(|_| Character {
                position: point_in_disc(&mut rng).map(|unit| unit * ROAMING_RADIUS_M),
                velocity: running_velocity(&mut rng),
                yaw: rng.random_range(-0.5..0.5) * TAU,
                pitch: rng.random_range(-0.5..0.5) * PITCH_LIMIT_RAD,
                flags: rng.random(),
                health: rng.random_range(1..=100),
            })
            .collect();
        let mut state = State { characters, ..State::default() };
        let mut players = Vec::new();
        if kind == Kind::Game {
            for Character { position: [x, y, z], .. } in &mut state.characters {
                *y = ground_height(*x, *z);
                state.gear.push(Gear { ammo: 0, stamina: u8::MAX });
                players.push(Player::default());
            }
        }
        Self { kind, rng, state, turns, players, ticks_to_fly: Vec::new(), next_rocket: 0 }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// Advances everything by one tick.
    pub fn step(&mut self) {
        let (rng, State { characters, gear, .. }) = (&mut self.rng, &mut self.state);
        for (index, (character, [yaw, pitch])) in
            characters.iter_mut().zip(&mut self.turns).enumerate()
        {
            match self.kind {
                Kind::Flat => run(character, rng),
                Kind::Game => self.players[index].step(character, &mut gear[index], rng),
            }
            character.yaw = wrap_angle(character.yaw + yaw.step(rng));
            if character.pitch.abs() > PITCH_LIMIT_RAD {
                pitch.wanted = pitch.wanted.copysign(-character.pitch);
            }
            character.pitch += pitch.step(rng);
            // These changes are rare enough to cost almost nothing, but they catch a library that
            // never sends them again.
            if rng.random_ratio(1, TICKS_BETWEEN_STATUS_CHANGES) {
                character.flags ^= 1 << rng.random_range(0..u8::BITS);
                character.health = rng.random_range(1..=100);
            }
        }
        if self.kind == Kind::Game {
            self.step_rockets();
        }
    }

    /// Each flies for one to three seconds.
    fn step_rockets(&mut self) {
        let State { characters, rockets, launched, landed, .. } = &mut self.state;
        self.ticks_to_fly.iter_mut().for_each(|ticks| *ticks -= 1);
        let mut ticks = self.ticks_to_fly.iter();
        *landed = rockets.extract_if(.., |_| ticks.next() == Some(&0)).map(|it| it.id).collect();
        self.ticks_to_fly.retain(|&ticks| ticks > 0);
        launched.clear();
        for character in characters {
            if self.rng.random_ratio(1, TICKS_BETWEEN_ROCKETS) {
                self.next_rocket = self.next_rocket.wrapping_add(1);
                launched.push(Rocket {
                    id: self.next_rocket,
                    origin_mm: character.quantise().position_mm,
                    velocity_cm_s: [(); 3].map(|()| self.rng.random_range(-2000..=2000)),
                });
                self.ticks_to_fly.push(self.rng.random_range(TICK_RATE..=3 * TICK_RATE));
            }
        }
        rockets.extend(&*launched);
    }
}

/// One view angle's rate, in radians a tick. It eases towards a rate that is drawn anew about once
/// a second, because a constant one would flatter any coder that extrapolates.
struct Turn {
    typical: f32,
    wanted: f32,
    rate: f32,
}

impl Turn {
    /// The share of the gap to the wanted rate that one tick closes.
    const EASING: f32 = 0.2;

    fn new(typical: f32, rng: &mut Pcg64Mcg) -> Self {
        let rate = Self::draw(typical, rng);
        Self { typical, wanted: rate, rate }
    }

    fn draw(typical: f32, rng: &mut Pcg64Mcg) -> f32 {
        let sign = if rng.random() { 1.0 } else { -1.0 };
        sign * typical * rng.random_range(0.6..1.5)
    }

    fn step(&mut self, rng: &mut Pcg64Mcg) -> f32 {
        if rng.random_ratio(1, TICK_RATE) {
            self.wanted = Self::draw(self.typical, rng);
        }
        self.rate += (self.wanted - self.rate) * Self::EASING;
        self.rate
    }
}

fn run(Character { position, velocity, .. }: &mut Character, rng: &mut Pcg64Mcg) {
    if rng.random_ratio(1, TICK_RATE) {
        *velocity = running_velocity(rng);
    }
    turn_back(*position, velocity);
    for (m, m_s) in position.iter_mut().zip(velocity) {
        *m += *m_s / TICK_RATE as f32;
    }
}

#[cfg(test)]
mod tests {
    use super::super::heading::dot;
    use super::super::player::IN_AIR;
    use super::*;

    #[test]
    fn characters_move_as_described() {
        let characters = 32;
        let seconds = 60;
        let mut workload = Workload::new(Kind::Flat, characters, 1);
        let mut headings = 0.0;
        let mut yaw = 0.0;
        let mut pitch = 0.0;
        for _ in 0..seconds * TICK_RATE {
            let before = workload.state.characters.clone();
            workload.step();
            for (old, new) in before.iter().zip(&workload.state.characters) {
                let step = [0, 1, 2].map(|axis| new.position[axis] - old.position[axis]);
                assert!((dot(step, step).sqrt() - 0.1).abs() < 1e-4, "{old:?} to {new:?}");
                assert!(dot(new.position, new.position).sqrt() < 101.0, "{new:?}");
                assert!(new.pitch.abs().to_degrees() < 50.0, "{new:?}");
                headings += f32::from(old.velocity != new.velocity);
                yaw += wrap_angle(new.yaw - old.yaw).abs().to_degrees();
                pitch += (new.pitch - old.pitch).abs().to_degrees();
            }
        }
        let samples = characters as f32 * (seconds * TICK_RATE) as f32;
        for (total, mean) in [(headings, 1.0 / 60.0), (yaw, 1.0), (pitch, 0.2)] {
            assert!((total / samples / mean - 1.0).abs() < 0.1, "{} for {mean}", total / samples);
        }
    }

    #[test]
    fn the_seed_decides_the_run() {
        let after_a_second = |seed| {
            let mut workload = Workload::new(Kind::Game, 4, seed);
            (0..TICK_RATE).for_each(|_| workload.step());
            workload.state
        };
        assert_eq!(after_a_second(1), after_a_second(1));
        assert_ne!(after_a_second(1), after_a_second(2));
    }

    #[test]
    fn every_ack_age_from_2_to_12_occurs() {
        for clients in [16, 64, 128] {
            let mut ages: Vec<_> = (0..clients).map(|each| ack_age_ticks(each, clients)).collect();
            ages.dedup();
            assert_eq!(ages, Vec::from_iter(2..=12));
        }
    }

    #[test]
    fn the_game_has_hills_stops_jumps_and_rockets() {
        let (count, ticks) = (32, 60 * TICK_RATE);
        let mut workload = Workload::new(Kind::Game, count, 1);
        let mut totals = [0; 5];
        for _ in 0..ticks {
            workload.step();
            let [standing, in_air, climbing, flying, ended] = &mut totals;
            for Character { position: [x, y, z], velocity, flags, .. } in &workload.state.characters
            {
                assert!(*y >= ground_height(*x, *z) && dot(*velocity, *velocity) < 400.0);
                *standing += usize::from(dot(*velocity, *velocity) < 1e-6);
                *in_air += usize::from(flags & IN_AIR != 0);
                *climbing += usize::from(flags & IN_AIR == 0 && velocity[1].abs() > 0.3);
            }
            *flying += workload.state.rockets.len();
            *ended += workload.state.landed.len();
        }
        let shares = totals.map(|total| total as f32 / (count as f32 * ticks as f32));
        for (share, about) in shares.into_iter().zip([0.19, 0.15, 0.53, 0.2, 1.0 / 600.0]) {
            assert!((share / about - 1.0).abs() < 0.25, "{shares:?}");
        }
    }
}
