//! Dynamic resolution: draws the world with fewer pixels while frames are slow, as under a software
//! driver. The HUD is always drawn at full resolution.

use std::time::Duration;

/// Each has about half the pixels of the one before.
const SCALES: [f32; 3] = [1.0, 0.7, 0.5];
const TOO_SLOW: Duration = Duration::from_millis(52);
/// Quick enough to afford twice the pixels.
const QUICK: Duration = Duration::from_millis(26);
/// The scale changes only after this many slow or quick frames in a row, so one hitch changes
/// nothing.
const FRAMES_PER_STEP: i32 = 6;

#[derive(Default)]
pub struct Resolution {
    /// Keeps the full resolution, however slow that is.
    pub pinned: bool,
    step: usize,
    /// The number of slow frames in a row or, if negative, of quick ones.
    run: i32,
}

impl Resolution {
    pub fn adapt_to_frame_time(&mut self, last_frame_took: Duration) {
        self.run = match last_frame_took {
            took if took > TOO_SLOW => self.run.max(0) + 1,
            took if took < QUICK => self.run.min(0) - 1,
            _ => 0,
        };
        if self.run.abs() == FRAMES_PER_STEP {
            let change = std::mem::take(&mut self.run).signum() as isize;
            self.step = self.step.saturating_add_signed(change).min(SCALES.len() - 1);
        }
    }

    pub fn scale(&self) -> f32 {
        if self.pinned { 1.0 } else { SCALES[self.step] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_frames_lower_it_quick_ones_restore_it_and_a_hitch_does_neither() {
        let mut resolution = Resolution::default();
        let mut after = |frames, millis| {
            (0..frames).for_each(|_| resolution.adapt_to_frame_time(Duration::from_millis(millis)));
            resolution.scale()
        };
        assert_eq!(after(2, 900), 1.0);
        assert_eq!(after(100, 33), 1.0);
        assert_eq!(after(100, 90), 0.5);
        assert_eq!(after(100, 16), 1.0);
    }
}
