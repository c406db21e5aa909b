//! A level being read: sorts a file's objects into geometry and markers, and applies the scale.

use crate::item::ItemKind;
use crate::level::{Door, LevelFault, LevelSource, MAX_TRIANGLES, Spawn, Surface};
use crate::math::Vec3;

/// For an object with no material.
const PLAIN: [u8; 3] = [172, 168, 160];
/// An object with a marker's name that is larger than this, such as "SpawnRoom", is geometry.
const MAX_MARKER_M: f32 = 3.0;

pub(super) struct Draft {
    pub source: LevelSource,
    pub warnings: Vec<String>,
    scale: f32,
    triangles: usize,
}

/// An OBJ object or a glTF node, in the file's units.
pub(super) struct Object<'a> {
    pub name: &'a str,
    pub surfaces: Vec<Surface>,
    /// `None` for a mere group, which is never a marker.
    pub origin: Option<Vec3>,
    pub yaw: f32,
    /// A hidden object can be a marker, but is never geometry.
    pub visible: bool,
}

impl Draft {
    pub fn new(scale: f32) -> Draft {
        Draft { source: LevelSource::default(), warnings: Vec::new(), scale, triangles: 0 }
    }

    /// Counts triangles before they are made, because a small file can repeat a mesh endlessly.
    pub fn reserve(&mut self, triangles: usize) -> Result<(), LevelFault> {
        self.triangles += triangles;
        if self.triangles > MAX_TRIANGLES {
            return Err(LevelFault::TooMany { what: "triangles", limit: MAX_TRIANGLES });
        }
        Ok(())
    }

    pub fn add(&mut self, mut object: Object) {
        for surface in &mut object.surfaces {
            surface.triangles.as_flattened_mut().iter_mut().for_each(|at| *at *= self.scale);
        }
        let name = object.name.to_ascii_lowercase();
        let marked_item = name
            .strip_prefix("item_")
            .and_then(|rest| ItemKind::all().find(|kind| rest.starts_with(kind.name())));
        if name.starts_with("spawn")
            && let Some(feet) = self.marked_place(&object)
        {
            self.source.spawns.push(Spawn { feet, yaw: object.yaw });
        } else if let Some(kind) = marked_item
            && let Some(at) = self.marked_place(&object)
        {
            self.source.item_spots.push((kind, at));
        } else if name.starts_with("vehicle_spot")
            && let Some(feet) = self.marked_place(&object)
        {
            self.source.vehicle_spots.push(Spawn { feet, yaw: object.yaw });
        } else if name.starts_with("sliding_door")
            && object.visible
            && object.surfaces.iter().any(|surface| !surface.triangles.is_empty())
        {
            let mut door = Door { surfaces: object.surfaces, slide: Vec3::zeros() };
            let [low, high] = door.bounds();
            door.slide.y = high.y - low.y;
            self.source.doors.push(door);
        } else if object.visible {
            object.surfaces.into_iter().for_each(|surface| self.add_surface(surface));
        }
    }

    /// Keeps the file's order, so that a missing material file leaves the fingerprint as it is.
    fn add_surface(&mut self, surface: Surface) {
        let material = |it: &Surface| (it.colour, it.texture.as_ref().map(|(texture, _)| *texture));
        match self.source.surfaces.last_mut() {
            Some(last) if material(last) == material(&surface) => {
                last.triangles.extend(surface.triangles);
                if let Some(((_, uvs), (_, more))) = last.texture.as_mut().zip(surface.texture) {
                    uvs.extend(more);
                }
            }
            _ => self.source.surfaces.push(surface),
        }
    }

    /// The middle of the bottom of a small object, or the origin of an empty one.
    fn marked_place(&self, object: &Object) -> Option<Vec3> {
        let mut corners = object.surfaces.iter().flat_map(|part| part.triangles.as_flattened());
        let Some(&first) = corners.next() else { return object.origin.map(|at| at * self.scale) };
        let (low, high) = corners.fold((first, first), |(low, high), c| (low.inf(c), high.sup(c)));
        let middle = (low + high) / 2.0;
        ((high - low).max() <= MAX_MARKER_M).then(|| Vec3::new(middle.x, low.y, middle.z))
    }
}

/// Both formats give colours in linear light.
pub(super) fn colour(linear: Option<[f32; 3]>) -> [u8; 3] {
    linear.map_or(PLAIN, |rgb| {
        rgb.map(|part| libm::roundf(libm::powf(part, 1.0 / 2.2) * 255.0) as u8)
    })
}
