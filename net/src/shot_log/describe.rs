//! From the verdict of a shot that hit at once, to its entry in the log.

use super::nearest::{Passing, Query};
use super::pose::{MAX_HITBOXES, Pose, rounded};
use super::shot::{Attack, LoggedOutcome, LoggedShot, LoggedView, Pass, THE_LEVEL, Target, Who};
use super::words::fault_code;
use crate::shots::{
    Form, Hitbox, Judge, Outcome, Scene, Shape, Shot, ShotView, Trace, Traced, Verdict,
};
use crate::{Between, Moment, Tick};

/// In metres. A shot that was stopped was only blocked if it would otherwise have passed this near
/// someone.
pub(super) const BLOCKED_WITHIN: f32 = 1.0;
/// In metres. A blow reaches no further, and was about nobody if it passed no nearer. A bullet has no
/// such limit.
const BLOW_REACH: f32 = 5.0;

/// What it takes to describe a verdict of a [`Judge`] of your own. `K` is your key for a target, and
/// `T` its [`Sample`](Scene::Sample).
pub trait Targets<K, T> {
    /// The samples that the shooter drew, as [`Judge::judge`] was given them.
    fn seen(&self, target: K, time: Moment) -> Option<Between<T>>;
    /// The samples [around](crate::History::around) a time, whoever had them.
    fn around(&self, target: K, time: Moment) -> Option<Between<T>>;
    /// The newest sample, if the target is still there.
    fn present(&self, target: K) -> Option<T>;
    /// What the log calls it. A player's number is the one given to
    /// [`name_in_log`](crate::Server::name_in_log).
    fn who(&self, target: K) -> Who;
}

impl<K: Copy + Ord> Judge<K> {
    /// The entry for a verdict that was given in the tick `now`, for
    /// [`Server::log_shot`](crate::Server::log_shot). [`Server::judge`](crate::Server::judge) does
    /// both by itself.
    pub fn describe<S: Scene>(
        &self,
        scene: &S,
        shooter: K,
        shot: &Shot,
        verdict: &Verdict<K, S::Label, S::Sample>,
        now: Tick,
        targets: &impl Targets<K, S::Sample>,
    ) -> LoggedShot {
        let unit = scene.metres_per_unit();
        let mut logged = LoggedShot::of(shot, unit, targets.who(shooter));
        let Some(view) = verdict.view() else {
            if let Outcome::Refused(why) = verdict.outcome() {
                logged.refuse(why);
            }
            return logged;
        };
        logged.view = Some(LoggedView::of(view, now));
        let query = Query { judge: self, scene, shooter, view };
        let within = if logged.attack == Attack::Blow { BLOW_REACH / unit } else { f32::INFINITY };
        let is_overlap = matches!(shot.form, Form::Overlap(_));
        let Some((traced, passing)) = query.main_trace(verdict, is_overlap, within, targets) else {
            return logged;
        };

        let Traced { mut trace, level, outcome } = traced;
        if let (Form::Overlap(shape), Outcome::Missed(Some(nearest))) = (&shot.form, outcome) {
            // Its trace goes all the way to the target, so end it where the shape did.
            let target = Shape::Sphere { centre: nearest.point, radius: 0.0 };
            trace = Trace::between(trace.origin, shape.moved(trace.origin).approach(&target).point);
        }
        let hit = outcome.hit();
        let length = hit.map(|hit| hit.distance).or(level).unwrap_or(trace.range);
        logged.set_path(&trace, length, unit);
        let is_blocked = passing.as_ref().is_some_and(|Passing { contact, enters, .. }| {
            let is_beyond = level.is_some_and(|wall| contact.distance > wall);
            // A sphere can touch someone round a corner, or through a thin wall.
            is_beyond && contact.gap * unit < BLOCKED_WITHIN || *enters && trace.radius > 0.0
        });
        let is_cut_off = hit.is_none()
            && passing.as_ref().is_some_and(|it| it.enters && it.is_cut_off(scene, view.own_time));
        logged.outcome = match hit {
            Some(_) => LoggedOutcome::Hit,
            None if is_blocked || is_cut_off => LoggedOutcome::Blocked,
            None => LoggedOutcome::Miss,
        };
        let is_stopped = hit.is_none() && (level.is_some() || is_blocked);
        logged.stopped_by = is_stopped.then(|| THE_LEVEL.into());
        logged.target = passing.map(|passing| {
            let mut target = passing.target(scene, now, targets);
            target.is_cut_off = is_cut_off;
            let key = passing.contact.target;
            let is_claim_past =
                view.claimed_time != view.time && view.claimed_time.since(now) <= 0.0;
            if is_claim_past && !is_overlap {
                let claimed = Query { view: ShotView { time: view.claimed_time, ..view }, ..query };
                let only_it = |other, time| targets.around(other, time).filter(|_| other == key);
                target.pass_as_claimed =
                    claimed.nearest(trace, within, only_it).map(|it| it.pass(scene));
            }
            target.is_behind_cover =
                hit.is_some() && target.is_hidden(scene, trace.origin, view.own_time);
            target
        });
        logged
    }
}

