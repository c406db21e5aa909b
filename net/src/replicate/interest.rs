//! Which entities are near enough to a client to be sent, and how often.

use std::hint::select_unpredictable;

use super::block::{each_bit, first_slot, locate};
use super::entity::Entity;
use super::store::Store;
use crate::ClientId;

/// Interest by distance between placed entities and each client's own.
///
/// An entity that was never [placed](crate::Server::place) is sent to everyone, and an owner is
/// always sent its own. A client whose own entity has no place is sent everything. A
/// spectator has a [point of interest](crate::Client::set_point_of_interest) instead.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interest {
    /// An entity comes into a client's interest within this distance.
    pub enter: f32,
    /// It leaves beyond this one, which is larger so that nothing flickers at the edge.
    pub leave: f32,
    /// Within this distance it is updated in every snapshot.
    pub near: f32,
    /// Beyond `near`, it is updated once in this many ticks, and extrapolated between.
    pub far_ticks: u8,
}

impl Interest {
    /// Interest within `distance` and until a tenth further, all of it at the full rate.
    pub fn within(distance: f32) -> Interest {
        Interest { enter: distance, leave: distance * 1.1, near: distance, far_ticks: 1 }
    }
}

/// Which entities of one block are within each of the interest distances of one client.
#[derive(Clone, Copy, Default)]
pub(crate) struct Relevance {
    /// Those that were looked at. The other sets say nothing of the rest.
    pub(super) checked: u64,
    /// Within `enter`, so near enough to come into scope.
    pub(super) enter: u64,
    /// Within `leave`, so near enough to stay in scope.
    pub(super) keep: u64,
    /// Within `near`, so updated in every snapshot.
    pub(super) near: u64,
}

impl Relevance {
    /// Adds one entity. `apart` holds the limits and the square of its distance from the client; it
    /// is `None` if distance does not count, and the entity is then within every limit.
    #[inline(always)]
    fn add(&mut self, bit: u64, apart: Option<(Interest, f32)>) {
        let within = |limit: fn(&Interest) -> f32| {
            let is_beyond =
                |(interest, squared)| squared > limit(&interest) * limit(&interest).abs();
            select_unpredictable(apart.is_some_and(is_beyond), 0, bit)
        };
        self.enter |= within(|interest| interest.enter);
        self.keep |= within(|interest| interest.leave);
        self.near |= within(|interest| interest.near);
    }
}

#[derive(Clone, Copy)]
struct Placed {
    grid_cell: [i32; 2],
    place: [f32; 3],
    slot: u16,
}

/// The entities of one snapshot, sorted by where they are.
#[derive(Default)]
pub(crate) struct InterestGrid {
    interest: Option<Interest>,
    /// The blocks with entities that were just spawned or given a new owner.
    blocks_with_new: Vec<usize>,
    placed: Vec<Placed>,
    /// By block: the entities that are relevant wherever a client is.
    everywhere: Vec<Relevance>,
}

impl InterestGrid {
    pub fn new(interest: Option<Interest>) -> Self {
        let sane = |given: Interest| Interest { leave: given.leave.max(given.enter), ..given };
        InterestGrid { interest: interest.map(sane), ..Default::default() }
    }

    pub fn is_by_distance(&self) -> bool {
        self.interest.is_some()
    }

    /// `reviews_all` says whether any client will ask for [`relevance_of_all`](Self::relevance_of_all).
    pub fn begin_snapshot(&mut self, store: &Store, reviews_all: bool) {
        let has_new = |&block: &usize| store.dirty[block].needs_relevance_check != 0;
        self.blocks_with_new.clear();
        self.blocks_with_new.extend((0..store.dirty.len()).filter(has_new));
        if reviews_all {
            self.sort(store);
        }
    }

    /// Whether a client at `own_place` could have an entity at `place` in its scope.
    pub fn reaches(&self, own_place: Option<[f32; 3]>, place: [f32; 3]) -> bool {
        let mut relevance = Relevance::default();
        relevance.add(1, self.interest.zip(own_place.map(|own| distance_squared(own, place))));
        relevance.keep != 0
    }

