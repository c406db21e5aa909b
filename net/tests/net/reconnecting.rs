//! A client that timed out comes back as the same player, and nobody else can.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use hindsight_net::testkit::{Hooks, Rig};
use hindsight_net::transport::{Direction, LinkProfile, MemoryTransport, Transport};
use hindsight_net::{
    Client, ClientEvent, ClientId, DisconnectReason, LevelConfig, Rpc, Rule, Rules, ServerConfig,
    ServerEvent,
};
use serde::{Deserialize, Serialize};

use crate::walk::{Body, Log, Server, Stick, Walk, config, ids, noise, seconds, seeds, settled};
use crate::yard::{self, Cart, Keys, YARD};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Score(u32);
#[derive(PartialEq, Serialize, Deserialize)]
struct Inventory(Vec<u8>);

fn keeping_places() -> ServerConfig {
    let rules = Rules::new()
        .state(Rule::<Score>::owner_only())
        .state(Rule::<Inventory>::owner_only())
        .rpc(Rpc::<u8>::to_server())
        .rpc(Rpc::<u16>::to_owner());
    let mut config = config(rules);
    config.reconnect_window = seconds(30.0);
    config
}

/// Gives the first player a state and components that it would not have as a newcomer.
fn play(rig: &mut Rig<Walk, Log>) {
    let entity = ids(rig, 0).1;
    rig.server.set(entity, &Score(7)).unwrap();
    rig.server.set(entity, &Inventory(noise(1, 3000))).unwrap();
    rig.players[0].input = Stick(9);
    rig.run(seconds(1.0));
    rig.players[0].input = Stick(0);
    rig.run(seconds(1.0));
}

fn playing(config: ServerConfig, link: LinkProfile, seed: u64) -> Rig<Walk, Log> {
    let mut rig = settled(config, &[link], seed, Log::default());
    play(&mut rig);
    rig
}

fn cut(rig: &mut Rig<Walk, Log>, span: f64) {
    rig.players[0].link.outage_until(rig.now() + seconds(span));
}

/// Call it as the link returns. Returns the seconds until the first player holds its entity and its
/// state and the server runs its moves again. Then checks that it plays on as the player that it was.
fn assert_comes_back(rig: &mut Rig<Walk, Log>) -> f64 {
    let (id, entity) = ids(rig, 0);
    let began = rig.now();
    let moves_run = |rig: &Rig<Walk, Log>| rig.server.stats(id).expect("its place").moves_run;
    let mut before = moves_run(rig);
    let mut back_since = None;
    // One end may still time out just after the link has returned.
    rig.run_until(seconds(4.0), |rig| {
        let client = &rig.players[0].client;
        let has_all =
            client.get(entity) == Some(Score(7)) && client.state() == rig.server.state(id);
        if !has_all || client.is_reconnecting() || rig.server.is_away(id) {
            before = moves_run(rig);
            back_since = None;
        } else if moves_run(rig) > before {
            back_since.get_or_insert(rig.now());
        }
        false
    });
    let took = (back_since.expect("it is back") - began).as_secs_f64();
    assert!(rig.server.state(id).unwrap().x > 500);

    rig.players[0].client.call(entity, &1u8).unwrap();
    rig.players[0].input = Stick(3);
    rig.run(seconds(3.0));
    assert_eq!((ids(rig, 0), rig.server.entity_of(id)), ((id, entity), Some(entity)));
    assert!(rig.players[0].client.get(entity) == Some(Inventory(noise(1, 3000))));
    assert!(rig.hooks.server_calls::<u8>().count() > 0 && !rig.server.is_away(id));
    assert_eq!(rig.players[0].mispredictions().next(), None);
    rig.players[0].input = Stick(0);
    rig.run(seconds(1.0));
    took
}

/// What each end was told of the first player's connection.
fn story(rig: &Rig<Walk, Log>) -> [Vec<&'static str>; 2] {
    let id = ids(rig, 0).0;
    let server = rig.hooks.server.iter().filter_map(|event| match *event {
        ServerEvent::Away { client, .. } if client == id => Some("away"),
        ServerEvent::Reconnected { client, .. } if client == id => Some("back"),
        ServerEvent::Disconnected { client, .. } if client == id => Some("gone"),
        _ => None,
    });
    let client = rig.hooks.of(0).filter_map(|event| match event {
        ClientEvent::Reconnecting => Some("away"),
        ClientEvent::Reconnected => Some("back"),
        ClientEvent::Disconnected(_) => Some("gone"),
        _ => None,
    });
    [server.collect(), client.collect()]
}