impl<K: Copy + Ord, S: Scene> Query<'_, K, S> {
    /// The first trace that hit, or else the one that came nearest to someone, or else the first.
    #[expect(clippy::type_complexity, reason = "a pair that is taken apart at once")]
    fn main_trace(
        &self,
        verdict: &Verdict<K, S::Label, S::Sample>,
        is_overlap: bool,
        within: f32,
        targets: &impl Targets<K, S::Sample>,
    ) -> Option<(Traced<K, S::Label>, Option<Passing<K, S>>)> {
        let traces = verdict.traces();
        let hit = traces.iter().find(|traced| traced.outcome.hit().is_some());
        if let Some(&traced) = hit.or(traces.first().filter(|_| is_overlap)) {
            return Some((traced, Passing::of(traced.outcome, verdict)));
        }
        let seen = |target, time| targets.seen(target, time);
        let passes = traces.iter().filter_map(|&traced| {
            Some((traced, self.nearest_before(traced.level, traced.trace, within, seen)?))
        });
        match passes.min_by(|a, b| a.1.contact.gap.total_cmp(&b.1.contact.gap)) {
            Some((traced, passing)) => Some((traced, Some(passing))),
            None => Some((*traces.first()?, None)),
        }
    }
}

impl LoggedShot {
    /// As far as `shot` itself tells.
    pub(crate) fn of(shot: &Shot, unit: f32, shooter: Who) -> LoggedShot {
        let mut logged = LoggedShot::by(shooter);
        let (reach, direction) = match &shot.form {
            Form::Traces { directions, range, radius } => {
                logged.pellets = directions.len() as u32;
                let reach = if *radius > 0.0 { *range } else { f32::INFINITY };
                (reach, directions.first().copied().unwrap_or_default())
            }
            Form::Overlap(shape) => {
                let (centre, radius) = shape.bounding_sphere();
                (Trace::between([0.0; 3], centre).range + radius, centre)
            }
        };
        let is_blow = reach * unit <= BLOW_REACH;
        logged.attack = if is_blow { Attack::Blow } else { Attack::Bullet };
        let unnamed = if is_blow { "melee" } else { "weapon" };
        logged.weapon = shot.weapon.as_deref().unwrap_or(unnamed).into();
        logged.set_path(&Trace::ray(shot.origin.unwrap_or_default(), direction, 0.0), 0.0, unit);
        logged
    }

    pub(crate) fn by(shooter: Who) -> LoggedShot {
        let shooter = if let Who::Player(number) = shooter { number } else { u32::MAX };
        LoggedShot { shooter, weapon: "weapon".into(), pellets: 1, ..LoggedShot::default() }
    }

    /// Marks it as refused. `why` is a clause, such as "the weapon was empty".
    pub fn refuse(&mut self, why: impl ToString) {
        self.outcome = LoggedOutcome::Refused;
        self.refusal = Some(why.to_string());
    }

    pub(super) fn set_path(&mut self, trace: &Trace, length: f32, unit: f32) {
        self.origin = trace.origin.map(|axis| rounded(axis * unit));
        // A millimetre at a kilometre.
        self.direction = trace.direction.map(|axis| rounded(axis * 1000.0) / 1000.0);
        self.radius = rounded(trace.radius * unit);
        self.length = rounded(length * unit);
    }
}

