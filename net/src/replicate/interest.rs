//! Which entities are near enough to a client to be sent, and how often.

use super::Store;
use super::slot_set::SlotSet;
use super::store::Entity;

/// Interest by distance between placed entities and each client's own.
///
/// An entity that was never [placed](crate::Server::place) interests everyone, as does any entity
/// its owner. A client whose own entity has no place is sent everything.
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

/// How much an entity matters to a client that holds it.
#[derive(Clone, Copy)]
pub(super) struct Concern {
    pub every_ticks: u8,
    pub weight: f32,
}

/// The entities of one snapshot, sorted by where they are.
#[derive(Default)]
pub(crate) struct Neighbourhood {
    interest: Option<Interest>,
    placed: Vec<([i32; 2], u16)>,
    everywhere: Vec<u16>,
}

impl Neighbourhood {
    pub fn new(interest: Option<Interest>) -> Self {
        let sane = |given: Interest| Interest { leave: given.leave.max(given.enter), ..given };
        Neighbourhood { interest: interest.map(sane), ..Default::default() }
    }

    pub fn is_by_distance(&self) -> bool {
        self.interest.is_some()
    }

    pub fn rebuild(&mut self, store: &Store) {
        self.placed.clear();
        self.everywhere.clear();
        for entity in store.entities.iter().flatten() {
            match self.interest.zip(entity.place) {
                Some((interest, place)) => {
                    self.placed.push((cell(interest, place), entity.id.slot() as u16))
                }
                None => self.everywhere.push(entity.id.slot() as u16),
            }
        }
        self.placed.sort_unstable();
    }

    /// Adds every slot that could interest a client at `eye`.
    pub(super) fn gather(&self, eye: Option<[f32; 3]>, slots: &mut SlotSet) {
        self.everywhere.iter().for_each(|&slot| slots.insert(slot.into()));
        let Some((interest, eye)) = self.interest.zip(eye) else {
            return self.placed.iter().for_each(|&(_, slot)| slots.insert(slot.into()));
        };
        let [x, z] = cell(interest, eye);
        for x in x - 1..=x + 1 {
            let from = self.placed.partition_point(|&(cell, _)| cell < [x, z - 1]);
            let row = self.placed[from..].iter().take_while(|&&(cell, _)| cell <= [x, z + 1]);
            row.for_each(|&(_, slot)| slots.insert(slot.into()));
        }
    }

    /// `None` if a client at `eye` should not hold the entity.
    pub(super) fn concern(
        &self,
        entity: &Entity,
        eye: Option<[f32; 3]>,
        is_held: bool,
    ) -> Option<Concern> {
        let Some((eye, place)) = eye.zip(entity.place) else {
            return Some(Concern { every_ticks: 1, weight: entity.priority });
        };
        let distance = (0..3).map(|axis| (place[axis] - eye[axis]).powi(2)).sum::<f32>().sqrt();
        let mut every_ticks = 1;
        if let Some(interest) = self.interest {
            if distance > if is_held { interest.leave } else { interest.enter } {
                return None;
            }
            every_ticks = if distance > interest.near { interest.far_ticks.max(1) } else { 1 };
        }
        // Twice the claim at arm's length as at 20 units, and never less than half.
        let nearness = (40.0 / (20.0 + distance)).max(0.5);
        Some(Concern { every_ticks, weight: entity.priority * nearness })
    }
}

fn cell(interest: Interest, place: [f32; 3]) -> [i32; 2] {
    [place[0], place[2]].map(|metres| (metres / interest.leave).floor().clamp(-1e9, 1e9) as i32)
}
