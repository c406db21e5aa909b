//! Platforms that go back and forth as a pure function of time.

use hindsight_net::{Moment, Tick, TickRate};
use serde::{Deserialize, Serialize};

use super::Surface;
use crate::math::Vec3;

/// The share of each leg that a mover spends waiting at either end.
const DWELL: f32 = 0.15;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mover {
    pub name: String,
    /// Its geometry, at offset zero.
    pub surfaces: Vec<Surface>,
    /// The offset at the far end.
    pub(crate) reach: Vec3,
    /// The time for one trip there and back.
    pub(crate) period_seconds: u16,
}

impl Mover {
    /// Its offset at a moment. It is interpolated linearly between ticks, to match how a rider's
    /// predicted states are drawn.
    pub fn offset(&self, at: Moment, rate: TickRate) -> Vec3 {
        let mut share = self.share(at.tick(), rate);
        if at.fraction() > 0.0 {
            share += (self.share(at.tick() + 1, rate) - share) * at.fraction();
        }
        self.reach * share
    }

    /// The least and the greatest offset, axis by axis.
    pub fn travel(&self) -> [Vec3; 2] {
        [self.reach.inf(&Vec3::zeros()), self.reach.sup(&Vec3::zeros())]
    }

    /// The middle of its top, at offset zero.
    pub fn deck(&self) -> Vec3 {
        let corners = self.surfaces.iter().flat_map(|surface| surface.triangles.as_flattened());
        let everywhere = (Vec3::repeat(f32::MAX), Vec3::repeat(f32::MIN));
        let (low, high) = corners.fold(everywhere, |(low, high), c| (low.inf(c), high.sup(c)));
        Vec3::new((low.x + high.x) * 0.5, high.y, (low.z + high.z) * 0.5)
    }

    /// How far along it is, from 0 to 1.
    fn share(&self, tick: Tick, rate: TickRate) -> f32 {
        // The phase is a wrapping multiple of the tick, so the mover does not jump when the tick
        // counter wraps.
        let step = u32::MAX / (u32::from(self.period_seconds.max(1)) * rate.hz());
        let phase = tick.0.wrapping_mul(step) as i32;
        let leg = phase.unsigned_abs() as f32 / (1u32 << 31) as f32;
        let moving = ((leg - DWELL) / (1.0 - 2.0 * DWELL)).clamp(0.0, 1.0);
        moving * moving * (3.0 - 2.0 * moving)
    }
}
