//! The game's step, which is a system.

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemId;
use bevy_math::Vec3;
use hindsight_net::shots::Shot;
use hindsight_net::{Networked, StepWorld, TickRate, WorldMovement};

/// Everything that a step remembers about a player. Derive `Component`, `Clone`, `Default`,
/// `PartialEq`, `Serialize` and `Deserialize`, and a type has it.
pub trait PlayerState: Component<Mutability = Mutable> + Networked + PartialEq {}

impl<T: Component<Mutability = Mutable> + Networked + PartialEq> PlayerState for T {}

/// One tick of a player's input. Derive `Clone`, `Default`, `Serialize` and `Deserialize`, and a
/// type has it.
pub trait PlayerInput: Networked + Send + Sync + 'static {}

impl<T: Networked + Send + Sync + 'static> PlayerInput for T {}

/// The first parameter of your step: one tick of one player, in prediction, in a replay or on the
/// server.
///
/// The system's other parameters may read whatever is the same on both ends, such as the level. It
/// must keep nothing outside `state`, so it needs no `Local` and no `Time`.
pub struct Step<'a, S, I> {
    /// Advance it by one tick.
    pub state: &'a mut S,
    /// What the player holds. A client may send anything, so limit it here.
    pub input: &'a I,
    /// For reading other entities as the player saw them, predicting entities, and emitting events.
    pub world: StepWorld<'a>,
    /// The player's entity.
    pub player: Entity,
    /// The length of a tick.
    pub dt_seconds: f32,
    attacks: &'a mut Vec<Attack>,
}

/// A projectile for [`Step::launch`]. Start from [`Launch::new`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// In units a second.
    pub velocity: Vec3,
    /// How far it flies before it is spent.
    pub range: f32,
    /// In units a second squared; none at first.
    pub gravity: Vec3,
    /// 0 at first.
    pub radius: f32,
    /// Its name in the shot log and in its verdict.
    pub weapon: &'static str,
}

impl Launch {
    /// One that flies straight.
    pub fn new(velocity: Vec3, range: f32) -> Launch {
        Launch { velocity, range, gravity: Vec3::ZERO, radius: 0.0, weapon: "projectile" }
    }
}

pub(crate) enum Attack {
    Shot(Shot),
    Launch(Launch),
}

impl<S, I> Step<'_, S, I> {
    /// Fires from the player's eye. The server judges it against what the player saw, and triggers
    /// [`Judged`](crate::Judged). On a client this does nothing, so emit an event for the flash.
    ///
    /// The move must hold one of the plugin's [triggers](crate::HindsightPlugin::with_buttons),
    /// because only such a move tells what was on screen.
    pub fn shoot(&mut self, shot: Shot) {
        self.attacks.push(Attack::Shot(shot));
    }

    /// [`shoot`](Self::shoot), for a projectile, which is judged when it lands.
    pub fn launch(&mut self, launch: Launch) {
        self.attacks.push(Attack::Launch(launch));
    }
}

impl<S: 'static, I: 'static> SystemInput for Step<'_, S, I> {
    type Param<'i> = Step<'i, S, I>;
    type Inner<'i> = Step<'i, S, I>;

    fn wrap(this: Self::Inner<'_>) -> Self::Param<'_> {
        this
    }
}

pub(crate) type EyeOf<S> = fn(&S) -> Vec3;

/// What the plugin was told about the player.
#[derive(Resource)]
pub(crate) struct PlayerRules<S: 'static, I: 'static> {
    pub step: SystemId<Step<'static, S, I>>,
    pub is_close: fn(&S, &S) -> bool,
    pub eye_of: Option<EyeOf<S>>,
}

/// The step as `hindsight-net` runs one.
pub(crate) struct SystemMovement<'w, S: 'static, I: 'static> {
    pub world: &'w mut World,
    pub player: Entity,
    pub attacks: Vec<Attack>,
    step: SystemId<Step<'static, S, I>>,
    is_close: fn(&S, &S) -> bool,
    rate: TickRate,
}

impl<'w, S: PlayerState, I: PlayerInput> SystemMovement<'w, S, I> {
    pub fn new(world: &'w mut World, player: Entity, rate: TickRate) -> Self {
        let &PlayerRules { step, is_close, .. } = world.resource::<PlayerRules<S, I>>();
        SystemMovement { world, player, attacks: Vec::new(), step, is_close, rate }
    }
}

impl<S: PlayerState, I: PlayerInput> WorldMovement for SystemMovement<'_, S, I> {
    type State = S;
    type Input = I;

    fn step_in(&mut self, state: &mut S, input: &I, world: &mut StepWorld) {
        self.attacks.clear();
        let step = Step {
            state,
            input,
            world: world.reborrow(),
            player: self.player,
            dt_seconds: self.rate.dt_seconds(),
            attacks: &mut self.attacks,
        };
        if let Err(error) = self.world.run_system_with(self.step, step) {
            tracing::error!("the step did not run: {error}");
        }
    }

    fn is_close(&self, predicted: &S, server: &S) -> bool {
        (self.is_close)(predicted, server)
    }
}

/// The app's step at 60 ticks a second, for [`check_replay`](hindsight_net::check_replay) and its
/// kin.
///
/// # Panics
/// If the app has no [`HindsightPlugin`](crate::HindsightPlugin) of these types.
pub fn movement<S: PlayerState, I: PlayerInput>(
    world: &mut World,
) -> impl WorldMovement<State = S, Input = I> {
    SystemMovement::new(world, Entity::PLACEHOLDER, TickRate::default())
}
