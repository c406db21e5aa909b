//! Health packs, ammunition and the weapons that are picked up.
//!
//! Each of the level's item spots has one item for the whole match, which is always in exactly one
//! place. Inventories are counted from the items, so nothing can be duplicated or lost.

use hindsight_engine::{Resources, World};
use hindsight_net::Tick;
use serde::{Deserialize, Serialize};

use super::{Doors, Inbox, Life, Player, Request, Roster, Setup};
use crate::item::ItemKind;
use crate::level::Openings;
use crate::math::{Ray, Vec3};
use crate::player::{PlayerId, PlayerState, Rounds};
use crate::replicated::{Health, Inventory};

/// Further than a client offers, since the request and the moves travel apart.
const REACH: f32 = 3.0;
const HEALING: u16 = 50;
const RETURN_SECONDS: u16 = 15;
const ABANDONED_SECONDS: u16 = 30;
const LONGEST_DROP: f32 = 30.0;

/// An index into the level's item spots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ItemId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ItemState {
    Home,
    Held(PlayerId),
    /// A weapon keeps its rounds.
    Dropped {
        at: Vec3,
        rounds: Option<Rounds>,
        home_at: Tick,
    },
    Used {
        home_at: Tick,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: ItemId,
    pub kind: ItemKind,
    pub home: Vec3,
    pub state: ItemState,
}

impl Item {
    /// Where it lies, if it does.
    pub fn position(&self) -> Option<Vec3> {
        match self.state {
            ItemState::Home => Some(self.home),
            ItemState::Dropped { at, .. } => Some(at),
            ItemState::Held(_) | ItemState::Used { .. } => None,
        }
    }
}

pub(super) fn lay_out(world: &mut World, setup: &Setup) {
    for (index, &(kind, home)) in (0..).zip(setup.physics.level.item_spots()) {
        world.spawn((Item { id: ItemId(index), kind, home, state: ItemState::Home },));
    }
}

pub(super) fn send_all_home(world: &mut World) {
    world.query_mut::<&mut Item>().into_iter().for_each(|item| item.state = ItemState::Home);
}

/// Brings home what has been away long enough, and counts the inventories.
pub(super) fn keep(world: &mut World, resources: &Resources, tick: Tick) {
    let (roster, mut carriers) = (resources.get::<Roster>(), world.view::<&mut Inventory>());
    carriers.iter_mut().for_each(|inventory| *inventory = Inventory::default());
    for item in &mut world.query::<&mut Item>() {
        match item.state {
            ItemState::Dropped { home_at, .. } | ItemState::Used { home_at }
                if !home_at.is_after(tick) =>
            {
                item.state = ItemState::Home;
            }
            ItemState::Held(player) => {
                if let Some(inventory) =
                    roster.entity(player).and_then(|entity| carriers.get_mut(entity))
                {
                    inventory.health_packs += u8::from(item.kind == ItemKind::HealthPack);
                }
            }
            _ => {}
        }
    }
}

pub(super) fn handle_requests(world: &mut World, resources: &Resources, tick: Tick) {
    for &(player, request) in &resources.get::<Inbox>().requests {
        with_handler(world, resources, player, tick, |handler| match request {
            _ if !handler.state.alive => {}
            Request::Reload => handler.state.arms.begin_reload(handler.setup.physics.rate),
            Request::PickUp(item) => handler.pick_up(item),
            Request::UseHealthPack => handler.heal(),
            Request::Drop => {
                let in_hand = ItemKind::of_weapon(handler.state.arms.weapon());
                handler.put_down(in_hand.unwrap_or(ItemKind::HealthPack));
            }
        });
    }
}

/// For a player who dies or leaves.
pub(super) fn drop_all(world: &mut World, resources: &Resources, player: PlayerId, tick: Tick) {
    with_handler(world, resources, player, tick, |handler| {
        for kind in ItemKind::all() {
            while handler.put_down(kind) {}
        }
    });
}

/// One player, among all the items.
struct ItemHandler<'a> {
    player: &'a Player,
    state: &'a mut PlayerState,
    life: &'a mut Life,
    items: Vec<&'a mut Item>,
    setup: &'a Setup,
    doors: Openings,
    tick: Tick,
}

