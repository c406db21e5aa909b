//! Puts the player's own figures, the state of the match and the kill feed into the frame.

use std::collections::VecDeque;
use std::time::Duration;

use hindsight_net::{EntityId, Tick};

use super::state::ClientState;
use crate::frame::{Death, Kill, Usable};
use crate::item::ItemKind;
use crate::movement::Vehicle;
use crate::player::PlayerState;
use crate::predicted::{DOOR_REACH, is_within_reach};
use crate::replicated::{Dead, Health, Inventory, Match, Pickup};

/// In metres, from the feet to an item that can be picked up.
const REACH: f32 = 2.0;
const KILL_FEED_LINES: usize = 6;
const KILL_SHOWN: Duration = Duration::from_secs(6);

/// What the HUD keeps from one frame to the next.
#[derive(Default)]
pub(super) struct HudState {
    /// The item that the last frame offered to pick up.
    pub item_within_reach: Option<EntityId>,
    /// Each with the time at which it came.
    kill_feed: VecDeque<(Duration, Kill)>,
}

impl HudState {
    pub fn add_kill(&mut self, now: Duration, kill: Kill) {
        if self.kill_feed.len() == KILL_FEED_LINES {
            self.kill_feed.pop_front();
        }
        self.kill_feed.push_back((now, kill));
    }
}

pub(super) fn player(state: &mut ClientState) {
    let Some(own) = state.net.entity() else { return };
    let Some((_, &player, _)) = state.net.between_moves() else { return };
    let death = state.net.get::<Dead>(own).map(|dead| Death {
        killer: dead.killer.map(|killer| state.scoreboard.name(killer)),
        respawn_in: time_until(state, dead.respawn_at),
    });
    let nearest = nearest_item(state).filter(|_| player.alive);
    state.hud.item_within_reach = nearest.map(|(id, _)| id);

    let inventory = state.net.get::<Inventory>(own).unwrap_or_default();
    let arms = &player.arms;
    let usable = usable(state, &player).filter(|_| player.alive);
    let hud = &mut state.frame.hud;
    hud.usable = usable;
    hud.grenade_wait = player.extras.grenade_wait(state.physics.rate);
    hud.within_reach = nearest.map(|(_, kind)| kind);
    hud.health = state.net.get::<Health>(own).map_or(0, |health| health.0);
    hud.max_health = Health::FULL.0;
    hud.health_packs = inventory.health_packs;
    hud.carried = arms.carried();
    hud.weapon = arms.weapon();
    hud.magazine = arms.rounds().magazine;
    hud.reserve = (!arms.endless_reserve).then_some(arms.rounds().reserve);
    hud.reload = arms.reload_progress(state.physics.rate);
    hud.spread = if state.physics.has_spread { player.spread() } else { 0.0 };
    hud.death = death;
}

pub(super) fn match_state(state: &mut ClientState) {
    let current = state.net.entities().find_map(|id| state.net.get::<Match>(id));
    let current = current.unwrap_or_default();
    let phase_left = current.ends_at.map(|end| time_until(state, end));
    let hud = &mut state.frame.hud;
    hud.phase = current.phase;
    hud.phase_left = phase_left;
    hud.round = current.round;
    hud.score_limit = current.score_limit;

    state.hud.kill_feed.retain(|(came, _)| state.now < *came + KILL_SHOWN);
    hud.kill_feed.clear();
    hud.kill_feed.extend(state.hud.kill_feed.iter().map(|(_, kill)| kill.clone()));
}

fn usable(state: &ClientState, player: &PlayerState) -> Option<Usable> {
    let feet = state.frame.camera.stance.root;
    let tick = state.net.view()?.own_time().tick();
    let is_free = |it: Vehicle| {
        it.ticks_empty > 0 && is_within_reach(&it, (feet, tick), &state.physics, &state.frame.doors)
    };
    let mut doors = state.physics.level.doors_near(feet, DOOR_REACH);
    if player.extras.is_driving {
        Some(Usable::LeaveVehicle)
    } else if doors.any(|door| state.frame.doors.share(door) == 0.0) {
        Some(Usable::OpenDoor)
    } else {
        let mut vehicles = state.net.drawn::<Vehicle>();
        vehicles.any(|(_, vehicle)| is_free(vehicle)).then_some(Usable::BoardVehicle)
    }
}

/// Of two items that are equally near, the one with the lower id.
fn nearest_item(state: &mut ClientState) -> Option<(EntityId, ItemKind)> {
    let feet = state.frame.camera.stance.root;
    let items = state.world.query_mut::<(&EntityId, &Pickup)>().into_iter();
    items
        .map(|(id, item)| ((item.position - feet).norm(), *id, item.kind))
        .filter(|(distance, ..)| *distance <= REACH)
        .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
        .map(|(_, id, kind)| (id, kind))
}

fn time_until(state: &ClientState, tick: Tick) -> Duration {
    let ticks = tick.since(state.frame.own_time.tick() + 1).max(0);
    state.physics.rate.interval() * ticks as u32
}
