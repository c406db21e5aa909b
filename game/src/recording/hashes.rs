//! A running hash for each entity, of all that it was given and all that it has been.
//!
//! Because each runs on from tick to tick, a difference never heals. One stored byte an entity is
//! then enough: if it happens to agree in one tick, the next tick's names the entity.

use std::collections::BTreeMap;

use hindsight_engine::{Resources, World};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::format::Hashes;
use crate::player::{PlayerId, PlayerState};
use crate::replicated::{Inventory, Match, Score};
use crate::sim::combat::Flight;
use crate::sim::ssr::Ssr;
use crate::sim::{Inbox, Item, Journal, Life, Player};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Entity {
    Player(PlayerId),
    Match,
    Items,
    Rockets,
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
            self.add(Entity::Player(next.player), next);
        }
        for (player, request) in &inbox.requests {
            self.add(Entity::Player(*player), request);
        }
        for (player, command) in &inbox.commands {
            self.add(Entity::Player(*player), command);
        }
        for shot in &journal.shots {
            let verdict = (shot.ray, shot.wall, shot.hit, &shot.candidates[..]);
            self.add(Entity::Player(shot.shooter), verdict);
        }
        type Parts<'a> = (&'a Player, &'a PlayerState, &'a Life, &'a Score, &'a Inventory, &'a Ssr);
        for (player, state, life, score, inventory, ssr) in &mut world.query::<Parts>() {
            let life = (life.health, life.began, life.dead);
            let parts = (player.time, state, life, score, inventory, ssr.body);
            self.add(Entity::Player(player.id), parts);
        }
        for player in &inbox.leaves {
            self.running.remove(&Entity::Player(*player));
        }
        self.add(Entity::Match, *resources.get::<Match>());
        let items: Vec<_> = world.query::<&Item>().iter().map(|item| item.state).collect();
        self.add(Entity::Items, items);
        let flight = |flight: &Flight| (flight.rocket, flight.flown_until);
        let flying: Vec<_> = world.query::<&Flight>().iter().map(flight).collect();
        let landed: Vec<_> = journal.landed.iter().map(|end| (end.at, end.hit)).collect();
        self.add(Entity::Rockets, (flying, landed));

        let all =
            self.running.values().fold(0, |all, one| xxh3_64_with_seed(&one.to_le_bytes(), all));
        Hashes {
            all: (all as u32).to_le_bytes(),
            each: self.running.values().map(|&hash| hash as u8).collect(),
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
