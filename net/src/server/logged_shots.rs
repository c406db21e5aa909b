//! The shot log's entries about shots.

use super::{Server, ServerEvent};
use crate::schema::Schema;
use crate::shot_log::{Attack, Damage, Delay, LoggedOutcome, LoggedShot, Targets, Who};
use crate::shots::{Landing, Posed, Projectile, Refusal, Scene, Shot, Verdict};
use crate::{Between, CheckedView, ClientId, EntityId, Moment, Networked};

/// A game may drop a projectile that has not landed. Beyond this many, the oldest is forgotten.
const MAX_FLYING: usize = 4096;
/// Of one shot. Further ones are left out.
const MAX_VICTIMS: usize = 1024;

/// The replicated entities, as one shooter drew them.
struct Replicated<'a, S, I> {
    server: &'a Server<S, I>,
    schemas: &'a [Schema],
    view: Option<CheckedView>,
}

impl<S: Networked, I: Networked, T: 'static> Targets<EntityId, T> for Replicated<'_, S, I> {
    fn seen(&self, target: EntityId, _: Moment) -> Option<Between<T>> {
        self.server.rewind_between(self.schemas, self.view.as_ref()?, target)
    }

    fn around(&self, target: EntityId, time: Moment) -> Option<Between<T>> {
        self.server.present_between(self.schemas, target, time)
    }

    fn present(&self, target: EntityId) -> Option<T> {
        let store = &self.server.store;
        store.table.sampled_readers(self.schemas).find_map(|reader| store.read(reader, target))
    }

    fn who(&self, target: EntityId) -> Who {
        self.server.who_is(target)
    }
}

impl<S: Networked, I: Networked> Server<S, I> {
    /// Adds what it did to the shot that was last judged, landed or logged in this tick, for the shot
    /// log. Call it for each victim.
    pub fn log_damage(&mut self, victim: EntityId, dealt: u32, killed: bool) {
        let Some(log) = self.logger() else { return };
        let named = log.target_names.iter().find(|it| it.0 == victim).map(|it| it.1.clone());
        let victim = named.map_or_else(|| self.who_is(victim), Who::Other);
        let shot = self.logger().and_then(|log| log.last_shot.as_mut());
        if let Some(shot) = shot.filter(|shot| shot.damage.len() < MAX_VICTIMS) {
            shot.damage.push(Damage { victim, dealt, killed });
        }
    }

    /// Logs a shot that a [`Judge`](crate::shots::Judge) of your own has
    /// [described](crate::shots::Judge::describe), or that you [refused](LoggedShot::refuse). It is
    /// given its number, its tick and what the server knows of the players' links. One that already has
    /// a number replaces its earlier entry.
    pub fn log_shot(&mut self, shot: &mut LoggedShot) {
        let now = self.tick();
        let Some(log) = self.logger() else { return };
        log.push_last_shot();
        if shot.number == 0 {
            log.shots = log.shots.saturating_add(1);
            shot.number = log.shots;
            shot.tick = now;
            let link = self.player_numbered(shot.shooter).and_then(|it| self.stats(it));
            let link = link.unwrap_or_default().link;
            shot.round_trip_ms = [link.rtt, link.rtt_deviation].map(|it| it.as_millis() as u32);
        }
        let delay = self.victims_delay(shot);
        shot.target.iter_mut().for_each(|target| target.delay = delay);
        if let Some(log) = self.logger() {
            log.last_shot = Some(Box::new(shot.clone()));
        }
    }

