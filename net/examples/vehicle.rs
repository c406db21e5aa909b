//! Possession: two players reach for one car. Both are in it at once, until the server has decided.

use std::time::Duration;

use hindsight_net::testkit::Rig;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    Interpolate, Located, Predicted, Rule, Rules, ServerConfig, StepWorld, WorldMovement,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Car {
    x: f32,
}

impl Interpolate for Car {
    fn interpolate(&self, next: &Car, fraction: f32) -> Car {
        Car { x: self.x.interpolate(&next.x, fraction) }
    }
}

impl Located for Car {
    fn position(&self) -> [f32; 3] {
        [self.x, 0.0, 0.0]
    }
}

impl Predicted for Car {
    /// The throttle.
    type Input = i8;
}

struct Driving;

impl WorldMovement for Driving {
    /// Where the player is.
    type State = f32;
    /// Whether the player wants to be in the car.
    type Input = bool;

    fn step_in(&mut self, x: &mut f32, wants_car: &bool, world: &mut StepWorld) {
        if let Some((id, mut car)) = world.predicted::<Car>().next() {
            car.x += f32::from(world.input::<Car>(id)) * 0.01;
            world.set(id, &car);
            *x = car.x;
            if !wants_car {
                world.release(id);
            }
        } else if *wants_car && let Some((id, _)) = world.near::<Car>([*x, 0.0, 0.0], 2.0).next() {
            world.possess::<Car>(id);
        }
    }
}

/// Plays on, and checks that each player draws exactly one car in every frame.
fn play(rig: &mut Rig<Driving>, millis: u64) {
    let is_wrong =
        |rig: &Rig<_>| rig.players.iter().any(|it| it.client.drawn::<Car>().count() != 1);
    assert!(!rig.run_until(Duration::from_millis(millis), is_wrong));
}

fn main() {
    let rules = Rules::new().state(Rule::<Car>::everyone().predicted());
    let mut rig = Rig::new(ServerConfig::new(rules), Driving, 1);
    let car = rig.server.spawn().unwrap();
    rig.server.set(car, &Car { x: 1.0 }).unwrap();
    let [ann, bob] = [LinkProfile::BAD, LinkProfile::AVERAGE].map(|link| rig.join(Driving, link));
    rig.settle();
    let is_driving =
        |rig: &Rig<_>| [ann, bob].map(|it| rig.players[it].client.predicted::<Car>().count());
    let corrections = |rig: &Rig<_>| [ann, bob].map(|it| rig.players[it].corrections().len());
    let before = corrections(&rig);

    rig.players.iter_mut().for_each(|player| player.input = true);
    play(&mut rig, 40);
    assert_eq!(is_driving(&rig), [1, 1]);
    // Bob's link is quicker, so his move is for an earlier tick.
    play(&mut rig, 1000);
    assert_eq!(is_driving(&rig), [0, 1]);

    rig.players[ann].input = false;
    rig.players[bob].client.steer::<Car>(car, &20);
    play(&mut rig, 2000);
    rig.players[bob].input = false;
    play(&mut rig, 1000);

    let parked = rig.server.get::<Car>(car).unwrap();
    assert!(parked.x > 20.0 && rig.server.predicted_by(car).is_none());
    assert!(rig.players.iter().all(|it| it.client.interpolated(car) == Some(parked.clone())));
    assert_eq!(corrections(&rig), [before[ann] + 1, before[bob]]);
    println!("bob drove to {:.1} with no correction; ann was put back on foot", parked.x);
}
