//! Spawn points and item spots for a level that comes from a file.

use std::f32::consts::TAU;

use super::cells::SIDES;
use super::graph::Graph;
use super::probe::NavProbe;
use crate::input::Aim;
use crate::item::ItemKind;
use crate::level::collision::{Mesh, Point, UP, narrow, widen};
use crate::level::source::{LevelSource, Spawn};
use crate::level::spread::spread;
use crate::math::Vec3;
use crate::weapon::WeaponKind;

const MAX_SPAWNS: usize = 128;
const MAX_ITEMS: usize = 15;
const SPACING_M: f32 = 1.5;
/// On a vast level, players who start further apart than this would never meet.
const GATHERING_M: f64 = 60.0;
/// A spawn point has this much free ground on every side, if the level has any such place.
const ROOM_M: f64 = 0.8;

/// Stands the markers that a file names on the ground, and drops those that have none below.
pub(in crate::level) fn settle_markers(source: &mut LevelSource, mesh: &Mesh) {
    let settle = |at: &mut Vec3| {
        let footing = NavProbe::new(mesh).settle(widen(*at));
        match footing {
            Some(footing) => *at = narrow(footing.feet),
            None => tracing::warn!("the marker at {:?} has no ground below it", at.as_slice()),
        }
        footing.is_some()
    };
    source.spawns.retain_mut(|spawn| settle(&mut spawn.feet));
    source.vehicle_spots.retain_mut(|spot| settle(&mut spot.feet));
    source.item_spots.retain_mut(|(_, at)| settle(at));
}

/// Finds the spawn points, and the item spots, if the source has none.
pub(in crate::level) fn furnish(source: &mut LevelSource, graph: &Graph) {
    let Some(region) = main_region(graph, &source.spawns) else { return };
    let places = spread(&roomy_places(graph, region), MAX_SPAWNS + MAX_ITEMS, SPACING_M);
    let supplies = [ItemKind::HealthPack, ItemKind::Ammo];
    let mut weapons = WeaponKind::pickups().map(ItemKind::Weapon).cycle();
    let (needs_spawns, needs_items) = (source.spawns.is_empty(), source.item_spots.is_empty());
    for (index, feet) in places.into_iter().enumerate() {
        let items = source.item_spots.len();
        if needs_items && index % 4 == 3 && items < MAX_ITEMS {
            let weapon = if items.is_multiple_of(5) { weapons.next() } else { None };
            source.item_spots.push((weapon.unwrap_or(supplies[items % 2]), feet));
        } else if needs_spawns && source.spawns.len() < MAX_SPAWNS {
            source.spawns.push(Spawn { feet, yaw: longest_view(&graph.mesh, feet) });
        }
    }
}

/// The region that holds most of the spawn points, or else the one most likely to be played in.
pub(super) fn main_region(graph: &Graph, spawns: &[Spawn]) -> Option<usize> {
    let scout = NavProbe::new(&graph.mesh);
    let mut scores = vec![0.0; graph.nodes.len()];
    for spawn in spawns.iter().take(MAX_SPAWNS) {
        if let Some(node) = scout.settle(widen(spawn.feet)).and_then(|at| graph.nearest(at)) {
            scores[graph.nodes[node].region] += 1.0;
        }
    }
    if scores.iter().all(|&score| score == 0.0) {
        scores = playable_areas(graph);
    }
    (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
}

/// Each region's area, marked down for roofs and for the insides of solids.
fn playable_areas(graph: &Graph) -> Vec<f64> {
    let (mut areas, mut roofs) = (vec![0.0; graph.nodes.len()], vec![0.0; graph.nodes.len()]);
    for (index, node) in graph.nodes.iter().enumerate() {
        // The back of a face is the inside of a solid, unless the file's winding means nothing.
        let area = graph.area(index) * if node.faces_up { 1.0 } else { 0.02 };
        let below = &graph.nodes[index + 1..graph.stacks[node.cell].end];
        let covers_a_room = below
            .iter()
            .any(|lower| lower.region != node.region && (lower.faces_up || !node.faces_up));
        areas[node.region] += area;
        if node.under_sky && covers_a_room {
            roofs[node.region] += area;
        }
    }
    let marked_down = |(area, roof): (f64, f64)| if roof > area * 0.4 { area * 0.02 } else { area };
    areas.into_iter().zip(roofs).map(marked_down).collect()
}

/// The most central place comes last, which is where `spread` starts.
fn roomy_places(graph: &Graph, region: usize) -> Vec<Vec3> {
    let scout = NavProbe::new(&graph.mesh);
    let members = (0..graph.nodes.len()).filter(|&node| graph.nodes[node].region == region);
    let all: Vec<Point> = members.map(|node| graph.feet(node)).collect();
    let has_room = |&feet: &Point| {
        SIDES.into_iter().all(|(x, z)| {
            let beside = feet + Point::new(x.into(), 0.0, z.into()) * ROOM_M;
            let footing = scout.collider.find_footing(beside + UP * 0.3, 0.6);
            footing.is_some_and(|footing| scout.has_level_line(feet, footing.feet, false))
        })
    };
    let middle = all.iter().sum::<Point>() / all.len() as f64;
    let roomy: Vec<Point> = all.iter().copied().filter(has_room).collect();
    let mut places = if roomy.is_empty() { all } else { roomy };
    places.sort_by(|a, b| (b - middle).norm_squared().total_cmp(&(a - middle).norm_squared()));
    let central = places.last().copied().unwrap_or(middle);
    places.into_iter().filter(|at| (at - central).norm() < GATHERING_M).map(narrow).collect()
}

/// The yaw in which there is most to see, so that nobody starts facing a wall.
fn longest_view(mesh: &Mesh, feet: Vec3) -> f32 {
    let eye = widen(feet) + UP * 1.6;
    let inwards = (mesh.low + mesh.high) / 2.0 - eye;
    let view = |yaw: &f32| {
        let way = widen(Aim::from_radians(*yaw, 0.0).forward());
        let clear = mesh.cast_ray(eye, way, 30.0).map_or(30.0, |(distance, _)| distance);
        clear + way.dot(&inwards) * 1e-3
    };
    let yaws = (0..8u8).map(|eighth| f32::from(eighth) * TAU / 8.0);
    yaws.max_by(|a, b| view(a).total_cmp(&view(b))).unwrap_or(0.0)
}
