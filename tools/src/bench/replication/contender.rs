//! What a library must provide to be measured.

use std::ops::Range;

use super::workload::Character;

/// The largest datagram that a server may send once its clients have joined.
pub const MAX_DATAGRAM_BYTES: usize = 1200;

/// One library's server and its clients, which hear of each other only through [`Datagrams`].
pub trait Contender {
    /// One server tick, which is the only thing timed. It handles what the clients sent, takes the
    /// new state of every character, and writes unencrypted datagrams with all of the library's
    /// headers.
    fn tick_server(&mut self, characters: &[Character], inbox: &Datagrams, outbox: &mut Datagrams);

    /// One tick of one client: applies its datagrams and acknowledges them at once.
    fn tick_client(&mut self, client: usize, inbox: &[&[u8]], outbox: &mut Datagrams);

    /// The newest state that a client holds of each character, with that character's index.
    fn seen_by(&mut self, client: usize) -> Vec<(usize, Character)>;

    /// Whether the library reads the wall clock, so that ticks must not outrun it.
    fn needs_real_time(&self) -> bool {
        false
    }
}

/// Builds a contender that has these characters, and one client for each.
pub type Start = Box<dyn Fn(&[Character]) -> Box<dyn Contender>>;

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

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.index.clear();
    }
}
