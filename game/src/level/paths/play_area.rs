//! Picks the region of the graph that a level's maker meant it to be played in.
//!
//! The spawn points say so, if there are any. Otherwise each region is scored by its area, and by
//! how far walls enclose it, since a maker builds walls around the players and nothing around a
//! roof. Roofs, the insides of solids, pits and nooks are marked down further.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use super::graph::Graph;
use super::probe::NavProbe;
use crate::level::collision::{Point, UP, widen};
use crate::level::source::Spawn;
use crate::math::Bounded;

/// Further spawn points have no say.
const MAX_VOTES: usize = 128;
/// Only the largest regions are examined.
const MAX_CANDIDATES: usize = 64;
/// Enclosure is measured from about this many places in a region, with a ring of rays from each.
const VIEWPOINTS: f64 = 128.0;
const RAYS: u8 = 8;
const EYE_HEIGHT_M: f64 = 1.6;
/// A wall further away than this, such as that of a sky box, encloses nothing.
const WALL_RANGE_M: f64 = 20.0;
/// What a square metre is worth where no wall is in sight, if it is worth 1 inside a room.
const OPEN_GROUND_WORTH: f64 = 0.02;
/// A smaller region is a nook, which should lose even to open ground.
const ROOMY_AREA_M2: f64 = 100.0;
/// The least enclosure of a room or a courtyard.
const ROOM_ENCLOSURE: f64 = 0.4;
/// A region is above another, or above rooms, if this share of its area is.
const COVERING_SHARE: f64 = 0.4;
/// The factor for a roof, the inside of a solid, or a pit.
const MARKDOWN: f64 = 0.02;
/// A pit lies at least this far below a room of at least this area.
const PIT_DEPTH_M: f64 = 6.0;
const MIN_AREA_OVER_PIT_M2: f64 = 200.0;

struct Region {
    number: usize,
    nodes: Vec<usize>,
    area: f64,
    /// The area, less what is on the backs of faces.
    front_area: f64,
    lowest: f64,
    highest: f64,
    /// Whether one can drop into it from another region.
    has_drop_in: bool,
    /// The share of level lines of sight that meet the front of a nearby wall.
    enclosure: f64,
}

/// The number of the region, or `None` if the graph has no nodes.
pub(super) fn find(graph: &Graph, spawns: &[Spawn]) -> Option<usize> {
    with_most_spawns(graph, spawns).or_else(|| most_likely(graph))
}

fn with_most_spawns(graph: &Graph, spawns: &[Spawn]) -> Option<usize> {
    let probe = NavProbe::new(&graph.mesh);
    let mut votes = BTreeMap::new();
    for spawn in spawns.iter().take(MAX_VOTES) {
        if let Some(node) = probe.settle(widen(spawn.feet)).and_then(|at| graph.nearest(at)) {
            *votes.entry(graph.nodes[node].region).or_insert(0) += 1;
        }
    }
    votes.into_iter().max_by_key(|&(_, votes)| votes).map(|(region, _)| region)
}

fn most_likely(graph: &Graph) -> Option<usize> {
    let regions = largest_regions(graph);
    let score = |region: &Region| {
        let is_pit = regions.iter().any(|upper| region.is_pit_below(upper, graph));
        let markdown = if is_pit || region.is_roof(graph) { MARKDOWN } else { 1.0 };
        let roominess = (region.area / ROOMY_AREA_M2).at_most(1.0);
        let worth = (OPEN_GROUND_WORTH + region.enclosure) * roominess * roominess;
        region.front_area * worth * markdown
    };
    let scored = regions.iter().map(|region| (score(region), region.number));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, number)| number)
}

