//! Clients that only watch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hindsight_net::testkit::Rig;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    CallRefusal, ClientEvent, ClientId, DisconnectReason, EntityId, Interest, LevelConfig,
    ReplicationError, Rpc, Rule, Rules, ServerConfig, ServerEvent,
};
use serde::{Deserialize, Serialize};

use crate::walk::{LINKS, Log, Server, Spot, Stick, Walk, config, ids, seconds, settled};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Secret(String);
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Plan(String);
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct OldPlan(String);
#[derive(Serialize, Deserialize)]
struct Whisper(String);

fn watched() -> ServerConfig {
    let rules = Rules::new()
        .state(Rule::<Spot>::skip_owner().quantised().interpolated())
        .state(Rule::<Secret>::owner_only())
        .state(Rule::<Plan>::when(|_, viewer| viewer.is_on_team(0)))
        .state(Rule::<OldPlan>::when(|_, viewer| viewer.team == 0))
        .state(Rule::<u8>::when(|_, viewer| viewer.is_spectator))
        .rpc(Rpc::<Whisper>::to_owner())
        .rpc(Rpc::<u16>::multicast())
        .rpc(Rpc::<u32>::to_server());
    let mut config = config(rules);
    config.max_spectators = 2;
    config.interest = Some(Interest::within(50.0));
    config.reconnect_window = seconds(30.0);
    config
}

fn watch(rig: &mut Rig<Walk, Log>, link: LinkProfile) -> usize {
    let mut config = rig.client_config();
    config.is_spectator = true;
    rig.join_with(config, Walk, link)
}

fn id_of(rig: &Rig<Walk, Log>, player: usize) -> ClientId {
    rig.players[player].client.id().unwrap()
}

fn spawn_at(server: &mut Server, x: f32) -> EntityId {
    let entity = server.spawn().unwrap();
    server.place(entity, [x, 0.0, 0.0]).unwrap();
    entity
}

fn held(rig: &Rig<Walk, Log>, player: usize) -> Vec<EntityId> {
    rig.players[player].client.entities().collect()
}

#[test]
fn a_spectator_has_no_entity_state_or_moves_and_can_own_and_call_nothing() {
    let mut rig = settled(watched(), &[LinkProfile::BAD], 1, Log::default());
    let spectator = watch(&mut rig, LinkProfile::BAD);
    rig.players[spectator].input = Stick(5);
    rig.settle();
    let (id, (player, entity)) = (id_of(&rig, spectator), ids(&rig, 0));
    let client = &rig.players[spectator].client;
    assert_eq!((client.entity(), client.state(), client.stats().moves_sent), (None, None, 0));
    assert_eq!(held(&rig, spectator), [entity]);
    assert!(rig.server.clients().eq([player]) && rig.server.spectators().eq([id]));
    assert_eq!((rig.server.entity_of(id), rig.server.state(id)), (None, None));

    let other = rig.server.spawn().unwrap();
    rig.server.set_owner(other, Some(id)).unwrap();
    assert_eq!(
        rig.server.call(other, &Whisper(String::new())),
        Err(ReplicationError::NoOwner(other))
    );
    rig.players[spectator].client.call(entity, &1u32).unwrap();
    rig.run(seconds(2.0));
    rig.server.kick(id);
    rig.run(seconds(1.0));
    let [
        ServerEvent::Connected { .. },
        ServerEvent::SpectatorConnected { .. },
        ServerEvent::CallRefused { reason: CallRefusal::NotOwner, .. },
        ServerEvent::Disconnected { reason: DisconnectReason::Kicked, .. },
    ] = rig.hooks.server[..]
    else {
        panic!("{:?}", rig.hooks.server);
    };
}

#[test]
fn a_spectator_draws_steady_movement_on_every_link() {
    for (seed, link) in (0..).zip(LINKS) {
        let mut rig = settled(watched(), &[], seed, Log::default());
        watch(&mut rig, link);
        let entity = rig.server.spawn().unwrap();
        let mut drawn = Vec::new();
        for tick in 0..1200 {
            rig.server.set(entity, &Spot { speed: 60.0, x: tick as f32 }).unwrap();
            let now = rig.server.tick();
            rig.run_until(seconds(1.0), |rig| rig.server.tick() != now);
            let spot = rig.players[0].client.interpolated::<Spot>(entity);
            drawn.extend((tick > 400).then(|| spot.unwrap().x));
        }
        assert!(drawn.windows(2).all(|pair| (0.7..1.3).contains(&(pair[1] - pair[0]))));
        assert!(drawn.last() > Some(&1160.0));
    }
}

