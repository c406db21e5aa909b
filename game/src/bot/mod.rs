//! A player that is a program. It gets the frame that a person would see and gives back controls,
//! so to the server it is an ordinary client.

mod aim;
mod driving;
mod navigation;

use std::time::Duration;

use aim::Aiming;
use driving::Driving;
use hindsight_net::MoveFlags;
use navigation::Navigation;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::client::GameClient;
use crate::frame::{Frame, Hud, Item, Usable};
use crate::input::{Action, Controls, Extras, SWAP_WEAPON};
use crate::item::ItemKind;
use crate::level::Level;
use crate::math::Vec3;
use crate::replicated::Inventory;
use crate::weapon::{Weapon, WeaponKind};

/// Between two requests or weapon changes, so that the answer to one can arrive.
const ERRAND_PAUSE: Duration = Duration::from_millis(700);
/// How far a bot will go for an item.
const DETOUR: f32 = 20.0;
const DETOUR_UNDER_FIRE: f32 = 7.0;
/// While an enemy is at the range for a grenade.
const THROWS_PER_SECOND: f32 = 0.3;

pub struct Bot {
    random: Pcg32,
    aiming: Aiming,
    navigation: Navigation,
    driving: Driving,
    /// The fingerprint of the level that those two have made their plans for.
    level: u64,
    last_frame: Duration,
    next_errand: Duration,
    /// In this life it goes for this weapon, however far and whoever is in the way.
    wanted_weapon: Option<WeaponKind>,
}

impl Bot {
    pub fn new(seed: u64) -> Bot {
        let (aiming, navigation, last_frame, next_errand) = Default::default();
        Bot {
            random: Pcg32::seed_from_u64(seed),
            aiming,
            navigation,
            driving: Driving::default(),
            level: 0,
            last_frame,
            next_errand,
            wanted_weapon: None,
        }
    }

    /// One whole frame of `client`, at `now` on that client's clock.
    pub fn play(&mut self, client: &mut GameClient, now: Duration) {
        if client.draw(now).is_some() {
            let controls = self.decide(client, now);
            client.control(&controls);
        }
    }

    /// What to hold while the client's last frame is on screen.
    pub fn decide(&mut self, client: &mut GameClient, now: Duration) -> Controls {
        client.take_spawn_aim().into_iter().for_each(|aim| self.aiming.face(aim));
        let (frame, level) = (client.frame(), &*client.physics().level);
        let seconds =
            now.saturating_sub(std::mem::replace(&mut self.last_frame, now)).as_secs_f32().min(0.1);
        if std::mem::replace(&mut self.level, level.fingerprint()) != level.fingerprint() {
            self.navigation = Navigation::default();
            self.driving = Driving::default();
        }
        if frame.hud.death.is_some() {
            self.navigation = Navigation::default();
            self.driving = Driving::default();
            self.driving.is_wanted = self.random.random_ratio(1, 3);
            let pickups: Vec<_> = WeaponKind::pickups().collect();
            self.wanted_weapon =
                pickups.choose(&mut self.random).copied().filter(|_| self.random.random());
            return Controls { aim: self.aiming.aim(), ..Controls::default() };
        }

        let enemy = self.aiming.pick_target(frame, level, now, &mut self.random);
        let missing = self.wanted_weapon.filter(|&weapon| !frame.hud.carried.contains(weapon));
        let spots =
            frame.items.iter().filter(|item| Some(item.kind) == missing.map(ItemKind::Weapon));
        let prize = nearest(frame, spots.map(|item| item.position))
            .or(self.driving.goal(frame, now))
            .or(wanted_item(frame, DETOUR_UNDER_FIRE));
        let is_driving = frame.hud.usable == Some(Usable::LeaveVehicle);
        let stride = match enemy.filter(|_| prize.is_none() && !is_driving) {
            Some(enemy) => {
                self.navigation.dodge(frame, enemy.stance.root, level, now, &mut self.random)
            }
            None => {
                let goal = |random: &mut Pcg32| goal(frame, level, prize, random);
                self.navigation.travel(frame, level, now, goal, &mut self.random)
            }
        };
        let mut held = stride.flags
            | self.aiming.track(frame, enemy, stride.way, seconds, now, &mut self.random);
        let mut action = None;
        let mut extras = Extras::empty();
        let uses =
            self.driving.boards_or_leaves(frame, now) || frame.hud.usable == Some(Usable::OpenDoor);
        if now >= self.next_errand {
            let range = enemy.map(|enemy| (enemy.stance.root - frame.camera.eye).norm());
            let (errand, keys) = errand(&frame.hud, range);
            let is_in_range = |range| Weapon::of(WeaponKind::Grenade).useful_range.contains(&range);
            // Reserves are endless where weapons do not hurt, and there a grenade would only shove.
            let may_throw = range.is_some_and(is_in_range) && frame.hud.reserve.is_some();
            extras.set(
                Extras::GRENADE,
                may_throw && self.random.random::<f32>() < THROWS_PER_SECOND * seconds,
            );
            extras.set(Extras::USE, uses);
            if errand.is_some() || !keys.is_empty() || uses {
                (action, held, self.next_errand) = (errand, held | keys, now + ERRAND_PAUSE);
            }
        }
        let aim = self.aiming.aim();
        let on_foot = [stride.way.dot(&aim.right()), stride.way.dot(&aim.forward())];
        Controls {
            stick: driving::steer(frame, stride.way).unwrap_or(on_foot),
            aim,
            held,
            extras,
            action,
        }
    }
}

