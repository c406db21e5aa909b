//! Declaring a game, and the order of the plugin's systems.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use bevy_app::prelude::*;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleConfigs, SingleThreadedExecutor};
use bevy_ecs::system::ScheduleSystem;
use bevy_math::Vec3;
use hindsight_net::shots::{Shape, Trace};
use hindsight_net::{InputLatch, Interpolate, MoveFlags, Predicted, Rpc, Rule, Rules};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::client::Latch;
use crate::client_entities::Tracking;
use crate::messages::Deliveries;
use crate::shots::{Level, Targets};
use crate::step::PlayerRules;
use crate::{
    Emitted, LocalInput, NetClient, NetClientEvent, NetEntities, NetServer, NetServerEvent,
    PlayerInput, PlayerState, PoseTargets, ReceivedCall, SendCall, Step, client, client_entities,
    ends, server, server_entities, shots,
};

/// The plugin's systems. The crate's front page says where each set runs.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NetSystems {
    /// Reads the network.
    Receive,
    /// Runs moves. Order the server's gameplay after it.
    Step,
    /// Sends.
    Send,
    /// Runs [`PoseTargets`].
    Pose,
}

/// The places, within those sets, of the systems that each declared type adds.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum PerType {
    ReadPredicted,
    Judge,
    Write,
    Fly,
    ServerCalls,
    ClientCalls,
    Draw,
    Copy,
}

/// The plugin's table of rules, for a [`ServerConfig`](hindsight_net::ServerConfig) or a
/// [`ClientConfig`](hindsight_net::ClientConfig).
#[derive(Resource, Clone)]
pub struct NetRules(pub Rules);

impl Deref for NetRules {
    type Target = Rules;

    fn deref(&self) -> &Rules {
        &self.0
    }
}

type SetUp = Box<dyn FnOnce(&mut App) + Send>;

/// A game's netcode, for players whose state is an `S` and whose input is an `I`. The server and
/// its clients must declare the same, in the same order. It needs Bevy's `TimePlugin`.
#[must_use]
pub struct HindsightPlugin<S, I> {
    rules: Rules,
    /// `Plugin::build` only borrows, and these run once.
    set_ups: Mutex<Vec<SetUp>>,
    player: PhantomData<fn(S, I)>,
}

impl<S: PlayerState, I: PlayerInput> HindsightPlugin<S, I> {
    /// A game whose players move by `step`: a system whose first parameter is a [`Step`].
    pub fn new<M>(step: impl IntoSystem<Step<'static, S, I>, (), M> + Send + 'static) -> Self {
        let plugin =
            HindsightPlugin { rules: Rules::new(), set_ups: Mutex::default(), player: PhantomData };
        plugin.and(|app| {
            let step = app.world_mut().register_system(step);
            app.insert_resource(PlayerRules { step, is_close: S::eq, eye_of: None });
        })
    }

    /// Says where a player's shots start, and gives the local player an [`Eye`](crate::Eye).
    pub fn with_eye(self, eye_of: fn(&S) -> Vec3) -> Self {
        self.and(move |app| {
            app.world_mut().resource_mut::<PlayerRules<S, I>>().eye_of = Some(eye_of)
        })
    }

    /// Says where the input's buttons are, so that no tap is lost between moves, and which of them
    /// fire.
    pub fn with_buttons(
        self,
        buttons_of: fn(&mut I) -> &mut MoveFlags,
        triggers: MoveFlags,
    ) -> Self {
        self.and(move |app| {
            _ = app.insert_resource(Latch(Some(InputLatch::new(buttons_of, triggers))))
        })
    }

    /// Says when a predicted state is close enough to the server's, for physics whose last bits
    /// differ.
    pub fn with_tolerance(self, is_close: fn(&S, &S) -> bool) -> Self {
        self.and(move |app| app.world_mut().resource_mut::<PlayerRules<S, I>>().is_close = is_close)
    }

    /// Replicates a component of every [`Replicated`](crate::Replicated) entity. Clients get its
    /// newest value.
    ///
    /// # Panics
    /// As [`Rules::state`] does.
    pub fn replicate<T: Component + Serialize + DeserializeOwned>(mut self, rule: Rule<T>) -> Self {
        self.rules = self.rules.state(rule.on_change());
        self.and(|app| {
            app.add_systems(
                FixedPostUpdate,
                server_entities::write::<S, I, T, false>.in_set(PerType::Write),
            );
            app.add_systems(
                RunFixedMainLoop,
                client_entities::copy::<S, I, T>.in_set(PerType::Copy),
            );
        })
    }

