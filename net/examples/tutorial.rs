//! The program that docs/tutorial.md builds: predicted movement and a rewound shot.

use std::time::Duration;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    Client, Interpolate, MoveFlags, Movement, ReplicationError, Rule, Rules, Server, ServerConfig,
    StepContext, Tick, check_replay,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Body {
    x: f32,
    reload_ticks: u8,
    fired_in: Option<Tick>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Input {
    stick: i8,
    flags: MoveFlags,
    /// The point on the line that the player aims at.
    aim: f32,
}

struct Strafe;

impl Movement for Strafe {
    type State = Body;
    type Input = Input;

    fn step(&mut self, body: &mut Body, input: &Input, ctx: StepContext) {
        body.x += f32::from(input.stick.signum()) * 0.1;
        body.reload_ticks = body.reload_ticks.saturating_sub(1);
        if input.flags.contains(MoveFlags::FIRE) && body.reload_ticks == 0 {
            (body.reload_ticks, body.fired_in) = (30, Some(ctx.tick));
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Position(f32);

impl Interpolate for Position {
    fn interpolate(&self, next: &Self, fraction: f32) -> Self {
        Position(self.0.interpolate(&next.0, fraction))
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Wounds(u32);

fn rules() -> Rules {
    Rules::new()
        .state(Rule::<Position>::skip_owner().interpolated())
        .state(Rule::<Wounds>::everyone())
}

fn client_frame(client: &mut Client<Body, Input>, mut input: Input) {
    // A real game would draw this, and read the aim from the mouse.
    if let Some(Position(x)) = client.entities().find_map(|entity| client.interpolated(entity)) {
        input.aim = x;
    }
    while let Some(due) = client.due_move() {
        let mut input = if due.is_missed { Input::default() } else { input };
        if !due.is_newest {
            input.flags.remove(MoveFlags::FIRE);
        }
        let view = client.view().filter(|_| input.flags.contains(MoveFlags::FIRE));
        client.predict(&mut Strafe, input, view);
    }
}

fn server_tick(server: &mut Server<Body, Input>) -> Result<(), ReplicationError> {
    let mut shots = Vec::new();
    for client in server.clients() {
        while let Some(next) = server.poll_move(client) {
            let input = next.input.unwrap_or_default();
            server.run_move(client, |body| Strafe.step(body, &input, StepContext::new(next.tick)));
            if server.state(client).is_some_and(|body| body.fired_in == Some(next.tick)) {
                shots.extend(server.check_view(client, &next).map(|view| (view, input.aim)));
            }
        }
        if let Some((entity, body)) = server.entity_of(client).zip(server.state(client)) {
            server.set_at(entity, &Position(body.x), server.state_time(client))?;
        }
    }
    for (view, aim) in shots {
        for target in server.clients() {
            let Some(entity) = server.entity_of(target) else { continue };
            if let Some(Position(x)) = server.rewind(&view, entity)
                && (x - aim).abs() < 0.01
            {
                let Wounds(wounds) = server.get(entity).unwrap_or(Wounds(0));
                server.set(entity, &Wounds(wounds + 1))?;
            }
        }
    }
    Ok(())
}

struct Duel;

impl Hooks<Strafe> for Duel {
    fn server_tick(&mut self, server: &mut Server<Body, Input>, _: &mut Strafe) {
        server_tick(server).unwrap();
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Strafe>) {
        client_frame(&mut player.client, player.input);
    }
}

fn main() {
    let firing = Input { flags: MoveFlags::FIRE, ..Input::default() };
    check_replay(&mut Strafe, Body::default(), [firing; 100]).unwrap();

    let mut rig = Rig::with_hooks(ServerConfig::new(rules()), Strafe, 1, Duel);
    let [shooter, runner] = [(); 2].map(|()| rig.join(Strafe, LinkProfile::BAD));
    rig.settle();
    rig.players[runner].input.stick = 1;
    rig.players[shooter].input = firing;
    rig.run(Duration::from_millis(4750));
    rig.players[shooter].input = Input::default();
    rig.run(Duration::from_secs(1));

    let runner = &rig.players[runner];
    let wounds = runner.client.get(runner.client.entity().unwrap());
    assert_eq!(wounds, Some(Wounds(10)));
    assert_eq!(runner.mispredictions().next(), None);
    println!("ten shots, ten hits");
}
