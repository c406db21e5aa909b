//! Entities that a step spawns.

use std::collections::BTreeMap;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{EntityId, Rule, Rules};

use crate::walk::{LINKS, seconds};
use crate::yard::{BALL_SPEED, Ball, Cart, YARD, Yard, counting, rules, settled};

/// For each player and each id that it has drawn, the frames' numbers and where the ball was.
#[derive(Default)]
struct Frames {
    balls: [BTreeMap<EntityId, Vec<(u64, f32)>>; 2],
    counts: [u64; 2],
}

impl Hooks<Yard> for Frames {
    fn client_frame(&mut self, index: usize, player: &mut Player<Yard>) {
        while player.client.due_move().is_some() {
            player.client.predict(&mut player.movement, player.input, None);
        }
        self.counts[index] += 1;
        for (id, ball) in player.client.drawn::<Ball>() {
            self.balls[index].entry(id).or_default().push((self.counts[index], ball.x));
        }
    }
}

fn with_balls(yard: Yard, balls: u16, link: LinkProfile) -> Rig<Yard, Frames> {
    let mut rig = settled(rules(), yard, &[link; 2], 1, Frames::default());
    rig.server.alter(rig.players[0].client.id().unwrap(), |walker| walker.balls = balls);
    rig.run(seconds(1.5));
    rig
}

fn assert_unbroken(frames: &[(u64, f32)]) {
    for pair in frames.windows(2) {
        let step = pair[1].1 - pair[0].1;
        assert!(pair[1].0 == pair[0].0 + 1 && (0.0..BALL_SPEED * 1.5).contains(&step), "{pair:?}");
    }
}

#[test]
fn each_ball_is_drawn_at_once_and_once_only_however_short_its_life() {
    for link in &LINKS[..3] {
        for ball_ticks in [1, 3, 20, 90] {
            let mut rig = with_balls(Yard { ball_ticks, ..YARD }, 10, *link);
            let corrections = counting(&rig);
            rig.players[0].input.throws = true;
            rig.run(seconds(0.04));
            assert_eq!(rig.hooks.balls[0].len(), usize::from(ball_ticks > 1));
            rig.run(seconds(7.0));
            assert_eq!(rig.hooks.balls[0].len(), if ball_ticks > 1 { 10 } else { 0 });
            rig.hooks.balls[0].values().for_each(|frames| assert_unbroken(frames));
            assert!(ball_ticks < 20 || rig.hooks.balls[1].len() == 10);
            assert_eq!(corrections(&rig), [0, 0]);
            assert_eq!(rig.players[1].client.entities().count(), 2);
        }
    }
}

#[test]
fn a_released_ball_becomes_the_servers_with_no_jump() {
    for link in &LINKS[..3] {
        for ball_ticks in [1, 40] {
            let mut rig = with_balls(Yard { ball_ticks, drops_balls: true, ..YARD }, 1, *link);
            rig.players[0].input.throws = true;
            rig.run(seconds(5.0));
            let client = &rig.players[0].client;
            let provisional = client.state().unwrap().last_ball.unwrap();
            let replicated = client.replicated_id(provisional).unwrap();
            let drawn = &rig.hooks.balls[0];
            assert_unbroken(&[&drawn[&provisional][..], &drawn[&replicated]].concat());
            let rested = rig.server.get::<Ball>(replicated);
            assert!(rested.is_some() && client.interpolated(provisional) == rested);
            assert_eq!(rig.server.owner(replicated), None);
        }
    }
}

#[test]
fn a_ball_that_the_server_does_not_throw_is_cancelled() {
    let mut rig = with_balls(YARD, 1, LinkProfile::BAD);
    let corrections = counting(&rig);
    rig.server.alter(rig.players[0].client.id().unwrap(), |walker| walker.balls = 0);
    rig.players[0].input.throws = true;
    rig.run(seconds(2.0));
    let frames: Vec<_> = rig.hooks.balls[0].values().map(Vec::len).collect();
    assert!(matches!(frames[..], [3..20]) && rig.hooks.balls[1].is_empty(), "{frames:?}");
    assert_eq!(corrections(&rig), [1, 0]);
}