    /// [`replicate`](Self::replicate), for a component that clients draw between samples. Theirs
    /// changes in every frame.
    pub fn replicate_interpolated<T>(mut self, rule: Rule<T>) -> Self
    where
        T: Component<Mutability = Mutable> + Interpolate + Serialize + DeserializeOwned,
    {
        self.rules = self.rules.state(rule.interpolated());
        self.and(|app| {
            app.add_systems(
                FixedPostUpdate,
                server_entities::write::<S, I, T, true>.in_set(PerType::Write),
            );
            app.add_systems(
                RunFixedMainLoop,
                client_entities::draw::<S, I, T>.in_set(PerType::Draw),
            );
        })
    }

    /// [`replicate_interpolated`](Self::replicate_interpolated), for a component whose entity a
    /// step may spawn or possess. On each end, that is one ordinary entity from its first frame to
    /// its last.
    pub fn replicate_predicted<T: Component<Mutability = Mutable> + Predicted>(
        self,
        rule: Rule<T>,
    ) -> Self {
        self.replicate_interpolated(rule.predicted()).and(|app| {
            app.add_systems(
                FixedUpdate,
                server_entities::read_predicted::<S, I, T>.in_set(PerType::ReadPredicted),
            );
            app.add_systems(
                RunFixedMainLoop,
                client_entities::mark_predicted::<S, I, T>.in_set(PerType::Copy),
            );
        })
    }

    /// Adds an RPC, which is written as a [`SendCall`] and read as a [`ReceivedCall`].
    ///
    /// # Panics
    /// As [`Rules::rpc`] does.
    pub fn add_call<T: Clone + Serialize + Send + Sync + 'static>(mut self, rpc: Rpc<T>) -> Self {
        self.rules = self.rules.rpc(rpc);
        self.and(|app| {
            app.add_message::<SendCall<T>>().add_message::<ReceivedCall<T>>();
            let mut deliveries = app.world_mut().resource_mut::<Deliveries>();
            let nth = NthCall(deliveries.add_call::<T>());
            let in_order = |system: ScheduleConfigs<ScheduleSystem>| {
                system.in_set(nth).before(NthCall(nth.0 + 1))
            };
            app.add_systems(
                FixedPostUpdate,
                in_order(server_entities::send_calls::<S, I, T>.in_set(PerType::ServerCalls)),
            );
            app.add_systems(
                RunFixedMainLoop,
                in_order(client_entities::send_calls::<S, I, T>.in_set(PerType::ClientCalls)),
            );
        })
    }

    /// Adds a type that a step may [emit](hindsight_net::StepWorld::emit), which is read as an
    /// [`Emitted`].
    ///
    /// # Panics
    /// As [`Rules::step_event`] does.
    pub fn add_step_event<E: Serialize + DeserializeOwned + Send + Sync + 'static>(
        mut self,
        name: &'static str,
    ) -> Self {
        self.rules = self.rules.step_event::<E>(name);
        self.and(|app| {
            app.add_message::<Emitted<E>>()
                .world_mut()
                .resource_mut::<Deliveries>()
                .add_event::<E>()
        })
    }

    /// Makes each entity with this interpolated component a target, whose
    /// [`Hitbox`](crate::Hitbox)es shots can hit. `bounds` gives a cheap shape that holds them in
    /// any pose. Call it for one type only.
    pub fn with_targets<T: Component<Mutability = Mutable> + Interpolate>(
        self,
        bounds: fn(&T) -> Shape,
    ) -> Self {
        self.and(move |app| {
            let forget =
                shots::forget_projectiles::<T>.run_if(not(resource_exists::<NetServer<S, I>>));
            app.insert_resource(Targets::new(bounds))
                .add_systems(FixedUpdate, shots::judge::<S, I, T>.in_set(PerType::Judge))
                .add_systems(FixedPostUpdate, (shots::fly::<S, I, T>.in_set(PerType::Fly), forget));
        })
    }

    /// Lets the level stop shots. The system says how far along a trace that is, as a physics
    /// engine's ray cast does. It must leave out the targets' own colliders.
    pub fn with_level<M>(
        self,
        cast: impl IntoSystem<In<Trace>, Option<f32>, M> + Send + 'static,
    ) -> Self {
        self.and(|app| {
            let level = Level(app.world_mut().register_system(cast));
            app.insert_resource(level);
        })
    }

    fn and(mut self, set_up: impl FnOnce(&mut App) + Send + 'static) -> Self {
        self.set_ups.get_mut().unwrap_or_else(PoisonError::into_inner).push(Box::new(set_up));
        self
    }
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct NthCall(usize);

