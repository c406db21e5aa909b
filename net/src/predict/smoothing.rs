//! Smooths corrections on screen without changing the simulation.

use std::time::Duration;

/// The visible part of past corrections: an offset to add to the drawn position, which fades.
#[derive(Clone, Debug)]
pub struct Smoothing<const N: usize> {
    offset: [f32; N],
    fade: Duration,
    left: Duration,
}

impl<const N: usize> Smoothing<N> {
    /// Each error is gone `fade` after the last correction. Zero turns smoothing off.
    pub fn new(fade: Duration) -> Self {
        Smoothing { offset: [0.0; N], fade, left: Duration::ZERO }
    }

    /// Adds a correction to the offset, so that the drawn position does not jump. `error` is the
    /// position before the correction minus the position after it.
    pub fn absorb(&mut self, error: [f32; N]) {
        if error != [0.0; N] && !self.fade.is_zero() {
            self.offset = std::array::from_fn(|axis| self.offset[axis] + error[axis]);
            self.left = self.fade;
        }
    }

    /// Fades the offset, fast at first and then gently, to exactly zero.
    pub fn advance(&mut self, elapsed: Duration) {
        let left = self.left.saturating_sub(elapsed);
        let kept = if left.is_zero() { 0.0 } else { left.div_duration_f32(self.left) };
        self.offset = self.offset.map(|axis| axis * kept * kept);
        self.left = left;
    }

    /// Drops the offset at once, for a teleport.
    pub fn clear(&mut self) {
        *self = Smoothing::new(self.fade);
    }

    /// What to add to the drawn position.
    pub fn offset(&self) -> [f32; N] {
        self.offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_fades_alike_at_any_frame_rate_and_ends() {
        for frames in [1, 5, 100] {
            let mut smoothing = Smoothing::new(Duration::from_millis(200));
            smoothing.absorb([1.0]);
            (0..frames).for_each(|_| smoothing.advance(Duration::from_millis(100) / frames));
            assert!((smoothing.offset()[0] - 0.25).abs() < 1e-4);
            smoothing.advance(Duration::from_millis(100));
            assert_eq!(smoothing.offset(), [0.0]);
        }
    }
}