    pub(super) fn log_verdict<G: Scene<Sample: 'static>>(
        &mut self,
        scene: &G,
        (entity, view): (EntityId, CheckedView),
        shot: &Shot,
        verdict: &Verdict<EntityId, G::Label, G::Sample>,
    ) {
        if self.number_in_log(view.client).is_some() {
            let judge = self.judge_of(scene);
            let targets = Replicated { server: self, schemas: scene.schemas(), view: Some(view) };
            let mut logged = judge.describe(scene, entity, shot, verdict, self.tick(), &targets);
            self.log_shot(&mut logged);
            self.note_target_names(scene, verdict.posed());
        }
    }

    fn note_target_names<G: Scene>(&mut self, scene: &G, posed: &[Posed<EntityId, G::Sample>]) {
        if let Some(log) = self.logger() {
            let names =
                posed.iter().filter_map(|it| Some((it.target, scene.target_name(&it.sample)?)));
            log.target_names.extend(names);
        }
    }

    /// For a shot, with the scene's metres in a unit, or else for a projectile.
    pub(super) fn log_refusal(
        &mut self,
        shooter: ClientId,
        shot: Option<(&Shot, f32)>,
        why: Refusal,
    ) {
        let Some(shooter) = self.number_in_log(shooter).map(Who::Player) else { return };
        let mut logged = match shot {
            Some((shot, unit)) => LoggedShot::of(shot, unit, shooter),
            None => LoggedShot {
                weapon: "projectile".into(),
                attack: Attack::Projectile,
                ..LoggedShot::by(shooter)
            },
        };
        logged.refuse(why);
        self.log_shot(&mut logged);
    }

    /// Logs a projectile after its catch-up, and again when it passes someone or lands.
    pub(super) fn log_flight<G: Scene<Sample: 'static>>(
        &mut self,
        scene: &G,
        projectile: &mut Projectile<EntityId, G::Label, G::Sample>,
        is_launch: bool,
        landing: Option<&Landing<EntityId, G::Label, G::Sample>>,
    ) {
        let Some(log) = self.logger() else { return };
        let has_news = landing.is_some() || projectile.has_just_passed();
        let earlier = projectile
            .number_in_log
            .filter(|_| has_news)
            .and_then(|number| log.flying.remove(&number));
        if !is_launch && earlier.is_none() {
            // It may be older than the log, and its damage must not go to another shot.
            landing.inspect(|_| log.push_last_shot());
            return;
        }
        let judge = self.judge_of(scene);
        let targets = Replicated { server: self, schemas: scene.schemas(), view: None };
        let mut logged =
            judge.describe_flight(scene, projectile, landing, earlier, self.tick(), &targets);
        self.log_shot(&mut logged);
        self.note_target_names(scene, landing.map_or(&[], |it| it.posed.as_slice()));
        if let Some(log) = self.logger().filter(|_| landing.is_none()) {
            projectile.number_in_log = Some(logged.number);
            log.flying.insert(logged.number, logged);
            if log.flying.len() > MAX_FLYING {
                log.flying.pop_first();
            }
        }
    }

    /// Only for a game whose shots the server judges. One with a judge of its own logs these itself,
    /// since it knows the weapon.
    pub(super) fn log_voided_shots(&mut self) {
        if self.judges.is_empty() && self.eye_of.is_none() || self.logger().is_none() {
            return;
        }
        let voided = self.events.iter().filter_map(|event| match event {
            ServerEvent::ShotVoided { client, .. } => Some(*client),
            _ => None,
        });
        for client in voided.collect::<Vec<_>>() {
            let Some(shooter) = self.number_in_log(client) else { continue };
            let mut logged = LoggedShot::by(Who::Player(shooter));
            logged.refuse("its move did not reach the server in time");
            self.log_shot(&mut logged);
        }
    }

    /// An entity counts as its owner, or as the player that it was spawned for if that one has left.
    fn who_is(&self, entity: EntityId) -> Who {
        let player = self.log.as_ref().and_then(|log| match self.owner(entity) {
            Some(owner) => log.players.get(&owner),
            None => log.players.values().find(|player| player.entity == entity),
        });
        player.map_or_else(|| Who::Other(entity.to_string()), |player| Who::Player(player.number))
    }

    fn player_numbered(&self, number: u32) -> Option<ClientId> {
        let mut players = self.log.as_ref()?.players.iter();
        players.find(|(_, it)| it.number == number && it.left.is_none()).map(|(&client, _)| client)
    }

    fn victims_delay(&self, shot: &LoggedShot) -> Option<Delay> {
        let target = shot
            .target
            .as_ref()
            .filter(|_| shot.outcome == LoggedOutcome::Hit && !shot.is_too_late)?;
        let Who::Player(victim) = target.who else { return None };
        let victim = self.player_numbered(victim)?;
        let ms = |ticks: f64| ticks * 1000.0 / f64::from(self.rate.hz());
        let wait = |client| Some(ms(self.peer(client)?.moves.mean_wait()));
        let shooter_wait = self.player_numbered(shot.shooter).and_then(wait).unwrap_or(0.0);
        let victim_round_trip = self.stats(victim)?.link.rtt.as_secs_f64() * 1000.0;
        Some(Delay::new(
            ms(target.age),
            ms(shot.view.as_ref()?.rewind),
            [shot.round_trip_ms[0].into(), victim_round_trip],
            Some([shooter_wait, wait(victim)?]),
        ))
    }
}
