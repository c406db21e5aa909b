//! Paths that drop long datagrams.

use hindsight_net::testkit::Rig;
use hindsight_net::transport::{Direction, LinkProfile};
use hindsight_net::{DisconnectReason, Movement, Rpc, Rule, Rules, StepContext};

use crate::crowd::{Verdict, joining, playing, verdicts};
use crate::walk::{LINKS, Log, config, ids, seconds, settled};

fn with_mtu(mut link: LinkProfile, mtu: usize) -> LinkProfile {
    link.down.mtu = Some(mtu);
    link.up.mtu = Some(mtu);
    link
}

#[test]
fn a_busy_server_is_joined_and_played_on_with_smaller_datagrams() {
    for (seed, link) in (0..).zip(LINKS) {
        for mtu in [1000, 576, 548] {
            let mut rig = joining(300, with_mtu(link, mtu), seed, |_| {});
            let holds_all =
                rig.run_until(seconds(8.0), |rig| rig.players[0].client.entities().count() == 301);
            println!("all held after {:?}", rig.now());
            assert!(holds_all);
            rig.run(seconds(20.0));
            rig.players[0].link.reset_stats();
            rig.run(seconds(10.0));
            let stats = rig.players[0].link.stats(Direction::Incoming);
            assert!(stats.datagrams >= 1150 && stats.dropped <= 3, "{stats:?}");
            assert!(!verdicts(&mut rig).contains(&Verdict::Inexact));
        }
    }
}

#[test]
fn the_limit_follows_a_path_that_shrinks_and_grows_in_play() {
    let mut rig = playing(300, LinkProfile::AVERAGE, 1);
    for (mtu, within_s, expected) in [(600, 2.0, 548..=600), (1200, 10.0, 1050..=1200)] {
        rig.players[0].link.set_profile(with_mtu(LinkProfile::AVERAGE, mtu));
        rig.run(seconds(within_s));
        let limit = rig.server.stats(ids(&rig, 0).0).unwrap().link.max_datagram;
        assert!(expected.contains(&limit), "{limit} on a path of {mtu}");
    }
}

#[test]
fn the_largest_entity_and_messages_cross_the_smallest_path() {
    let rules = Rules::new()
        .state(Rule::<Vec<u8>>::everyone())
        .rpc(Rpc::<String>::multicast())
        .rpc(Rpc::<Vec<u8>>::multicast().unreliable())
        .rpc(Rpc::<Vec<i8>>::to_server().unreliable())
        .rpc(Rpc::<Vec<u16>>::to_server());
    let mut rig = settled(config(rules), &[with_mtu(LinkProfile::AVERAGE, 548)], 1, Log::default());
    let entity = ids(&rig, 0).1;
    rig.server.set(entity, &vec![7u8; 990]).unwrap();
    rig.server.call(entity, &"x".repeat(20_000)).unwrap();
    rig.players[0].client.call(entity, &vec![7u16; 20_000]).unwrap();
    rig.run(seconds(5.0));
    assert_eq!(rig.players[0].client.get(entity), Some(vec![7u8; 990]));
    assert_eq!(rig.hooks.calls::<String>(0).count(), 1);
    assert_eq!(rig.hooks.server_calls::<Vec<u16>>().count(), 1);
    for _ in 0..50 {
        rig.server.call(entity, &vec![7u8; 990]).unwrap();
        rig.players[0].client.call(entity, &vec![7i8; 990]).unwrap();
        rig.run(seconds(0.2));
    }
    let heard =
        [rig.hooks.calls::<Vec<u8>>(0).count(), rig.hooks.server_calls::<Vec<i8>>().count()];
    assert!(heard.iter().all(|&count| count >= 42), "{heard:?} of 50");
}

#[test]
fn the_largest_state_crosses_the_smallest_path() {
    struct Hoard;
    impl Movement for Hoard {
        type State = Vec<u8>;
        type Input = u8;
        fn step(&mut self, hoard: &mut Vec<u8>, more: &u8, _: StepContext) {
            hoard.resize(990, *more);
        }
    }
    let mut rig = Rig::new(config(Rules::new()), Hoard, 1);
    rig.join(Hoard, with_mtu(LinkProfile::AVERAGE, 548));
    rig.settle();
    rig.server.alter(rig.players[0].client.id().unwrap(), |hoard| hoard.fill(9));
    rig.run(seconds(5.0));
    assert_eq!(rig.players[0].client.state(), Some(&vec![9; 990]));
}

#[test]
fn a_path_below_the_least_mtu_is_named_as_the_reason() {
    let mut rig = joining(300, with_mtu(LinkProfile::AVERAGE, 300), 1, |_| {});
    rig.run(seconds(20.0));
    assert_eq!(rig.players[0].client.ended(), Some(&DisconnectReason::MtuTooSmall));
}