#[test]
fn the_same_player_is_back_within_two_seconds_of_the_link() {
    let mut slowest_of_all: f64 = 0.0;
    for (name, link) in [("perfect", LinkProfile::PERFECT), ("bad", LinkProfile::BAD)] {
        for span in [9.0, 9.8, 10.0, 10.1, 10.2, 10.4, 11.0, 15.0, 15.1, 20.0, 35.0] {
            let mut slowest: f64 = 0.0;
            for seed in seeds(4) {
                let mut rig = playing(keeping_places(), link, seed);
                cut(&mut rig, span);
                rig.run(seconds(span));
                slowest = slowest.max(assert_comes_back(&mut rig));
                let [server, client] = story(&rig);
                assert_eq!(server, client);
                assert!(server == ["away", "back"] || server.is_empty() && span < 10.3);
            }
            println!("{span} s out on {name}: back in {slowest:.2} s at most");
            slowest_of_all = slowest_of_all.max(slowest);
        }
    }
    assert!(slowest_of_all < 2.0);
}

#[test]
fn a_player_comes_back_after_an_outage_in_one_direction() {
    for direction in [Direction::Incoming, Direction::Outgoing] {
        for seed in seeds(3) {
            let mut rig = playing(keeping_places(), LinkProfile::BAD, seed);
            rig.players[0].link.drop_if(move |way, _, _| way == direction);
            rig.run(seconds(15.0));
            rig.players[0].link.drop_if(|_, _, _| false);
            let took = assert_comes_back(&mut rig);
            assert!(took < 2.0, "{took} s, {direction:?}");
            assert_eq!(story(&rig), [["away", "back"]; 2]);
        }
    }
}

#[test]
fn a_player_comes_back_after_either_end_was_frozen() {
    for is_server in [false, true] {
        let mut rig = playing(keeping_places(), LinkProfile::BAD, 1);
        match is_server {
            true => rig.stall_server(seconds(15.0)),
            false => rig.players[0].stall(seconds(15.0)),
        }
        rig.run(seconds(15.1));
        assert!(assert_comes_back(&mut rig) < 2.0);
    }
}

#[test]
fn a_player_comes_back_again_and_again_from_new_addresses() {
    let mut rig = playing(keeping_places(), LinkProfile::BAD, 1);
    let id = ids(&rig, 0).0;
    for _ in 0..3 {
        cut(&mut rig, 15.0);
        let address = rig.network().change_address(rig.server.address_of(id).unwrap());
        rig.run(seconds(15.0));
        assert!(rig.server.is_away(id) && rig.players[0].client.is_reconnecting());
        assert!(assert_comes_back(&mut rig) < 2.0);
        assert_eq!(rig.server.address_of(id), address);
    }
}

#[test]
fn a_second_outage_in_the_middle_of_the_handshake_loses_nothing() {
    for step in 0..10 {
        let mut rig = playing(keeping_places(), LinkProfile::BAD, step);
        cut(&mut rig, 12.0);
        rig.run(seconds(12.1 + step as f64 * 0.1));
        let second = [3.0, 12.0][step as usize % 2];
        cut(&mut rig, second);
        rig.run(seconds(second));
        let took = assert_comes_back(&mut rig);
        assert!(took < 2.0, "{took} s");
    }
}

