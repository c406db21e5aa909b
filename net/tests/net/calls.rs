//! RPCs: who may make them, who gets them, and when.

use std::collections::BTreeSet;

use hindsight_net::testkit::Rig;
use hindsight_net::transport::{Direction, LinkProfile};
use hindsight_net::{
    CallRefusal, ClientConfig, ClientEvent, EntityId, Interest, ReplicationError, Rpc, Rules,
    ServerEvent,
};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

use crate::walk::{LINKS, Log, Stick, Walk, config, ids, seconds, seeds, settled};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Request(EntityId);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Upload(u32, Vec<u8>);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Whisper(u32, Vec<u8>);
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Announce(Vec<EntityId>);
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Spark(u32, EntityId);
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Wave;

fn rules(requests_a_second: u32) -> Rules {
    Rules::new()
        .rpc(Rpc::<Request>::to_server().per_second(requests_a_second))
        .rpc(Rpc::<Upload>::to_server().per_second(1_000_000))
        .rpc(Rpc::<Whisper>::to_owner())
        .rpc(Rpc::<Announce>::multicast())
        .rpc(Rpc::<Spark>::multicast_skip_owner().unreliable())
        .rpc(Rpc::<Wave>::to_server().per_second(requests_a_second).unreliable())
}

fn playing(links: &[LinkProfile], seed: u64) -> Rig<Walk, Log> {
    settled(config(rules(5)), links, seed, Log::default())
}

fn refusals(rig: &Rig<Walk, Log>, why: CallRefusal) -> usize {
    let is_one =
        |event: &&_| matches!(event, ServerEvent::CallRefused { reason, .. } if *reason == why);
    rig.hooks.server.iter().filter(is_one).count()
}

#[test]
fn a_call_that_the_receiver_could_not_decode_is_an_error_to_the_sender() {
    /// A `None` is one byte on the wire, and 264 in memory.
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Sparse(Vec<Option<[u64; 32]>>);

    let rules = Rules::new().rpc(Rpc::<Sparse>::to_server());
    let mut rig = settled(config(rules), &[LinkProfile::PERFECT], 1, Log::default());
    let mine = ids(&rig, 0).1;
    let refused = rig.players[0].client.call(mine, &Sparse(vec![None; 200_000]));
    assert!(matches!(refused, Err(ReplicationError::Undecodable(_))), "{refused:?}");
    rig.players[0].client.call(mine, &Sparse(vec![None; 4000])).unwrap();
    rig.run(seconds(1.0));
    assert!(rig.hooks.server_calls::<Sparse>().map(|call| call.0.len()).eq([4000]));
}

#[test]
fn only_the_owner_may_call() {
    let mut rig = playing(&[LinkProfile::PERFECT; 2], 1);
    let (mine, theirs) = (ids(&rig, 0).1, ids(&rig, 1).1);
    rig.players[1].client.call(mine, &Request(mine)).unwrap();
    rig.players[0].client.call(mine, &Request(theirs)).unwrap();
    rig.run(seconds(1.0));
    assert_eq!(rig.hooks.server_calls().collect::<Vec<&Request>>(), [&Request(theirs)]);
    assert_eq!(refusals(&rig, CallRefusal::NotOwner), 1);
    let backwards = rig.players[0].client.call(mine, &Announce(vec![]));
    assert!(matches!(backwards, Err(ReplicationError::NoRule(_))));
}

#[test]
fn a_client_that_ignores_the_pace_is_refused_until_it_slows_down() {
    let mut rig = playing(&[], 1);
    rig.join_with(ClientConfig::new(rules(1000)), Walk, LinkProfile::PERFECT);
    rig.settle();
    let mine = ids(&rig, 0).1;
    (0..25).for_each(|_| rig.players[0].client.call(mine, &Request(mine)).unwrap());
    rig.run(seconds(1.0));
    assert_eq!(rig.hooks.server_calls::<Request>().count(), 10);
    assert_eq!(refusals(&rig, CallRefusal::TooOften), 15);

    rig.players[0].client.call(mine, &Request(mine)).unwrap();
    rig.run(seconds(1.0));
    assert_eq!(rig.hooks.server_calls::<Request>().count(), 11);
}

