//! Checking what a shooter says that it saw, and finding the samples that it drew.

use std::time::Duration;

use super::Server;
use crate::connection::Window;
use crate::replicate::{Content, Seen, SentLog};
use crate::{
    Between, CheckedView, ClientId, EntityId, Interpolate, Moment, Move, Networked, Tick, ViewFault,
};

/// How far one shot's view delay may stray from that of the packets around it.
const NEIGHBOUR_TOLERANCE: Duration = Duration::from_millis(60);
/// What a view delay may hold beyond the round trip, its jitter, and the two ends' buffers.
const DELAY_TOLERANCE: Duration = Duration::from_millis(200);
/// A picture that lacks every snapshot for this long is too stale to judge by. Otherwise cutting
/// one's own link would hold the targets still.
const LONGEST_GAP: Duration = Duration::from_millis(300);
/// How long before its move a shot's frame may have been drawn.
const LONGEST_FRAME: Duration = Duration::from_millis(250);
/// For this long after its link was interrupted, an honest client's clocks may be unsettled.
const RECOVERY: Duration = Duration::from_secs(3);

impl<S: Networked, I: Networked> Server<S, I> {
    /// How many ticks a [`History`](crate::History) of your own must keep to be rewound.
    pub fn history_ticks(&self) -> u32 {
        self.store.keep_ticks
    }

    /// Checks the view of a move that was polled in this tick. A doubtful view is clamped, and
    /// says why; one that cannot be used at all is refused.
    pub fn check_view(&self, client: ClientId, shot: &Move<I>) -> Result<CheckedView, ViewFault> {
        let peer = self.peer(client).ok_or(ViewFault::Malformed)?;
        let view = shot.view.ok_or(ViewFault::Malformed)?;
        let connection = self.listener.connection(client.slot());
        if view.applied.newest >= connection.next_seq() {
            return Err(ViewFault::Malformed);
        }
        let ticks = |span| self.rate.ticks_in(span);
        let now = Moment::from(self.tick());
        let snapshot_ticks = f64::from(self.rate.hz()) / f64::from(self.snapshot_rate);

        // The frame was drawn after the previous packet's moves were made, and before this one.
        let longest_frame =
            ticks(LONGEST_FRAME).min(f64::from(shot.tick.since(shot.made_after)) + 2.0);
        let eye_age = Moment::from(shot.tick).since(view.own_time);
        let own_time = Moment::from(shot.tick).offset(-eye_age.min(longest_frame).max(0.0));

        // A cheat could pick the best moment for each shot, so one shot's delay must match the delay
        // that the client has been claiming all along, and that must match its connection.
        let usual = own_time.offset(-shot.usual_delay);
        let explained =
            ticks(peer.recent_round_trip + DELAY_TOLERANCE) + 3.0 * (snapshot_ticks + 1.0);
        let least_explained = own_time.offset(-explained);
        let cap = now.offset(-ticks(self.max_rewind));
        let mut time = view.time;
        let mut clamped = None;
        // The first fault in this order is the reason given; every clamp applies.
        let mut clamp = |is_faulty: bool, fault| {
            clamped = clamped.or(is_faulty.then_some(fault));
            is_faulty
        };
        let is_future = clamp(time.since(now) > 0.0, ViewFault::Future);
        clamp(time.since(cap) < 0.0, ViewFault::TooOld);
        if clamp(time.since(usual).abs() > ticks(NEIGHBOUR_TOLERANCE), ViewFault::OutOfStep)
            || is_future
        {
            time = if usual.since(now) > 0.0 { now } else { usual };
        }
        for (oldest, fault) in [(least_explained, ViewFault::BeyondDelay), (cap, ViewFault::TooOld)]
        {
            if clamp(time.since(oldest) < 0.0, fault) {
                time = oldest;
            }
        }
        clamp(own_time != view.own_time, ViewFault::EyeOutOfStep);

        let longest_gap = ticks(LONGEST_GAP) + 2.0 * snapshot_ticks;
        let is_invented = denies_an_ack(&peer.replication.log, view.applied, view.own_time);
        let is_stale = gap_around(&peer.replication.log, view.applied, view.time) > longest_gap;
        clamp(is_invented, ViewFault::InventedGap);
        clamp(is_stale, ViewFault::Outage);
        clamp(
            peer.replication.was_starved(&self.store, time.tick(), view.applied),
            ViewFault::Starved,
        );
        // With no list of datagrams to believe, every snapshot counts as seen.
        let applied = (!is_invented && !is_stale).then_some(view.applied);

        // After an interruption an honest client fails these checks too, so they are reported as an
        // outage. The view stays clamped, so a cheat gains nothing by that.
        let is_recovering = (0.0..ticks(RECOVERY)).contains(&now.since(peer.last_interrupted));
        let clamped = clamped.map(|fault| match fault {
            ViewFault::Future
            | ViewFault::OutOfStep
            | ViewFault::BeyondDelay
            | ViewFault::EyeOutOfStep
                if is_recovering =>
            {
                ViewFault::Outage
            }
            other => other,
        });
        Ok(CheckedView {
            client,
            time,
            own_time,
            claimed_time: view.time,
            clamped,
            applied,
            counts_later: false,
        })
    }