#[test]
fn no_secret_of_an_owner_or_of_a_team_crosses_a_spectators_link() {
    let mut rig = settled(watched(), &[LinkProfile::BAD], 1, Log::default());
    let (player, entity) = ids(&rig, 0);
    rig.server.set_team(player, 0);
    let spectator = watch(&mut rig, LinkProfile::BAD);
    let has_leaked = Arc::new(AtomicBool::new(false));
    let flag = has_leaked.clone();
    rig.players[spectator].link.drop_if(move |_, _, datagram| {
        // A snapshot's values are not aligned to bytes, so this looks for a run of any one byte.
        flag.fetch_or(
            datagram.windows(30).any(|it| it.iter().all(|&byte| byte == it[0] && byte != 0)),
            Ordering::Relaxed,
        );
        false
    });
    for len in [40, 4000] {
        let text = "U".repeat(len);
        rig.server.set(entity, &Secret(text.clone())).unwrap();
        rig.server.set(entity, &Plan(text.clone())).unwrap();
        rig.server.set(entity, &OldPlan(text.clone())).unwrap();
        rig.server.set(entity, &1u8).unwrap();
        rig.run(seconds(3.0));
        rig.server.call(entity, &Whisper(text.clone())).unwrap();
        rig.server.call(entity, &1u16).unwrap();
        rig.run(seconds(3.0));
        assert_eq!(rig.players[0].client.get(entity), Some(Secret(text)));
    }
    assert!(!has_leaked.load(Ordering::Relaxed));
    assert_eq!(rig.players[spectator].client.get(entity), Some(1u8));
    let calls = |player| {
        [rig.hooks.calls::<Whisper>(player).count(), rig.hooks.calls::<u16>(player).count()]
    };
    assert_eq!([calls(0), calls(spectator)], [[2, 2], [0, 2]]);

    // A coach is sent what its team is, and still nothing of an owner's.
    rig.server.set_team(id_of(&rig, spectator), 0);
    rig.run(seconds(3.0));
    let client = &rig.players[spectator].client;
    assert!(client.get::<Plan>(entity).is_some() && client.get::<Secret>(entity).is_none());
    assert!(has_leaked.load(Ordering::Relaxed));
}

#[test]
fn the_point_of_interest_moves_a_spectators_interest() {
    let mut rig = settled(watched(), &[], 1, Log::default());
    let [west, east] = [-200.0, 200.0].map(|x| spawn_at(&mut rig.server, x));
    watch(&mut rig, LinkProfile::BAD);
    rig.settle();
    for (x, expected) in [
        (Some(-180.0), vec![west]),
        (Some(180.0), vec![east]),
        (Some(f32::MAX), vec![]),
        (Some(f32::NAN), vec![west, east]),
        (Some(0.0), vec![]),
        (None, vec![west, east]),
    ] {
        let point = x.map(|x| [x, 0.0, 0.0]);
        rig.players[0].client.set_point_of_interest(point);
        rig.run(seconds(1.0));
        assert_eq!(held(&rig, 0), expected, "{x:?}");
        assert_eq!(
            rig.server.point_of_interest(id_of(&rig, 0)),
            point.filter(|it| !it[0].is_nan())
        );
    }
}

#[test]
fn a_spectator_is_sent_nothing_far_away_as_it_joins_changes_level_and_reconnects() {
    let mut rig = settled(watched(), &[], 1, Log::default());
    let [first, _] = [0.0, 200.0].map(|x| spawn_at(&mut rig.server, x));
    watch(&mut rig, LinkProfile::BAD);
    rig.players[0].client.set_point_of_interest([0.0; 3]);
    rig.settle();
    let id = id_of(&rig, 0);

    rig.server.change_level(LevelConfig::new(2)).unwrap();
    let [second, _] = [0.0, 200.0].map(|x| spawn_at(&mut rig.server, x));
    rig.run(seconds(2.0));
    assert_eq!((held(&rig, 0), rig.players[0].client.level()), (vec![second], Some(2)));

    rig.players[0].link.outage_until(rig.now() + seconds(15.0));
    rig.run(seconds(15.0));
    assert!(rig.server.is_away(id));
    rig.run(seconds(2.0));
    assert!(rig.server.spectators().eq([id]) && rig.server.clients().count() == 0);
    let spawned = rig.hooks.of(0).filter_map(|event| match event {
        ClientEvent::Spawned(entity) => Some(*entity),
        _ => None,
    });
    assert_eq!(spawned.collect::<Vec<_>>(), [first, second, second]);
}

#[test]
fn players_and_spectators_each_have_their_own_limit() {
    for (max_spectators, admitted) in [(0, 0), (2, 2)] {
        let mut config = watched();
        config.max_clients = 1;
        config.max_spectators = max_spectators;
        let mut rig = settled(config, &[], 1, Log::default());
        for _ in 0..3 {
            watch(&mut rig, LinkProfile::BAD);
            rig.join(Walk, LinkProfile::BAD);
        }
        rig.settle();
        let count =
            |reason| rig.players.iter().filter(|it| it.client.ended() == Some(&reason)).count();
        assert_eq!((rig.server.clients().count(), count(DisconnectReason::Full)), (1, 2));
        assert_eq!(rig.server.spectators().count(), admitted);
        assert_eq!(count(DisconnectReason::NoRoomToSpectate), 3 - admitted);
    }
}

#[test]
fn too_many_spectators_or_too_long_a_wait_is_an_invalid_setting() {
    let mut configs = [watched(), watched()];
    configs[0].max_spectators = 4097;
    configs[1].reconnect_window = seconds(3601.0);
    for (config, limit) in configs.into_iter().zip(["4096", "3600 s"]) {
        let network = hindsight_net::transport::MemoryNetwork::unencrypted();
        assert!(Server::new(network.bind(), config).err().unwrap().to_string().contains(limit));
    }
}
