//! The judge: what it remembers from tick to tick, and its two calls.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::candidates::{Candidates, Context};
use super::eyes::EyeHistory;
use super::projectile::{Landing, Projectile};
use super::scene::Scene;
use super::shot::{Form, Shot, ShotView};
use super::trace::Trace;
use super::verdict::{Contact, Outcome, Posed, Refusal, Verdict};
use crate::{Between, BroadPhase, Moment, Tick, TickRate};

/// Judges shots, with no server. It knows where targets and eyes have recently been, by a key `K`
/// of yours. You keep each target's samples, in a [`History`](crate::History).
///
/// Each tick: [`record_eye`](Self::record_eye) for each move, [`record`](Self::record) for each
/// target, [`judge`](Self::judge) and [`fly`](Self::fly), then [`expire`](Self::expire). The same
/// calls give the same verdicts on any machine, so a recording can be judged again.
/// `examples/own_bones.rs` shows one at work.
pub struct Judge<K> {
    broad_phase: BroadPhase<K>,
    eyes: BTreeMap<K, EyeHistory>,
    pub(crate) rate: TickRate,
    history_ticks: u32,
}

impl<K: Copy + Ord> Judge<K> {
    /// One that remembers [`Server::history_ticks`](crate::Server::history_ticks) of the past.
    pub fn new(rate: TickRate, history_ticks: u32) -> Self {
        let broad_phase = BroadPhase::new(history_ticks);
        Judge { broad_phase, eyes: BTreeMap::new(), rate, history_ticks }
    }

    /// Notes where a target is in `tick`. Call it every tick, even for one that stands still.
    pub fn record<S: Scene>(&mut self, scene: &S, tick: Tick, target: K, sample: &S::Sample) {
        let [min, max] = scene.extent(sample);
        self.broad_phase.record(tick, target, min, max);
    }

    /// Says that the target's next record is a teleport. This only saves work: without it, the
    /// target is a candidate for any shot through the space between.
    pub fn teleport(&mut self, target: K) {
        self.broad_phase.teleport(target);
    }

    /// Notes a shooter's eye before and after its move for `tick`.
    pub fn record_eye(&mut self, shooter: K, tick: Tick, eyes: [[f32; 3]; 2]) {
        self.eyes.entry(shooter).or_default().record(tick, eyes, self.rate);
    }

    /// A shooter's eye at a view's `own_time`, which is where its shots start.
    pub fn eye(&self, shooter: K, own_time: Moment) -> Option<[f32; 3]> {
        self.eyes.get(&shooter)?.at(own_time)
    }

    /// Forgets whatever was last recorded too long ago for a shot to meet.
    pub fn expire(&mut self, tick: Tick) {
        self.broad_phase.expire(tick);
        // Twice as long as for targets, since a player's moves may lag the tick by seconds.
        let horizon = tick - self.history_ticks.saturating_mul(2);
        self.eyes.retain(|_, eyes| eyes.newest_move().is_some_and(|last| last.is_after(horizon)));
    }

    /// Judges one shot. `rewind` gives the two samples of a target that the shooter drew at a time,
    /// or `None` if it drew none: normally [`History::among`](crate::History::among) the
    /// [`Server::ticks_seen`](crate::Server::ticks_seen).
    pub fn judge<S: Scene, B: Borrow<S::Sample>>(
        &self,
        scene: &S,
        shooter: K,
        view: impl Into<ShotView>,
        shot: &Shot,
        rewind: impl FnMut(K, Moment) -> Option<Between<B>>,
    ) -> Verdict<K, S::Label, S::Sample> {
        let view = view.into();
        let Some(origin) = shot.origin.or_else(|| self.eye(shooter, view.own_time)) else {
            return Verdict::refused(Refusal::NoEye);
        };
        let context = self.context(scene, shooter, view.time, view.own_time);
        let mut candidates = Candidates::new(context, rewind);
        let mut traces = SmallVec::new();
        match &shot.form {
            Form::Traces { directions, range, radius } => {
                for &direction in directions {
                    let trace = Trace::ray(origin, direction, *range).with_radius(*radius);
                    if !trace.is_finite() {
                        return Verdict::refused(Refusal::Aim);
                    }
                    traces.push(candidates.trace(trace, shot.misses_within));
                }
            }
            Form::Overlap(shape) => {
                let shape = shape.moved(origin);
                if !shape.extent().as_flattened().iter().all(|number| number.is_finite()) {
                    return Verdict::refused(Refusal::Aim);
                }
                traces = candidates.overlap(origin, shape, shot.misses_within);
            }
        }
        let metres_per_unit = scene.metres_per_unit();
        Verdict { view: Ok(view), traces, posed: candidates.posed, metres_per_unit }
    }

