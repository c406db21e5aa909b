//! Clients share encodings, and take them in runs. Each must still get exactly its own due.

use std::collections::BTreeMap;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{ClientEvent, EntityId, Field, Interest, Quantised, Rule, Rules, Tick};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

use crate::walk::{LINKS, Log, Server, Walk, config, ids, seconds, seeds, settled};

/// Sent as deltas, so a wrong baseline gives a value that was never written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Stamp {
    tick: i32,
    noise: i32,
}

impl Quantised for Stamp {
    const FIELDS: &[Field] = &[Field::changing_by(4), Field::changing_by(1000)];

    fn to_fields(&self, fields: &mut [i32]) {
        fields.copy_from_slice(&[self.tick, self.noise]);
    }

    fn from_fields(fields: &[i32]) -> Stamp {
        Stamp { tick: fields[0], noise: fields[1] }
    }
}

fn rules() -> Rules {
    Rules::new()
        .state(Rule::<Stamp>::everyone().quantised().on_change())
        .state(Rule::<u8>::owner_only())
}

struct Stamping {
    random: Pcg32,
    /// With whether each is changing.
    entities: Vec<(EntityId, bool)>,
    /// One in this many starts or stops in a tick.
    restlessness: u32,
    written: BTreeMap<(EntityId, i32), Stamp>,
    updates: BTreeMap<(usize, EntityId), u32>,
}

impl Stamping {
    fn new(seed: u64, restlessness: u32) -> Stamping {
        let (entities, written, updates) = Default::default();
        Stamping { random: Pcg32::seed_from_u64(seed), entities, restlessness, written, updates }
    }
}

impl Hooks<Walk> for Stamping {
    fn server_tick(&mut self, server: &mut Server, _: &mut Walk) {
        let Tick(tick) = server.tick();
        for (entity, is_changing) in &mut self.entities {
            *is_changing ^= self.random.random_ratio(1, self.restlessness);
            if *is_changing {
                let stamp = Stamp { tick: tick as i32, noise: self.random.random() };
                server.set(*entity, &stamp).unwrap();
                self.written.insert((*entity, stamp.tick), stamp);
            }
        }
    }

    fn client_frame(&mut self, index: usize, player: &mut Player<Walk>) {
        while let Some(event) = player.client.poll_event() {
            let ClientEvent::Changed(change) = event else { continue };
            let Some((old, Some(new))) = change.of::<Stamp>() else { continue };
            assert_eq!(self.written.get(&(change.entity(), new.tick)), Some(new));
            assert!(old.is_none_or(|old| new.tick.wrapping_sub(old.tick) > 0));
            *self.updates.entry((index, change.entity())).or_default() += 1;
        }
    }
}

fn spawn_at(rig: &mut Rig<Walk, Stamping>, x: f32) -> EntityId {
    let entity = rig.server.spawn().unwrap();
    rig.server.place(entity, [x, 0.0, 0.0]).unwrap();
    rig.hooks.entities.push((entity, true));
    entity
}

#[test]
fn over_many_blocks_and_datagrams_a_client_only_ever_holds_what_was_written() {
    for seed in seeds(4) {
        let mut config = config(rules());
        let mut interest = Interest::within(80.0);
        (interest.near, interest.far_ticks) = (50.0, 3);
        config.interest = Some(interest).filter(|_| seed % 2 == 1);
        config.snapshot_rate = [None, None, Some(25), Some(25)][seed as usize % 4];
        let mut rig = settled(config, &[LINKS, LINKS].concat(), seed, Stamping::new(seed, 20));
        for number in 0..400 {
            spawn_at(&mut rig, (number * 37 % 100) as f32);
        }
        for player in 0..rig.players.len() {
            let ((client, own), (owned, _)) = (ids(&rig, player), rig.hooks.entities[player * 31]);
            rig.server.place(own, [player as f32 * 10.0, 0.0, 0.0]).unwrap();
            rig.server.set_owner(owned, Some(client)).unwrap();
            rig.server.set(owned, &1u8).unwrap();
        }
        rig.players[5].link.outage_until(rig.now() + seconds(3.5));
        rig.run(seconds(6.0));
        let entities = std::mem::take(&mut rig.hooks.entities);
        rig.run(seconds(3.0));

        for Player { client, .. } in &rig.players {
            let held = entities.iter().filter(|(entity, _)| client.holds(*entity));
            assert!(held.clone().count() > 300 && client.ended().is_none());
            held.for_each(|&(it, _)| assert_eq!(client.get::<Stamp>(it), rig.server.get(it)));
        }
    }
}

