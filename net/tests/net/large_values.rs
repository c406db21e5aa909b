//! Values that are too large for a snapshot, and what a change to a long one costs.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hindsight_net::testkit::Rig;
use hindsight_net::transport::{Direction, LinkProfile};
use hindsight_net::{ClientEvent, Interpolate, ReplicationError, Rpc, Rule, Rules};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::walk::{LINKS, Log, Spot, Walk, config, ids, noise, seconds, seeds, settled};

/// With its length, this many bytes encode to 64 KiB.
const LONGEST: usize = (64 << 10) - 3;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Blob(Vec<u8>);
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Secret(Vec<u8>);
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Initial(Vec<u8>);
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Blended(Vec<u8>);

impl Interpolate for Blended {
    fn interpolate(&self, _: &Blended, _: f32) -> Blended {
        self.clone()
    }
}

fn rules() -> Rules {
    Rules::new()
        .state(Rule::<Blob>::everyone().on_change())
        .state(Rule::<Secret>::owner_only())
        .state(Rule::<Initial>::initial_only())
        .state(Rule::<Blended>::everyone().interpolated())
        .state(Rule::<Spot>::everyone().quantised().interpolated())
        .rpc(Rpc::<u32>::multicast())
}

#[test]
fn a_value_of_any_size_is_seen_whole_and_in_order_or_not_at_all() {
    for seed in seeds(2) {
        let mut rig = settled(config(rules()), &LINKS, seed, Log::default());
        let entity = rig.server.spawn().unwrap();
        let lengths = [10, 900, 990, 1000, 5000, LONGEST, 0, 40_000, 40, LONGEST];
        let written: Vec<_> = (0..).zip(lengths).map(|(n, len)| Blob(noise(n, len))).collect();
        for blob in &written {
            rig.server.set(entity, blob).unwrap();
            rig.run(seconds(0.4));
        }
        let has_last = |rig: &Rig<Walk, Log>| {
            rig.players.iter().all(|it| it.client.get(entity).as_ref() == written.last())
        };
        assert!((0..60).any(|_| {
            rig.run(seconds(1.0));
            has_last(&rig)
        }));

        for player in 0..LINKS.len() {
            let mut held = None;
            for event in rig.hooks.of(player) {
                let ClientEvent::Changed(change) = event else { continue };
                let (old, new) = change.of::<Blob>().unwrap();
                let [old, new] = [old, new].map(|value| {
                    value.map(|it| written.iter().position(|blob| blob == it).expect("torn"))
                });
                assert!(old == held && new > old, "{held:?}, then from {old:?} to {new:?}");
                held = new;
            }
            assert_eq!(held, Some(written.len() - 1));
        }
    }
}

#[test]
fn patches_in_every_tick_rebuild_only_what_was_written_in_a_crowd_on_links_that_reorder() {
    // Beyond 64 clients the server builds on older baselines, to share them.
    let mut config = config(rules());
    config.max_clients = 66;
    let reordering = LinkProfile::new(seconds(0.0), seconds(0.3), 0.2, 0.1).unwrap();
    let mut rig = settled(config, &[reordering; 66], 1, Log::default());
    let entity = rig.server.spawn().unwrap();
    let mut random = Pcg32::seed_from_u64(1);
    let mut written = vec![noise(1, 200)];
    for _ in 0..200 {
        let mut next = written.last().unwrap().clone();
        next.remove(random.random_range(0..200));
        next.insert(random.random_range(0..200), random.random());
        rig.server.set(entity, &Blob(next.clone())).unwrap();
        written.push(next);
        rig.run(seconds(1.0 / 60.0));
    }
    rig.run(seconds(2.0));
    for (index, player) in rig.players.iter().enumerate() {
        let seen = rig.hooks.of(index).filter_map(|event| match event {
            ClientEvent::Changed(change) => change.of::<Blob>()?.1,
            _ => None,
        });
        let seen: Vec<_> = seen.map(|blob| written.iter().position(|it| *it == blob.0)).collect();
        assert!(seen.len() > 20 && seen[0].is_some() && seen.is_sorted(), "{seen:?}");
        assert!(player.client.get(entity) == written.last().cloned().map(Blob));
    }
}