    /// Flies a projectile on to `until`, and says how it landed if it did. Drop it then.
    ///
    /// For the catch-up, have `rewind` give the samples of the shooter's view
    /// [at that time](crate::CheckedView::later). In later ticks the projectile is in the present,
    /// which no client has drawn yet, so give those [`around`](crate::History::around) the time.
    pub fn fly<S: Scene, B: Borrow<S::Sample>>(
        &self,
        scene: &S,
        projectile: &mut Projectile<K, S::Label, S::Sample>,
        until: Moment,
        mut rewind: impl FnMut(K, Moment) -> Option<Between<B>>,
    ) -> Option<Landing<K, S::Label, S::Sample>> {
        if !projectile.can_fly() {
            return Some(Landing {
                outcome: Outcome::Refused(Refusal::Aim),
                posed: None,
                is_on_level: false,
                point: projectile.path.origin,
                distance: 0.0,
                time: until,
                own_time: until,
                metres_per_unit: scene.metres_per_unit(),
            });
        }
        projectile.has_just_passed = false;
        while let Some(step) = projectile.next_step(until, self.rate) {
            let context = self.context(scene, projectile.shooter, step.time, step.own_time);
            let mut candidates = Candidates::new(context, &mut rewind);
            let traced = candidates.trace(step.trace, 0.0);
            let hit = traced.outcome.hit();
            let stop = hit.map(|hit| hit.distance).or(traced.level);
            let stretch = Trace { range: stop.unwrap_or(step.trace.range), ..step.trace };
            let flown = |along: f32| step.flown + along * step.scale;

            // Only something nearer than the nearest miss so far is of interest.
            let within =
                projectile.nearest.as_ref().map_or(projectile.misses_within, |it| it.0.gap);
            if let Some(contact) = hit.or_else(|| candidates.nearest_to_trace(&stretch, within)) {
                let posed = take_posed(&mut candidates.posed, contact.target);
                let contact = Contact { distance: flown(contact.distance), ..contact };
                projectile.nearest = posed.map(|posed| (contact, posed));
                projectile.is_closing = true;
                projectile.has_target_gone = false;
            } else if std::mem::take(&mut projectile.is_closing)
                && let Some((_, posed)) = &projectile.nearest
            {
                projectile.has_target_gone = candidates.has_gone(posed);
                projectile.has_just_passed = true;
            }
            if stop.is_some() || step.is_last {
                let (contact, posed) = projectile.nearest.take().unzip();
                return Some(Landing {
                    outcome: hit.and(contact).map_or(Outcome::Missed(contact), Outcome::Hit),
                    posed,
                    is_on_level: hit.is_none() && traced.level.is_some(),
                    point: stretch.at(stretch.range),
                    distance: flown(stretch.range),
                    time: step.time,
                    own_time: step.own_time,
                    metres_per_unit: scene.metres_per_unit(),
                });
            }
        }
        None
    }

    fn context<'a, S>(
        &'a self,
        scene: &'a S,
        shooter: K,
        time: Moment,
        own_time: Moment,
    ) -> Context<'a, K, S> {
        Context { broad_phase: &self.broad_phase, scene, shooter, time, own_time, rate: self.rate }
    }
}

fn take_posed<K: PartialEq, T>(
    posed: &mut SmallVec<[Posed<K, T>; 2]>,
    target: K,
) -> Option<Posed<K, T>> {
    let at = posed.iter().position(|posed| posed.target == target)?;
    Some(posed.swap_remove(at))
}