#[test]
fn in_a_crowd_whose_baselines_are_thinned_every_change_arrives_and_then_costs_nothing() {
    let links: Vec<_> = LINKS.into_iter().take(3).cycle().take(66).collect();
    let mut config = config(rules());
    config.max_clients = links.len();
    let mut rig = settled(config, &links, 1, Stamping::new(1, 5));
    let sent_in_a_second = |rig: &mut Rig<Walk, Stamping>| {
        let sent = |rig: &Rig<_, _>| rig.server.stats(ids(rig, 0).0).unwrap().link.bytes_sent;
        let before = sent(rig);
        rig.run(seconds(1.0));
        sent(rig) - before
    };
    rig.run(seconds(1.0));
    let idle = sent_in_a_second(&mut rig);
    let entities: Vec<_> = (0..20).map(|_| spawn_at(&mut rig, 0.0)).collect();
    rig.run(seconds(2.0));
    rig.hooks.entities.clear();
    rig.run(seconds(1.5));
    for (Player { client, .. }, &entity) in
        rig.players.iter().flat_map(|player| entities.iter().map(move |it| (player, it)))
    {
        assert_eq!(client.get::<Stamp>(entity), rig.server.get(entity));
    }
    assert_eq!(sent_in_a_second(&mut rig), idle);
}

#[test]
fn a_far_entity_comes_at_its_own_rate_whatever_the_snapshots() {
    for (snapshot_rate, far_ticks, far_rate) in [(60, 3, 20), (60, 12, 5), (20, 6, 10), (20, 2, 20)]
    {
        let mut config = config(rules());
        let mut interest = Interest::within(80.0);
        (interest.near, interest.far_ticks) = (30.0, far_ticks);
        (config.interest, config.snapshot_rate) = (Some(interest), Some(snapshot_rate));
        let mut rig = settled(config, &[LinkProfile::PERFECT; 3], 1, Stamping::new(1, u32::MAX));
        (0..3).for_each(|player| rig.server.place(ids(&rig, player).1, [0.0; 3]).unwrap());
        let [near, far] = [29.0, 31.0].map(|x| spawn_at(&mut rig, x));
        rig.run(seconds(1.0));
        rig.hooks.updates.clear();
        rig.run(seconds(3.0));
        for player in 0..3 {
            let updates = [near, far].map(|entity| rig.hooks.updates[&(player, entity)]);
            assert_eq!(updates, [3 * snapshot_rate, 3 * far_rate], "once in {far_ticks}");
        }
    }
}

#[test]
fn an_owner_only_component_that_comes_and_goes_costs_the_others_nothing() {
    let [left_alone, meddled_with] = [false, true].map(|meddles| {
        let mut rig = settled(config(rules()), &[LinkProfile::PERFECT; 2], 1, Log::default());
        let ((_, entity), (other, _)) = (ids(&rig, 0), ids(&rig, 1));
        for round in 0..20u8 {
            let value = Some(round).filter(|round| meddles && round % 2 == 0);
            match value {
                Some(value) => rig.server.set(entity, &value).unwrap(),
                None => rig.server.remove::<u8>(entity).unwrap(),
            }
            rig.run(seconds(0.1));
            assert_eq!(rig.players[0].client.get(entity), value);
        }
        rig.server.stats(other).unwrap().link.bytes_sent
    });
    assert_eq!(meddled_with, left_alone);
}
