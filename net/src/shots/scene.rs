//! What the game tells the judge about itself.

use std::fmt::Debug;

use super::shape::{Hitbox, Shape, union};
use super::trace::Trace;
use crate::rewind::MAX_EXTRAPOLATION_SECONDS;
use crate::schema::Schema;
use crate::{Between, Interpolate, Moment, TickRate};

/// A game's hitboxes and its level.
///
/// Clients must draw a target from the same sample with the same pose, or what they see is not
/// what can be hit.
pub trait Scene {
    /// What a target's hitboxes follow from: a replicated component, a [`Target`](super::Target) of
    /// one, or stored bones.
    type Sample: Interpolate;
    /// The game's name for a hitbox.
    type Label: Copy + Debug;

    /// A cheap shape that holds every hitbox of `sample`, and would in any other pose at the same
    /// place. Only a target whose bounds a shot meets is posed, so a hitbox outside them is missed.
    fn bounds(&self, sample: &Self::Sample) -> Shape;

    /// Pushes the hitboxes of `sample`, in the world. Push none for what cannot be hit.
    fn pose(&self, sample: &Self::Sample, hitboxes: &mut Vec<Hitbox<Self::Label>>);

    /// How far along `trace` the level stops it, if it does. `own_time` is the time at which the
    /// shooter drew itself, and so whatever else it predicts, such as a lift. You may ignore the
    /// trace's radius: a sphere still hits nothing through a wall. By default there is no level.
    fn level(&self, trace: &Trace, own_time: Moment) -> Option<f32> {
        let _ = (trace, own_time);
        None
    }

    /// Whether this point of a target's hitbox is on the far side of the level from the rest of the
    /// target, as a hand that pokes through a wall is. A shot passes such a point. By default none is.
    fn is_cut_off(&self, sample: &Self::Sample, point: [f32; 3], own_time: Moment) -> bool {
        let _ = (sample, point, own_time);
        false
    }

    /// The sample that a client draws from these two. Override it, and [`extent`](Self::extent),
    /// only if your clients do more than [`Client::interpolated`](crate::Client::interpolated).
    fn blend(
        &self,
        samples: &Between<&Self::Sample>,
        own_time: Moment,
        rate: TickRate,
    ) -> Self::Sample {
        let _ = own_time;
        samples.map(|&sample| sample.clone()).value(rate)
    }

    /// The least and the greatest corner of the space in which a client could draw this sample's
    /// hitboxes, extrapolation included. The broad phase files a target under it.
    fn extent(&self, sample: &Self::Sample) -> [[f32; 3]; 2] {
        let ahead = sample.extrapolate(MAX_EXTRAPOLATION_SECONDS);
        union(self.bounds(sample).extent(), self.bounds(&ahead).extent())
    }

    /// What the shot log calls a hitbox. By default it is what `Debug` prints, without quotes.
    fn bone_name(&self, label: Self::Label) -> String {
        name_of(label)
    }

    /// What the shot log calls a target that is no player, such as a turret. By default a target
    /// counts as the player who owns its entity.
    fn target_name(&self, sample: &Self::Sample) -> Option<String> {
        let _ = sample;
        None
    }

    /// If the sample is [`Dynamic`](crate::dynamic::Dynamic): the components that make an entity a
    /// target, of which it should have one. By default, any that is interpolated.
    fn schemas(&self) -> &[Schema] {
        &[]
    }

    /// For the figures in words and in the shot log: 0.01 if you count in centimetres.
    fn metres_per_unit(&self) -> f32 {
        1.0
    }
}

pub(super) fn name_of(label: impl Debug) -> String {
    format!("{label:?}").trim_matches('"').to_owned()
}