fn largest_regions(graph: &Graph) -> Vec<Region> {
    let mut members = BTreeMap::<usize, Vec<usize>>::new();
    let mut has_drop_in = vec![false; graph.nodes.len()];
    for (index, node) in graph.nodes.iter().enumerate() {
        members.entry(node.region).or_default().push(index);
        for &link in &node.links {
            let reached = graph.nodes[link as usize].region;
            has_drop_in[reached] |= reached != node.region;
        }
    }
    let region = |(number, nodes): (usize, Vec<usize>)| {
        let heights = || nodes.iter().map(|&node| graph.feet(node).y);
        Region {
            number,
            area: nodes.iter().map(|&node| graph.area(node)).sum(),
            front_area: nodes.iter().map(|&node| front_area(graph, node)).sum(),
            lowest: heights().fold(f64::MAX, f64::at_most),
            highest: heights().fold(f64::MIN, f64::at_least),
            has_drop_in: has_drop_in[number],
            enclosure: 0.0,
            nodes,
        }
    };
    let mut regions: Vec<Region> = members.into_iter().map(region).collect();
    regions.sort_by(|a, b| b.front_area.total_cmp(&a.front_area));
    regions.truncate(MAX_CANDIDATES);
    for region in &mut regions {
        region.enclosure = region.measure_enclosure(graph);
    }
    regions
}

/// The back of a face is the inside of a solid, unless the file's winding is wrong. Under the open
/// sky it can be no inside, and is either a wrongly wound floor or the top of a ceiling.
fn front_area(graph: &Graph, index: usize) -> f64 {
    let node = &graph.nodes[index];
    let factor = match (node.faces_up, node.under_sky) {
        (true, _) => 1.0,
        (false, true) => 10.0 * MARKDOWN,
        (false, false) => MARKDOWN,
    };
    graph.area(index) * factor
}

impl Region {
    /// The viewpoints are spread evenly by area.
    fn measure_enclosure(&self, graph: &Graph) -> f64 {
        let mut due = 0.0;
        let mut enclosure = 0.0;
        for &node in &self.nodes {
            due += graph.area(node) / self.area;
            if due * VIEWPOINTS >= 1.0 {
                enclosure += std::mem::take(&mut due) * walls_in_sight(graph, node);
            }
        }
        enclosure
    }

    /// Open ground under the sky, over other floors.
    fn is_roof(&self, graph: &Graph) -> bool {
        let covers_a_room = |index: usize| {
            let node = &graph.nodes[index];
            let is_room = |lower: usize| {
                let lower = &graph.nodes[lower];
                lower.region != self.number && (lower.faces_up || !node.faces_up)
            };
            node.under_sky && graph.below(index).any(is_room)
        };
        self.enclosure < ROOM_ENCLOSURE && self.is_largely(graph, covers_a_room)
    }

    /// A flat floor with nothing on it to climb, far below a large room of several heights. Maps
    /// hang over such a floor to kill those who fall.
    fn is_pit_below(&self, upper: &Region, graph: &Graph) -> bool {
        let is_above = |index: usize| {
            let is_ours = |lower: usize| graph.nodes[lower].region == self.number;
            graph.nodes[index].faces_up && graph.below(index).any(is_ours)
        };
        self.is_flat()
            && !self.has_drop_in
            && !upper.is_flat()
            && upper.lowest - self.highest > PIT_DEPTH_M
            && upper.area > MIN_AREA_OVER_PIT_M2
            && upper.enclosure >= ROOM_ENCLOSURE
            && upper.is_largely(graph, is_above)
    }

    fn is_flat(&self) -> bool {
        self.highest - self.lowest < 0.1
    }

    fn is_largely(&self, graph: &Graph, holds_at: impl Fn(usize) -> bool) -> bool {
        let nodes = self.nodes.iter().copied().filter(|&node| holds_at(node));
        nodes.map(|node| graph.area(node)).sum::<f64>() > self.area * COVERING_SHARE
    }
}

/// The share of a ring of rays from a node that meet the front of a nearby face.
fn walls_in_sight(graph: &Graph, node: usize) -> f64 {
    let eye = graph.feet(node) + UP * EYE_HEIGHT_M;
    let meets_wall = |&ray: &u8| {
        // Each node's ring is turned differently, so that the rays do not all run along corridors.
        let (sin, cos) = libm::sincos(node as f64 + TAU * f64::from(ray) / f64::from(RAYS));
        let direction = Point::new(cos, 0.0, sin);
        let hit = graph.mesh.cast_ray(eye, direction, WALL_RANGE_M);
        hit.is_some_and(|(_, face)| face.normal.dot(&direction) < 0.0)
    };
    (0..RAYS).filter(meets_wall).count() as f64 / f64::from(RAYS)
}
