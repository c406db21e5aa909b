//! Sliding doors. Unlike a mover's, a door's place depends on what players do, so whoever collides
//! with the level says how far open each one is.

use serde::{Deserialize, Serialize};

use super::Surface;
use crate::math::Vec3;

pub const MAX_DOORS: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Door {
    /// Its geometry when it is shut.
    pub surfaces: Vec<Surface>,
    /// Its offset when it is fully open.
    pub slide: Vec3,
}

impl Door {
    /// The least and the greatest corner of the doorway that it closes.
    pub fn bounds(&self) -> [Vec3; 2] {
        let corners = self.surfaces.iter().flat_map(|surface| surface.triangles.as_flattened());
        let nowhere = [Vec3::repeat(f32::MAX), Vec3::repeat(f32::MIN)];
        corners.fold(nowhere, |[low, high], corner| [low.inf(corner), high.sup(corner)])
    }

    pub fn offset(&self, opening: u8) -> Vec3 {
        self.slide * (f32::from(opening) / f32::from(u8::MAX))
    }
}

/// How far open each of a level's doors is, from 0 to 255. By default all are shut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Openings(pub [u8; MAX_DOORS]);

impl Openings {
    /// `share` is from 0, shut, to 1. There may be no such door, if a peer or a file has named it.
    pub fn set(&mut self, door: u8, share: f32) {
        if let Some(opening) = self.0.get_mut(usize::from(door)) {
            *opening = libm::roundf(share * f32::from(u8::MAX)) as u8;
        }
    }

    pub fn share(&self, door: u8) -> f32 {
        self.0.get(usize::from(door)).map_or(0.0, |&it| f32::from(it) / f32::from(u8::MAX))
    }
}
