//! Runs the tick's moves, and notes the shots that they fire.

use hindsight_engine::{Resources, World};
use hindsight_net::{Tick, ViewFault};
use smallvec::smallvec;

use super::ssr::Judge;
use super::{Inbox, Journal, Pellet, Player, PlayerMove, Refusal, Roster, Setup, Shot, Vehicles};
use crate::input::{PlayerInput, TRIGGERS};
use crate::math::Ray;
use crate::player::PlayerState;
use crate::predicted::{self, Encounters, MoveOutcome, Owned};
use crate::weapon::WeaponKind;

/// One of the inbox's moves, about to be run.
pub struct Running<'a> {
    /// Its place in the inbox.
    pub index: usize,
    pub next: &'a mut PlayerMove,
    pub input: PlayerInput,
    pub state: &'a mut PlayerState,
    pub owned: &'a mut Owned,
    pub setup: &'a Setup,
}

pub(super) fn run(world: &mut World, resources: &Resources, _: Tick) {
    run_with(world, resources, |Running { next, input, state, owned, setup, .. }| {
        if !setup.rule_set.predicts_the_world() {
            let used = setup.physics.advance(state, &input.walking, next.tick);
            return MoveOutcome { used, ..MoveOutcome::default() };
        }
        let nothing = Encounters::default();
        let met = next.met.as_deref().unwrap_or(&nothing);
        predicted::advance(&setup.physics, (state, owned), &input, next.tick, met)
    });
}

/// Runs each move through `step`, and acts on what comes of it.
pub fn run_with(
    world: &mut World,
    resources: &Resources,
    mut step: impl FnMut(Running) -> MoveOutcome,
) {
    let roster = resources.get::<Roster>();
    let setup = &*resources.get::<Setup>();
    let physics = &setup.physics;
    let mut journal = resources.get_mut::<Journal>();
    let mut judge = resources.get_mut::<Judge>();
    let mut vehicles = resources.get_mut::<Vehicles>();
    for (index, next) in resources.get_mut::<Inbox>().moves.iter_mut().enumerate() {
        let Some((player, state, owned)) =
            roster.get::<(&mut Player, &mut PlayerState, &mut Owned)>(world, next.player)
        else {
            continue;
        };
        let tick = next.tick;
        let mut input = next.input.unwrap_or(state.idle_input());
        input.flags &= setup.rule_set.flags();
        let eye_before = physics.eye(state, tick - 1);
        let extras = if next.input.is_some() { next.extras } else { state.extras.idle() };
        let whole_input = PlayerInput { walking: input, extras };
        let MoveOutcome { used, opened_door, released, blasts } =
            step(Running { index, next, input: whole_input, state, owned, setup });
        journal.opened_doors.extend(opened_door);
        let grenades = blasts.iter().filter(|blast| blast.weapon == WeaponKind::Grenade);
        journal.grenades_exploded.extend(grenades.map(|blast| (player.id, blast.at)));
        if let Some(vehicle) = owned.vehicle.or(released) {
            vehicles.note(vehicle, released.is_none().then_some(player.id));
        }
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
                    verdict: None,
                });
            }
        }
    }
}
