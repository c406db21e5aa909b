//! Fragmentation, for the rare payload that cannot be made to fit a small MTU: one large entity,
//! state or unreliable message. Each fragment is sealed separately, so none can be forged.

use std::collections::VecDeque;

use crate::transport::MAX_DATAGRAM;

/// Enough for the longest payload on the narrowest path, under any transport's header.
const MAX_FRAGMENTS: usize = 3;
/// The most payloads that may wait for a missing fragment. Beyond it, the oldest is dropped.
const MAX_INCOMPLETE: usize = 16;

/// A fragment's index and the number of fragments, packed into one byte on the wire.
#[derive(Clone, Copy)]
pub(super) struct FragmentId {
    index: u8,
    count: u8,
}

impl FragmentId {
    pub fn to_byte(self) -> u8 {
        self.count << 4 | self.index
    }

    pub fn from_byte(byte: u8) -> Option<FragmentId> {
        let fragment_id = FragmentId { index: byte & 15, count: byte >> 4 };
        (fragment_id.index < fragment_id.count && usize::from(fragment_id.count) <= MAX_FRAGMENTS)
            .then_some(fragment_id)
    }
}

/// Cuts a payload into even parts of at most `room` bytes.
pub(super) fn split(payload: &[u8], room: usize) -> impl Iterator<Item = (FragmentId, &[u8])> {
    let count = payload.len().div_ceil(room);
    let parts = payload.chunks(payload.len().div_ceil(count));
    (0..).zip(parts).map(move |(index, part)| (FragmentId { index, count: count as u8 }, part))
}

#[derive(Default)]
pub(super) struct Reassembly {
    incomplete: VecDeque<(u64, [Option<Vec<u8>>; MAX_FRAGMENTS])>,
}

impl Reassembly {
    /// Stores a fragment of datagram `seq`, and returns the whole payload if that completes it.
    pub fn add(&mut self, seq: u64, fragment_id: FragmentId, part: &[u8]) -> Option<Vec<u8>> {
        let at = self.incomplete.iter().position(|(other, _)| *other == seq).unwrap_or_else(|| {
            if self.incomplete.len() == MAX_INCOMPLETE {
                self.incomplete.pop_front();
            }
            self.incomplete.push_back((seq, Default::default()));
            self.incomplete.len() - 1
        });
        let parts = &mut self.incomplete[at].1;
        parts[usize::from(fragment_id.index)] = Some(part.to_vec());
        let parts = parts[..usize::from(fragment_id.count)].iter().map(Option::as_deref);
        let payload = parts.collect::<Option<Vec<_>>>()?.concat();
        self.incomplete.remove(at);
        (payload.len() <= MAX_DATAGRAM).then_some(payload)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fragments_join_in_any_order_and_only_so_many_payloads_wait() {
        let payload: Vec<u8> = (0..1100).map(|n| (n % 251) as u8).collect();
        let parts: Vec<_> = split(&payload, 460).collect();
        assert_eq!(parts.iter().map(|(_, part)| part.len()).collect::<Vec<_>>(), [367, 367, 366]);
        let mut waiting = Reassembly::default();
        let mut add = |seq, index: usize| {
            let (fragment_id, part) = parts[index];
            waiting.add(seq, FragmentId::from_byte(fragment_id.to_byte()).unwrap(), part)
        };
        for seq in 0..=MAX_INCOMPLETE as u64 {
            assert_eq!([2, 2, 0].map(|index| add(seq, index)), [None, None, None]);
        }
        assert_eq!(add(1, 1).as_ref(), Some(&payload));
        assert_eq!(add(0, 1), None);
    }
}
