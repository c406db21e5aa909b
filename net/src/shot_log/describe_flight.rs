//! From a projectile to its entry in the log.

use super::describe::{BLOCKED_WITHIN, Targets, gap_mm, hitboxes};
use super::nearest::{Passing, Query};
use super::pose::rounded;
use super::shot::{Attack, LoggedOutcome, LoggedShot, LoggedView, Pass, THE_LEVEL, Target};
use crate::Tick;
use crate::shots::{Judge, Landing, Outcome, Projectile, Scene, ShotView};

impl<K: Copy + Ord> Judge<K> {
    /// As [`describe`](Self::describe), for a projectile. Call it and log the entry after the first
    /// [`fly`](Self::fly). Do both again, with the `earlier` entry, when it
    /// [has passed someone](Projectile::has_just_passed) or lands in a later tick.
    pub fn describe_flight<S: Scene>(
        &self,
        scene: &S,
        projectile: &Projectile<K, S::Label, S::Sample>,
        landing: Option<&Landing<K, S::Label, S::Sample>>,
        earlier: Option<LoggedShot>,
        now: Tick,
        targets: &impl Targets<K, S::Sample>,
    ) -> LoggedShot {
        let unit = scene.metres_per_unit();
        let mut logged = earlier.unwrap_or_else(|| LoggedShot {
            tick: now,
            weapon: projectile.weapon.to_string(),
            attack: Attack::Projectile,
            view: Some(LoggedView::of(projectile.fired_in, now)),
            ..LoggedShot::by(targets.who(projectile.shooter))
        });
        let flown = || projectile.distance_at(projectile.flown_until(), self.rate);
        logged.set_path(&projectile.path, landing.map_or_else(flown, |it| it.distance), unit);
        if let Some(Outcome::Refused(why)) = landing.map(|landing| landing.outcome) {
            logged.view = None;
            logged.refuse(why);
            return logged;
        }
        logged.fall = projectile.gravity.map(|axis| axis / (2.0 * projectile.speed.powi(2) * unit));
        logged.stopped_by = landing.filter(|it| it.is_on_level).map(|_| THE_LEVEL.into());

        let nearest = nearest_so_far::<K, S>(projectile, landing);
        let ahead = landing.and_then(|landing| {
            let gap = nearest.as_ref().map_or(f32::INFINITY, |it| it.contact.gap);
            self.beyond_the_level(scene, projectile, landing, gap, targets)
        });
        logged.outcome = match landing {
            None => LoggedOutcome::Flying,
            Some(landing) if landing.outcome.hit().is_some() => LoggedOutcome::Hit,
            Some(_) if ahead.is_some() => LoggedOutcome::Blocked,
            Some(_) => LoggedOutcome::Miss,
        };
        let earlier_target = logged.target.take();
        let Some(passing) = ahead.or(nearest) else { return logged };
        let mut target = passing.target(scene, now, targets);
        if passing.posed.time.since(logged.tick) > 0.0 {
            // Once it has caught up, it meets its targets in the present.
            target.present = Some(target.rewound.clone());
        } else if let Some(then) = earlier_target.filter(|then| then.who == target.who) {
            target.present = then.present;
        }
        match (logged.outcome, landing) {
            (LoggedOutcome::Hit, Some(landing)) => {
                let is_straight = logged.fall == [0.0; 3];
                target.is_behind_cover = is_straight
                    && now == logged.tick
                    && target.is_hidden(scene, projectile.path.origin, landing.own_time);
            }
            (LoggedOutcome::Blocked, _) => {}
            (LoggedOutcome::Miss, Some(landing))
                if passing.contact.gap <= 0.0 && passing.is_cut_off(scene, landing.own_time) =>
            {
                logged.outcome = LoggedOutcome::Blocked;
                target.is_cut_off = true;
                target.pass.gap_mm = 0;
            }
            _ => {
                target.gone_after = projectile.has_target_gone.then(|| passing.posed.time.tick());
                measure_against_the_path(&mut target, &logged, scene, &passing.posed.sample);
            }
        }
        logged.target = Some(target);
        logged
    }

    /// Whom a straight flight that ended on the level would have passed nearer than `gap`.
    fn beyond_the_level<S: Scene>(
        &self,
        scene: &S,
        projectile: &Projectile<K, S::Label, S::Sample>,
        landing: &Landing<K, S::Label, S::Sample>,
        gap: f32,
        targets: &impl Targets<K, S::Sample>,
    ) -> Option<Passing<K, S>> {
        if !landing.is_on_level || projectile.gravity != [0.0; 3] {
            return None;
        }
        let view = ShotView::new(landing.time, landing.own_time);
        let query = Query { judge: self, scene, shooter: projectile.shooter, view };
        let within = gap.min(BLOCKED_WITHIN / scene.metres_per_unit());
        let ahead = query.nearest(projectile.path, within, |it, time| targets.around(it, time));
        ahead.filter(|ahead| ahead.contact.distance > landing.distance)
    }
}

fn nearest_so_far<K: Copy, S: Scene>(
    projectile: &Projectile<K, S::Label, S::Sample>,
    landing: Option<&Landing<K, S::Label, S::Sample>>,
) -> Option<Passing<K, S>> {
    let Some(landing) = landing else {
        let (contact, posed) = projectile.nearest_miss()?.clone();
        return Some(Passing { contact, posed, enters: false });
    };
    let (Outcome::Hit(contact) | Outcome::Missed(Some(contact))) = landing.outcome else {
        return None;
    };
    Some(Passing {
        contact,
        posed: landing.posed.clone()?,
        enters: landing.outcome.hit().is_some(),
    })
}

/// The judge measures from where the projectile was at one moment. A picture shows its whole path
/// beside that moment's pose, so the figure is measured between those two.
fn measure_against_the_path<S: Scene>(
    target: &mut Target,
    logged: &LoggedShot,
    scene: &S,
    sample: &S::Sample,
) {
    let approaches = hitboxes(scene, sample).map(|it| logged.approach(&it.shape, logged.length));
    if let Some((bone, nearest)) = approaches.enumerate().min_by(|a, b| a.1.gap.total_cmp(&b.1.gap))
    {
        target.pass =
            Pass { bone, gap_mm: if nearest.gap <= 0.0 { 0 } else { gap_mm(nearest.gap) } };
        target.distance = rounded(nearest.distance);
    }
}