trait Replicated: Serialize + DeserializeOwned + Clone + PartialEq + Send + 'static {}
impl<T: Serialize + DeserializeOwned + Clone + PartialEq + Send + 'static> Replicated for T {}

/// The most bytes, with IP and UDP headers, that the change adds on `bad` to a run without it.
fn cost<T: Replicated>(before: &T, change: impl FnOnce(&mut T)) -> u64 {
    let mut after = before.clone();
    change(&mut after);
    assert!(after != *before);
    let bytes = |seed, after: &T| {
        let mut rig = Rig::new(config(Rules::new().state(Rule::<T>::everyone())), Walk, seed);
        let entity = rig.server.spawn().unwrap();
        rig.server.set(entity, before).unwrap();
        rig.join(Walk, LinkProfile::BAD);
        rig.run(seconds(10.0));
        assert!(rig.players[0].client.get(entity).as_ref() == Some(before), "seed {seed}");
        rig.players[0].link.reset_stats();
        rig.server.set(entity, after).unwrap();
        rig.run(seconds(2.0));
        assert!(rig.players[0].client.get(entity).as_ref() == Some(after), "seed {seed}");
        rig.players[0].link.stats(Direction::Incoming).bytes
    };
    seeds(3).map(|seed| bytes(seed, &after).saturating_sub(bytes(seed, before))).max().unwrap()
}

/// Changes, inserts and removes one element of 400, in each kind of container.
fn assert_one_element_is_cheap<E: Replicated>(name: &str, mut element: impl FnMut() -> E) {
    let list: Vec<E> = (0..400).map(|_| element()).collect();
    let new = std::iter::repeat_with(element).find(|it| *it != list[150]).unwrap();
    let tree: BTreeMap<u16, E> = (0..).step_by(2).zip(list.clone()).collect();
    let hash: HashMap<u16, E> = tree.clone().into_iter().collect();
    let of_list = [
        cost(&list, |it| it[150] = new.clone()),
        cost(&list, |it| it.insert(150, new.clone())),
        cost(&list, |it| _ = it.remove(150)),
    ];
    let of_tree = [
        cost(&tree, |it| _ = it.insert(300, new.clone())),
        cost(&tree, |it| _ = it.insert(301, new.clone())),
        cost(&tree, |it| _ = it.remove(&300)),
    ];
    let of_hash = [
        cost(&hash, |it| _ = it.insert(300, new.clone())),
        cost(&hash, |it| _ = it.insert(301, new.clone())),
        cost(&hash, |it| _ = it.remove(&300)),
    ];
    println!("{name}: Vec {of_list:?}, BTreeMap {of_tree:?}, HashMap {of_hash:?}");
    assert!([of_list, of_tree, of_hash].as_flattened().iter().all(|&bytes| bytes < 1000));
}

#[test]
fn one_element_of_400_numbers_costs_under_a_kilobyte() {
    let mut random = Pcg32::seed_from_u64(1);
    assert_one_element_is_cheap("any u32", || random.random::<u32>());
    assert_one_element_is_cheap("u32 under 100", || random.random_range(0..100u32));
    assert_one_element_is_cheap("u32, mostly 0", || u32::from(random.random_ratio(1, 20)));
}

#[test]
fn one_element_of_400_structs_costs_under_a_kilobyte() {
    let mut random = Pcg32::seed_from_u64(1);
    assert_one_element_is_cheap("20 bytes", || random.random::<[f32; 5]>());
    assert_one_element_is_cheap("100 bytes", || random.random::<[f32; 25]>());
    let alike = || [[1.0; 25], [2.0; 25], [0.0f32; 25]][random.random_range(0..3)];
    assert_one_element_is_cheap("100 bytes, of 3 kinds", alike);
}

