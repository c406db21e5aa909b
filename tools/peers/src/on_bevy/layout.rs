//! Ways to split a character into components.
//!
//! Both libraries resend a changed component whole until it is acknowledged, and visit every
//! component for every client. So fewer components cost less time, and finer ones fewer bytes.

use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use bevy_replicon::prelude::Diffable;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::fields::{self, Field, Row};

pub trait Replicable:
    Component<Mutability = Mutable> + PartialEq + Serialize + DeserializeOwned
{
}

impl<C: Component<Mutability = Mutable> + PartialEq + Serialize + DeserializeOwned> Replicable
    for C
{
}

/// Some of a character's fields. It is a byte array, which serde writes with no overhead, and so
/// also compares equal unless the change would show on the wire.
pub trait Part: Replicable {
    fn pack(row: &Row) -> Self;
    fn unpack(&self, row: &mut Row);
}

macro_rules! part {
    ($name:ident: $($field:ident),+) => {
        #[derive(Component, PartialEq, Serialize, Deserialize)]
        pub struct $name([u8; fields::packed_len($name::FIELDS)]);

        impl $name {
            const FIELDS: &[Field] = &[$(Field::$field),+];
        }

        impl Part for $name {
            fn pack(row: &Row) -> Self {
                Self(fields::pack(Self::FIELDS, row))
            }

            fn unpack(&self, row: &mut Row) {
                fields::unpack(Self::FIELDS, &self.0, row);
            }
        }
    };
}

part!(Whole: X, Y, Z, VelocityX, VelocityY, VelocityZ, Yaw, Pitch, Flags, Health, Index);
part!(Motion: X, Y, Z, VelocityX, VelocityY, VelocityZ, Yaw, Pitch);
part!(Pose: X, Y, Z, Yaw, Pitch);
part!(Velocity: VelocityX, VelocityY, VelocityZ);
part!(GroundPose: X, Z, Yaw, Pitch);
part!(Height: Y);
part!(Status: Flags, Health, Index);

impl Pose {
    /// `None` if a field changes by more than a byte holds.
    pub fn diff_to(&self, next: &Row) -> Option<[i8; 5]> {
        let mut row = Row::default();
        self.unpack(&mut row);
        let mut diff = [0; 5];
        for (change, &field) in diff.iter_mut().zip(Self::FIELDS) {
            *change = next[field as usize]
                .wrapping_sub(row[field as usize])
                .cast_signed()
                .try_into()
                .ok()?;
        }
        Some(diff)
    }
}

impl Diffable for Pose {
    type Diff = [i8; 5];
    /// A client is sent every diff since its ack, and three take more bytes than the whole.
    const HISTORY_LEN: usize = 2;

    fn apply_diff(&mut self, diff: &[i8; 5]) -> Result<()> {
        let mut row = Row::default();
        self.unpack(&mut row);
        for (&change, &field) in diff.iter().zip(Self::FIELDS) {
            row[field as usize] = row[field as usize].wrapping_add_signed(change.into());
        }
        *self = Self::pack(&row);
        Ok(())
    }
}

/// Something to do for each part of a layout.
pub trait Visitor {
    fn visit<P: Part>(&mut self);

    fn visit_diffed_pose(&mut self) {
        self.visit::<Pose>();
    }
}

#[derive(Clone, Copy)]
pub enum Layout {
    OneComponent,
    MotionTogether,
    VelocityOnChange,
    /// Gains on level ground only; on slopes it costs more than it saves.
    HeightOnChange,
    /// As `VelocityOnChange`, through bevy_replicon's diff replication.
    PoseDiffs,
}

impl Layout {
    /// Those that both libraries can run.
    pub const SHARED: [Self; 4] =
        [Self::OneComponent, Self::MotionTogether, Self::VelocityOnChange, Self::HeightOnChange];

    pub fn name(self) -> &'static str {
        match self {
            Self::OneComponent => "everything in one component",
            Self::MotionTogether => "motion in one component",
            Self::VelocityOnChange => "velocity on change",
            Self::HeightOnChange => "velocity and height on change",
            Self::PoseDiffs => "velocity on change, pose as diffs",
        }
    }

    pub fn for_each_part(self, visitor: &mut impl Visitor) {
        match self {
            Self::OneComponent => visitor.visit::<Whole>(),
            Self::MotionTogether => {
                visitor.visit::<Motion>();
                visitor.visit::<Status>();
            }
            Self::VelocityOnChange => {
                visitor.visit::<Pose>();
                visitor.visit::<Velocity>();
                visitor.visit::<Status>();
            }
            Self::PoseDiffs => {
                visitor.visit_diffed_pose();
                visitor.visit::<Velocity>();
                visitor.visit::<Status>();
            }
            Self::HeightOnChange => {
                visitor.visit::<GroundPose>();
                visitor.visit::<Height>();
                visitor.visit::<Velocity>();
                visitor.visit::<Status>();
            }
        }
    }
}
