//! Judging what steps fire, on the server.

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use hindsight_net::shots::{Contact, Outcome, Projectile, Shape, Target};
use hindsight_net::{ClientId, EntityId, Interpolate, Move, Server};

use crate::hitboxes::{LevelSystem, WorldScene};
use crate::step::{Attack, Launch};
use crate::{NetEntities, NetServer, PlayerInput, PlayerState};

/// Triggered on the server for each shot, and for each projectile as it lands. What a hit does is
/// up to your observer, which may also call [`log_damage`](hindsight_net::Server::log_damage).
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Judged {
    /// The player who fired. A projectile's may have left since.
    pub shooter: Entity,
    /// One for each ray or pellet that hit, or for each target in an overlap.
    pub hits: Vec<Hit>,
    /// The shot as a whole, which tells of a near miss or a refusal too.
    pub outcome: Outcome<EntityId, &'static str>,
    /// For a projectile: its weapon, and where its flight ended.
    pub landing: Option<(&'static str, Vec3)>,
    /// The verdict in plain words.
    pub words: String,
}

/// Where a shot met a hitbox.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Hit {
    /// The target.
    pub target: Entity,
    /// Its [`Hitbox`](crate::Hitbox).
    pub label: &'static str,
    /// Where the shooter saw that.
    pub point: Vec3,
}

/// An attack that a move has made in this tick.
pub(crate) struct Fired<I> {
    pub shooter: Entity,
    pub client: ClientId,
    pub fired_in: Move<I>,
    pub attack: Attack,
}

#[derive(Resource)]
pub(crate) struct Level(pub LevelSystem);

/// What can be hit, and what is in flight.
#[derive(Resource)]
pub(crate) struct Targets<T: Send + Sync + 'static> {
    bounds: fn(&T) -> Shape,
    flying: Vec<Flying<T>>,
}

impl<T: Send + Sync> Targets<T> {
    pub fn new(bounds: fn(&T) -> Shape) -> Self {
        Targets { bounds, flying: Vec::new() }
    }
}

struct Flying<T> {
    shooter: Entity,
    weapon: &'static str,
    /// The level that it was launched on.
    level: u64,
    projectile: Projectile<EntityId, &'static str, Target<T>>,
}

pub(crate) fn judge<S, I, T>(world: &mut World)
where
    S: PlayerState,
    I: PlayerInput,
    T: Component<Mutability = Mutable> + Interpolate,
{
    let fired = std::mem::take(&mut world.resource_mut::<NetServer<S, I>>().fired);
    for Fired { shooter, client, fired_in, attack } in fired {
        match attack {
            Attack::Shot(shot) => {
                let verdict = with_scene::<S, I, T, _>(world, |server, scene| {
                    server.judge(scene, client, &fired_in, shot)
                });
                let Some(verdict) = verdict else { return };
                let hits = to_hits(world, verdict.hits());
                world.trigger(Judged {
                    shooter,
                    hits,
                    outcome: verdict.outcome(),
                    landing: None,
                    words: verdict.to_string(),
                });
            }
            Attack::Launch(Launch { velocity, range, gravity, radius, weapon }) => {
                let Some(mut server) = world.get_resource_mut::<NetServer<S, I>>() else { return };
                let level = server.level();
                match server.launch(client, &fired_in, velocity.into(), velocity.length(), range) {
                    Ok(mut projectile) => {
                        projectile.gravity = gravity.into();
                        projectile.path = projectile.path.with_radius(radius);
                        projectile.weapon = weapon.into();
                        world.resource_mut::<Targets<T>>().flying.push(Flying {
                            shooter,
                            weapon,
                            level,
                            projectile,
                        });
                    }
                    Err(why) => {
                        let words = format!("The projectile was refused: {why}.");
                        let outcome = Outcome::Refused(why);
                        world.trigger(Judged {
                            shooter,
                            hits: Vec::new(),
                            outcome,
                            landing: None,
                            words,
                        });
                    }
                }
            }
        }
    }
}

pub(crate) fn fly<S, I, T>(world: &mut World)
where
    S: PlayerState,
    I: PlayerInput,
    T: Component<Mutability = Mutable> + Interpolate,
{
    let level = world.resource::<NetServer<S, I>>().level();
    let mut flying = std::mem::take(&mut world.resource_mut::<Targets<T>>().flying);
    flying.retain(|it| it.level == level);
    flying.retain_mut(|Flying { shooter, weapon, projectile, .. }| {
        let landing =
            with_scene::<S, I, T, _>(world, |server, scene| server.fly(scene, projectile));
        let Some(landing) = landing.flatten() else { return true };
        world.trigger(Judged {
            shooter: *shooter,
            hits: to_hits(world, landing.outcome.hit()),
            outcome: landing.outcome,
            landing: Some((weapon, landing.point.into())),
            words: landing.to_string(),
        });
        false
    });
    world.resource_mut::<Targets<T>>().flying = flying;
}

pub(crate) fn forget_projectiles<T: Send + Sync + 'static>(mut targets: ResMut<Targets<T>>) {
    targets.flying.clear();
}

/// The server is put back before each verdict is triggered, so that an observer can use it. `None`
/// if an earlier observer has removed it.
fn with_scene<S: PlayerState, I: PlayerInput, T: Send + Sync + 'static, R>(
    world: &mut World,
    work: impl FnOnce(&mut Server<S, I>, &WorldScene<T>) -> R,
) -> Option<R> {
    // The resource stays, so that a run condition in `PoseTargets` holds as it does in a frame.
    let mut server = world.get_resource_mut::<NetServer<S, I>>()?.server.take()?;
    let bounds = world.resource::<Targets<T>>().bounds;
    let level = world.get_resource::<Level>().map(|level| level.0);
    let scene = WorldScene::new(world, bounds, level);
    let result = work(&mut server, &scene);
    scene.finish();
    world.get_resource_mut::<NetServer<S, I>>()?.server.get_or_insert(server);
    Some(result)
}

fn to_hits(
    world: &World,
    contacts: impl IntoIterator<Item = Contact<EntityId, &'static str>>,
) -> Vec<Hit> {
    let entities = world.resource::<NetEntities>();
    let to_hit = |it: Contact<_, _>| {
        Some(Hit { target: entities.get(it.target)?, label: it.label, point: it.point.into() })
    };
    contacts.into_iter().filter_map(to_hit).collect()
}
