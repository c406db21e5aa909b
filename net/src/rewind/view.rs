//! What a shot says about the frame that it was fired in.

use serde::{Deserialize, Serialize};

use crate::connection::Window;
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};
use crate::{ClientId, Moment, Tick};

/// The times that one frame drew and the datagrams that it was built from. It holds no state of
/// any target. Take it from [`Client::view`](crate::Client::view) and send it with a move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub(crate) time: Moment,
    pub(crate) own_time: Moment,
    pub(crate) applied: Window,
}

impl View {
    /// The time at which other players were drawn.
    pub fn time(&self) -> Moment {
        self.time
    }

    /// The time at which the player itself was drawn, between two of its moves.
    pub fn own_time(&self) -> Moment {
        self.own_time
    }

    pub(crate) fn write(&self, out: &mut BitWriter, move_tick: Tick) {
        let fit = |steps: i64| steps.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        out.signed(fit(Moment::from(move_tick).steps_since(self.own_time)), 14);
        out.signed(fit(self.own_time.steps_since(self.time)), 16);
        out.write(self.applied.newest & 0xffff, 16);
        for byte in self.applied.mask.to_le_bytes() {
            if !out.flag(byte == u8::MAX) {
                out.write(byte.into(), 8);
            }
        }
    }

    /// `last_sent` is the number of our newest datagram, near which the view's newest must lie.
    pub(crate) fn read(
        from: &mut BitReader,
        move_tick: Tick,
        last_sent: u64,
    ) -> Result<View, Malformed> {
        let own_time = Moment::from(move_tick).offset_steps(-i64::from(from.signed(14)?));
        let time = own_time.offset_steps(-i64::from(from.signed(16)?));
        let ahead = (from.read(16)? as u16).wrapping_sub(last_sent as u16) as i16;
        let mut mask = [u8::MAX; 8];
        for byte in &mut mask {
            if !from.flag()? {
                *byte = from.read(8)? as u8;
            }
        }
        let newest = last_sent.saturating_add_signed(ahead.into());
        Ok(View { time, own_time, applied: Window { newest, mask: u64::from_le_bytes(mask) } })
    }
}

/// Why the server did not take a view as it came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ViewFault {
    /// Refused: the move has no view, or its view names a datagram that was never sent.
    #[error("the shot had no usable view")]
    Malformed,
    /// Clamped to the shooter's usual view delay.
    #[error("the view was in the server's future")]
    Future,
    /// Clamped to the cap.
    #[error("the view was older than the rewind cap")]
    TooOld,
    /// Clamped to the shooter's usual view delay.
    #[error("the view was out of step with the shooter's other frames")]
    OutOfStep,
    /// Clamped to what the round trip explains.
    #[error("the view was older than the connection's delay explains")]
    BeyondDelay,
    /// The view denied datagrams that its client had acknowledged. Judged against all of history.
    #[error("the view denied snapshots that the shooter had acknowledged")]
    InventedGap,
    /// The eye's time was clamped to the frames that could have made this move.
    #[error("the shot was fired from another time than its move")]
    EyeOutOfStep,
    /// The link had stopped, or had only just recovered, so the shooter's picture was stale or its
    /// clock unsettled. It is no sign of cheating. Clamped as for the check that it failed; a stale
    /// picture is judged against all of history.
    #[error("the shooter's link had been interrupted")]
    Outage,
    /// The shooter had been sent nothing of some entity for longer than history reaches, as under a
    /// very tight budget. The view is not changed. That entity does not rewind exactly; the others do.
    #[error("the shooter drew something from a snapshot that is older than the server's history")]
    Starved,
}

/// A view that the server is willing to rewind to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CheckedView {
    /// The shooter.
    pub client: ClientId,
    /// The time to rewind others to.
    pub time: Moment,
    /// The time of the shooter's own eye: no later than its move, and at most 250 ms earlier.
    pub own_time: Moment,
    /// The time that the shooter claimed.
    pub claimed_time: Moment,
    /// Why the view was changed, if it was. [`ViewFault::Starved`] is only a warning.
    pub clamped: Option<ViewFault>,
    /// `None` counts every sample as seen.
    pub(crate) applied: Option<Window>,
    /// Every datagram after `applied` counts as seen too.
    pub(crate) counts_later: bool,
}

impl CheckedView {
    /// The same shooter's picture at a later `time`, as far as the server can tell. Step a
    /// projectile through such views to catch it up with the present.
    ///
    /// Snapshots that the shooter had lost when it drew this view stay lost. Every later one counts
    /// as arrived, and so does the present tick, though it has not been sent yet.
    #[must_use]
    pub fn later(self, time: Moment) -> CheckedView {
        CheckedView { time, counts_later: true, ..self }
    }

    /// Whether the shooter is taken to have had datagram `seq`, whatever `applied` says.
    pub(crate) fn assumes(&self, seq: u64) -> bool {
        self.counts_later && self.applied.is_some_and(|applied| seq > applied.newest)
    }
}