#[cfg(feature = "udp")]
#[test]
fn a_player_with_a_password_or_a_spent_token_comes_back_over_an_encrypted_link() {
    use hindsight_net::transport::{Link, MemoryNetwork};
    use hindsight_net::{Access, ClientConfig, Credential, Token};

    // It has expired by the time that its holder comes back.
    let token = Credential::token(Token::issue(&[7; 32], 42, seconds(5.0)));
    for (access, credential) in [
        (Access::password("sesame"), Credential::password("sesame")),
        (Access::tokens([7; 32], Duration::ZERO), token),
    ] {
        let network = MemoryNetwork::new();
        let mut config = keeping_places();
        config.access = access;
        let mut joining = ClientConfig::new(config.rules.clone());
        joining.credential = credential;
        let mut server = Server::new(network.bind(), config).unwrap();
        let link = Link::new(LinkProfile::BAD, 1);
        let transport = network.bind_through(link.clone());
        let mut client = Client::new(transport, server.local_addr(), joining);
        let mut events = Vec::new();
        for tick in 0..20 * 60 {
            let now = seconds(f64::from(tick) / 60.0 + 0.001);
            network.set_time(now);
            if tick == 3 * 60 {
                link.outage_until(seconds(18.0));
            }
            server.receive(now);
            events.extend(std::iter::from_fn(|| server.poll_event()));
            server.simulate(&mut Walk);
            server.send();
            client.update(now, &mut Walk, &Stick(1));
        }
        let [
            ServerEvent::Connected { client: id, .. },
            ServerEvent::Away { .. },
            ServerEvent::Reconnected { client: same, .. },
        ] = events[..]
        else {
            panic!("{events:?}");
        };
        assert_eq!((same, client.id()), (id, Some(id)));
        assert!(client.state().is_some_and(|body| body.x > 100));
    }
}

#[test]
fn nobody_else_gets_the_place_on_a_full_server_by_its_name_or_by_its_address() {
    let mut config = keeping_places();
    config.max_clients = 1;
    let mut rig = settled(config, &[], 1, Log::default());
    let mut named = rig.client_config();
    named.name = "Ada".to_owned();
    rig.join_with(named.clone(), Walk, LinkProfile::BAD);
    rig.settle();
    play(&mut rig);
    let address = rig.server.address_of(ids(&rig, 0).0).unwrap();
    cut(&mut rig, 15.0);
    rig.network().change_address(address);
    rig.run(seconds(11.0));

    for _ in 0..2 {
        rig.join_with(named.clone(), Walk, LinkProfile::PERFECT);
    }
    let transport = rig.network().rebind(address, None).unwrap();
    rig.players[2].client = Client::new(transport, rig.server.local_addr(), named);
    rig.run(seconds(4.0));
    assert!(rig.players[1..].iter().all(|it| it.client.ended() == Some(&DisconnectReason::Full)));
    assert!(assert_comes_back(&mut rig) < 2.0);
}

#[test]
fn a_newcomer_at_the_address_of_a_silent_player_does_not_end_that_players_place() {
    for max_clients in [1, 2] {
        let mut config = keeping_places();
        config.max_clients = max_clients;
        let mut rig = playing(config, LinkProfile::BAD, 1);
        let address = rig.server.address_of(ids(&rig, 0).0).unwrap();
        cut(&mut rig, 15.0);
        rig.network().change_address(address);
        rig.run(seconds(1.0));

        rig.join(Walk, LinkProfile::PERFECT);
        let transport = rig.network().rebind(address, None).unwrap();
        rig.players[1].client =
            Client::new(transport, rig.server.local_addr(), rig.client_config());
        rig.run(seconds(14.0));
        assert!(assert_comes_back(&mut rig) < 2.0);
        let newcomer = &rig.players[1].client;
        assert_eq!(newcomer.ended(), (max_clients == 1).then_some(&DisconnectReason::Full));
        assert_ne!(newcomer.id(), rig.players[0].client.id());
    }
}

/// Shows the server every client at another port of one host.
struct OneHost(MemoryTransport, Vec<SocketAddr>);

impl Transport for OneHost {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        self.0.send(self.1[usize::from(to.port())], datagram, now);
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        let (from, length) = self.0.receive(buffer, now)?;
        if !self.1.contains(&from) {
            self.1.push(from);
        }
        let port = self.1.iter().position(|&it| it == from)? as u16;
        Some(((Ipv4Addr::LOCALHOST, port).into(), length))
    }

    fn local_addr(&self) -> SocketAddr {
        self.0.local_addr()
    }

    fn needs_encryption(&self) -> bool {
        false
    }
}

#[test]
fn a_kept_place_counts_towards_the_limit_of_its_host() {
    let mut config = keeping_places();
    config.max_clients_per_host = Some(1);
    let mut rig = settled(config.clone(), &[], 1, Log::default());
    rig.server = Server::new(OneHost(rig.network().bind(), Vec::new()), config).unwrap();
    rig.join(Walk, LinkProfile::BAD);
    rig.settle();
    play(&mut rig);
    cut(&mut rig, 15.0);
    rig.run(seconds(11.0));
    rig.join(Walk, LinkProfile::PERFECT);
    rig.run(seconds(4.0));
    assert_eq!(rig.players[1].client.ended(), Some(&DisconnectReason::TooManyFromHost));
    assert!(assert_comes_back(&mut rig) < 2.0);
}