impl<S: PlayerState, I: PlayerInput> Plugin for HindsightPlugin<S, I> {
    fn build(&self, app: &mut App) {
        let mut poses = Schedule::new(PoseTargets);
        // A shot runs it several times, and waking other threads would cost more than they save.
        poses.set_executor(SingleThreadedExecutor::new());
        if app.get_schedule(PoseTargets).is_none() {
            app.add_schedule(poses);
        }
        app.insert_resource(NetRules(self.rules.clone()))
            .insert_resource(Latch::<I>(None))
            .init_resource::<LocalInput<I>>()
            .init_resource::<NetEntities>()
            .init_resource::<ends::PresentEnd>()
            .init_resource::<Tracking>()
            .init_resource::<Deliveries>()
            .add_message::<NetServerEvent>()
            .add_message::<NetClientEvent>();
        add_server::<S, I>(app);
        add_client::<S, I>(app);
        let pose = |world: &mut World| world.run_schedule(PoseTargets);
        let pose = pose.in_set(NetSystems::Pose).after(NetSystems::Send);
        app.add_systems(RunFixedMainLoop, pose.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop));
        for set_up in
            std::mem::take(&mut *self.set_ups.lock().unwrap_or_else(PoisonError::into_inner))
        {
            set_up(app);
        }
    }
}

fn add_server<S: PlayerState, I: PlayerInput>(app: &mut App) {
    use server::{alter_states, handle_events, receive, run_moves, send};
    use server_entities::{spawn_and_despawn, write_places_and_owners};
    let is_up = ends::is_serving::<S, I>;
    let receive = receive::<S, I>.run_if(resource_exists::<NetServer<S, I>>);
    let begin = (ends::follow_change::<S, I>, receive, handle_events::<S, I>.run_if(is_up)).chain();
    app.add_systems(FixedPreUpdate, begin.in_set(NetSystems::Receive));

    let moves = (alter_states::<S, I>, run_moves::<S, I>, handle_events::<S, I>).chain();
    app.add_systems(
        FixedUpdate,
        moves.distributive_run_if(is_up).in_set(NetSystems::Step).before(PerType::ReadPredicted),
    );
    app.configure_sets(
        FixedUpdate,
        (PerType::ReadPredicted, PerType::Judge)
            .chain()
            .distributive_run_if(is_up)
            .in_set(NetSystems::Step),
    );

    let before =
        (alter_states::<S, I>, spawn_and_despawn::<S, I>, write_places_and_owners::<S, I>).chain();
    let around = (before.before(PerType::Write), send::<S, I>.after(PerType::ServerCalls));
    app.add_systems(FixedPostUpdate, around.distributive_run_if(is_up).in_set(NetSystems::Send));
    let per_type = (PerType::Write, PerType::Fly, PerType::ServerCalls).chain();
    app.configure_sets(
        FixedPostUpdate,
        per_type.distributive_run_if(is_up).in_set(NetSystems::Send),
    );
}

fn add_client<S: PlayerState, I: PlayerInput>(app: &mut App) {
    use RunFixedMainLoopSystems::{AfterFixedMainLoop, BeforeFixedMainLoop};
    use client::{draw_player, predict, receive, send, steer_fixed_clock};
    use client_entities::{deliver_events, despawn, spawn, spawn_player};
    let is_up = ends::is_playing::<S, I>;
    let receive = receive::<S, I>.run_if(resource_exists::<NetClient<S, I>>);
    let prepare = (spawn_player::<S, I>, steer_fixed_clock::<S, I>).distributive_run_if(is_up);
    let begin = (ends::follow_change::<S, I>, receive, prepare).chain();
    app.add_systems(
        RunFixedMainLoop,
        begin.in_set(NetSystems::Receive).in_set(BeforeFixedMainLoop),
    );
    app.add_systems(FixedUpdate, predict::<S, I, 1>.run_if(is_up).in_set(NetSystems::Step));

    // Rounding may leave a move that the fixed schedule did not run for.
    let before = (predict::<S, I, { usize::MAX }>, send::<S, I>, spawn::<S, I>).chain();
    let after = (draw_player::<S, I>, deliver_events::<S, I>, despawn::<S, I>).chain();
    let around =
        (before.after(PerType::ClientCalls).before(PerType::Draw), after.after(PerType::Copy));
    app.add_systems(RunFixedMainLoop, around.distributive_run_if(is_up).in_set(NetSystems::Send));
    let per_type = (PerType::ClientCalls, PerType::Draw, PerType::Copy).chain();
    app.configure_sets(
        RunFixedMainLoop,
        per_type.distributive_run_if(is_up).in_set(NetSystems::Send),
    );
    app.configure_sets(RunFixedMainLoop, NetSystems::Send.in_set(AfterFixedMainLoop));
}
