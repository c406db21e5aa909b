//! Checking what a client says that it saw, and finding the samples that it drew.

use std::time::Duration;

use super::Server;
use super::peer::Peer;
use crate::connection::Window;
use crate::replicate::{Content, Seen, SentLog};
use crate::schema::{Dynamic, Schema};
use crate::{
    Between, CheckedView, ClientId, EntityId, Interpolate, Moment, Move, Networked, Tick, View,
    ViewFault,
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
        let mut checked = self.check_frame(peer, view, shot)?;
        if peer.replication.was_starved(&self.store, checked.time.tick(), view.applied) {
            checked.clamped.get_or_insert(ViewFault::Starved);
        }
        Ok(checked)
    }

    /// The picture that a move reads, and whether that is the very one that its client read. A move
    /// with no usable read view gets the client's usual view delay, and every snapshot.
    pub(super) fn check_read_view(
        &self,
        client: ClientId,
        next: &Move<I>,
    ) -> Option<(CheckedView, bool)> {
        let peer = self.peer(client).filter(|peer| peer.takes_moves())?;
        if let Some(view) = next.read_view.map(|view| view.at(next.tick))
            && let Ok(checked) = self.check_frame(peer, view, next)
        {
            // Otherwise never acknowledging the datagrams that hold a door would hold it open.
            if peer.replication.was_starved(&self.store, checked.time.tick(), view.applied) {
                return Some((CheckedView { applied: None, ..checked }, false));
            }
            return Some((checked, checked.clamped.is_none()));
        }
        let own_time = Moment::from(next.tick - 1);
        let usual = own_time.offset(-next.usual_delay);
        Some((self.check_time(peer, usual, own_time, next), false))
    }

    /// The own time that [`check_view`](Self::check_view) gives a move, unless it refuses it.
    pub(super) fn check_shot_time(&self, client: ClientId, next: &Move<I>) -> Option<Moment> {
        let view = next.view.filter(|&view| self.has_sent(client, view))?;
        Some(self.check_own_time(view, next))
    }

    /// Whether the view's newest datagram has been sent, and is of the present level.
    fn has_sent(&self, client: ClientId, view: View) -> bool {
        let next_seq = self.listener.connection(client.slot()).next_seq();
        let peer = self.peer(client).filter(|peer| peer.takes_moves());
        peer.is_some_and(|peer| (peer.first_seq_out..next_seq).contains(&view.applied.newest))
    }

    /// The frame was drawn after the previous packet's moves were made, and before this one.
    fn check_own_time(&self, view: View, next: &Move<I>) -> Moment {
        let longest_frame = self
            .rate
            .ticks_in(LONGEST_FRAME)
            .min(f64::from(next.tick.since(next.made_after)) + 2.0);
        let eye_age = Moment::from(next.tick).since(view.own_time);
        Moment::from(next.tick).offset(-eye_age.min(longest_frame).max(0.0))
    }

    fn check_frame(
        &self,
        peer: &Peer<S, I>,
        view: View,
        next: &Move<I>,
    ) -> Result<CheckedView, ViewFault> {
        if !self.has_sent(peer.id, view) {
            return Err(ViewFault::Malformed);
        }
        let own_time = self.check_own_time(view, next);
        let checked = self.check_time(peer, view.time, own_time, next);

        let log = &peer.replication.log;
        let longest_gap = self.rate.ticks_in(LONGEST_GAP) + 2.0 * self.snapshot_ticks();
        let is_invented = denies_an_ack(log, view.applied, view.own_time);
        // An old time with an old list has no gap, so the time that will be used is looked at too.
        let is_stale = gap_around(log, view.applied, view.time) > longest_gap
            || checked.time != view.time
                && gap_around(log, view.applied, checked.time) > longest_gap;
        let fault = (checked.clamped)
            .or((own_time != view.own_time).then_some(ViewFault::EyeOutOfStep))
            .or(is_invented.then_some(ViewFault::InventedGap))
            .or(is_stale.then_some(ViewFault::Outage));
        // With no list of datagrams to believe, every snapshot counts as seen.
        let applied = (!is_invented && !is_stale).then_some(view.applied);

        // After an interruption an honest client fails these checks too, so they are reported as an
        // outage. The view stays clamped, so a cheat gains nothing by that.
        let since_interruption = f64::from(self.tick().since(peer.last_interrupted));
        let is_recovering = (0.0..self.rate.ticks_in(RECOVERY)).contains(&since_interruption);
        let clamped = fault.map(|fault| match fault {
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
        Ok(CheckedView { clamped, applied, ..checked })
    }

    /// A view at the claimed time, or as near to it as is allowed, that counts every snapshot.
    fn check_time(
        &self,
        peer: &Peer<S, I>,
        claimed_time: Moment,
        own_time: Moment,
        next: &Move<I>,
    ) -> CheckedView {
        let ticks = |span| self.rate.ticks_in(span);
        let now = Moment::from(self.tick());
        // A cheat could pick the best moment for each shot, so one shot's delay must match the delay
        // that the client has been claiming all along, and that must match its connection.
        let usual = own_time.offset(-next.usual_delay);
        let explained =
            ticks(peer.recent_round_trip + DELAY_TOLERANCE) + 3.0 * (self.snapshot_ticks() + 1.0);
        let least_explained = own_time.offset(-explained);
        let cap = now.offset(-ticks(self.max_rewind));
        let mut time = claimed_time;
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
        let client = peer.id;
        CheckedView {
            client,
            time,
            own_time,
            claimed_time,
            clamped,
            applied: None,
            counts_later: false,
        }
    }

    fn snapshot_ticks(&self) -> f64 {
        f64::from(self.rate.hz()) / f64::from(self.snapshot_rate)
    }

    /// A replicated, interpolated component exactly as the shooter drew it, even if it has since
    /// been removed or its entity despawned. `None` if it was not on the shooter's screen, as when
    /// its rule hid it, or if the shooter drew its own prediction of it. The live world is not touched.
    pub fn rewind<T: Interpolate + 'static>(
        &self,
        view: &CheckedView,
        entity: EntityId,
    ) -> Option<T> {
        self.store.table.check_interpolated::<T>();
        Some(self.rewind_between::<T>(&[], view, entity)?.value(self.rate))
    }

    /// [`rewind`](Self::rewind), for a component that is described at run time.
    pub fn rewind_dynamic(
        &self,
        view: &CheckedView,
        entity: EntityId,
        schema: Schema,
    ) -> Option<Dynamic> {
        self.store.table.check_sampled::<Dynamic>(&[schema]).ok()?;
        Some(self.rewind_between::<Dynamic>(&[schema], view, entity)?.value(self.rate))
    }

    /// The two samples that [`rewind`](Self::rewind) blends. `schemas` are as in a scene.
    pub(crate) fn rewind_between<T: 'static>(
        &self,
        schemas: &[Schema],
        view: &CheckedView,
        entity: EntityId,
    ) -> Option<Between<T>> {
        let seen = self.seen(view)?;
        let world = &self.peer(view.client)?.world;
        let is_hidden = |of_type| world.hides(of_type, entity, view.time);
        let readers = self.store.table.sampled_readers(schemas);
        let mut shown = readers.filter(|reader| !reader.predicted_type().is_some_and(is_hidden));
        shown.find_map(|reader| seen.between(reader, entity))
    }

    /// The samples around `time` of a component that exists now. `schemas` are as in a scene.
    pub(super) fn present_between<T: 'static>(
        &self,
        schemas: &[Schema],
        entity: EntityId,
        time: Moment,
    ) -> Option<Between<T>> {
        let mut readers = self.store.table.sampled_readers(schemas);
        readers.find_map(|reader| self.store.around(reader, entity, time))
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
