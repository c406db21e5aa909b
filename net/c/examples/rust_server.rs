//! A server for `duel.c`'s clients, in ordinary Rust types. The two are one table of rules, because
//! each type here has the name and the fields that the C program describes.
//!
//! Usage: `rust_server serve IP:PORT SECONDS LOG REWIND_MS`

use std::error::Error;
use std::time::{Duration, Instant};

use hindsight_net::shots::{Hitbox, Scene, Shape, Shot};
use hindsight_net::transport::UdpTransport;
use hindsight_net::{
    Interpolate, MoveFlags, Quantised, Rule, Rules, Server, ServerConfig, ServerEvent, StepWorld,
    TickRate, WorldMovement,
};
use serde::{Deserialize, Serialize};

const FIRE: MoveFlags = MoveFlags::from_bits_retain(1);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Walker {
    x: f32,
    z: f32,
    seconds: f32,
    reload: u8,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Keys {
    aim: [f32; 3],
    stick: i8,
    buttons: MoveFlags,
}

#[derive(Clone, Serialize, Deserialize, Interpolate, Quantised)]
struct Body {
    x: f32,
    z: f32,
    seconds: f32,
}

#[derive(Serialize, Deserialize)]
struct Fired {
    aim: [f32; 3],
}

struct Duel;

impl WorldMovement for Duel {
    type State = Walker;
    type Input = Keys;

    fn step_in(&mut self, walker: &mut Walker, keys: &Keys, world: &mut StepWorld) {
        let dt_seconds = TickRate::default().dt_seconds();
        walker.x += f32::from(keys.stick.signum()) * 5.0 * dt_seconds;
        walker.seconds += dt_seconds;
        walker.reload = walker.reload.saturating_sub(1);
        if keys.buttons.contains(FIRE) && walker.reload == 0 {
            walker.reload = 8;
            world.emit_for_input(&Fired { aim: keys.aim });
        }
    }
}

impl Scene for Duel {
    type Sample = Body;
    type Label = &'static str;

    fn bounds(&self, body: &Body) -> Shape {
        Shape::Sphere { centre: [body.x, 1.0, body.z], radius: 1.0 }
    }

    fn pose(&self, &Body { x, z, seconds }: &Body, hitboxes: &mut Vec<Hitbox<&'static str>>) {
        let head =
            Shape::Sphere { centre: [x + 0.3 * (seconds * 7.0).sin(), 1.7, z], radius: 0.11 };
        let torso = Shape::Capsule { a: [x, 0.4, z], b: [x, 1.3, z], radius: 0.25 };
        hitboxes.extend(
            [("head", head), ("torso", torso)].map(|(label, shape)| Hitbox { label, shape }),
        );
    }
}

fn tick(server: &mut Server<Walker, Keys>) -> Result<(), Box<dyn Error>> {
    let moves = server.simulate(&mut Duel);
    while let Some(event) = server.poll_event() {
        match event {
            ServerEvent::Connected { client, .. } => {
                let before = server.clients().take_while(|&other| other != client).count();
                server.alter(client, |walker| walker.z = 12.0 * before as f32);
            }
            ServerEvent::Step { client, event, .. } => {
                let fired_in =
                    moves.iter().find(|(by, next)| (*by, next.tick) == (client, event.tick));
                if let Some(((_, next), Fired { aim })) = fired_in.zip(event.of()) {
                    println!("{}", server.judge(&Duel, client, next, Shot::ray(aim, 100.0)));
                }
            }
            _ => {}
        }
    }
    for client in server.clients() {
        if let Some((entity, &Walker { x, z, seconds, .. })) =
            server.entity_of(client).zip(server.state(client))
        {
            server.set_at(entity, &Body { x, z, seconds }, server.state_time(client))?;
        }
    }
    server.send();
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, _, address, seconds, log, rewind_ms] = &arguments[..] else {
        return Err("usage: rust_server serve IP:PORT SECONDS LOG REWIND_MS".into());
    };
    let rules = Rules::new()
        .state(Rule::<Body>::skip_owner().interpolated().quantised())
        .step_event::<Fired>("Fired");
    let mut config = ServerConfig::new(rules);
    config.max_rewind = Duration::from_millis(rewind_ms.parse()?);
    let mut server = Server::new(UdpTransport::bind(address.parse()?)?, config)?;
    server.track_eyes(|walker: &Walker| [walker.x, 1.7, walker.z]);
    server.log_shots(std::fs::File::create(log)?);
    println!("listening on {}", server.local_addr());

    let (start, length) = (Instant::now(), Duration::from_secs(seconds.parse()?));
    while start.elapsed() < length {
        if server.receive(start.elapsed()) {
            tick(&mut server)?;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    server.close();
    Ok(server.stop_logging()?)
}