#[test]
fn a_place_is_given_up_when_its_time_is_over() {
    let mut config = keeping_places();
    config.max_clients = 1;
    let mut rig = playing(config, LinkProfile::BAD, 1);
    cut(&mut rig, 45.0);
    rig.run(seconds(39.5));
    assert_eq!(story(&rig), [["away"]; 2]);
    rig.run(seconds(1.5));
    assert_eq!(story(&rig), [["away", "gone"]; 2]);
    assert_eq!(rig.players[0].client.ended(), Some(&DisconnectReason::TimedOut));
    rig.join(Walk, LinkProfile::BAD);
    rig.settle();
    assert_ne!(ids(&rig, 1), ids(&rig, 0));
    assert_eq!(rig.server_state(1), Some(&Body::default()));
}

#[test]
fn no_place_is_kept_by_default_or_for_one_who_leaves() {
    let mut config = keeping_places();
    config.reconnect_window = Duration::ZERO;
    let mut rig = playing(config, LinkProfile::BAD, 1);
    cut(&mut rig, 15.0);
    rig.run(seconds(11.0));
    assert_eq!(story(&rig), [["gone"]; 2]);

    let mut rig = playing(keeping_places(), LinkProfile::BAD, 1);
    rig.players[0].client.disconnect();
    rig.run(seconds(1.0));
    assert_eq!(story(&rig), [["gone"]; 2]);
}

#[test]
fn a_client_that_never_got_in_does_not_say_that_it_reconnects() {
    let mut rig = settled(keeping_places(), &[], 1, Log::default());
    rig.join(Walk, LinkProfile::PERFECT);
    assert!(rig.run_until(seconds(1.0), |rig| rig.players[0].client.welcome().is_some()));
    cut(&mut rig, 60.0);
    rig.run(seconds(11.0));
    let events: Vec<_> = rig.hooks.of(0).collect();
    assert!(matches!(events[..], [ClientEvent::Disconnected(_)]), "{events:?}");
}

#[test]
fn one_who_is_kicked_while_away_does_not_get_the_place_of_its_successor() {
    let mut rig = playing(keeping_places(), LinkProfile::BAD, 1);
    cut(&mut rig, 15.0);
    rig.run(seconds(11.0));
    rig.server.kick(ids(&rig, 0).0);
    rig.join(Walk, LinkProfile::PERFECT);
    rig.run(seconds(7.0));
    assert_eq!(story(&rig), [["away", "gone"]; 2]);
    assert_eq!(rig.players[0].client.ended(), Some(&DisconnectReason::PlaceNotKept));
    assert!(rig.server.clients().eq([ids(&rig, 1).0]) && rig.players[1].client.is_settled());
}

#[test]
fn one_who_is_away_at_a_change_of_level_loads_it_on_coming_back() {
    // The change comes before the server has timed the client out, and after.
    for change_after in [1.0, 12.0] {
        let mut rig = playing(keeping_places(), LinkProfile::BAD, 1);
        let (id, entity) = ids(&rig, 0);
        let old = rig.server.spawn().unwrap();
        rig.run(seconds(1.0));
        cut(&mut rig, 15.0);
        rig.run(seconds(change_after));
        let mut level = LevelConfig::new(2);
        level.welcome = vec![2];
        rig.server.change_level(level).unwrap();
        rig.server.set(entity, &Score(8)).unwrap();
        rig.run(seconds(18.0 - change_after));
        let client = &rig.players[0].client;
        assert_eq!((client.level(), client.welcome()), (Some(2), Some(&[2][..])));
        assert_eq!((client.id(), client.get(entity)), (Some(id), Some(Score(8))));
        assert!(!client.holds(old) && client.get::<Inventory>(entity).is_none());
        assert_eq!(client.state(), Some(&Body::default()));
    }
}

#[test]
fn a_reliable_call_to_one_who_is_away_waits_for_it() {
    let mut rig = playing(keeping_places(), LinkProfile::BAD, 1);
    cut(&mut rig, 15.0);
    rig.run(seconds(12.0));
    rig.server.call(ids(&rig, 0).1, &5u16).unwrap();
    rig.run(seconds(6.0));
    assert_eq!(rig.hooks.calls::<u16>(0).collect::<Vec<_>>(), [&5]);
}