#[test]
fn calls_over_the_rate_wait_their_turn_and_keep_their_order() {
    let mut rig = playing(&[LinkProfile::PERFECT], 1);
    let mine = ids(&rig, 0).1;
    (0..200).for_each(|_| rig.players[0].client.call(mine, &Request(mine)).unwrap());
    rig.players[0].client.call(mine, &Upload(0, vec![])).unwrap();
    rig.run(seconds(10.1));
    assert_eq!(rig.hooks.server_calls::<Request>().count(), 10 + 5 * 10);
    assert_eq!(rig.hooks.server_calls::<Upload>().count(), 0);
    rig.run(seconds(28.5));
    assert_eq!(rig.hooks.server_calls::<Request>().count(), 200);
    assert_eq!(rig.hooks.server_calls::<Upload>().count(), 1);

    let calls = std::iter::repeat_with(|| rig.players[0].client.call(mine, &Request(mine)));
    let (accepted, error) = calls.enumerate().find_map(|(n, sent)| Some((n, sent.err()?))).unwrap();
    assert_eq!((accepted / 10, error), (409, ReplicationError::QueueFull));
}

#[test]
fn no_call_of_an_honest_client_is_refused_however_the_link_bunches_them() {
    for seed in seeds(12) {
        let mut random = Pcg32::seed_from_u64(seed);
        let mut rig = playing(&[LINKS[seed as usize % 4]], seed);
        rig.players[0].clock_ppm = [0, 20_000, -20_000][seed as usize % 3];
        let (mine, mut made) = (ids(&rig, 0).1, 0);
        for _ in 0..4 {
            let span = seconds(random.random_range(0.2..8.0));
            let (link, until) = (rig.players[0].link.clone(), rig.now() + span);
            match random.random_range(0..4) {
                0 => link.outage_until(until),
                1 => link.pause_until(Direction::Outgoing, until),
                2 => link.pause_until(Direction::Incoming, until),
                _ => rig.stall_server(span),
            }
            while rig.now() < until + seconds(3.0) {
                for _ in 0..random.random_range(0..4) {
                    rig.players[0].client.call(mine, &Request(mine)).unwrap();
                    rig.players[0].client.call(mine, &Wave).unwrap();
                    made += 1;
                }
                rig.run(seconds(0.25));
            }
        }
        rig.run(seconds(50.0));
        assert_eq!(rig.hooks.server_calls::<Request>().count(), made);
        assert!(rig.hooks.server_calls::<Wave>().count() > 20);
        assert_eq!(refusals(&rig, CallRefusal::TooOften), 0);
    }
}

#[test]
fn a_call_on_a_dead_entity_never_lands_on_its_successor() {
    let mut rig = playing(&[LinkProfile::BAD], 1);
    let (client, old) = (ids(&rig, 0).0, rig.server.spawn().unwrap());
    rig.server.despawn(old).unwrap();
    while let Ok(new) = rig.server.spawn() {
        rig.server.set_owner(new, Some(client)).unwrap();
    }
    rig.players[0].client.call(old, &Request(old)).unwrap();
    rig.run(seconds(1.0));
    assert_eq!(rig.hooks.server_calls::<Request>().count(), 0);
    assert_eq!(refusals(&rig, CallRefusal::NotOwner), 1);
}

#[test]
fn each_route_reaches_whom_it_names() {
    let mut rig = playing(&[LinkProfile::PERFECT; 2], 1);
    let entity = ids(&rig, 0).1;
    rig.server.call(entity, &Whisper(0, vec![])).unwrap();
    rig.server.call(entity, &Announce(vec![])).unwrap();
    rig.server.call(entity, &Spark(0, entity)).unwrap();
    rig.run(seconds(1.0));
    let log = &rig.hooks;
    let counts = |i| {
        [
            log.calls::<Whisper>(i).count(),
            log.calls::<Announce>(i).count(),
            log.calls::<Spark>(i).count(),
        ]
    };
    assert_eq!([counts(0), counts(1)], [[1, 1, 0], [0, 1, 1]]);
}

