//! The client's own player: its predicted moves, and the server's acks and corrections of them.

use std::any::type_name;
use std::time::Duration;

use super::Correction;
use super::event_ledger::EventLedger;
use super::saved_worlds::{InSavedWorlds, SavedWorld, SavedWorlds};
use super::unacked_moves::UnackedMoves;
use crate::moves::{
    EARLIEST, MAX_INPUT_BYTES, MAX_MOVES, MoveAck, MovePacket, QUEUED, REPEATED_BEYOND_TIMEOUT,
    ReadView, ServerState, WireMove,
};
use crate::predict::list_differences;
use crate::protocol::Welcome;
use crate::replicate::Table;
use crate::schema::{PlayerSchemas, Schema, expecting};
use crate::wire::bits::BitWriter;
use crate::wire::{Malformed, codec};
use crate::world::{ReplicaSource, SavedPicture, Steering, WorldReport, WorldState};
use crate::{
    Ack, CorrectionCause, Difference, Networked, Predictor, Reconciled, ReplicationError,
    StatePair, StepEvent, Tick, TickRate, View, WorldMovement,
};

/// After a longer stall, the missed moves are skipped instead of being made.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(1200);

pub(crate) type ViewForger = Box<dyn FnMut(View) -> Option<View> + Send + Sync>;

pub(super) struct LocalPlayer<S, I> {
    pub predictor: Predictor<S, I>,
    pub worlds: SavedWorlds,
    /// The inputs that the next move gives predicted entities.
    pub steering: Steering,
    pub events: EventLedger,
    pub unacked: UnackedMoves,
    /// For the test kit's cheat.
    pub forge_read_view: Option<ViewForger>,
    /// After a restart, the server may run other moves than the saved ones up to this tick, so a
    /// difference is no misprediction.
    excused_until: Option<Tick>,
    rate: TickRate,
    schemas: PlayerSchemas,
}

/// A move to make.
pub(super) struct NewMove<I> {
    pub input: I,
    /// Of the frame that it fires from, if it does.
    pub view: Option<View>,
    pub read_view: ReadView,
    pub is_missed: bool,
}

impl<S: Networked, I: Networked> LocalPlayer<S, I> {
    /// Starts from the server's first `state`, taken to be that after `tick`.
    pub fn new(
        tick: Tick,
        state: &ServerState,
        welcome: &Welcome,
        table: &Table,
    ) -> Result<Self, Malformed> {
        let rate = welcome.tick_rate;
        let repeated = welcome.move_timeout_ticks + rate.ticks_covering(REPEATED_BEYOND_TIMEOUT);
        let start = Ack::new(tick, state.revision);
        let player = expecting(table.player.state, || codec::decode(&state.player))?;
        Ok(LocalPlayer {
            predictor: Self::predictor(start, player, rate),
            worlds: SavedWorlds::new(tick, WorldReport::decode(&state.world, table)?.state),
            steering: Steering::default(),
            events: EventLedger::new(rate),
            unacked: UnackedMoves::new(repeated.min(MAX_MOVES) as usize),
            forge_read_view: None,
            excused_until: None,
            rate,
            schemas: table.player,
        })
    }

    fn predictor(start: Ack, state: S, rate: TickRate) -> Predictor<S, I> {
        Predictor::new(start, state).with_capacity(rate.ticks_covering(QUEUED) as usize)
    }

    /// Goes on from `tick` with the state as it is; the server's next move ack will set it right.
    pub fn restart_at(&mut self, tick: Tick) {
        let start = Ack::new(tick, self.predictor.acked().revision);
        self.predictor = Self::predictor(start, self.predictor.state().clone(), self.rate);
        self.worlds.restart_at(tick);
        self.events.void(|emitted_in| emitted_in.is_after(tick));
        self.unacked.restart();
        self.excused_until = Some(tick + self.rate.ticks_covering(2 * EARLIEST));
    }

    pub fn skip_if_far_behind(&mut self, tick: Tick) {
        if tick.since(self.predictor.tick()) > self.rate.ticks_covering(LONGEST_CATCH_UP) as i32 {
            self.restart_at(tick);
        }
    }

