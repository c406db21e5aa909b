//! Reading the world: a door that the server opens and shuts, and a player who leans on it. The step
//! meets the door as the player sees it, on both ends, so it never costs a correction.

use std::time::Duration;

use hindsight_net::testkit::{self, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    Interpolate, Located, Rule, Rules, ServerConfig, StepWorld, WorldInput, WorldMovement,
    check_in_world,
};
use serde::{Deserialize, Serialize};

const DOOR_X: f32 = 5.0;
const PLAYER_HEIGHT: f32 = 1.8;

/// It slides up.
#[derive(Clone, Serialize, Deserialize)]
struct Door {
    lift: f32,
}

impl Interpolate for Door {
    fn interpolate(&self, next: &Door, fraction: f32) -> Door {
        Door { lift: self.lift.interpolate(&next.lift, fraction) }
    }
}

impl Located for Door {
    fn position(&self) -> [f32; 3] {
        [DOOR_X, 0.0, 0.0]
    }
}

struct Walk;

impl WorldMovement for Walk {
    type State = f32;
    type Input = bool;

    fn step_in(&mut self, x: &mut f32, is_walking: &bool, world: &mut StepWorld) {
        let mut next = if *is_walking { *x + 0.1 } else { *x };
        // Away from the door this finds nothing, and the move is sent as any other.
        for (_, door) in world.near::<Door>([*x, 0.0, 0.0], 1.0) {
            if door.lift < PLAYER_HEIGHT && *x < DOOR_X {
                next = next.min(DOOR_X - 0.5);
            }
        }
        *x = next;
    }
}

fn main() {
    // With no network: a shut door stops the player, and every move replays.
    let shut = || WorldInput::new(true).seeing(testkit::entity(1), Door { lift: 0.0 });
    let checked = check_in_world(&mut Walk, 0.0, (0..90).map(|_| shut())).unwrap();
    assert_eq!(checked.state, DOOR_X - 0.5);

    let rules = Rules::new().state(Rule::<Door>::everyone().interpolated());
    let mut rig = Rig::new(ServerConfig::new(rules), Walk, 1);
    let door = rig.server.spawn().unwrap();
    rig.server.set(door, &Door { lift: 0.0 }).unwrap();
    let me = rig.join(Walk, LinkProfile::BAD);
    rig.settle();
    let corrections = rig.players[me].corrections().len();

    rig.players[me].input = true;
    rig.run(Duration::from_secs(2));
    assert_eq!(rig.server_state(me), Some(&(DOOR_X - 0.5)));
    for step in 1..=60 {
        rig.server.set(door, &Door { lift: step as f32 / 30.0 }).unwrap();
        rig.run(rig.server.tick_rate().interval());
    }
    rig.run(Duration::from_secs(1));
    rig.players[me].input = false;
    rig.run(Duration::from_secs(1));

    assert!(*rig.server_state(me).unwrap() > DOOR_X + 3.0);
    assert_eq!(rig.players[me].client.state(), rig.server_state(me));
    assert_eq!(rig.players[me].corrections().len(), corrections);
    println!("leaned on a door until it opened, on a bad link, with no correction");
}
