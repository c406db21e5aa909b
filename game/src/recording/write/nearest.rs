//! Whom a shot was about: the character that it hit, or came nearest to.

use hindsight_net::Moment;
use hindsight_net::shots::{self, Contact, Outcome, Posed, ShotView};

use crate::math::Ray;
use crate::player::{Body, PlayerId};
use crate::recording::format::Pass;
use crate::sim::ssr::{Rewind, Ssr};
use crate::sim::{Candidate, Characters};

/// Someone behind a wall must be this much nearer the ray than someone in the open, to be the one
/// that the shot is taken to be about.
const HIDDEN_PENALTY: f32 = 0.5;

/// How a shot with nothing in its way passes one character. In metres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Approach {
    pub candidate: Candidate,
    pub bone: usize,
    /// 0 if the shot enters.
    pub gap: f32,
    pub distance: f32,
}

impl Approach {
    pub fn new(
        contact: &Contact<PlayerId, usize>,
        posed: &Posed<PlayerId, Body>,
        is_hit: bool,
    ) -> Approach {
        let gap = if is_hit { 0.0 } else { contact.gap.max(f32::MIN_POSITIVE) };
        Approach { candidate: posed.into(), bone: contact.label, gap, distance: contact.distance }
    }

    /// A miss, however narrow, is stored as at least a millimetre.
    pub fn pass(&self) -> Pass {
        let gap_mm = ((self.gap * 1000.0).round() as u32).max((self.gap > 0.0).into());
        Pass { bone: self.bone as u8, gap_mm }
    }
}

/// One ray or sphere, to ask the judge about again with the level taken away.
#[derive(Clone, Copy)]
pub(super) struct Query {
    pub shooter: PlayerId,
    pub view: ShotView,
    pub ray: Ray,
    pub range: f32,
    pub radius: f32,
    /// Nobody is named who is further from it than this.
    pub within: f32,
}

/// Gives the samples of a character at a time, or `None` to leave that character out.
pub(super) type Samples<'a> =
    dyn for<'s> Fn(PlayerId, &'s Ssr, Moment) -> Option<hindsight_net::Between<&'s Body>> + 'a;

impl Query {
    pub fn nearest(&self, rewind: &Rewind, samples: &Samples) -> Option<Approach> {
        let shot = shots::Shot::sphere(self.ray.direction.into(), self.range, self.radius)
            .from(self.ray.origin.into())
            .measuring_misses_within(self.within);
        let scene = Characters::new(&rewind.setup);
        let verdict = rewind.judge.judge(&scene, self.shooter, self.view, &shot, |target, time| {
            samples(target, rewind.ssr(target)?, time)
        });
        let (Outcome::Hit(contact) | Outcome::Missed(Some(contact))) = verdict.outcome() else {
            return None;
        };
        let posed = verdict.posed().iter().find(|posed| posed.target == contact.target)?;
        Some(Approach::new(&contact, posed, verdict.outcome().hit().is_some()))
    }

    /// The same for a shot that was stopped at `wall`, preferring someone on its near side.
    pub fn nearest_before(
        &self,
        wall: Option<f32>,
        rewind: &Rewind,
        samples: &Samples,
    ) -> Option<Approach> {
        let nearest = self.nearest(rewind, samples)?;
        let Some(wall) = wall.filter(|&wall| wall < nearest.distance) else { return Some(nearest) };
        let before_the_wall = Query { range: wall, within: nearest.gap + HIDDEN_PENALTY, ..*self };
        // What is nearest to the very end of the shortened ray lies beyond it.
        let in_the_open =
            before_the_wall.nearest(rewind, samples).filter(|it| it.distance < wall - 0.01);
        in_the_open.or(Some(nearest))
    }
}
