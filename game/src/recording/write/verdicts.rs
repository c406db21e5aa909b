//! Writes down each shot's verdict, with all that it will take to explain it.

use std::collections::BTreeMap;

use hindsight_engine::{Resources, World};
use hindsight_net::{Moment, Tick};

use super::links;
use super::nearest::{Approach, bystanders, least_gap, nearest};
use crate::character::Stance;
use crate::math::{Ray, Vec3};
use crate::player::{PlayerId, PlayerState};
use crate::recording::format::{self, Obstacle, Outcome, Pose, Target};
use crate::recording::inputs::{stored_fault, stored_view};
use crate::replicated::Rocket;
use crate::sim::combat::{Flight, STEP_SECONDS};
use crate::sim::ssr::{self, Ssr};
use crate::sim::{Candidate, Journal, Player, Refusal, RocketEnd, Roster, Setup, Shot};
use crate::weapon::{Weapon, WeaponKind};

/// A ray that was stopped was only "blocked" if it would otherwise have passed this near someone.
const BLOCKED_WITHIN: f32 = 1.0;
/// A rocket that passes no nearer than this was about nobody.
const ROCKET_NOTICES_WITHIN: f32 = 5.0;

#[derive(Default)]
pub(super) struct ShotRecorder {
    shots: u32,
    /// By owner and move.
    rockets: BTreeMap<(PlayerId, u32), RocketRecord>,
}

struct RocketRecord {
    shot: format::Shot,
    launched_in: Tick,
    until: Moment,
    movers_at: Moment,
    /// The gap to the shot's target, which is whoever it has come nearest to so far.
    gap: f32,
}

/// The server, at the end of one tick.
struct Scene<'a> {
    world: &'a World,
    resources: &'a Resources,
    setup: &'a Setup,
    journal: &'a Journal,
    tick: Tick,
    elapsed: u32,
}

fn mm(metres: f32) -> u32 {
    (metres * 1000.0).round() as u32
}

impl ShotRecorder {
    /// The rockets that have not landed, with what they have passed so far.
    pub fn in_flight(&self) -> impl Iterator<Item = format::Shot> {
        self.rockets.values().map(|record| record.shot.clone())
    }

    pub fn observe(
        &mut self,
        world: &World,
        resources: &Resources,
        tick: Tick,
        elapsed: u32,
        shots: &mut Vec<format::Shot>,
    ) {
        let (setup, journal) = (&*resources.get::<Setup>(), &*resources.get::<Journal>());
        let scene = Scene { world, resources, setup, journal, tick, elapsed };
        for shot in &journal.shots {
            self.shots += 1;
            let mut stored =
                scene.fired(self.shots, shot.shooter, shot.tick, shot.weapon, &shot.ray);
            stored.view = Some(stored_view(shot.view, shot.tick));
            if Weapon::of(shot.weapon).projectile_speed.is_some() {
                let record = RocketRecord {
                    shot: stored.clone(),
                    launched_in: tick,
                    until: shot.view.time,
                    movers_at: shot.view.own_time,
                    gap: ROCKET_NOTICES_WITHIN,
                };
                self.rockets.insert((shot.shooter, shot.tick.0), record);
            } else {
                scene.judge(shot, &mut stored);
            }
            shots.push(stored);
        }
        for &(shooter, move_tick, refusal) in &journal.refused {
            self.shots += 1;
            shots.push(scene.refused(self.shots, shooter, move_tick, refusal));
        }
        for Flight { rocket, flown_until, .. } in &mut world.query::<&Flight>() {
            if let Some(record) = self.rockets.get_mut(&(rocket.owner, rocket.shot.0)) {
                scene.follow(rocket, record, *flown_until);
            }
        }
        for end in &journal.landed {
            let record = self.rockets.remove(&(end.rocket.owner, end.rocket.shot.0));
            shots.extend(record.map(|record| scene.land(end, record)));
        }
    }
}

