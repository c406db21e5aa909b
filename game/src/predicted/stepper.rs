//! A move in `net`'s world, as the client predicts it and as the server runs it.

use hindsight_net::{Predicted, StepWorld, WorldMovement};
use serde::{Deserialize, Serialize};

use super::advance::eye_at;
use super::reading::Reading;
use super::{Encounters, Grenade, MoveOutcome, OwnRocket, Owned, advance};
use crate::character::Rig;
use crate::input::PlayerInput;
use crate::math::{Ray, Vec3};
use crate::movement::Vehicle;
use crate::player::{Physics, PlayerState};
use crate::weapon::WeaponKind;

/// What a move's own player is to see of it at once. `net` has each played once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    Shot { weapon: WeaponKind, ray: Ray },
    Explosion { at: Vec3 },
}

#[derive(Clone, Copy)]
pub struct Stepper<'a> {
    pub physics: &'a Physics,
    pub rig: &'a Rig,
}

impl Stepper<'_> {
    /// Runs the move. `owned` is set to what the player predicts afterwards.
    pub fn step(
        self,
        (state, owned): (&mut PlayerState, &mut Owned),
        input: &PlayerInput,
        world: &mut StepWorld,
    ) -> (Encounters, MoveOutcome) {
        let Stepper { physics, rig } = self;
        let tick = world.tick();
        let mut vehicle;
        (vehicle, owned.vehicle) = world.predicted::<Vehicle>().next().unzip();
        owned.rockets = world.predicted::<OwnRocket>().map(|(_, it)| it).collect();
        owned.grenades = world.predicted::<Grenade>().map(|(_, it)| it).collect();

        let met = Reading { world, physics, rig, state, owned }.encounters(input, &mut vehicle);
        let before = (physics.eye(state, tick - 1), state.motion.velocity);
        let outcome = advance(physics, (state, owned), input, tick, &met);

        store(world, &owned.rockets, |rocket| rocket.shot);
        store(world, &owned.grenades, |grenade| grenade.explodes_at);
        if let Some((id, vehicle)) = vehicle.zip(owned.vehicle.or(outcome.released)) {
            world.set(id, &vehicle);
            outcome.released.inspect(|_| world.release(id));
        }
        if let Some(weapon) = outcome.used {
            let time = world.shot_time().unwrap_or(tick.into());
            let origin = eye_at(time, before, state, tick, physics);
            let ray = Ray { origin, direction: physics.shot_direction(state, weapon) };
            world.emit_for_input(&Effect::Shot { weapon, ray });
        }
        outcome.blasts.iter().for_each(|blast| world.emit(&Effect::Explosion { at: blast.at }));
        (met, outcome)
    }
}

impl WorldMovement for Stepper<'_> {
    type State = PlayerState;
    type Input = PlayerInput;

    fn step_in(&mut self, state: &mut PlayerState, input: &PlayerInput, world: &mut StepWorld) {
        self.step((state, &mut Owned::default()), input, world);
    }
}

/// Makes the world's predicted `T`s those in `list`, which `key` tells apart.
fn store<T: Predicted, K: PartialEq>(world: &mut StepWorld, list: &[T], key: impl Fn(&T) -> K) {
    let mut kept = 0;
    for (id, old) in world.predicted::<T>() {
        match list.get(kept).filter(|new| key(new) == key(&old)) {
            Some(new) => {
                world.set(id, new);
                kept += 1;
            }
            None => world.despawn(id),
        }
    }
    list[kept..].iter().for_each(|new| _ = world.spawn(new));
}
