//! What a client sends: its unacknowledged moves, each coded against the one before.

use smallvec::SmallVec;

use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::codec::Bytes;
use crate::{Tick, View};

pub(crate) const MAX_INPUT_BYTES: usize = 128;
pub(crate) const MAX_MOVES: u32 = 128;
/// In one packet.
pub(crate) const MAX_EXPIRED_SHOTS: usize = 8;

pub(super) type ExpiredShots = SmallVec<[Tick; MAX_EXPIRED_SHOTS]>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WireMove {
    pub input: Bytes,
    pub view: Option<View>,
}

impl WireMove {
    /// The most that this move's view takes, and its input or `neighbour` coded against the other.
    pub fn worst_bytes(&self, neighbour: &[u8]) -> usize {
        let longest = self.input.len().max(neighbour.len());
        let same = self.input.iter().zip(neighbour).filter(|(a, b)| a == b).count();
        let length_bytes = if self.input.len() == neighbour.len() { 0 } else { 2 };
        let view_bytes = if self.view.is_some() { 24 } else { 0 };
        (longest + 3).div_ceil(8) + longest - same + length_bytes + view_bytes
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MovePacket {
    pub newest: Tick,
    /// Of the state predicted after the newest move.
    pub checksum: u16,
    /// How far, in quarter ticks, the client draws others behind itself.
    pub view_delay: i32,
}

impl MovePacket {
    /// `moves` are oldest first, and end with the newest. `expired_shots` are the ticks of earlier
    /// moves that had a view.
    pub fn write<'a>(
        &self,
        out: &mut BitWriter,
        moves: impl ExactSizeIterator<Item = &'a WireMove>,
        expired_shots: impl ExactSizeIterator<Item = Tick>,
    ) {
        out.write(u64::from(self.newest.0 as u16), 16);
        out.write(self.checksum.into(), 16);
        out.signed(self.view_delay, 6);
        out.number(moves.len() as u32, 3);
        let oldest = self.newest + 1 - moves.len() as u32;
        let mut last = &[][..];
        for (index, WireMove { input, view }) in (0..).zip(moves) {
            // A move like the last costs this one bit.
            if !out.flag(**input == *last && view.is_none()) {
                write_input(out, input, last);
                out.flag(view.is_some());
                view.inspect(|view| view.write(out, oldest + index));
            }
            last = input;
        }
        out.number(expired_shots.len() as u32, 0);
        expired_shots.for_each(|shot| out.signed(self.newest.since(shot), 6));
    }

    /// Hands each move to `take`, with its tick. `last_sent` is our newest datagram's number.
    pub fn read(
        body: &[u8],
        now: Tick,
        last_sent: u64,
        mut take: impl FnMut(&MovePacket, Tick, &WireMove) -> Result<(), Malformed>,
    ) -> Result<(MovePacket, ExpiredShots), Malformed> {
        let mut from = BitReader::new(body);
        let newest = now.nearest_with(from.read(16)? as u16);
        let packet =
            MovePacket { newest, checksum: from.read(16)? as u16, view_delay: from.signed(6)? };
        let count = Some(from.number(3)?).filter(|&count| count <= MAX_MOVES).ok_or(Malformed)?;
        let mut current = WireMove { input: Bytes::new(), view: None };
        for tick in (0..count).rev().map(|back| newest - back) {
            current.view = None;
            if !from.flag()? {
                read_input(&mut from, &mut current.input)?;
                if from.flag()? {
                    current.view = Some(View::read(&mut from, tick, last_sent)?);
                }
            }
            take(&packet, tick, &current)?;
        }
        let count = Some(from.number(0)? as usize).filter(|&count| count <= MAX_EXPIRED_SHOTS);
        let shots = (0..count.ok_or(Malformed)?).map(|_| Ok(newest - from.signed(6)? as u32));
        let expired_shots = shots.collect::<Result<_, _>>()?;
        from.finish().map(|()| (packet, expired_shots))
    }
}

fn write_input(out: &mut BitWriter, input: &[u8], last: &[u8]) {
    if !out.flag(input.len() == last.len()) {
        out.number(input.len() as u32, 3);
    }
    for (index, &byte) in input.iter().enumerate() {
        if out.flag(byte != last.get(index).copied().unwrap_or(0)) {
            out.write(byte.into(), 8);
        }
    }
}

fn read_input(from: &mut BitReader, input: &mut Bytes) -> Result<(), Malformed> {
    if !from.flag()? {
        let len = Some(from.number(3)? as usize).filter(|&len| len <= MAX_INPUT_BYTES);
        input.resize(len.ok_or(Malformed)?, 0);
    }
    from.changed_bytes(input)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Moment;
    use crate::connection::Window;

    const PACKET: MovePacket = MovePacket { newest: Tick(1), checksum: 0xbeef, view_delay: 97 };

    fn bytes_for_round_trip(moves: &[WireMove]) -> usize {
        let mut out = BitWriter::default();
        let mut read = Vec::new();
        let shots = ExpiredShots::from_slice(&[Tick(u32::MAX - 600), Tick(u32::MAX - 30)]);
        PACKET.write(&mut out, moves.iter(), shots.iter().copied());
        let packet = MovePacket::read(out.bytes(), Tick(u32::MAX - 9), 70_010, |_, _, one| {
            read.push(one.clone());
            Ok(())
        });
        assert_eq!((packet, &read[..]), (Ok((PACKET, shots)), moves));
        out.bytes().len()
    }

    fn plain(input: &[u8]) -> WireMove {
        WireMove { input: input.into(), view: None }
    }

    #[test]
    fn moves_and_views_come_back_across_the_wrap() {
        let own_time = Moment::from(Tick(0)).offset(-1.3);
        let applied = Window { newest: 70_000, mask: !0b0100_1000 };
        let view = Some(View { time: own_time.offset(-24.7), own_time, applied });
        bytes_for_round_trip(&[
            plain(&[1, 2, 3]),
            WireMove { view, ..plain(&[1]) },
            plain(&[1, 0, 9]),
        ]);
    }

    #[test]
    fn sixteen_more_like_moves_cost_three_bytes() {
        let one = bytes_for_round_trip(&[plain(&[5; 7])]);
        assert!(bytes_for_round_trip(&vec![plain(&[5; 7]); 17]) <= one + 3);
    }
}
