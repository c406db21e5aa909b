//! The lines of a log. Every later release must read them as they are, so fields are only ever added.

use serde::{Deserialize, Serialize};

use super::shot::LoggedShot;
use crate::{Tick, TickRate};

/// Rises only if an older release could not even skip what is new.
pub(super) const VERSION: u32 = 1;

/// One line of a log. A `player` is a number that no other player in the log has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Entry {
    /// It comes first.
    Header(Header),
    /// A player entered the match. A second one with the same number changes the name.
    Joined { tick: Tick, player: u32, name: String },
    /// A player left, and why.
    Left { tick: Tick, player: u32, why: String },
    /// A player died, with or without a killer.
    Died { tick: Tick, player: u32, killer: Option<u32> },
    /// About a second of one player's link.
    Link(Link),
    /// A client reported a correction after its move for `tick`, with the
    /// [name of its cause](crate::CorrectionCause::name).
    Correction { tick: Tick, player: u32, cause: String },
    /// A projectile comes under one number when it leaves, passes someone, and lands.
    Shot(Box<LoggedShot>),
    /// The log covers the match up to this tick.
    Time { tick: Tick },
    /// So many entries were dropped, because the writer could not keep up.
    Lost { entries: u64 },
    /// It comes last. A log without it was cut short.
    End,
    /// A kind from a later release.
    #[serde(other)]
    Unknown,
}

/// The server's settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Header {
    /// The release of this crate that wrote the log.
    pub release: String,
    /// The server's.
    pub tick_rate: TickRate,
    /// Snapshots a second.
    pub snapshot_rate: u32,
    /// The tick in which the log began.
    pub start_tick: Tick,
    /// The rewind cap.
    pub max_rewind_ms: u32,
}

impl Header {
    /// How many ticks after the log's start `tick` is.
    pub fn elapsed(&self, tick: Tick) -> u32 {
        tick.0.wrapping_sub(self.start_tick.0)
    }

    /// How long so many ticks take.
    pub fn seconds(&self, ticks: impl Into<f64>) -> f64 {
        ticks.into() / f64::from(self.tick_rate.hz())
    }

    /// How many seconds after the log's start `tick` is.
    pub fn time_of(&self, tick: Tick) -> f64 {
        self.seconds(self.elapsed(tick))
    }
}

/// One player's link, as the server saw it. The counts are since the player's last such entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// When it was measured.
    pub tick: Tick,
    /// Whose it is.
    pub player: u32,
    /// How many ticks the counts cover.
    pub ticks: u32,
    /// The mean.
    pub round_trip_ms: u32,
    /// Of the datagrams sent to the player.
    pub loss_per_mille: u16,
    /// From the player.
    pub bytes_up: u64,
    /// To the player.
    pub bytes_down: u64,
    /// As the client reported them.
    pub corrections: u64,
    /// Ticks that were run without the player's move.
    pub moves_forced: u64,
}
