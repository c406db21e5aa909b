//! Writes down each shot's verdict, with all that it will take to explain it.

use std::collections::BTreeMap;

use hindsight_engine::{Resources, World};
use hindsight_net::Tick;
use hindsight_net::shots::{self, ShotView};

use super::links;
use super::nearest::{Approach, Query, Samples};
use crate::character::Stance;
use crate::input::MELEE;
use crate::math::{Ray, Vec3};
use crate::player::{Physics, PlayerId, PlayerState};
use crate::recording::format::{self, Obstacle, Outcome, Pose, Target};
use crate::recording::inputs::{stored_fault, stored_view};
use crate::server::with_samples_seen;
use crate::sim::combat::Flight;
use crate::sim::ssr::{Rewind, Wanted};
use crate::sim::{
    Candidate, Inbox, Journal, Pellet, Player, Refusal, RocketEnd, Roster, Setup, Shot,
};
use crate::weapon::{Attack, Weapon, WeaponKind};

/// A ray that was stopped was only "blocked" if it would otherwise have passed this near someone.
const BLOCKED_WITHIN: f32 = 1.0;
/// A rocket or a blow that passes no nearer than this was about nobody. A bullet has no such limit.
pub(super) const NEAR_MISS: f32 = 5.0;

#[derive(Default)]
pub(super) struct ShotRecorder {
    shots: u32,
    /// By owner and move.
    rockets: BTreeMap<(PlayerId, u32), RocketRecord>,
}

struct RocketRecord {
    shot: format::Shot,
    launched_in: Tick,
    /// The gap to the shot's target, which is whoever it has come nearest to so far.
    gap: f32,
}

/// The server, at the end of one tick.
struct TickEnd<'a> {
    world: &'a World,
    resources: &'a Resources,
    setup: &'a Setup,
    journal: &'a Journal,
    rewind: Rewind<'a>,
    tick: Tick,
    elapsed: u32,
}

fn mm(metres: f32) -> u32 {
    (metres * 1000.0).round() as u32
}

impl ShotRecorder {
    /// For the end of a match: the rockets that have not landed, with what they have passed so far.
    pub fn take_in_flight(&mut self) -> impl Iterator<Item = format::Shot> {
        std::mem::take(&mut self.rockets).into_values().map(|record| record.shot)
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
        let rewind = Rewind::new(world, resources);
        let now = TickEnd { world, resources, setup, journal, rewind, tick, elapsed };
        for shot in &journal.shots {
            self.shots += 1;
            let mut stored = now.fired(self.shots, shot.shooter, shot.tick, shot.weapon, &shot.ray);
            stored.view = Some(stored_view(shot.view, shot.tick));
            if Weapon::of(shot.weapon).projectile_speed().is_some() {
                let record =
                    RocketRecord { shot: stored.clone(), launched_in: tick, gap: NEAR_MISS };
                self.rockets.insert((shot.shooter, shot.tick.0), record);
            } else {
                now.explain(shot, &mut stored);
            }
            shots.push(stored);
        }
        for &(shooter, move_tick, refusal) in &journal.refused {
            self.shots += 1;
            shots.push(now.refused(self.shots, shooter, move_tick, refusal));
        }
        for Flight { rocket, projectile, .. } in &mut world.query::<&Flight>() {
            if let Some(record) = self.rockets.get_mut(&(rocket.owner, rocket.shot.0)) {
                let flown = rocket.distance_at(projectile.flown_until(), setup.physics.rate);
                record.shot.length_mm = mm(flown);
                let nearest = projectile
                    .nearest_miss()
                    .map(|(contact, posed)| Approach::new(contact, posed, false));
                now.note_nearest(record, nearest);
            }
        }
        for end in &journal.landed {
            let record = self.rockets.remove(&(end.rocket.owner, end.rocket.shot.0));
            shots.extend(record.map(|record| now.land(end, record)));
        }
    }
}

