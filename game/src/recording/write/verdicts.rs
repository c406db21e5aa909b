//! Gives `net`'s shot log each verdict, with what only the game knows: its damage, what stopped it,
//! and why it was refused.

use std::collections::BTreeMap;

use hindsight_engine::{Resources, World};
use hindsight_net::shot_log::{Attack, Damage, LoggedShot, Targets, Who};
use hindsight_net::shots::{Projectile, ShotView};
use hindsight_net::{Between, Moment, Tick};

use crate::input::MELEE;
use crate::math::{Ray, Vec3};
use crate::player::{Body, Physics, PlayerId, PlayerState};
use crate::recording::words;
use crate::replicated::Rocket;
use crate::server::{Links, NetServer, with_samples_seen};
use crate::sim::combat::{Flight, shot_of};
use crate::sim::ssr::{Rewind, SamplesSeen, Wanted};
use crate::sim::{Inbox, Journal, Player, Refusal, RocketEnd, Roster, Shot};
use crate::weapon::{Weapon, WeaponKind};

/// In metres. The ray that asks what stopped a shot goes this much further than the shot did.
const PAST_THE_END: f32 = 0.5;

#[derive(Default)]
pub(super) struct ShotRecorder {
    /// The entries of the rockets in flight, by owner and move.
    rockets: BTreeMap<(PlayerId, u32), LoggedShot>,
}

/// The server, near the end of one tick.
struct TickEnd<'a> {
    world: &'a World,
    resources: &'a Resources,
    journal: &'a Journal,
    rewind: Rewind<'a>,
    tick: Tick,
}

/// The characters, as the shooter of one shot drew them.
struct Seen<'a> {
    rewind: &'a Rewind<'a>,
    samples: &'a SamplesSeen<'a>,
    shooter: PlayerId,
    shot: Tick,
}

impl Targets<PlayerId, Body> for Seen<'_> {
    fn seen(&self, target: PlayerId, time: Moment) -> Option<Between<Body>> {
        let wanted = Wanted { shooter: self.shooter, shot: self.shot, target, time };
        Some((self.samples)(wanted, self.rewind.ssr(target)?)?.map(|&&body| body))
    }

    fn around(&self, target: PlayerId, time: Moment) -> Option<Between<Body>> {
        Some(self.rewind.ssr(target)?.around(time)?.map(|&&body| body))
    }

    /// One who has just died is posed where it fell.
    fn present(&self, target: PlayerId) -> Option<Body> {
        let ssr = self.rewind.ssr(target).filter(|ssr| !ssr.has_left())?;
        Some(Body { alive: true, ..ssr.body })
    }

    fn who(&self, target: PlayerId) -> Who {
        Who::Player(target.0)
    }
}

impl ShotRecorder {
    pub fn observe(&mut self, world: &World, resources: &Resources, tick: Tick) {
        let journal = &*resources.get::<Journal>();
        let now =
            TickEnd { world, resources, journal, rewind: Rewind::new(world, resources), tick };
        let log = |mut shot: LoggedShot| {
            resources.get_mut::<NetServer>().log_shot(&mut shot);
            shot
        };
        let mut flights = world.query::<&Flight>();
        let flights: Vec<_> = flights.iter().collect();
        let landed = || journal.landed.iter().zip(&journal.projectiles_landed);
        for Flight { rocket, projectile, .. } in &flights {
            let entry = self.rockets.get_mut(&(rocket.owner, rocket.shot.0));
            if let Some(entry) = entry.filter(|_| projectile.has_just_passed()) {
                *entry = log(now.flight(rocket, projectile, None, Some(std::mem::take(entry))));
            }
        }
        for shot in &journal.shots {
            let key = (shot.shooter, shot.tick.0);
            let is_it = |rocket: &Rocket| (rocket.owner, rocket.shot.0) == key;
            if let Some(described) = now.at_once(shot) {
                log(described);
            } else if let Some(flight) = flights.iter().find(|flight| is_it(&flight.rocket)) {
                self.rockets
                    .insert(key, log(now.flight(&flight.rocket, &flight.projectile, None, None)));
            } else if let Some((end, projectile)) = landed().find(|(end, _)| is_it(&end.rocket)) {
                log(now.flight(&end.rocket, projectile, Some(end), None));
            }
        }
        for &(shooter, move_tick, refusal) in &journal.refused {
            log(now.refused(shooter, move_tick, refusal));
        }
        for (end, projectile) in landed() {
            if let Some(earlier) = self.rockets.remove(&(end.rocket.owner, end.rocket.shot.0)) {
                log(now.flight(&end.rocket, projectile, Some(end), Some(earlier)));
            }
        }
        let links = resources.get::<Links>();
        let client = |player| Some(links.by_player.get(&player)?.client);
        for damage in journal.damage.iter().filter(|damage| damage.killed) {
            if let Some(victim) = client(damage.victim) {
                resources
                    .get_mut::<NetServer>()
                    .log_death(victim, damage.attacker.and_then(client));
            }
        }
    }
}