impl Scene<'_> {
    fn fired(
        &self,
        number: u32,
        shooter: PlayerId,
        move_tick: Tick,
        weapon: WeaponKind,
        ray: &Ray,
    ) -> format::Shot {
        let link = links::stats(self.resources, shooter).unwrap_or_default().link;
        format::Shot {
            number,
            tick: self.elapsed,
            shooter: shooter.0,
            late: self.tick.since(move_tick),
            weapon: match weapon {
                WeaponKind::Rifle => format::Weapon::Rifle,
                WeaponKind::Launcher => format::Weapon::Launcher,
            },
            view: None,
            round_trip_ms: [link.rtt, link.rtt_deviation].map(|span| span.as_millis() as i32),
            origin_mm: ray.origin.map(|metres| (metres * 1000.0).round() as i32).into(),
            heading: format::Shot::heading_of(ray.direction.into()),
            length_mm: 0,
            outcome: Outcome::Flying,
            target: None,
            damage: Vec::new(),
        }
    }

    fn refused(&self, number: u32, shooter: PlayerId, tick: Tick, why: Refusal) -> format::Shot {
        let (time, state) = self.state(shooter).unwrap_or_default();
        let ray =
            Ray { origin: self.setup.physics.eye(&state, time), direction: state.aim.direction() };
        let outcome = Outcome::Refused(match why {
            Refusal::ShooterDead => format::Refusal::ShooterDead,
            Refusal::WeaponNotReady => format::Refusal::WeaponNotReady,
            Refusal::MoveVoided => format::Refusal::MoveVoided,
            Refusal::View(fault) => format::Refusal::View(stored_fault(fault)),
        });
        format::Shot { outcome, ..self.fired(number, shooter, tick, state.arms.weapon(), &ray) }
    }

    fn judge(&self, shot: &Shot, stored: &mut format::Shot) {
        let (ray, range, rig) = (&shot.ray, Weapon::of(shot.weapon).range, &*self.setup.rig);
        let rewound = |player| crate::server::rewound(self.world, self.resources, shot, player);
        let approach = match shot.hit {
            Some(hit) => rewound(hit.player).map(|it| Approach::of(it, ray, range, rig)),
            None => {
                let near = bystanders(self.world, &self.setup.physics, shot.shooter, ray, range);
                let near = near.into_iter().filter_map(rewound);
                nearest(shot.candidates.iter().copied().chain(near), ray, range, shot.wall, rig)
            }
        };
        let length = shot.hit.map(|hit| hit.distance).or(shot.wall).unwrap_or(range);
        stored.length_mm = mm(length);
        stored.outcome = match (shot.hit, shot.wall) {
            (Some(hit), _) => Outcome::Hit { is_too_late: hit.is_too_late },
            (None, None) => Outcome::Missed(None),
            (None, Some(wall)) => {
                stopped(self.obstacle(ray, range, shot.view.own_time), wall, approach)
            }
        };
        stored.target = approach.map(|approach| {
            let claimed = Some(shot.view.claimed_time).filter(|&time| time != shot.view.time);
            let as_claimed = claimed
                .filter(|time| time.since(self.tick) <= 0.0)
                .and_then(|time| self.at(approach.candidate.player, time, shot.view.own_time));
            let pass_as_claimed = as_claimed.map(|it| Approach::of(it, ray, range, rig).pass());
            Target { pass_as_claimed, ..self.target(&approach, self.tick) }
        });
        stored.damage = self.damage(shot.shooter, ray.origin);
        stored.damage.retain(|damage| shot.hit.is_some_and(|hit| hit.player.0 == damage.victim));
        // Two rounds that were caught up in one tick can leave from one point.
        let is_alike = |other: &&Shot| {
            let victim = |shot: &Shot| shot.hit.map(|hit| hit.player);
            (other.shooter, other.ray.origin, victim(other))
                == (shot.shooter, ray.origin, victim(shot))
        };
        let earlier =
            self.journal.shots.iter().filter(is_alike).position(|it| it.tick == shot.tick);
        stored.damage = stored.damage.get(earlier.unwrap_or(0)).copied().into_iter().collect();
    }

    /// Takes the very steps that the sim took, and notes whom the rocket passes.
    fn follow(&self, rocket: &Rocket, record: &mut RocketRecord, until: Moment) {
        let (physics, rig) = (&self.setup.physics, &*self.setup.rig);
        let step = STEP_SECONDS * f64::from(physics.rate.hz());
        let stretch = |from: Moment, to: Moment| {
            let [from, to] = [from, to].map(|time| rocket.distance_at(time, physics.rate));
            (Ray { origin: rocket.path.at(from), ..rocket.path }, from, (to - from).max(0.0))
        };
        let (ray, _, length) = stretch(record.until, until);
        let near = bystanders(self.world, physics, rocket.owner, &ray, length);
        while until.since(record.until) > 0.0 {
            let (middle, end) = (record.until.offset(step / 2.0), record.until.offset(step));
            let (ray, flown, length) = stretch(std::mem::replace(&mut record.until, end), end);
            record.shot.length_mm = mm(flown + length);
            if middle.since(record.movers_at) > 0.0 {
                record.movers_at = middle;
            }
            for candidate in near.iter().filter_map(|&it| self.at(it, middle, record.movers_at)) {
                if least_gap(&candidate.stance, &ray, length, rig) >= record.gap {
                    continue;
                }
                let mut approach = Approach::of(candidate, &ray, length, rig);
                approach.distance += flown;
                if approach.gap < record.gap && approach.distance > 0.0 {
                    record.gap = approach.gap;
                    record.shot.target = Some(self.target(&approach, record.launched_in));
                }
            }
        }
    }

    fn land(&self, end: &RocketEnd, mut record: RocketRecord) -> format::Shot {
        let (physics, rig, rocket) = (&self.setup.physics, &*self.setup.rig, &end.rocket);
        let length = end.hit.map_or((end.at - rocket.path.origin).norm(), |hit| hit.distance);
        let per_tick = rocket.distance_at(rocket.launched.offset(1.0), physics.rate);
        let landed = rocket.launched.offset(f64::from(length / per_tick));
        self.follow(rocket, &mut record, landed);

        let RocketRecord { mut shot, launched_in, movers_at, gap, .. } = record;
        let (range, mut approach) = (Weapon::LAUNCHER.range, None);
        let onward = Ray { origin: end.at, ..rocket.path };
        shot.outcome = if let Some(hit) = end.hit {
            let candidate = self.at(hit.player, landed, movers_at);
            let (bone, distance) = (hit.bone, hit.distance);
            approach = candidate.map(|candidate| Approach { candidate, bone, gap: 0.0, distance });
            Outcome::Hit { is_too_late: hit.is_too_late }
        } else if physics.level.cast_ray(&onward, 0.5, movers_at, physics.rate).is_some() {
            let near = bystanders(self.world, physics, rocket.owner, &rocket.path, range);
            let near = near.into_iter().filter_map(|player| self.at(player, landed, movers_at));
            approach = nearest(near, &rocket.path, range, None, rig)
                .filter(|ahead| ahead.distance > length && ahead.gap < gap.min(BLOCKED_WITHIN));
            stopped(self.obstacle(&onward, 0.5, movers_at), length, approach)
        } else {
            Outcome::Missed(None)
        };
        let target = approach.map(|approach| self.target(&approach, launched_in)).or(shot.target);
        format::Shot {
            length_mm: mm(length),
            target,
            damage: self.damage(rocket.owner, end.at),
            ..shot
        }
    }

    fn obstacle(&self, ray: &Ray, range: f32, movers_at: Moment) -> Obstacle {
        let physics = &self.setup.physics;
        let mover = physics.level.mover_met(ray, range, movers_at, physics.rate);
        mover.map_or(Obstacle::Level, |mover| Obstacle::Mover(mover as u8))
    }

    fn damage(&self, attacker: PlayerId, from: Vec3) -> Vec<format::Damage> {
        let all = self.journal.damage.iter();
        all.filter(|damage| damage.attacker == Some(attacker) && damage.from == from)
            .map(|it| format::Damage { victim: it.victim.0, dealt: it.dealt, killed: it.killed })
            .collect()
    }

    fn target(&self, approach: &Approach, fired_in: Tick) -> Target {
        let Candidate { player, before, after, stance } = approach.candidate;
        let present = self
            .state(player)
            .map_or(stance, |(time, state)| state.stance(self.setup.physics.feet(&state, time)));
        Target {
            player: player.0,
            pass: approach.pass(),
            distance_mm: mm(approach.distance),
            pass_as_claimed: None,
            before: fired_in.since(before),
            after: after.map(|after| fired_in.since(after)),
            rewound: self.pose(&stance),
            present: self.pose(&present),
        }
    }

    fn pose(&self, stance: &Stance) -> Pose {
        let hitboxes = self.setup.rig.pose(stance);
        let ends = hitboxes.iter().flat_map(|hitbox| [hitbox.a.into(), hitbox.b.into()]);
        Pose::new(stance.root.into(), stance.yaw, ends)
    }

    fn state(&self, player: PlayerId) -> Option<(Tick, PlayerState)> {
        let entity = self.resources.get::<Roster>().entity(player)?;
        let time = self.world.get::<&Player>(entity).ok()?.time;
        Some((time, *self.world.get::<&PlayerState>(entity).ok()?))
    }

    /// A character at `time`, out of all its samples.
    fn at(&self, player: PlayerId, time: Moment, movers_at: Moment) -> Option<Candidate> {
        let record = self.world.get::<&Ssr>(self.resources.get::<Roster>().entity(player)?).ok()?;
        ssr::rewind(player, &record.history.around(time)?, movers_at, self.setup)
    }
}

fn stopped(by: Obstacle, after: f32, approach: Option<Approach>) -> Outcome {
    match approach {
        Some(it) if it.distance > after && it.gap < BLOCKED_WITHIN => Outcome::Blocked(by),
        _ => Outcome::Missed(Some(by)),
    }
}
