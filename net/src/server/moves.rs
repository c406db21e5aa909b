//! Running the clients' moves.

use std::time::Duration;

use super::{Server, ServerEvent};
use crate::replicate::Seen;
use crate::world::{MoveContext, Picture, RewoundPicture, SoFar};
use crate::{ClientId, CorrectionCause, Move, Networked, StepContext, StepWorld, WorldMovement};

/// For this long after a move met something that its client could not have known of, a difference is
/// not reported as a misprediction.
const EXCUSED: Duration = Duration::from_secs(1);

impl<S: Networked, I: Networked> Server<S, I> {
    /// Runs every client's due moves, normally one each. A forced move runs with the default input.
    /// Returns the moves that carry a view, for you to [judge](Self::judge) their shots.
    ///
    /// A game that keeps the states itself uses [`poll_move`](Self::poll_move) instead.
    pub fn simulate<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
    ) -> Vec<(ClientId, Move<I>)> {
        let idle = self.store.table.player.idle();
        let mut with_views = Vec::new();
        for client in self.clients() {
            while let Some(next) = self.poll_move(client) {
                let input = next.input.as_ref().unwrap_or(&idle);
                self.run_move_in(client, &next, |state, world| {
                    movement.step_in(state, input, world)
                });
                with_views.extend(next.view.is_some().then_some((client, next)));
            }
        }
        with_views
    }

    /// A client's next move that is due in this tick. Each comes exactly once and in order. Pass
    /// what comes of it, or of the last of several, to [`run_move`](Self::run_move). If your step
    /// needs a [`StepWorld`], run each in [`run_move_in`](Self::run_move_in).
    pub fn poll_move(&mut self, client: ClientId) -> Option<Move<I>> {
        let now = self.tick();
        let peer = self.peer_mut(client).filter(|peer| peer.loading.is_none())?;
        // The first move may not be the first that the client made.
        let is_first = peer.moves.last_run().is_none();
        let (next, skipped) = peer.moves.poll(now)?;
        peer.stats.corrections += u64::from(peer.player.begin_move(next.input.is_none()));
        if is_first || skipped {
            let cause = CorrectionCause::act(if is_first { "join" } else { "stall" });
            peer.stats.corrections += u64::from(peer.player.revise(cause));
        }
        match next.input {
            Some(_) => peer.stats.moves_run += 1,
            None => peer.stats.moves_forced += 1,
        }
        peer.player.claimed = next.checksum;
        Some(next)
    }

    /// Brings a client's state to what it is after the last move polled: a change that the client
    /// has predicted.
    pub fn run_move(&mut self, client: ClientId, step: impl FnOnce(&mut S)) {
        let peer = self.peers.get_mut(client.slot()).and_then(Option::as_mut);
        let Some(peer) = peer.filter(|peer| peer.id == client && peer.takes_moves()) else {
            return;
        };
        let eye_before = self.eye_of.as_ref().map(|eye_of| eye_of(&peer.player.state));
        step(&mut peer.player.state);
        peer.keep_state_sendable();
        peer.compare_with_claim();
        if let (Some(eye_of), Some(before), Some(tick)) =
            (&self.eye_of, eye_before, peer.moves.last_run())
        {
            peer.eyes.record(tick, [before, eye_of(&peer.player.state)], self.rate);
        }
    }

    /// Runs one move that was polled in this tick, in the world that its client predicted it in.
    /// Afterwards the entities that the client predicts are written, and the step's events can be
    /// [polled](Self::poll_event). `None` if the client is gone, or is loading a level.
    pub fn run_move_in<R>(
        &mut self,
        client: ClientId,
        next: &Move<I>,
        step: impl FnOnce(&mut S, &mut StepWorld) -> R,
    ) -> Option<R> {
        let (view, is_exact) = self.check_read_view(client, next)?;
        let shot_time = self.check_shot_time(client, next);
        let (now, rate) = (self.tick(), self.rate);
        let peer = self.peers.get_mut(client.slot())?.as_mut()?;
        let eye_before = self.eye_of.as_ref().map(|eye_of| eye_of(&peer.player.state));

        let context = MoveContext {
            step: StepContext::new(next.tick),
            rate,
            shot_time,
            steering: &next.steering,
            aliases: &peer.world.aliases,
        };
        let seen = Seen { replication: &peer.replication, store: &self.store, view, now };
        let picture = RewoundPicture { seen, rate, nearby: &mut self.nearby, is_read: &mut false };
        let so_far = &mut SoFar::default();
        let events = &mut peer.event_log.events;
        let first_event = events.len();
        let mut world = StepWorld::new(
            context,
            Picture::Rewound(picture),
            &mut peer.world.state,
            events,
            so_far,
        );
        let outcome = step(&mut peer.player.state, &mut world);
        let is_exact = is_exact && shot_time == next.view.map(|view| view.own_time);
        // The client may have met something in its picture that is not near in the server's.
        if world.could_surprise(is_exact) || !is_exact && next.read_view.is_some() {
            peer.player.excused_until = Some(next.tick + rate.ticks_covering(EXCUSED));
        }
        peer.keep_state_sendable();

        let emitted = peer.event_log.events[first_event..].iter().cloned();
        self.events.extend(emitted.map(|event| ServerEvent::Step { client, event }));
        peer.event_log.keep_within_limit();
        if !peer.world.publish(client, next.tick, &mut self.store) {
            let cause = CorrectionCause::act("predicted_entity");
            peer.stats.corrections += u64::from(peer.player.revise(cause));
        }
        if peer.moves.last_run() == Some(next.tick) {
            peer.compare_with_claim();
        }
        if let Some((eye_of, before)) = self.eye_of.as_ref().zip(eye_before) {
            peer.eyes.record(next.tick, [before, eye_of(&peer.player.state)], rate);
        }
        Some(outcome)
    }

    /// Changes a client's state in a way that it could not predict: a spawn, a push, a pickup.
    /// The client is corrected once.
    pub fn alter(&mut self, client: ClientId, change: impl FnOnce(&mut S)) {
        self.alter_named(client, "alter", change);
    }

    /// [`alter`](Self::alter), with your name for the act, such as "push": at most 24 bytes. It is the
    /// [`cause`](crate::Correction::cause) of the correction, on the client and in the shot log.
    pub fn alter_named(&mut self, client: ClientId, act: &str, change: impl FnOnce(&mut S)) {
        if let Some(peer) = self.peer_mut(client) {
            change(&mut peer.player.state);
            peer.keep_state_sendable();
            peer.stats.corrections += u64::from(peer.player.revise(CorrectionCause::act(act)));
        }
    }

    /// A client's state, after its last move.
    pub fn state(&self, client: ClientId) -> Option<&S> {
        Some(&self.peer(client)?.player.state)
    }

    /// The tick of a client's last move: the time to give [`set_at`](Self::set_at) for whatever
    /// follows from its state. Before its first move, it is the present tick.
    pub fn state_time(&self, client: ClientId) -> crate::Tick {
        self.peer(client).and_then(|peer| peer.moves.last_run()).unwrap_or(self.tick())
    }
}
