//! What a level is made of, as recordings store it, and the limits on it.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{Door, LevelFault, MAX_DOORS, Mover};
use crate::item::ItemKind;
use crate::math::Vec3;
use crate::texture::{MAX_TEXTURES, Texture, TextureIndex, Uv};

pub const MAX_TRIANGLES: usize = 1_000_000;
/// In metres from the origin along any axis. Up to here an `f32` holds half a millimetre.
pub const MAX_COORDINATE: f32 = 8000.0;
pub const MAX_MOVERS: usize = 8;
pub const MAX_VEHICLES: usize = 32;
/// For spawn points, and again for item spots.
pub const MAX_MARKERS: usize = 4096;

/// Triangles of one material.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    pub triangles: Vec<[Vec3; 3]>,
    /// sRGB. It multiplies any texture.
    pub colour: [u8; 3],
    /// With a place on it for each corner of each triangle.
    #[serde(default)]
    pub texture: Option<(TextureIndex, Vec<[Uv; 3]>)>,
}

impl Surface {
    /// With no texture.
    pub fn plain(triangles: Vec<[Vec3; 3]>, colour: [u8; 3]) -> Surface {
        Surface { triangles, colour, texture: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spawn {
    pub feet: Vec3,
    /// Radians; 0 faces -Z and it grows to the left.
    pub yaw: f32,
}

impl Spawn {
    pub(super) fn facing(feet: Vec3, target: Vec3) -> Spawn {
        Spawn { feet, yaw: libm::atan2f(feet.x - target.x, feet.z - target.z) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LevelSource {
    pub surfaces: Vec<Surface>,
    pub movers: Vec<Mover>,
    /// If there are none, they are found when the level is built.
    pub spawns: Vec<Spawn>,
    pub item_spots: Vec<(ItemKind, Vec3)>,
    #[serde(default)]
    pub doors: Vec<Door>,
    #[serde(default)]
    pub vehicle_spots: Vec<Spawn>,
    #[serde(default)]
    pub textures: Vec<Texture>,
}

pub(super) fn triangles(surfaces: &[Surface]) -> impl Iterator<Item = [Vec3; 3]> {
    surfaces.iter().flat_map(|surface| surface.triangles.iter().copied())
}

impl LevelSource {
    pub(super) fn validate(&self) -> Result<(), LevelFault> {
        let all_triangles = || {
            let moving = self.movers.iter().flat_map(|mover| triangles(&mover.surfaces));
            let sliding = self.doors.iter().flat_map(|door| triangles(&door.surfaces));
            triangles(&self.surfaces).chain(moving).chain(sliding)
        };
        for (what, count, limit) in [
            ("triangles", all_triangles().count(), MAX_TRIANGLES),
            ("movers", self.movers.len(), MAX_MOVERS),
            ("doors", self.doors.len(), MAX_DOORS),
            ("vehicles", self.vehicle_spots.len(), MAX_VEHICLES),
            ("textures", self.textures.len(), MAX_TEXTURES),
            ("spawn points", self.spawns.len(), MAX_MARKERS),
            ("item spots", self.item_spots.len(), MAX_MARKERS),
        ] {
            if count > limit {
                return Err(LevelFault::TooMany { what, limit });
            }
        }
        let spots = || self.spawns.iter().chain(&self.vehicle_spots);
        let points = all_triangles()
            .flatten()
            .chain(self.movers.iter().map(|mover| mover.reach))
            .chain(self.doors.iter().map(|door| door.slide))
            .chain(spots().map(|spot| spot.feet))
            .chain(self.item_spots.iter().map(|&(_, at)| at));
        let mut numbers = points
            .flat_map(|point| [point.x, point.y, point.z])
            .chain(spots().map(|spot| spot.yaw));
        match numbers.find(|number| !(-MAX_COORDINATE..=MAX_COORDINATE).contains(number)) {
            Some(number) => Err(LevelFault::Coordinate(number)),
            None => Ok(()),
        }
    }

    /// Leaves out colours, textures and names, and how the triangles are grouped by colour.
    pub(super) fn fingerprint(&self) -> u64 {
        let mut hash = Xxh3::new();
        let mut add = |tag: u8, numbers: &[f32]| {
            hash.update(&[tag]);
            numbers.iter().for_each(|number| hash.update(&number.to_le_bytes()));
        };
        triangles(&self.surfaces).flatten().for_each(|corner| add(0, corner.as_slice()));
        for mover in &self.movers {
            add(1, &[mover.reach.x, mover.reach.y, mover.reach.z, mover.period_seconds.into()]);
            triangles(&mover.surfaces).flatten().for_each(|corner| add(2, corner.as_slice()));
        }
        for Spawn { feet, yaw } in &self.spawns {
            add(3, &[feet.x, feet.y, feet.z, *yaw]);
        }
        for (kind, at) in &self.item_spots {
            add(4 + kind.code(), at.as_slice());
        }
        for door in &self.doors {
            add(100, door.slide.as_slice());
            triangles(&door.surfaces).flatten().for_each(|corner| add(101, corner.as_slice()));
        }
        for Spawn { feet, yaw } in &self.vehicle_spots {
            add(102, &[feet.x, feet.y, feet.z, *yaw]);
        }
        hash.digest()
    }
}