#[test]
fn a_call_never_comes_before_an_entity_that_it_names_and_never_twice() {
    let mut rig = playing(&[LinkProfile::AWFUL], 1);
    for count in 0..200 {
        let [on, named] = [(); 2].map(|()| rig.server.spawn().unwrap());
        rig.server.call(on, &Announce(vec![named])).unwrap();
        rig.server.call(ids(&rig, 0).1, &Announce(vec![on, named])).unwrap();
        rig.server.call(on, &Spark(count, named)).unwrap();
        rig.run(seconds(0.03));
    }
    rig.run(seconds(5.0));
    let (mut held, mut sparks) = (BTreeSet::new(), BTreeSet::new());
    for event in rig.hooks.of(0) {
        match event {
            ClientEvent::Spawned(entity) => assert!(held.insert(*entity)),
            ClientEvent::Call(call) => {
                let mut names = call.of::<Announce>().map_or(vec![], |call| call.0.clone());
                if let Some(&Spark(count, named)) = call.of() {
                    assert!(sparks.insert(count));
                    names.push(named);
                }
                assert!(names.iter().chain([&call.entity()]).all(|name| held.contains(name)));
            }
            _ => {}
        }
    }
    assert_eq!(rig.hooks.calls::<Announce>(0).count(), 400);
    assert!((120..200).contains(&sparks.len()), "{} of 200 sparks", sparks.len());
}

#[test]
fn a_last_call_reaches_whoever_held_the_entity_though_another_is_spawned_at_once() {
    for (seed, link) in (0..).zip(LINKS) {
        let mut rig = playing(&[link], seed);
        let (mut rockets, mut held) = (Vec::new(), BTreeSet::new());
        let mut watch = |rig: &Rig<Walk, Log>| {
            held.extend(rig.players[0].client.entities());
            false
        };
        for life in [1.0, 0.05, 0.3, 0.02].repeat(10) {
            let rocket = rig.server.spawn().unwrap();
            rig.run_until(seconds(life), &mut watch);
            rig.server.call(rocket, &Announce(vec![rocket])).unwrap();
            rig.server.despawn(rocket).unwrap();
            rockets.push(rocket);
        }
        rig.run_until(seconds(5.0), &mut watch);
        let mut exploded: Vec<_> = rig.hooks.calls::<Announce>(0).map(|call| call.0[0]).collect();
        assert!(exploded.iter().all(|rocket| {
            rig.hooks.of(0).any(|event| matches!(event, ClientEvent::Spawned(id) if id == rocket))
        }));
        // One that came and went within a frame may or may not have its call.
        exploded.retain(|rocket| held.contains(rocket));
        rockets.retain(|rocket| held.contains(rocket));
        assert!(rockets.len() >= 20);
        assert_eq!(exploded, rockets);
    }
}

#[test]
fn seventy_thousand_messages_and_a_huge_one_arrive_once_and_in_order_while_moves_flow() {
    let mut rig = playing(&[LinkProfile::AWFUL], 1);
    let (client, entity) = ids(&rig, 0);
    let bytes =
        |n: u32| (0..if n == 30_000 { 200_000 } else { n % 5 }).map(|i| (i % 251) as u8).collect();
    let corrections = rig.players[0].corrections().len();
    let (began, moves) = (rig.server.tick(), rig.server.stats(client).unwrap().moves_run);
    for n in 0..=70_000 {
        rig.server.call(entity, &Whisper(n, bytes(n))).unwrap();
        rig.players[0].client.call(entity, &Upload(n, bytes(n))).unwrap();
        if n % 200 == 0 {
            rig.players[0].input = Stick((n % 23) as i8);
            rig.run(seconds(0.05));
        }
    }
    rig.run(seconds(30.0));
    assert!(rig.hooks.calls::<Whisper>(0).cloned().eq((0..=70_000).map(|n| Whisper(n, bytes(n)))));
    assert!(
        rig.hooks.server_calls::<Upload>().cloned().eq((0..=70_000).map(|n| Upload(n, bytes(n))))
    );
    assert_eq!(rig.players[0].corrections().len(), corrections);
    let run = rig.server.stats(client).unwrap().moves_run - moves;
    assert!(run + 15 >= rig.server.tick().since(began) as u64);
}

