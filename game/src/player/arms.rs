//! Weapon timers and magazines. They run on the move timeline, so ping costs no fire rate.

use std::time::Duration;

use hindsight_net::{MoveFlags, Tick, TickRate};
use serde::{Deserialize, Serialize};

use crate::input::{MELEE, SWAP_WEAPON};
use crate::weapon::{Slot, Weapon, WeaponKind, WeaponSet};

/// A cooldown counts thousandths of a tick, so a fire rate is exact at any tick rate.
const TICK: i32 = 1000;
/// How long the weapon in hand cannot fire after a swap or a melee blow.
const RAISE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rounds {
    pub magazine: u16,
    pub reserve: u16,
}

impl Rounds {
    pub fn full(kind: WeaponKind) -> Rounds {
        Rounds { magazine: Weapon::of(kind).magazine, reserve: Weapon::of(kind).reserve }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arms {
    /// By the weapon's index; `None` for one that is not carried.
    pub(crate) carried: [Option<Rounds>; WeaponKind::COUNT],
    pub(crate) in_hand: WeaponKind,
    pub endless_reserve: bool,
    /// The move that last fired or struck.
    pub last_shot: Option<Tick>,
    pub(crate) cooldown: i32,
    pub(crate) melee_cooldown: i32,
    pub(crate) reload_ticks_left: u32,
    pub(crate) swap_held: bool,
}

impl Arms {
    pub fn new(endless_reserve: bool) -> Arms {
        let starting = |kind| (Weapon::of(kind).slot == Slot::Starting).then(|| Rounds::full(kind));
        Arms { carried: WeaponKind::ALL.map(starting), endless_reserve, ..Arms::default() }
    }

    /// The one in hand.
    pub fn weapon(&self) -> WeaponKind {
        self.in_hand
    }

    /// Of the weapon in hand.
    pub fn rounds(&self) -> Rounds {
        self.rounds_of(self.in_hand).unwrap_or_default()
    }

    /// `None` for a weapon that is not carried.
    pub fn rounds_of(&self, kind: WeaponKind) -> Option<Rounds> {
        self.carried[kind as usize]
    }

    pub fn carried(&self) -> WeaponSet {
        WeaponKind::ALL.into_iter().filter(|&kind| self.rounds_of(kind).is_some()).collect()
    }

    /// From 0 to 1 while reloading.
    pub fn reload_progress(&self, rate: TickRate) -> Option<f32> {
        let total = rate.ticks_covering(Weapon::of(self.in_hand).reload);
        (self.reload_ticks_left > 0).then(|| 1.0 - self.reload_ticks_left as f32 / total as f32)
    }

    /// Returns the weapon that this move fired or struck with. A blow comes before a shot.
    pub fn step(&mut self, flags: MoveFlags, tick: Tick, rate: TickRate) -> Option<WeaponKind> {
        // What is left over from one round's wait shortens the next, but idle time is not saved up.
        for cooldown in [&mut self.cooldown, &mut self.melee_cooldown] {
            *cooldown = if *cooldown > 0 { *cooldown - TICK } else { 0 };
        }
        let was_swap_held = std::mem::replace(&mut self.swap_held, flags.contains(SWAP_WEAPON));
        if self.swap_held
            && !was_swap_held
            && let Some(next) = self.carried().after(self.in_hand)
        {
            self.take_in_hand(next);
            self.cooldown = self.cooldown.max(thousandths(RAISE, rate));
        }
        let strikes = flags.contains(MELEE) && self.melee_cooldown <= 0;
        if strikes {
            self.melee_cooldown += thousandths(Weapon::of(WeaponKind::Melee).between_rounds, rate);
            self.cooldown = self.cooldown.max(thousandths(RAISE, rate));
        }
        let fires = self.step_weapon_in_hand(flags, rate);
        let used = strikes.then_some(WeaponKind::Melee).or(fires.then_some(self.in_hand));
        if used.is_some() {
            self.last_shot = Some(tick);
        }
        used
    }

    pub fn begin_reload(&mut self, rate: TickRate) {
        let weapon = Weapon::of(self.in_hand);
        let rounds = self.rounds();
        if self.reload_ticks_left == 0 && rounds.magazine < weapon.magazine && rounds.reserve > 0 {
            self.reload_ticks_left = rate.ticks_covering(weapon.reload);
        }
    }

    /// Puts a weapon in hand, with these rounds.
    pub fn give(&mut self, kind: WeaponKind, rounds: Rounds) {
        self.carried[kind as usize] = Some(rounds);
        self.take_in_hand(kind);
    }

    /// Returns its rounds, if it was carried.
    pub fn take_away(&mut self, kind: WeaponKind) -> Option<Rounds> {
        if self.in_hand == kind {
            self.take_in_hand(WeaponKind::default());
        }
        self.carried[kind as usize].take()
    }

    /// Adds an ammunition box to every weapon. False if there was no room for any of it.
    pub fn take_ammo(&mut self) -> bool {
        let before = self.carried;
        for (rounds, kind) in self.carried.iter_mut().zip(WeaponKind::ALL) {
            let Some(Rounds { reserve, .. }) = rounds else { continue };
            let weapon = Weapon::of(kind);
            *reserve = reserve.saturating_add(weapon.reserve / 2).min(weapon.max_reserve);
        }
        self.carried != before
    }

    /// Returns whether it fired a round.
    fn step_weapon_in_hand(&mut self, flags: MoveFlags, rate: TickRate) -> bool {
        if self.reload_ticks_left > 0 {
            self.reload_ticks_left -= 1;
            if self.reload_ticks_left == 0 {
                self.fill_magazine();
            }
            return false;
        }
        let Some(rounds) = &mut self.carried[self.in_hand as usize] else { return false };
        let fires = flags.contains(MoveFlags::FIRE) && self.cooldown <= 0 && rounds.magazine > 0;
        if fires {
            rounds.magazine -= 1;
            self.cooldown += thousandths(Weapon::of(self.in_hand).between_rounds, rate);
        }
        if flags.contains(MoveFlags::RELOAD) || rounds.magazine == 0 {
            self.begin_reload(rate);
        }
        fires
    }

    fn take_in_hand(&mut self, kind: WeaponKind) {
        if std::mem::replace(&mut self.in_hand, kind) != kind {
            self.reload_ticks_left = 0;
        }
    }

    fn fill_magazine(&mut self) {
        let Some(rounds) = &mut self.carried[self.in_hand as usize] else { return };
        let wanted = Weapon::of(self.in_hand).magazine.saturating_sub(rounds.magazine);
        if self.endless_reserve {
            rounds.magazine += wanted;
        } else {
            let taken = wanted.min(rounds.reserve);
            rounds.magazine += taken;
            rounds.reserve -= taken;
        }
    }
}

fn thousandths(span: Duration, rate: TickRate) -> i32 {
    span.as_millis() as i32 * rate.hz() as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shot_times(hz: u32, seconds: u32, arms: &mut Arms) -> Vec<f32> {
        let rate = TickRate::new(hz).unwrap();
        let fired = (0..hz * seconds)
            .filter(|&tick| arms.step(MoveFlags::FIRE, Tick(tick), rate).is_some());
        fired.map(|tick| tick as f32 / hz as f32).collect()
    }

    #[test]
    fn the_rifle_fires_600_a_minute_and_reloads_in_two_seconds_at_any_tick_rate() {
        for hz in [20, 60, 64, 128] {
            let (times, tick) = (shot_times(hz, 6, &mut Arms::new(false)), 1.01 / hz as f32);
            assert!((times[29] - 2.9).abs() < tick, "{hz} Hz: {times:?}");
            assert!((times[30] - times[29] - 2.0).abs() < tick, "{hz} Hz: {times:?}");
        }
    }

    #[test]
    fn a_blow_has_its_own_pace_needs_no_rounds_and_holds_back_the_gun() {
        let mut arms = Arms::new(false);
        let used: Vec<_> = (0..37)
            .filter_map(|tick| {
                Some((tick, arms.step(MELEE | MoveFlags::FIRE, Tick(tick), TickRate::default())?))
            })
            .collect();
        let [blow, round] = [WeaponKind::Melee, WeaponKind::Rifle];
        assert_eq!(used, [(0, blow), (18, round), (24, round), (30, round), (36, blow)]);
        assert_eq!(arms.rounds().magazine, 27);
    }

    #[test]
    fn the_reserve_runs_out_unless_it_is_endless() {
        assert_eq!(shot_times(60, 60, &mut Arms::new(false)).len(), 150);
        assert!(shot_times(60, 60, &mut Arms::new(true)).len() > 360);
    }
}
