//! A spatial hash over where everything has recently been.

use std::collections::{BTreeMap, VecDeque};

use smallvec::SmallVec;

use crate::Tick;

const CELL_METRES: f32 = 16.0;
const BUCKETS: usize = 4096;
/// A trail is forgotten in this many pieces, so its box shrinks now and then, not every tick.
const PIECES: u32 = 8;
/// A box over more cells than this is offered to every ray instead of being filed.
const MAX_CELLS: i64 = 256;
/// A ray is followed through at most this many cells: 64 km or more.
const MAX_RAY_CELLS: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
struct Bounds {
    min: [f32; 3],
    max: [f32; 3],
}

impl Bounds {
    #[inline]
    fn union(mut self, other: Bounds) -> Bounds {
        for axis in 0..3 {
            self.min[axis] = self.min[axis].min(other.min[axis]);
            self.max[axis] = self.max[axis].max(other.max[axis]);
        }
        self
    }

    fn overlaps(self, other: Bounds) -> bool {
        (0..3).all(|axis| self.min[axis] <= other.max[axis] && other.min[axis] <= self.max[axis])
    }

    fn cells(self) -> Cells {
        Cells([self.min[0], self.min[2], self.max[0], self.max[2]].map(cell_of))
    }

    fn meets(self, origin: [f32; 3], inverse: [f32; 3], reach: f32) -> bool {
        // Unlike `f32::min` and `max`, each of these is one instruction.
        let least = |a: f32, b: f32| if a < b { a } else { b };
        let most = |a: f32, b: f32| if a > b { a } else { b };
        let mut enter = 0.0;
        let mut leave = reach;
        for axis in 0..3 {
            let a = (self.min[axis] - origin[axis]) * inverse[axis];
            let b = (self.max[axis] - origin[axis]) * inverse[axis];
            enter = most(least(a, b), enter);
            leave = least(most(a, b), leave);
        }
        enter <= leave
    }
}

fn cell_of(metres: f32) -> i32 {
    (metres / CELL_METRES).floor().clamp(-1e9, 1e9) as i32
}

fn bucket_of(x: i32, z: i32) -> usize {
    // Any 64 by 64 patch of cells maps to distinct buckets.
    (x & 63) as usize | ((z & 63) as usize) << 6
}

/// The least x and z, then the greatest.
#[derive(Clone, Copy, PartialEq)]
struct Cells([i32; 4]);

impl Cells {
    /// The last bucket holds the boxes that are too large to file.
    fn each_bucket(self, mut visit: impl FnMut(usize)) {
        let [x0, z0, x1, z1] = self.0;
        if i64::from(x1 - x0 + 1) * i64::from(z1 - z0 + 1) > MAX_CELLS {
            return visit(BUCKETS);
        }
        (z0..=z1).for_each(|z| (x0..=x1).for_each(|x| visit(bucket_of(x, z))));
    }
}

/// One unbroken stretch of a thing's past.
struct Trail {
    /// Each with the tick at which it began. The last is kept apart, as every tick touches it.
    closed_pieces: VecDeque<(Tick, Bounds)>,
    open_piece: (Tick, Bounds),
    filed: Cells,
    last_recorded: Tick,
}

impl Trail {
    /// A box around all that was recorded from `tick` on.
    fn since(&self, tick: Tick) -> Bounds {
        let (mut began, mut bounds) = self.open_piece;
        for &(piece_began, piece) in self.closed_pieces.iter().rev() {
            if !std::mem::replace(&mut began, piece_began).is_after(tick) {
                break;
            }
            bounds = bounds.union(piece);
        }
        bounds
    }
}

/// Finds what a ray could have met at any time in the recent past, so only those need posing.
///
/// It hashes the plane of the first and third axes, in cells of 16 units.
pub struct BroadPhase<K> {
    trails: Vec<Option<Trail>>,
    /// For each trail, all that a ray reads: a box round any blend of its samples, and its key.
    wholes: Vec<(Bounds, K)>,
    free: Vec<u32>,
    growing: BTreeMap<K, u32>,
    buckets: Vec<SmallVec<[u32; 6]>>,
    keep_ticks: u32,
}

impl<K: Copy + Ord> BroadPhase<K> {
    /// Remembers `keep_ticks` of the past, like the [`History`](crate::History) beside it.
    pub fn new(keep_ticks: u32) -> Self {
        let buckets = vec![SmallVec::new(); BUCKETS + 1];
        BroadPhase {
            trails: Vec::new(),
            wholes: Vec::new(),
            free: Vec::new(),
            growing: BTreeMap::new(),
            buckets,
            keep_ticks,
        }
    }

