//! A minimal engine for a networked game: a [`hecs`] world, typed resources, a fixed-step clock,
//! and named systems that run in ordered tick groups.
//!
//! Your program owns the main loop. It gives each reading of its clock to [`FixedClock::poll`], and
//! calls [`Engine::tick`] for every [`Step`] that is due. A tick runs the [`Schedule`]'s systems
//! one [`Group`] after another, and hands each the [`World`] and the [`Resources`].
//!
//! ```
//! use std::time::Duration;
//! use hindsight_engine::{Engine, FixedClock, Group};
//!
//! struct TicksRun(u64);
//!
//! let mut engine = Engine::new();
//! engine.resources.insert(TicksRun(0));
//! engine.schedule.add(Group::Physics, "count", |_world, resources, _tick: u64| {
//!     resources.get_mut::<TicksRun>().0 += 1;
//! });
//!
//! let mut clock = FixedClock::new(60, 8);
//! for now in [Duration::ZERO, Duration::from_millis(50)] {
//!     while let Some(step) = clock.poll(now) {
//!         engine.tick(step.index);
//!     }
//! }
//! assert_eq!(engine.resources.get::<TicksRun>().0, 4);
//! ```
#![warn(missing_docs)]

mod clock;
mod resources;
mod schedule;
mod typed_schedule;

pub use clock::{FixedClock, Step};
pub use hecs::{Entity, World};
pub use resources::Resources;
pub use schedule::{Group, Schedule, UnknownSystem};
pub use typed_schedule::TypedSchedule;

/// A world, its resources and its systems. `T` is what each system is told about the tick.
#[non_exhaustive]
pub struct Engine<T> {
    /// The entities.
    pub world: World,
    /// Singletons: at most one value of each type.
    pub resources: Resources,
    /// The systems.
    pub schedule: Schedule<T>,
}

impl<T: Copy> Engine<T> {
    /// An empty engine.
    pub fn new() -> Self {
        Engine { world: World::new(), resources: Resources::default(), schedule: Schedule::new() }
    }

    /// Runs every group once. Every system is given the same `tick`, which is its only source of
    /// time.
    pub fn tick(&mut self, tick: T) {
        for group in Group::ALL {
            self.run_group(group, tick);
        }
    }

    /// Runs one group, for a loop that receives and sends more often than it steps.
    pub fn run_group(&mut self, group: Group, tick: T) {
        self.schedule.run(group, &mut self.world, &self.resources, tick);
    }
}

impl<T: Copy> Default for Engine<T> {
    fn default() -> Self {
        Self::new()
    }
}
