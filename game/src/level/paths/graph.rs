//! The navigation graph: one node for each floor in each cell, linked by walks and drops.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::cells::{Cells, SIDES};
use super::probe::{MoverBounds, NavProbe};
use crate::level::collision::{Footing, Mesh, Point, UP, flatten};

/// The most surfaces, one above another, that are examined in a cell.
const MAX_LAYERS: usize = 64;
const MAX_NODES: usize = 400_000;
/// How far out from a ledge a drop is aimed: well clear of its edge.
const DROP_RUN: f64 = 1.25;
/// Progress is reported once for this many cells or pairs of cells.
const PROGRESS_INTERVAL: usize = 512;

pub(super) struct Node {
    pub footing: Footing,
    pub cell: usize,
    /// Whether the floor's winding says that this is its front.
    pub faces_up: bool,
    /// Nothing is above it.
    pub under_sky: bool,
    /// By a wall or a ledge.
    pub on_rim: bool,
    /// Nodes that can reach each other by walking have the same region number.
    pub region: usize,
    pub links: SmallVec<[u32; 4]>,
}

pub(in crate::level) struct Graph {
    pub(super) mesh: Arc<Mesh>,
    mover_bounds: Vec<MoverBounds>,
    pub(super) cells: Cells,
    pub(super) nodes: Vec<Node>,
    /// Each cell's nodes, from the top down.
    pub(super) stacks: Vec<Range<usize>>,
}

impl Graph {
    /// Calls `progress` with the share done, from 0 to 1.
    pub(in crate::level) fn new(
        mesh: &Arc<Mesh>,
        mover_bounds: &[MoverBounds],
        progress: &mut dyn FnMut(f32),
    ) -> Graph {
        let probe = NavProbe { mover_bounds, ..NavProbe::new(mesh) };
        let cells = Cells::new(mesh, probe.collider.floor_normal_y);
        let mut graph = Graph {
            mesh: mesh.clone(),
            mover_bounds: mover_bounds.to_vec(),
            cells,
            nodes: Vec::new(),
            stacks: Vec::new(),
        };
        let mut report = |shares: Range<f32>, done: usize, total: usize| {
            if done.is_multiple_of(PROGRESS_INTERVAL) {
                progress(shares.start + (shares.end - shares.start) * done as f32 / total as f32);
            }
        };
        let cells = graph.cells.all.len();
        for cell in 0..cells {
            report(0.05..0.2, cell, cells);
            graph.add_stack(cell, probe);
        }
        let neighbours: Vec<_> = graph.cells.neighbours().collect();
        for (done, &(one, other)) in neighbours.iter().enumerate() {
            report(0.2..0.95, done, neighbours.len());
            graph.link_cells(one, other, probe);
        }
        graph.nodes.iter_mut().for_each(|node| node.on_rim = node.links.len() < SIDES.len());
        graph.number_regions();
        graph.link_drops(probe);
        progress(1.0);
        graph
    }

    pub(super) fn probe(&self) -> NavProbe<'_> {
        NavProbe { mover_bounds: &self.mover_bounds, ..NavProbe::new(&self.mesh) }
    }

    pub(super) fn feet(&self, node: usize) -> Point {
        self.nodes[node].footing.feet
    }

    pub(super) fn area(&self, node: usize) -> f64 {
        let (_, side) = self.cells.centre_and_side(self.nodes[node].cell);
        side * side
    }

    /// The nodes under one, in its cell.
    pub(super) fn below(&self, node: usize) -> Range<usize> {
        node + 1..self.stacks[self.nodes[node].cell].end
    }

    /// The nearest node within a short straight walk, which may lead out of a mover's track.
    pub(super) fn nearest(&self, at: Footing) -> Option<usize> {
        let (_, side) = self.cells.centre_and_side(self.cells.at(at.feet)?);
        [side, side * 4.0].into_iter().find_map(|spacing| self.nearest_among(at, spacing))
    }

    fn nearest_among(&self, at: Footing, spacing: f64) -> Option<usize> {
        let around = (0..25).map(|n| Point::new((n % 5 - 2).into(), 0.0, (n / 5 - 2).into()));
        let cells = around.filter_map(|way| self.cells.at(at.feet + way * spacing));
        let mut near: Vec<usize> = cells.flat_map(|cell| self.stacks[cell].clone()).collect();
        let distance = |node: &usize| (self.feet(*node) - at.feet).norm_squared();
        near.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        near.dedup();
        let probe = NavProbe::new(&self.mesh);
        near.into_iter()
            .filter(|&node| !self.nodes[node].links.is_empty())
            .take(16)
            .find(|&node| probe.can_walk(at, self.feet(node)))
    }

    fn add_stack(&mut self, cell: usize, probe: NavProbe) {
        let first = self.nodes.len();
        let (centre, side) = self.cells.centre_and_side(cell);
        let mut from = centre + UP * (self.mesh.high.y + 1.0);
        for layer in 0..if first < MAX_NODES { MAX_LAYERS } else { 0 } {
            let Some((drop, triangle)) = self.mesh.cast_ray(from, -UP, f64::MAX) else { break };
            let floor = from - UP * drop;
            from = floor - UP * 0.01;
            if triangle.normal.y.abs() >= probe.collider.floor_normal_y
                && (layer == 0 || drop > probe.collider.height - 0.02)
                && let Some(footing) = probe.stand_on(floor)
                && flatten(footing.feet - centre).amax() <= side * 0.75
                && !probe.is_in_mover_bounds(footing.feet)
            {
                self.nodes.push(Node {
                    footing,
                    cell,
                    faces_up: triangle.normal.y > 0.0,
                    under_sky: layer == 0,
                    on_rim: false,
                    region: usize::MAX,
                    links: SmallVec::new(),
                });
            }
        }
        self.stacks.push(first..self.nodes.len());
    }

    fn link_cells(&mut self, one: usize, other: usize, probe: NavProbe) {
        let open = self.cells.all[one].open && self.cells.all[other].open;
        for a in self.stacks[one].clone() {
            for b in self.stacks[other].clone() {
                let (from, to) = (self.nodes[a].footing, self.nodes[b].footing);
                let way = to.feet - from.feet;
                if way.y.abs() <= flatten(way).norm() * 1.5 + probe.collider.step_height
                    && (probe.has_level_line(from.feet, to.feet, open)
                        || probe.can_hop_both_ways(from, to))
                {
                    self.nodes[a].links.push(b as u32);
                    self.nodes[b].links.push(a as u32);
                }
            }
        }
    }

    /// A region's number is the index of its first node.
    fn number_regions(&mut self) {
        let mut open = Vec::new();
        for first in 0..self.nodes.len() {
            open.push(first);
            while let Some(index) = open.pop() {
                let node = &mut self.nodes[index];
                if node.region == usize::MAX {
                    node.region = first;
                    open.extend(node.links.iter().map(|&link| link as usize));
                }
            }
        }
    }

    fn link_drops(&mut self, probe: NavProbe) {
        for node in 0..self.nodes.len() {
            for (x, z) in SIDES {
                let shift = Point::new(x.into(), 0.0, z.into()) * DROP_RUN;
                if self.nodes[node].on_rim
                    && let Some(landing) = probe.drop_from(self.feet(node), shift)
                    && let Some(cell) = self.cells.at(landing.feet)
                    && let Some(below) = self.stacks[cell]
                        .clone()
                        .find(|&below| (self.feet(below) - landing.feet).norm() < 0.4)
                {
                    self.nodes[node].links.push(below as u32);
                }
            }
        }
    }
}