    pub fn predict<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        NewMove { input, view, read_view, is_missed }: NewMove<I>,
        source: ReplicaSource,
    ) -> Tick {
        let schema = self.schemas.input;
        let encode = |input: &I| expecting(schema, || codec::encode_fixed(input, MAX_INPUT_BYTES));
        let (bytes, input) = match encode(&input) {
            Ok(bytes) => (bytes, input),
            Err(why) => {
                let name = schema.map_or(type_name::<I>(), Schema::name);
                source.replica.table.mistakes.note(ReplicationError::of_value(name, why));
                let idle = self.schemas.idle();
                (encode(&idle).unwrap_or_default(), idle)
            }
        };
        self.steering.retain(|entity| self.worlds.newest().predicts(entity));
        let steering = if is_missed { Steering::default() } else { self.steering.clone() };
        let tick = self.predictor.tick() + 1;
        self.worlds.push(SavedWorld {
            picture: SavedPicture::at(read_view.at(tick).time),
            has_view: false,
            steering: steering.clone(),
            shot_time: view.map(|view| view.own_time),
            state: WorldState::default(),
        });
        let mut events = Vec::new();
        let worlds = &mut self.worlds;
        let mut in_worlds =
            InSavedWorlds { movement, worlds, source, is_world_close: true, events: &mut events };
        self.predictor.predict(&mut in_worlds, input);
        self.worlds.confirm(self.predictor.acked().tick);
        self.events.handle_events(events, None);
        self.events.cancel_expired(tick);

        let mut read_view = self.worlds.settle_view(source).then_some(read_view);
        if let Some(forge) = &mut self.forge_read_view {
            let forged = read_view.and_then(|view| forge(view.at(tick)));
            read_view =
                forged.map(|view| ReadView::new(View { own_time: (tick - 1).into(), ..view }));
        }
        self.unacked.push(tick, WireMove { input: bytes, view, read_view, steering: steering.0 });
        tick
    }

    pub fn handle_move_ack<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        move_ack: &MoveAck,
        source: ReplicaSource,
        explain: bool,
    ) -> Result<Option<Correction>, Malformed> {
        let Some(tick) = move_ack.ack else { return Ok(None) };
        let was_restarted = self.excused_until.is_some();
        self.excused_until.take_if(|until| tick.is_after(*until));
        let Some(state) = &move_ack.state else {
            self.predictor.confirm(tick);
            self.worlds.confirm(tick);
            self.events.settle_until(tick);
            return Ok(None);
        };
        let report = WorldReport::decode(&state.world, &source.replica.table)?;
        let mut events = report.events;
        report.unlisted_until.inspect(|&until| self.events.settle_until(until));

        let ack = Ack::new(tick, state.revision);
        let is_same_revision = ack.revision == self.predictor.acked().revision;
        // While the server runs without our moves, each move ack would differ again. Its first real
        // move raises the revision, and one correction then settles them all.
        // So would each while it runs moves that lack a view, which it reads a slightly different picture
        // for. The last of those settles them.
        let would_differ_again = state.is_forced || self.worlds.lacks_view_after(tick);
        let is_ignored =
            would_differ_again && is_same_revision || ack.is_before(self.predictor.acked());
        // The server cannot tell that a replay read something, unless it met something there too.
        let has_lacked_view = self.worlds.lacks_view_after(self.predictor.acked().tick);
        let mut correction = None;
        if !is_ignored {
            let player = expecting(self.schemas.state, || codec::decode(&state.player))?;
            let actual = (player, report.state);
            correction = self.reconcile(movement, (ack, actual), source, &mut events, explain);
        }
        self.events.void(|emitted_in| correction.is_some() || !emitted_in.is_after(tick));
        self.events.handle_events(events, is_ignored.then_some(tick));
        self.events.settle_until(tick);
        self.events.cancel_expired(self.predictor.tick());

        let Some(mut correction) = correction else { return Ok(None) };
        correction.cause = match &state.cause {
            Some(cause) if !is_same_revision => cause.clone(),
            _ if was_restarted || !is_same_revision => CorrectionCause::ForcedMove,
            _ if report.is_excused || has_lacked_view => CorrectionCause::Unforeseen,
            _ => CorrectionCause::Misprediction,
        };
        correction.is_misprediction = correction.cause == CorrectionCause::Misprediction;
        if !correction.differences.is_empty() {
            let cause = &correction.cause;
            let differences = list_differences(&correction.differences);
            tracing::info!("corrected after move {tick} ({cause}): {differences}");
        }
        Ok(Some(correction))
    }

    /// Replays from the server's states if they differ, and adds the replay's events to `events`.
    fn reconcile<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        (ack, (player, world)): (Ack, (S, WorldState)),
        source: ReplicaSource,
        events: &mut Vec<StepEvent>,
        explain: bool,
    ) -> Option<Correction> {
        let (newest_player, newest_world) =
            (self.predictor.state().clone(), self.worlds.newest().clone());
        let predicted_world = self.worlds.rebase(ack.tick, world.clone());
        let is_world_close = predicted_world.as_ref().is_some_and(|it| it.is_close(&world));
        let worlds = &mut self.worlds;
        let mut in_worlds = InSavedWorlds { movement, worlds, source, is_world_close, events };
        let outcome = self.predictor.reconcile(&mut in_worlds, ack, player.clone());
        let Reconciled::Corrected { replayed, predicted } = outcome else { return None };

        let mut correction = Correction {
            tick: ack.tick,
            replayed,
            is_misprediction: true,
            cause: CorrectionCause::Misprediction,
            difference: None,
            differences: Vec::new(),
            compared: None,
            newest: None,
        };
        let Some((predicted, predicted_world)) = predicted.zip(predicted_world) else {
            self.unacked.restart();
            return Some(correction);
        };
        if explain {
            correction.differences = Difference::all(&predicted, &player);
            correction.differences.extend(predicted_world.differences(&world));
            correction.difference = correction.differences.first().cloned();
        }
        let replayed = (self.predictor.state(), self.worlds.newest().clone());
        let pair = |tick, sides| Some(StatePair::new(tick, self.schemas.state, sides));
        correction.newest = pair(self.predictor.tick(), [(&newest_player, newest_world), replayed]);
        correction.compared = pair(ack.tick, [(&predicted, predicted_world), (&player, world)]);
        Some(correction)
    }

    pub fn write_packet(&mut self, out: &mut BitWriter, seq: u64, view_delay_ticks: f64) {
        let packet = MovePacket {
            newest: self.predictor.tick(),
            checksum: codec::checksum(&(
                self.predictor.acked().revision,
                self.predictor.state(),
                self.worlds.newest(),
            )),
            view_delay: (view_delay_ticks * 4.0).round() as i32,
        };
        self.unacked.write(out, packet, seq);
    }
}
