//! The client's own player: its predicted moves, and which of them the server still lacks.

use std::collections::VecDeque;
use std::time::Duration;

use super::Correction;
use crate::connection::MAX_BODY;
use crate::moves::{Answer, MAX_INPUT_BYTES, MovePacket, QUEUED, REPEATED, WireMove};
use crate::wire::bits::BitWriter;
use crate::wire::{Malformed, codec};
use crate::{Ack, Difference, Movement, Networked, Predictor, Reconciled, Tick, TickRate, View};

/// After a longer stall, the missed moves are skipped instead of being made.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(1200);
const REMEMBERED_PACKETS: usize = 512;

pub(super) struct Own<S, I> {
    pub predictor: Predictor<S, I>,
    /// The newest moves, up to the predictor's tick, that the server may not have.
    undelivered: VecDeque<WireMove>,
    /// The number and the newest move of each packet in flight.
    packets: VecDeque<(u64, Tick)>,
    rate: TickRate,
}

impl<S: Networked, I: Networked> Own<S, I> {
    pub fn new(start: Ack, state: S, rate: TickRate) -> Self {
        let predictor =
            Predictor::new(start, state).with_capacity(rate.ticks_covering(QUEUED) as usize);
        Own { predictor, undelivered: VecDeque::new(), packets: VecDeque::new(), rate }
    }

    /// Goes on from `tick` with the state as it is; the server's next answer will set it right.
    pub fn restart_at(&mut self, tick: Tick) {
        let start = Ack::new(tick, self.predictor.acked().revision);
        *self = Own::new(start, self.predictor.state().clone(), self.rate);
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
        if self.undelivered.len() >= self.rate.ticks_covering(REPEATED) as usize {
            self.undelivered.pop_front();
        }
        self.undelivered.push_back(WireMove { input: bytes, view });
        self.predictor.predict(movement, input)
    }

    pub fn handle_answer<M: Movement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        answer: &Answer,
        explain: bool,
    ) -> Result<Option<Correction>, Malformed> {
        let Some(tick) = answer.ack else { return Ok(None) };
        let Some((revision, state)) = &answer.state else {
            self.predictor.confirm(tick);
            return Ok(None);
        };
        let is_misprediction = *revision == self.predictor.acked().revision;
        let outcome =
            self.predictor.reconcile(movement, Ack::new(tick, *revision), codec::decode(state)?);
        let Reconciled::Corrected { replayed, predicted } = outcome else { return Ok(None) };
        if predicted.is_none() {
            self.undelivered.clear();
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

    pub fn handle_ack(&mut self, seq: u64) {
        let Ok(at) = self.packets.binary_search_by_key(&seq, |&(seq, _)| seq) else { return };
        let newer = self.predictor.tick().since(self.packets[at].1).max(0) as usize;
        self.undelivered.drain(..self.undelivered.len().saturating_sub(newer));
        self.packets.drain(..=at);
    }

    pub fn write_packet(&mut self, out: &mut BitWriter, seq: u64, view_lag_ticks: f64) {
        let (newest, mut bytes) = (self.predictor.tick(), 16);
        let fit = self.undelivered.iter().rev().take_while(|one| {
            bytes += one.worst_bytes();
            bytes <= MAX_BODY
        });
        let first = self.undelivered.len() - fit.count();
        let checksum = codec::checksum(&(self.predictor.acked().revision, self.predictor.state()));
        let packet =
            MovePacket { newest, checksum, view_lag: (view_lag_ticks * 4.0).round() as i32 };
        packet.write(out, self.undelivered.range(first..));
        if self.packets.len() == REMEMBERED_PACKETS {
            self.packets.pop_front();
        }
        self.packets.push_back((seq, newest));
    }
}
