//! Entering and leaving a vehicle.

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{EntityId, ReplicationError, Rule};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::walk::{LINKS, seconds, seeds};
use crate::yard::{Ball, Cart, YARD, Yard, counting, rules_with, settled};

/// Where each player has drawn the cart in each frame since it first did. It is never missing, and
/// never there twice.
#[derive(Default)]
struct Frames([Vec<f32>; 3]);

impl Hooks<Yard> for Frames {
    fn client_frame(&mut self, index: usize, player: &mut Player<Yard>) {
        while player.client.due_move().is_some() {
            player.client.predict(&mut player.movement, player.input, None);
        }
        let drawn: Vec<_> = player.client.drawn::<Cart>().collect();
        if let [(id, cart)] = drawn[..] {
            assert_eq!(player.client.interpolated(id), Some(cart));
            self.0[index].push(cart.x);
        } else {
            assert!(drawn.is_empty() && self.0[index].is_empty(), "player {index} drew {drawn:?}");
        }
    }
}

impl Frames {
    fn largest_step(&self, player: usize) -> f32 {
        self.0[player].windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max)
    }
}

fn with_cart(rule: Rule<Cart>, links: &[LinkProfile], seed: u64) -> (Rig<Yard, Frames>, EntityId) {
    let mut rig = settled(rules_with(rule), YARD, links, seed, Frames::default());
    let cart = rig.server.spawn().unwrap();
    rig.server.set(cart, &Cart { x: 1.0, speed: 0.0 }).unwrap();
    rig.run(seconds(1.5));
    (rig, cart)
}

fn each_rule() -> [Rule<Cart>; 3] {
    [Rule::everyone(), Rule::skip_owner(), Rule::everyone().quantised()]
}

fn drives(rig: &Rig<Yard, Frames>, player: usize) -> bool {
    rig.players[player].client.predicted::<Cart>().next().is_some()
}

#[test]
fn a_drive_is_predicted_at_once_and_costs_no_correction_and_no_jump() {
    for link in [LinkProfile::PERFECT, LinkProfile::AVERAGE, LinkProfile::BAD] {
        for rule in each_rule() {
            let (mut rig, cart) = with_cart(rule, &[link, link], 1);
            let corrections = counting(&rig);
            // The second time, the server has not yet heard that the cart was left.
            for pause in [0.05, 1.5, 1.5] {
                rig.players[0].input.wants_cart = true;
                rig.run(seconds(0.04));
                assert!(drives(&rig, 0));
                rig.players[0].client.steer::<Cart>(cart, &13);
                rig.run(seconds(1.0));
                assert_eq!(rig.server.predicted_by(cart), rig.players[0].client.id());
                rig.players[0].input.wants_cart = false;
                rig.run(seconds(pause));
            }
            assert_eq!(corrections(&rig), [0, 0]);
            let parked = rig.server.get::<Cart>(cart).unwrap();
            assert!(parked.x > 20.0 && rig.server.owner(cart).is_none());
            assert!(rig.hooks.0[..2].iter().all(|frames| frames.last() == Some(&parked.x)));
            assert!(rig.hooks.largest_step(0) < 0.13 * 1.5, "{}", rig.hooks.largest_step(0));
        }
    }
}

#[test]
fn of_two_who_reach_for_one_seat_the_later_is_corrected_once() {
    for link in LINKS {
        for rule in each_rule() {
            let (mut rig, cart) = with_cart(rule, &[link, link], 2);
            let corrections = counting(&rig);
            rig.players.iter_mut().for_each(|player| player.input.wants_cart = true);
            assert!(rig.run_until(seconds(0.04), |rig| drives(rig, 0) && drives(rig, 1)));
            rig.run(seconds(2.0));
            let winner = usize::from(drives(&rig, 1));
            assert!(!drives(&rig, 1 - winner));
            assert_eq!(rig.server.predicted_by(cart), rig.players[winner].client.id());
            assert_eq!([winner, 1 - winner].map(|it| corrections(&rig)[it]), [0, 1]);
            let refusal = rig.players[1 - winner].corrections().last().unwrap();
            assert!(!refusal.is_misprediction);
            let told = format!("`state` of {cart} was predicted as possessed but is absent");
            assert!(refusal.differences.iter().any(|it| it.to_string() == told), "{refusal:?}");
        }
    }
}