fn wants(hud: &Hud, kind: ItemKind) -> bool {
    match kind {
        ItemKind::HealthPack => hud.health_packs < Inventory::MAX_HEALTH_PACKS,
        ItemKind::Ammo => hud.reserve.is_some_and(|reserve| reserve < 150),
        ItemKind::Weapon(weapon) => !hud.carried.contains(weapon),
    }
}

/// `range` is to the enemy in sight.
fn errand(hud: &Hud, range: Option<f32>) -> (Option<Action>, MoveFlags) {
    let is_pickup = ItemKind::of_weapon(hud.weapon).is_some();
    let action = if hud.health <= 50 && hud.health_packs > 0 {
        Some(Action::UseHealthPack)
    } else if is_pickup && hud.magazine == 0 && hud.reserve == Some(0) {
        Some(Action::Drop)
    } else {
        hud.within_reach.filter(|&kind| wants(hud, kind)).map(|_| Action::PickUp)
    };
    let mut keys = MoveFlags::empty();
    // A weapon that was picked up is better than the starting one, at a range that suits it.
    let best = range.and_then(|range| {
        hud.carried.iter().filter(|&it| Weapon::of(it).useful_range.contains(&range)).last()
    });
    keys.set(SWAP_WEAPON, best.is_some_and(|best| best != hud.weapon) && action.is_none());
    let is_low = hud.magazine < Weapon::of(hud.weapon).magazine / 2;
    keys.set(MoveFlags::RELOAD, range.is_none() && is_low && hud.reload.is_none());
    (action, keys)
}

fn nearest(frame: &Frame, places: impl Iterator<Item = Vec3>) -> Option<Vec3> {
    let distance = |place: &Vec3| (place - frame.camera.stance.root).norm();
    places.min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

/// With no rounds left, that is ammunition at any distance.
fn wanted_item(frame: &Frame, detour: f32) -> Option<Vec3> {
    let (feet, hud) = (frame.camera.stance.root, &frame.hud);
    let is_dry = hud.magazine == 0 && hud.reserve == Some(0);
    let is_wanted = |item: &&Item| match is_dry {
        true => item.kind == ItemKind::Ammo,
        false => wants(hud, item.kind) && (item.position - feet).norm() < detour,
    };
    nearest(frame, frame.items.iter().filter(is_wanted).map(|item| item.position))
}

/// A wanted item or the nearest enemy, and now and then anywhere at all, in case there is no way.
fn goal(frame: &Frame, level: &Level, prize: Option<Vec3>, random: &mut Pcg32) -> Vec3 {
    let enemies =
        frame.characters.iter().filter(|other| other.alive).map(|other| other.stance.root);
    let item = prize.or(wanted_item(frame, DETOUR).filter(|_| random.random_bool(0.3)));
    let chosen = item.or(nearest(frame, enemies)).filter(|_| random.random_bool(0.9));
    chosen.unwrap_or_else(|| level.paths().random_point(random))
}
