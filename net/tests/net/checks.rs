//! The checks that need no network, and what a correction tells.

use hindsight_net::testkit::entity;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    Movement, StepContext, StepWorld, WorldInput, WorldMovement, check_in_world, check_replay,
    check_wire,
};
use serde::{Deserialize, Serialize};

use crate::walk::{Body, Log, Stick, config, seconds, settled};
use crate::yard::{Ball, Cart, Keys, Walker, YARD};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Slider {
    x: f32,
    #[serde(skip)]
    momentum: f32,
}

struct Sliding {
    grip: f32,
}

impl Movement for Sliding {
    type State = Slider;
    type Input = f32;

    fn step(&mut self, slider: &mut Slider, push: &f32, _: StepContext) {
        slider.x += push + slider.momentum * self.grip;
        slider.momentum = *push;
    }
}

#[test]
fn a_skipped_field_fails_the_wire_check_only_if_it_steers() {
    let pushes = [0.0, 1.0, 0.0];
    check_replay(&mut Sliding { grip: 0.5 }, Slider::default(), pushes).unwrap();
    let found = check_wire(&mut Sliding { grip: 0.5 }, Slider::default(), pushes).unwrap_err();
    assert_eq!(found.at_move, 2);
    assert!(found.to_string().ends_with("skips or changes: `x` was predicted as 1.5 but is 1.0"));
    assert_eq!(check_wire(&mut Sliding { grip: 0.0 }, Slider::default(), pushes).unwrap().x, 1.0);
}

#[test]
fn a_state_or_an_input_that_cannot_be_sent_fails_the_wire_check() {
    for pushes in [[1.0, f32::NAN], [f32::MAX; 2]] {
        let found = check_wire(&mut Sliding { grip: 0.0 }, Slider::default(), pushes).unwrap_err();
        assert!(found.at_move == 1 && found.to_string().contains("cannot be sent"), "{found}");
    }
}

#[test]
fn a_world_is_checked_with_its_reads_spawns_and_steering() {
    let keys = Keys { wants_cart: true, throws: true };
    let moves = (0..30).map(|_| {
        WorldInput::new(keys).seeing(entity(3), Cart::default()).steering::<Cart>(entity(3), &50)
    });
    let checked =
        check_in_world(&mut { YARD }, Walker { balls: 2, ..Walker::default() }, moves).unwrap();
    assert_eq!(checked.state.x, 14.5);
    assert!(checked.predicted::<Cart>().eq([(entity(3), Cart { x: 14.5, speed: 0.5 })]));
    assert!(checked.predicted::<Ball>().map(|(_, ball)| ball.x).eq([7.5, 9.0]));
}

/// Keeps a count where a replay does not restore it.
struct Forgetful {
    runs: u8,
    fault: fn(u8, &mut StepWorld),
}

impl WorldMovement for Forgetful {
    type State = ();
    type Input = ();

    fn step_in(&mut self, _: &mut (), _: &(), world: &mut StepWorld) {
        self.runs += 1;
        (self.fault)(self.runs, world);
    }
}

#[test]
fn an_entity_or_an_event_that_does_not_repeat_fails_the_replay_check() {
    let told =
        |fault| check_replay(&mut Forgetful { runs: 0, fault }, (), [()]).unwrap_err().to_string();
    assert_eq!(
        told(|runs, world| _ = world.spawn(&Cart { x: runs.into(), speed: -f32::from(runs) })),
        "move 0 diverges in a replay from move 0: \
         `x` of spawn 1 of move 1 was predicted as 1.0 but is 2.0; \
         `speed` of spawn 1 of move 1 was predicted as -1.0 but is -2.0"
    );
    assert!(told(|runs, world| world.emit(&(runs == 1).then_some(()))).contains("events"));
}

#[test]
fn a_correction_has_both_states_and_every_field_that_differs() {
    let rules = hindsight_net::Rules::new();
    let mut rig = settled(config(rules), &[LinkProfile::BAD], 1, Log::default());
    rig.players[0].input = Stick(2);
    rig.run(seconds(1.0));
    rig.server.alter(rig.players[0].client.id().unwrap(), |body| body.x += 1000);
    let count = rig.players[0].corrections().len();
    assert!(rig.run_until(seconds(1.0), |rig| rig.players[0].corrections().len() > count));

    let player = &rig.players[0];
    let correction = &player.corrections()[count];
    let [compared, newest] =
        [&correction.compared, &correction.newest].map(|it| it.clone().unwrap());
    assert_eq!(newest.tick, compared.tick + correction.replayed as u32);
    for pair in [&compared, &newest] {
        let [before, after] = pair.player::<Body>().unwrap();
        assert_eq!(Some(&after), player.client.predictor().unwrap().state_at(pair.tick));
        assert_eq!(before, Body { x: after.x - 1000, ..after });
    }
    assert_eq!(correction.differences.iter().map(|it| &it.field[..]).collect::<Vec<_>>(), ["x"]);
}