    /// Records a box that holds `key` in this tick, along with wherever extrapolation could draw
    /// it. Call it every tick, even for what stands still.
    pub fn record(&mut self, tick: Tick, key: K, min: [f32; 3], max: [f32; 3]) {
        let bounds = Bounds { min, max };
        let growing = self.growing.get(&key).copied();
        let Some((index, trail)) =
            growing.and_then(|i| Some((i, self.trails[i as usize].as_mut()?)))
        else {
            return self.begin_trail(tick, key, bounds);
        };
        let (whole, _) = &mut self.wholes[index as usize];
        let before = *whole;
        let (began, piece) = &mut trail.open_piece;
        trail.last_recorded = tick;
        if tick.since(*began) < self.keep_ticks.div_ceil(PIECES) as i32 {
            *piece = piece.union(bounds);
            *whole = whole.union(bounds);
        } else {
            let horizon = tick - self.keep_ticks;
            let pieces = &mut trail.closed_pieces;
            pieces.push_back(std::mem::replace(&mut trail.open_piece, (tick, bounds)));
            while pieces.get(1).is_some_and(|(began, _)| horizon.is_after(*began)) {
                pieces.pop_front();
            }
            *whole = pieces.iter().fold(bounds, |all, (_, piece)| all.union(*piece));
        }
        if *whole == before {
            return;
        }
        let cells = whole.cells();
        let filed = std::mem::replace(&mut trail.filed, cells);
        if cells != filed {
            self.unfile(index, filed);
            cells.each_bucket(|bucket| self.buckets[bucket].push(index));
        }
    }

    /// Says that `key`'s next box does not join its last, so the space between stays empty.
    pub fn teleport(&mut self, key: K) {
        self.growing.remove(&key);
    }

    /// Forgets whatever was last recorded too long ago. Call it once a tick.
    pub fn expire(&mut self, tick: Tick) {
        let horizon = tick - self.keep_ticks;
        for index in 0..self.trails.len() as u32 {
            let slot = &mut self.trails[index as usize];
            if let Some(trail) = slot.take_if(|trail| horizon.is_after(trail.last_recorded)) {
                self.unfile(index, trail.filed);
                self.free.push(index);
                let (_, key) = self.wholes[index as usize];
                if self.growing.get(&key) == Some(&index) {
                    self.growing.remove(&key);
                }
            }
        }
    }

    /// Offers `trace` each key whose past the ray crosses, once, roughly nearest first. `trace`
    /// answers with the distance at which the ray hits, if it does, and the search ends beyond the
    /// nearest hit, which is returned. Distances are in units of `direction`'s length.
    pub fn cast(
        &self,
        origin: [f32; 3],
        direction: [f32; 3],
        reach: f32,
        mut trace: impl FnMut(K) -> Option<f32>,
    ) -> Option<(K, f32)> {
        let inverse = direction.map(|axis| (1.0 / axis).clamp(-1e30, 1e30));
        let mut offered = SmallVec::<[K; 32]>::new();
        let mut nearest: Option<(K, f32)> = None;
        let mut search = |bucket: usize, mut reach: f32| {
            for &index in &self.buckets[bucket] {
                let (whole, key) = self.wholes[index as usize];
                if whole.meets(origin, inverse, reach) && !offered.contains(&key) {
                    offered.push(key);
                    // Ties go to the lesser key, so the order of the search never shows.
                    let beats = |&distance: &f32| match nearest {
                        Some((other, _)) if distance == reach => key < other,
                        _ => distance <= reach,
                    };
                    if let Some(distance) = trace(key).filter(beats) {
                        nearest = Some((key, distance));
                        reach = distance;
                    }
                }
            }
            reach
        };

        let mut reach = search(BUCKETS, reach);
        let mut cell = [cell_of(origin[0]), cell_of(origin[2])];
        for _ in 0..MAX_RAY_CELLS {
            reach = search(bucket_of(cell[0], cell[1]), reach);
            let exits = [0, 1].map(|side| {
                let edge = (cell[side] + i32::from(inverse[side * 2] > 0.0)) as f32 * CELL_METRES;
                let exit = (edge - origin[side * 2]) * inverse[side * 2];
                if direction[side * 2] == 0.0 { f32::INFINITY } else { exit }
            });
            let side = usize::from(exits[1] < exits[0]);
            if exits[side] > reach {
                break;
            }
            cell[side] += if inverse[side * 2] > 0.0 { 1 } else { -1 };
        }
        nearest
    }

