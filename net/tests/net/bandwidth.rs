//! What snapshots cost, and how a budget is shared.

use std::collections::BTreeMap;
use std::time::Duration;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{ClientEvent, EntityId, Rpc, Rule, Rules};

use crate::walk::{Log, Server, Spot, Walk, config, ids, seconds, settled};

fn bytes_sent_in<H: Hooks<Walk>>(rig: &mut Rig<Walk, H>, span: Duration) -> u64 {
    let sent = |rig: &Rig<Walk, H>| rig.server.stats(ids(rig, 0).0).unwrap().link.bytes_sent;
    let before = sent(rig);
    rig.run(span);
    sent(rig) - before
}

struct Rewrite(Vec<EntityId>);

impl Hooks<Walk> for Rewrite {
    fn server_tick(&mut self, server: &mut Server, _: &mut Walk) {
        for &entity in &self.0 {
            server.set(entity, &"the same".to_owned()).unwrap();
            server.set(entity, &Spot { speed: 0.0, x: 5.0 }).unwrap();
        }
    }
}

#[test]
fn unchanged_state_costs_nothing_even_when_it_is_written_again() {
    let [empty, full] = [0, 500].map(|count| {
        let rules = Rules::new()
            .state(Rule::<String>::everyone())
            .state(Rule::<Spot>::everyone().quantised().interpolated());
        let mut rig = settled(config(rules), &[LinkProfile::PERFECT], 1, Rewrite(Vec::new()));
        rig.hooks.0 = (0..count).map(|_| rig.server.spawn().unwrap()).collect();
        rig.run(seconds(1.0));
        assert_eq!(rig.players[0].client.entities().count(), count + 1);
        bytes_sent_in(&mut rig, seconds(5.0))
    });
    assert_eq!(full, empty);
}

#[derive(Default)]
struct Busy {
    entities: Vec<EntityId>,
    updates: BTreeMap<EntityId, u32>,
    chatter: bool,
    heard: [u32; 2],
}

impl Hooks<Walk> for Busy {
    fn server_tick(&mut self, server: &mut Server, _: &mut Walk) {
        // Every byte changes. A count would go as so small a delta that the largest budget held nothing back.
        let noise = server.tick().0.wrapping_mul(0x9E37_79B9).to_le_bytes();
        for &entity in &self.entities {
            server.set(entity, &noise).unwrap();
        }
        if self.chatter {
            server.call(self.entities[0], &vec![1u8; 200]).unwrap();
            server.call(self.entities[0], &[1u8; 30]).unwrap();
        }
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Walk>) {
        while let Some(event) = player.client.poll_event() {
            match event {
                ClientEvent::Changed(change) => {
                    *self.updates.entry(change.entity()).or_default() += 1
                }
                ClientEvent::Call(call) => {
                    self.heard[usize::from(call.of::<Vec<u8>>().is_some())] += 1
                }
                _ => {}
            }
        }
    }
}

#[test]
fn a_budget_is_kept_and_shared_by_priority_with_nothing_starved() {
    for (budget, chatter) in [(1000, false), (4000, false), (30_000, false), (4000, true)] {
        for link in [LinkProfile::PERFECT, LinkProfile::AWFUL] {
            println!("{budget} bytes a second, chatter {chatter}");
            let rules = Rules::new()
                .state(Rule::<[u8; 4]>::everyone().on_change())
                .rpc(Rpc::<Vec<u8>>::multicast())
                .rpc(Rpc::<[u8; 30]>::multicast().unreliable());
            let mut config = config(rules);
            config.bytes_per_second = Some(budget);
            let mut rig = settled(config, &[link], 1, Busy::default());
            rig.hooks.entities = (0..200).map(|_| rig.server.spawn().unwrap()).collect();
            let [urgent, usual, dull] = [0, 199, 2].map(|index| rig.hooks.entities[index]);
            rig.server.set_priority(urgent, 10.0).unwrap();
            rig.server.set_priority(dull, 0.3).unwrap();
            rig.run(seconds(10.0));

            (rig.hooks.chatter, rig.hooks.updates) = (chatter, BTreeMap::new());
            let per_second = bytes_sent_in(&mut rig, seconds(60.0)) as f64 / 60.0;
            assert!((0.8..1.01).contains(&(per_second / f64::from(budget))), "{per_second} sent");
            let updates = &rig.hooks.updates;
            assert_eq!(updates.len(), 200, "an entity was starved");
            assert!(updates[&urgent] > updates[&usual] && updates[&usual] > updates[&dull]);
            assert!(
                rig.hooks.heard.iter().all(|&count| (count > 100) == chatter),
                "{:?}",
                rig.hooks.heard
            );
            assert_eq!(rig.players[0].client.ended(), None);
        }
    }
}

#[test]
fn entities_and_messages_larger_than_a_snapshots_share_arrive_within_the_budget() {
    let rules = Rules::new()
        .state(Rule::<Vec<u8>>::everyone())
        .rpc(Rpc::<String>::multicast())
        .rpc(Rpc::<Vec<u8>>::multicast().unreliable());
    let mut config = config(rules);
    config.bytes_per_second = Some(1000);
    let mut rig = settled(config, &[LinkProfile::PERFECT], 1, Log::default());
    let (entity, mut sent) = (ids(&rig, 0).1, 0);
    rig.server.call(entity, &"x".repeat(2000)).unwrap();
    for round in 0..=u8::MAX {
        rig.server.set(entity, &vec![round; 900]).unwrap();
        if round % 50 == 0 {
            rig.server.call(entity, &vec![round; 900]).unwrap();
        }
        sent += bytes_sent_in(&mut rig, seconds(0.25));
    }
    assert!(sent < 64_000 + 2400, "{sent} bytes in 64 s");
    assert!(rig.players[0].client.get::<Vec<u8>>(entity).unwrap()[0] > 240);
    assert_eq!(
        (rig.hooks.calls::<String>(0).count(), rig.hooks.calls::<Vec<u8>>(0).count()),
        (1, 6)
    );
}
