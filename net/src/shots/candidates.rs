//! The targets of one shot. Each is rewound only if the broad phase offers it, and posed only if
//! the shot meets its bounds, once for all pellets.

use std::borrow::Borrow;
use std::ops::Range;

use smallvec::SmallVec;

use super::scene::Scene;
use super::shape::{Approach, Hitbox, Shape};
use super::trace::Trace;
use super::vector::Vector;
use super::verdict::{Contact, Outcome, Posed, Traced};
use crate::{Between, BroadPhase, Moment, TickRate};

/// The search for the nearest miss starts this wide, and widens fourfold until it finds someone.
const FIRST_MARGIN: f32 = 2.0;
const MAX_MARGIN: f32 = 1e4;
/// A hitbox that touches a wall is not hidden by it.
const WALL_TOLERANCE: f32 = 1e-3;
/// Room for a humanoid's hitboxes, so that posing one allocates once.
const USUAL_HITBOXES: usize = 24;

/// What stays the same while one shot is judged.
pub(super) struct Context<'a, K, S> {
    pub broad_phase: &'a BroadPhase<K>,
    pub scene: &'a S,
    pub shooter: K,
    pub time: Moment,
    pub own_time: Moment,
    pub rate: TickRate,
}

pub(super) struct Candidates<'a, K, S: Scene, R> {
    context: Context<'a, K, S>,
    rewind: R,
    pub posed: SmallVec<[Posed<K, S::Sample>; 2]>,
    /// For each of `posed`, its part of `hitboxes`.
    spans: SmallVec<[Range<usize>; 2]>,
    hitboxes: Vec<Hitbox<S::Label>>,
}

