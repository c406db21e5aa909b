//! What the server tells a client about its own moves.

use std::collections::VecDeque;

use super::CorrectionCause;
use crate::Tick;
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::codec::Bytes;

/// The most that a player's state takes, and the most of a move ack that one datagram holds.
pub(crate) const MAX_STATE_BYTES: usize = 1000;
const MAX_WORLD_PARTS: u32 = 4;
/// How many snapshots' move acks can be waiting for parts at once.
const MAX_INCOMPLETE: usize = 4;

/// When a move first reached the server: all that a client needs to pace itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Arrival {
    pub of: Tick,
    /// Negative if it came early and waited in the buffer.
    pub ticks_late: i32,
}

/// All that a client predicts, as it is on the server after the acknowledged move.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ServerState {
    pub revision: u16,
    /// Of the revision. It is left out once the client has shown that it has that.
    pub cause: Option<CorrectionCause>,
    /// That move was run without the client's input.
    pub is_forced: bool,
    pub player: Bytes,
    /// An encoded `WorldReport`; empty while it travels in parts.
    pub world: Bytes,
    /// How many [`WorldPart`]s follow in the same snapshot.
    pub world_parts: u32,
}

impl ServerState {
    /// Moves the world into parts, if it does not fit beside the player. `None` if it is too large.
    pub fn split(&mut self) -> Option<Vec<WorldPart>> {
        if self.player.len() + self.world.len() <= MAX_STATE_BYTES {
            return Some(Vec::new());
        }
        let world = std::mem::take(&mut self.world);
        let chunks = (0..).zip(world.chunks(MAX_STATE_BYTES));
        let parts: Vec<_> =
            chunks.map(|(index, it)| WorldPart { index, bytes: it.into() }).collect();
        self.world_parts = parts.len() as u32;
        (self.player.len() <= MAX_STATE_BYTES && self.world_parts <= MAX_WORLD_PARTS)
            .then_some(parts)
    }
}

/// A piece of a large move ack, in a later datagram of its snapshot.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WorldPart {
    index: u32,
    bytes: Vec<u8>,
}

impl WorldPart {
    pub fn write(&self, out: &mut BitWriter) {
        out.number(self.index, 1);
        out.blob(&self.bytes);
    }

