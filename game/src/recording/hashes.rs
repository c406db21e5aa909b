//! A running hash for each entity, of all that it was given and all that it has been.
//!
//! Because each runs on from tick to tick, a difference never heals. One stored byte an entity is
//! then enough: if it happens to agree in one tick, the next tick's names the entity.
//!
//! The bytes that are hashed are part of the format. They are those of the first release, and
//! whatever has been added since is hashed only while it is in use. So a new weapon leaves the
//! hashes of a match without it as they were.

use std::collections::BTreeMap;

use hindsight_engine::{Resources, World};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::format::Hashes;
use crate::item::ItemKind;
use crate::player::{Arms, Body, PlayerId, PlayerState};
use crate::predicted::Owned;
use crate::replicated::{Inventory, Match, Rocket, Score};
use crate::sim::combat::Flight;
use crate::sim::ssr::Ssr;
use crate::sim::{
    Command, Doors, Inbox, Item, ItemState, Journal, Life, Player, PlayerMove, Vehicles,
};
use crate::weapon::WeaponKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Entity {
    Player(PlayerId),
    Match,
    Items,
    Rockets,
    DoorsAndVehicles,
}

#[derive(Default)]
pub(super) struct Hasher {
    running: BTreeMap<Entity, u64>,
    bytes: Vec<u8>,
}

impl Hasher {
    /// In the order of the last tick's hashes.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.running.keys().copied()
    }

    /// Takes in the tick that has just run.
    pub fn hash(&mut self, world: &World, resources: &Resources) -> Hashes {
        let (inbox, journal) = (resources.get::<Inbox>(), resources.get::<Journal>());
        for next in &inbox.moves {
            let PlayerMove { player, tick, input, view, extras, met } = next;
            self.add(Entity::Player(*player), (player, tick, input, view));
            if !extras.is_empty() || met.is_some() {
                self.add(Entity::Player(*player), (extras, met));
            }
        }
        for (player, request) in &inbox.requests {
            self.add(Entity::Player(*player), request);
        }
        for (player, command) in &inbox.commands {
            match command {
                // The first release's third command, which named no weapon.
                Command::Give(WeaponKind::Launcher) => self.add(Entity::Player(*player), 2u32),
                _ => self.add(Entity::Player(*player), command),
            }
        }
        for shot in &journal.shots {
            let Some((first, others)) = shot.pellets.split_first() else { continue };
            self.add(Entity::Player(shot.shooter), (first, &shot.candidates[..]));
            others.iter().for_each(|pellet| self.add(Entity::Player(shot.shooter), pellet));
        }
        let launcher = ItemKind::Weapon(WeaponKind::Launcher);
        let launchers: Vec<_> = world
            .query::<&Item>()
            .iter()
            .filter(|item| item.kind == launcher)
            .map(|item| item.state)
            .collect();
        type Parts<'a> = (&'a Player, &'a PlayerState, &'a Life, &'a Score, &'a Inventory, &'a Ssr);
        for (player, state, life, score, inventory, ssr) in &mut world.query::<Parts>() {
            let life = (life.health, life.began, life.dead);
            let inventory =
                (inventory.health_packs, launchers.contains(&ItemState::Held(player.id)));
            let Body { stance, ride, weapon, alive, is_walking: _ } = ssr.body;
            let body = (stance, ride, weapon, alive);
            let parts = (player.time, hashed_state(state), life, score, inventory, body);
            self.add(Entity::Player(player.id), parts);
            self.add_later_weapons(player.id, &state.arms);
        }
        for (player, state, owned) in &mut world.query::<(&Player, &PlayerState, &Owned)>() {
            if state.extras != Default::default() || *owned != Owned::default() {
                self.add(Entity::Player(player.id), (state.extras, owned));
            }
        }
        for player in &inbox.leaves {
            self.running.remove(&Entity::Player(*player));
        }
        self.add(Entity::Match, *resources.get::<Match>());
        let items: Vec<_> = world.query::<&Item>().iter().map(|item| item.state).collect();
        self.add(Entity::Items, items);
        let flight = |flight: &Flight| {
            let Rocket { owner, shot, path, launched, weapon: _ } = flight.rocket;
            (owner, shot, path, launched, flight.projectile.flown_until())
        };
        let flying: Vec<_> = world.query::<&Flight>().iter().map(flight).collect();
        let landed: Vec<_> = journal.landed.iter().map(|end| (end.at, end.hit)).collect();
        self.add(Entity::Rockets, (flying, landed));
        let doors: Vec<_> = resources.get::<Doors>().shares().collect();
        let vehicles = &resources.get::<Vehicles>().0;
        if !doors.is_empty() || !vehicles.is_empty() {
            self.add(Entity::DoorsAndVehicles, (doors, vehicles));
        }

        let all =
            self.running.values().fold(0, |all, one| xxh3_64_with_seed(&one.to_le_bytes(), all));
        Hashes {
            all: (all as u32).to_le_bytes(),
            each: self.running.values().map(|&hash| hash as u8).collect(),
        }
    }

    fn add_later_weapons(&mut self, player: PlayerId, arms: &Arms) {
        for (index, rounds) in arms.carried.iter().enumerate().skip(2) {
            if let Some(rounds) = rounds {
                self.add(Entity::Player(player), (index as u8, rounds));
            }
        }
        if arms.melee_cooldown != 0 {
            self.add(Entity::Player(player), arms.melee_cooldown);
        }
    }

    fn add(&mut self, entity: Entity, value: impl Serialize) {
        self.bytes.clear();
        bincode::serde::encode_into_std_write(value, &mut self.bytes, bincode::config::legacy())
            .expect("plain data encodes");
        let hash = self.running.entry(entity).or_default();
        *hash = xxh3_64_with_seed(&self.bytes, *hash);
    }
}

/// It names every field, so that a new one cannot be left out by mistake.
fn hashed_state(state: &PlayerState) -> impl Serialize {
    let PlayerState {
        motion,
        arms,
        extras: _,
        aim,
        alive,
        placements,
        spread_seed,
        sights,
        airborne,
        gait,
        ride,
    } = *state;
    let Arms {
        carried: [rifle, launcher, ..],
        in_hand,
        endless_reserve,
        last_shot,
        cooldown,
        melee_cooldown: _,
        reload_ticks_left,
        swap_held,
    } = arms;
    let weapons = (rifle.unwrap_or_default(), launcher, in_hand.index(), endless_reserve);
    let timers = (last_shot, cooldown, reload_ticks_left, swap_held);
    (motion, weapons, timers, aim, alive, placements, spread_seed, sights, airborne, gait, ride)
}
