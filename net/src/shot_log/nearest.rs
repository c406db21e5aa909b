//! Whom a shot was about. The server does not know whom a player meant to hit, so it asks the judge
//! again, with the level taken away, who came nearest.

use crate::shots::{
    Contact, Hitbox, Judge, Outcome, Posed, Scene, Shape, Shot, ShotView, Trace, Verdict,
};
use crate::{Between, Moment, TickRate};

/// In metres. Someone behind a wall must be this much nearer the path than someone in the open, to be
/// the one that the shot is taken to be about.
const HIDDEN_PENALTY: f32 = 0.5;
/// In metres. What is nearest to the very end of a shortened path lies beyond it.
const END_OF_PATH: f32 = 0.01;

/// How a path passes one target, in the game's units.
pub(super) struct Passing<K, S: Scene> {
    pub contact: Contact<K, S::Label>,
    pub posed: Posed<K, S::Sample>,
    pub enters: bool,
}

impl<K: Copy + Ord, S: Scene> Passing<K, S> {
    /// That of one of `verdict`'s outcomes.
    pub fn of(
        outcome: Outcome<K, S::Label>,
        verdict: &Verdict<K, S::Label, S::Sample>,
    ) -> Option<Self> {
        let (contact, enters) = match outcome {
            Outcome::Hit(contact) | Outcome::Blocked(contact) => (contact, true),
            Outcome::Missed(nearest) => (nearest?, false),
            Outcome::Refused(_) => return None,
        };
        let posed = verdict.posed().iter().find(|posed| posed.target == contact.target)?.clone();
        Some(Passing { contact, posed, enters })
    }
}

pub(super) struct Query<'a, K, S> {
    pub judge: &'a Judge<K>,
    pub scene: &'a S,
    pub shooter: K,
    pub view: ShotView,
}

impl<K: Copy + Ord, S: Scene> Query<'_, K, S> {
    /// Nobody is named who is further from `trace` than `within`.
    pub fn nearest(
        &self,
        trace: Trace,
        within: f32,
        rewind: impl FnMut(K, Moment) -> Option<Between<S::Sample>>,
    ) -> Option<Passing<K, S>> {
        let shot = Shot::sphere(trace.direction, trace.range, trace.radius)
            .from(trace.origin)
            .measuring_misses_within(within);
        let verdict =
            self.judge.judge(&WithoutLevel(self.scene), self.shooter, self.view, &shot, rewind);
        Passing::of(verdict.outcome(), &verdict)
    }

    /// The same for a trace that was stopped at `wall`, preferring someone on its near side.
    pub fn nearest_before(
        &self,
        wall: Option<f32>,
        trace: Trace,
        within: f32,
        rewind: impl Fn(K, Moment) -> Option<Between<S::Sample>>,
    ) -> Option<Passing<K, S>> {
        let nearest = self.nearest(trace, within, &rewind)?;
        let Some(wall) = wall.filter(|&wall| wall < nearest.contact.distance) else {
            return Some(nearest);
        };
        let unit = self.scene.metres_per_unit();
        let within = nearest.contact.gap + HIDDEN_PENALTY / unit;
        let in_the_open = self.nearest(Trace { range: wall, ..trace }, within, &rewind);
        in_the_open.filter(|it| it.contact.distance < wall - END_OF_PATH / unit).or(Some(nearest))
    }
}

struct WithoutLevel<'a, S>(&'a S);

impl<S: Scene> Scene for WithoutLevel<'_, S> {
    type Sample = S::Sample;
    type Label = S::Label;

    fn bounds(&self, sample: &S::Sample) -> Shape {
        self.0.bounds(sample)
    }

    fn pose(&self, sample: &S::Sample, hitboxes: &mut Vec<Hitbox<S::Label>>) {
        self.0.pose(sample, hitboxes);
    }

    fn blend(&self, samples: &Between<&S::Sample>, own_time: Moment, rate: TickRate) -> S::Sample {
        self.0.blend(samples, own_time, rate)
    }
}