    pub fn read(from: &mut BitReader) -> Result<WorldPart, Malformed> {
        let index = Some(from.number(1)?).filter(|&index| index < MAX_WORLD_PARTS);
        Ok(WorldPart { index: index.ok_or(Malformed)?, bytes: from.blob()? })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MoveAck {
    /// With a state, the last move run. Without one, the last whose checksum was found right. `None`
    /// before the first, and when there is nothing to tell of it.
    pub ack: Option<Tick>,
    /// Left out when the client is known to agree.
    pub state: Option<ServerState>,
    /// Of the moves that came since the last move ack, the one that was most late.
    pub arrival: Option<Arrival>,
}

impl MoveAck {
    pub fn write(&self, out: &mut BitWriter, now: Tick) {
        out.flag(self.ack.is_some());
        self.ack.inspect(|&ack| out.signed(now.since(ack), 2));
        out.flag(self.state.is_some());
        if let Some(state) = &self.state {
            out.write(state.revision.into(), 16);
            out.flag(state.cause.is_some());
            state.cause.as_ref().inspect(|cause| cause.write(out));
            out.flag(state.is_forced);
            out.blob(&state.player);
            out.blob(&state.world);
            out.number(state.world_parts, 0);
        }
        out.flag(self.arrival.is_some());
        if let Some(arrival) = self.arrival {
            out.signed(arrival.of.since(now), 2);
            out.signed(arrival.ticks_late, 2);
        }
    }

    pub fn read(from: &mut BitReader, now: Tick) -> Result<MoveAck, Malformed> {
        let mut move_ack = MoveAck { ack: None, state: None, arrival: None };
        if from.flag()? {
            move_ack.ack = Some(now - from.signed(2)? as u32);
        }
        if from.flag()? {
            move_ack.state = Some(ServerState {
                revision: from.read(16)? as u16,
                cause: from.flag()?.then(|| CorrectionCause::read(from)).transpose()?,
                is_forced: from.flag()?,
                player: from.blob()?,
                world: from.blob()?,
                world_parts: from.number(0)?,
            });
        }
        if from.flag()? {
            move_ack.arrival =
                Some(Arrival { of: now + from.signed(2)? as u32, ticks_late: from.signed(2)? });
        }
        Ok(move_ack)
    }
}

/// Joins move acks with their parts, which may come in any order. One that never gets them all is
/// forgotten, since every snapshot has another.
#[derive(Default)]
pub(crate) struct AckAssembler(VecDeque<Incomplete>);

struct Incomplete {
    snapshot: Tick,
    move_ack: Option<MoveAck>,
    parts: [Option<Vec<u8>>; MAX_WORLD_PARTS as usize],
}

impl AckAssembler {
    /// Takes what one datagram of `snapshot` held. Returns that snapshot's move ack once it is whole.
    pub fn handle(
        &mut self,
        snapshot: Tick,
        move_ack: Option<MoveAck>,
        part: Option<WorldPart>,
    ) -> Option<MoveAck> {
        let parts_of = |it: &MoveAck| it.state.as_ref().map_or(0, |state| state.world_parts);
        if part.is_none() && move_ack.as_ref().map_or(0, parts_of) == 0 {
            return move_ack;
        }
        let at = self.0.iter().position(|it| it.snapshot == snapshot).unwrap_or_else(|| {
            if self.0.len() == MAX_INCOMPLETE {
                self.0.pop_front();
            }
            self.0.push_back(Incomplete { snapshot, move_ack: None, parts: Default::default() });
            self.0.len() - 1
        });
        let waiting = &mut self.0[at];
        waiting.move_ack = move_ack.or(waiting.move_ack.take());
        if let Some(WorldPart { index, bytes }) = part {
            waiting.parts[index as usize] = Some(bytes);
        }
        let state = waiting.move_ack.as_mut()?.state.as_mut()?;
        let parts = waiting.parts.get(..state.world_parts as usize)?.iter().map(Option::as_deref);
        state.world = parts.collect::<Option<Vec<_>>>()?.concat().into();
        self.0.remove(at)?.move_ack
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_ack_comes_back_and_a_plain_one_is_one_byte() {
        let now = Tick(1);
        let plain = MoveAck { ack: Some(now), state: None, arrival: None };
        let arrival = Some(Arrival { of: now + 3, ticks_late: -3 });
        let player = [1, 2][..].into();
        let state = ServerState { revision: 7, is_forced: true, player, ..ServerState::default() };
        let full = MoveAck { ack: Some(now - 9), state: Some(state), arrival };
        for (move_ack, most_bytes) in [(plain, 1), (full, 9)] {
            let mut out = BitWriter::default();
            move_ack.write(&mut out, now);
            assert!(out.bytes().len() <= most_bytes);
            assert_eq!(MoveAck::read(&mut BitReader::new(out.bytes()), now), Ok(move_ack));
        }
    }

    #[test]
    fn a_large_world_is_joined_from_its_parts_in_any_order() {
        let world: Bytes = (0..2500).map(|index| (index % 251) as u8).collect();
        let mut state = ServerState { world: world.clone(), ..ServerState::default() };
        let [first, second, third] = state.split().unwrap().try_into().unwrap();
        let move_ack = MoveAck { ack: None, state: Some(state), arrival: None };
        let mut assembler = AckAssembler::default();
        assert_eq!(assembler.handle(Tick(1), None, Some(third)), None);
        assert_eq!(assembler.handle(Tick(1), Some(move_ack), None), None);
        assert_eq!(assembler.handle(Tick(2), None, Some(second.clone())), None);
        assert_eq!(assembler.handle(Tick(1), None, Some(first)), None);
        let whole = assembler.handle(Tick(1), None, Some(second)).unwrap();
        assert_eq!(whole.state.unwrap().world, world);
    }
}
