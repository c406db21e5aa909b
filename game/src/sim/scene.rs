//! The game's skeleton and level, as `net`'s judge asks for them.

use hindsight_net::shots::{Hitbox, Scene, Shape, Trace};
use hindsight_net::{Between, Interpolate, Moment, TickRate};

use super::Setup;
use crate::math::Capsule;
use crate::player::Body;

/// The furthest that a client extrapolates.
const EXTRAPOLATION_SECONDS: f32 = 0.25;

/// Characters are posed from their [`Body`], and a hitbox's label is the index of its bone.
#[derive(Clone, Copy)]
pub struct Characters<'a> {
    setup: &'a Setup,
    has_level: bool,
}

impl<'a> Characters<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Characters { setup, has_level: true }
    }

    /// To ask what a shot would have done with nothing in its way.
    pub fn without_level(self) -> Self {
        Characters { has_level: false, ..self }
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
        let physics = self.has_level.then_some(&self.setup.physics)?;
        physics.level.cast_ray(&(*trace).into(), trace.range, own_time, physics.rate)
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
