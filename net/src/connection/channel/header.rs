//! The start of every sealed payload: acknowledgements, and the echo that times the round trip.
//!
//! | Bits | Meaning |
//! |---|---|
//! | 14 | the newest sequence number accepted, cut short |
//! | 4 | how far before it the echoed datagram is |
//! | 5 | how long ago that one arrived, in steps of 4 ms; all ones for no echo |
//! | 1 | messages follow |
//! | 8 | which bytes of the mask have a gap; those bytes follow |

use std::time::Duration;

use super::window::Window;
use crate::connection::packet::take;

pub(super) const MAX_HEADER_BYTES: usize = 4 + 8;

const NEWEST_BITS: u32 = 14;
const MAX_ECHO_AGE: u64 = 15;
const HOLD_STEP_US: u64 = 4000;
const NO_ECHO: u64 = 31;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Header {
    pub accepted: Window,
    pub echo: Option<Echo>,
    pub has_messages: bool,
}

/// The datagram that arrived last. The one with the highest number would not do: on a link that
/// reorders, that tends to be a fast one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Echo {
    pub seq: u64,
    pub held: Duration,
}

/// The bits of a mask that stand for no datagram, being before the first.
fn before_first(newest: u64) -> u64 {
    if newest < Window::WIDTH { u64::MAX << newest } else { 0 }
}

impl Header {
    pub fn write(&self, out: &mut Vec<u8>) {
        let Window { newest, mask } = self.accepted;
        let steps = |held: Duration| (held.as_micros() as u64 + HOLD_STEP_US / 2) / HOLD_STEP_US;
        let (age, hold) = match self.echo {
            Some(Echo { seq, held }) if newest - seq <= MAX_ECHO_AGE => {
                (newest - seq, steps(held).min(NO_ECHO))
            }
            _ => (0, NO_ECHO),
        };
        let fields = newest & ((1 << NEWEST_BITS) - 1)
            | age << 14
            | hold << 18
            | u64::from(self.has_messages) << 23;
        let start = out.len();
        out.extend_from_slice(&(fields as u32).to_le_bytes());
        for (index, byte) in (mask | before_first(newest)).to_le_bytes().into_iter().enumerate() {
            if byte != u8::MAX {
                out[start + 3] |= 1 << index;
                out.push(byte);
            }
        }
    }

    /// Sets `has_messages` in a header that was written before they were known to fit.
    pub fn announce_messages(written: &mut [u8]) {
        written[2] |= 0x80;
    }

    /// `None` if it is cut short, or acknowledges what was never sent.
    pub fn read(bytes: &mut &[u8], newest_sent: u64) -> Option<Self> {
        let fields = u64::from(u32::from_le_bytes(take(bytes)?));
        let behind = newest_sent.wrapping_sub(fields) & ((1 << NEWEST_BITS) - 1);
        let newest = newest_sent.checked_sub(behind)?;
        let mut mask = [u8::MAX; 8];
        for (index, byte) in mask.iter_mut().enumerate() {
            if fields >> (24 + index) & 1 == 1 {
                [*byte] = take(bytes)?;
            }
        }
        let echo = match fields >> 18 & NO_ECHO {
            NO_ECHO => None,
            hold => Some(Echo {
                seq: newest.checked_sub(fields >> 14 & MAX_ECHO_AGE)?,
                held: Duration::from_micros(hold * HOLD_STEP_US),
            }),
        };
        let mask = u64::from_le_bytes(mask) & !before_first(newest);
        Some(Self { accepted: Window { newest, mask }, echo, has_messages: fields >> 23 & 1 == 1 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_survive_the_wire_and_only_gaps_cost_bytes() {
        let echo = |seq, ms| Some(Echo { seq, held: Duration::from_millis(ms) });
        for (newest, mask, echo, size) in [
            (0, 0, None, 4),
            (3, 0b111, echo(3, 0), 4),
            (3, 0b101, echo(1, 16), 5),
            (0x3fff, u64::MAX, echo(0x3ff0, 120), 4),
            (0x1_0000_0001, 1, None, MAX_HEADER_BYTES),
        ] {
            let header = Header { accepted: Window { newest, mask }, echo, has_messages: size > 4 };
            let mut bytes = Vec::new();
            header.write(&mut bytes);
            assert_eq!(bytes.len(), size);
            assert_eq!(Header::read(&mut bytes.as_slice(), newest + 9000), Some(header));
        }
    }
}
