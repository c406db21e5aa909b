//! The time of each physics tick.

use std::time::{Duration, Instant};

use godot::classes::Engine;
use godot::prelude::*;
use hindsight_net::{InvalidTickRate, TickRate};

/// It counts physics ticks, so each is exactly one of the network's, whenever its frame came.
pub struct Clock {
    pub rate: TickRate,
    ticks: u64,
    started: Instant,
    /// How many ticks behind real time it was in the last frame.
    was_behind: u64,
}

impl Clock {
    pub fn new() -> Result<Clock, InvalidTickRate> {
        let rate = TickRate::new(Engine::singleton().get_physics_ticks_per_second() as u32)?;
        Ok(Clock { rate, ticks: 0, started: Instant::now(), was_behind: 0 })
    }

    /// Call it once in each physics tick.
    pub fn tick(&mut self) -> Duration {
        // Rounded up, or it would fall just short of the tick.
        let nanos = (u128::from(self.ticks) * 1_000_000_000).div_ceil(self.rate.hz().into());
        self.ticks += 1;
        Duration::from_nanos(nanos as u64)
    }

    /// Call it once in each frame. After a long frame Godot drops the physics ticks that it cannot
    /// catch up, but the other end has lived through them.
    pub fn catch_up(&mut self) {
        let real = self.rate.ticks_in(self.started.elapsed()) as u64;
        let behind = real.saturating_sub(self.ticks);
        // Godot catches up in the next frame if it ever does.
        let dropped = behind.min(self.was_behind);
        let skipped = if dropped > 2 { dropped } else { 0 };
        self.ticks += skipped;
        self.was_behind = behind - skipped;
    }
}
