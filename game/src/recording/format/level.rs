//! The level, whole, so that a recording needs no other file.

use serde::{Deserialize, Serialize};

use super::codec::{decode, decode_lengthened, encode};
use super::{Content, Kind};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub surfaces: Vec<Surface>,
    pub movers: Vec<Mover>,
    /// The feet and the yaw.
    pub spawns: Vec<([f32; 3], f32)>,
    /// 0 is a health pack and 1 ammunition. A weapon is 1 more than its index.
    pub item_spots: Vec<(u8, [f32; 3])>,
    /// Since format 3. This and the next are stored after the rest.
    #[serde(skip)]
    pub doors: Vec<Door>,
    /// The place and the yaw.
    #[serde(skip)]
    pub vehicle_spots: Vec<([f32; 3], f32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Door {
    pub surfaces: Vec<Surface>,
    pub slide: [f32; 3],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    pub colour: [u8; 3],
    pub triangles: Vec<[[f32; 3]; 3]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mover {
    pub name: String,
    pub surfaces: Vec<Surface>,
    pub reach: [f32; 3],
    pub period_seconds: u16,
}

impl Content for Level {
    const KIND: Kind = Kind::LEVEL;

    fn pack(self) -> Vec<Vec<u8>> {
        vec![encode(&self), encode(&(self.doors, self.vehicle_spots))]
    }

    fn unpack(bytes: &[u8]) -> Result<Level, String> {
        let (level, (doors, vehicle_spots)) = decode_lengthened(bytes)?;
        Ok(Level { doors, vehicle_spots, ..level })
    }
}

/// The server went to another level, which is in the next record. Since format 3.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LevelChange {
    /// The first tick on that level, counted from the header's `start_tick`.
    pub tick: u32,
    /// As in the header.
    pub movers: Vec<String>,
}

impl Content for LevelChange {
    const KIND: Kind = Kind::LEVEL_CHANGE;

    fn pack(self) -> Vec<Vec<u8>> {
        vec![encode(&self)]
    }

    fn unpack(bytes: &[u8]) -> Result<LevelChange, String> {
        decode(bytes)
    }
}