fn with_handler(
    world: &World,
    resources: &Resources,
    id: PlayerId,
    tick: Tick,
    act: impl FnOnce(&mut ItemHandler),
) {
    let mut players = world.view::<(&Player, &mut PlayerState, &mut Life)>();
    let mut items = world.query::<&mut Item>();
    if let Some((player, state, life)) =
        resources.get::<Roster>().entity(id).and_then(|entity| players.get_mut(entity))
    {
        act(&mut ItemHandler {
            player,
            state,
            life,
            items: items.iter().collect(),
            setup: &resources.get(),
            doors: resources.get::<Doors>().now(),
            tick,
        });
    }
}

impl ItemHandler<'_> {
    fn held(&self, kind: ItemKind) -> impl Iterator<Item = usize> {
        let is_held =
            move |item: &Item| item.kind == kind && item.state == ItemState::Held(self.player.id);
        (0..self.items.len()).filter(move |&index| is_held(self.items[index]))
    }

    fn used(&self) -> ItemState {
        ItemState::Used { home_at: self.tick + self.setup.ticks(RETURN_SECONDS) }
    }

    fn can_reach(&self, position: Vec3) -> bool {
        let (physics, time) = (&self.setup.physics, self.player.time);
        let eye = physics.eye(self.state, time);
        let towards = position + Vec3::y() * 0.3 - eye;
        let ray = Ray { origin: eye, direction: towards.try_normalize(1e-6).unwrap_or(Vec3::y()) };
        (position - physics.feet(self.state, time)).norm() <= REACH
            && physics.cast_ray(&ray, towards.norm(), time.into(), &self.doors).is_none()
    }

    fn pick_up(&mut self, id: ItemId) {
        let is_at_hand = |item: &&mut Item| {
            item.id == id && item.position().is_some_and(|at| self.can_reach(at))
        };
        let Some(index) = self.items.iter().position(is_at_hand) else { return };
        let (item, held) = (*self.items[index], ItemState::Held(self.player.id));
        self.items[index].state = match item.kind {
            ItemKind::Ammo if self.state.arms.take_ammo() => self.used(),
            ItemKind::HealthPack
                if self.held(item.kind).count() < Inventory::MAX_HEALTH_PACKS.into() =>
            {
                held
            }
            ItemKind::Weapon(kind) if self.state.arms.rounds_of(kind).is_none() => {
                let left =
                    if let ItemState::Dropped { rounds, .. } = item.state { rounds } else { None };
                self.state.arms.give(kind, left.unwrap_or(Rounds::full(kind)));
                held
            }
            _ => return,
        };
    }

    fn heal(&mut self) {
        let pack = self.held(ItemKind::HealthPack).next();
        if let Some(index) = pack.filter(|_| self.life.health != Health::FULL) {
            self.life.health = Health((self.life.health.0 + HEALING).min(Health::FULL.0));
            self.items[index].state = self.used();
        }
    }

    /// False if the player holds none.
    fn put_down(&mut self, kind: ItemKind) -> bool {
        let Some(index) = self.held(kind).next() else { return false };
        let rounds = if let ItemKind::Weapon(weapon) = kind {
            self.state.arms.take_away(weapon)
        } else {
            None
        };
        let (physics, time) = (&self.setup.physics, self.player.time);
        let down =
            Ray { origin: physics.feet(self.state, time) + Vec3::y() * 0.5, direction: -Vec3::y() };
        let floor = physics.level.cast_ray(&down, LONGEST_DROP, time.into(), physics.rate);
        // What is spent, or has no still floor to lie on, comes back by way of its spot.
        let can_lie = self.state.motion.base.is_none() && rounds != Some(Rounds::default());
        self.items[index].state = match floor.filter(|_| can_lie) {
            Some(depth) => ItemState::Dropped {
                at: down.at(depth),
                rounds,
                home_at: self.tick + self.setup.ticks(ABANDONED_SECONDS),
            },
            None => self.used(),
        };
        true
    }
}
