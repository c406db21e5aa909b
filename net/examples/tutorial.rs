//! The program that docs/tutorial.md builds: predicted movement and a rewound shot.

use std::time::Duration;

use hindsight_net::shots::{Hitbox, Scene, Shape, Shot};
use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    Client, InputLatch, Interpolate, MoveFlags, Movement, ReplicationError, Rule, Rules, Server,
    ServerConfig, StepContext, Tick, check_replay,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Walker {
    x: f32,
    reload_ticks: u8,
    fired_in: Option<Tick>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Input {
    stick: i8,
    flags: MoveFlags,
    /// The direction in which the player looks.
    aim: [f32; 3],
}

struct Strafe;

impl Movement for Strafe {
    type State = Walker;
    type Input = Input;

    fn step(&mut self, walker: &mut Walker, input: &Input, ctx: StepContext) {
        walker.x += f32::from(input.stick.signum()) * 0.1;
        walker.reload_ticks = walker.reload_ticks.saturating_sub(1);
        if input.flags.contains(MoveFlags::FIRE) && walker.reload_ticks == 0 {
            walker.reload_ticks = 30;
            walker.fired_in = Some(ctx.tick);
        }
    }
}

#[derive(Clone, Serialize, Deserialize, Interpolate)]
struct Position(f32);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Wounds(u32);

fn rules() -> Rules {
    Rules::new()
        .state(Rule::<Position>::skip_owner().interpolated())
        .state(Rule::<Wounds>::everyone())
}

fn eye(walker: &Walker) -> [f32; 3] {
    [walker.x, 1.7, 0.0]
}

/// Each player carries a target, 2 cm wide, on a pole.
fn target(&Position(x): &Position) -> [f32; 3] {
    [x, 5.0, 0.0]
}

struct Targets;

impl Scene for Targets {
    type Sample = Position;
    type Label = &'static str;

    fn bounds(&self, position: &Position) -> Shape {
        Shape::Sphere { centre: target(position), radius: 0.01 }
    }

    fn pose(&self, position: &Position, hitboxes: &mut Vec<Hitbox<&'static str>>) {
        hitboxes.push(Hitbox { label: "target", shape: self.bounds(position) });
    }
}

fn client_frame(client: &mut Client<Walker, Input>, latch: &mut InputLatch<Input>, keys: Input) {
    client.predict_latched(&mut Strafe, latch);
    // A real game would draw these, and read the aim from the mouse.
    let mut input = keys;
    if let Some(((_, other), from)) = client.drawn::<Position>().next().zip(client.eye(eye)) {
        input.aim = std::array::from_fn(|axis| target(&other)[axis] - from[axis]);
    }
    latch.record(input, client.view());
}

fn server_tick(server: &mut Server<Walker, Input>) -> Result<(), ReplicationError> {
    for (shooter, next) in server.simulate(&mut Strafe) {
        let has_fired = server.state(shooter).is_some_and(|it| it.fired_in == Some(next.tick));
        let Some(input) = next.input.filter(|_| has_fired) else { continue };
        let verdict = server.judge(&Targets, shooter, &next, Shot::ray(input.aim, 100.0));
        for hit in verdict.hits() {
            // What was hit on the shooter's screen may have left the match since.
            if let Some(Wounds(wounds)) = server.get(hit.target) {
                server.set(hit.target, &Wounds(wounds + 1))?;
            }
        }
    }
    for client in server.clients() {
        if let Some((entity, walker)) = server.entity_of(client).zip(server.state(client)) {
            server.set_at(entity, &Position(walker.x), server.state_time(client))?;
            server.set(entity, &server.get(entity).unwrap_or(Wounds(0)))?;
        }
    }
    Ok(())
}

/// Each player's latch.
struct Duel([InputLatch<Input>; 2]);

impl Hooks<Strafe> for Duel {
    fn server_tick(&mut self, server: &mut Server<Walker, Input>, _: &mut Strafe) {
        server_tick(server).unwrap();
    }

    fn client_frame(&mut self, index: usize, player: &mut Player<Strafe>) {
        client_frame(&mut player.client, &mut self.0[index], player.input);
    }
}

fn main() {
    let firing = Input { flags: MoveFlags::FIRE, ..Input::default() };
    check_replay(&mut Strafe, Walker::default(), [firing; 100]).unwrap();

    let latch = InputLatch::new(|input: &mut Input| &mut input.flags, MoveFlags::FIRE);
    let duel = Duel([latch.clone(), latch]);
    let mut rig = Rig::with_hooks(ServerConfig::new(rules()), Strafe, 1, duel);
    rig.server.track_eyes(eye);
    let [shooter, runner] = [(); 2].map(|()| rig.join(Strafe, LinkProfile::BAD));
    rig.settle();
    rig.players[runner].input.stick = 1;
    rig.players[shooter].input = firing;
    rig.run(Duration::from_millis(4750));
    rig.players[shooter].input = Input::default();
    rig.run(Duration::from_secs(1));

    let wounds = |player: &Player<Strafe>| player.client.get(player.client.entity()?);
    assert_eq!(wounds(&rig.players[runner]), Some(Wounds(10)));
    assert_eq!(wounds(&rig.players[shooter]), Some(Wounds(0)));
    assert_eq!(rig.players[runner].mispredictions().next(), None);
    println!("ten shots, ten hits");
}
