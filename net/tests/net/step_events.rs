//! Each event is played once, and is then confirmed or cancelled once.

use std::collections::BTreeMap;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::{Direction, LinkProfile};
use hindsight_net::{
    ClientEvent, EventStage, Rules, Server, ServerEvent, StepEvent, StepWorld, WorldMovement,
};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

use crate::walk::{LINKS, seconds, seeds};
use crate::yard::settled;

use EventStage::{Cancelled, Confirmed, Play};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Sound {
    Landing,
    Shot { left: u8 },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Jumper {
    ticks_in_air: u8,
    rounds: u8,
    cooldown: u8,
}

#[derive(Clone)]
struct Jumping;

/// The input is whether to jump and whether to fire.
impl WorldMovement for Jumping {
    type State = Jumper;
    type Input = [bool; 2];

    fn step_in(&mut self, me: &mut Jumper, &[jumps, fires]: &[bool; 2], world: &mut StepWorld) {
        if me.ticks_in_air == 1 {
            world.emit(&Sound::Landing);
        }
        me.ticks_in_air =
            if jumps && me.ticks_in_air == 0 { 40 } else { me.ticks_in_air.saturating_sub(1) };
        me.cooldown = me.cooldown.saturating_sub(1);
        if fires && me.cooldown == 0 && me.rounds > 0 {
            me.rounds -= 1;
            me.cooldown = 6;
            world.emit_for_input(&Sound::Shot { left: me.rounds });
        }
    }
}

/// What the server emitted, and what a game that polls before it predicts was told.
#[derive(Default)]
struct Heard {
    server: Vec<StepEvent>,
    client: Vec<StepEvent>,
}

impl Hooks<Jumping> for Heard {
    fn server_tick(&mut self, server: &mut Server<Jumper, [bool; 2]>, movement: &mut Jumping) {
        server.simulate(movement);
        while let Some(event) = server.poll_event() {
            if let ServerEvent::Step { event, .. } = event {
                self.server.push(event);
            }
        }
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Jumping>) {
        while let Some(event) = player.client.poll_event() {
            if let ClientEvent::Step(event) = event {
                self.client.push(event);
            }
        }
    }
}

type Game = Rig<Jumping, Heard>;

fn game(link: LinkProfile, seed: u64) -> Game {
    settled(Rules::new(), Jumping, &[link], seed, Heard::default())
}

fn alter(rig: &mut Game, change: impl FnOnce(&mut Jumper)) {
    rig.server.alter(rig.players[0].client.id().unwrap(), change);
}

fn stages(rig: &Game) -> Vec<EventStage> {
    rig.players[0].step_events().iter().map(|event| event.stage).collect()
}

/// Jumps, and plays until the client has just landed.
fn jump(rig: &mut Game) {
    rig.players[0].input = [true, false];
    rig.run(seconds(0.1));
    rig.players[0].input = [false; 2];
    assert!(rig.run_until(seconds(1.0), |rig| !stages(rig).is_empty()));
}

#[test]
fn an_event_that_a_correction_moves_is_not_played_again() {
    for shift in [-4, 3, 12] {
        let mut rig = game(LinkProfile::BAD, 1);
        jump(&mut rig);
        alter(&mut rig, |me| me.ticks_in_air = me.ticks_in_air.saturating_add_signed(shift));
        rig.run(seconds(2.0));
        assert_eq!(stages(&rig), [Play, Confirmed]);
        assert_eq!(rig.hooks.server[0].tick.since(rig.hooks.client[0].tick), i32::from(shift));
    }
}

#[test]
fn an_event_that_first_happens_in_a_replay_or_only_on_the_server_is_played() {
    for ticks_in_air in [1, 8] {
        let mut rig = game(LinkProfile::BAD, 1);
        alter(&mut rig, |me| me.ticks_in_air = ticks_in_air);
        rig.run(seconds(2.0));
        assert_eq!(stages(&rig), [Play, Confirmed]);
        assert_eq!(rig.hooks.client[0].of(), Some(Sound::Landing));
    }
}

#[test]
fn an_event_that_the_server_does_not_have_is_cancelled() {
    let mut rig = game(LinkProfile::BAD, 1);
    jump(&mut rig);
    alter(&mut rig, |me| me.ticks_in_air = 0);
    rig.run(seconds(1.0));
    assert_eq!(stages(&rig), [Play, Cancelled]);
}

#[test]
fn a_shot_is_not_taken_for_the_one_before_that_the_server_refused() {
    let mut rig = game(LinkProfile::PERFECT, 1);
    alter(&mut rig, |me| me.rounds = 1);
    rig.run(seconds(1.0));
    rig.players[0].input = [false, true];
    assert!(rig.run_until(seconds(1.0), |rig| !stages(rig).is_empty()));
    alter(&mut rig, |me| me.cooldown = 9);
    rig.run(seconds(1.0));
    assert_eq!(stages(&rig), [Play, Play, Confirmed, Cancelled]);
}

#[test]
fn an_event_that_is_unanswered_when_the_connection_ends_is_cancelled() {
    let mut rig = game(LinkProfile::BAD, 1);
    jump(&mut rig);
    rig.players[0].client.disconnect();
    assert_eq!(stages(&rig), [Play, Cancelled]);
}

#[test]
fn whatever_the_corrections_each_event_is_played_once_and_confirmed_only_if_the_server_had_it() {
    let mut totals = [0; 3];
    for seed in seeds(24) {
        let mut random = Pcg32::seed_from_u64(seed);
        let link = LINKS[seed as usize % 4];
        let mut rig = game(link, seed);
        rig.players[0].fps = random.random_range(20..200);
        for _ in 0..200 {
            let value = random.random_range(0..20);
            match random.random_range(0..24) {
                0..3 => alter(&mut rig, |me| me.ticks_in_air = value),
                3..7 => alter(&mut rig, |me| me.rounds = value),
                7 => alter(&mut rig, |me| me.cooldown = value),
                8 => rig.players[0].stall(seconds(random.random_range(0.0..1.5))),
                9 => {
                    let until = rig.now() + seconds(random.random_range(0.0..0.8));
                    let link = &rig.players[0].link;
                    match random.random_range(0..3) {
                        0 => link.outage_until(until),
                        1 => link.pause_until(Direction::Incoming, until),
                        _ => link.hold_outgoing_until(until),
                    }
                }
                _ => rig.players[0].input = random.random(),
            }
            rig.run(seconds(random.random_range(0.0..0.2)));
        }
        rig.players[0].input = [false; 2];
        rig.run(seconds(5.0));
        assert_eq!(rig.hooks.client, rig.players[0].step_events());

        let mut by_number = BTreeMap::<u64, Vec<&StepEvent>>::new();
        rig.hooks.client.iter().for_each(|it| by_number.entry(it.number).or_default().push(it));
        let mut confirmed = Vec::new();
        for stages in by_number.values() {
            let [played, ended] = stages[..] else { panic!("{stages:?}") };
            assert!(played.stage == Play && ended.stage != Play);
            assert_eq!((played.tick, played.of::<Sound>()), (ended.tick, ended.of()));
            confirmed.extend(Some(ended).filter(|it| it.stage == Confirmed));
        }
        let landings = |events: Vec<&StepEvent>| {
            let count = events.iter().filter(|it| it.of() == Some(Sound::Landing)).count();
            [count, events.len() - count]
        };
        totals[0] += confirmed.len();
        totals[1] += by_number.len() - confirmed.len();
        totals[2] += rig.players[0].corrections().len();
        assert_eq!(landings(confirmed), landings(rig.hooks.server.iter().collect()));
    }
    println!("confirmed, cancelled, corrections: {totals:?}");
    assert!(totals.iter().all(|&total| total > 100));
}
