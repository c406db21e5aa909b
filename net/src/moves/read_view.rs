//! What a move that read replicated entities says about the picture that it read.
//!
//! It says the same as a shot's [`View`], but nearly every move in a crowd has one. So it is coded
//! against the one before, which usually takes under a byte.

use crate::connection::Window;
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};
use crate::{Moment, Tick, View};

/// The delay counts this many steps to a tick.
const STEPS_PER_TICK: i32 = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ReadView {
    /// From the time that was read to the start of the move.
    pub delay: i32,
    pub applied: Window,
}

impl ReadView {
    pub fn new(frame: View) -> ReadView {
        let delay = (frame.own_time.since(frame.time) * f64::from(STEPS_PER_TICK)).round() as i32;
        ReadView { delay, applied: frame.applied }
    }

    /// As if a frame had been drawn at the very start of the move for `tick`.
    pub fn at(self, tick: Tick) -> View {
        let own_time = Moment::from(tick - 1);
        let time = own_time.offset(-f64::from(self.delay) / f64::from(STEPS_PER_TICK));
        View { time, own_time, applied: self.applied }
    }

    /// The most that it takes, when coded against `neighbour` or the other way round.
    pub fn worst_bytes(self, neighbour: Option<ReadView>) -> usize {
        match neighbour {
            Some(other) if other.delay.abs_diff(self.delay) < 64 => {
                let [older, newer] = [self.applied, other.applied];
                let is_close = newer.newest.wrapping_sub(older.newest) < 16;
                if is_close && expected_mask(older, newer.newest) == newer.mask { 4 } else { 40 }
            }
            _ => 40,
        }
    }
}

/// Writes or reads the read views of one packet, oldest first.
pub(super) struct ReadViewCoder {
    last_delay: i32,
    last_applied: Option<Window>,
}

impl ReadViewCoder {
    /// `view_delay` is the packet's, in quarter ticks.
    pub fn new(view_delay: i32) -> Self {
        let last_delay = view_delay.wrapping_mul(STEPS_PER_TICK / 4);
        ReadViewCoder { last_delay, last_applied: None }
    }

    pub fn write(&mut self, out: &mut BitWriter, ReadView { delay, applied }: ReadView) {
        out.signed(delay.wrapping_sub(std::mem::replace(&mut self.last_delay, delay)), 1);
        let expected = match self.last_applied.replace(applied) {
            // One datagram a tick is the usual case, so it gets the shortest code.
            Some(last) => {
                out.signed((applied.newest.wrapping_sub(last.newest) as i32).wrapping_sub(1), 1);
                expected_mask(last, applied.newest)
            }
            None => {
                out.write(applied.newest & 0xffff, 16);
                u64::MAX
            }
        };
        // Each bit that is not as expected is written as its distance from the one before.
        let mut unexpected = applied.mask ^ expected;
        while out.flag(unexpected != 0) {
            let gap = unexpected.trailing_zeros();
            out.number(gap, 2);
            unexpected = unexpected >> gap >> 1;
        }
    }

    /// `last_sent` is the number of our newest datagram, near which the view's newest must lie.
    pub fn read(&mut self, from: &mut BitReader, last_sent: u64) -> Result<ReadView, Malformed> {
        self.last_delay = self.last_delay.wrapping_add(from.signed(1)?);
        let (newest, mut mask) = match self.last_applied {
            Some(last) => {
                let newest = last.newest.saturating_add_signed(i64::from(from.signed(1)?) + 1);
                (newest, expected_mask(last, newest))
            }
            None => {
                let ahead = (from.read(16)? as u16).wrapping_sub(last_sent as u16) as i16;
                (last_sent.saturating_add_signed(ahead.into()), u64::MAX)
            }
        };
        let mut bit = 0u32;
        while from.flag()? {
            bit = bit.saturating_add(from.number(2)?);
            mask ^= 1u64.checked_shl(bit).ok_or(Malformed)?;
            bit += 1;
        }
        let applied = *self.last_applied.insert(Window { newest, mask });
        Ok(ReadView { delay: self.last_delay, applied })
    }
}

/// The mask of a window that ends at `newest`, if every datagram since `last` has arrived.
fn expected_mask(last: Window, newest: u64) -> u64 {
    let shift = u32::try_from(newest.wrapping_sub(last.newest)).unwrap_or(u32::MAX);
    !(!last.mask).unbounded_shl(shift)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg32;

    use super::*;

    fn bits_for_round_trip(views: &[ReadView]) -> usize {
        let mut out = BitWriter::default();
        let mut coder = ReadViewCoder::new(40);
        views.iter().for_each(|&view| coder.write(&mut out, view));
        let mut from = BitReader::new(out.bytes());
        let mut coder = ReadViewCoder::new(40);
        views.iter().for_each(|&view| assert_eq!(coder.read(&mut from, 70_000), Ok(view)));
        out.bit_len()
    }

    #[test]
    fn a_steady_run_takes_three_bits_a_move() {
        let view = |age: u64| {
            let applied = Window { newest: 69_000 + age, mask: !(1 << (3 + age)) };
            ReadView { delay: 320, applied }
        };
        let views: Vec<_> = (0..21).map(view).collect();
        assert_eq!(bits_for_round_trip(&views) - bits_for_round_trip(&views[..1]), 20 * 3);
    }

    #[test]
    fn any_views_come_back_within_their_worst_size() {
        let mut random = Pcg32::seed_from_u64(1);
        for _ in 0..2000 {
            let mask =
                [u64::MAX, 0, 0x5555_5555_5555_5555, random.random()][random.random_range(0..4)];
            let [first, second] = [(); 2].map(|()| ReadView {
                delay: random.random::<i32>() >> random.random_range(12..32),
                applied: Window { newest: random.random_range(69_980..70_000), mask },
            });
            let alone = bits_for_round_trip(&[first]);
            assert!(alone <= first.worst_bytes(None) * 8);
            let added = bits_for_round_trip(&[first, second]) - alone;
            assert!(added <= first.worst_bytes(Some(second)) * 8, "{first:?}, {second:?}");
        }
    }
}
