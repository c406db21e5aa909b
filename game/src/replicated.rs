//! The types that cross the network. [`crate::rules`] says who gets each.

use hindsight_net::{EntityId, Interpolate, Moment, Tick, TickRate};
use serde::{Deserialize, Serialize};

use crate::item::ItemKind;
use crate::math::{Ray, Vec3};
use crate::movement::Tuning;
use crate::player::PlayerId;
use crate::weapon::{Weapon, WeaponKind};

/// What a client is told in the handshake, and again for each level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Welcome {
    pub tuning: Tuning,
    pub has_spread: bool,
    pub allows_debug_draw: bool,
    pub level_fingerprint: u64,
    pub rig_fingerprint: u64,
}

impl Welcome {
    pub fn to_bytes(&self) -> Vec<u8> {
        bincode::serde::encode_to_vec(self, bincode::config::standard())
            .expect("plain numbers encode")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Welcome> {
        let config = bincode::config::standard().with_limit::<1024>();
        let (welcome, used): (Welcome, _) =
            bincode::serde::decode_from_slice(bytes, config).ok()?;
        (used == bytes.len() && welcome.tuning.validate().is_ok()).then_some(welcome)
    }
}

/// Whose character an entity is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Character(pub PlayerId);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health(pub u16);

impl Health {
    pub const FULL: Health = Health(100);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    pub health_packs: u8,
}

impl Inventory {
    pub const MAX_HEALTH_PACKS: u8 = 2;
}

/// On a character while it is dead.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dead {
    pub killer: Option<PlayerId>,
    pub respawn_at: Tick,
}

/// A player's line on the scoreboard is an entity of its own, which interests everyone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub player: PlayerId,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub kills: u16,
    pub deaths: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ping {
    pub ms: u16,
}

/// On an item while it lies in the world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pickup {
    pub kind: ItemKind,
    pub position: Vec3,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DoorState {
    /// Into the level's doors.
    pub index: u8,
    /// From 0, shut, to 1.
    pub open: f32,
}

impl Interpolate for DoorState {
    fn interpolate(&self, next: &DoorState, fraction: f32) -> DoorState {
        DoorState { open: self.open.interpolate(&next.open, fraction), ..*self }
    }
}

/// A projectile's whole flight follows from its launch, so it is sent once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rocket {
    pub owner: PlayerId,
    pub shot: Tick,
    pub weapon: WeaponKind,
    pub path: Ray,
    /// The time at which its owner was drawing everyone else.
    pub launched: Moment,
}

impl Rocket {
    pub fn distance_at(&self, time: Moment, rate: TickRate) -> f32 {
        time.since(self.launched) as f32
            * rate.dt_seconds()
            * Weapon::of(self.weapon).projectile_speed().unwrap_or(0.0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MatchPhase {
    #[default]
    WarmUp,
    Countdown,
    Play,
    Results,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub phase: MatchPhase,
    pub ends_at: Option<Tick>,
    pub round: u32,
    pub score_limit: u16,
}

/// The names of those who watch, on the match's entity. `net` sends only what changes in the list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spectators(pub Vec<String>);

impl Spectators {
    /// With the longest names, a quarter of the largest value.
    pub const MAX_LISTED: usize = 250;
}

/// The reload also rides as a flag in the move `on`, which is what times it. This call makes sure
/// that it still happens if that move is lost for good.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Reload {
    pub on: Tick,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PickUp(pub EntityId);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct UseHealthPack;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct DropItem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShotEnd {
    Air,
    Level,
    Character,
}

/// Somebody else's shot. There are hundreds a second in a crowd, so it takes seven bytes. It tells
/// of the first pellet only: the others follow from the weapon's pattern.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fired {
    /// The weapon's index, above two bits for the end.
    weapon_and_end: u8,
    /// The low 16 bits of each coordinate of the end.
    point: [[u8; 2]; 3],
}

impl Fired {
    const STEPS_PER_METRE: f32 = 40.0;

    pub fn new(weapon: WeaponKind, end: ShotEnd, point: Vec3) -> Fired {
        Fired {
            weapon_and_end: weapon.index() << 2 | end as u8,
            point: Fired::steps(point).map(|steps| (steps as u16).to_le_bytes()),
        }
    }

    pub fn weapon(&self) -> WeaponKind {
        WeaponKind::from_index(self.weapon_and_end >> 2).unwrap_or_default()
    }

    pub fn end(&self) -> ShotEnd {
        let ends = [ShotEnd::Level, ShotEnd::Character];
        ends.into_iter().find(|&end| end as u8 == self.weapon_and_end & 3).unwrap_or(ShotEnd::Air)
    }

    /// Right if `shooter` is within 800 m of it.
    pub fn point(&self, shooter: Vec3) -> Vec3 {
        let near = Fired::steps(shooter);
        Vec3::from_fn(|axis, _| {
            let apart = u16::from_le_bytes(self.point[axis]).wrapping_sub(near[axis] as u16) as i16;
            near[axis].wrapping_add(apart.into()) as f32 / Fired::STEPS_PER_METRE
        })
    }

    fn steps(point: Vec3) -> [i32; 3] {
        point.map(|metres| (metres * Fired::STEPS_PER_METRE).round() as i32).into()
    }
}

/// A rocket or a grenade. Its owner has predicted that.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Exploded {
    pub owner: PlayerId,
    pub at: Vec3,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct HitConfirmed {
    pub damage: u16,
    pub head: bool,
    pub killed: bool,
}

/// The move fired, but its view was unusable. Any other refused shot is cancelled as a step event.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ShotRefused(pub Tick);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hurt {
    pub from: Vec3,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Killed {
    pub killer: Option<PlayerId>,
    pub victim: PlayerId,
    pub weapon: WeaponKind,
    pub head: bool,
}

#[cfg(feature = "debug-draw")]
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WantDebugTraces(pub bool);

#[cfg(feature = "debug-draw")]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DebugTrace {
    /// Each candidate as it was on the server, and as it was rewound.
    pub stances: Vec<[crate::character::Stance; 2]>,
    pub trace: [Vec3; 2],
    pub hit: Option<crate::math::Capsule>,
}
