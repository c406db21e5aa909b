//! The world that characters move in: geometry, movers, doors, spots for things, and navigation.
//!
//! A [`LevelSource`] is plain data, which comes from `built_in` or is read by `files`. A [`Level`]
//! validates one, and builds the `collision` meshes that movement and rays query. If the source
//! lacks spawn points, `paths` finds some. `scale` notices a file that is in the wrong units.
//!
//! A [`Mover`] is a moving platform, whose position depends only on the tick. A [`Door`] slides when
//! a player opens it. [`Paths`] is the bots' navigation graph, built on first use.

mod built_in;
pub(crate) mod collision;
mod door;
mod error;
mod files;
mod mover;
mod paths;
mod scale;
mod source;
mod spread;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use hindsight_net::{Moment, TickRate};
use smallvec::SmallVec;

use collision::{Mesh, Point, Scene, widen};
pub use door::{Door, MAX_DOORS, Openings};
pub use error::{LevelError, LevelFault};
pub use mover::Mover;
use paths::{Graph, MoverBounds};
pub use paths::{Paths, WalkableSquare};
pub use scale::ScaleHint;
pub use source::{
    LevelSource, MAX_COORDINATE, MAX_MARKERS, MAX_MOVERS, MAX_TRIANGLES, MAX_VEHICLES, Spawn,
    Surface,
};

use crate::item::ItemKind;
use crate::math::{Ray, Vec3};

/// How far below the lowest triangle the world ends.
const KILL_DEPTH: f32 = 20.0;
/// The side of the level that is opened as "field".
const FIELD_SIDE_M: f32 = 400.0;

pub struct Level {
    source: LevelSource,
    fingerprint: u64,
    fixed: Arc<Mesh>,
    /// The movers' and then the doors'.
    mover_meshes: Vec<Mesh>,
    paths: OnceLock<Paths>,
    scale_hint: Option<ScaleHint>,
    warnings: Vec<String>,
}

impl Level {
    /// An open floor, 1 km square, at y = 0.
    pub fn flat() -> Level {
        Level::build(built_in::flat()).expect("the flat level is valid")
    }

    /// The built-in deathmatch arena.
    pub fn arena() -> Level {
        Level::build(built_in::arena()).expect("the arena is valid")
    }

    /// A walled floor with cover, spawn points and items spread evenly over it.
    /// The side is kept between 20 m and 4 km.
    pub fn field(side_m: f32, seed: u64) -> Level {
        Level::build(built_in::field(side_m, seed)).expect("a field of any size is valid")
    }

    /// Reads an OBJ, glTF or GLB file, in which one unit is `scale` metres.
    pub fn load(path: &Path, scale: f32) -> Result<Level, LevelError> {
        Level::read(path, scale, &mut |_| {})
    }

    /// "flat", "arena", "field", or a file whose name is relative to the folder `relative_to`.
    /// The scale applies to files only.
    pub fn open(name: &str, relative_to: &Path, scale: f32) -> Result<Level, LevelError> {
        Level::open_with_progress(name, relative_to, scale, &mut |_| {})
    }

    /// The same, and while a file is opened, calls `progress` with the share done, from 0 to 1.
    pub fn open_with_progress(
        name: &str,
        relative_to: &Path,
        scale: f32,
        progress: &mut dyn FnMut(f32),
    ) -> Result<Level, LevelError> {
        match name {
            "flat" => Ok(Level::flat()),
            "arena" => Ok(Level::arena()),
            "field" => Ok(Level::field(FIELD_SIDE_M, 1)),
            file => Level::read(&relative_to.join(file), scale, progress),
        }
    }

    /// Checks a source against the limits. If it has no spawn points, they are found.
    pub fn from_source(source: LevelSource) -> Result<Level, LevelError> {
        Level::build(source).map_err(LevelError::Source)
    }