#[test]
fn one_byte_of_an_inventory_costs_under_a_kilobyte() {
    let bytes = cost(&noise(1, 800), |inventory| inventory[400] ^= 1);
    println!("one byte of 800: {bytes}");
    assert!(bytes < 1000);
}

#[test]
fn two_edits_far_apart_in_a_list_of_alike_elements_cost_under_a_kilobyte() {
    let mut random = Pcg32::seed_from_u64(1);
    let kinds = [[1.0; 5], [2.0; 5], [0.0f32; 5]];
    let list: Vec<_> = (0..400).map(|_| kinds[random.random_range(0..3)]).collect();
    let bytes = cost(&list, |list| {
        list.remove(10);
        list.insert(390, [3.0; 5]);
    });
    println!("two edits: {bytes}");
    assert!(bytes < 1000);
}

#[test]
fn a_value_that_is_new_in_every_tick_arrives_and_starves_nothing() {
    for (seed, budget, longest_wait) in [(1, None, 5.0), (2, Some(20_000), 8.0)] {
        let mut config = config(rules());
        config.bytes_per_second = budget;
        let mut rig = settled(config, &[LinkProfile::BAD], seed, Log::default());
        let [busy, quiet] = [(); 2].map(|()| rig.server.spawn().unwrap());
        let mut oldest_spot: f32 = 0.0;
        let mut waits = [None; 2];
        for tick in 0..900 {
            rig.server.set(busy, &Blob(noise(tick, 20_000))).unwrap();
            rig.server.set(busy, &Spot { speed: 60.0, x: tick as f32 }).unwrap();
            if tick == 300 {
                rig.server.set(quiet, &Blob(noise(1, 5000))).unwrap();
                rig.server.call(quiet, &7u32).unwrap();
            }
            rig.run(seconds(1.0 / 60.0));
            let client = &rig.players[0].client;
            if tick > 60 {
                oldest_spot = oldest_spot.max(tick as f32 - client.get::<Spot>(busy).unwrap().x);
            }
            let have_come =
                [client.get::<Blob>(quiet).is_some(), rig.hooks.calls::<u32>(0).count() == 1];
            for (wait, _) in waits.iter_mut().zip(have_come).filter(|(_, has_come)| *has_come) {
                wait.get_or_insert((tick as f64 - 300.0) / 60.0);
            }
        }
        let versions = rig.hooks.of(0).filter(|it| matches!(it, ClientEvent::Changed(_))).count();
        println!("{versions} versions, waits of {waits:?} s, a spot {oldest_spot} ticks old");
        assert!(versions >= 8 && oldest_spot < 30.0);
        assert!(waits.iter().all(|wait| wait.is_some_and(|wait| wait < longest_wait)));
        assert_eq!(rig.players[0].mispredictions().next(), None);
        rig.run(seconds(longest_wait));
        assert!(rig.players[0].client.get(busy) == Some(Blob(noise(899, 20_000))));
    }
}

