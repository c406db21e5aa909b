//! In simulation 1 the server pushed characters apart, and no client could predict it.

use hindsight_engine::{Resources, World};
use hindsight_net::Tick;

use super::{Player, Setup};
use crate::math::Vec3;
use crate::movement::{nudge, separation};
use crate::player::PlayerState;

/// Two characters further apart than this along one axis cannot touch.
const WIDEST: f32 = 1.0;

pub(super) fn push_apart(world: &mut World, resources: &Resources, tick: Tick) {
    let Setup { physics, rule_set, .. } = &*resources.get();
    if rule_set.predicts_the_world() {
        return;
    }
    let players = world
        .query_mut::<(&Player, &mut PlayerState)>()
        .into_iter()
        .filter(|(_, state)| state.alive);
    let mut crowd: Vec<_> =
        players.map(|(player, state)| (physics.feet(state, tick), player, state)).collect();
    crowd.sort_unstable_by(|a, b| a.0.x.total_cmp(&b.0.x).then(a.1.id.cmp(&b.1.id)));

    let mut shifts = vec![Vec3::zeros(); crowd.len()];
    for (a, (feet, ..)) in crowd.iter().enumerate() {
        for b in (a + 1..crowd.len()).take_while(|&b| crowd[b].0.x - feet.x < WIDEST) {
            for (one, other) in [(a, b), (b, a)] {
                let shift =
                    separation(crowd[one].0, crowd[other].0, crowd[one].1.id.0, &physics.ground());
                shifts[one] += shift.unwrap_or_default();
            }
        }
    }
    for ((_, player, state), shift) in crowd.into_iter().zip(shifts) {
        if shift != Vec3::zeros() {
            nudge(&mut state.motion, shift, player.time, &physics.ground());
        }
    }
}
