//! What a player asks for: by the frame as controls, by the tick as a quantised move.

use std::f32::consts::TAU;

use hindsight_net::MoveFlags;
use serde::{Deserialize, Serialize};

use crate::math::Vec3;

/// Changes to the next weapon that is carried.
pub const SWAP_WEAPON: MoveFlags = MoveFlags::CUSTOM_0;
/// Strikes a melee blow.
pub const MELEE: MoveFlags = MoveFlags::CUSTOM_1;
/// A move that holds one of these is a shot, and carries a view.
pub const TRIGGERS: MoveFlags = MoveFlags::FIRE.union(MELEE);

const RADIANS_PER_STEP: f32 = TAU / 65536.0;
/// Just short of straight up, where yaw would lose its meaning.
const MAX_PITCH_STEPS: i16 = 16300;

/// View angles in 1/65536 of a turn. Yaw 0 faces -Z and grows to the left; pitch grows upwards.
///
/// The camera, the move and the shot all use this one quantised value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Aim {
    pub yaw: u16,
    pub pitch: i16,
}

impl Aim {
    pub fn from_radians(yaw: f32, pitch: f32) -> Aim {
        let pitch = libm::roundf(pitch / RADIANS_PER_STEP) as i16;
        Aim {
            yaw: libm::roundf(yaw / RADIANS_PER_STEP) as i64 as u16,
            pitch: pitch.clamp(-MAX_PITCH_STEPS, MAX_PITCH_STEPS),
        }
    }

    pub fn along(direction: Vec3) -> Aim {
        let level = libm::hypotf(direction.x, direction.z);
        Aim::from_radians(
            libm::atan2f(-direction.x, -direction.z),
            libm::atan2f(direction.y, level),
        )
    }

    pub fn yaw_radians(self) -> f32 {
        f32::from(self.yaw) * RADIANS_PER_STEP
    }

    /// Clamped, because a peer may send any 16 bits.
    pub fn pitch_radians(self) -> f32 {
        f32::from(self.pitch.clamp(-MAX_PITCH_STEPS, MAX_PITCH_STEPS)) * RADIANS_PER_STEP
    }

    pub fn direction(self) -> Vec3 {
        let (rise, level) = libm::sincosf(self.pitch_radians());
        self.forward() * level + Vec3::y() * rise
    }

    /// Ahead, along the ground.
    pub fn forward(self) -> Vec3 {
        let (sin, cos) = libm::sincosf(self.yaw_radians());
        Vec3::new(-sin, 0.0, -cos)
    }

    pub fn right(self) -> Vec3 {
        self.forward().cross(&Vec3::y())
    }
}

/// One tick of input for a character and its weapons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MoveInput {
    /// Right and forward, with 127 for fully pushed. A peer may send any values.
    pub stick: [i8; 2],
    pub aim: Aim,
    pub flags: MoveFlags,
}

bitflags::bitflags! {
    /// The buttons for which [`MoveFlags`] has no room.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(transparent)]
    pub struct Extras: u8 {
        /// Opens a door, or boards or leaves a vehicle.
        const USE = 1;
        const GRENADE = 1 << 1;
    }
}

/// One tick of input, as predicted, saved, sent and replayed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlayerInput {
    pub walking: MoveInput,
    pub extras: Extras,
}

impl From<MoveInput> for PlayerInput {
    fn from(walking: MoveInput) -> PlayerInput {
        PlayerInput { walking, extras: Extras::empty() }
    }
}

/// What a person, a bot or a script holds during one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// Right and forward, each from -1 to 1.
    pub stick: [f32; 2],
    pub aim: Aim,
    pub held: MoveFlags,
    pub extras: Extras,
    /// Pressed in this frame.
    pub action: Option<Action>,
}

/// Something that the server alone may do for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Takes the item that the HUD names as within reach.
    PickUp,
    UseHealthPack,
    /// Drops the weapon in hand if it was picked up, or else a health pack.
    Drop,
    SkipKillCam,
}
