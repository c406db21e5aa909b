//! A server's app and two clients' apps, on a bad link and a virtual clock.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use hindsight_bevy::net::shots::{Outcome, Trace};
use hindsight_bevy::net::transport::{Link, LinkProfile, MemoryNetwork};
use hindsight_bevy::net::{Client, EventStage, Located, Predicted, Server, check_replay};
use hindsight_bevy::prelude::*;
use hindsight_bevy::{Launch, NetEntities, NetEntity, Owner, PredictedBy, movement};
use serde::{Deserialize, Serialize};

/// Not a divisor of a tick, so that some frames make no move.
const FRAME: Duration = Duration::from_millis(7);
const THROW: MoveFlags = MoveFlags::CUSTOM_0;

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Walker {
    position: Vec3,
    reload: u8,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Keys {
    run: f32,
    aim: Vec3,
    buttons: MoveFlags,
}

#[derive(Component, Clone, Default, Serialize, Deserialize, Interpolate)]
#[require(Transform)]
struct Body {
    position: Vec3,
    swing: f32,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Score(u32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Secret(u32);

#[derive(Component, Clone, Serialize, Deserialize, Interpolate)]
struct Grenade(Vec3);

impl Located for Grenade {
    fn position(&self) -> [f32; 3] {
        self.0.into()
    }
}

impl Predicted for Grenade {
    type Input = ();
}

#[derive(Clone, Serialize, Deserialize)]
struct Say(u8);

#[derive(Clone, Serialize, Deserialize)]
struct Said(u8);

#[derive(Clone, Serialize, Deserialize)]
struct Thrown;

/// What an app has seen happen, in words.
#[derive(Resource, Default)]
struct Seen(Vec<String>);

#[derive(Resource, Default)]
struct FixedRuns(u64);

/// How far along any trace the level is.
#[derive(Resource)]
struct Wall(f32);

fn step(mut step: Step<Walker, Keys>) {
    step.state.position.x += step.input.run * step.dt_seconds;
    step.state.reload = step.state.reload.saturating_sub(1);
    for (id, Grenade(at)) in step.world.predicted::<Grenade>() {
        step.world.set(id, &Grenade(at + Vec3::Y));
        if at.y > 60.0 {
            step.world.despawn(id);
        }
    }
    if step.state.reload > 0 || step.input.buttons.is_empty() {
        return;
    }
    step.state.reload = 12;
    match step.input.buttons {
        THROW => {
            step.world.spawn(&Grenade(Vec3::ZERO));
            step.world.emit(&Thrown);
        }
        MoveFlags::FIRE => step.shoot(Shot::ray(step.input.aim.into(), 100.0)),
        _ => step.launch(Launch::new(step.input.aim.normalize() * 20.0, 100.0)),
    }
}

/// The hand is a metre along an arm that turns about the body.
fn hand(body: &Body) -> Vec3 {
    body.position + Quat::from_rotation_z(body.swing) * Vec3::X
}

fn app() -> App {
    let netcode = HindsightPlugin::new(step)
        .with_eye(|walker| walker.position)
        .with_buttons(|keys| &mut keys.buttons, MoveFlags::FIRE | MoveFlags::AIM)
        .replicate(Rule::<Score>::everyone())
        .replicate(Rule::<Secret>::owner_only())
        .replicate_interpolated(Rule::<Body>::skip_owner())
        .replicate_predicted(Rule::<Grenade>::everyone())
        .add_call(Rpc::<Say>::to_server())
        .add_call(Rpc::<Said>::multicast())
        .add_step_event::<Thrown>("thrown")
        .with_targets(|body: &Body| Shape::Sphere { centre: body.position.into(), radius: 1.1 })
        .with_level(|_: In<Trace>, wall: Option<Res<Wall>>| wall.map(|wall| wall.0));
    let mut app = App::new();
    app.add_plugins((TimePlugin, netcode))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .init_resource::<Seen>()
        .init_resource::<FixedRuns>()
        .add_systems(FixedUpdate, |mut runs: ResMut<FixedRuns>| runs.0 += 1)
        .add_systems(Update, note_messages)
        .add_systems(
            PoseTargets,
            |bodies: Query<(&Body, &mut Transform)>, _: If<Res<NetServer<Walker, Keys>>>| {
                for (body, mut transform) in bodies {
                    *transform = Transform::from_translation(body.position)
                        .with_rotation(Quat::from_rotation_z(body.swing));
                }
            },
        )
        .add_observer(|_: On<Add, Grenade>, mut seen: ResMut<Seen>| seen.0.push("grenade".into()))
        .add_observer(|_: On<Remove, Grenade>, mut seen: ResMut<Seen>| seen.0.push("gone".into()));
    app
}

fn note_messages(
    mut said: MessageReader<ReceivedCall<Said>>,
    mut thrown: MessageReader<Emitted<Thrown>>,
    local: Query<(), With<LocalPlayer>>,
    mut seen: ResMut<Seen>,
) {
    let whose = |entity| if local.contains(entity) { "I" } else { "another" };
    seen.0.extend(said.read().map(|call| format!("{} said {}", whose(call.entity), call.value.0)));
    seen.0.extend(thrown.read().map(|event| format!("{:?}", event.stage)));
}

fn serve(app: &mut App) {
    app.add_observer(
        |joined: On<Add, Player>, mut walkers: Query<&mut Walker>, mut commands: Commands| {
            let z = 10.0 * walkers.iter().len() as f32;
            walkers.get_mut(joined.entity).unwrap().position.z = z;
            let hitbox =
                Hitbox { label: "hand", shape: Shape::Sphere { centre: [0.0; 3], radius: 0.01 } };
            let hand = children![(Transform::from_translation(Vec3::X), hitbox)];
            commands.entity(joined.entity).insert((
                Body::default(),
                Score(0),
                Secret(z as u32),
                hand,
            ));
        },
    );
    app.add_observer(
        |verdict: On<Judged>, _server: Res<NetServer<Walker, Keys>>, mut seen: ResMut<Seen>| {
            seen.0.push(match verdict.outcome {
                Outcome::Hit(_) if verdict.hits[0].target != verdict.shooter => {
                    verdict.hits[0].label.into()
                }
                Outcome::Blocked(_) => "blocked".into(),
                _ => "missed".into(),
            });
        },
    );
    let publish = |players: Query<(&Walker, &mut Body)>| {
        for (walker, mut body) in players {
            *body = Body { position: walker.position, swing: walker.position.x };
        }
    };
    let echo = |mut calls: MessageReader<ReceivedCall<Say>>,
                mut answers: MessageWriter<SendCall<Said>>| {
        answers.write_batch(
            calls.read().map(|call| SendCall { entity: call.entity, value: Said(call.value.0) }),
        );
    };
    app.add_systems(FixedUpdate, (publish, echo).after(NetSystems::Step));
}

struct Match {
    server: App,
    clients: [App; 2],
    network: MemoryNetwork,
    now: Duration,
}

impl Match {
    fn new(max_rewind: Duration) -> Match {
        let network = MemoryNetwork::unencrypted();
        let mut game =
            Match { server: app(), clients: [app(), app()], network, now: Duration::ZERO };
        serve(&mut game.server);
        game.listen(max_rewind);
        for index in 0..2 {
            game.connect(index);
            game.run(2.5);
        }
        game.run(3.0);
        game
    }

    fn listen(&mut self, max_rewind: Duration) {
        let mut config = ServerConfig::new(self.server.world().resource::<NetRules>().0.clone());
        config.max_rewind = max_rewind;
        self.server.insert_resource(NetServer::<Walker, Keys>::new(
            Server::new(self.network.bind(), config).unwrap(),
        ));
    }

    fn connect(&mut self, index: usize) {
        let address = self.server.world().resource::<NetServer<Walker, Keys>>().local_addr();
        let config =
            ClientConfig::new(self.clients[index].world().resource::<NetRules>().0.clone());
        let transport = self.network.bind_through(Link::new(LinkProfile::BAD, index as u64));
        self.clients[index].insert_resource(NetClient::<Walker, Keys>::new(Client::new(
            transport, address, config,
        )));
    }

    fn run(&mut self, seconds: f32) {
        self.run_with(seconds, |_| {});
    }

    fn run_with(&mut self, seconds: f32, mut each_frame: impl FnMut(&mut Match)) {
        for _ in 0..(seconds / FRAME.as_secs_f32()) as u32 {
            self.now += FRAME;
            self.network.set_time(self.now);
            self.server.update();
            self.clients.iter_mut().for_each(App::update);
            each_frame(self);
        }
    }

    fn keys(&mut self, index: usize) -> &mut Keys {
        &mut self.clients[index].world_mut().resource_mut::<LocalInput<Keys>>().into_inner().0
    }

    fn client(&self, index: usize) -> &NetClient<Walker, Keys> {
        self.clients[index].world().resource()
    }

    /// A client's player, on the server.
    fn player(&mut self, index: usize) -> EntityWorldMut<'_> {
        let id = self.client(index).entity().unwrap();
        let entity = self.server.world().resource::<NetEntities>().get(id).unwrap();
        self.server.world_mut().entity_mut(entity)
    }

    /// The first client holds these buttons, and aims at the other's hand. Returns the verdicts.
    fn shoot(&mut self, buttons: MoveFlags) -> Vec<String> {
        self.run_with(3.95, |game| {
            let aim = hand(&all::<Body>(&mut game.clients[0])[0])
                - all::<Eye>(&mut game.clients[0])[0].exact;
            *game.keys(0) = Keys { run: -1.0, aim, buttons };
        });
        *self.keys(0) = Keys::default();
        self.run(1.5);
        seen(&mut self.server)
    }
}

fn all<T: Component + Clone>(app: &mut App) -> Vec<T> {
    app.world_mut().query::<&T>().iter(app.world()).cloned().collect()
}

fn seen(app: &mut App) -> Vec<String> {
    std::mem::take(&mut app.world_mut().resource_mut::<Seen>().0)
}

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn the_fixed_schedule_runs_once_for_each_move_and_the_state_is_a_component_on_both_ends() {
    let mut game = Match::new(SECOND);
    let counts = |game: &Match| {
        [game.clients[0].world().resource::<FixedRuns>().0, game.client(0).stats().moves_sent]
    };
    let [runs, moves] = counts(&game);
    game.keys(0).run = 3.0;
    let mut frames_out_of_step = 0;
    game.run_with(10.0, |game| {
        let [runs_now, moves_now] = counts(game);
        frames_out_of_step += u32::from(runs_now - runs != moves_now - moves);
    });
    assert_eq!(frames_out_of_step, 0);
    game.keys(0).run = 0.0;
    game.run(1.0);
    let predicted = all::<Walker>(&mut game.clients[0]);
    assert!(predicted[0].position.x > 29.0);
    assert_eq!(predicted, [game.player(0).get::<Walker>().unwrap().clone()]);
    assert_eq!(game.client(0).stats().mispredictions, 0);
}

#[test]
fn changing_the_state_on_the_server_corrects_the_client_once_and_a_small_jump_is_faded() {
    let mut game = Match::new(SECOND);
    let before = game.client(0).stats().corrections;
    game.player(0).get_mut::<Walker>().unwrap().position.x = 0.5;
    let (mut last, mut largest_jump) = (0.0, 0.0f32);
    game.run_with(2.0, |game| {
        let x = all::<Eye>(&mut game.clients[0])[0].smoothed.x;
        largest_jump = largest_jump.max(x - std::mem::replace(&mut last, x));
    });
    assert!((last - 0.5).abs() < 1e-4 && largest_jump < 0.15, "{last}, {largest_jump}");
    assert_eq!(game.client(0).stats().corrections, before + 1);

    // The same through the server itself, while moves change the component in every tick.
    game.keys(0).run = 1.0;
    game.run(1.0);
    let client = game.client(0).id().unwrap();
    let alter = move |mut server: ResMut<NetServer<Walker, Keys>>| {
        server.alter(client, |it| it.position.y = 9.0)
    };
    game.server.add_systems(FixedUpdate, alter.after(NetSystems::Step).run_if(run_once));
    game.run(1.0);
    assert_eq!(all::<Walker>(&mut game.clients[0])[0].position.y, 9.0);
}

#[test]
fn components_owners_and_entities_come_change_and_go() {
    let mut game = Match::new(SECOND);
    assert_eq!(game.clients.each_mut().map(all::<Secret>), [[Secret(10)], [Secret(20)]]);
    let owner = Owner(game.client(1).id().unwrap());
    let flag = game.server.world_mut().spawn((Replicated, Score(7), Secret(1), owner)).id();
    game.player(0).remove::<Score>();
    game.player(1).get_mut::<Score>().unwrap().0 = 7;
    game.run(1.5);
    assert_eq!(all::<Score>(&mut game.clients[0]), [Score(7), Score(7)]);
    assert_eq!(game.clients.each_mut().map(|app| all::<Secret>(app).len()), [1, 2]);
    assert_eq!(all::<Owner>(&mut game.clients[0]).iter().filter(|&&it| it == owner).count(), 2);

    game.server.world_mut().entity_mut(flag).remove::<Owner>();
    game.run(1.5);
    assert_eq!(all::<Secret>(&mut game.clients[1]), [Secret(20)]);

    game.server.world_mut().despawn(flag);
    game.clients[1].world_mut().remove_resource::<NetClient<Walker, Keys>>();
    game.run(1.5);
    assert_eq!(all::<NetEntity>(&mut game.server).len(), 1);
    assert_eq!(game.clients.each_mut().map(|app| all::<NetEntity>(app).len()), [1, 0]);
}

#[test]
fn a_second_server_sends_the_games_entities_afresh_and_none_of_the_old_players() {
    let mut game = Match::new(SECOND);
    game.server.world_mut().spawn((Replicated, Score(7)));
    game.run(1.0);
    game.listen(SECOND);
    game.connect(0);
    game.run(3.0);
    assert_eq!(all::<Player>(&mut game.server).len(), 1);
    let mut scores = all::<Score>(&mut game.clients[0]);
    scores.sort_by_key(|score| score.0);
    assert_eq!(scores, [Score(0), Score(7)]);
    assert!(game.client(1).ended().is_some());
}

#[test]
fn a_client_that_becomes_a_server_drops_the_old_entities_and_keeps_its_new_ones() {
    let mut game = Match::new(SECOND);
    std::mem::swap(&mut game.server, &mut game.clients[0]);
    let own = game.server.world_mut().spawn((Replicated, Score(7))).id();
    // The app is left with both ends, of which the server stays.
    game.listen(SECOND);
    game.connect(1);
    game.run(3.0);
    assert!(!game.server.world().contains_resource::<NetClient<Walker, Keys>>());
    assert!(game.server.world().get::<NetEntity>(own).is_some());
    assert_eq!(all::<Score>(&mut game.server), [Score(7)]);
    assert_eq!(all::<Score>(&mut game.clients[1]), [Score(7)]);
}

#[test]
fn a_change_of_level_takes_the_games_entities_and_leaves_the_players_their_components() {
    let mut game = Match::new(SECOND);
    game.server.world_mut().spawn((Replicated, Score(7)));
    game.run(1.0);
    let mut server = game.server.world_mut().resource_mut::<NetServer<Walker, Keys>>();
    server.change_level(hindsight_bevy::net::LevelConfig::new(2)).unwrap();
    game.run_with(3.0, |game| {
        for app in &mut game.clients {
            app.world_mut().resource_mut::<NetClient<Walker, Keys>>().finish_loading(2);
        }
    });
    assert_eq!(all::<Score>(&mut game.server), [Score(0), Score(0)]);
    assert_eq!(all::<Score>(&mut game.clients[0]), [Score(0), Score(0)]);
    assert_eq!(all::<LocalPlayer>(&mut game.clients[0]).len(), 1);
    assert_eq!(all::<Walker>(&mut game.clients[0]).len(), 1);
}

#[test]
fn calls_are_messages_on_the_entity_that_they_were_made_on() {
    let mut game = Match::new(SECOND);
    let world = game.clients[0].world_mut();
    let entity = world.query_filtered::<Entity, With<LocalPlayer>>().single(world).unwrap();
    world.write_message_batch([1, 2].map(|number| SendCall { entity, value: Say(number) }));
    game.run(2.0);
    assert_eq!(seen(&mut game.clients[0]), ["I said 1", "I said 2"]);
    assert_eq!(seen(&mut game.clients[1]), ["another said 1", "another said 2"]);
}

#[test]
fn a_predicted_spawn_is_one_entity_on_every_end_and_its_event_plays_once() {
    let mut game = Match::new(SECOND);
    game.keys(0).buttons = THROW;
    game.run(FRAME.as_secs_f32() * 1.5);
    game.keys(0).buttons = MoveFlags::empty();
    game.run(0.05);
    assert_eq!(all::<PredictedBy>(&mut game.clients[0]).len(), 1);
    assert!(all::<Grenade>(&mut game.server).is_empty());
    game.run(0.8);
    assert!(all::<Grenade>(&mut game.server)[0].0.y > 10.0);
    assert_eq!(all::<NetEntity>(&mut game.clients[0]).len(), 3);
    game.run(2.0);

    let [play, confirmed] = [EventStage::Play, EventStage::Confirmed].map(|it| format!("{it:?}"));
    assert_eq!(seen(&mut game.clients[0]), ["grenade", &play, &confirmed, "gone"]);
    assert_eq!(seen(&mut game.server), ["grenade", &confirmed, "gone"]);
    assert_eq!(seen(&mut game.clients[1]), ["grenade", "gone"]);
    assert_eq!(all::<NetEntity>(&mut game.clients[0]).len(), 2);
    assert_eq!(game.client(0).stats().mispredictions, 0);
}

#[test]
fn shots_hit_a_joint_where_it_was_drawn_unless_the_level_or_no_rewind_stops_them() {
    let mut game = Match::new(SECOND);
    game.keys(1).run = 3.0;
    assert_eq!(game.shoot(MoveFlags::FIRE), ["hand"; 20]);
    let mut target = game.player(1);
    let present = target.get::<Walker>().unwrap().position;
    assert_eq!(target.get_mut::<Transform>().unwrap().translation, present);

    game.server.insert_resource(Wall(1.0));
    assert_eq!(game.shoot(MoveFlags::FIRE), ["blocked"; 20]);

    let mut game = Match::new(Duration::ZERO);
    game.keys(1).run = 3.0;
    game.run(1.0);
    assert_eq!(game.shoot(MoveFlags::FIRE), ["missed"; 20]);
}

#[test]
fn projectiles_land_on_a_target_that_stands_still() {
    assert_eq!(Match::new(SECOND).shoot(MoveFlags::AIM), ["hand"; 20]);
}

#[test]
fn a_step_can_be_checked_for_what_it_keeps_outside_its_state() {
    let keys = Keys { run: 60.0, ..Keys::default() };
    let end =
        check_replay(&mut movement(app().world_mut()), Walker::default(), vec![keys.clone(); 4]);
    assert_eq!(end.unwrap().position.x, 4.0);

    let forgetful = |step: Step<Walker, Keys>, mut speed: Local<f32>| {
        *speed += 1.0;
        step.state.position.x += *speed;
    };
    let mut app = App::new();
    app.add_plugins(HindsightPlugin::new(forgetful));
    let divergence =
        check_replay(&mut movement(app.world_mut()), Walker::default(), vec![keys; 4]).unwrap_err();
    assert_eq!(divergence.difference.unwrap().field, "position[0]");
}