impl<'a, K, S, R, B> Candidates<'a, K, S, R>
where
    K: Copy + Ord,
    S: Scene,
    R: FnMut(K, Moment) -> Option<Between<B>>,
    B: Borrow<S::Sample>,
{
    pub fn new(context: Context<'a, K, S>, rewind: R) -> Self {
        let hitboxes = Vec::new();
        Candidates { context, rewind, posed: SmallVec::new(), spans: SmallVec::new(), hitboxes }
    }

    /// Follows one ray or sphere as far as the level lets it go.
    pub fn trace(&mut self, trace: Trace, misses_within: f32) -> Traced<K, S::Label> {
        let level = self.level(&trace);
        let flown = Trace { range: level.unwrap_or(trace.range), ..trace };
        let outcome = match self.first_hit(&flown) {
            Some(hit)
                if trace.radius > 0.0 && self.is_hidden(trace.at(hit.distance), hit.point) =>
            {
                Outcome::Blocked(hit)
            }
            Some(hit) => Outcome::Hit(hit),
            None if misses_within > 0.0 => match level.and_then(|_| self.first_hit(&trace)) {
                Some(behind_cover) => Outcome::Blocked(behind_cover),
                None => Outcome::Missed(self.nearest_to_trace(&flown, misses_within)),
            },
            None => Outcome::Missed(None),
        };
        Traced { trace, level, outcome }
    }

    /// One entry for each target that `shape` touches, nearest to `origin` first.
    pub fn overlap(
        &mut self,
        origin: [f32; 3],
        shape: Shape,
        misses_within: f32,
    ) -> SmallVec<[Traced<K, S::Label>; 1]> {
        let mut traces = SmallVec::<[Traced<K, S::Label>; 1]>::new();
        for (_, target) in self.near(&shape, 0.0) {
            let Some(span) = self.pose_if(target, |_| true) else { continue };
            let touched = self.hitboxes[span].iter().filter_map(|hitbox| {
                let approach = hitbox.shape.approach(&shape);
                let trace = Trace::between(origin, approach.point);
                let Hitbox { label, .. } = *hitbox;
                let contact = Contact {
                    target,
                    label,
                    distance: trace.range,
                    point: approach.point,
                    gap: 0.0,
                };
                (approach.gap <= 0.0 && !self.is_cut_off(target, approach.point)).then_some((
                    approach.gap,
                    trace,
                    contact,
                ))
            });
            let mut touched: SmallVec<[_; 4]> = touched.collect();
            // The deepest hitbox that is in the open is the one that is hit.
            touched.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut judged = touched.iter().map(|&(_, trace, contact)| {
                let level = self.level(&trace).filter(|wall| wall + WALL_TOLERANCE < trace.range);
                let outcome =
                    if level.is_some() { Outcome::Blocked(contact) } else { Outcome::Hit(contact) };
                Traced { trace, level, outcome }
            });
            traces.extend(judged.clone().find(|it| it.level.is_none()).or_else(|| judged.next()));
        }
        traces.sort_by(|a, b| a.trace.range.total_cmp(&b.trace.range));
        if traces.is_empty() {
            let nearest = self.nearest(&shape, misses_within, |_, approach| {
                Some(Trace::between(origin, approach.point).range)
            });
            let trace = Trace::between(origin, nearest.map_or(origin, |nearest| nearest.point));
            traces.push(Traced { trace, level: None, outcome: Outcome::Missed(nearest) });
        }
        traces
    }

    /// The hitbox that a trace which hit nothing came nearest to. One that it came no nearer to
    /// than it started was not shot at.
    pub fn nearest_to_trace(&mut self, trace: &Trace, within: f32) -> Option<Contact<K, S::Label>> {
        let start = Shape::of_trace(&Trace { range: 0.0, ..*trace });
        self.nearest(&Shape::of_trace(trace), within, |hitbox, approach| {
            // The nearest point cannot tell: along a parallel face, many are equally near.
            let has_come_nearer = approach.gap < hitbox.gap(&start);
            let flown = (Vector::from(approach.from) - trace.origin.into()).length() as f32;
            has_come_nearer.then_some(flown)
        })
    }

    /// Whether a target that was posed a moment ago has lost its hitboxes since, or has jumped away.
    pub fn has_gone(&mut self, earlier: &Posed<K, S::Sample>) -> bool {
        let bounds_then = self.context.scene.bounds(&earlier.sample);
        let bounds_now =
            self.rewound(earlier.target).map(|it| self.context.scene.bounds(&it.sample));
        bounds_now.is_none_or(|bounds| bounds.gap(&bounds_then) > 0.0)
            || self.pose_if(earlier.target, |_| true).is_none()
    }

    fn level(&self, trace: &Trace) -> Option<f32> {
        let stop = self.context.scene.level(trace, self.context.own_time);
        stop.filter(|&distance| distance <= trace.range).map(|distance| distance.max(0.0))
    }

    fn is_hidden(&self, from: [f32; 3], point: [f32; 3]) -> bool {
        let line = Trace::between(from, point);
        self.level(&line).is_some_and(|wall| wall + WALL_TOLERANCE < line.range)
    }

    fn first_hit(&mut self, trace: &Trace) -> Option<Contact<K, S::Label>> {
        let broad_phase = self.context.broad_phase;
        let mut first: Option<(f32, K, usize)> = None;
        let mut try_target = |target| {
            let span = self.pose_if(target, |bounds| bounds.cast(trace).is_some())?;
            let hits = span.filter_map(|at| Some((self.hitboxes[at].shape.cast(trace)?, at)));
            let hits = hits.filter(|&(distance, at)| {
                !self.is_cut_off(target, touched_point(&self.hitboxes[at].shape, trace, distance))
            });
            let (distance, at) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
            // A tie goes to the lesser key, so the order of the search never shows.
            if first.is_none_or(|(nearest, other, _)| (distance, target) < (nearest, other)) {
                first = Some((distance, target, at));
            }
            Some(distance)
        };
        if trace.radius == 0.0 {
            broad_phase.cast(trace.origin, trace.direction, trace.range, try_target);
        } else {
            for target in
                broad_phase.sweep(trace.origin, trace.direction, trace.range, trace.radius)
            {
                try_target(target);
            }
        }
        let (distance, target, at) = first?;
        let Hitbox { label, shape } = self.hitboxes[at];
        let point = touched_point(&shape, trace, distance);
        Some(Contact { target, label, distance, point, gap: 0.0 })
    }

    #[inline]
    fn is_cut_off(&self, target: K, point: [f32; 3]) -> bool {
        let Context { scene, own_time, .. } = self.context;
        let mut posed = self.posed.iter().filter(|posed| posed.target == target);
        posed.any(|posed| scene.is_cut_off(&posed.sample, point, own_time))
    }

    /// `distance` gets a hitbox and where `shape` comes nearest to it, and says how far the shot had
    /// gone there, or that the hitbox does not count.
    fn nearest(
        &mut self,
        shape: &Shape,
        within: f32,
        distance: impl Fn(&Shape, &Approach) -> Option<f32>,
    ) -> Option<Contact<K, S::Label>> {
        let within = within.min(MAX_MARGIN);
        let mut margin = within.min(FIRST_MARGIN);
        let mut best: Option<Contact<K, S::Label>> = None;
        while margin > 0.0 {
            for (least_gap, target) in self.near(shape, margin) {
                if best.is_some_and(|best| best.gap <= least_gap) {
                    break;
                }
                for at in self.pose_if(target, |_| true).unwrap_or_default() {
                    let Hitbox { label, shape: hitbox } = self.hitboxes[at];
                    let approach = hitbox.approach(shape);
                    if approach.gap < best.map_or(within, |best| best.gap)
                        && let Some(distance) = distance(&hitbox, &approach)
                    {
                        let gap = approach.gap.max(0.0);
                        best =
                            Some(Contact { target, label, distance, point: approach.point, gap });
                    }
                }
            }
            if margin >= within || best.is_some_and(|best| best.gap <= margin) {
                break;
            }
            margin = (margin * 4.0).min(within);
        }
        best
    }

    /// The targets whose bounds come within `margin` of `shape`, each with that gap, nearest first.
    fn near(&mut self, shape: &Shape, margin: f32) -> SmallVec<[(f32, K); 8]> {
        let path = match *shape {
            Shape::Capsule { a, b, radius } => Trace::between(a, b).with_radius(radius),
            _ => {
                let (centre, radius) = shape.bounding_sphere();
                Trace::between(centre, centre).with_radius(radius)
            }
        };
        let broad_phase = self.context.broad_phase;
        let offered =
            broad_phase.sweep(path.origin, path.direction, path.range, path.radius + margin);
        let gaps = offered.into_iter().filter_map(|target| {
            let sample = self.rewound(target)?.sample;
            let gap = self.context.scene.bounds(&sample).gap(shape);
            (gap <= margin).then_some((gap, target))
        });
        let mut gaps: SmallVec<[_; 8]> = gaps.collect();
        gaps.sort_by(|a, b| a.0.total_cmp(&b.0));
        gaps
    }

    #[inline]
    fn rewound(&mut self, target: K) -> Option<Posed<K, S::Sample>> {
        let Context { scene, shooter, time, own_time, rate, .. } = self.context;
        if target == shooter {
            return None;
        }
        let samples = (self.rewind)(target, time)?;
        let sample = scene.blend(&samples.borrowed(), own_time, rate);
        let after = samples.after.as_ref().map(|after| after.tick);
        Some(Posed { target, time, before: samples.before.tick, after, sample })
    }

    /// Where the target's hitboxes are in `hitboxes`, if it has any and its bounds pass `is_met`.
    fn pose_if(&mut self, target: K, is_met: impl Fn(&Shape) -> bool) -> Option<Range<usize>> {
        if let Some(at) = self.posed.iter().position(|posed| posed.target == target) {
            return Some(self.spans[at].clone());
        }
        let rewound = self.rewound(target)?;
        let bounds = Some(self.context.scene.bounds(&rewound.sample)).filter(is_met)?;
        let start = self.hitboxes.len();
        self.hitboxes.reserve(USUAL_HITBOXES);
        self.context.scene.pose(&rewound.sample, &mut self.hitboxes);
        let span = Some(start..self.hitboxes.len()).filter(|span| !span.is_empty())?;
        if cfg!(debug_assertions) {
            warn_if_outside(&self.hitboxes[span.clone()], &bounds);
        }
        self.posed.push(rewound);
        self.spans.push(span.clone());
        Some(span)
    }
}

/// Where a trace that has gone `distance` touches `shape`.
#[inline]
fn touched_point(shape: &Shape, trace: &Trace, distance: f32) -> [f32; 3] {
    let centre = trace.at(distance);
    if trace.radius > 0.0 {
        shape.approach(&Shape::Sphere { centre, radius: 0.0 }).point
    } else {
        centre
    }
}

/// Bounds that are too small show only as shots that sometimes miss, so a debug build looks for them.
fn warn_if_outside<L>(hitboxes: &[Hitbox<L>], bounds: &Shape) {
    const ROUNDING: f32 = 0.01;
    let [min, max] = bounds.extent();
    let is_outside = |hitbox: &Hitbox<L>| {
        let [least, most] = hitbox.shape.extent();
        (0..3).any(|axis| least[axis] < min[axis] - ROUNDING || most[axis] > max[axis] + ROUNDING)
    };
    if let Some(hitbox) = hitboxes.iter().find(|hitbox| is_outside(hitbox)) {
        let shape = hitbox.shape;
        tracing::warn!("shots may miss {shape:?}, which is outside its Scene::bounds, {bounds:?}");
    }
}
