//! A verdict or a landing in plain words.

use std::fmt::{self, Debug, Display};

use super::projectile::Landing;
use super::scene::{Scene, name_of};
use super::verdict::{Contact, Outcome, Verdict};

impl<K: Copy + Display, L: Copy + Debug, T> Display for Verdict<K, L, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &name_of)
    }
}

impl<K: Copy + Display, L: Copy + Debug, T> Display for Landing<K, L, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &name_of)
    }
}

impl<K: Copy + Display, L: Copy, T> Verdict<K, L, T> {
    /// What it prints as, but with the scene's [names](Scene::bone_name) for hitboxes.
    pub fn in_words(&self, scene: &impl Scene<Label = L>) -> String {
        fmt::from_fn(|f| self.write(f, &|label| scene.bone_name(label))).to_string()
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, name: &dyn Fn(L) -> String) -> fmt::Result {
        write!(f, "The shot {}.", outcome_in_words(self.outcome(), self.metres_per_unit, name))?;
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

impl<K: Copy + Display, L: Copy, T> Landing<K, L, T> {
    /// As [`Verdict::in_words`].
    pub fn in_words(&self, scene: &impl Scene<Label = L>) -> String {
        fmt::from_fn(|f| self.write(f, &|label| scene.bone_name(label))).to_string()
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, name: &dyn Fn(L) -> String) -> fmt::Result {
        write!(
            f,
            "The projectile {}.",
            outcome_in_words(self.outcome, self.metres_per_unit, name)
        )?;
        let end = if self.is_on_level { "landed on the level" } else { "was spent" };
        match self.outcome {
            Outcome::Hit(_) | Outcome::Refused(_) => Ok(()),
            _ => write!(f, " It {end} after {:.1} m.", self.distance * self.metres_per_unit),
        }
    }
}

fn outcome_in_words<K: Display, L: Copy>(
    outcome: Outcome<K, L>,
    metres_per_unit: f32,
    name: &dyn Fn(L) -> String,
) -> String {
    let part = |it: &Contact<K, L>| format!("{}'s {}", it.target, name(it.label));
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
