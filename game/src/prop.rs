//! A vehicle or a grenade, as it is drawn.

use hindsight_net::Interpolate;
use serde::{Deserialize, Serialize};

use crate::math::Vec3;
use crate::movement::Vehicle;
use crate::player::PlayerId;
use crate::predicted::Grenade;

/// Recordings store its number.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Interpolate,
)]
pub enum PropKind {
    Vehicle = 0,
    Grenade = 1,
}

/// Names a prop from tick to tick.
pub type PropKey = (PropKind, Option<PlayerId>, u32);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Interpolate)]
#[net(blend_if = Prop::has_the_same_placement)]
pub struct Prop {
    pub kind: PropKind,
    /// A vehicle's index, or the tick at which a grenade explodes.
    pub number: u32,
    /// The player that predicts it, and so draws it at its own time. A live client knows only its own.
    #[net(hold)]
    pub owner: Option<PlayerId>,
    #[net(blend_with = Vec3::lerp)]
    pub position: Vec3,
    /// As an aim's.
    #[net(wrapping)]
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

    fn has_the_same_placement(&self, next: &Prop) -> bool {
        self.placements == next.placements
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_turns_the_short_way_and_is_not_blended_across_a_placement() {
        let vehicle = Prop::vehicle(&Vehicle::default(), None);
        let from = Prop { position: Vec3::new(1.0005, -2.7, 33.3), yaw: 65000, ..vehicle };
        let to = Prop { position: Vec3::new(1.25, -3.0, 33.5), yaw: 999, number: 9, ..vehicle };
        let position = Vec3::new(1.17515, -2.9099998, 33.44);
        assert_eq!(from.interpolate(&to, 0.7), Prop { position, yaw: 538, ..from });
        assert_eq!(from.interpolate(&Prop { placements: 1, ..to }, 0.7), from);
    }
}
