//! The header of every encrypted payload: acks, and an echo of one datagram's arrival time, from
//! which the peer measures the round trip and the queueing delay.
//!
//! | Bits | Meaning |
//! |---|---|
//! | 11 | the low bits of the newest sequence number accepted |
//! | 1 | this end's transport reports when datagrams arrive, and not just when they are read |
//! | 4 | how far the echoed datagram's number is behind the newest |
//! | 5 | how long ago the echoed datagram arrived, in steps of 8 ms; all ones for no echo |
//! | 9 | when it arrived, on this end's clock, in steps of 2 ms |
//! | 1 | the ack mask has gaps: a byte follows that says which bytes have any, then those bytes |
//! | 1 | messages follow |

use std::time::Duration;

use super::window::Window;
use crate::connection::congestion::CLOCK_PERIOD;
use crate::connection::packet::take;

pub(super) const MAX_HEADER_BYTES: usize = 4 + 1 + 8;
/// With more datagrams unacknowledged than this, a truncated sequence number is ambiguous.
pub(super) const MAX_UNACKED: u64 = 1 << (NEWEST_BITS - 1);

const NEWEST_BITS: u32 = 11;
const MAX_ECHO_AGE: u64 = 15;
const HOLD_STEP_US: u64 = 8000;
const NO_ECHO: u64 = 31;
const CLOCK_STEPS: u64 = 512;
const CLOCK_STEP_US: u64 = CLOCK_PERIOD.as_micros() as u64 / CLOCK_STEPS;
const HAS_ARRIVAL_TIMES: u64 = 1 << NEWEST_BITS;
const HAS_GAPS: u64 = 1 << 30;
const HAS_MESSAGES: u64 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Header {
    pub accepted: Window,
    pub echo: Option<Echo>,
    pub has_arrival_times: bool,
    pub has_messages: bool,
}

/// The timing of the datagram that arrived most recently. Echoing the highest sequence number
/// instead would bias the estimates: on a link that reorders, that datagram tends to be a fast one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Echo {
    pub seq: u64,
    pub held: Duration,
    /// Sent modulo [`CLOCK_PERIOD`].
    pub arrived_at: Duration,
}

impl Echo {
    /// Makes the echo that goes in our datagram `own_seq`. The encoding rounds `held` down, so each
    /// datagram adds a different fraction of a step (dither), which keeps the mean round trip
    /// unbiased.
    pub fn new(seq: u64, arrived_at: Duration, own_seq: u64, now: Duration) -> Echo {
        let dither = Duration::from_micros((own_seq % 7 * 2 + 1) * HOLD_STEP_US / 14);
        Echo { seq, held: now.saturating_sub(arrived_at) + dither, arrived_at }
    }
}

/// The bits of an ack mask that would stand for sequence numbers below 1, which do not exist.
fn before_first(newest: u64) -> u64 {
    if newest < Window::WIDTH { u64::MAX << newest } else { 0 }
}

impl Header {
    pub fn write(&self, out: &mut Vec<u8>) {
        let Window { newest, mask } = self.accepted;
        let mut fields = newest & ((1 << NEWEST_BITS) - 1);
        fields |= match self.echo {
            Some(Echo { seq, held, arrived_at }) if newest - seq <= MAX_ECHO_AGE => {
                let hold = (held.as_micros() as u64 / HOLD_STEP_US).min(NO_ECHO);
                let clock = arrived_at.as_micros() as u64 / CLOCK_STEP_US % CLOCK_STEPS;
                (newest - seq) << 12 | hold << 16 | clock << 21
            }
            _ => NO_ECHO << 16,
        };
        let mask = mask | before_first(newest);
        fields |= if mask == u64::MAX { 0 } else { HAS_GAPS };
        fields |= if self.has_arrival_times { HAS_ARRIVAL_TIMES } else { 0 };
        fields |= if self.has_messages { HAS_MESSAGES } else { 0 };
        out.extend_from_slice(&(fields as u32).to_le_bytes());
        if mask == u64::MAX {
            return;
        }
        let which = out.len();
        out.push(0);
        for (index, byte) in mask.to_le_bytes().into_iter().enumerate() {
            if byte != u8::MAX {
                out[which] |= 1 << index;
                out.push(byte);
            }
        }
    }

    /// Sets `has_messages` in a header that is already written. The header comes first, before it
    /// is known whether any message fits.
    pub fn set_has_messages(written: &mut [u8]) {
        written[3] |= (HAS_MESSAGES >> 24) as u8;
    }

    /// Whether this may just be a repeat of the ack for `newest_acked`. A peer that receives
    /// nothing keeps repeating its last ack, and once our sequence numbers have wrapped the 11-bit
    /// field, that ack reads as a newer one.
    pub fn may_repeat(&self, newest_acked: u64) -> bool {
        let advance = self.accepted.newest.saturating_sub(newest_acked);
        advance > 0 && advance.is_multiple_of(1 << NEWEST_BITS)
    }

    /// Returns `None` if the header is truncated, or acknowledges a datagram that was never sent.
    pub fn read(bytes: &mut &[u8], newest_sent: u64) -> Option<Self> {
        let fields = u64::from(u32::from_le_bytes(take(bytes)?));
        let behind = newest_sent.wrapping_sub(fields) & ((1 << NEWEST_BITS) - 1);
        let newest = newest_sent.checked_sub(behind)?;
        let mut mask = [u8::MAX; 8];
        let [which] = if fields & HAS_GAPS == 0 { [0] } else { take(bytes)? };
        for (index, byte) in mask.iter_mut().enumerate() {
            if which >> index & 1 == 1 {
                [*byte] = take(bytes)?;
            }
        }
        let echo = match fields >> 16 & NO_ECHO {
            NO_ECHO => None,
            hold => Some(Echo {
                seq: newest.checked_sub(fields >> 12 & MAX_ECHO_AGE)?,
                held: Duration::from_micros(hold * HOLD_STEP_US),
                arrived_at: Duration::from_micros((fields >> 21) % CLOCK_STEPS * CLOCK_STEP_US),
            }),
        };
        let mask = u64::from_le_bytes(mask) & !before_first(newest);
        let has_messages = fields & HAS_MESSAGES != 0;
        let has_arrival_times = fields & HAS_ARRIVAL_TIMES != 0;
        Some(Self { accepted: Window { newest, mask }, echo, has_arrival_times, has_messages })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_survive_the_wire_and_only_gaps_cost_bytes() {
        let ms = Duration::from_millis;
        let echo = |seq, held, at| Some(Echo { seq, held: ms(held), arrived_at: ms(at) });
        for (newest, mask, echo, size) in [
            (0, 0, None, 4),
            (3, 0b111, echo(3, 0, 0), 4),
            (3, 0b101, echo(1, 16, 514), 6),
            (0x3fff, u64::MAX, echo(0x3ff0, 240, 1022), 4),
            (0x1_0000_0001, 1, None, MAX_HEADER_BYTES),
        ] {
            let header = Header {
                accepted: Window { newest, mask },
                echo,
                has_arrival_times: size == 6,
                has_messages: size > 4,
            };
            let mut bytes = Vec::new();
            header.write(&mut bytes);
            assert_eq!(bytes.len(), size);
            assert_eq!(
                Header::read(&mut bytes.as_slice(), newest + 2 * MAX_UNACKED - 1),
                Some(header)
            );
        }
    }
}
