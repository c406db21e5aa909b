//! A value with nothing but serde costs what changed in it, and arrives exactly.

use std::collections::BTreeMap;

use hindsight_net::testkit::{Hooks, Player};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{EntityId, Interpolate, Rule, Rules};
use serde::{Deserialize, Serialize};

use crate::walk::{LINKS, Server, Walk, config, seconds, settled};

const TANKS: u32 = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tank {
    tick: u32,
    position: [f32; 3],
    turret: f64,
    fuel: i64,
    driver: String,
    target: Option<(u16, i8)>,
    is_alive: bool,
}

impl Interpolate for Tank {
    fn interpolate(&self, _: &Tank, _: f32) -> Tank {
        self.clone()
    }
}

/// Its length changes, and its numbers cross zero and the ends of their ranges.
fn tank(index: u32, tick: u32) -> Tank {
    let age = tick.wrapping_add(700 + index);
    Tank {
        tick,
        position: [age as f32 / 8.0 - 40.0, 2.5, index as f32],
        turret: [0.25, f64::MAX, -0.0][age as usize / 100 % 3],
        fuel: i64::MIN.wrapping_add(300 - i64::from(age)),
        driver: "the driver of this tank".chars().take(16 + age as usize / 90 % 4).collect(),
        target: (age % 200 < 150).then_some((65_500, -1)),
        is_alive: age % 70 < 60,
    }
}

#[derive(Default)]
struct Tanks {
    indices: BTreeMap<EntityId, u32>,
    checked: usize,
}

impl Hooks<Walk> for Tanks {
    fn server_tick(&mut self, server: &mut Server, _: &mut Walk) {
        for (&entity, &index) in &self.indices {
            server.set(entity, &tank(index, server.tick().0)).unwrap();
        }
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Walk>) {
        for (&entity, &index) in &self.indices {
            if let Some(held) = player.client.get::<Tank>(entity) {
                assert_eq!(held, tank(index, held.tick));
                self.checked += 1;
            }
        }
    }
}

/// The bytes for each tank and tick.
fn play(rule: Rule<Tank>, link: LinkProfile) -> f64 {
    let mut rig = settled(config(Rules::new().state(rule)), &[link], 5, Tanks::default());
    rig.hooks.indices = (0..TANKS).map(|index| (rig.server.spawn().unwrap(), index)).collect();
    rig.run(seconds(2.0));
    let before = rig.players[0].client.stats().link.bytes_received;
    rig.run(seconds(10.0));
    let client = &rig.players[0].client;
    assert!(rig.hooks.checked > 15_000);
    for &entity in rig.hooks.indices.keys() {
        let held = client.get::<Tank>(entity).unwrap();
        assert!(rig.server.tick().0.wrapping_sub(held.tick) < 60);
    }
    (client.stats().link.bytes_received - before) as f64 / f64::from(600 * TANKS)
}

#[test]
fn a_value_of_sixty_bytes_takes_far_fewer_and_is_never_wrong() {
    for link in LINKS {
        for rule in [Rule::everyone(), Rule::everyone().interpolated()] {
            let bytes = play(rule, link);
            // A change of length shifts the later numbers, so deltas are large until it is acknowledged.
            let most = if link == LinkProfile::PERFECT { 15.0 } else { 40.0 };
            println!("{bytes:.1} bytes");
            assert!(bytes < most, "{bytes} bytes");
        }
    }
}
