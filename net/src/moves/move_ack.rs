//! What the server tells a client about its own moves.

use crate::Tick;
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::codec::Bytes;

pub(crate) const MAX_STATE_BYTES: usize = 1000;

/// When a move first reached the server: all that a client needs to pace itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Arrival {
    pub of: Tick,
    /// Negative if it came early and waited in the buffer.
    pub ticks_late: i32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MoveAck {
    /// The last move run; `None` before the first, and when there is nothing to tell of it.
    pub ack: Option<Tick>,
    /// The revision and the state after that move. Left out when the client is known to agree.
    pub state: Option<(u16, Bytes)>,
    /// That move was run without the client's input. Only told with a state.
    pub is_forced: bool,
    /// Of the moves that came since the last move ack, the one that was most late.
    pub arrival: Option<Arrival>,
}

impl MoveAck {
    pub fn write(&self, out: &mut BitWriter, now: Tick) {
        out.flag(self.ack.is_some());
        self.ack.inspect(|&ack| out.signed(now.since(ack), 2));
        out.flag(self.state.is_some());
        if let Some((revision, state)) = &self.state {
            out.write((*revision).into(), 16);
            out.flag(self.is_forced);
            out.blob(state);
        }
        out.flag(self.arrival.is_some());
        if let Some(arrival) = self.arrival {
            out.signed(arrival.of.since(now), 2);
            out.signed(arrival.ticks_late, 2);
        }
    }

    pub fn read(from: &mut BitReader, now: Tick) -> Result<MoveAck, Malformed> {
        let mut move_ack = MoveAck { ack: None, state: None, is_forced: false, arrival: None };
        if from.flag()? {
            move_ack.ack = Some(now - from.signed(2)? as u32);
        }
        if from.flag()? {
            let revision = from.read(16)? as u16;
            move_ack.is_forced = from.flag()?;
            move_ack.state = Some((revision, from.blob()?));
        }
        if from.flag()? {
            move_ack.arrival =
                Some(Arrival { of: now + from.signed(2)? as u32, ticks_late: from.signed(2)? });
        }
        Ok(move_ack)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_ack_comes_back_and_a_plain_one_is_one_byte() {
        let now = Tick(1);
        let plain = MoveAck { ack: Some(now), state: None, is_forced: false, arrival: None };
        let arrival = Some(Arrival { of: now + 3, ticks_late: -3 });
        let full = MoveAck {
            ack: Some(now - 9),
            state: Some((7, [1, 2][..].into())),
            is_forced: true,
            arrival,
        };
        for (move_ack, most_bytes) in [(plain, 1), (full, 9)] {
            let mut out = BitWriter::default();
            move_ack.write(&mut out, now);
            assert!(out.bytes().len() <= most_bytes);
            assert_eq!(MoveAck::read(&mut BitReader::new(out.bytes()), now), Ok(move_ack));
        }
    }
}
