//! The small game that the other modules play.

use std::time::Duration;

use hindsight_net::transport::LinkProfile;
use hindsight_net::{Movement, Rules, ServerConfig, StepContext, Tick};
use serde::{Deserialize, Serialize};

pub const LINKS: [LinkProfile; 4] =
    [LinkProfile::PERFECT, LinkProfile::AVERAGE, LinkProfile::BAD, LinkProfile::AWFUL];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub x: i32,
    pub speed: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stick(pub i8);

pub struct Walk;

impl Movement for Walk {
    type State = Body;
    type Input = Stick;

    fn step(&mut self, body: &mut Body, stick: &Stick, _: StepContext) {
        body.speed = body.speed / 2 + i32::from(stick.0);
        body.x = body.x.wrapping_add(body.speed);
    }
}

/// The tick counter wraps ten seconds in.
pub fn config(rules: Rules) -> ServerConfig {
    let mut config = ServerConfig::new(rules);
    config.start_tick = Tick(u32::MAX - 600);
    config.max_rewind = seconds(1.0);
    config
}

pub fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}
