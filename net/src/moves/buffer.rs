//! The server's queue of one client's moves.
//!
//! A move is named by the tick that it is for, and never runs before that tick. So no other defence
//! against speed hacks is needed: a fast clock only fills the queue.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::shots::ShotLedger;
use super::{Arrival, EARLIEST, MovePacket, QUEUED, ReadView};
use crate::wire::{Malformed, codec};
use crate::{Tick, TickRate, View};

/// The most moves that one client runs in one tick, when it is catching up.
const MAX_MOVES_PER_TICK: u32 = 4;
/// How long a newcomer may take over its first move.
const FIRST_MOVE: Duration = Duration::from_secs(3);
/// How many ticks the usual view delay may change with each move, whatever a client claims.
///
/// Two clocks that slew normally change it by at most 0.5 a move, or 0.75 if the lag hurries. A
/// hurried lead also slows the moves themselves, and with the lag slewing too can reach 1.0. The
/// usual delay then trails the true one. If it trails by more than one shot's tolerance, shots are
/// clamped until it has caught up.
const DELAY_SLEW: f64 = 0.8;

/// The weight of each move in the mean wait.
const WAIT_WEIGHT: f64 = 1.0 / 16.0;

/// One tick of one client's movement, for the server to run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Move<I> {
    /// The tick to step with. It may lag the server's while a late move is waited for.
    pub tick: Tick,
    /// `None` for a forced move: the client's did not come in time, so step with no keys held.
    pub input: Option<I>,
    /// What the client had on screen, if it sent that; see [`Server::check_view`](crate::Server::check_view).
    pub view: Option<View>,
    pub(crate) read_view: Option<ReadView>,
    /// The inputs of the client's predicted entities.
    pub(crate) steering: Vec<u8>,
    pub(crate) checksum: Option<u16>,
    /// The client's usual view delay around this move, in ticks.
    pub(crate) usual_delay: f64,
    /// A move that the client had sent before it made this one.
    pub(crate) made_after: Tick,
    /// The tick in which the server read it.
    received: Tick,
}

pub(crate) struct MoveBuffer<I> {
    queue: VecDeque<Move<I>>,
    last_run: Option<Tick>,
    newest_received: Option<Tick>,
    joined: Tick,
    /// A server tick, and how many moves have run in it.
    ran_in: (Tick, u32),
    /// The arrival that was most late since the last move ack.
    worst_arrival: Option<Arrival>,
    /// How far behind itself the client says that it draws others, in ticks, limited by `DELAY_SLEW`.
    usual_delay: Option<f64>,
    /// How many ticks recent moves have waited in the queue.
    mean_wait: f64,
    shots: ShotLedger,
    /// This and the rest are in ticks.
    timeout: u32,
    earliest: u32,
    window: u32,
    first_move: u32,
}

impl<I> MoveBuffer<I> {
    pub fn new(now: Tick, rate: TickRate, timeout_ticks: u32) -> Self {
        MoveBuffer {
            queue: VecDeque::with_capacity(8),
            last_run: None,
            newest_received: None,
            joined: now,
            ran_in: (now, 0),
            worst_arrival: None,
            usual_delay: None,
            mean_wait: 0.0,
            shots: ShotLedger::new(now),
            timeout: timeout_ticks,
            earliest: rate.ticks_covering(EARLIEST),
            window: rate.ticks_covering(QUEUED),
            first_move: rate.ticks_covering(FIRST_MOVE),
        }
    }

    pub fn last_run(&self) -> Option<Tick> {
        self.last_run
    }

    /// In ticks, from a move's arrival to its run. On average it arrives half a tick before it is read.
    pub fn mean_wait(&self) -> f64 {
        self.mean_wait + 0.5
    }

