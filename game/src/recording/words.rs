//! What the game tells the shot log in its own words.

use hindsight_net::shot_log::{Damage, Who};

pub(super) const LEVEL: &str = "the level";
pub(super) const DOOR: &str = "a door";

pub(super) const SHOOTER_DEAD: &str = "the shooter was already dead on the server";
pub(super) const WEAPON_NOT_READY: &str = "the weapon was cooling down, reloading or empty";
pub(super) const MOVE_VOIDED: &str = "its move did not reach the server in time";
pub(super) const NO_VIEW: &str = "it came with no usable view";

pub(super) fn mover(name: &str) -> String {
    format!("the moving platform {name:?}")
}

pub(super) fn damage(victim: u32, dealt: u16, killed: bool) -> Damage {
    let mut damage = Damage::default();
    damage.victim = Who::Player(victim);
    damage.dealt = dealt.into();
    damage.killed = killed;
    damage
}
