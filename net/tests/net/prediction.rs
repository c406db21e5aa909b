//! Moves, corrections and clocks.

use hindsight_net::testkit::{Hooks, Player, Rig, cheat};
use hindsight_net::transport::{Direction, LinkProfile};
use hindsight_net::{DisconnectReason, Rules, TickRate};

use crate::walk::{LINKS, Stick, Walk, config, seconds};

/// Changes the stick in every frame, so that no move can stand in for another.
struct Fidget(bool);

impl Hooks<Walk> for Fidget {
    fn client_frame(&mut self, _: usize, player: &mut Player<Walk>) {
        player.input = Stick(if self.0 { (player.input.0 + 7) % 50 + 1 } else { 0 });
    }
}

type Game = Rig<Walk, Fidget>;

fn playing(link: LinkProfile, seed: u64) -> Game {
    let mut rig = Rig::with_hooks(config(Rules::new()), Walk, seed, Fidget(true));
    rig.join(Walk, link);
    rig.settle();
    rig
}

fn forced(rig: &Game) -> u64 {
    rig.server.stats(rig.players[0].client.id().unwrap()).unwrap().moves_forced
}

#[track_caller]
fn assert_ends_in_agreement(rig: &mut Game) {
    rig.hooks.0 = false;
    rig.run(seconds(3.0));
    for (index, player) in rig.players.iter().enumerate() {
        assert_eq!(player.client.ended(), None);
        assert_eq!(player.mispredictions().next(), None);
        assert_eq!(player.client.state(), rig.server_state(index));
        assert!(player.client.state().unwrap().x > 1000);
    }
}

#[test]
fn loss_and_reordering_cost_no_correction_at_any_frame_rate() {
    for (seed, link) in (0..).zip(LINKS) {
        for fps in [24, 60, 144] {
            println!("seed {seed}, {fps} fps, {link:?}");
            let mut rig = playing(link, seed);
            rig.players[0].fps = fps;
            let before = rig.players[0].corrections().len();
            rig.run(seconds(20.0));
            assert_eq!(rig.players[0].corrections()[before..], []);
            assert_ends_in_agreement(&mut rig);
        }
    }
}

#[test]
fn every_tick_and_snapshot_rate_plays() {
    for (hz, snapshots) in [(10, 5), (10, 10), (60, 5), (128, 20), (240, 240)] {
        for link in [LinkProfile::PERFECT, LinkProfile::AWFUL] {
            println!("{hz} ticks and {snapshots} snapshots a second, {link:?}");
            let mut config = config(Rules::new());
            (config.tick_rate, config.snapshot_rate) =
                (TickRate::new(hz).unwrap(), Some(snapshots));
            let mut rig = Rig::with_hooks(config, Walk, 1, Fidget(true));
            rig.join(Walk, link);
            rig.run(seconds(15.0));
            assert_ends_in_agreement(&mut rig);
        }
    }
}

#[test]
fn a_push_costs_one_correction() {
    for (seed, link) in (0..).zip(LINKS) {
        let mut rig = playing(link, seed);
        let before = rig.players[0].corrections().len();
        rig.server.alter(rig.players[0].client.id().unwrap(), |body| body.x += 500);
        assert_ends_in_agreement(&mut rig);
        let [correction] = &rig.players[0].corrections()[before..] else {
            panic!("seed {seed}: {:?}", rig.players[0].corrections());
        };
        assert_eq!(correction.difference.as_ref().unwrap().field, "x");
    }
}

#[test]
fn ten_lost_packets_in_a_row_lose_no_move() {
    let mut rig = playing(LinkProfile::AVERAGE, 1);
    let (before, mut left) = (rig.players[0].corrections().len(), 10);
    rig.players[0].link.drop_if(move |direction, _, _| {
        left -= i32::from(direction == Direction::Outgoing);
        direction == Direction::Outgoing && left >= 0
    });
    assert_ends_in_agreement(&mut rig);
    assert_eq!((forced(&rig), rig.players[0].corrections().len()), (0, before));
}

#[test]
fn play_recovers_from_stalls_and_outages_of_any_length() {
    let troubles: [fn(&mut Game, f64); 4] = [
        |rig, span| rig.players[0].stall(seconds(span)),
        |rig, span| rig.stall_server(seconds(span)),
        |rig, span| rig.players[0].link.outage_until(rig.now() + seconds(span)),
        |rig, span| rig.players[0].link.hold_outgoing_until(rig.now() + seconds(span)),
    ];
    for (kind, trouble) in troubles.into_iter().enumerate() {
        for (seed, span) in (0..).zip([0.1, 0.3, 0.6, 1.1, 1.5, 2.9, 4.0, 8.0]) {
            for link in [LinkProfile::PERFECT, LinkProfile::BAD] {
                println!("trouble {kind} for {span} s, seed {seed}, {link:?}");
                let mut rig = playing(link, seed);
                trouble(&mut rig, span);
                rig.run(seconds(span + 3.0));
                let before = (forced(&rig), rig.players[0].corrections().len());
                rig.run(seconds(5.0));
                assert_ends_in_agreement(&mut rig);
                assert_eq!((forced(&rig), rig.players[0].corrections().len()), before);
            }
        }
    }
}

#[test]
fn a_drifting_clock_is_followed() {
    for ppm in [-20_000, -500, 500, 20_000] {
        let mut rig = playing(LinkProfile::AVERAGE, 1);
        rig.players[0].clock_ppm = ppm;
        rig.run(seconds(60.0));
        assert_ends_in_agreement(&mut rig);
        assert_eq!(forced(&rig), 0, "{ppm} ppm");
    }
}

#[test]
fn a_double_speed_clock_gains_no_move() {
    let mut rig = playing(LinkProfile::AVERAGE, 1);
    let id = rig.players[0].client.id().unwrap();
    let before = rig.server.stats(id).unwrap().moves_run;
    rig.players[0].clock_ppm = 1_000_000;
    cheat::ignore_pacing(&mut rig.players[0].client);
    rig.run(seconds(10.0));
    assert!(rig.server.stats(id).unwrap().moves_run - before <= 601);
}

#[test]
fn one_seed_plays_out_one_way() {
    let outcome = |seed| {
        let mut rig = playing(LinkProfile::AWFUL, seed);
        rig.run(seconds(2.0));
        format!("{:?}", (rig.server_state(0), rig.players[0].client.stats()))
    };
    assert_eq!(outcome(1), outcome(1));
    assert_ne!(outcome(1), outcome(2));
}

#[test]
fn late_joiners_play_and_leavers_are_told_why() {
    let mut rig = playing(LinkProfile::BAD, 1);
    for link in LINKS {
        rig.join(Walk, link);
        rig.run(seconds(2.0));
    }
    rig.settle();
    assert_ends_in_agreement(&mut rig);
    rig.server.kick(rig.players[1].client.id().unwrap());
    rig.players[2].client.disconnect();
    rig.run(seconds(1.0));
    assert_eq!(rig.players[1].client.ended(), Some(&DisconnectReason::Kicked));
    assert_eq!(rig.server.clients().count(), 3);
    rig.server.close();
    rig.run(seconds(1.0));
    assert_eq!(rig.players[0].client.ended(), Some(&DisconnectReason::ServerClosed));
}