    /// Whether the client's clock has lost the server's time, so that it is about to jump.
    pub fn is_out_of_time(&self) -> bool {
        let is_in_time =
            |ticks_late| (-(self.earliest as i32)..=self.timeout as i32).contains(&ticks_late);
        self.worst_arrival.is_some_and(|arrival| !is_in_time(arrival.ticks_late))
    }

    pub fn take_arrival(&mut self) -> Option<Arrival> {
        self.worst_arrival.take()
    }

    /// Reports, once each, the moves with a view that will never run.
    pub fn take_void_shots(&mut self, now: Tick, report: impl FnMut(Tick)) {
        let has_passed = |tick: Tick| self.last_run.is_some_and(|last| !tick.is_after(last));
        // A move from this far ahead was ignored, and will not be repeated when its tick comes.
        let is_far_ahead = |tick: Tick| tick.is_after(now + self.window);
        self.shots.take_void(|tick| has_passed(tick) || is_far_ahead(tick), report);
    }

    /// Queues the moves in a packet that are new, and returns the packet's newest tick, unless an
    /// earlier packet went further.
    pub fn handle_packet(
        &mut self,
        body: &[u8],
        now: Tick,
        last_sent: u64,
    ) -> Result<Option<Tick>, Malformed>
    where
        I: Serialize + DeserializeOwned,
    {
        // The game may never poll this client's moves.
        let oldest = now - self.window;
        while self.queue.pop_front_if(|queued| oldest.is_after(queued.tick)).is_some() {}
        let before = self.newest_received;
        let mut first_move = None;
        let (packet, expired_shots) =
            MovePacket::read(body, now, last_sent, |packet, tick, sent| {
                first_move.get_or_insert(tick);
                if sent.view.is_some() {
                    self.shots.handle_named(tick);
                }
                let is_new = self.newest_received.is_none_or(|newest| tick.is_after(newest));
                if !is_new || tick.is_after(now + self.earliest) {
                    return Ok(());
                }
                let elapsed = self.newest_received.replace(tick).map_or(0, |last| tick.since(last));
                let claim = f64::from(packet.view_delay) / 4.0;
                let most = DELAY_SLEW * f64::from(elapsed);
                let usual_delay =
                    self.usual_delay.map_or(claim, |usual| claim.clamp(usual - most, usual + most));
                self.usual_delay = Some(usual_delay);
                let ticks_late = now.since(tick);
                if self.worst_arrival.is_none_or(|worst| ticks_late > worst.ticks_late) {
                    self.worst_arrival = Some(Arrival { of: tick, ticks_late });
                }
                if tick.is_after(self.last_run.unwrap_or(self.joined)) {
                    self.queue.push_back(Move {
                        tick,
                        input: Some(codec::decode_fixed(&sent.input)?),
                        view: sent.view,
                        read_view: sent.read_view,
                        steering: sent.steering.to_vec(),
                        checksum: (tick == packet.newest).then_some(packet.checksum),
                        usual_delay,
                        made_after: before.unwrap_or(self.joined),
                        received: now,
                    });
                }
                Ok(())
            })?;
        expired_shots.iter().for_each(|&shot| self.shots.handle_named(shot));
        let oldest_named = expired_shots.first().copied().or(first_move).unwrap_or(packet.newest);
        // A client that is far ahead will go back, and name earlier ticks again.
        self.shots.forget_before(if oldest_named.is_after(now) { now } else { oldest_named });
        // Moves that are too early were ignored above, but the client must hear that they were.
        if packet.newest.is_after(now + self.earliest) && self.worst_arrival.is_none() {
            self.worst_arrival =
                Some(Arrival { of: packet.newest, ticks_late: now.since(packet.newest) });
        }
        Ok(Some(packet.newest).filter(|&newest| self.newest_received == Some(newest)))
    }