    /// Each key whose past a sphere of `radius` may touch on its way along the ray, in order of key.
    pub(crate) fn sweep(
        &self,
        origin: [f32; 3],
        direction: [f32; 3],
        reach: f32,
        radius: f32,
    ) -> SmallVec<[K; 16]> {
        let inverse = direction.map(|axis| (1.0 / axis).clamp(-1e30, 1e30));
        let mut keys = SmallVec::<[K; 16]>::new();
        let mut test = |index: usize| {
            let (Bounds { min, max }, key) = self.wholes[index];
            let grown = Bounds { min: min.map(|it| it - radius), max: max.map(|it| it + radius) };
            if grown.meets(origin, inverse, reach) && self.trails[index].is_some() {
                keys.push(key);
            }
        };
        let cells_across = 2.0 * radius / CELL_METRES + 2.0;
        if (reach / CELL_METRES + cells_across) * cells_across > self.wholes.len() as f32 {
            // There are fewer trails than cells to look in.
            (0..self.wholes.len()).for_each(test);
        } else {
            let mut search = |bucket: usize| {
                self.buckets[bucket].iter().for_each(|&index| test(index as usize));
            };
            search(BUCKETS);
            // The cells that hold a span of the ray, on one axis, and whatever is within `radius`.
            let cells = |axis: usize, span: [f32; 2]| {
                let [a, b] = span.map(|distance| origin[axis] + direction[axis] * distance);
                cell_of(a.min(b) - radius)..=cell_of(a.max(b) + radius)
            };
            for z in cells(2, [0.0, reach]) {
                let edges =
                    [z as f32 * CELL_METRES - radius, (z + 1) as f32 * CELL_METRES + radius];
                let in_row = match direction[2].abs() < 1e-6 {
                    true => [0.0, reach],
                    false => edges.map(|edge| ((edge - origin[2]) * inverse[2]).clamp(0.0, reach)),
                };
                cells(0, in_row).for_each(|x| search(bucket_of(x, z)));
            }
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// Each key that may have come within `radius` of `centre` from `tick` on, in order of key.
    pub(crate) fn within(&self, centre: [f32; 3], radius: f32, tick: Tick) -> SmallVec<[K; 16]> {
        let region =
            Bounds { min: centre.map(|it| it - radius), max: centre.map(|it| it + radius) };
        let mut keys = SmallVec::<[K; 16]>::new();
        let mut test = |index: usize| {
            let (whole, key) = self.wholes[index];
            let is_met = |trail: &Trail| {
                !tick.is_after(trail.last_recorded) && trail.since(tick).overlaps(region)
            };
            if whole.overlaps(region) && self.trails[index].as_ref().is_some_and(is_met) {
                keys.push(key);
            }
        };
        if (0.0..=4.0 * CELL_METRES).contains(&radius) {
            let mut search = |bucket: usize| {
                self.buckets[bucket].iter().for_each(|&index| test(index as usize));
            };
            search(BUCKETS);
            region.cells().each_bucket(search);
        } else {
            (0..self.wholes.len()).for_each(test);
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    fn begin_trail(&mut self, tick: Tick, key: K, bounds: Bounds) {
        let index = self.free.pop().unwrap_or_else(|| {
            self.trails.push(None);
            self.wholes.push((bounds, key));
            self.trails.len() as u32 - 1
        });
        self.wholes[index as usize] = (bounds, key);
        self.trails[index as usize] = Some(Trail {
            closed_pieces: VecDeque::new(),
            open_piece: (tick, bounds),
            filed: bounds.cells(),
            last_recorded: tick,
        });
        self.growing.insert(key, index);
        bounds.cells().each_bucket(|bucket| self.buckets[bucket].push(index));
    }

    fn unfile(&mut self, index: u32, cells: Cells) {
        cells.each_bucket(|bucket| self.buckets[bucket].retain(|other| *other != index));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offered(broad: &BroadPhase<u8>, x: f32) -> Vec<u8> {
        let mut keys = Vec::new();
        broad.cast([x, 0.5, 100.0], [0.0, 0.0, -1.0], 500.0, |key| {
            keys.push(key);
            None
        });
        keys
    }

    fn stand(broad: &mut BroadPhase<u8>, tick: Tick, x: f32) {
        broad.record(tick, 7, [x - 0.5, 0.0, -0.5], [x + 0.5, 1.0, 0.5]);
        broad.expire(tick);
    }

    #[test]
    fn the_past_is_found_until_it_expires_and_a_teleport_leaves_no_streak() {
        let mut broad = BroadPhase::new(16);
        let start = Tick(u32::MAX - 5);
        stand(&mut broad, start, 0.0);
        broad.teleport(7);
        (1..=16).for_each(|ticks| stand(&mut broad, start + ticks, 100.0));
        assert_eq!([0.0, 50.0, 100.0].map(|x| offered(&broad, x)), [vec![7], vec![], vec![7]]);
        stand(&mut broad, start + 17, 100.0);
        assert_eq!(offered(&broad, 0.0), [0; 0]);
    }

    #[test]
    fn a_box_too_large_to_file_is_still_offered() {
        let mut broad = BroadPhase::new(16);
        broad.record(Tick(0), 1, [-1e12; 3], [1e12; 3]);
        assert_eq!(offered(&broad, 3.0), [1]);
    }
}