#[test]
fn a_large_owner_only_value_crosses_no_other_link_and_follows_its_owner() {
    let mut rig = settled(config(rules()), &[LinkProfile::BAD; 2], 1, ());
    let [first, second] = [*b"first secret", *b"later secret"];
    let leaks = [(0, second), (1, first)].map(|(player, forbidden)| {
        let has_leaked = Arc::new(AtomicBool::new(false));
        let flag = has_leaked.clone();
        rig.players[player].link.drop_if(move |_, _, datagram| {
            flag.fetch_or(datagram.windows(12).any(|it| it == forbidden), Ordering::Relaxed);
            false
        });
        has_leaked
    });
    let entity = rig.server.spawn().unwrap();
    rig.server.set(entity, &Blob(noise(1, 3000))).unwrap();
    for (owner, text) in [(0, first), (1, second)] {
        let secret = Secret(text.repeat(500));
        rig.server.set_owner(entity, Some(ids(&rig, owner).0)).unwrap();
        rig.server.set(entity, &secret).unwrap();
        rig.run(seconds(4.0));
        assert!(rig.players[owner].client.get(entity) == Some(secret));
        assert!(rig.players[1 - owner].client.get::<Secret>(entity).is_none());
        assert!(rig.players.iter().all(|it| it.client.get(entity) == Some(Blob(noise(1, 3000)))));
    }
    assert!(leaks.iter().all(|has_leaked| !has_leaked.load(Ordering::Relaxed)));

    // The search does find a secret that is sent.
    rig.server.set_owner(entity, Some(ids(&rig, 0).0)).unwrap();
    rig.run(seconds(4.0));
    assert!(leaks[0].load(Ordering::Relaxed));
}

#[test]
fn each_client_keeps_the_first_large_value_that_it_got_under_initial_only() {
    let mut rig = settled(config(rules()), &[LinkProfile::BAD], 1, ());
    let entity = rig.server.spawn().unwrap();
    rig.server.set(entity, &Initial(noise(1, 5000))).unwrap();
    rig.run(seconds(3.0));
    rig.server.set(entity, &Initial(noise(2, 5000))).unwrap();
    rig.join(Walk, LinkProfile::BAD);
    rig.settle();
    for (player, seed) in [(0, 1), (1, 2)] {
        assert!(rig.players[player].client.get(entity) == Some(Initial(noise(seed, 5000))));
    }
}

#[test]
fn a_large_value_arrives_within_the_least_budget() {
    let mut config = config(rules());
    config.bytes_per_second = Some(1000);
    let mut rig = settled(config, &[LinkProfile::AVERAGE], 1, ());
    let entity = rig.server.spawn().unwrap();
    rig.server.set(entity, &Blob(noise(1, 5000))).unwrap();
    let sent = |rig: &Rig<Walk>| rig.server.stats(ids(rig, 0).0).unwrap().link.bytes_sent;
    let before = sent(&rig);
    rig.run(seconds(12.0));
    assert!(rig.players[0].client.get(entity) == Some(Blob(noise(1, 5000))));
    assert!(sent(&rig) - before <= 12_300);
}

#[track_caller]
fn assert_too_large(outcome: Result<(), ReplicationError>, limit: usize) {
    assert_eq!(outcome, Err(ReplicationError::TooLarge(limit)));
}

#[test]
fn a_value_over_a_limit_is_refused_and_changes_nothing() {
    let mut rig = Rig::new(config(rules()), Walk, 1);
    let server = &mut rig.server;
    let entity = server.spawn().unwrap();
    server.set(entity, &Blob(vec![1; 900])).unwrap();
    assert_too_large(server.set(entity, &Blob(vec![0; LONGEST + 1])), 64 << 10);
    assert_too_large(server.set(entity, &Blended(vec![0; 1000])), 1000);
    assert!(server.get(entity) == Some(Blob(vec![1; 900])));
    // The plain value makes way for one that must be in the snapshot.
    server.set(entity, &Blended(vec![0; 900])).unwrap();
    server.despawn(entity).unwrap();

    let longest = Blob(vec![0; LONGEST]);
    let full: Vec<_> = (0..1024).map(|_| server.spawn().unwrap()).collect();
    full.iter().for_each(|&entity| server.set(entity, &longest).unwrap());
    let entity = server.spawn().unwrap();
    let error = server.set(entity, &longest).unwrap_err();
    assert_eq!(error, ReplicationError::TooManyLargeValues);
    assert!(error.to_string().contains("64 MiB") && server.get::<Blob>(entity).is_none());
    server.remove::<Blob>(full[0]).unwrap();
    server.set(entity, &longest).unwrap();
}
