//! A new ability with a cooldown. It takes one flag in the move and two counters in the state, and
//! is then predicted, replayed and enforced by the server with no further code.

use std::time::Duration;

use hindsight_net::testkit::Rig;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{MoveFlags, Movement, Rules, ServerConfig, StepContext, check_replay};
use serde::{Deserialize, Serialize};

const DASH: MoveFlags = MoveFlags::CUSTOM_0;
const DASH_TICKS: u8 = 10;
const COOLDOWN_TICKS: u8 = 120;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Character {
    x: f32,
    dash_ticks_left: u8,
    cooldown_ticks_left: u8,
}

#[derive(Default)]
struct Dasher {
    /// Stands for a sound. It is no part of the state, and no step reads it.
    whooshes: u32,
}

impl Movement for Dasher {
    type State = Character;
    type Input = MoveFlags;

    fn step(&mut self, me: &mut Character, flags: &MoveFlags, ctx: StepContext) {
        me.cooldown_ticks_left = me.cooldown_ticks_left.saturating_sub(1);
        if flags.contains(DASH) && me.cooldown_ticks_left == 0 {
            (me.dash_ticks_left, me.cooldown_ticks_left) = (DASH_TICKS, COOLDOWN_TICKS);
            self.whooshes += u32::from(!ctx.replay);
        }
        if me.dash_ticks_left > 0 {
            me.dash_ticks_left -= 1;
            me.x += 0.5;
        }
    }
}

fn main() {
    check_replay(&mut Dasher::default(), Character::default(), [DASH; 300]).unwrap();

    let mut rig = Rig::new(ServerConfig::new(Rules::new()), Dasher::default(), 1);
    let me = rig.join(Dasher::default(), LinkProfile::BAD);
    rig.settle();

    // The key is held for five seconds. A shove makes the client replay the start of a dash.
    rig.players[me].input = DASH;
    rig.run(Duration::from_secs(2));
    rig.server.alter(rig.players[me].client.id().unwrap(), |character| character.x -= 1.0);
    rig.run(Duration::from_secs(3));
    rig.players[me].input = MoveFlags::empty();
    rig.run(Duration::from_secs(3));

    let player = &rig.players[me];
    assert_eq!(player.movement.whooshes, 3);
    assert_eq!(player.client.state().unwrap().x, 3.0 * 5.0 - 1.0);
    assert_eq!(player.client.state(), rig.server_state(me));
    assert_eq!(player.mispredictions().next(), None);
    println!("three dashes and a shove on a bad link, with no misprediction");
}
