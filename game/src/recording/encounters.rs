//! What a move met, to its stored form and back.

use hindsight_net::Moment;

use super::format::{self, STEPS_PER_TICK};
use crate::input::Extras;
use crate::level::Openings;
use crate::movement::{Barrier, Contacts, Handlebars, Surroundings, Vehicle};
use crate::predicted::Encounters;
use crate::sim::PlayerMove;

/// `None` for a move that met nothing and held no extra button.
pub(super) fn stored(next: &PlayerMove) -> Option<format::Encounters> {
    let extras = next.extras.bits();
    let Some(met) = &next.met else {
        return (extras != 0).then(|| format::Encounters { extras, ..Default::default() });
    };
    let Encounters { around, rocket_hits, taken, boards, handlebars, shot_time } = &**met;
    let vehicle = |it: Vehicle| format::Vehicle {
        index: it.index,
        position: it.position.into(),
        velocity: it.velocity.into(),
        yaw: it.yaw,
        is_grounded: it.is_grounded,
        is_parked: it.is_parked,
        ticks_empty: it.ticks_empty,
    };
    Some(format::Encounters {
        extras,
        barriers: around
            .contacts
            .barriers
            .iter()
            .map(|it| (it.yaw, it.gap_mm, it.yields))
            .collect(),
        push_mm_per_s: around.contacts.push_mm_per_s,
        doors: (0..).zip(around.doors.0).filter(|(_, opening)| *opening > 0).collect(),
        rocket_hits: rocket_hits.clone(),
        vehicle_taken: taken.map(vehicle),
        boards: *boards,
        handlebars: [handlebars.right, handlebars.throttle],
        shot_age: shot_time.map(|time| (-time.since(next.tick) * STEPS_PER_TICK) as i64),
    })
}

pub(super) fn restore(next: &mut PlayerMove, stored: &format::Encounters) {
    let mut doors = Openings::default();
    stored.doors.iter().for_each(|&(door, opening)| doors.set(door, f32::from(opening) / 255.0));
    let barriers = stored
        .barriers
        .iter()
        .map(|&(yaw, gap_mm, yields)| Barrier { yaw, gap_mm, yields })
        .collect();
    let vehicle = |it: format::Vehicle| Vehicle {
        index: it.index,
        position: it.position.into(),
        velocity: it.velocity.into(),
        yaw: it.yaw,
        is_grounded: it.is_grounded,
        is_parked: it.is_parked,
        ticks_empty: it.ticks_empty,
    };
    // A file may hold any numbers, and the collision needs finite ones.
    let is_finite =
        |it: &format::Vehicle| it.position.iter().chain(&it.velocity).all(|it| it.is_finite());
    let [right, throttle] = stored.handlebars;
    let met = Encounters {
        around: Surroundings {
            contacts: Contacts { barriers, push_mm_per_s: stored.push_mm_per_s },
            doors,
        },
        rocket_hits: stored.rocket_hits.iter().copied().filter(|hit| hit.1.is_finite()).collect(),
        taken: stored.vehicle_taken.filter(is_finite).map(vehicle),
        boards: stored.boards,
        handlebars: Handlebars { right, throttle },
        shot_time: stored
            .shot_age
            .map(|age| Moment::from(next.tick).offset(-(age as f64) / STEPS_PER_TICK)),
    };
    next.extras = Extras::from_bits_retain(stored.extras);
    next.met = (met != Encounters::default()).then(|| Box::new(met));
}
