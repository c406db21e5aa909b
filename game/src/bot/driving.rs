//! How a bot fetches a vehicle, rides it along its route, and gets off.

use std::time::Duration;

use crate::frame::{Frame, Usable};
use crate::input::Aim;
use crate::math::Vec3;
use crate::prop::PropKind;

/// How far a bot that feels like a ride will go for one.
const DETOUR: f32 = 15.0;
/// It gives up on a vehicle after this long, and rides one for as long.
const LONGEST_TRY: Duration = Duration::from_secs(7);

#[derive(Default)]
pub(super) struct Driving {
    /// In this life it has yet to have its ride.
    pub is_wanted: bool,
    gives_up: Option<Duration>,
    gets_off: Option<Duration>,
}

impl Driving {
    /// A vehicle to go to.
    pub fn goal(&mut self, frame: &Frame, now: Duration) -> Option<Vec3> {
        let is_near = |at: &Vec3| (at - frame.camera.stance.root).norm() < DETOUR;
        let vehicles = frame.props.iter().filter(|prop| prop.kind == PropKind::Vehicle);
        let found = vehicles.map(|prop| prop.position).find(is_near).filter(|_| self.is_wanted)?;
        self.is_wanted = now < *self.gives_up.get_or_insert(now + LONGEST_TRY);
        Some(found)
    }

    /// Whether to press the use key.
    pub fn boards_or_leaves(&mut self, frame: &Frame, now: Duration) -> bool {
        if frame.hud.usable != Some(Usable::LeaveVehicle) {
            self.gets_off = None;
            return self.is_wanted && frame.hud.usable == Some(Usable::BoardVehicle);
        }
        self.is_wanted = false;
        now >= *self.gets_off.get_or_insert(now + LONGEST_TRY)
    }
}

/// The stick that takes the bot's vehicle along `way`, if it is driving one.
pub(super) fn steer(frame: &Frame, way: Vec3) -> Option<[f32; 2]> {
    frame.hud.usable.filter(|&usable| usable == Usable::LeaveVehicle)?;
    let mut own = frame.props.iter().filter(|prop| prop.owner.is_some());
    let heading = Aim { yaw: own.find(|prop| prop.kind == PropKind::Vehicle)?.yaw, pitch: 0 };
    let [right, ahead] = [heading.right(), heading.forward()].map(|axis| way.dot(&axis));
    let turn = if ahead < 0.0 { right.signum() } else { right * 3.0 };
    // In steps, as keys would give, so that most moves repeat the one before.
    Some([(turn * 2.0).round() / 2.0, if ahead > 0.9 { 0.7 } else { 0.15 }])
}
