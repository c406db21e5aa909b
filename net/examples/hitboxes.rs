//! A duel on a bad link, with a skeleton of its own. Each player shoots at the other's waving arm.
//! Given a file's name, it writes its shot log there.

use std::array::from_fn;

use hindsight_net::shots::{Hitbox, Outcome, Scene, Shape, Shot, Trace};
use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::{
    InputLatch, Moment, MoveFlags, Movement, Rule, Rules, Server, ServerConfig, StepContext,
    transport::LinkProfile,
};

/// Where a player stands, along X and Z, and the seconds for which it has danced.
type Dancer = [f32; 3];
/// The buttons, and the direction of aim.
type Input = (MoveFlags, [f32; 3]);

struct Dance;

impl Movement for Dance {
    type State = Dancer;
    type Input = Input;

    fn step(&mut self, [x, z, seconds]: &mut Dancer, _: &Input, _: StepContext) {
        *seconds += 1.0 / 60.0;
        *x = 4.0 * (*seconds * (1.5 + *z / 40.0)).sin();
    }
}

fn eye(&[x, z, _]: &Dancer) -> [f32; 3] {
    [x, 1.7, z]
}

fn hand(&[x, z, seconds]: &Dancer) -> [f32; 3] {
    [x + 0.8, 1.4 + 0.5 * (seconds * 9.0).sin(), z]
}

struct Court;

impl Scene for Court {
    type Sample = Dancer;
    type Label = &'static str;

    fn bounds(&self, &[x, z, _]: &Dancer) -> Shape {
        Shape::Sphere { centre: [x, 1.2, z], radius: 1.2 }
    }

    fn pose(&self, dancer @ &[x, z, seconds]: &Dancer, hitboxes: &mut Vec<Hitbox<&'static str>>) {
        let rotation = [0.0, seconds.sin(), 0.0, seconds.cos()];
        let torso = Shape::Box { centre: [x, 1.1, z], half_extents: [0.2, 0.4, 0.1], rotation };
        let arm = Shape::Capsule { a: [x + 0.25, 1.4, z], b: hand(dancer), radius: 0.03 };
        let head = Shape::Sphere { centre: eye(dancer), radius: 0.12 };
        let bones = [("head", head), ("torso", torso), ("arm", arm)];
        hitboxes.extend(bones.map(|(label, shape)| Hitbox { label, shape }));
    }

    /// One pillar stands between the players. A real game would ask its physics engine.
    fn level(&self, trace: &Trace, _: Moment) -> Option<f32> {
        Shape::Capsule { a: [0.0, 0.0, 10.0], b: [0.0, 3.0, 10.0], radius: 0.3 }.cast(trace)
    }
}

struct Duel {
    latches: [InputLatch<Input>; 2],
    outcomes: Vec<Outcome<hindsight_net::EntityId, &'static str>>,
}

impl Hooks<Dance> for Duel {
    fn server_tick(&mut self, server: &mut Server<Dancer, Input>, dance: &mut Dance) {
        for (shooter, next) in server.simulate(dance) {
            let Some((_, aim)) = next.input else { continue };
            let verdict = server.judge(&Court, shooter, &next, Shot::ray(aim, 50.0).named("gun"));
            self.outcomes.push(verdict.outcome());
        }
        for client in server.clients() {
            let (entity, &dancer) = server.entity_of(client).zip(server.state(client)).unwrap();
            server.set_at(entity, &dancer, server.state_time(client)).unwrap();
        }
    }

    fn client_frame(&mut self, index: usize, player: &mut Player<Dance>) {
        let client = &mut player.client;
        client.predict_latched(&mut Dance, &mut self.latches[index]);
        if let Some(((_, other), from)) = client.drawn::<Dancer>().next().zip(client.eye(eye)) {
            // The second player's sights are off: it shoots 10 cm beyond the hand.
            let error = [0.1 * index as f32, 0.0, 0.0];
            let aim = from_fn(|axis| hand(&other)[axis] + error[axis] - from[axis]);
            self.latches[index].record((player.input.0, aim), client.view());
        }
    }
}

fn main() -> std::io::Result<()> {
    let config = ServerConfig::new(Rules::new().state(Rule::<Dancer>::skip_owner().interpolated()));
    let latches = from_fn(|_| InputLatch::new(|input: &mut Input| &mut input.0, MoveFlags::FIRE));
    let mut rig = Rig::with_hooks(config, Dance, 1, Duel { latches, outcomes: Vec::new() });
    let log = std::env::args_os().nth(1).filter(|_| !cfg!(test)).map(std::fs::File::create);
    log.transpose()?.into_iter().for_each(|file| rig.server.log_shots(file));
    rig.server.track_eyes(eye);
    let players = [(); 2].map(|()| rig.join(Dance, LinkProfile::BAD));
    rig.settle();
    rig.server.alter_named(rig.players[1].client.id().unwrap(), "spawn", |at| at[1] = 20.0);
    rig.run(std::time::Duration::from_secs(2));
    players.iter().for_each(|&player| rig.players[player].input.0 = MoveFlags::FIRE);
    rig.run(std::time::Duration::from_secs(10));

    let [mut hits, mut misses, mut stopped] = [0; 3];
    for outcome in &rig.hooks.outcomes {
        match outcome {
            Outcome::Hit(hit) if hit.label == "arm" => hits += 1,
            Outcome::Missed(Some(near)) if near.label == "arm" && near.gap < 0.071 => misses += 1,
            Outcome::Blocked(_) | Outcome::Missed(None) => stopped += 1,
            other => panic!("a shot went astray: {other:?}"),
        }
    }
    println!("{hits} hit the arm, {misses} missed it narrowly, and the pillar stopped {stopped}");
    assert!(hits > 400 && misses > 400 && (20..300).contains(&stopped));
    Ok(())
}
