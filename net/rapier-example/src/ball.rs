//! A dynamic body, predicted by whichever player is pushing it.
//!
//! rapier keeps contacts from step to step, and a replay could not restore those. So each step builds a
//! small world from nothing but its own states and the level, and throws it away.

use hindsight_net::{Interpolate, Located, Predicted, StepWorld, TickRate};
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, Vector};
use serde::{Deserialize, Serialize};

use crate::{HALF_HEIGHT, RADIUS};

pub const BALL_RADIUS: f32 = 0.5;
/// A player takes a ball over within this distance, and hands it back once it lies still further off.
const REACH: f32 = 2.0;
const RESTING_SPEED: f32 = 0.05;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ball {
    pub centre: [f32; 3],
    pub velocity: [f32; 3],
    pub spin: [f32; 3],
}

impl Interpolate for Ball {
    fn interpolate(&self, next: &Ball, fraction: f32) -> Ball {
        Ball { centre: self.centre.interpolate(&next.centre, fraction), ..*self }
    }
}

impl Located for Ball {
    fn position(&self) -> [f32; 3] {
        self.centre
    }
}

impl Predicted for Ball {
    type Input = ();
}

/// Steps the balls near a player whose feet go `from` one place `to` another in this move.
pub fn push_balls(world: &mut StepWorld, level: &PhysicsWorld, [from, to]: [Vector; 2]) {
    for (id, _) in world.near::<Ball>(from.into(), REACH) {
        world.possess::<Ball>(id);
    }
    for (id, ball) in world.predicted::<Ball>() {
        let mut ball = ball.after_step(level, [from, to]);
        let is_far = Vector::from(ball.centre).distance(to) > REACH + 0.5;
        let is_at_rest = is_far && Vector::from(ball.velocity).length() < RESTING_SPEED;
        if is_at_rest {
            ball = Ball { centre: ball.centre, ..Ball::default() };
        }
        world.set(id, &ball);
        if is_at_rest {
            world.release(id);
        }
    }
}

impl Ball {
    fn after_step(&self, level: &PhysicsWorld, [from, to]: [Vector; 2]) -> Ball {
        let dt = TickRate::default().dt_seconds();
        let mut physics = PhysicsWorld::new();
        physics.integration_parameters.dt = dt;
        for (_, fixed) in level.colliders.iter() {
            let copy = ColliderBuilder::new(fixed.shared_shape().clone());
            physics.insert_collider(copy.translation(fixed.translation()), None);
        }
        let player = RigidBodyBuilder::kinematic_velocity_based()
            .translation(from + Vector::Y * HALF_HEIGHT)
            .linvel((to - from) / dt);
        physics.insert(player, ColliderBuilder::capsule_y(HALF_HEIGHT - RADIUS, RADIUS));
        let body = RigidBodyBuilder::dynamic()
            .translation(self.centre.into())
            .linvel(self.velocity.into())
            .angvel(self.spin.into())
            .linear_damping(1.5)
            .angular_damping(1.5);
        let (handle, _) = physics.insert(body, ColliderBuilder::ball(BALL_RADIUS).restitution(0.3));
        physics.step();

        let body = &physics.bodies[handle];
        Ball {
            centre: body.translation().into(),
            velocity: body.linvel().into(),
            spin: body.angvel().into(),
        }
    }
}
