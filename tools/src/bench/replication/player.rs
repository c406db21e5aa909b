//! A player of the `game` workload, who runs over hills, stops, jumps and fires.

use rand::Rng;
use rand_pcg::Pcg64Mcg;

use super::heading::{dot, running_velocity, turn_back};
use super::state::{Character, Gear, TICK_RATE};

const TICK_S: f32 = 1.0 / TICK_RATE as f32;
const ACCELERATION_M_S2: f32 = 50.0;
const GRAVITY_M_S2: f32 = 16.0;
const JUMP_M_S: f32 = 6.0;
const TICKS_BETWEEN_JUMPS: u32 = 4 * TICK_RATE;
const TICKS_BETWEEN_SHOTS: u32 = TICK_RATE / 4;
const MAGAZINE: u8 = 30;
/// A bit of a character's flags.
pub const IN_AIR: u8 = 1;

#[derive(Default)]
pub struct Player {
    /// The velocity that it accelerates to.
    wanted: [f32; 3],
    is_in_air: bool,
}

impl Player {
    pub fn step(&mut self, character: &mut Character, gear: &mut Gear, rng: &mut Pcg64Mcg) {
        if rng.random_ratio(1, TICK_RATE) {
            self.wanted = if rng.random_ratio(1, 4) { [0.0; 3] } else { running_velocity(rng) };
        }
        turn_back(character.position, &mut self.wanted);
        if !self.is_in_air && rng.random_ratio(1, TICKS_BETWEEN_JUMPS) {
            self.is_in_air = true;
            character.velocity[1] = JUMP_M_S;
        }
        self.advance(character);
        character.flags = character.flags & !IN_AIR | if self.is_in_air { IN_AIR } else { 0 };

        let is_resting = self.wanted == [0.0; 3];
        gear.stamina = gear.stamina.saturating_add_signed(if is_resting { 3 } else { -1 });
        if rng.random_ratio(1, TICKS_BETWEEN_SHOTS) {
            gear.ammo = gear.ammo.checked_sub(1).unwrap_or(MAGAZINE);
        }
    }

    fn advance(&mut self, Character { position: [x, y, z], velocity, .. }: &mut Character) {
        if self.is_in_air {
            velocity[1] -= GRAVITY_M_S2 * TICK_S;
        } else {
            let gap = [self.wanted[0] - velocity[0], 0.0, self.wanted[2] - velocity[2]];
            let share = (ACCELERATION_M_S2 * TICK_S / dot(gap, gap).sqrt()).min(1.0);
            *velocity = [0, 1, 2].map(|axis| velocity[axis] + gap[axis] * share);
        }
        *x += velocity[0] * TICK_S;
        *z += velocity[2] * TICK_S;
        let ground = ground_height(*x, *z);
        self.is_in_air &= *y + velocity[1] * TICK_S > ground;
        if self.is_in_air {
            *y += velocity[1] * TICK_S;
        } else {
            velocity[1] = (ground - *y) / TICK_S;
            *y = ground;
        }
    }
}

/// Hills 6 m high and about 50 m apart, with mounds on them.
pub fn ground_height(x: f32, z: f32) -> f32 {
    3.0 * wave(x / 47.0) * wave(z / 53.0) + 0.3 * wave((x + z) / 13.0)
}

/// Close to the sine of this many turns, from two parabolas.
fn wave(turns: f32) -> f32 {
    let part = turns - turns.round();
    8.0 * part * (1.0 - 2.0 * part.abs())
}