    fn read(path: &Path, scale: f32, progress: &mut dyn FnMut(f32)) -> Result<Level, LevelError> {
        let in_file = |fault| LevelError::File { path: path.into(), fault };
        progress(0.0);
        let (source, warnings) = files::read(path, scale).map_err(in_file)?;
        let scale_hint = scale::hint(&source.surfaces, scale);
        let level = Level::assemble(source).and_then(|mut level| {
            level.scale_hint = scale_hint;
            level.warnings = warnings;
            level.warnings.extend(scale_hint.as_ref().map(ScaleHint::to_string));
            paths::settle_markers(&mut level.source, &level.fixed, &mut level.warnings);
            level.furnished(progress)
        });
        level.map_err(|fault| match (&fault, scale_hint) {
            (LevelFault::Coordinate(_) | LevelFault::NoGround, Some(hint)) => {
                in_file(LevelFault::WrongScale { fault: Box::new(fault), hint })
            }
            _ => in_file(fault),
        })
    }

    fn build(source: LevelSource) -> Result<Level, LevelFault> {
        let level = Level::assemble(source)?;
        if level.spawns().is_empty() { level.furnished(&mut |_| {}) } else { Ok(level) }
    }

    fn assemble(source: LevelSource) -> Result<Level, LevelFault> {
        source.validate()?;
        let mesh = |surfaces| Mesh::new(source::triangles(surfaces)).ok_or(LevelFault::Empty);
        let fixed = Arc::new(mesh(&source.surfaces)?);
        let moving = source.movers.iter().map(|mover| &mover.surfaces);
        let moving = moving.chain(source.doors.iter().map(|door| &door.surfaces));
        let mover_meshes = moving.map(|surfaces| mesh(surfaces)).collect::<Result<_, _>>()?;
        let fingerprint = source.fingerprint();
        Ok(Level {
            source,
            fingerprint,
            fixed,
            mover_meshes,
            paths: OnceLock::new(),
            scale_hint: None,
            warnings: Vec::new(),
        })
    }

    /// Adds any spawn points and item spots that the level lacks.
    fn furnished(mut self, progress: &mut dyn FnMut(f32)) -> Result<Level, LevelFault> {
        let graph = self.build_nav_graph(progress);
        paths::furnish(&mut self.source, &graph);
        if self.spawns().is_empty() {
            return Err(LevelFault::NoGround);
        }
        self.fingerprint = self.source.fingerprint();
        self.paths = Paths::new(graph, self.spawns()).into();
        Ok(self)
    }

    pub fn source(&self) -> &LevelSource {
        &self.source
    }

    /// Advice, if the level came from a file that looks far too small or too large.
    pub fn scale_hint(&self) -> Option<ScaleHint> {
        self.scale_hint
    }

    /// What the maker of the level's file should be told: that advice, and any markers or textures left out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A hash of what affects play, the same on every machine.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Everything that does not move.
    pub fn surfaces(&self) -> &[Surface] {
        &self.source.surfaces
    }

    pub fn movers(&self) -> &[Mover] {
        &self.source.movers
    }

    pub fn doors(&self) -> &[Door] {
        &self.source.doors
    }

    /// The indices of the doors whose doorways are within `range` of a point.
    pub fn doors_near(&self, point: Vec3, range: f32) -> impl Iterator<Item = u8> {
        let meshes = (0..).zip(&self.mover_meshes[self.movers().len()..]);
        meshes
            .filter(move |(_, mesh)| distance_to_box(mesh, point) <= range)
            .map(|(index, _)| index)
    }

    /// How far a point, relative to a mover's offset, is from the box around that mover.
    pub(crate) fn mover_distance(&self, mover: u8, point: Vec3) -> f32 {
        distance_to_box(&self.mover_meshes[usize::from(mover)], point)
    }

    pub fn vehicle_spots(&self) -> &[Spawn] {
        &self.source.vehicle_spots
    }

    /// Never empty.
    pub fn spawns(&self) -> &[Spawn] {
        &self.source.spawns
    }

    pub fn item_spots(&self) -> &[(ItemKind, Vec3)] {
        &self.source.item_spots
    }