    /// Whether this snapshot is a client's turn for far entities. They all go together, so that
    /// they share a baseline, and clients' turns are spread over the ticks.
    pub fn is_far_turn(&self, store: &Store, client: ClientId) -> bool {
        let period = self.interest.map_or(1, |interest| interest.far_ticks.max(1).into());
        let passed = store.tick.since(store.last_snapshot) as u32;
        (store.tick + client.slot() as u32).0 % period < passed
    }

    /// Fills `by_block`. It checks only the entities that were just spawned or given a new owner.
    pub fn relevance_of_new(
        &self,
        store: &Store,
        own_place: Option<[f32; 3]>,
        by_block: &mut Vec<Relevance>,
    ) {
        by_block.clear();
        for &block in &self.blocks_with_new {
            let checked = store.dirty[block].needs_relevance_check;
            let mut relevance = Relevance { checked, ..Relevance::default() };
            for bit in each_bit(checked) {
                if let Some(entity) = &store.entities[first_slot(block, bit)] {
                    let apart = own_place.zip(entity.place).map(|(a, b)| distance_squared(a, b));
                    relevance.add(bit, self.interest.zip(apart));
                }
            }
            by_block.resize(block, Relevance::default());
            by_block.push(relevance);
        }
    }

    /// Fills `by_block`. It checks every entity against the place of the client's own.
    pub fn relevance_of_all(&self, own_place: Option<[f32; 3]>, by_block: &mut Vec<Relevance>) {
        by_block.clone_from(&self.everywhere);
        let mut add = |placed: &Placed, apart| {
            let (block, bit) = locate(placed.slot.into());
            by_block[block].add(bit, apart);
        };
        match self.interest.zip(own_place) {
            None => self.placed.iter().for_each(|placed| add(placed, None)),
            Some((interest, own_place)) => {
                // A cell is as wide as the `leave` distance, so the nine around the client suffice.
                let [x, z] = grid_cell_of(interest, own_place);
                for x in x - 1..=x + 1 {
                    let from = self.placed.partition_point(|placed| placed.grid_cell < [x, z - 1]);
                    let to = self.placed.partition_point(|placed| placed.grid_cell <= [x, z + 1]);
                    for placed in &self.placed[from..to] {
                        add(placed, Some((interest, distance_squared(placed.place, own_place))));
                    }
                }
            }
        }
    }

    fn sort(&mut self, store: &Store) {
        self.placed.clear();
        self.everywhere.clear();
        self.everywhere
            .resize(store.dirty.len(), Relevance { checked: u64::MAX, ..Relevance::default() });
        for entity in store.entities.iter().flatten() {
            let slot = entity.id.slot();
            match self.interest.zip(entity.place) {
                Some((interest, place)) => self.placed.push(Placed {
                    grid_cell: grid_cell_of(interest, place),
                    place,
                    slot: slot as u16,
                }),
                None => self.everywhere[locate(slot).0].add(locate(slot).1, None),
            }
        }
        self.placed.sort_unstable_by_key(|placed| placed.grid_cell);
    }
}

/// How much an entity matters, under a tight budget, to a client at `own_place`.
pub(super) fn weight(entity: &Entity, own_place: Option<[f32; 3]>) -> f32 {
    // Twice the priority at arm's length as at 20 units, and never less than half.
    let nearness =
        |(own_place, place)| (40.0 / (20.0 + distance_squared(own_place, place).sqrt())).max(0.5);
    entity.priority * own_place.zip(entity.place).map_or(1.0, nearness)
}

#[inline]
fn distance_squared(a: [f32; 3], b: [f32; 3]) -> f32 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum()
}

fn grid_cell_of(interest: Interest, place: [f32; 3]) -> [i32; 2] {
    [place[0], place[2]].map(|metres| (metres / interest.leave).floor().clamp(-1e9, 1e9) as i32)
}
