//! Paces a client's RPCs, so that the server never finds one of them to be over its rate.
//!
//! The server counts calls as they arrive, and a network can bunch them. So a reliable call holds
//! its token from when it is sent, but spends it only once it is known to have arrived. However long
//! it was under way, the server's bucket is then at least as full as ours.

use std::collections::VecDeque;
use std::time::Duration;

use crate::ReplicationError;
use crate::connection::Connection;
use crate::replicate::{CALL_BURST_SECONDS, Message, Table};

/// Reliable calls that wait for their turn.
const MAX_WAITING: usize = 4096;
/// Of those and of the calls on their way, together.
const MAX_BYTES: usize = 1 << 20;

pub(super) struct CallPacer {
    /// By rule.
    buckets: Vec<Bucket>,
    /// In the order in which they were made, which is the order in which they must arrive.
    waiting: VecDeque<Message>,
    waiting_bytes: usize,
    /// The rule of each call on its way, and where it ends in the reliable stream.
    in_flight: VecDeque<(usize, u64)>,
    refilled: Duration,
}

struct Bucket {
    per_second: f64,
    tokens: f64,
    in_flight: u32,
}

impl CallPacer {
    pub fn new(table: &Table) -> CallPacer {
        let rates = table.rpcs.iter().map(|row| f64::from(row.per_second));
        let full = |per_second: f64| Bucket {
            per_second,
            tokens: per_second * f64::from(CALL_BURST_SECONDS),
            in_flight: 0,
        };
        CallPacer {
            buckets: rates.map(full).collect(),
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            in_flight: VecDeque::new(),
            refilled: Duration::ZERO,
        }
    }

    pub fn call(&mut self, call: Message, to: &mut Connection) -> Result<(), ReplicationError> {
        if !call.reliable {
            let bucket = &mut self.buckets[call.rule];
            // One that is over the rate is lost, as it might have been on the way.
            if bucket.tokens >= 1.0 {
                to.send_unreliable(&call.bytes).map_err(|_| ReplicationError::QueueFull)?;
                bucket.tokens -= 1.0;
            }
            return Ok(());
        }
        let unacked = to.reliable_unacked();
        let bytes = (unacked.end - unacked.start) as usize + self.waiting_bytes + call.bytes.len();
        if self.waiting.len() == MAX_WAITING || bytes > MAX_BYTES {
            return Err(ReplicationError::QueueFull);
        }
        self.waiting_bytes += call.bytes.len();
        self.waiting.push_back(call);
        self.release(to);
        Ok(())
    }

    /// Drops the calls that have not been sent yet.
    pub fn clear(&mut self) {
        self.waiting.clear();
        self.waiting_bytes = 0;
    }

    /// Call it once a frame, after the acknowledgements have been read.
    pub fn advance(&mut self, connection: &mut Connection, now: Duration) {
        let seconds = now.saturating_sub(std::mem::replace(&mut self.refilled, now)).as_secs_f64();
        for Bucket { per_second, tokens, .. } in &mut self.buckets {
            let burst = *per_second * f64::from(CALL_BURST_SECONDS);
            *tokens = burst.min(*tokens + *per_second * seconds);
        }
        let delivered = connection.reliable_unacked().start;
        while let Some((rule, _)) = self.in_flight.pop_front_if(|(_, end)| *end <= delivered) {
            self.buckets[rule].in_flight -= 1;
            self.buckets[rule].tokens -= 1.0;
        }
        self.release(connection);
    }

    fn release(&mut self, connection: &mut Connection) {
        while let Some(call) = self.waiting.front() {
            let bucket = &mut self.buckets[call.rule];
            let has_token = bucket.tokens >= f64::from(bucket.in_flight + 1);
            if !has_token || connection.send_reliable(&call.bytes).is_err() {
                return;
            }
            bucket.in_flight += 1;
            self.in_flight.push_back((call.rule, connection.reliable_unacked().end));
            self.waiting_bytes -= call.bytes.len();
            self.waiting.pop_front();
        }
    }
}
