//! Runs the tick's moves, and notes the shots that they fire.

use hindsight_engine::{Resources, World};
use hindsight_net::{Tick, ViewFault};
use smallvec::smallvec;

use super::ssr::Judge;
use super::{Inbox, Journal, Pellet, Player, Refusal, Roster, Setup, Shot};
use crate::input::TRIGGERS;
use crate::math::Ray;
use crate::player::PlayerState;

pub(super) fn run(world: &mut World, resources: &Resources, _: Tick) {
    let roster = resources.get::<Roster>();
    let setup = resources.get::<Setup>();
    let physics = &setup.physics;
    let mut journal = resources.get_mut::<Journal>();
    let mut judge = resources.get_mut::<Judge>();
    for next in &resources.get::<Inbox>().moves {
        let Some((player, state)) =
            roster.get::<(&mut Player, &mut PlayerState)>(world, next.player)
        else {
            continue;
        };
        let tick = next.tick;
        let mut input = next.input.unwrap_or(state.idle_input());
        input.flags &= setup.rule_set.flags();
        let eye_before = physics.eye(state, tick - 1);
        let used = physics.advance(state, &input, tick);
        let eye = physics.eye(state, tick);
        player.time = tick;
        judge.record_eye(player.id, tick, [eye_before.into(), eye.into()]);
        if !input.flags.intersects(TRIGGERS) {
            continue;
        }
        let accepted = match (used, next.view.unwrap_or(Err(ViewFault::Malformed))) {
            _ if !state.alive => Err(Refusal::ShooterDead),
            (None, _) => Err(Refusal::WeaponNotReady),
            (_, Err(fault)) => Err(Refusal::View(fault)),
            (Some(weapon), Ok(view)) => Ok((weapon, view)),
        };
        match accepted {
            Err(refusal) => journal.refused.push((player.id, tick, refusal)),
            Ok((weapon, view)) => {
                let origin = judge.eye(player.id, view.own_time).map_or(eye, Into::into);
                let ray = Ray { origin, direction: physics.shot_direction(state, weapon) };
                journal.shots.push(Shot {
                    shooter: player.id,
                    tick,
                    weapon,
                    view,
                    ray,
                    pellets: smallvec![Pellet { ray, wall: None, hit: None }],
                    candidates: Default::default(),
                });
            }
        }
    }
}
