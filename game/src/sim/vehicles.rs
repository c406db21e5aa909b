//! The level's vehicles. A player's moves step one for as long as that player predicts it. The sim only
//! keeps track of them, and brings home one that has been left.

use hindsight_engine::{Resources, World};
use hindsight_net::Tick;

use super::{Roster, Setup};
use crate::movement::Vehicle;
use crate::player::PlayerId;

const ABANDONED_SECONDS: u16 = 45;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct LevelVehicle {
    pub state: Vehicle,
    pub predicted_by: Option<PlayerId>,
    /// While it stands away from home.
    home_at: Option<Tick>,
    /// Counts the times that it has been brought home, and wraps.
    pub placements: u8,
}

/// By index.
pub struct Vehicles(pub Vec<LevelVehicle>);

impl Vehicles {
    pub(super) fn new(setup: &Setup) -> Vehicles {
        let at_home = (0..).zip(setup.physics.level.vehicle_spots()).map(|(index, spot)| {
            let state = Vehicle::parked(index, spot.feet, spot.yaw);
            LevelVehicle { state, predicted_by: None, home_at: None, placements: 0 }
        });
        Vehicles(at_home.collect())
    }

    /// Has those that nobody predicts brought home in the next tick.
    pub(super) fn recall(&mut self, tick: Tick) {
        for vehicle in self.0.iter_mut().filter(|vehicle| vehicle.home_at.is_some()) {
            vehicle.home_at = Some(tick);
        }
    }

    /// Takes a vehicle's state after a move of the player that predicts it, or did until that move.
    pub(super) fn note(&mut self, state: Vehicle, predicted_by: Option<PlayerId>) {
        if let Some(vehicle) = self.0.get_mut(usize::from(state.index)) {
            *vehicle = LevelVehicle { state, predicted_by, home_at: None, ..*vehicle };
        }
    }
}

pub(super) fn keep(_: &mut World, resources: &Resources, tick: Tick) {
    let (setup, roster) = (resources.get::<Setup>(), resources.get::<Roster>());
    for (vehicle, spot) in
        resources.get_mut::<Vehicles>().0.iter_mut().zip(setup.physics.level.vehicle_spots())
    {
        vehicle.predicted_by.take_if(|player| roster.entity(*player).is_none());
        let home = Vehicle::parked(vehicle.state.index, spot.feet, spot.yaw);
        if vehicle.predicted_by.is_some() || vehicle.state == home {
            continue;
        }
        let home_at = *vehicle.home_at.get_or_insert(tick + setup.ticks(ABANDONED_SECONDS));
        // One that was handed back on the move, or whose driver disconnected, would hang where it is.
        if !vehicle.state.is_parked || vehicle.state.ticks_empty == 0 || !home_at.is_after(tick) {
            let placements = vehicle.placements.wrapping_add(1);
            *vehicle = LevelVehicle { state: home, predicted_by: None, home_at: None, placements };
        }
    }
}