#[test]
fn a_driver_comes_back_in_its_cart() {
    let mut config = config(yard::rules());
    config.reconnect_window = seconds(30.0);
    let mut rig = Rig::new(config, YARD, 1);
    let cart = rig.server.spawn().unwrap();
    rig.server.set(cart, &Cart::default()).unwrap();
    rig.join(YARD, LinkProfile::BAD);
    rig.players[0].input = Keys { wants_cart: true, ..Keys::default() };
    rig.settle();
    rig.players[0].link.outage_until(rig.now() + seconds(15.0));
    rig.run(seconds(19.0));
    rig.players[0].client.steer::<Cart>(cart, &10);
    rig.run(seconds(2.0));
    assert_eq!(rig.server.predicted_by(cart), rig.players[0].client.id());
    assert!(rig.server.get::<Cart>(cart).unwrap().x > 5.0);
    assert_eq!(rig.players[0].client.drawn::<Cart>().count(), 1);
    assert_eq!(rig.players[0].mispredictions().next(), None);
}

/// What could be read of a client as the server told of its end.
type Farewell = (ClientId, Option<Body>, Option<Score>, Option<Inventory>);

#[derive(Default)]
struct Farewells(Vec<Farewell>);

impl Hooks<Walk> for Farewells {
    fn server_tick(&mut self, server: &mut Server, _: &mut Walk) {
        while let Some(event) = server.poll_event() {
            if let ServerEvent::Disconnected { client, .. } = event {
                let state = server.final_state(client).cloned();
                let (score, inventory) =
                    (server.final_component(client), server.final_component(client));
                self.0.push((client, state, score, inventory));
            }
        }
    }
}

#[test]
fn the_game_reads_what_a_player_had_however_it_went() {
    let mut rig = settled(keeping_places(), &[LinkProfile::BAD; 3], 1, Farewells::default());
    let players = [0, 1, 2].map(|player| ids(&rig, player));
    for (n, (client, entity)) in (0..).zip(players) {
        rig.server.alter(client, |body| body.x = n as i32);
        rig.server.set(entity, &Score(n)).unwrap();
        rig.server.set(entity, &Inventory(noise(n.into(), 3000))).unwrap();
    }
    rig.server.kick(players[0].0);
    rig.players[1].client.disconnect();
    rig.players[2].link.outage_until(Duration::MAX);
    rig.run(seconds(42.0));
    let expected = (0..).zip(players).map(|(n, (client, _))| {
        let state = Body { x: n as i32, speed: 0 };
        (client, Some(state), Some(Score(n)), Some(Inventory(noise(n.into(), 3000))))
    });
    assert!(rig.hooks.0 == expected.collect::<Vec<_>>());
    assert!(players.iter().all(|&(client, _)| rig.server.final_state(client).is_none()));
}

#[test]
fn a_call_that_skips_the_absent_neither_waits_for_them_nor_fills_their_queue() {
    let mut config = keeping_places();
    config.rules = config.rules.rpc(Rpc::<Vec<u8>>::multicast().skip_absent());
    let mut rig = settled(config, &[LinkProfile::AVERAGE], 1, Log::default());
    let (client, entity) = ids(&rig, 0);
    let call_both = |rig: &mut Rig<Walk, Log>, number: u16| {
        rig.server.call(entity, &number).unwrap();
        for _ in 0..20 {
            rig.server.call(entity, &vec![0_u8; 60_000]).unwrap();
        }
    };
    rig.players[0].link.outage_until(rig.now() + seconds(12.0));
    assert!(rig.run_until(seconds(11.0), |rig| rig.server.is_away(client)));
    call_both(&mut rig, 1);
    rig.run(seconds(5.0));
    rig.server.change_level(LevelConfig::new(2)).unwrap();
    call_both(&mut rig, 2);
    rig.run(seconds(2.0));
    rig.server.call(entity, &vec![3_u8]).unwrap();
    rig.run(seconds(2.0));
    assert_eq!(Vec::from_iter(rig.hooks.calls::<u16>(0)), [&1, &2]);
    assert_eq!(Vec::from_iter(rig.hooks.calls::<Vec<u8>>(0)), [&[3]]);
}
