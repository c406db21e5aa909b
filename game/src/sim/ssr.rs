//! Server-side rewind: the server-only record of each character, and the trace against it.
//!
//! Nothing here is replicated, and a rewind only reads: the live world is never moved.

use std::collections::VecDeque;
use std::time::Duration;

use hindsight_engine::{Resources, World};
use hindsight_net::{Between, BroadPhase, History, Interpolate, Moment, Tick, TickRate};
use smallvec::SmallVec;

use super::{Candidate, Hit, Journal, Life, Player, Roster, Setup};
use crate::character::first_hit;
use crate::math::{Capsule, Ray, Vec3};
use crate::player::{Body, PlayerId, PlayerState};

/// As far back as a checked view's `own_time` reaches, with a tick to spare.
const EYE_MEMORY: Duration = Duration::from_millis(350);
/// The furthest that a client extrapolates.
const EXTRAPOLATION_SECONDS: f32 = 0.25;

pub struct Ssr {
    /// The body as clients were sent it, quantised, with its time.
    pub history: History<Body>,
    /// This tick's body, which is what clients are sent.
    pub body: Body,
    /// The unquantised eye at the start and the end of each recent move, oldest first.
    eyes: VecDeque<(Tick, [Vec3; 2])>,
}

impl Ssr {
    pub(super) fn new(history_ticks: u32) -> Ssr {
        Ssr { history: History::new(history_ticks), body: Body::default(), eyes: VecDeque::new() }
    }

    pub(super) fn record_eye(&mut self, tick: Tick, eyes: [Vec3; 2], rate: TickRate) {
        if self.eyes.len() > rate.ticks_covering(EYE_MEMORY) as usize {
            self.eyes.pop_front();
        }
        self.eyes.push_back((tick, eyes));
    }

    pub(super) fn eye_at(&self, time: Moment) -> Vec3 {
        match self.eyes.iter().find(|(tick, _)| tick.is_after(time.tick())) {
            Some((tick, [from, to])) if *tick == time.tick() + 1 => from.lerp(to, time.fraction()),
            Some((_, [from, _])) => *from,
            None => self.eyes.back().map_or(Vec3::zeros(), |(_, [_, to])| *to),
        }
    }
}

/// Where every character has recently been.
pub type Crowd = BroadPhase<PlayerId>;

/// Records each character's time, root and pose as one sample. `recorded` sees them first.
pub fn commit(
    world: &mut World,
    resources: &Resources,
    tick: Tick,
    recorded: impl Fn(Tick, Body) -> (Tick, Body),
) {
    let (setup, mut crowd) = (resources.get::<Setup>(), resources.get_mut::<Crowd>());
    let teleported = &resources.get::<Journal>().teleported;
    for (player, state, ssr) in world.query_mut::<(&Player, &PlayerState, &mut Ssr)>() {
        if teleported.contains(&player.id) {
            ssr.history.teleport();
            crowd.teleport(player.id);
        }
        ssr.body = Body::of(state, player.time, &setup.physics);
        let (time, body) = recorded(player.time, ssr.body);
        ssr.history.record(tick, time, body);
        let [min, max] = bounds(&body, &setup);
        crowd.record(tick, player.id, min.into(), max.into());
    }
    crowd.expire(tick);
}

/// Holds every hitbox that a client could draw from this sample.
fn bounds(body: &Body, setup: &Setup) -> [Vec3; 2] {
    let (root, ahead) = (body.stance.root, body.stance.extrapolate(EXTRAPOLATION_SECONDS).root);
    let mover =
        body.ride.and_then(|(mover, _)| setup.physics.level.movers().get(usize::from(mover)));
    let [least, most] = mover.map(|mover| mover.travel()).unwrap_or_default();
    let Capsule { a, b, radius } = setup.rig.reach();
    [
        root.inf(&ahead) + least + a.inf(&b).add_scalar(-radius),
        root.sup(&ahead) + most + a.sup(&b).add_scalar(radius),
    ]
}

/// A character as it was drawn from these samples; `None` if it was drawn dead.
pub fn rewind(
    player: PlayerId,
    samples: &Between<&Body>,
    movers_at: Moment,
    setup: &Setup,
) -> Option<Candidate> {
    let body = Body::drawn(samples, movers_at, &setup.physics);
    let (before, after) = (samples.before.tick, samples.after.as_ref().map(|after| after.tick));
    body.alive.then_some(Candidate { player, before, after, stance: body.stance })
}

/// A cheap test that is never wrong when it says yes: the ray misses whatever is drawn from these
/// samples. Most of the characters whose past a long shot crosses end here.
fn passes_wide(ray: &Ray, samples: &Between<&Body>, outline: &Capsule) -> bool {
    const ROUNDING: f32 = 0.05;
    let from = samples.before.value;
    let Some(to) = samples.after.as_ref().map(|after| after.value) else { return false };
    let carried = from.stance.velocity.norm() * EXTRAPOLATION_SECONDS;
    let strays = (to.stance.root - from.stance.root).norm().max(carried);
    let reach = (outline.b - outline.a).norm() / 2.0 + outline.radius + strays + ROUNDING;
    let middle = from.stance.root + (outline.a + outline.b) / 2.0 - ray.origin;
    from.ride.is_none() && to.ride.is_none() && middle.cross(&ray.direction).norm() > reach
}

/// One ray through the past.
pub struct Trace {
    pub shooter: PlayerId,
    pub ray: Ray,
    pub reach: f32,
    pub movers_at: Moment,
}

impl Trace {
    /// The first hitbox on the ray, and the characters that were posed to find it. `samples` picks
    /// the two samples of a character that the ray is to meet.
    pub fn run(
        &self,
        world: &World,
        resources: &Resources,
        samples: impl for<'h> Fn(PlayerId, &'h History<Body>) -> Option<Between<&'h Body>>,
    ) -> (Option<Hit>, SmallVec<[Candidate; 2]>) {
        let (setup, roster) = (resources.get::<Setup>(), resources.get::<Roster>());
        let (characters, outline) = (world.view::<(&Ssr, &Life)>(), setup.rig.reach());
        let (mut candidates, mut hits) = (SmallVec::new(), SmallVec::<[Hit; 2]>::new());
        let Ray { origin, direction } = self.ray;

        let nearest =
            resources.get::<Crowd>().cast(origin.into(), direction.into(), self.reach, |player| {
                let (ssr, life) =
                    characters.get(roster.entity(player).filter(|_| player != self.shooter)?)?;
                let samples = samples(player, &ssr.history)?;
                if passes_wide(&self.ray, &samples, &outline) {
                    return None;
                }
                let candidate = rewind(player, &samples, self.movers_at, &setup)?;
                outline
                    .moved(candidate.stance.root)
                    .cast(&self.ray)
                    .filter(|&distance| distance <= self.reach)?;
                candidates.push(candidate);
                let (bone, distance) =
                    first_hit(&setup.rig.pose(&candidate.stance), &self.ray, self.reach)?;
                let is_too_late = life.dead.is_some() || life.began.is_after(candidate.before);
                hits.push(Hit { player, bone, distance, is_too_late });
                Some(distance)
            });
        (
            nearest.and_then(|(player, _)| hits.into_iter().find(|hit| hit.player == player)),
            candidates,
        )
    }
}
