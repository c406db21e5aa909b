//! Navigation for bots, over a level's fixed geometry.
//!
//! To build it, `cells` divides the level into squares, and `graph` puts a node on each floor in
//! each square and links neighbours. `probe` tests every position and link with the real character
//! capsule. `play_area` picks the connected part of the graph that the level is played in, and
//! `furnish` places missing spawn points and items there.
//!
//! [`Paths::route`] first tries a straight line. Failing that, `search` runs A* and then
//! straightens the result into a few waypoints.

mod cells;
mod furnish;
mod graph;
mod play_area;
mod probe;
mod search;

use rand::Rng;

pub(super) use furnish::{furnish, settle_markers};
pub(super) use graph::Graph;
pub(super) use probe::MoverBounds;

use super::collision::{UP, flatten, narrow, widen};
use super::source::Spawn;
use crate::math::Vec3;

/// Random points lie within this distance of the spawn points' bounding box, which keeps bots
/// together on a very large level.
const ROAMING_M: f32 = 20.0;

/// Routes for a standing character with the default tuning. They take ramps, stairs and drops,
/// but no jumps, and keep out of the way of movers.
pub struct Paths {
    graph: Graph,
    /// The region that the level is played in.
    play_area: Option<usize>,
    /// Candidate points in that region, each with the cumulative area up to it, for sampling by
    /// area.
    roaming: Vec<(f64, Vec3)>,
}

/// A square of ground that a character can stand on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WalkableSquare {
    pub centre: Vec3,
    pub side_m: f32,
    /// Whether one can walk both ways between it and most of the spawn points.
    pub in_play_area: bool,
}

impl Paths {
    /// There is at least one spawn point.
    pub(super) fn new(graph: Graph, spawns: &[Spawn]) -> Paths {
        let region = play_area::find(&graph, spawns);
        let first = spawns[0].feet;
        let (low, high) = spawns
            .iter()
            .fold((first, first), |(low, high), at| (low.inf(&at.feet), high.sup(&at.feet)));
        let mut roaming = vec![(0.0, first)];
        let mut total = 0.0;
        for (index, node) in graph.nodes.iter().enumerate() {
            let feet = narrow(node.footing.feet);
            let beyond = (low - feet).sup(&(feet - high)).max();
            if Some(node.region) == region && !node.on_rim && beyond < ROAMING_M {
                total += graph.area(index);
                roaming.push((total, feet));
            }
        }
        Paths { graph, play_area: region, roaming }
    }

    /// Returns waypoints for the feet, to be walked in straight lines. They exclude `from`, and end
    /// on the ground under `to`. Returns `None` if there is no route.
    pub fn route(&self, from: Vec3, to: Vec3) -> Option<Vec<Vec3>> {
        if !from.iter().chain(&to).all(|part| part.is_finite()) {
            return None;
        }
        let graph = &self.graph;
        let probe = self.graph.probe();
        let (from, to) = (probe.settle(widen(from))?, probe.settle(widen(to))?);
        let is_level = (to.feet.y - from.feet.y).abs() < 0.01;
        if (is_level || flatten(to.feet - from.feet).norm() < 8.0) && probe.can_run(from, to.feet) {
            return Some(vec![narrow(to.feet)]);
        }
        let nodes = search::chain(graph, graph.nearest(from)?, graph.nearest(to)?)?;
        let between = nodes.into_iter().map(|node| graph.nodes[node].footing);
        let chain: Vec<_> = [from].into_iter().chain(between).chain([to]).collect();
        Some(search::straighten(probe, &chain).iter().map(|turn| narrow(turn.feet)).collect())
    }

    /// All the ground that routes can use, on every storey.
    pub fn walkable(&self) -> impl Iterator<Item = WalkableSquare> {
        self.graph.nodes.iter().map(|node| {
            let (centre, side) = self.graph.cells.centre_and_side(node.cell);
            WalkableSquare {
                centre: narrow(centre + UP * node.footing.feet.y),
                side_m: side as f32,
                in_play_area: Some(node.region) == self.play_area,
            }
        })
    }

    /// Somewhere to stand in the region that the spawn points are in, evenly by area.
    pub fn random_point(&self, random: &mut impl Rng) -> Vec3 {
        let last = self.roaming.len() - 1;
        let drawn = random.random::<f64>() * self.roaming[last].0;
        self.roaming[self.roaming.partition_point(|&(total, _)| total <= drawn).min(last)].1
    }
}
