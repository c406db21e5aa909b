//! What the handshake tells a client.

use hindsight_net::testkit::Rig;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{ClientConfig, DisconnectReason, Rpc, Rule, Rules, ServerEvent};

use crate::walk::{Log, Walk, config};

fn rules() -> Rules {
    Rules::new().state(Rule::<u8>::everyone()).rpc(Rpc::<u16>::to_server())
}

fn outcome(change: impl FnOnce(&mut ClientConfig)) -> Option<DisconnectReason> {
    let (mut rig, mut client) = (Rig::new(config(rules()), Walk, 1), ClientConfig::new(rules()));
    change(&mut client);
    rig.join_with(client, Walk, LinkProfile::BAD);
    rig.settle();
    let ended = rig.players[0].client.ended().copied();
    assert_eq!(rig.server.clients().count(), usize::from(ended.is_none()));
    ended
}

#[test]
fn another_version_level_or_rule_table_is_named() {
    assert_eq!(outcome(|_| {}), None);
    assert_eq!(outcome(|client| client.version = 2), Some(DisconnectReason::OtherVersion));
    assert_eq!(outcome(|client| client.level = 2), Some(DisconnectReason::OtherLevel));
    for other in [
        Rules::new(),
        rules().state(Rule::<u32>::everyone()),
        Rules::new().state(Rule::<i8>::everyone()).rpc(Rpc::<u16>::to_server()),
        Rules::new().state(Rule::<u8>::owner_only()).rpc(Rpc::<u16>::to_server()),
        Rules::new().state(Rule::<u8>::everyone()).rpc(Rpc::<u16>::multicast()),
        Rules::new().state(Rule::<u8>::everyone()).rpc(Rpc::<u16>::to_server().unreliable()),
    ] {
        assert_eq!(outcome(|client| client.rules = other), Some(DisconnectReason::OtherRules));
    }
}

#[test]
fn the_longest_name_and_welcome_cross_and_one_client_too_many_is_told() {
    let (mut server, mut client) = (config(rules()), ClientConfig::new(rules()));
    (server.max_clients, server.welcome) = (1, vec![255; 480]);
    client.name = format!("\u{1b}{}", "é".repeat(50));
    let mut rig = Rig::with_hooks(server, Walk, 1, Log::default());
    for _ in 0..2 {
        rig.join_with(client.clone(), Walk, LinkProfile::AVERAGE);
        rig.settle();
    }
    assert_eq!(rig.players[0].client.welcome(), Some(&[255; 480][..]));
    assert_eq!(rig.players[1].client.ended(), Some(&DisconnectReason::Full));
    let [ServerEvent::Connected { name, .. }] = &rig.hooks.server[..] else {
        panic!("{:?}", rig.hooks.server);
    };
    assert_eq!(*name, "é".repeat(32));
}
