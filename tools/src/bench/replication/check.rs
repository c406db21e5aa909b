//! Checks what a client holds against the server's recent states.

use std::collections::VecDeque;
use std::fmt;

use super::state::{Character, Gear, Rocket, State};

/// The newest of everything that one client holds. Characters and gear come with their index.
#[derive(Clone, Default)]
pub struct Seen {
    pub characters: Vec<(usize, Character)>,
    pub gear: Vec<(usize, Gear)>,
    pub rockets: Vec<Rocket>,
}

/// How a client's picture differs from the server's. Characters are named by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Missing { character: usize },
    Extra { character: usize },
    Wrong { character: usize, field: &'static str },
    Gear,
    Rocket { id: u16 },
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing { character } => write!(f, "character {character} is missing"),
            Self::Extra { character } => write!(f, "character {character} is unknown or repeated"),
            Self::Wrong { character, field } => {
                write!(f, "character {character} has the wrong {field}")
            }
            Self::Gear => write!(f, "the gear is wrong, missing or another player's"),
            Self::Rocket { id } => write!(f, "rocket {id} is wrong, missing or long gone"),
        }
    }
}

impl std::error::Error for Mismatch {}

/// The states that a client may hold, the newest first.
pub struct Recent {
    states: VecDeque<State>,
    max_age_ticks: usize,
}

impl Recent {
    pub fn new(max_age_ticks: usize) -> Recent {
        Recent { states: VecDeque::new(), max_age_ticks }
    }

    pub fn push(&mut self, state: &State) {
        self.states.truncate(self.max_age_ticks);
        self.states.push_front(state.clone());
    }

    /// Checks that all of `seen` was true in one of these states, at the workload's precision or finer,
    /// and that nothing is missing from it. Returns how many of its characters are up to date.
    pub fn check(&self, client: usize, seen: &Seen) -> Result<usize, Mismatch> {
        let up_to_date = self.check_characters(&seen.characters)?;
        let had = |gear| self.states.iter().any(|state| state.gear.get(client) == gear);
        match &seen.gear[..] {
            [] if had(None) => {}
            [(owner, gear)] if *owner == client && had(Some(gear)) => {}
            _ => return Err(Mismatch::Gear),
        }
        let flew = |rocket| self.states.iter().any(|state| state.rockets.contains(rocket));
        let is_overdue = |rocket| self.states.iter().all(|state| state.rockets.contains(rocket));
        let extra = seen.rockets.iter().find(|rocket| !flew(rocket));
        let mut unseen = self.states[0].rockets.iter().filter(|it| !seen.rockets.contains(it));
        match extra.or(unseen.find(|rocket| is_overdue(rocket))) {
            Some(rocket) => Err(Mismatch::Rocket { id: rocket.id }),
            None => Ok(up_to_date),
        }
    }

