//! Predicts rapier's kinematic character controller inside a bevy_ecs world, and a `ball` that it
//! pushes.
//!
//! The server and the client each have a world of their own. A step only queries it, and keeps
//! what it must remember in `Character`, so a replay needs no rollback of the physics.

mod ball;

use std::time::Duration;

use ball::{BALL_RADIUS, Ball, push_balls};
use bevy_ecs::prelude::{Component, Entity, Resource, World};
use hindsight_net::testkit::{self, Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    MoveFlags, Rule, Rules, ServerConfig, StepWorld, TickRate, WorldInput, WorldMovement,
    check_in_world, check_replay,
};
use rapier3d::control::KinematicCharacterController;
use rapier3d::prelude::{Capsule, ColliderBuilder, PhysicsWorld, Pose, Vector};
use serde::{Deserialize, Serialize};

const RADIUS: f32 = 0.4;
const HALF_HEIGHT: f32 = 0.9;
const KERB_TOP: f32 = 0.6;
const WALL_X: f32 = 12.0;

#[derive(Resource)]
struct Physics(PhysicsWorld);

#[derive(Component)]
struct Block {
    centre: Vector,
    half_size: Vector,
}

/// Where the rest of the game, such as its camera, finds the player's feet.
#[derive(Component)]
struct Transform(Vector);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Character {
    feet: [f32; 3],
    rise_speed: f32,
    is_grounded: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Input {
    stick: [i8; 2],
    flags: MoveFlags,
}

struct Game {
    world: World,
    avatar: Entity,
}

impl Game {
    /// A floor, a kerb that must be jumped, and a wall.
    fn new() -> Game {
        let mut world = World::new();
        for (centre, half_size) in [
            ([0.0, -1.05, 0.0], [30.0, 1.0, 30.0]),
            ([9.0, 0.0, 0.0], [4.0, KERB_TOP, 30.0]),
            ([WALL_X + 1.0, 0.0, 0.0], [1.0, 9.0, 30.0]),
        ] {
            world.spawn(Block { centre: centre.into(), half_size: half_size.into() });
        }
        let mut physics = PhysicsWorld::new();
        for Block { centre, half_size: half } in world.query::<&Block>().iter(&world) {
            let collider = ColliderBuilder::cuboid(half.x, half.y, half.z).translation(*centre);
            physics.insert_collider(collider, None);
        }
        // Queries see a collider only after a step.
        physics.step();
        world.insert_resource(Physics(physics));
        let avatar = world.spawn(Transform(Vector::ZERO)).id();
        Game { world, avatar }
    }
}

impl WorldMovement for Game {
    type State = Character;
    type Input = Input;

    fn step_in(&mut self, me: &mut Character, input: &Input, world: &mut StepWorld) {
        let dt = TickRate::default().dt_seconds();
        if me.is_grounded && me.rise_speed <= 0.0 {
            me.rise_speed = if input.flags.contains(MoveFlags::JUMP) { 7.0 } else { 0.0 };
        }
        me.rise_speed -= 20.0 * dt;
        let [x, z] = input.stick.map(f32::from);
        let run = Vector::new(x, 0.0, z).normalize_or_zero() * 5.0;

        let feet = Vector::from(me.feet);
        let level = &self.world.resource::<Physics>().0;
        let moved = KinematicCharacterController::default().move_shape(
            dt,
            &level.query_pipeline(),
            &Capsule::new_y(HALF_HEIGHT - RADIUS, RADIUS),
            &Pose::from_translation(feet + Vector::Y * HALF_HEIGHT),
            (run + Vector::Y * me.rise_speed) * dt,
            |_| {},
        );
        me.feet = (feet + moved.translation).into();
        me.is_grounded = moved.grounded;
        push_balls(world, level, [feet, feet + moved.translation]);
    }
}

/// Copies the predicted state into the client's world, once a frame.
struct Present;

impl Hooks<Game> for Present {
    fn client_frame(&mut self, _: usize, player: &mut Player<Game>) {
        if let Some((from, to, fraction)) = player.client.between_moves() {
            let Game { world, avatar } = &mut player.movement;
            let feet = Vector::from(from.feet).lerp(to.feet.into(), fraction);
            world.entity_mut(*avatar).insert(Transform(feet));
        }
    }
}

fn main() {
    jump_a_kerb();
    push_a_ball();
}

fn jump_a_kerb() {
    let hop = Input { stick: [1, 0], flags: MoveFlags::JUMP };
    check_replay(&mut Game::new(), Character::default(), [hop; 90]).unwrap();

    let mut rig = Rig::with_hooks(ServerConfig::new(Rules::new()), Game::new(), 1, Present);
    let me = rig.join(Game::new(), LinkProfile::BAD);
    rig.settle();
    let before = rig.players[me].corrections().len();
    rig.players[me].input = hop;
    rig.run(Duration::from_secs(1));
    rig.server.alter(rig.players[me].client.id().unwrap(), |character| character.feet[2] += 2.0);
    rig.run(Duration::from_secs(4));
    rig.players[me].input = Input::default();
    rig.run(Duration::from_secs(2));

    let player = &rig.players[me];
    let feet = player.movement.world.get::<Transform>(player.movement.avatar).unwrap().0;
    println!("on the kerb and against the wall, at {feet:.2}");
    assert!(feet.distance(Vector::new(WALL_X - RADIUS, KERB_TOP, 2.0)) < 0.1);
    // The controller never quite comes to rest, so the two ends are compared at the same tick.
    let tick = rig.server.state_time(player.client.id().unwrap());
    assert_eq!(player.client.predictor().unwrap().state_at(tick), rig.server_state(me));
    assert_eq!(player.mispredictions().next(), None);
    assert_eq!(player.corrections().len(), before + 1, "the shove is replayed once");
}

fn push_a_ball() {
    let walk = Input { stick: [-1, 0], ..Input::default() };
    let start = Ball { centre: [-3.0, BALL_RADIUS - 0.05, 0.1], ..Ball::default() };
    let moves = (0..60).map(|_| WorldInput::new(walk).seeing(testkit::entity(1), start.clone()));
    check_in_world(&mut Game::new(), Character::default(), moves).unwrap();

    let rules = Rules::new().state(Rule::<Ball>::everyone().predicted());
    let mut rig = Rig::new(ServerConfig::new(rules), Game::new(), 1);
    let ball = rig.server.spawn().unwrap();
    rig.server.set(ball, &start).unwrap();
    let [me, other] = [(); 2].map(|()| rig.join(Game::new(), LinkProfile::BAD));
    rig.settle();
    let before = rig.players[me].corrections().len();
    let drawn_x = |rig: &Rig<_>, who: usize| {
        rig.players[who].client.interpolated::<Ball>(ball).unwrap().centre[0]
    };

    // The ball rolls on the pusher's screen before the server has heard of the push.
    rig.players[me].input = walk;
    assert!(rig.run_until(Duration::from_secs(2), |rig| drawn_x(rig, me) < -3.1));
    assert!(rig.server.get::<Ball>(ball).unwrap().centre[0] > -3.01);
    rig.run(Duration::from_millis(300));
    rig.players[me].input = Input::default();
    rig.run(Duration::from_secs(6));

    let rested = rig.server.get::<Ball>(ball).unwrap();
    println!("the ball has rolled to {:.2?}, with no correction", rested.centre);
    assert!(rested.centre[0] < -5.0 && rig.server.predicted_by(ball).is_none());
    assert_eq!([me, other].map(|who| drawn_x(&rig, who)), [rested.centre[0]; 2]);
    assert_eq!(rig.players[me].corrections().len(), before);
}
