//! What client and server say around the moves and the entities: the welcome in the handshake,
//! and the head of each snapshot datagram.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::moves::{MoveAck, WorldPart};
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::{Malformed, codec};
use crate::{ClientId, EntityId, Tick, TickRate};

pub(crate) const MAX_NAME_BYTES: usize = 64;
pub(crate) const MAX_WELCOME_BYTES: usize = 480;
pub(crate) const MAX_RECONNECT_WINDOW: Duration = Duration::from_secs(3600);
pub(crate) const MAX_REWIND: Duration = Duration::from_secs(2);
pub(crate) const MAX_MOVE_TIMEOUT: Duration = Duration::from_secs(1);
/// How far history outlasts the rewind cap, for targets that skipped snapshots.
pub(crate) const LONGEST_SKIP: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub(crate) struct Welcome {
    pub tick_rate: TickRate,
    pub snapshot_rate: u32,
    pub history_ticks: u32,
    pub move_timeout_ticks: u32,
    /// How long the place of a client that timed out is kept.
    pub reconnect_seconds: u16,
    pub game: Vec<u8>,
}

impl Welcome {
    /// The same, with the game's part for another level.
    pub fn encode_with(&self, game: &[u8]) -> Vec<u8> {
        let welcome = Welcome { game: game.to_vec(), ..*self };
        codec::encode(&welcome).expect("whole numbers and bytes always encode").into_vec()
    }

    pub fn rewind_cap_ticks(&self) -> u32 {
        self.history_ticks.saturating_sub(self.tick_rate.ticks_covering(LONGEST_SKIP))
    }

    pub fn is_sane(&self) -> bool {
        (1..=self.tick_rate.hz()).contains(&self.snapshot_rate)
            && self.history_ticks <= self.tick_rate.ticks_covering(MAX_REWIND + LONGEST_SKIP)
            && self.move_timeout_ticks <= self.tick_rate.ticks_covering(MAX_MOVE_TIMEOUT)
    }
}

/// The unit in which a client is told the bandwidth of its downlink.
const BANDWIDTH_STEP: u32 = 250;

/// What congestion control is doing to a client's snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Throttle {
    None,
    /// They are cut to this many bytes a second.
    Bandwidth(u32),
    /// This one holds no entity, and stands in for many.
    Heartbeat,
}

impl Throttle {
    fn write(self, out: &mut BitWriter) {
        if out.flag(self != Throttle::None) {
            let steps = match self {
                Throttle::Bandwidth(bytes) => bytes.div_ceil(BANDWIDTH_STEP),
                _ => 0,
            };
            out.number(steps, 5);
        }
    }

    fn read(from: &mut BitReader) -> Result<Throttle, Malformed> {
        if !from.flag()? {
            return Ok(Throttle::None);
        }
        Ok(match from.number(5)? {
            0 => Throttle::Heartbeat,
            steps => Throttle::Bandwidth(steps.saturating_mul(BANDWIDTH_STEP)),
        })
    }
}

pub(crate) struct SnapshotHead {
    pub tick: Tick,
    /// Repeated, with the whole tick, until the client has acknowledged a recent snapshot.
    /// A spectator has no entity.
    pub you: Option<(ClientId, Option<EntityId>)>,
    pub throttle: Throttle,
    /// In the first datagram of a snapshot.
    pub move_ack: Option<MoveAck>,
    /// In each of the next few, if the move ack is too large for one.
    pub world_part: Option<WorldPart>,
}

impl SnapshotHead {
    pub fn write(&self, out: &mut BitWriter) {
        out.flag(self.you.is_some());
        match self.you {
            Some((client, entity)) => {
                out.write(self.tick.0.into(), 32);
                client.write(out);
                out.flag(entity.is_some());
                entity.inspect(|entity| entity.write(out));
            }
            None => out.write(u64::from(self.tick.0 as u16), 16),
        }
        self.throttle.write(out);
        out.flag(self.move_ack.is_some());
        self.move_ack.as_ref().inspect(|move_ack| move_ack.write(out, self.tick));
        if self.move_ack.is_none() {
            out.flag(self.world_part.is_some());
            self.world_part.as_ref().inspect(|part| part.write(out));
        }
    }

    /// `known` is the tick of any recent snapshot.
    pub fn read(from: &mut BitReader, known: Option<Tick>) -> Result<SnapshotHead, Malformed> {
        let (tick, you) = match from.flag()? {
            true => {
                let (tick, client) = (Tick(from.read(32)? as u32), ClientId::read(from)?);
                let entity = if from.flag()? { Some(EntityId::read(from)?) } else { None };
                (tick, Some((client, entity)))
            }
            false => (known.ok_or(Malformed)?.nearest_with(from.read(16)? as u16), None),
        };
        let throttle = Throttle::read(from)?;
        let move_ack = if from.flag()? { Some(MoveAck::read(from, tick)?) } else { None };
        let has_part = move_ack.is_none() && from.flag()?;
        let world_part = if has_part { Some(WorldPart::read(from)?) } else { None };
        Ok(SnapshotHead { tick, you, throttle, move_ack, world_part })
    }
}

/// What a spectator's datagram carries in place of moves.
pub(crate) type PointOfInterest = Option<[f32; 3]>;

pub(crate) fn plain_name(name: &str) -> String {
    plain_text(name, MAX_NAME_BYTES)
}

/// Cuts a text to a limit, and drops whatever could steer a terminal or reorder the text near it.
pub(crate) fn plain_text(text: &str, max_bytes: usize) -> String {
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut plain: String = text.chars().filter(|&c| !steers(c)).collect();
    plain.truncate(plain.floor_char_boundary(max_bytes));
    plain.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_text_and_loses_its_controls() {
        assert_eq!(plain_name(" <b>Zoë\u{1b}[2J\n\u{202e} "), "<b>Zoë[2J");
        assert_eq!(plain_name(&"語".repeat(30)), "語".repeat(21));
    }
}
