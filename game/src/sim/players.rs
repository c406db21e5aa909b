//! Joining, leaving, spawning and being put somewhere.

use std::collections::BTreeMap;

use hindsight_engine::{Entity, Resources, World};
use hindsight_net::Tick;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::ssr::{Departed, Ssr};
use super::{Command, Inbox, Journal, Placement, Setup};
use crate::input::Aim;
use crate::level::Spawn;
use crate::math::{Bounded, Vec3};
use crate::movement::Motion;
use crate::player::{Arms, PlayerId, PlayerState, Rounds};
use crate::predicted::Owned;
use crate::replicated::{Dead, Health, Inventory, Score};
use crate::weapon::Weapon;

/// A spawn point is the loneliest of this many, so it is safe but cannot be foretold.
const SPAWNS_TRIED: usize = 4;
/// In metres. If someone is nearer than this to all of those, it is the loneliest of the whole level.
const OCCUPIED_WITHIN: f32 = 3.0;

#[derive(Clone, Debug)]
pub struct Player {
    pub id: PlayerId,
    pub name: String,
    /// The tick of the last move run, which is the time of the player's state.
    pub time: Tick,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Life {
    pub health: Health,
    pub began: Tick,
    pub dead: Option<Dead>,
}

/// Every player's entity. Each has a [`Player`], a [`PlayerState`], an [`Owned`], a [`Life`], a
/// [`Score`], an [`Inventory`] and an [`Ssr`].
#[derive(Default)]
pub struct Roster(BTreeMap<PlayerId, Entity>);

impl Roster {
    pub fn entity(&self, player: PlayerId) -> Option<Entity> {
        self.0.get(&player).copied()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// A player's components, if the player is still here.
    pub fn get<'w, Q: hecs::Query>(
        &self,
        world: &'w mut World,
        player: PlayerId,
    ) -> Option<Q::Item<'w>> {
        world.query_one_mut::<Q>(self.entity(player)?).ok()
    }
}

pub(super) struct SpawnRandom(Pcg32);

impl SpawnRandom {
    pub fn new(seed: u64) -> SpawnRandom {
        SpawnRandom(Pcg32::seed_from_u64(seed))
    }
}

pub(super) fn leave(world: &mut World, resources: &Resources, tick: Tick) {
    for &player in &resources.get::<Inbox>().leaves {
        super::items::drop_all(world, resources, player, tick);
        if let Some(entity) = resources.get_mut::<Roster>().0.remove(&player) {
            if let Ok(ssr) = world.remove_one::<Ssr>(entity) {
                resources.get_mut::<Departed>().keep(player, ssr, tick);
            }
            let _listed_so_present = world.despawn(entity);
        }
    }
}

pub(super) fn join(world: &mut World, resources: &Resources, tick: Tick) {
    for (id, name) in &resources.get::<Inbox>().joins {
        let entity = world.spawn((
            Player { id: *id, name: name.clone(), time: tick },
            PlayerState::default(),
            Owned::default(),
            Life { health: Health(0), began: tick, dead: None },
            Score::default(),
            Inventory::default(),
            Ssr::new(resources.get::<Setup>().history_ticks),
        ));
        resources.get_mut::<Roster>().0.insert(*id, entity);
        spawn(world, resources, *id, tick);
    }
}

pub(super) fn respawn(world: &mut World, resources: &Resources, tick: Tick) {
    let is_due = |life: &Life| life.dead.is_some_and(|dead| !dead.respawn_at.is_after(tick));
    let players = world.query_mut::<(&Player, &Life)>().into_iter();
    let due: Vec<_> =
        players.filter(|(_, life)| is_due(life)).map(|(player, _)| player.id).collect();
    for player in due {
        spawn(world, resources, player, tick);
    }
}

pub(super) fn spawn(world: &mut World, resources: &Resources, id: PlayerId, tick: Tick) {
    let (setup, random) = (resources.get::<Setup>(), &mut resources.get_mut::<SpawnRandom>().0);
    let others = world.query_mut::<(&Player, &PlayerState)>().into_iter();
    let others = others.filter(|(player, state)| player.id != id && state.alive);
    let others: Vec<Vec3> =
        others.map(|(player, state)| setup.physics.feet(state, player.time)).collect();
    let room = |feet: Vec3| {
        others.iter().map(|other| (other - feet).norm_squared()).fold(f32::MAX, f32::at_most)
    };
    let spawns = setup.physics.level.spawns();
    let mut tried =
        (0..SPAWNS_TRIED).map(|_| spawns[random.random_range(0..spawns.len() as u32) as usize]);
    let loneliest = |spawns: &mut dyn Iterator<Item = Spawn>| {
        spawns.map(|spawn| (room(spawn.feet), spawn)).max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let best = loneliest(&mut tried).and_then(|best| {
        let is_occupied = best.0 < OCCUPIED_WITHIN * OCCUPIED_WITHIN;
        let seeks = is_occupied && setup.rule_set.seeks_a_free_spawn_point();
        // Last, so that it wins a tie and a full level is not filled from one end.
        if seeks { loneliest(&mut spawns.iter().copied().chain([best.1])) } else { Some(best) }
    });
    let Some((_, spawn)) = best else { return };

    let Some((state, life)) =
        resources.get::<Roster>().get::<(&mut PlayerState, &mut Life)>(world, id)
    else {
        return;
    };
    let mut arms = Arms::new(!setup.rules.damage);
    // A client tells from this which of its shots were fired, in this life or the last.
    arms.last_shot = state.arms.last_shot;
    *life = Life { health: Health::FULL, began: tick, dead: None };
    *state = PlayerState {
        motion: state.motion,
        arms,
        aim: Aim::from_radians(spawn.yaw, 0.0),
        alive: true,
        placements: state.placements,
        spread_seed: random.random(),
        ..PlayerState::default()
    };
    place(state, Placement::At(spawn.feet), &setup);
    resources.get_mut::<Journal>().teleported.push(id);
}

pub(super) fn obey_commands(world: &mut World, resources: &Resources, _: Tick) {
    for &(id, command) in &resources.get::<Inbox>().commands {
        let Some(state) = resources.get::<Roster>().get::<&mut PlayerState>(world, id) else {
            continue;
        };
        match command {
            Command::Push(velocity) => state.motion.push(velocity),
            Command::Give(weapon) if !Weapon::of(weapon).slot.is_held_in_hand() => {}
            Command::Give(weapon) => state.arms.give(weapon, Rounds::full(weapon)),
            Command::Teleport(to) => {
                place(state, to, &resources.get());
                resources.get_mut::<Journal>().teleported.push(id);
            }
        }
    }
}

fn place(state: &mut PlayerState, to: Placement, setup: &Setup) {
    let jumps = state.motion.jumps;
    state.motion = match to {
        Placement::At(feet) => Motion::standing_at(feet),
        Placement::OnMover(mover) => Motion::riding(mover, &setup.physics.level),
    };
    state.motion.jumps = jumps;
    state.extras.is_driving = false;
    state.ride = state.motion.base.map(|mover| (mover, 1.0));
    state.placements = state.placements.wrapping_add(1);
}