impl TickEnd<'_> {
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
            weapon: format::Weapon(weapon.index()),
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
        let inbox = self.resources.get::<Inbox>();
        let fired_in = inbox.moves.iter().find(|next| (next.player, next.tick) == (shooter, tick));
        let is_blow =
            fired_in.and_then(|next| next.input).is_some_and(|input| input.flags.contains(MELEE));
        let weapon = if is_blow { WeaponKind::Melee } else { state.arms.weapon() };
        format::Shot { outcome, ..self.fired(number, shooter, tick, weapon, &ray) }
    }

    /// Fills in a shot that hit at once.
    fn explain(&self, shot: &Shot, stored: &mut format::Shot) {
        let weapon = Weapon::of(shot.weapon);
        let is_blow = matches!(weapon.attack, Attack::Blow { .. });
        let query = |pellet: &Pellet| Query {
            shooter: shot.shooter,
            view: shot.view,
            ray: pellet.ray,
            range: weapon.range,
            radius: weapon.radius(),
            within: if is_blow { NEAR_MISS } else { f32::INFINITY },
        };
        let (pellet, approach) = with_samples_seen(self.resources, |seen| {
            let samples: &Samples = &|target, ssr, time| {
                seen(Wanted { shooter: shot.shooter, shot: shot.tick, target, time }, ssr)
            };
            let main = shot.main_pellet();
            if let Some(hit) = main.hit {
                let candidate = shot.candidates.iter().find(|it| it.player == hit.player);
                let approach = |&candidate| Approach {
                    candidate,
                    bone: hit.bone,
                    gap: 0.0,
                    distance: hit.distance,
                };
                return (main, candidate.map(approach));
            }
            let passes = shot.pellets.iter().filter_map(|pellet| {
                Some((*pellet, query(pellet).nearest_before(pellet.wall, &self.rewind, samples)?))
            });
            let nearest = passes.min_by(|a, b| a.1.gap.total_cmp(&b.1.gap));
            nearest.map_or((main, None), |(pellet, approach)| (pellet, Some(approach)))
        });
        stored.heading = format::Shot::heading_of(pellet.ray.direction.into());
        stored.length_mm = mm(pellet.length().unwrap_or(weapon.range));
        stored.outcome = match (pellet.hit, pellet.wall) {
            (Some(hit), _) => Outcome::Hit { is_too_late: hit.is_too_late },
            // The sphere of a blow touched someone round a corner, or through a thin wall.
            (None, _) if is_blow && approach.is_some_and(|it| it.gap == 0.0) => {
                Outcome::Blocked(Obstacle::Level)
            }
            (None, None) => Outcome::Missed(None),
            (None, Some(wall)) => {
                stopped(self.obstacle(&pellet.ray, weapon.range, shot.view), wall, approach)
            }
        };
        stored.target = approach.map(|approach| {
            let as_claimed = self.as_claimed(query(&pellet), approach.candidate.player);
            Target {
                pass_as_claimed: as_claimed.map(|it| it.pass()),
                ..self.target(&approach, self.tick)
            }
        });
        stored.damage = self.damage_of(shot);
    }

    /// For a clamped view: how the shot passes `target` at the time that the shooter claimed.
    fn as_claimed(&self, mut query: Query, target: PlayerId) -> Option<Approach> {
        let ShotView { time, claimed_time, .. } = query.view;
        query.view.time =
            Some(claimed_time).filter(|&it| it != time && it.since(self.tick) <= 0.0)?;
        query.nearest(&self.rewind, &|player, ssr, time| {
            ssr.around(time).filter(|_| player == target)
        })
    }

    /// The journal holds one entry for each shot and victim, in the order of the shots. Two rounds
    /// that were caught up in one tick can leave from one point, so only that order tells them apart.
    fn damage_of(&self, shot: &Shot) -> Vec<format::Damage> {
        let hurts = |shot: &Shot, victim: u32| {
            let mut hits = shot.pellets.iter().filter_map(|pellet| pellet.hit);
            hits.any(|hit| hit.player.0 == victim && !hit.is_too_late)
        };
        let is_alike =
            |other: &&Shot| (other.shooter, other.ray.origin) == (shot.shooter, shot.ray.origin);
        let earlier =
            self.journal.shots.iter().filter(is_alike).take_while(|other| other.tick != shot.tick);
        let all = self.damage(shot.shooter, shot.ray.origin);
        let own = all.iter().enumerate().filter(|&(at, damage)| {
            let entries_before = all[..at].iter().filter(|it| it.victim == damage.victim).count();
            let shots_before = earlier.clone().filter(|other| hurts(other, damage.victim)).count();
            hurts(shot, damage.victim) && entries_before == shots_before
        });
        own.map(|(_, damage)| *damage).collect()
    }

    /// Takes the target's present pose in the tick in which the rocket passes it.
    fn note_nearest(&self, record: &mut RocketRecord, nearest: Option<Approach>) {
        if let Some(approach) = nearest.filter(|approach| approach.gap < record.gap) {
            record.gap = approach.gap;
            record.shot.target = Some(self.target(&approach, record.launched_in));
        }
    }

    fn land(&self, end: &RocketEnd, mut record: RocketRecord) -> format::Shot {
        let RocketEnd { rocket, at, hit, landing } = *end;
        if let (shots::Outcome::Hit(contact) | shots::Outcome::Missed(Some(contact)), Some(posed)) =
            (landing.outcome, landing.posed)
        {
            self.note_nearest(&mut record, Some(Approach::new(&contact, &posed, hit.is_some())));
        }
        let length = hit.map_or((at - rocket.path.origin).norm(), |hit| hit.distance);
        record.shot.outcome = match hit {
            Some(hit) => Outcome::Hit { is_too_late: hit.is_too_late },
            None if landing.is_on_level => {
                let onward = Query {
                    shooter: rocket.owner,
                    view: ShotView::new(landing.time, landing.own_time),
                    ray: rocket.path,
                    range: Weapon::of(rocket.weapon).range,
                    radius: 0.0,
                    within: record.gap.min(BLOCKED_WITHIN),
                };
                let ahead = onward.nearest(&self.rewind, &|_, ssr, time| ssr.around(time));
                let ahead = ahead.filter(|ahead| ahead.distance > length);
                self.note_nearest(&mut record, ahead);
                let by = self.obstacle(&Ray { origin: at, ..rocket.path }, 0.5, onward.view);
                stopped(by, length, ahead)
            }
            None => Outcome::Missed(None),
        };
        format::Shot { length_mm: mm(length), damage: self.damage(rocket.owner, at), ..record.shot }
    }

    fn obstacle(&self, ray: &Ray, range: f32, view: ShotView) -> Obstacle {
        let Physics { level, rate, .. } = &self.setup.physics;
        let doors = self.rewind.scene(view).doors(view.own_time).unwrap_or_default();
        match level.mover_met(ray, range, (view.own_time, *rate), &doors) {
            None => Obstacle::Level,
            Some(mover) if mover < level.movers().len() => Obstacle::Mover(mover as u8),
            Some(_) => Obstacle::Door,
        }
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
}

fn stopped(by: Obstacle, after: f32, approach: Option<Approach>) -> Outcome {
    match approach {
        Some(it) if it.distance > after && it.gap < BLOCKED_WITHIN => Outcome::Blocked(by),
        _ => Outcome::Missed(Some(by)),
    }
}
