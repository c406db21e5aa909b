//! Weapon timers and magazines. They run on the move timeline, so ping costs no fire rate.

use std::time::Duration;

use hindsight_net::{MoveFlags, Tick, TickRate};
use serde::{Deserialize, Serialize};

use crate::input::SWAP_WEAPON;
use crate::weapon::{Weapon, WeaponKind};

/// The cooldown counts thousandths of a tick, so a fire rate is exact at any tick rate.
const TICK: i32 = 1000;
const SWAP: Duration = Duration::from_millis(300);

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
    pub rifle: Rounds,
    pub launcher: Option<Rounds>,
    wields_launcher: bool,
    pub endless_reserve: bool,
    /// The move that fired the last round.
    pub last_shot: Option<Tick>,
    cooldown: i32,
    reload_ticks_left: u32,
    swap_held: bool,
}

impl Arms {
    pub fn new(endless_reserve: bool) -> Arms {
        Arms { rifle: Rounds::full(WeaponKind::Rifle), endless_reserve, ..Arms::default() }
    }

    pub fn weapon(&self) -> WeaponKind {
        if self.wields_launcher { WeaponKind::Launcher } else { WeaponKind::Rifle }
    }

    pub fn rounds(&self) -> Rounds {
        self.launcher.filter(|_| self.wields_launcher).unwrap_or(self.rifle)
    }

    /// From 0 to 1 while reloading.
    pub fn reload_progress(&self, rate: TickRate) -> Option<f32> {
        let total = rate.ticks_covering(Weapon::of(self.weapon()).reload);
        (self.reload_ticks_left > 0).then(|| 1.0 - self.reload_ticks_left as f32 / total as f32)
    }

    /// Returns whether this move fired a round.
    pub fn step(&mut self, flags: MoveFlags, tick: Tick, rate: TickRate) -> bool {
        // What is left over from one round's wait shortens the next, but idle time is not saved up.
        self.cooldown = if self.cooldown > 0 { self.cooldown - TICK } else { 0 };
        let swap = flags.contains(SWAP_WEAPON);
        if swap & !std::mem::replace(&mut self.swap_held, swap) && self.launcher.is_some() {
            self.wield_launcher(!self.wields_launcher);
            self.cooldown = self.cooldown.max(thousandths(SWAP, rate));
        }
        if self.reload_ticks_left > 0 {
            self.reload_ticks_left -= 1;
            if self.reload_ticks_left == 0 {
                self.fill_magazine();
            }
            return false;
        }
        let fires =
            flags.contains(MoveFlags::FIRE) && self.cooldown <= 0 && self.rounds().magazine > 0;
        if fires {
            self.rounds_mut().magazine -= 1;
            self.cooldown += thousandths(Weapon::of(self.weapon()).between_rounds, rate);
            self.last_shot = Some(tick);
        }
        if flags.contains(MoveFlags::RELOAD) || self.rounds().magazine == 0 {
            self.begin_reload(rate);
        }
        fires
    }

    pub fn begin_reload(&mut self, rate: TickRate) {
        let (weapon, rounds) = (Weapon::of(self.weapon()), self.rounds());
        if self.reload_ticks_left == 0 && rounds.magazine < weapon.magazine && rounds.reserve > 0 {
            self.reload_ticks_left = rate.ticks_covering(weapon.reload);
        }
    }

    /// Puts a launcher in hand, or with `None` takes it away. Returns the one that was carried.
    pub fn replace_launcher(&mut self, launcher: Option<Rounds>) -> Option<Rounds> {
        self.wield_launcher(launcher.is_some());
        std::mem::replace(&mut self.launcher, launcher)
    }

    /// Adds an ammunition box to every weapon. False if there was no room for any of it.
    pub fn take_ammo(&mut self) -> bool {
        let before = *self;
        let launcher = self.launcher.as_mut().map(|rounds| (rounds, &Weapon::LAUNCHER));
        for (rounds, weapon) in [(&mut self.rifle, &Weapon::RIFLE)].into_iter().chain(launcher) {
            rounds.reserve =
                rounds.reserve.saturating_add(weapon.reserve / 2).min(weapon.max_reserve);
        }
        *self != before
    }

    fn wield_launcher(&mut self, wields: bool) {
        if std::mem::replace(&mut self.wields_launcher, wields) != wields {
            self.reload_ticks_left = 0;
        }
    }

    fn rounds_mut(&mut self) -> &mut Rounds {
        self.launcher.as_mut().filter(|_| self.wields_launcher).unwrap_or(&mut self.rifle)
    }

    fn fill_magazine(&mut self) {
        let (size, endless) = (Weapon::of(self.weapon()).magazine, self.endless_reserve);
        let rounds = self.rounds_mut();
        let wanted = size.saturating_sub(rounds.magazine);
        let taken = if endless { wanted } else { wanted.min(rounds.reserve) };
        rounds.magazine += taken;
        rounds.reserve -= if endless { 0 } else { taken };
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
        let fired = (0..hz * seconds).filter(|&tick| arms.step(MoveFlags::FIRE, Tick(tick), rate));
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
    fn the_reserve_runs_out_unless_it_is_endless() {
        assert_eq!(shot_times(60, 60, &mut Arms::new(false)).len(), 150);
        assert!(shot_times(60, 60, &mut Arms::new(true)).len() > 360);
    }
}