impl TickEnd<'_> {
    fn with_targets<R>(&self, shooter: PlayerId, shot: Tick, ask: impl FnOnce(&Seen) -> R) -> R {
        with_samples_seen(self.resources, |samples| {
            ask(&Seen { rewind: &self.rewind, samples, shooter, shot })
        })
    }

    /// `None` for a rocket.
    fn at_once(&self, shot: &Shot) -> Option<LoggedShot> {
        let verdict = shot.verdict.as_ref()?;
        let (scene, fired) =
            (self.rewind.scene(shot.view), shot_of(Weapon::of(shot.weapon), &shot.ray));
        let mut logged = self.with_targets(shot.shooter, shot.tick, |targets| {
            self.rewind.judge.describe(&scene, shot.shooter, &fired, verdict, self.tick, targets)
        });
        logged.is_too_late = shot.hit().is_some_and(|hit| hit.is_too_late);
        logged.damage = self.damage_of(shot);
        self.name_obstacle(&mut logged, shot.view);
        Some(logged)
    }

    fn flight(
        &self,
        rocket: &Rocket,
        projectile: &Projectile<PlayerId, usize, Body>,
        end: Option<&RocketEnd>,
        earlier: Option<LoggedShot>,
    ) -> LoggedShot {
        let landing = end.map(|end| &end.landing);
        let [time, own_time] = landing.map_or([self.tick.into(); 2], |it| [it.time, it.own_time]);
        let view = ShotView::new(time, own_time);
        let (judge, scene) = (&self.rewind.judge, self.rewind.scene(view));
        let mut logged = self.with_targets(rocket.owner, rocket.shot, |targets| {
            judge.describe_flight(&scene, projectile, landing, earlier, self.tick, targets)
        });
        if let Some(end) = end {
            logged.is_too_late = end.hit.is_some_and(|hit| hit.is_too_late);
            logged.damage = self.damage(rocket.owner, end.at).map(|(_, damage)| damage).collect();
            self.name_obstacle(&mut logged, view);
        }
        logged
    }

    fn refused(&self, shooter: PlayerId, tick: Tick, why: Refusal) -> LoggedShot {
        let (time, state) = self.state(shooter).unwrap_or_default();
        let inbox = self.resources.get::<Inbox>();
        let fired_in = inbox.moves.iter().find(|next| (next.player, next.tick) == (shooter, tick));
        let is_blow =
            fired_in.and_then(|next| next.input).is_some_and(|input| input.flags.contains(MELEE));
        let weapon = Weapon::of(if is_blow { WeaponKind::Melee } else { state.arms.weapon() });
        let mut logged = LoggedShot::default();
        logged.shooter = shooter.0;
        logged.weapon = weapon.name.into();
        logged.attack = match weapon.projectile_speed() {
            _ if is_blow => Attack::Blow,
            Some(_) => Attack::Projectile,
            None => Attack::Bullet,
        };
        logged.origin = self.rewind.setup.physics.eye(&state, time).into();
        logged.direction = state.aim.direction().into();
        logged.refuse(match why {
            Refusal::ShooterDead => words::SHOOTER_DEAD,
            Refusal::WeaponNotReady => words::WEAPON_NOT_READY,
            Refusal::MoveVoided => words::MOVE_VOIDED,
            Refusal::View(_) => words::NO_VIEW,
        });
        logged
    }

    /// To `net`, a door or a mover is the level.
    fn name_obstacle(&self, logged: &mut LoggedShot, view: ShotView) {
        let Some(obstacle) = &mut logged.stopped_by else { return };
        let Physics { level, rate, .. } = &self.rewind.setup.physics;
        let doors = self.rewind.scene(view).doors(view.own_time).unwrap_or_default();
        let path = Ray { origin: logged.origin.into(), direction: logged.direction.into() };
        let last_stretch = Ray { origin: path.at((logged.length - PAST_THE_END).max(0.0)), ..path };
        let met =
            level.mover_met(&last_stretch, 2.0 * PAST_THE_END, (view.own_time, *rate), &doors);
        if let Some(index) = met {
            let mover = level.movers().get(index);
            *obstacle = mover.map_or(words::DOOR.into(), |mover| words::mover(&mover.name));
        }
    }

    /// The journal holds one entry for each shot and victim, in the order of the shots. Two rounds
    /// that were caught up in one tick can leave from one point, so only that order tells them apart.
    fn damage_of(&self, shot: &Shot) -> Vec<Damage> {
        let hurts = |shot: &Shot, victim: PlayerId| {
            let mut hits = shot.pellets.iter().filter_map(|pellet| pellet.hit);
            hits.any(|hit| hit.player == victim && !hit.is_too_late)
        };
        let is_alike =
            |other: &&Shot| (other.shooter, other.ray.origin) == (shot.shooter, shot.ray.origin);
        let earlier =
            self.journal.shots.iter().filter(is_alike).take_while(|other| other.tick != shot.tick);
        let all: Vec<_> = self.damage(shot.shooter, shot.ray.origin).collect();
        let own = all.iter().enumerate().filter(|&(at, &(victim, _))| {
            let entries_before = all[..at].iter().filter(|it| it.0 == victim).count();
            let shots_before = earlier.clone().filter(|other| hurts(other, victim)).count();
            hurts(shot, victim) && entries_before == shots_before
        });
        own.map(|(_, (_, damage))| damage.clone()).collect()
    }

    /// Each with its victim.
    fn damage(&self, attacker: PlayerId, from: Vec3) -> impl Iterator<Item = (PlayerId, Damage)> {
        let all = self.journal.damage.iter();
        all.filter(move |damage| damage.attacker == Some(attacker) && damage.from == from)
            .map(|it| (it.victim, words::damage(it.victim.0, it.dealt, it.killed)))
    }

    fn state(&self, player: PlayerId) -> Option<(Tick, PlayerState)> {
        let entity = self.resources.get::<Roster>().entity(player)?;
        let time = self.world.get::<&Player>(entity).ok()?.time;
        Some((time, *self.world.get::<&PlayerState>(entity).ok()?))
    }
}
