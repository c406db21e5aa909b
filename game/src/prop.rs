//! A vehicle or a grenade, as it is drawn.

use hindsight_net::Interpolate;
use serde::{Deserialize, Serialize};

use crate::math::Vec3;
use crate::movement::Vehicle;
use crate::player::PlayerId;
use crate::predicted::Grenade;

/// Recordings store its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PropKind {
    Vehicle = 0,
    Grenade = 1,
}

/// Names a prop from tick to tick.
pub type PropKey = (PropKind, Option<PlayerId>, u32);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prop {
    pub kind: PropKind,
    /// A vehicle's index, or the tick at which a grenade explodes.
    pub number: u32,
    /// The player that predicts it, and so draws it at its own time. A live client knows only its own.
    pub owner: Option<PlayerId>,
    pub position: Vec3,
    /// As an aim's.
    pub yaw: u16,
    /// Nothing is blended between two different counts.
    pub placements: u8,
}

impl Prop {
    pub fn vehicle(vehicle: &Vehicle, owner: Option<PlayerId>) -> Prop {
        let &Vehicle { index, position, yaw, .. } = vehicle;
        Prop { kind: PropKind::Vehicle, number: index.into(), owner, position, yaw, placements: 0 }
    }

    pub fn grenade(grenade: &Grenade, owner: Option<PlayerId>) -> Prop {
        let &Grenade { position, explodes_at, .. } = grenade;
        Prop {
            kind: PropKind::Grenade,
            number: explodes_at.0,
            owner,
            position,
            yaw: 0,
            placements: 0,
        }
    }

    /// A vehicle changes owners, so only a grenade's is part of its key.
    pub fn key(&self) -> PropKey {
        (self.kind, self.owner.filter(|_| self.kind == PropKind::Grenade), self.number)
    }
}

impl Interpolate for Prop {
    fn interpolate(&self, next: &Prop, fraction: f32) -> Prop {
        if self.placements != next.placements {
            return *self;
        }
        let turn = f32::from(next.yaw.wrapping_sub(self.yaw) as i16) * fraction;
        let position = self.position.lerp(&next.position, fraction);
        Prop { position, yaw: self.yaw.wrapping_add_signed(turn as i16), ..*self }
    }
}
