//! The keys of a scenario file. Users keep these files, so keys are only ever added.

use hindsight_game::movement::Tuning;
use hindsight_net::TickRate;
use serde::Deserialize;
use toml::Spanned;

use super::link::{LinkValue, Way};
use super::values::Within;

type Seconds = Within<0, 86_400>;
pub(super) type Point = [Within<-100_000, 100_000>; 3];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub seconds: Spanned<Seconds>,
    pub seed: Option<u64>,
    #[serde(default)]
    pub tick_rate: TickRate,
    pub snapshot_rate: Option<Spanned<u32>>,
    #[serde(default)]
    pub start_tick: u32,
    pub max_rewind_ms: Option<Within<0, 2000>>,
    pub move_timeout_ms: Option<Within<0, 1000>>,
    pub level: Option<Spanned<String>>,
    pub level_scale: Option<f32>,
    pub rig: Option<Spanned<String>>,
    #[serde(default)]
    pub damage: bool,
    #[serde(default)]
    pub interest_m: Within<0, 100_000>,
    pub budget_bytes_per_s: Option<Spanned<u32>>,
    pub bots: Option<Spanned<usize>>,
    pub link: Option<LinkValue>,
    pub movement: Option<Spanned<Tuning>>,
    #[serde(default)]
    pub player: Vec<Player>,
    #[serde(default)]
    pub event: Vec<Spanned<Event>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Player {
    pub name: Spanned<String>,
    pub at: Option<Point>,
    pub on: Option<Spanned<String>>,
    pub fps: Option<Within<1, 10_000>>,
    #[serde(default)]
    pub clock_ppm: Within<-900_000, 9_000_000>,
    #[serde(default)]
    pub ignore_pacing: bool,
    pub link: Option<LinkValue>,
    pub weapon: Option<Spanned<String>>,
    pub aim: Option<Aim>,
    #[serde(default)]
    pub script: Vec<Step>,
    pub smoothing: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Aim {
    pub player: Spanned<String>,
    pub bone: Spanned<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Step {
    #[serde(default)]
    pub hold: Vec<Key>,
    pub seconds: Seconds,
    #[serde(default)]
    pub turn_deg_s: Within<-100_000, 100_000>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Key {
    Forward,
    Back,
    Left,
    Right,
    Jump,
    Crouch,
    Sprint,
    Aim,
    Fire,
    Melee,
    Grenade,
    Use,
    Reload,
    Swap,
    PickUp,
    Heal,
    Drop,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Event {
    pub at_s: Seconds,
    pub kind: Kind,
    pub player: Option<Spanned<String>>,
    pub velocity: Option<Point>,
    pub to: Option<Point>,
    pub seconds: Option<Seconds>,
    pub shift_ms: Option<f64>,
    pub datagrams: Option<u32>,
    pub way: Option<Way>,
    pub link: Option<LinkValue>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Push,
    Teleport,
    Stall,
    Outage,
    HoldMoves,
    ForgeView,
    ForgeGap,
    ServerStall,
    Pause,
    Link,
}
