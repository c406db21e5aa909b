//! A verdict or a landing in plain words.

use std::fmt::{self, Debug, Display};

use super::projectile::Landing;
use super::scene::name_of;
use super::verdict::{Contact, Outcome, Verdict};

impl<K: Copy + Display, L: Copy + Debug, T> Display for Verdict<K, L, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The shot {}.", outcome_in_words(self.outcome(), self.metres_per_unit))?;
        match &self.traces[..] {
            [] => {}
            [only] => {
                if let Some(level) = only.level.filter(|_| only.outcome.hit().is_none()) {
                    write!(
                        f,
                        " The level stopped it after {:.1} m.",
                        level * self.metres_per_unit
                    )?;
                }
            }
            all => write!(f, " Of its {} traces, {} hit.", all.len(), self.hits().count())?,
        }
        let Some(view) = self.view() else { return Ok(()) };
        let behind = view.own_time.since(view.time);
        write!(f, " Its targets were rewound to {behind:.1} ticks behind the shooter's own time.")?;
        view.clamped.map_or(Ok(()), |fault| write!(f, " It was clamped: {fault}."))
    }
}

impl<K: Copy + Display, L: Copy + Debug, T> Display for Landing<K, L, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The projectile {}.", outcome_in_words(self.outcome, self.metres_per_unit))?;
        let end = if self.is_on_level { "landed on the level" } else { "was spent" };
        match self.outcome {
            Outcome::Hit(_) | Outcome::Refused(_) => Ok(()),
            _ => write!(f, " It {end} after {:.1} m.", self.distance * self.metres_per_unit),
        }
    }
}

fn outcome_in_words<K: Display, L: Debug>(outcome: Outcome<K, L>, metres_per_unit: f32) -> String {
    let part = |it: &Contact<K, L>| format!("{}'s {}", it.target, name_of(&it.label));
    let away = |it: &Contact<K, L>| format!("{:.1} m away", it.distance * metres_per_unit);
    match outcome {
        Outcome::Hit(hit) => format!("hit {}, {}", part(&hit), away(&hit)),
        Outcome::Blocked(hidden) => {
            format!("was blocked on its way to {}, {}", part(&hidden), away(&hidden))
        }
        Outcome::Missed(Some(near)) => {
            let cm = near.gap * metres_per_unit * 100.0;
            format!("missed {} by {cm:.1} cm, {}", part(&near), away(&near))
        }
        Outcome::Missed(None) => "missed, with nobody near".into(),
        Outcome::Refused(why) => format!("was refused: {why}"),
    }
}