    fn check_characters(&self, seen: &[(usize, Character)]) -> Result<usize, Mismatch> {
        let mut unseen: Vec<_> = self.states[0].characters.iter().map(Some).collect();
        let mut up_to_date = 0;
        for &(character, ref held) in seen {
            let newest = unseen.get_mut(character).and_then(Option::take);
            let newest = newest.ok_or(Mismatch::Extra { character })?;
            let mut is_newest = true;
            // These may be separate components, which need not be of one tick.
            for wrong in [Character::wrong_motion, Character::wrong_status] {
                let Some(field) = wrong(newest, held) else { continue };
                is_newest = false;
                if self.states.iter().all(|old| wrong(&old.characters[character], held).is_some()) {
                    return Err(Mismatch::Wrong { character, field });
                }
            }
            up_to_date += usize::from(is_newest);
        }
        match unseen.iter().position(Option::is_some) {
            Some(character) => Err(Mismatch::Missing { character }),
            None => Ok(up_to_date),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::workload::{Kind, Workload};
    use super::*;

    /// What client 0 should hold.
    fn as_sent(state: &State) -> Seen {
        let characters = state.characters.iter().map(|each| each.quantise().restore());
        Seen {
            characters: characters.enumerate().collect(),
            gear: state.gear.iter().copied().enumerate().take(1).collect(),
            rockets: state.rockets.clone(),
        }
    }

    /// The states that a client may hold after ten seconds, and what client 0 was to hold at each tick.
    fn played(kind: Kind, players: usize, max_age_ticks: usize) -> (Recent, Vec<Seen>) {
        let (mut workload, mut recent) =
            (Workload::new(kind, players, 1), Recent::new(max_age_ticks));
        let step = |_| {
            workload.step();
            recent.push(workload.state());
            let seen = as_sent(workload.state());
            assert_eq!(recent.check(0, &seen), Ok(players));
            seen
        };
        let mut seen: Vec<_> = (0..600).map(step).collect();
        seen.reverse();
        (recent, seen)
    }

    #[test]
    fn the_stated_precision_passes_and_so_does_a_finer_one_in_any_order() {
        let (recent, _) = played(Kind::Flat, 64, 0);
        let characters = recent.states[0].characters.iter().copied().enumerate().rev().collect();
        assert_eq!(recent.check(0, &Seen { characters, ..Seen::default() }), Ok(64));
    }

    #[test]
    fn a_wrong_field_is_named() {
        let (recent, _) = played(Kind::Flat, 3, 0);
        let spoil = |field, change: fn(&mut Character)| {
            let mut seen: Vec<_> =
                recent.states[0].characters.iter().copied().enumerate().collect();
            change(&mut seen[1].1);
            assert_eq!(
                recent.check_characters(&seen),
                Err(Mismatch::Wrong { character: 1, field })
            );
        };
        spoil("position", |seen| seen.position[2] += 0.0006);
        spoil("position", |seen| seen.position[0] = f32::NAN);
        spoil("velocity", |seen| seen.velocity[1] -= 0.006);
        spoil("yaw", |seen| seen.yaw += 0.001);
        spoil("pitch", |seen| seen.pitch -= 0.001);
        spoil("flags", |seen| seen.flags ^= 1);
        spoil("health", |seen| seen.health += 1);
    }

    #[test]
    fn each_character_is_wanted_once() {
        let (recent, seen) = played(Kind::Flat, 3, 0);
        let [a, b, c] = seen[0].characters[..] else { panic!("three characters") };
        assert_eq!(recent.check_characters(&[a, c]), Err(Mismatch::Missing { character: 1 }));
        assert_eq!(recent.check_characters(&[a, b, c, b]), Err(Mismatch::Extra { character: 1 }));
        assert_eq!(
            recent.check_characters(&[a, b, (3, c.1)]),
            Err(Mismatch::Extra { character: 3 })
        );
    }

    #[test]
    fn an_old_state_passes_up_to_the_age_allowed_but_is_not_up_to_date() {
        let (recent, seen) = played(Kind::Game, 32, 10);
        assert_eq!(recent.check(0, &seen[10]), Ok(0));
        assert!(matches!(recent.check(0, &seen[11]), Err(Mismatch::Wrong { .. })));
    }

    #[test]
    fn gear_and_rockets_must_be_right() {
        let (recent, seen) = played(Kind::Game, 32, 10);
        let spoil = |change: &dyn Fn(&mut Seen)| {
            let mut seen = seen[0].clone();
            change(&mut seen);
            recent.check(0, &seen).unwrap_err()
        };
        let others = (1, recent.states[0].gear[1]);
        assert_eq!(spoil(&|seen| seen.gear.push(others)), Mismatch::Gear);
        assert_eq!(spoil(&|seen| seen.gear.clear()), Mismatch::Gear);
        assert_eq!(spoil(&|seen| seen.gear[0].1.ammo = u8::MAX), Mismatch::Gear);
        let [oldest, gone] = [0, 400].map(|age| seen[age].rockets[0]);
        assert_eq!(spoil(&|seen| _ = seen.rockets.remove(0)), Mismatch::Rocket { id: oldest.id });
        assert_eq!(spoil(&|seen| seen.rockets.push(gone)), Mismatch::Rocket { id: gone.id });
    }
}
