//! Hitboxes on joints, and posing a target as a shooter drew it.

use std::cell::RefCell;

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_ecs::system::SystemId;
use bevy_math::{Quat, Vec3};
use bevy_transform::components::{GlobalTransform, Transform};
use hindsight_net::shots::{self, Scene, Shape, Target, Trace};
use hindsight_net::{Interpolate, Moment};

use crate::NetEntities;

/// The schedule in which you pose characters from their interpolated component: set each
/// `Transform`, and seek each paused animation.
///
/// It runs in every frame on both ends. The server also runs it to judge a shot, with a target's
/// component set to what the shooter drew. So a pose must follow from that component alone.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct PoseTargets;

/// A part of a target that can be hit. Put it on the target, or on any of its descendants, such as
/// a joint.
#[derive(Component, Clone, Copy, Debug)]
pub struct Hitbox {
    /// What verdicts and the shot log call it.
    pub label: &'static str,
    /// In the space of its entity.
    pub shape: Shape,
}

pub(crate) type LevelSystem = SystemId<In<Trace>, Option<f32>>;

/// The world as the judge asks it. Call [`finish`](Self::finish) afterwards.
pub(crate) struct WorldScene<'w, T> {
    /// With whether a target in it has been posed in the past.
    world: RefCell<(&'w mut World, bool)>,
    bounds: fn(&T) -> Shape,
    level: Option<LevelSystem>,
}

impl<'w, T> WorldScene<'w, T> {
    pub fn new(world: &'w mut World, bounds: fn(&T) -> Shape, level: Option<LevelSystem>) -> Self {
        WorldScene { world: RefCell::new((world, false)), bounds, level }
    }

    /// Puts every joint back in the present.
    pub fn finish(self) {
        if let (world, true) = self.world.into_inner() {
            pose_joints(world);
        }
    }
}

impl<T: Component<Mutability = Mutable> + Interpolate> Scene for WorldScene<'_, T> {
    type Sample = Target<T>;
    type Label = &'static str;

    fn bounds(&self, target: &Target<T>) -> Shape {
        (self.bounds)(&target.sample)
    }

    fn pose(&self, target: &Target<T>, hitboxes: &mut Vec<shots::Hitbox<&'static str>>) {
        let (world, is_posed) = &mut *self.world.borrow_mut();
        let Some(entity) = world.resource::<NetEntities>().get(target.entity) else { return };
        let swap = |world: &mut World, value| {
            Some(std::mem::replace(&mut *world.get_mut::<T>(entity)?, value))
        };
        let Some(present) = swap(world, target.sample.clone()) else { return };
        *is_posed = true;
        pose_joints(world);
        gather(world, entity, parent_transform(world, entity), hitboxes);
        swap(world, present);
    }

    fn level(&self, trace: &Trace, _: Moment) -> Option<f32> {
        let asked = self.world.borrow_mut().0.run_system_with(self.level?, *trace);
        asked
            .inspect_err(|error| tracing::error!("the level's system did not run: {error}"))
            .ok()?
    }
}

fn pose_joints(world: &mut World) {
    world.run_schedule(PoseTargets);
    #[cfg(feature = "animation")]
    animate(world);
}

#[cfg(feature = "animation")]
fn animate(world: &mut World) {
    use bevy_animation::AnimationPlayer;
    if !world.contains_resource::<bevy_animation::graph::ThreadedAnimationGraphs>() {
        return;
    }
    // One that is playing would trigger this frame's events again.
    let mut playing = Vec::new();
    for (entity, mut player) in world.query::<(Entity, &mut AnimationPlayer)>().iter_mut(world) {
        let animations = player.bypass_change_detection().playing_animations_mut();
        for (&node, animation) in animations.filter(|(_, it)| !it.is_paused()) {
            animation.pause();
            playing.push((entity, node));
        }
    }
    if let Err(error) = world.run_system_cached(bevy_animation::animate_targets) {
        tracing::error!("a target was not animated: {error}");
    }
    for (entity, node) in playing {
        if let Some(mut player) = world.get_mut::<AnimationPlayer>(entity) {
            player.bypass_change_detection().animation_mut(node).map(|it| it.resume());
        }
    }
}

/// From the local transforms, because a `GlobalTransform` is brought up to date only once a frame.
fn parent_transform(world: &World, entity: Entity) -> GlobalTransform {
    let Some(parent) = world.get::<ChildOf>(entity).map(ChildOf::parent) else {
        return GlobalTransform::IDENTITY;
    };
    parent_transform(world, parent) * world.get::<Transform>(parent).copied().unwrap_or_default()
}

fn gather(
    world: &World,
    entity: Entity,
    parent: GlobalTransform,
    found: &mut Vec<shots::Hitbox<&'static str>>,
) {
    let transform = parent * world.get::<Transform>(entity).copied().unwrap_or_default();
    if let Some(&Hitbox { label, shape }) = world.get(entity) {
        found.extend(in_world(shape, transform).map(|shape| shots::Hitbox { label, shape }));
    }
    for child in world.get::<Children>(entity).into_iter().flatten() {
        gather(world, *child, transform, found);
    }
}

fn in_world(shape: Shape, transform: GlobalTransform) -> Option<Shape> {
    let (scale, turn, _) = transform.to_scale_rotation_translation();
    let point = |local: [f32; 3]| transform.transform_point(local.into()).to_array();
    // A sphere stays a sphere under an uneven scale, and holds what it would have become.
    let growth = scale.abs().max_element();
    Some(match shape {
        Shape::Sphere { centre, radius } => {
            Shape::Sphere { centre: point(centre), radius: radius * growth }
        }
        Shape::Capsule { a, b, radius } => {
            Shape::Capsule { a: point(a), b: point(b), radius: radius * growth }
        }
        Shape::Box { centre, half_extents, rotation } => {
            let rotation = Quat::from_array(rotation);
            let along = Vec3::AXES.map(|axis| (scale * (rotation * axis)).length());
            Shape::Box {
                centre: point(centre),
                half_extents: (Vec3::from(half_extents) * Vec3::from(along)).to_array(),
                rotation: (turn * rotation).to_array(),
            }
        }
        _ => return None,
    })
}