#[test]
fn the_server_gives_moves_and_takes_a_cart_for_one_correction_each() {
    let (mut rig, cart) = with_cart(Rule::everyone(), &[LinkProfile::BAD; 2], 3);
    let corrections = counting(&rig);
    let [first, second] = [0, 1].map(|it| rig.players[it].client.id().unwrap());
    rig.players[0].input.wants_cart = true;
    rig.server.alter(first, |walker| walker.x = 50.0);
    rig.server.alter(second, |walker| walker.x = 50.0);
    rig.run(seconds(1.0));
    rig.players[1].input.wants_cart = true;
    rig.run(seconds(1.0));
    assert_eq!(rig.server.possess::<Ball>(first, cart), Err(ReplicationError::CannotPredict(cart)));
    rig.server.possess::<Cart>(first, cart).unwrap();
    rig.run(seconds(1.0));
    assert!(drives(&rig, 0) && corrections(&rig) == [2, 1]);

    rig.server.set(cart, &Cart { x: -9.0, speed: 0.0 }).unwrap();
    rig.run(seconds(1.0));
    let newest = rig.players[0].corrections().last().unwrap().newest.clone().unwrap();
    let moved: Vec<_> =
        newest.entities::<Cart>().map(|(id, both)| (id, both.map(|it| it.x))).collect();
    assert_eq!((moved, corrections(&rig)), (vec![(cart, [1.0, -9.0])], vec![3, 1]));

    rig.server.possess::<Cart>(second, cart).unwrap();
    rig.run(seconds(1.0));
    assert!(!drives(&rig, 0) && drives(&rig, 1) && corrections(&rig) == [4, 2]);
    assert!(rig.players.iter().all(|player| player.mispredictions().next().is_none()));
}

#[test]
fn a_cart_outlives_its_driver_and_comes_to_rest() {
    let (mut rig, cart) = with_cart(Rule::everyone(), &[LinkProfile::AVERAGE; 2], 4);
    rig.players[0].input.wants_cart = true;
    rig.run(seconds(0.1));
    rig.players[0].client.steer::<Cart>(cart, &2);
    rig.run(seconds(1.0));
    rig.server.kick(rig.players[0].client.id().unwrap());
    rig.players[1].input.wants_cart = true;
    rig.run(seconds(2.0));
    assert!(drives(&rig, 1) && rig.server.get::<Cart>(cart).unwrap().x > 2.0);
}

#[test]
fn whoever_comes_and_goes_there_is_one_cart_to_draw_and_all_agree_in_the_end() {
    for seed in seeds(12) {
        let mut random = Pcg32::seed_from_u64(seed);
        let links = [(); 3].map(|()| LINKS[random.random_range(0..4)]);
        let rule = if seed % 2 == 0 { Rule::everyone() } else { Rule::everyone().quantised() };
        let (mut rig, cart) = with_cart(rule, &links, seed);
        for _ in 0..150 {
            let player = &mut rig.players[random.random_range(0..3)];
            let client = player.client.id().unwrap();
            match random.random_range(0..12) {
                0 => rig.server.release(cart),
                1 => rig.server.possess::<Cart>(client, cart).unwrap(),
                2 => rig.server.set(cart, &Cart::default()).unwrap(),
                3 => player.stall(seconds(random.random_range(0.0..0.6))),
                4..7 => player.client.steer::<Cart>(cart, &random.random_range(-2..3)),
                _ => player.input.wants_cart = random.random(),
            }
            rig.run(seconds(random.random_range(0.0..0.2)));
        }
        rig.players.iter_mut().for_each(|player| player.input.wants_cart = false);
        rig.run(seconds(3.0));
        let parked = rig.server.get::<Cart>(cart).unwrap();
        for player in 0..3 {
            assert_eq!(rig.hooks.0[player].last(), Some(&parked.x));
            assert_eq!(rig.players[player].client.state(), rig.server_state(player));
            assert_eq!(rig.players[player].mispredictions().next(), None);
        }
    }
}

#[test]
fn a_cart_that_its_driver_may_no_longer_see_is_not_drawn() {
    for is_removed in [true, false] {
        let rule = if is_removed { Rule::everyone() } else { Rule::owner_only() };
        let mut rig = settled(rules_with(rule), YARD, &[LinkProfile::AVERAGE], 5, ());
        let cart = rig.server.spawn().unwrap();
        rig.server.set(cart, &Cart::default()).unwrap();
        rig.players[0].input.wants_cart = true;
        rig.run(seconds(0.5));
        let client = rig.players[0].client.id().unwrap();
        rig.server.possess::<Cart>(client, cart).unwrap();
        rig.run(seconds(1.0));
        assert_eq!(rig.players[0].client.drawn::<Cart>().count(), 1);
        if is_removed {
            _ = rig.server.remove::<Cart>(cart);
        } else {
            rig.server.release(cart);
        }
        // Out of reach, or it would take the cart again.
        rig.server.alter(client, |walker| walker.x = 50.0);
        rig.run(seconds(0.6));
        assert_eq!(rig.players[0].client.drawn::<Cart>().count(), 0);
    }
}

#[test]
fn a_client_predicts_one_type_of_an_entity_at_a_time() {
    let (mut rig, cart) = with_cart(Rule::everyone(), &[LinkProfile::AVERAGE], 6);
    let client = rig.players[0].client.id().unwrap();
    rig.players[0].input.wants_cart = true;
    rig.run(seconds(1.0));
    rig.players[0].input.wants_cart = false;
    rig.server.set(cart, &Ball { ticks_left: 600, ..Ball::default() }).unwrap();
    rig.server.possess::<Ball>(client, cart).unwrap();
    rig.run(seconds(1.0));
    assert!(!drives(&rig, 0) && rig.players[0].client.predicted::<Ball>().count() == 1);
}
