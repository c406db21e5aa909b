//! Runs the tick's moves, and notes the shots that they fire.

use hindsight_engine::{Resources, World};
use hindsight_net::{MoveFlags, Tick, ViewFault};

use super::ssr::Ssr;
use super::{Inbox, Journal, Player, Refusal, Roster, Setup, Shot};
use crate::math::Ray;
use crate::player::PlayerState;

pub(super) fn run(world: &mut World, resources: &Resources, _: Tick) {
    let (roster, physics) = (resources.get::<Roster>(), &resources.get::<Setup>().physics);
    let mut journal = resources.get_mut::<Journal>();
    for next in &resources.get::<Inbox>().moves {
        let Some((player, state, ssr)) =
            roster.get::<(&mut Player, &mut PlayerState, &mut Ssr)>(world, next.player)
        else {
            continue;
        };
        let (input, tick) = (next.input.unwrap_or(state.idle_input()), next.tick);
        let eye_before = physics.eye(state, tick - 1);
        let fired = physics.advance(state, &input, tick);
        player.time = tick;
        ssr.record_eye(tick, [eye_before, physics.eye(state, tick)], physics.rate);
        if !input.flags.contains(MoveFlags::FIRE) {
            continue;
        }
        let verdict = match (state.alive, fired) {
            (false, _) => Err(Refusal::ShooterDead),
            (true, false) => Err(Refusal::WeaponNotReady),
            (true, true) => next.view.unwrap_or(Err(ViewFault::Malformed)).map_err(Refusal::View),
        };
        match verdict {
            Err(refusal) => journal.refused.push((player.id, tick, refusal)),
            Ok(view) => journal.shots.push(Shot {
                shooter: player.id,
                tick,
                weapon: state.arms.weapon(),
                view,
                ray: Ray {
                    origin: ssr.eye_at(view.own_time),
                    direction: physics.shot_direction(state),
                },
                candidates: Default::default(),
                wall: None,
                hit: None,
            }),
        }
    }
}
