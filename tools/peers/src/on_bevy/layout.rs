//! Ways to split a character into components.
//!
//! Both libraries resend a changed component whole until it is acknowledged, and visit every
//! component for every client. So fewer components cost less time, and finer ones fewer bytes.

use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::fields::{self, Field, Row};

/// Some of a character's fields. It is a byte array, which serde writes with no overhead, and so
/// also compares equal unless the change would show on the wire.
pub trait Part: Component<Mutability = Mutable> + PartialEq + Serialize + DeserializeOwned {
    fn pack(row: &Row) -> Self;
    fn unpack(&self, row: &mut Row);
}

macro_rules! part {
    ($name:ident: $($field:ident),+) => {
        #[derive(Component, PartialEq, Serialize, Deserialize)]
        struct $name([u8; fields::packed_len($name::FIELDS)]);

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

/// Something to do for each part of a layout.
pub trait Visitor {
    fn visit<P: Part>(&mut self);
}

#[derive(Clone, Copy)]
pub enum Layout {
    OneComponent,
    MotionTogether,
    VelocityOnChange,
    /// Gains on level ground only; on slopes it costs more than it saves.
    HeightOnChange,
}

impl Layout {
    pub const ALL: [Self; 4] =
        [Self::OneComponent, Self::MotionTogether, Self::VelocityOnChange, Self::HeightOnChange];

    pub fn name(self) -> &'static str {
        match self {
            Self::OneComponent => "everything in one component",
            Self::MotionTogether => "motion in one component",
            Self::VelocityOnChange => "velocity on change",
            Self::HeightOnChange => "velocity and height on change",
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
            Self::HeightOnChange => {
                visitor.visit::<GroundPose>();
                visitor.visit::<Height>();
                visitor.visit::<Velocity>();
                visitor.visit::<Status>();
            }
        }
    }
}