#[test]
fn the_server_can_despawn_a_ball_and_a_player_who_leaves_takes_the_rest_along() {
    let mut rig = with_balls(Yard { ball_ticks: 600, ..YARD }, 3, LinkProfile::AVERAGE);
    rig.players[0].input.throws = true;
    rig.run(seconds(1.0));
    let client = rig.players[0].client.id().unwrap();
    let last = rig.server_state(0).unwrap().last_ball.unwrap();
    rig.server.despawn(rig.server.replicated_id(client, last).unwrap()).unwrap();
    rig.run(seconds(1.0));
    assert!(rig.players.iter().all(|player| player.client.drawn::<Ball>().count() == 2));
    assert_eq!(rig.hooks.balls[0].len(), 3);
    rig.players[0].client.disconnect();
    rig.run(seconds(1.0));
    assert_eq!(rig.players[1].client.entities().count(), 1);
}

#[test]
fn each_entity_takes_its_own_input() {
    let mut rig = with_balls(Yard { ball_ticks: 600, ..YARD }, 2, LinkProfile::BAD);
    let cart = rig.server.spawn().unwrap();
    rig.server.set(cart, &Cart::default()).unwrap();
    rig.run(seconds(1.0));
    let corrections = counting(&rig);
    rig.players[0].input = crate::yard::Keys { wants_cart: true, throws: true };
    rig.run(seconds(0.5));
    let places = |rig: &Rig<Yard, _>| -> Vec<_> {
        rig.players[0].client.predicted::<Ball>().map(|(id, ball)| (id, ball.x)).collect()
    };
    let [held, free] = places(&rig)[..] else { panic!("two balls fly") };
    rig.players[0].client.steer::<Ball>(held.0, &true);
    rig.players[0].client.steer::<Cart>(cart, &-5);
    rig.run(seconds(2.0));
    assert!(places(&rig)[0] == held && places(&rig)[1].1 > free.1 + 25.0);
    assert!(rig.server.get::<Cart>(cart).unwrap().x < -5.0);
    assert_eq!(corrections(&rig), [0, 0]);
}

#[test]
fn spawns_stop_at_the_limits_on_both_ends_and_a_correction_of_that_size_arrives() {
    for (ballast, most) in [(0, 32), (50, 32), (600, 3)] {
        let mut rig = with_balls(Yard { ball_ticks: 2000, ballast, ..YARD }, 99, LinkProfile::BAD);
        let corrections = counting(&rig);
        rig.players[0].input.throws = true;
        rig.run(seconds(5.0));
        assert_eq!(rig.players[0].client.predicted::<Ball>().count(), most);
        rig.server.alter(rig.players[0].client.id().unwrap(), |walker| walker.x = 9.0);
        rig.run(seconds(1.0));
        assert_eq!(rig.players[0].client.state().unwrap().x, 9.0);
        assert_eq!(rig.players[1].client.drawn::<Ball>().count(), most);
        assert_eq!(corrections(&rig), [1, 0]);
    }
}

#[test]
fn a_type_whose_rule_is_not_predicted_is_spawned_on_neither_end() {
    let rules = Rules::new().state(Rule::<Ball>::everyone().interpolated());
    let mut rig = settled(rules, YARD, &[LinkProfile::AVERAGE], 1, Frames::default());
    rig.server.alter(rig.players[0].client.id().unwrap(), |walker| walker.balls = 1);
    rig.players[0].input.throws = true;
    rig.run(seconds(1.0));
    assert!(rig.hooks.balls[0].is_empty() && rig.server_state(0).unwrap().balls == 1);
    assert_eq!(rig.players[0].mispredictions().next(), None);
}

#[test]
fn a_ball_that_is_dropped_and_given_back_at_once_is_still_one_ball() {
    let mut rig = with_balls(Yard { drops_balls: true, ..YARD }, 1, LinkProfile::BAD);
    let client = rig.players[0].client.id().unwrap();
    rig.players[0].input.throws = true;
    rig.run(seconds(1.0));
    let thrown = rig.players[0].client.state().unwrap().last_ball.unwrap();
    let ball = rig.server.replicated_id(client, thrown).unwrap();
    assert!(rig.run_until(seconds(2.0), |rig| rig.server.predicted_by(ball).is_none()));
    rig.server.set(ball, &Ball { ticks_left: 600, ..Ball::default() }).unwrap();
    rig.server.possess::<Ball>(client, ball).unwrap();
    rig.run(seconds(1.0));
    assert_eq!(rig.hooks.balls[0].keys().collect::<Vec<_>>(), [&thrown]);
    assert_eq!(rig.server.predicted_by(ball), Some(client));
}