impl LoggedView {
    pub(super) fn of(view: ShotView, now: Tick) -> LoggedView {
        LoggedView {
            rewind: age(view.time, now),
            claimed: age(view.claimed_time, now),
            eye: age(view.own_time, now),
            clamped: view.clamped.map(|fault| fault_code(fault).into()),
        }
    }
}

/// In ticks, with no more digits than it takes to tell two moments apart.
fn age(time: Moment, now: Tick) -> f64 {
    (Moment::from(now).since(time) * 1e4).round() / 1e4
}

impl<K: Copy + Ord, S: Scene> Passing<K, S> {
    pub(super) fn target(
        &self,
        scene: &S,
        now: Tick,
        targets: &impl Targets<K, S::Sample>,
    ) -> Target {
        let key = self.contact.target;
        Target {
            who: scene.target_name(&self.posed.sample).map_or_else(|| targets.who(key), Who::Other),
            pass: self.pass(scene),
            distance: rounded(self.contact.distance * scene.metres_per_unit()),
            before: self.posed.before,
            after: self.posed.after,
            age: age(self.posed.time, now),
            rewound: pose(scene, &self.posed.sample),
            present: targets.present(key).map(|sample| pose(scene, &sample)),
            ..Target::default()
        }
    }

    pub(super) fn is_cut_off(&self, scene: &S, own_time: Moment) -> bool {
        scene.is_cut_off(&self.posed.sample, self.contact.point, own_time)
    }

    fn pass(&self, scene: &S) -> Pass {
        // A label cannot be compared, and several hitboxes may share one.
        let name = scene.bone_name(self.contact.label);
        let centre = self.contact.point.map(|axis| axis * scene.metres_per_unit());
        let named =
            hitboxes(scene, &self.posed.sample).enumerate().filter(|(_, it)| it.label == name);
        let gaps = named.map(|(at, it)| (at, it.shape.gap(&Shape::Sphere { centre, radius: 0.0 })));
        let bone = gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(MAX_HITBOXES, |(at, _)| at);
        let gap_mm =
            if self.enters { 0 } else { gap_mm(self.contact.gap * scene.metres_per_unit()) };
        Pass { bone, gap_mm }
    }
}

/// A miss, however narrow, is at least a millimetre.
pub(super) fn gap_mm(metres: f32) -> u32 {
    ((metres * 1000.0).round() as u32).max(1)
}

impl Target {
    /// Whether the level lies between `origin`, in the game's units, and the bone as it is now.
    pub(super) fn is_hidden(&self, scene: &impl Scene, origin: [f32; 3], own_time: Moment) -> bool {
        let bone = self.present.as_ref().and_then(|pose| pose.hitboxes().nth(self.pass.bone));
        bone.filter(|it| it.label == self.bone(self.pass)).is_some_and(|bone| {
            let centre = bone.shape.bounding_sphere().0.map(|axis| axis / scene.metres_per_unit());
            let line = Trace::between(origin, centre);
            scene.level(&line, own_time).is_some_and(|wall| wall < line.range)
        })
    }
}

/// With their names, in metres.
pub(super) fn hitboxes<S: Scene>(
    scene: &S,
    sample: &S::Sample,
) -> impl Iterator<Item = Hitbox<String>> {
    let mut all = Vec::new();
    scene.pose(sample, &mut all);
    let unit = scene.metres_per_unit();
    let scaled = move |point: [f32; 3]| point.map(|axis| axis * unit);
    all.into_iter().take(MAX_HITBOXES).map(move |Hitbox { label, shape }| {
        let shape = match shape {
            Shape::Sphere { centre, radius } => {
                Shape::Sphere { centre: scaled(centre), radius: radius * unit }
            }
            Shape::Capsule { a, b, radius } => {
                Shape::Capsule { a: scaled(a), b: scaled(b), radius: radius * unit }
            }
            Shape::Box { centre, half_extents, rotation } => {
                Shape::Box { centre: scaled(centre), half_extents: scaled(half_extents), rotation }
            }
        };
        Hitbox { label: scene.bone_name(label), shape }
    })
}

fn pose<S: Scene>(scene: &S, sample: &S::Sample) -> Pose {
    let (centre, _) = scene.bounds(sample).bounding_sphere();
    Pose::new(centre.map(|axis| axis * scene.metres_per_unit()), hitboxes(scene, sample))
}
