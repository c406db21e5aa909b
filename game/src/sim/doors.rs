//! Doors. One opens when a player uses it, and shuts again by itself once nobody is in the way.

use hindsight_engine::{Resources, World};
use hindsight_net::{History, Moment, Tick, TickRate};

use super::{Journal, Player, Setup, Vehicles};
use crate::level::Openings;
use crate::player::PlayerState;

const SLIDE_SECONDS: f32 = 0.6;
const OPEN_SECONDS: u16 = 4;
/// A door that is not shut stays open for any player or vehicle this near.
const IN_THE_WAY: f32 = 0.8;

struct Door {
    /// From 0, shut, to 1.
    open: f32,
    shuts_at: Option<Tick>,
    history: History<f32>,
}

/// By index.
pub struct Doors(Vec<Door>);

impl Doors {
    pub(super) fn new(setup: &Setup) -> Doors {
        let shut =
            |_| Door { open: 0.0, shuts_at: None, history: History::new(setup.history_ticks) };
        Doors(setup.physics.level.doors().iter().map(shut).collect())
    }

    /// Each door's index, and how far open it is.
    pub fn shares(&self) -> impl Iterator<Item = (u8, f32)> {
        (0..).zip(&self.0).map(|(index, door)| (index, door.open))
    }

    pub fn now(&self) -> Openings {
        let mut openings = Openings::default();
        self.shares().for_each(|(index, open)| openings.set(index, open));
        openings
    }

    /// As a client draws them at `time`.
    pub fn at(&self, time: Moment, rate: TickRate) -> Openings {
        let mut openings = Openings::default();
        for (index, door) in (0..).zip(&self.0) {
            let samples = door.history.around(time);
            openings.set(index, samples.map_or(0.0, |it| it.map(|open| **open).value(rate)));
        }
        openings
    }
}

pub(super) fn slide(world: &mut World, resources: &Resources, tick: Tick) {
    let (setup, journal) = (resources.get::<Setup>(), resources.get::<Journal>());
    let physics = &setup.physics;
    let vehicles = resources.get::<Vehicles>();
    for (index, door) in (0..).zip(&mut resources.get_mut::<Doors>().0) {
        let mut is_blocked = || {
            let players = world.query_mut::<(&Player, &PlayerState)>().into_iter();
            let living = players.filter(|(_, state)| state.alive);
            let places = living.map(|(player, state)| physics.feet(state, player.time));
            let mut places = places.chain(vehicles.0.iter().map(|it| it.state.position));
            places.any(|feet| physics.level.doors_near(feet, IN_THE_WAY).any(|near| near == index))
        };
        door.shuts_at.take_if(|at| !at.is_after(tick));
        let is_closing = door.open > 0.0 && door.shuts_at.is_none();
        if journal.opened_doors.contains(&index) || is_closing && is_blocked() {
            door.shuts_at = Some(tick + setup.ticks(OPEN_SECONDS));
        }
        let change = physics.rate.dt_seconds() / SLIDE_SECONDS;
        door.open =
            (door.open + if door.shuts_at.is_some() { change } else { -change }).clamp(0.0, 1.0);
        door.history.record(tick, tick, door.open);
    }
}
