//! Changing the level with nobody disconnected.

use std::collections::BTreeSet;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    CallRefusal, ClientEvent, DisconnectReason, EntityId, LevelConfig, Rpc, Rule, Rules,
    ServerEvent, ViewFault,
};
use serde::{Deserialize, Serialize};

use crate::walk::{
    Body, LINKS, Log, Server, Spot, Stick, Walk, config, ids, noise, seconds, seeds, settled,
};
use crate::yard::{self, Ball, Keys, YARD};

/// Each of these names the level on which it was made.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Prop(u64, Vec<u8>);
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Request(u64);
#[derive(Serialize, Deserialize)]
struct Ping(u64);
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct News(u64);
#[derive(Serialize, Deserialize)]
struct Flash(u64);

fn rules() -> Rules {
    Rules::new()
        .state(Rule::<Prop>::everyone())
        .state(Rule::<Spot>::everyone().quantised().interpolated().delay_despawn())
        .rpc(Rpc::<Request>::to_server().per_second(100))
        .rpc(Rpc::<Ping>::to_server().per_second(100).unreliable())
        .rpc(Rpc::<News>::multicast())
        .rpc(Rpc::<Flash>::multicast().unreliable())
}

fn level(number: u64) -> LevelConfig {
    let mut level = LevelConfig::new(number);
    level.welcome = vec![number as u8];
    level
}

/// Both ends mark all that they send with their level, and check all that they get.
#[derive(Default)]
struct Marked {
    props: Vec<EntityId>,
    /// By player: the last level that it was told to load, and what its events say that it holds.
    told: Vec<(Option<u64>, BTreeSet<EntityId>)>,
    shots: usize,
    server_calls: usize,
    client_calls: usize,
    old_calls: usize,
}

impl Marked {
    fn change_level(&mut self, server: &mut Server, number: u64) {
        server.change_level(level(number)).unwrap();
        let spawn = |len| {
            let entity = server.spawn().unwrap();
            server.set(entity, &Prop(number, noise(number, len))).unwrap();
            entity
        };
        self.props = [0, 10, 100, 1500].map(spawn).to_vec();
    }
}

impl Hooks<Walk> for Marked {
    fn server_tick(&mut self, server: &mut Server, movement: &mut Walk) {
        let level = server.level();
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::Call { call, .. } => {
                    let made_on =
                        call.of().map(|Request(it)| *it).or(call.of().map(|Ping(it)| *it));
                    assert_eq!(made_on, Some(level));
                    self.server_calls += 1;
                }
                ServerEvent::CallRefused { reason: CallRefusal::OldLevel, .. } => {
                    self.old_calls += 1
                }
                ServerEvent::CallRefused { .. } | ServerEvent::Disconnected { .. } => {
                    panic!("{event:?}")
                }
                _ => {}
            }
        }
        for (client, shot) in server.simulate(movement) {
            assert_eq!(shot.input, Some(Stick(level as i8)));
            assert_ne!(server.check_view(client, &shot).err(), Some(ViewFault::Malformed));
            self.shots += 1;
        }
        if let Some(&prop) = self.props.first() {
            server.set(prop, &Spot { speed: 0.0, x: level as f32 }).unwrap();
            server.call(prop, &News(level)).unwrap();
            server.call(prop, &Flash(level)).unwrap();
        }
    }

    fn client_frame(&mut self, index: usize, Player { client, .. }: &mut Player<Walk>) {
        self.told.resize(self.told.len().max(index + 1), Default::default());
        let (told_level, held) = &mut self.told[index];
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::LoadLevel(level) => {
                    assert!(held.is_empty());
                    *told_level = Some(level);
                }
                ClientEvent::Spawned(entity) => assert!(held.insert(entity)),
                ClientEvent::Despawned(entity) => assert!(held.remove(&entity)),
                ClientEvent::Call(call) => {
                    let made_on = call.of().map(|News(it)| *it).or(call.of().map(|Flash(it)| *it));
                    assert!(told_level.is_none() || made_on == *told_level);
                    self.client_calls += 1;
                }
                _ => {}
            }
        }
        let Some(level) = client.level() else { return };
        assert_eq!(client.entities().collect::<BTreeSet<_>>(), *held);
        assert!(client.entities().filter_map(|it| client.get(it)).all(|Prop(of, _)| of == level));
        assert!(client.drawn::<Spot>().all(|(_, spot)| spot.x == level as f32));
        if let Some(entity) = client.entity().filter(|_| !client.is_loading()) {
            client.call(entity, &Request(level)).unwrap();
            client.call(entity, &Ping(level)).unwrap();
        }
        // Every move is a shot.
        while client.due_move().is_some() {
            client.predict(&mut Walk, Stick(level as i8), client.view());
        }
    }
}