    /// Below this a character has fallen out of the world.
    pub fn kill_height(&self) -> f32 {
        self.fixed.low.y as f32 - KILL_DEPTH
    }

    /// The distance to the first surface within `max`, met from either side. Doors are shut.
    pub fn cast_ray(&self, ray: &Ray, max: f32, movers_at: Moment, rate: TickRate) -> Option<f32> {
        self.cast_ray_with_doors(ray, max, (movers_at, rate), &Openings::default())
    }

    pub fn cast_ray_with_doors(
        &self,
        ray: &Ray,
        max: f32,
        (movers_at, rate): (Moment, TickRate),
        doors: &Openings,
    ) -> Option<f32> {
        if !ray.origin.iter().chain(&ray.direction).all(|number| number.is_finite()) {
            return None;
        }
        let offsets = self.offsets_with_doors(movers_at, rate, doors);
        let scene = self.scene(&offsets);
        let (distance, _) = scene.cast_ray(widen(ray.origin), widen(ray.direction), max.into())?;
        Some(distance as f32)
    }

    /// The index of the mover that [`Level::cast_ray_with_doors`] would hit, counting the doors after
    /// the movers. `None` if it would hit fixed geometry or nothing.
    pub(crate) fn mover_met(
        &self,
        ray: &Ray,
        max: f32,
        (at, rate): (Moment, TickRate),
        doors: &Openings,
    ) -> Option<usize> {
        let offsets = self.offsets_with_doors(at, rate, doors);
        let cast = |count: usize| {
            let scene = self.scene(&offsets[..count]);
            scene.cast_ray(widen(ray.origin), widen(ray.direction), max.into()).map(|hit| hit.0)
        };
        let first = cast(offsets.len());
        (0..offsets.len()).rev().find(|&without| cast(without) != first)
    }

    /// Built on first use.
    pub fn paths(&self) -> &Paths {
        self.paths.get_or_init(|| Paths::new(self.build_nav_graph(&mut |_| {}), self.spawns()))
    }

    fn build_nav_graph(&self, progress: &mut dyn FnMut(f32)) -> Graph {
        let swept_bounds = |(mover, mesh): (&Mover, &Mesh)| {
            let [least, greatest] = mover.travel().map(widen);
            [mesh.low + least, mesh.high + greatest]
        };
        let mover_bounds: Vec<MoverBounds> =
            self.movers().iter().zip(&self.mover_meshes).map(swept_bounds).collect();
        Graph::new(&self.fixed, &mover_bounds, progress)
    }

    /// The movers' and then the doors'.
    pub(crate) fn offsets_with_doors(
        &self,
        at: Moment,
        rate: TickRate,
        doors: &Openings,
    ) -> SmallVec<[Point; MAX_MOVERS]> {
        let doors = self.doors().iter().zip(doors.0).map(|(door, opening)| door.offset(opening));
        self.movers().iter().map(|mover| mover.offset(at, rate)).chain(doors).map(widen).collect()
    }

    pub(crate) fn scene<'a>(&'a self, offsets: &'a [Point]) -> Scene<'a> {
        Scene { fixed: &self.fixed, movers: &self.mover_meshes, offsets, cache: None }
    }
}

fn distance_to_box(mesh: &Mesh, point: Vec3) -> f32 {
    let point = widen(point);
    (point - point.sup(&mesh.low).inf(&mesh.high)).norm() as f32
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Level({:016x})", self.fingerprint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ray_names_the_mover_that_it_meets() {
        let level = Level::arena();
        let at = Moment::default();
        let rate = TickRate::default();
        let met = |above: Vec3| {
            let ray = Ray { origin: above + Vec3::y() * 0.5, direction: -Vec3::y() };
            level.mover_met(&ray, 50.0, (at, rate), &Openings::default())
        };
        for (index, mover) in level.movers().iter().enumerate() {
            assert_eq!(met(mover.deck() + mover.offset(at, rate)), Some(index));
        }
        assert_eq!(met(level.spawns()[0].feet), None);
    }
}
