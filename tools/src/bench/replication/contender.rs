//! What a library must provide to be measured.

use std::ops::Range;

use super::check::Seen;
use super::state::State;
use super::workload::Kind;

/// The largest datagram that a server may send once its clients have joined.
pub const MAX_DATAGRAM_BYTES: usize = 1200;

/// One library's server and its clients, which hear of each other only through [`Datagrams`].
pub trait Contender {
    /// One server tick. It handles what the clients sent, takes the new state, and writes unencrypted
    /// datagrams with all of the library's headers.
    fn tick_server(&mut self, state: &State, inbox: &Datagrams, outbox: &mut Datagrams);

    /// One tick of one client: applies its datagrams and acknowledges them at once.
    fn tick_client(&mut self, client: usize, inbox: &[&[u8]], outbox: &mut Datagrams);

    fn seen_by(&mut self, client: usize) -> Seen;

    /// Whether a datagram is of a channel that the library expects its transport to make reliable. Such a
    /// datagram is never lost, which is more than a real transport could do for it.
    fn needs_reliable(&self, _datagram: &[u8], _direction: Direction) -> bool {
        false
    }

    /// Whether the library reads the wall clock, so that ticks must not outrun it.
    fn needs_real_time(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub enum Direction {
    Up,
    Down,
}

/// Builds a contender with this many characters, and one client for each.
pub type Start = Box<dyn Fn(Kind, usize) -> Box<dyn Contender>>;

/// One way to set up one library. Entries of the same `library` compete for its best figures.
pub struct Entry {
    pub library: &'static str,
    pub setup: &'static str,
    pub start: Start,
}

/// Datagrams, each to or from a client. They share one buffer, so that sending costs every
/// contender one copy, as a socket would, and no allocation.
#[derive(Default)]
pub struct Datagrams {
    bytes: Vec<u8>,
    index: Vec<(usize, Range<usize>)>,
}

impl Datagrams {
    /// Adds one datagram, made of `pieces` end to end.
    pub fn push(&mut self, client: usize, pieces: &[&[u8]]) {
        let start = self.bytes.len();
        pieces.iter().for_each(|piece| self.bytes.extend_from_slice(piece));
        self.index.push((client, start..self.bytes.len()));
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.index.iter().map(|(client, range)| (*client, &self.bytes[range.clone()]))
    }

    pub fn get(&self, position: usize) -> Option<(usize, &[u8])> {
        self.index.get(position).map(|(client, range)| (*client, &self.bytes[range.clone()]))
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(&[u8]) -> bool) {
        self.index.retain(|(_, range)| keeps(&self.bytes[range.clone()]));
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.index.clear();
    }
}
