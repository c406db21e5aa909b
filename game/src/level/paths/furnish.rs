//! Spawn points and item spots for a level that comes from a file.

use std::f32::consts::TAU;

use super::cells::SIDES;
use super::graph::Graph;
use super::play_area;
use super::probe::NavProbe;
use crate::input::Aim;
use crate::item::ItemKind;
use crate::level::collision::{Mesh, Point, UP, flatten, narrow, widen};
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
/// Where cells are too large to give enough places, more are tried on a grid of this spacing.
const GRID_M: f64 = 4.0;

/// Stands the markers that a file names on the ground, and drops those that have none below.
pub(in crate::level) fn settle_markers(
    source: &mut LevelSource,
    mesh: &Mesh,
    warnings: &mut Vec<String>,
) {
    let mut settle = |at: &mut Vec3| {
        let footing = NavProbe::new(mesh).settle(widen(*at));
        match footing {
            Some(footing) => *at = narrow(footing.feet),
            None => {
                warnings.push(format!("the marker at {:?} has no ground below it", at.as_slice()))
            }
        }
        footing.is_some()
    };
    source.spawns.retain_mut(|spawn| settle(&mut spawn.feet));
    source.vehicle_spots.retain_mut(|spot| settle(&mut spot.feet));
    source.item_spots.retain_mut(|(_, at)| settle(at));
}

/// Finds the spawn points, and the item spots, if the source has none.
pub(in crate::level) fn furnish(source: &mut LevelSource, graph: &Graph) {
    let Some(region) = play_area::find(graph, &source.spawns) else { return };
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

/// The most central place comes last, which is where `spread` starts.
fn roomy_places(graph: &Graph, region: usize) -> Vec<Vec3> {
    let scout = NavProbe::new(&graph.mesh);
    let members = (0..graph.nodes.len()).filter(|&node| graph.nodes[node].region == region);
    let mut places: Vec<Point> = members.clone().map(|node| graph.feet(node)).collect();
    let has_room = |&feet: &Point| {
        SIDES.into_iter().all(|(x, z)| {
            let beside = feet + Point::new(x.into(), 0.0, z.into()) * ROOM_M;
            let footing = scout.collider.find_footing(beside + UP * 0.3, 0.6);
            footing.is_some_and(|footing| scout.has_level_line(feet, footing.feet, false))
        })
    };
    let middle = places.iter().sum::<Point>() / places.len() as f64;
    places.sort_by(|a, b| (b - middle).norm_squared().total_cmp(&(a - middle).norm_squared()));
    // The test for room is slow, so on a vast level it is kept to the places that could be chosen.
    let roomy = places.iter().copied().rfind(has_room);
    let central = roomy.or(places.last().copied()).unwrap_or(middle);
    let will_do =
        |at: &Point| (at - central).norm() < GATHERING_M && (roomy.is_none() || has_room(at));
    places.retain(will_do);
    if places.len() < MAX_SPAWNS + MAX_ITEMS {
        let more = members.flat_map(|node| places_in_cell(graph, node, central));
        places.splice(0..0, more.filter(will_do));
    }
    places.into_iter().map(narrow).collect()
}

/// The points of a grid over a node's cell that are near `central`, and that one can walk to from
/// the node and back.
fn places_in_cell(graph: &Graph, node: usize, central: Point) -> impl Iterator<Item = Point> {
    let probe = graph.probe();
    let start = graph.nodes[node].footing;
    let (centre, side) = graph.cells.centre_and_side(graph.nodes[node].cell);
    let is_near = flatten(centre - central).amax() < GATHERING_M + side / 2.0;
    let count = if is_near && side > GRID_M { (side / GRID_M) as u32 } else { 0 };
    let offset = move |line: u32| (f64::from(line) + 0.5) * GRID_M - side / 2.0;
    let grid = (0..count * count)
        .map(move |n| centre + Point::new(offset(n % count), 0.0, offset(n / count)));
    grid.filter(move |at| flatten(at - central).norm() < GATHERING_M).filter_map(move |at| {
        let end = probe.collider.walk(start, flatten(at - start.feet), 1.0).footing?;
        probe.can_hop_both_ways(start, end).then_some(end.feet)
    })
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
