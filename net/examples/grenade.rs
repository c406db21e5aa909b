//! A predicted spawn: a grenade that flies at once, and whose bang is played once and then confirmed.

use std::time::Duration;

use hindsight_net::testkit::Rig;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    EventStage, Interpolate, Located, Predicted, Rule, Rules, ServerConfig, StepWorld,
    WorldMovement,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Grenade {
    at: [f32; 3],
    rise: f32,
    fuse_ticks: u8,
}

impl Interpolate for Grenade {
    fn interpolate(&self, next: &Grenade, fraction: f32) -> Grenade {
        Grenade { at: self.at.interpolate(&next.at, fraction), ..*self }
    }
}

impl Located for Grenade {
    fn position(&self) -> [f32; 3] {
        self.at
    }
}

impl Predicted for Grenade {
    type Input = ();
}

#[derive(Serialize, Deserialize)]
struct Bang([f32; 3]);

struct Throwing;

impl WorldMovement for Throwing {
    /// How many grenades the player has thrown.
    type State = u8;
    type Input = bool;

    fn step_in(&mut self, thrown: &mut u8, throws: &bool, world: &mut StepWorld) {
        for (id, Grenade { at: [x, y, z], rise, fuse_ticks }) in world.predicted() {
            let rise = if y + rise < 0.0 { rise * -0.5 } else { rise - 0.005 };
            let at = [x + 0.1, y + rise, z];
            world.set(id, &Grenade { at, rise, fuse_ticks: fuse_ticks - 1 });
            if fuse_ticks == 1 {
                world.emit(&Bang(at));
                world.despawn(id);
            }
        }
        if *throws && *thrown == 0 {
            *thrown += 1;
            world.spawn(&Grenade { at: [0.0, 1.5, 0.0], rise: 0.05, fuse_ticks: 120 });
        }
    }
}

fn main() {
    let rules = Rules::new().state(Rule::<Grenade>::everyone().predicted().delay_despawn());
    let mut rig = Rig::new(ServerConfig::new(rules), Throwing, 1);
    let [me, other] = [(); 2].map(|()| rig.join(Throwing, LinkProfile::BAD));
    rig.settle();
    let corrections = rig.players[me].corrections().len();
    let drawn = |rig: &Rig<_>, who: usize| rig.players[who].client.drawn::<Grenade>().count();

    rig.players[me].input = true;
    rig.run(Duration::from_millis(40));
    let (id, _) = rig.players[me].client.drawn::<Grenade>().next().expect("it is there at once");
    assert_eq!(rig.players[me].client.replicated_id(id), None);

    // The server's grenade arrives, and the thrower goes on drawing just the one.
    assert!(!rig.run_until(Duration::from_secs(1), |rig| drawn(rig, me) != 1));
    let replicated = rig.players[me].client.replicated_id(id).unwrap();
    assert!(rig.players[other].client.interpolated::<Grenade>(replicated).is_some());

    rig.run(Duration::from_secs(2));
    let bangs = rig.players[me].step_events().iter().filter(|event| event.of::<Bang>().is_some());
    let stages: Vec<_> = bangs.map(|event| event.stage).collect();
    assert_eq!(stages, [EventStage::Play, EventStage::Confirmed]);
    assert_eq!([drawn(&rig, me), drawn(&rig, other)], [0, 0]);
    assert_eq!(rig.players[me].corrections().len(), corrections);
    println!("a grenade flew at once on a bad link, and went off once, with no correction");
}