fn assert_all_play_on(rig: &Rig<Walk, Marked>, number: u64) {
    let mut alive: BTreeSet<_> = rig.hooks.props.iter().copied().collect();
    alive.extend(rig.server.clients().filter_map(|client| rig.server.entity_of(client)));
    assert_eq!(rig.server.clients().count(), rig.players.len());
    for player in &rig.players {
        let client = &player.client;
        assert_eq!((client.ended(), client.level()), (None, Some(number)));
        assert_eq!(client.welcome(), Some(&[number as u8][..]));
        assert_eq!(client.entities().collect::<BTreeSet<_>>(), alive);
        assert!(rig.hooks.props.iter().all(|&it| client.get::<Prop>(it) == rig.server.get(it)));
        assert!(client.state().is_some_and(|body| body.x > 0));
        assert_eq!(player.mispredictions().next(), None);
    }
}

#[test]
fn twenty_changes_with_joiners_in_the_middle_leave_nothing_of_an_old_level() {
    for seed in seeds(2) {
        let links = [&[LinkProfile::BAD; 3], &LINKS[..]].concat();
        let mut rig = settled(config(rules()), &links, seed, Marked::default());
        let first_ids: Vec<_> = (0..links.len()).map(|player| ids(&rig, player)).collect();
        for number in 1..=20 {
            if number % 2 == 0 {
                let mut config = rig.client_config();
                config.takes_any_level = true;
                rig.join_with(config, Walk, LinkProfile::BAD);
                rig.run(seconds(number as f64 * 0.05));
            }
            rig.hooks.change_level(&mut rig.server, number);
            // The short stays end before, while and just after clients load.
            rig.run(seconds([2.5, 0.0, 0.02, 0.2, 0.45][(number + seed) as usize % 5]));
        }
        rig.run(seconds(8.0));
        assert_all_play_on(&rig, 20);
        assert!((0..links.len()).map(|player| ids(&rig, player)).eq(first_ids));
        let Marked { shots, server_calls, client_calls, old_calls, .. } = rig.hooks;
        assert!([shots, server_calls, client_calls, old_calls].iter().all(|&count| count > 500));
    }
}

#[test]
fn a_joiner_who_names_the_level_is_refused_or_brought_along_whenever_it_changes() {
    let mut outcomes = BTreeSet::new();
    for step in 0..12 {
        let mut rig = settled(config(rules()), &[], step, Marked::default());
        rig.join(Walk, LinkProfile::BAD);
        rig.run(seconds(step as f64 * 0.1));
        rig.hooks.change_level(&mut rig.server, 1);
        rig.run(seconds(5.0));
        match rig.players[0].client.ended() {
            None => assert_all_play_on(&rig, 1),
            Some(reason) => assert_eq!(*reason, DisconnectReason::OtherLevel),
        }
        outcomes.insert(rig.players[0].client.ended().is_some());
    }
    assert_eq!(outcomes.len(), 2);
}

#[test]
fn later_joiners_are_checked_against_the_new_level() {
    let mut rig = settled(config(rules()), &[], 1, Log::default());
    let old = rig.client_config();
    rig.server.change_level(level(7)).unwrap();
    rig.join_with(old, Walk, LinkProfile::BAD);
    rig.join(Walk, LinkProfile::BAD);
    rig.settle();
    assert_eq!(rig.players[0].client.ended(), Some(&DisconnectReason::OtherLevel));
    assert_eq!(rig.players[1].client.welcome(), Some(&[7][..]));
    assert!(matches!(rig.hooks.server[..], [ServerEvent::Connected { is_loading: false, .. }]));
    assert!(!rig.hooks.of(1).any(|event| matches!(event, ClientEvent::LoadLevel(_))));
}

#[test]
fn a_slow_loader_gets_no_entity_keeps_nobody_waiting_and_misses_no_reliable_call() {
    let mut rig = settled(config(rules()), &[LinkProfile::BAD; 2], 1, Log::default());
    let (slow, entity) = ids(&rig, 0);
    rig.players[0].loads_at_once = false;
    rig.players[0].input = Stick(5);
    rig.server.set(entity, &Prop(0, Vec::new())).unwrap();
    rig.run(seconds(1.0));
    rig.server.change_level(level(1)).unwrap();
    assert_eq!(
        (rig.server.state(slow), rig.server.get::<Prop>(entity)),
        (Some(&Body::default()), None)
    );
    rig.server.alter(slow, |body| body.x = -1000);
    rig.server.call(entity, &News(1)).unwrap();
    rig.run(seconds(30.0));
    let client = &rig.players[0].client;
    assert!(client.is_loading() && rig.server.is_loading(slow));
    assert_eq!((client.entities().count(), client.state(), client.ended()), (0, None, None));
    assert_eq!(rig.server.state(slow), Some(&Body { x: -1000, speed: 0 }));
    assert!(rig.players[1].client.is_settled());

    rig.players[0].input = Stick(0);
    rig.players[0].client.finish_loading(0);
    assert!(rig.players[0].client.is_loading());
    rig.players[0].client.finish_loading(1);
    rig.run(seconds(2.0));
    assert_eq!(rig.players[0].client.state(), Some(&Body { x: -1000, speed: 0 }));
    assert_eq!(rig.hooks.calls(0).collect::<Vec<&News>>(), [&News(1)]);
    let loaded = rig.hooks.server.iter().filter(|it| matches!(it, ServerEvent::Loaded { .. }));
    assert_eq!(loaded.count(), 2);
}