    /// A replicated, interpolated component exactly as the shooter drew it, even if it has since
    /// been removed or its entity despawned. `None` if it was not on the shooter's screen, as when
    /// its rule hid it. The live world is not touched.
    pub fn rewind<T: Interpolate + 'static>(
        &self,
        view: &CheckedView,
        entity: EntityId,
    ) -> Option<T> {
        Some(self.rewind_between::<T>(view, entity)?.value(self.rate))
    }

    /// The two samples that [`rewind`](Self::rewind) blends.
    pub(crate) fn rewind_between<T: 'static>(
        &self,
        view: &CheckedView,
        entity: EntityId,
    ) -> Option<Between<T>> {
        self.seen(view)?.between(entity)
    }

    /// The ticks, newest first, of the snapshots of `entity` that the shooter had when it drew the
    /// view. Pass them to [`History::among`](crate::History::among) to rewind a record of your own.
    ///
    /// They are about the entity as a whole, so no component's rule applies: a shooter has
    /// snapshots of its own entity too.
    pub fn ticks_seen(&self, view: &CheckedView, entity: EntityId) -> impl Iterator<Item = Tick> {
        self.seen(view).and_then(|seen| seen.ticks(entity)).into_iter().flatten()
    }

    fn seen(&self, view: &CheckedView) -> Option<Seen<'_>> {
        let replication = &self.peer(view.client)?.replication;
        Some(Seen { replication, store: &self.store, view: *view, now: self.tick() })
    }
}

/// Whether the view leaves out a datagram that the client acknowledged before it drew the frame.
fn denies_an_ack(log: &SentLog, applied: Window, own_time: Moment) -> bool {
    let mut recent =
        log.newest_first().take_while(|sent| sent.seq + u64::from(u64::BITS) > applied.newest);
    // The frame at `own_time` made the move for the next tick. So an ack that came with only earlier
    // moves was sent before that frame was drawn.
    recent.any(|sent| {
        sent.acked_with_move.is_some_and(|newest| !newest.is_after(own_time.tick()))
            && !applied.contains(sent.seq)
    })
}

/// For how many ticks, around `time`, the view lacks every snapshot, lost or held back.
fn gap_around(log: &SentLog, applied: Window, time: Moment) -> f64 {
    let mut missed: Option<(Tick, Tick)> = None;
    for sent in log.newest_first().filter(|sent| sent.content != Content::Messages) {
        let is_later = sent.tick.is_after(time.tick());
        match (sent.content == Content::Snapshot && sent.was_applied(applied), is_later) {
            (true, true) => missed = None,
            (true, false) => break,
            // Newer than all that the client had, so still on its way.
            (false, true) if sent.seq > applied.newest => {}
            (false, _) => {
                missed = Some((missed.map_or(sent.tick, |(newest, _)| newest), sent.tick))
            }
        }
    }
    missed.map_or(0.0, |(newest, oldest)| newest.since(oldest).into())
}
