//! The client's own player: its predicted moves, and the server's acks and corrections of them.

use std::time::Duration;

use super::Correction;
use super::unacked_moves::UnackedMoves;
use crate::moves::{
    EARLIEST, MAX_INPUT_BYTES, MAX_MOVES, MoveAck, MovePacket, QUEUED, REPEATED_BEYOND_TIMEOUT,
    WireMove,
};
use crate::protocol::Welcome;
use crate::wire::bits::BitWriter;
use crate::wire::{Malformed, codec};
use crate::{Ack, Difference, Movement, Networked, Predictor, Reconciled, Tick, TickRate, View};

/// After a longer stall, the missed moves are skipped instead of being made.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(1200);

pub(super) struct LocalPlayer<S, I> {
    pub predictor: Predictor<S, I>,
    pub unacked: UnackedMoves,
    /// After a restart, the server may run other moves than the saved ones up to this tick, so a
    /// difference is no misprediction.
    excused_until: Option<Tick>,
    rate: TickRate,
}

impl<S: Networked, I: Networked> LocalPlayer<S, I> {
    pub fn new(start: Ack, state: S, welcome: &Welcome) -> Self {
        let rate = welcome.tick_rate;
        let repeated = welcome.move_timeout_ticks + rate.ticks_covering(REPEATED_BEYOND_TIMEOUT);
        LocalPlayer {
            predictor: Self::predictor(start, state, rate),
            unacked: UnackedMoves::new(repeated.min(MAX_MOVES) as usize),
            excused_until: None,
            rate,
        }
    }

    fn predictor(start: Ack, state: S, rate: TickRate) -> Predictor<S, I> {
        Predictor::new(start, state).with_capacity(rate.ticks_covering(QUEUED) as usize)
    }

    /// Goes on from `tick` with the state as it is; the server's next move ack will set it right.
    pub fn restart_at(&mut self, tick: Tick) {
        let start = Ack::new(tick, self.predictor.acked().revision);
        self.predictor = Self::predictor(start, self.predictor.state().clone(), self.rate);
        self.unacked.restart();
        self.excused_until = Some(tick + self.rate.ticks_covering(2 * EARLIEST));
    }

    pub fn skip_if_far_behind(&mut self, tick: Tick) {
        if tick.since(self.predictor.tick()) > self.rate.ticks_covering(LONGEST_CATCH_UP) as i32 {
            self.restart_at(tick);
        }
    }

    pub fn predict<M: Movement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        input: I,
        view: Option<View>,
    ) -> Tick {
        let sendable = |input: &I| {
            codec::encode_fixed(input).ok().filter(|bytes| bytes.len() <= MAX_INPUT_BYTES)
        };
        let (bytes, input) = match sendable(&input) {
            Some(bytes) => (bytes, input),
            None => {
                tracing::error!(
                    "an input holds a NaN or an infinity, or is over 128 bytes; using the default"
                );
                (sendable(&I::default()).unwrap_or_default(), I::default())
            }
        };
        let tick = self.predictor.predict(movement, input);
        self.unacked.push(tick, WireMove { input: bytes, view });
        tick
    }

    pub fn handle_move_ack<M: Movement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        move_ack: &MoveAck,
        explain: bool,
    ) -> Result<Option<Correction>, Malformed> {
        let Some(tick) = move_ack.ack else { return Ok(None) };
        let was_restarted = self.excused_until.is_some();
        self.excused_until.take_if(|until| tick.is_after(*until));
        let Some((revision, state)) = &move_ack.state else {
            self.predictor.confirm(tick);
            return Ok(None);
        };
        let is_same_revision = *revision == self.predictor.acked().revision;
        // While the server runs without our moves, each move ack would differ again. Its first real
        // move raises the revision, and one correction then settles them all.
        if move_ack.is_forced && is_same_revision {
            return Ok(None);
        }
        let is_misprediction = is_same_revision && !was_restarted;
        let outcome =
            self.predictor.reconcile(movement, Ack::new(tick, *revision), codec::decode(state)?);
        let Reconciled::Corrected { replayed, predicted } = outcome else { return Ok(None) };
        if predicted.is_none() {
            self.unacked.restart();
        }
        let states = predicted.as_ref().zip(self.predictor.state_at(tick)).filter(|_| explain);
        let difference =
            states.and_then(|(predicted, actual)| Difference::between(predicted, actual));
        if let Some(difference) = &difference {
            let cause =
                if is_misprediction { "misprediction" } else { "the server moved the player" };
            tracing::info!("corrected after move {tick} ({cause}): {difference}");
        }
        Ok(Some(Correction { tick, replayed, is_misprediction, difference }))
    }

    pub fn write_packet(&mut self, out: &mut BitWriter, seq: u64, view_delay_ticks: f64) {
        let packet = MovePacket {
            newest: self.predictor.tick(),
            checksum: codec::checksum(&(self.predictor.acked().revision, self.predictor.state())),
            view_delay: (view_delay_ticks * 4.0).round() as i32,
        };
        self.unacked.write(out, packet, seq);
    }
}
