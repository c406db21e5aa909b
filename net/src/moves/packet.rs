//! What a client sends: its unacknowledged moves, each coded against the one before.

use smallvec::SmallVec;

use super::read_view::{ReadView, ReadViewCoder};
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::codec::Bytes;
use crate::{Tick, View};

pub(crate) const MAX_INPUT_BYTES: usize = 128;
/// For all of a move's predicted entities together.
pub(crate) const MAX_STEERING_BYTES: usize = 256;
pub(crate) const MAX_MOVES: u32 = 128;
/// In one packet.
pub(crate) const MAX_EXPIRED_SHOTS: usize = 8;

pub(super) type ExpiredShots = SmallVec<[Tick; MAX_EXPIRED_SHOTS]>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct WireMove {
    pub input: Bytes,
    pub view: Option<View>,
    pub read_view: Option<ReadView>,
    /// The inputs of its predicted entities.
    pub steering: Bytes,
}

impl WireMove {
    /// The most that this move takes when it or `neighbour`, the next, is coded against the other.
    pub fn worst_bytes(&self, neighbour: &WireMove) -> usize {
        let has_steering = !self.steering.is_empty() || !neighbour.steering.is_empty();
        let steering_bytes = worst_input_bytes(&self.steering, &neighbour.steering);
        worst_input_bytes(&self.input, &neighbour.input)
            + if self.view.is_some() { 24 } else { 0 }
            + if has_steering { steering_bytes } else { 0 }
            + self.read_view.map_or(0, |view| view.worst_bytes(neighbour.read_view))
    }
}

/// With five bits for the move's flags.
fn worst_input_bytes(input: &[u8], neighbour: &[u8]) -> usize {
    let longest = input.len().max(neighbour.len());
    let same = input.iter().zip(neighbour).filter(|(a, b)| a == b).count();
    let length_bytes = if input.len() == neighbour.len() { 0 } else { 2 };
    (longest + 5).div_ceil(8) + longest - same + length_bytes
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
        moves: impl ExactSizeIterator<Item = &'a WireMove> + Clone,
        expired_shots: impl ExactSizeIterator<Item = Tick>,
    ) {
        out.write(u64::from(self.newest.0 as u16), 16);
        out.write(self.checksum.into(), 16);
        out.signed(self.view_delay, 6);
        let has_reads = moves.clone().any(|one| one.read_view.is_some());
        let has_steering = moves.clone().any(|one| !one.steering.is_empty());
        // A count of zero announces these two flags, so that a packet without them is no longer.
        if has_reads || has_steering || moves.len() == 0 {
            out.number(0, 3);
            out.flag(has_reads);
            out.flag(has_steering);
        }
        out.number(moves.len() as u32, 3);
        let oldest = self.newest + 1 - moves.len() as u32;
        let mut read_views = ReadViewCoder::new(self.view_delay);
        let mut last = &WireMove::default();
        for (index, next) in (0..).zip(moves) {
            // A move like the last costs this one bit.
            if !out.flag(next.input == last.input && next.view.is_none()) {
                write_input(out, &next.input, &last.input);
                out.flag(next.view.is_some());
                next.view.inspect(|view| view.write(out, oldest + index));
            }
            if has_reads {
                out.flag(next.read_view.is_some());
                next.read_view.inspect(|&view| read_views.write(out, view));
            }
            if has_steering && !out.flag(next.steering == last.steering) {
                write_input(out, &next.steering, &last.steering);
            }
            last = next;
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
        let (has_reads, has_steering, count) = match from.number(3)? {
            0 => (from.flag()?, from.flag()?, from.number(3)?),
            count => (false, false, count),
        };
        let count = Some(count).filter(|&count| count <= MAX_MOVES).ok_or(Malformed)?;
        let mut read_views = ReadViewCoder::new(packet.view_delay);
        let mut current = WireMove::default();
        for tick in (0..count).rev().map(|back| newest - back) {
            current.view = None;
            if !from.flag()? {
                read_input(&mut from, &mut current.input, MAX_INPUT_BYTES)?;
                if from.flag()? {
                    current.view = Some(View::read(&mut from, tick, last_sent)?);
                }
            }
            current.read_view = None;
            if has_reads && from.flag()? {
                current.read_view = Some(read_views.read(&mut from, last_sent)?);
            }
            if has_steering && !from.flag()? {
                read_input(&mut from, &mut current.steering, MAX_STEERING_BYTES)?;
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

fn read_input(from: &mut BitReader, input: &mut Bytes, max_len: usize) -> Result<(), Malformed> {
    if !from.flag()? {
        let len = Some(from.number(3)? as usize).filter(|&len| len <= max_len);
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
        WireMove { input: input.into(), ..WireMove::default() }
    }

    #[test]
    fn moves_and_views_come_back_across_the_wrap() {
        let own_time = Moment::from(Tick(0)).offset(-1.3);
        let applied = Window { newest: 70_000, mask: !0b0100_1000 };
        let view = Some(View { time: own_time.offset(-24.7), own_time, applied });
        bytes_for_round_trip(&[
            plain(&[1, 2, 3]),
            WireMove { view, ..plain(&[1]) },
            WireMove { read_view: Some(ReadView { delay: 700, applied }), ..plain(&[1, 0, 9]) },
            WireMove { steering: [4; 200][..].into(), ..plain(&[1, 0, 9]) },
            plain(&[1, 0, 9]),
        ]);
        bytes_for_round_trip(&[]);
    }

    #[test]
    fn sixteen_more_like_moves_cost_three_bytes() {
        let one = bytes_for_round_trip(&[plain(&[5; 7])]);
        assert!(bytes_for_round_trip(&vec![plain(&[5; 7]); 17]) <= one + 3);
    }
}
