//! A level's figures, as lines or as JSON.

use std::fmt;
use std::path::Path;

use hindsight_game::level::{Level, Spawn};
use hindsight_game::math::Vec3;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Summary<'a> {
    triangles: usize,
    size_m: Vec3,
    play_area_m2: f32,
    other_walkable_m2: f32,
    spawns: Vec<Spot>,
    items: Vec<Item>,
    vehicles: Vec<Spot>,
    doors: usize,
    suggested_scale: Option<f32>,
    warnings: &'a [String],
    fingerprint: String,
    picture: String,
}

#[derive(Serialize)]
struct Spot {
    at: Vec3,
    yaw_degrees: f32,
}

#[derive(Serialize)]
struct Item {
    kind: &'static str,
    at: Vec3,
}

impl<'a> Summary<'a> {
    pub fn new(level: &'a Level, picture: &Path) -> Summary<'a> {
        let area = |in_play_area: bool| {
            let squares = level.paths().walkable().filter(|it| it.in_play_area == in_play_area);
            squares.fold(0.0, |sum, square| sum + square.side_m * square.side_m)
        };
        let spot = |spawn: &Spawn| Spot { at: spawn.feet, yaw_degrees: spawn.yaw.to_degrees() };
        let items = level.item_spots().iter().map(|&(kind, at)| Item { kind: kind.name(), at });
        let [low, high] = super::sheet::bounds(level);
        Summary {
            triangles: level.surfaces().iter().map(|surface| surface.triangles.len()).sum(),
            size_m: high - low,
            play_area_m2: area(true),
            other_walkable_m2: area(false),
            spawns: level.spawns().iter().map(spot).collect(),
            items: items.collect(),
            vehicles: level.vehicle_spots().iter().map(spot).collect(),
            doors: level.doors().len(),
            suggested_scale: level.scale_hint().map(|hint| hint.scale),
            warnings: level.warnings(),
            fingerprint: format!("{:016x}", level.fingerprint()),
            picture: picture.display().to_string(),
        }
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heights = || self.spawns.iter().map(|spawn| spawn.at.y);
        let lowest = heights().fold(f32::MAX, f32::min);
        let highest = heights().fold(f32::MIN, f32::max);
        let size = self.size_m;
        writeln!(f, "triangles       {}", self.triangles)?;
        writeln!(
            f,
            "size            {:.1} m by {:.1} m, and {:.1} m high",
            size.x, size.z, size.y
        )?;
        writeln!(f, "play area       {:.0} m²", self.play_area_m2)?;
        writeln!(f, "other walkable  {:.0} m²", self.other_walkable_m2)?;
        writeln!(f, "spawn points    {}, at y = {lowest:.1} to {highest:.1}", self.spawns.len())?;
        writeln!(f, "items           {}", self.items.len())?;
        writeln!(f, "vehicles        {}", self.vehicles.len())?;
        writeln!(f, "doors           {}", self.doors)?;
        write!(f, "\nfingerprint {}\nwrote {}", self.fingerprint, self.picture)
    }
}
