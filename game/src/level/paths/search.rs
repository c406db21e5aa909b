//! A* search over the navigation graph, and the straightening of its result.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::Graph;
use super::probe::NavProbe;
use crate::level::collision::{Footing, flatten};

/// Links run along the axes, so a path is up to about this much longer than the straight line.
/// Weighting the heuristic by the same factor saves most of the search, and costs little once the
/// path is straightened.
const HEURISTIC_WEIGHT: f64 = 1.4;
/// An extra cost for nodes beside a wall or a ledge, which keeps paths away from them where there
/// is room.
const RIM_COST: f64 = 1.5;

pub(super) fn chain(graph: &Graph, start: usize, goal: usize) -> Option<Vec<usize>> {
    let mut costs = vec![f32::MAX; graph.nodes.len()];
    let mut came_from = vec![0; graph.nodes.len()];
    let mut done = vec![false; graph.nodes.len()];
    // The bits of a float that is not negative sort as the float does.
    let mut open = BinaryHeap::from([Reverse((0u64, start))]);
    costs[start] = 0.0;
    while let Some(Reverse((_, node))) = open.pop() {
        if node == goal {
            let back = |&node: &usize| (node != start).then(|| came_from[node] as usize);
            let mut chain: Vec<_> = std::iter::successors(Some(goal), back).collect();
            chain.reverse();
            return Some(chain);
        }
        if std::mem::replace(&mut done[node], true) {
            continue;
        }
        for next in graph.nodes[node].links.iter().map(|&link| link as usize) {
            let way = graph.feet(next) - graph.feet(node);
            let on_rim = graph.nodes[next].on_rim;
            let rim = if on_rim { RIM_COST } else { 0.0 };
            let cost = f64::from(costs[node]) + way.norm() + rim;
            if !done[next] && (cost as f32) < costs[next] {
                costs[next] = cost as f32;
                came_from[next] = node as u32;
                let estimate =
                    cost + HEURISTIC_WEIGHT * flatten(graph.feet(goal) - graph.feet(next)).norm();
                open.push(Reverse((estimate.to_bits(), next)));
            }
        }
    }
    None
}

/// Reduces a path to the points at which a runner has to turn. The starting point is left out.
pub(super) fn straighten(probe: NavProbe, chain: &[Footing]) -> Vec<Footing> {
    let mut turns = Vec::new();
    let mut at = 0;
    while at + 1 < chain.len() {
        let reaches =
            |index: usize| chain.get(index).is_some_and(|to| probe.can_run(chain[at], to.feet));
        // Find the furthest reachable point: double the leap until it fails, then bisect.
        let mut far = at + 1;
        let mut leap = 2;
        while reaches(far + leap) {
            far += leap;
            leap *= 2;
        }
        while leap > 1 {
            leap /= 2;
            if reaches(far + leap) {
                far += leap;
            }
        }
        turns.push(chain[far]);
        at = far;
    }
    turns
}