    /// The next move to run in tick `now`, and whether ticks were dropped unrun before it.
    pub fn poll(&mut self, now: Tick) -> Option<(Move<I>, bool)> {
        if self.ran_in.0 != now {
            self.ran_in = (now, 0);
        }
        let mut tick = match (self.last_run, self.queue.front()) {
            (Some(last), _) => last + 1,
            (None, Some(first)) => first.tick,
            (None, None) => self.joined + self.first_move,
        };
        if tick.is_after(now) || self.ran_in.1 == MAX_MOVES_PER_TICK {
            return None;
        }
        // After a long stall of the server's own, catching up would take longer than it is worth.
        let skipped = now.since(tick) as u32 > self.window;
        if skipped {
            tick = now - self.timeout;
            self.queue.retain(|queued| !tick.is_after(queued.tick));
        }
        let next = match self.queue.pop_front_if(|queued| queued.tick == tick) {
            Some(queued) => queued,
            None if (now.since(tick) as u32) < self.timeout => return None,
            None => Move {
                tick,
                input: None,
                view: None,
                read_view: None,
                steering: Vec::new(),
                checksum: None,
                usual_delay: self.usual_delay.unwrap_or(0.0),
                made_after: tick,
                received: now,
            },
        };
        if next.view.is_some() {
            self.shots.handle_run(tick);
        }
        self.mean_wait += (f64::from(now.since(next.received)) - self.mean_wait) * WAIT_WEIGHT;
        self.last_run = Some(tick);
        self.ran_in.1 += 1;
        Some((next, skipped))
    }
}

#[cfg(test)]
mod tests {
    use super::super::WireMove;
    use super::*;
    use crate::wire::bits::BitWriter;

    const START: Tick = Tick(u32::MAX - 4);

    fn deliver(buffer: &mut MoveBuffer<u32>, ticks: std::ops::RangeInclusive<u32>, now: u32) {
        let packet = MovePacket { newest: START + *ticks.end(), checksum: 0, view_delay: 0 };
        let input = |tick| WireMove {
            input: codec::encode_fixed(&tick, 4).unwrap(),
            ..WireMove::default()
        };
        let moves: Vec<_> = ticks.map(input).collect();
        let mut out = BitWriter::default();
        packet.write(&mut out, moves.iter(), [].into_iter());
        buffer.handle_packet(out.bytes(), START + now, 0).unwrap();
    }

    fn run(buffer: &mut MoveBuffer<u32>, now: u32) -> Vec<Option<u32>> {
        std::iter::from_fn(|| buffer.poll(START + now)).map(|(next, _)| next.input).collect()
    }

    #[test]
    fn repeated_and_early_moves_run_once_each_in_their_own_tick() {
        let mut buffer = MoveBuffer::new(START, TickRate::default(), 15);
        deliver(&mut buffer, 1..=20, 0);
        deliver(&mut buffer, 1..=10, 0);
        assert_eq!(run(&mut buffer, 0), []);
        (1..=20).for_each(|now| assert_eq!(run(&mut buffer, now), [Some(now)]));
    }

    #[test]
    fn moves_that_nobody_polls_do_not_pile_up() {
        let mut buffer = MoveBuffer::new(START, TickRate::default(), 15);
        (1..1000).for_each(|now| deliver(&mut buffer, now..=now, now));
        assert_eq!(buffer.queue.len(), 181);
    }

    #[test]
    fn a_late_move_is_waited_for_then_forced_and_void() {
        let mut buffer = MoveBuffer::new(START, TickRate::default(), 15);
        deliver(&mut buffer, 1..=1, 1);
        assert_eq!(run(&mut buffer, 1), [Some(1)]);
        (2..=16).for_each(|now| assert_eq!(run(&mut buffer, now), []));
        assert_eq!(run(&mut buffer, 17), [None]);
        deliver(&mut buffer, 2..=18, 18);
        assert_eq!(run(&mut buffer, 18), [3, 4, 5, 6].map(Some));
        assert_eq!(buffer.take_arrival(), Some(Arrival { of: START + 2, ticks_late: 16 }));
    }
}
