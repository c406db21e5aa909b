//! The usual ways to break a replay are caught, with the field at fault.

use std::cell::Cell;
use std::time::Instant;

use hindsight_net::testkit::Rig;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{ClientConfig, MoveFlags, Movement, Rules, StepContext, check_replay};

use crate::walk::{Body, config, seconds};

struct Step<F>(F);

impl<F: FnMut(&mut Body, MoveFlags)> Movement for Step<F> {
    type State = Body;
    type Input = MoveFlags;

    fn step(&mut self, body: &mut Body, flags: &MoveFlags, _: StepContext) {
        self.0(body, *flags);
    }
}

fn walk_then_sprint() -> impl Iterator<Item = MoveFlags> {
    (0..10).map(|index| if index < 4 { MoveFlags::empty() } else { MoveFlags::SPRINT })
}

fn verdict(
    step: impl FnMut(&mut Body, MoveFlags),
    inputs: impl Iterator<Item = MoveFlags>,
) -> Result<Body, String> {
    check_replay(&mut Step(step), Body::default(), inputs).map_err(|found| found.to_string())
}

#[test]
fn an_honest_step_passes() {
    let step = |body: &mut Body, flags| body.x += if flags == MoveFlags::SPRINT { 2 } else { 1 };
    assert_eq!(verdict(step, walk_then_sprint()), Ok(Body { x: 16, speed: 0 }));
}

#[test]
fn state_kept_outside_the_saved_state_is_caught() {
    let mut stamina = 3;
    let step = |body: &mut Body, flags| {
        stamina -= i32::from(flags == MoveFlags::SPRINT);
        body.speed = if flags == MoveFlags::SPRINT && stamina > 0 { 2 } else { 1 };
    };
    assert_eq!(
        verdict(step, walk_then_sprint()).unwrap_err(),
        "move 4 diverges in a replay from move 0: `speed` was predicted as 2 but is 1"
    );
}

#[test]
fn a_flag_sent_beside_the_move_is_caught() {
    let sprinting = Cell::new(false);
    let step = |body: &mut Body, _| body.x += if sprinting.get() { 2 } else { 1 };
    let inputs = walk_then_sprint().map(|flags| {
        sprinting.set(flags == MoveFlags::SPRINT);
        MoveFlags::empty()
    });
    assert_eq!(
        verdict(step, inputs).unwrap_err(),
        "move 0 diverges in a replay from move 0: `x` was predicted as 1 but is 2"
    );
}

#[test]
fn a_read_of_the_wall_clock_is_caught() {
    let began = Instant::now();
    let step = |body: &mut Body, _| body.speed = began.elapsed().as_nanos() as i32;
    let inputs = walk_then_sprint().inspect(|_| std::thread::sleep(seconds(0.001)));
    let told = verdict(step, inputs).unwrap_err();
    assert!(told.starts_with("move 0 diverges in a replay from move 0: `speed` was"), "{told}");
}

#[test]
fn a_live_misprediction_names_its_field_only_if_asked() {
    let tuned = |sprint| {
        Step(move |body: &mut Body, flags| {
            body.speed = if flags == MoveFlags::SPRINT { sprint } else { 0 }
        })
    };
    let mut rig = Rig::new(config(Rules::new()), tuned(7), 1);
    rig.join(tuned(9), LinkProfile::AVERAGE);
    rig.join_with(ClientConfig::new(Rules::new()), tuned(9), LinkProfile::AVERAGE);
    rig.settle();
    rig.players.iter_mut().for_each(|player| player.input = MoveFlags::SPRINT);
    rig.run(seconds(1.0));
    let [explained, plain] = [0, 1].map(|index| {
        let first = rig.players[index].mispredictions().next().unwrap();
        first.difference.as_ref().map(ToString::to_string)
    });
    assert_eq!(explained.unwrap(), "`speed` was predicted as 9 but is 7");
    assert_eq!(plain, None);
}
