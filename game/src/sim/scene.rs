//! The game's skeleton and level, as `net`'s judge asks for them.

use hindsight_net::shots::{Hitbox, Scene, Shape, ShotView, Trace};
use hindsight_net::{Between, Interpolate, Moment, TickRate};

use super::{Doors, Setup};
use crate::level::Openings;
use crate::level::collision::RADIUS;
use crate::math::{Bounded, Capsule, Ray, Vec3};
use crate::player::Body;

/// The furthest that a client extrapolates.
const EXTRAPOLATION_SECONDS: f32 = 0.25;
/// In metres. No wall is this near to the axis of the capsule that a character moves in.
const CLEAR_OF_WALLS: f32 = RADIUS as f32 - 0.05;

/// Characters are posed from their [`Body`], and a hitbox's label is the index of its bone.
#[derive(Clone, Copy)]
pub struct Characters<'a> {
    setup: &'a Setup,
    /// If the level stops shots: its doors, and the shot's view.
    level: Option<(&'a Doors, ShotView)>,
}

impl<'a> Characters<'a> {
    /// With nothing in a shot's way.
    pub fn new(setup: &'a Setup) -> Self {
        Characters { setup, level: None }
    }

    /// With the level as it is in this view.
    pub fn in_level(self, doors: &'a Doors, view: ShotView) -> Self {
        Characters { level: Some((doors, view)), ..self }
    }

    /// As the shooter drew them, or as they are at `own_time` for a rocket that has flown beyond its view.
    pub fn doors(&self, own_time: Moment) -> Option<Openings> {
        let (doors, view) = self.level?;
        let time = if own_time == view.own_time { view.time } else { own_time };
        Some(doors.at(time, self.setup.physics.rate))
    }
}

impl Scene for Characters<'_> {
    type Sample = Body;
    type Label = usize;

    fn bounds(&self, body: &Body) -> Shape {
        self.setup.rig.reach().moved(body.stance.root).shape()
    }

    /// Shots pass through the dead.
    fn pose(&self, body: &Body, hitboxes: &mut Vec<Hitbox<usize>>) {
        if body.alive {
            let capsules = self.setup.rig.pose(&body.stance);
            hitboxes.extend(
                capsules.iter().enumerate().map(|(label, it)| Hitbox { label, shape: it.shape() }),
            );
        }
    }

    fn level(&self, trace: &Trace, own_time: Moment) -> Option<f32> {
        self.setup.physics.cast_ray(&(*trace).into(), trace.range, own_time, &self.doors(own_time)?)
    }

    /// It is if no part of the capsule can see it. So an arm round a corner can still be hit.
    fn is_cut_off(&self, body: &Body, point: [f32; 3], own_time: Moment) -> bool {
        let Setup { physics, rule_set, .. } = self.setup;
        let (point, root) = (Vec3::from(point), body.stance.root);
        let top = physics.tuning.height(body.stance.crouch) - RADIUS as f32;
        let on_axis = root + Vec3::y() * (point.y - root.y).at_most(top).at_least(RADIUS as f32);
        if (point - on_axis).norm() <= CLEAR_OF_WALLS || !rule_set.cuts_limbs_off_at_walls() {
            return false;
        }
        let Some(doors) = self.doors(own_time) else { return false };
        let sides = [Vec3::zeros(), Vec3::x(), -Vec3::x(), Vec3::z(), -Vec3::z(), Vec3::y()];
        sides.into_iter().all(|side| {
            let origin = on_axis + side * CLEAR_OF_WALLS;
            let way = point - origin;
            way.try_normalize(1e-6).is_some_and(|direction| {
                physics.cast_ray(&Ray { origin, direction }, way.norm(), own_time, &doors).is_some()
            })
        })
    }

    fn bone_name(&self, bone: usize) -> String {
        self.setup.rig.bones().get(bone).map_or("body", |bone| bone.name).into()
    }

    /// A body on a mover is relative to that mover, which a client draws at its own time.
    fn blend(&self, samples: &Between<&Body>, own_time: Moment, _: TickRate) -> Body {
        Body::drawn(samples, own_time, &self.setup.physics)
    }

    /// A body on a mover may be drawn anywhere along the mover's way.
    fn extent(&self, body: &Body) -> [[f32; 3]; 2] {
        let root = body.stance.root;
        let ahead = body.stance.extrapolate(EXTRAPOLATION_SECONDS).root;
        let movers = self.setup.physics.level.movers();
        let mover = body.ride.and_then(|(mover, _)| movers.get(usize::from(mover)));
        let [least, most] = mover.map(|mover| mover.travel()).unwrap_or_default();
        let Capsule { a, b, radius } = self.setup.rig.reach();
        let min = root.inf(&ahead) + least + a.inf(&b).add_scalar(-radius);
        let max = root.sup(&ahead) + most + a.sup(&b).add_scalar(radius);
        [min.into(), max.into()]
    }
}
