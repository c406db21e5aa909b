//! What a move met as its client drew it. Since format 3.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Encounters {
    /// The buttons beyond the move's flags: 1 is use, and 2 throws a grenade.
    pub extras: u8,
    /// Each one's direction, in 1/65536 of a turn, its distance in millimetres, and whether it yields.
    pub barriers: Vec<(u16, u16, bool)>,
    /// Along x and z.
    pub push_mm_per_s: [i16; 2],
    /// Each door that is near and not shut: its index, and its opening up to 255.
    pub doors: Vec<(u8, u8)>,
    /// Each rocket that meets a character: its place among the player's own, and after how many metres.
    pub rocket_hits: Vec<(u8, f32)>,
    pub vehicle_taken: Option<Vehicle>,
    /// The player gets on the vehicle that it predicts.
    pub boards: bool,
    /// Right and throttle.
    pub handlebars: [i8; 2],
    /// For a rocket's launch, in [steps](super::STEPS_PER_TICK): from its frame to its move's tick.
    pub shot_age: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vehicle {
    pub index: u8,
    pub position: [f32; 3],
    pub velocity: [f32; 3],
    pub yaw: u16,
    pub is_grounded: bool,
    pub is_parked: bool,
    pub ticks_empty: u16,
}