#[test]
fn a_lone_lost_message_arrives_within_about_a_round_trip_more() {
    let steady = LinkProfile::new(seconds(0.1), seconds(0.1), 0.0, 0.0).unwrap();
    let sizes = [200, 500, 900];
    let ways = [Direction::Outgoing, Direction::Incoming];
    for (way, bytes) in ways.into_iter().flat_map(|way| sizes.map(|size| (way, size))) {
        let mut rig = playing(&[steady], 1);
        let (entity, began, mut lost) = (ids(&rig, 0).1, rig.now(), 0);
        rig.players[0].link.drop_if(move |direction, _, datagram| {
            let carries_it = direction == way && datagram.len() > bytes;
            lost += u32::from(carries_it);
            carries_it && lost == 1
        });
        match way {
            Direction::Outgoing => rig.players[0].client.call(entity, &Upload(0, vec![0; bytes])),
            Direction::Incoming => rig.server.call(entity, &Whisper(0, vec![0; bytes])),
        }
        .unwrap();
        let arrived = rig.run_until(seconds(1.0), |rig| {
            rig.hooks.calls::<Whisper>(0).count() + rig.hooks.server_calls::<Upload>().count() == 1
        });
        let late = rig.now() - began - seconds(0.1);
        assert!(arrived && (seconds(0.02)..seconds(0.2)).contains(&late), "{way:?}: {late:?}");
    }
}

#[test]
fn a_full_queue_is_an_error_and_all_that_was_taken_arrives() {
    let mut rig = playing(&[LinkProfile::AVERAGE], 1);
    let (client, entity) = ids(&rig, 0);
    let down = (0..).map(|n| rig.server.call(entity, &Whisper(n, vec![7; 9000])));
    let (down, error) = down.enumerate().find_map(|(n, sent)| Some((n, sent.err()?))).unwrap();
    assert_eq!(error, ReplicationError::ClientsBehind(vec![client]));
    let up = (0..).map(|n| rig.players[0].client.call(entity, &Upload(n, vec![7; 9000])));
    let (up, error) = up.enumerate().find_map(|(n, sent)| Some((n, sent.err()?))).unwrap();
    assert_eq!(error, ReplicationError::QueueFull);
    let huge = rig.server.call(entity, &Whisper(0, vec![0; 300_000]));
    assert_eq!(huge, Err(ReplicationError::TooLarge(256 << 10)));

    rig.run(seconds(15.0));
    assert!(up > 100 && down > 100);
    assert_eq!(rig.hooks.calls::<Whisper>(0).count(), down);
    assert_eq!(rig.hooks.server_calls::<Upload>().count(), up);
}

#[test]
fn a_call_with_a_place_goes_to_those_whose_interest_reaches_it() {
    for (interest, expected) in [(Some(Interest::within(50.0)), [2, 0, 2]), (None, [2; 3])] {
        let mut config = config(rules(5));
        config.interest = interest;
        let mut rig = settled(config, &[LinkProfile::PERFECT; 3], 1, Log::default());
        // The last player is nowhere, and so sees everything.
        for (player, place) in
            [Some([60.0, 0.0, 0.0]), Some([0.0; 3]), None].into_iter().enumerate()
        {
            rig.server.place(ids(&rig, player).1, place).unwrap();
        }
        let world = rig.server.spawn().unwrap();
        rig.run(seconds(1.0));
        rig.server.call_near(world, &Announce(Vec::new()), [100.0, 0.0, 0.0]).unwrap();
        rig.server.call_near(world, &Spark(1, world), [100.0, 0.0, 0.0]).unwrap();
        rig.run(seconds(1.0));
        let log = &rig.hooks;
        let got =
            |player| log.calls::<Announce>(player).count() + log.calls::<Spark>(player).count();
        assert_eq!([0, 1, 2].map(got), expected);
    }
}
