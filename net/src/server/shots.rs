//! The short way to judge a shot: against a replicated component, with a judge that the server keeps.

use std::any::type_name;

use super::Server;
use crate::schema::Schema;
use crate::shots::{Judge, Landing, Projectile, Refusal, Scene, Shot, Trace, Verdict};
use crate::{CheckedView, ClientId, EntityId, Move, Networked, Tick};

pub(super) type EyeOf<S> = Box<dyn Fn(&S) -> [f32; 3] + Send + Sync>;

/// A judge for each scene that has been asked for.
pub(super) type Judges = Vec<SceneJudge>;

pub(super) struct SceneJudge {
    /// The name of the scene's type.
    scene: &'static str,
    schemas: Vec<Schema>,
    pub judge: Judge<EntityId>,
    /// When it was last given the store's samples.
    updated: (Tick, Needs),
}

/// Which samples a call can meet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Needs {
    /// Those of earlier ticks, which are all that a client can have drawn.
    Sent,
    /// This tick's too, which the game may have written since its shots were judged.
    Present,
}

impl<S: Networked, I: Networked> Server<S, I> {
    /// Says where a player's eye is, so that shots can start there. From now on the server notes it
    /// around each [`run_move`](Self::run_move), so run each move in a call of its own, as
    /// [`simulate`](Self::simulate) does. Clients draw from [`Client::eye`](crate::Client::eye).
    pub fn track_eyes(&mut self, eye_of: impl Fn(&S) -> [f32; 3] + Send + Sync + 'static) {
        self.eye_of = Some(Box::new(eye_of));
    }

    /// Judges the shot of a move that has run in this tick, against exactly what its client drew.
    ///
    /// The targets are the entities on that client's screen that have the scene's
    /// [`Sample`](Scene::Sample), which must be an [interpolated](crate::Rule::interpolated)
    /// component. The live world is not touched: what a hit does is up to you.
    pub fn judge<G: Scene<Sample: 'static>>(
        &mut self,
        scene: &G,
        shooter: ClientId,
        fired_in: &Move<I>,
        shot: Shot,
    ) -> Verdict<EntityId, G::Label, G::Sample> {
        let (entity, view, origin) =
            match self.check_shot::<G::Sample>(scene.schemas(), shooter, fired_in, shot.origin) {
                Ok(checked) => checked,
                Err(why) => {
                    self.log_refusal(shooter, Some((&shot, scene.metres_per_unit())), why);
                    return Verdict::refused(why);
                }
            };
        self.update_judge(scene, Needs::Sent);
        let judge = self.judge_of(scene);
        let rewind = |target, _| self.rewind_between::<G::Sample>(scene.schemas(), &view, target);
        let shot = shot.from(origin);
        let verdict = judge.judge(scene, entity, view, &shot, rewind);
        self.log_verdict(scene, (entity, view), &shot, &verdict);
        verdict
    }

    /// A projectile that leaves the shooter's eye in a move that has run in this tick. Change any of
    /// its fields, and pass it to [`fly`](Self::fly) in this tick and in every later one.
    pub fn launch<L, T: 'static>(
        &mut self,
        shooter: ClientId,
        fired_in: &Move<I>,
        direction: [f32; 3],
        speed: f32,
        range: f32,
    ) -> Result<Projectile<EntityId, L, T>, Refusal> {
        let launched = self.check_shot::<T>(&[], shooter, fired_in, None).and_then(|checked| {
            let (entity, view, origin) = checked;
            let mut projectile =
                Projectile::new(entity, view, Trace::ray(origin, direction, range), speed);
            projectile.view = Some(view);
            if projectile.can_fly() { Ok(projectile) } else { Err(Refusal::Aim) }
        });
        launched.inspect_err(|&why| self.log_refusal(shooter, None, why))
    }

    /// Flies a projectile on to the present, and says how it landed if it did. Drop it then.
    ///
    /// The first call catches it up through its shooter's picture. After that it meets whatever
    /// has the scene's [`Sample`](Scene::Sample) now, so write all of this tick's first.
    pub fn fly<G: Scene<Sample: 'static>>(
        &mut self,
        scene: &G,
        projectile: &mut Projectile<EntityId, G::Label, G::Sample>,
    ) -> Option<Landing<EntityId, G::Label, G::Sample>> {
        self.update_judge(scene, Needs::Present);
        let judge = self.judge_of(scene);
        let view = projectile.view.take();
        let shooter = self.owner(projectile.shooter);
        let is_own = |target| shooter.is_some() && self.predicted_by(target) == shooter;
        let landing = judge.fly(scene, projectile, self.tick().into(), |target, time| match view {
            Some(view) => {
                self.rewind_between::<G::Sample>(scene.schemas(), &view.later(time), target)
            }
            None if is_own(target) => None,
            None => self.present_between(scene.schemas(), target, time),
        });
        self.log_flight(scene, projectile, view.is_some(), landing.as_ref());
        landing
    }

    /// The shooter's entity, its view, and where its shot starts.
    fn check_shot<T: 'static>(
        &self,
        schemas: &[Schema],
        shooter: ClientId,
        fired_in: &Move<I>,
        origin: Option<[f32; 3]>,
    ) -> Result<(EntityId, CheckedView, [f32; 3]), Refusal> {
        self.store.table.check_sampled::<T>(schemas).map_err(Refusal::NotInterpolated)?;
        let view = self.check_view(shooter, fired_in).map_err(Refusal::View)?;
        let peer = self.peer(shooter).ok_or(Refusal::NoEye)?;
        let origin = origin.or_else(|| peer.eyes.at(view.own_time)).ok_or(Refusal::NoEye)?;
        Ok((peer.replication.entity.ok_or(Refusal::NoEye)?, view, origin))
    }

    /// Gives the scene's judge the samples that have been written since it was last asked. Doing so
    /// only when a shot needs it leaves the game no call to forget.
    fn update_judge<G: Scene<Sample: 'static>>(&mut self, scene: &G, needs: Needs) {
        let now = self.tick();
        let oldest = now - self.history_ticks();
        let index = self.find_judge(scene).unwrap_or_else(|| {
            self.judges.push(SceneJudge {
                scene: type_name::<G>(),
                schemas: scene.schemas().to_vec(),
                judge: Judge::new(self.rate, self.store.keep_ticks),
                updated: (oldest, needs),
            });
            self.judges.len() - 1
        });
        let SceneJudge { judge, updated, .. } = &mut self.judges[index];
        if updated.0 == now && updated.1 >= needs {
            return;
        }
        let since = if updated.0.is_after(oldest) { updated.0 } else { oldest };
        for reader in self.store.table.sampled_readers::<G::Sample>(scene.schemas()) {
            self.store.read_each_sample_since(reader, since, |entity, sample, has_teleported| {
                if has_teleported {
                    judge.teleport(entity);
                }
                judge.record(scene, now, entity, sample);
            });
        }
        judge.expire(now);
        *updated = (now, needs);
    }

    /// Only after [`update_judge`](Self::update_judge).
    pub(super) fn judge_of<G: Scene>(&self, scene: &G) -> &Judge<EntityId> {
        &self.judges[self.find_judge(scene).expect("the scene's judge was updated")].judge
    }

    fn find_judge<G: Scene>(&self, scene: &G) -> Option<usize> {
        let is_it = |it: &SceneJudge| it.scene == type_name::<G>() && it.schemas == scene.schemas();
        self.judges.iter().position(is_it)
    }
}