#[test]
fn a_call_made_straight_after_loading_is_of_the_new_level() {
    for (seed, link) in (0..).zip(LINKS) {
        let mut rig = settled(config(rules()), &[link], seed, Log::default());
        let entity = ids(&rig, 0).1;
        rig.players[0].loads_at_once = false;
        rig.server.change_level(level(1)).unwrap();
        assert!(rig.run_until(seconds(5.0), |rig| rig.players[0].client.is_loading()));
        rig.players[0].client.finish_loading(1);
        rig.players[0].client.call(entity, &Request(1)).unwrap();
        rig.run(seconds(3.0));
        assert_eq!(rig.hooks.server_calls().collect::<Vec<&Request>>(), [&Request(1)]);
    }
}

/// Changes the level in the tick that it is asked to, before it reads the tick's events.
#[derive(Default)]
struct ChangesFirst {
    is_due: bool,
    events: Vec<ServerEvent>,
}

impl Hooks<Walk> for ChangesFirst {
    fn server_tick(&mut self, server: &mut Server, _: &mut Walk) {
        if std::mem::take(&mut self.is_due) {
            server.change_level(level(server.level() + 1)).unwrap();
        }
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::Loaded { client, .. } => assert!(!server.is_loading(client)),
                ServerEvent::Connected { client, is_loading, .. } => {
                    assert_eq!(is_loading, server.is_loading(client))
                }
                _ => {}
            }
            self.events.push(event);
        }
    }
}

#[test]
fn events_that_are_unread_at_a_change_are_true_of_the_new_level() {
    let mut rig = settled(config(rules()), &[LinkProfile::PERFECT], 1, ChangesFirst::default());
    let entity = ids(&rig, 0).1;
    rig.hooks.events.clear();
    let sent = rig.players[0].client.stats().moves_sent;
    rig.players[0].client.call(entity, &Request(0)).unwrap();
    rig.run_until(seconds(1.0), |rig| rig.players[0].client.stats().moves_sent > sent);
    rig.hooks.is_due = true;
    rig.run(seconds(1.0));
    let [
        ServerEvent::CallRefused { reason: CallRefusal::OldLevel, .. },
        ServerEvent::Loaded { .. },
    ] = rig.hooks.events[..]
    else {
        panic!("{:?}", rig.hooks.events);
    };

    // Among changes at every spacing, some meet a `Loaded` or a `Connected` that has yet to be read.
    let mut config = rig.client_config();
    for ticks in 1..8 {
        config.level = rig.server.level();
        rig.join_with(config.clone(), Walk, LinkProfile::PERFECT);
        for _ in 0..2 {
            rig.run(seconds(f64::from(ticks) / 60.0));
            rig.hooks.is_due = true;
        }
        rig.run(seconds(0.2));
    }
    assert!(rig.server.clients().count() > 2);
}

#[test]
fn what_a_client_predicted_does_not_follow_it_to_the_next_level() {
    let mut rig = yard::settled(yard::rules(), YARD, &[LinkProfile::BAD; 2], 1, ());
    let thrower = rig.players[0].client.id().unwrap();
    rig.players[0].input = Keys { throws: true, ..Keys::default() };
    for number in 1..4 {
        rig.server.alter(thrower, |me| me.balls = 100);
        rig.run(seconds(1.5));
        assert!(rig.players.iter().all(|it| it.client.drawn::<Ball>().count() > 3));
        rig.server.change_level(level(number)).unwrap();
        rig.run(seconds(1.2));
        for player in &rig.players {
            assert_eq!(player.client.drawn::<Ball>().count(), 0);
            assert_eq!(player.client.entities().count(), 2);
            assert_eq!(player.mispredictions().next(), None);
        }
    }
}

#[test]
fn memory_does_not_grow_with_changes_of_level() {
    let mut rig = settled(config(rules()), &[LinkProfile::BAD; 2], 1, Marked::default());
    let mut play = |levels: std::ops::Range<u64>| {
        for number in levels {
            rig.hooks.change_level(&mut rig.server, number);
            rig.run(seconds(1.5));
        }
    };
    play(1..30);
    let growth = allocation_counter::measure(|| play(30..120)).bytes_current;
    println!("{growth} bytes grown in 90 changes");
    assert!(growth < 50_000);
}

#[test]
fn a_level_over_a_limit_is_refused_and_changes_nothing() {
    let mut rig = settled(config(rules()), &[LinkProfile::PERFECT], 1, ());
    let mut levels = [level(1), level(1), level(1)];
    levels[0].welcome = vec![0; 481];
    levels[1].files = vec![Vec::new(); 17];
    levels[2].files = vec![vec![0; (256 << 20) + 1]];
    for (level, limit) in levels.into_iter().zip(["480 bytes", "16 files", "256 MiB"]) {
        assert!(rig.server.change_level(level).unwrap_err().to_string().contains(limit));
    }
    assert!(rig.server.level() == 0 && !rig.server.is_loading(ids(&rig, 0).0));
}
