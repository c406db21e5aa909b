//! What turns one string of bytes into another, so that a list or a map costs only what changed.
//!
//! A patch is the new length, then steps. Each step gives some new bytes, and then a run to copy from
//! the old string. Runs may move, because inserting one element shifts all that follow.

use std::collections::HashMap;

use super::Malformed;
use super::bits::{BitReader, BitWriter};

/// A shorter run would cost more to name than to send.
const MIN_RUN: usize = 4;
/// A number whose encoding grows or shrinks moves what follows by at most this many bytes.
const SMALL_SHIFT: isize = 8;
/// Small shifts are tried for this many bytes after a run ends.
const SHIFT_SEARCH_BYTES: usize = 24;
/// A run that has moved far is found by pieces of this length.
const PIECE_BYTES: usize = 8;

/// `None` unless the patch is shorter than `new`.
pub(crate) fn diff(old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let mut out = BitWriter::default();
    out.number(new.len() as u32, 7);
    let mut finder = RunFinder { old, new, pieces: None };
    let mut written = 0;
    let mut shift = 0;
    let mut at = 0;
    while at < new.len() {
        let Some(run) = finder.find(at, shift, at - written) else {
            at += 1;
            continue;
        };
        out.blob(&new[written..at]);
        out.signed((run.shift - shift) as i32, 2);
        out.number(run.len as u32, 5);
        shift = run.shift;
        at += run.len;
        written = at;
    }
    if written < new.len() {
        out.blob(&new[written..]);
    }
    (out.bytes().len() < new.len()).then(|| out.bytes().to_vec())
}

pub(crate) fn apply(old: &[u8], patch: &[u8], max_bytes: usize) -> Result<Vec<u8>, Malformed> {
    let mut from = BitReader::new(patch);
    let len = Some(from.number(7)? as usize).filter(|&len| len <= max_bytes).ok_or(Malformed)?;
    let mut new = Vec::with_capacity(len);
    let mut shift: isize = 0;
    while new.len() < len {
        new.extend(from.blob::<Vec<u8>>()?);
        if new.len() < len {
            shift = shift.saturating_add(from.signed(2)? as isize);
            let start = new.len().checked_add_signed(shift).ok_or(Malformed)?;
            let run = from.number(5)? as usize;
            new.extend(old.get(start..).and_then(|rest| rest.get(..run)).ok_or(Malformed)?);
        }
    }
    from.finish()?;
    if new.len() == len { Ok(new) } else { Err(Malformed) }
}

/// Bytes of the new string that are also in the old, `shift` bytes further on.
#[derive(Clone, Copy)]
struct Run {
    shift: isize,
    len: usize,
}

struct RunFinder<'a> {
    old: &'a [u8],
    new: &'a [u8],
    /// Where each piece of the old string first lies. Most patches never need it.
    pieces: Option<HashMap<&'a [u8], usize>>,
}

impl RunFinder<'_> {
    /// A run that starts at `at`, which is `unmatched` bytes after the end of one with `shift`.
    fn find(&mut self, at: usize, shift: isize, unmatched: usize) -> Option<Run> {
        let Self { old, new, .. } = *self;
        let run_with = |shift: isize| {
            let rest = at.checked_add_signed(shift).and_then(|start| old.get(start..));
            let pairs = rest.unwrap_or_default().iter().zip(&new[at..]);
            Run { shift, len: pairs.take_while(|(old, new)| old == new).count() }
        };
        let in_place = run_with(shift);
        if in_place.len >= MIN_RUN {
            return Some(in_place);
        }
        // Most changes replace a few bytes, and the run then goes on where it was.
        if unmatched < MIN_RUN {
            return None;
        }
        let near =
            (shift - SMALL_SHIFT..=shift + SMALL_SHIFT).filter(|_| unmatched < SHIFT_SEARCH_BYTES);
        let to_the_end = old.len() as isize - new.len() as isize;
        let pieces = self.pieces.get_or_insert_with(|| {
            let pieces = old.chunks_exact(PIECE_BYTES).enumerate().rev();
            pieces.map(|(index, piece)| (piece, index * PIECE_BYTES)).collect()
        });
        let far = new.get(at..at + PIECE_BYTES).and_then(|piece| pieces.get(piece));
        let shifts = near.chain([to_the_end]).chain(far.map(|&start| start as isize - at as isize));
        shifts.map(run_with).max_by_key(|run| run.len).filter(|run| run.len >= PIECE_BYTES)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg32;

    use super::*;

    #[test]
    fn a_patch_rebuilds_the_new_bytes_and_costs_about_what_changed() {
        for seed in 0..500 {
            let mut random = Pcg32::seed_from_u64(seed);
            let values = [2, 256][seed as usize % 2];
            let len = random.random_range(500..4000);
            let old: Vec<u8> = (0..len).map(|_| random.random_range(0..values) as u8).collect();
            let mut new = old.clone();
            let edits = random.random_range(0..4);
            for _ in 0..edits {
                let at = random.random_range(0..new.len() - 100);
                let removed = [0, 1, 3, 100][random.random_range(0..4)];
                let added: Vec<u8> =
                    (0..random.random_range(0..5)).map(|_| random.random()).collect();
                new.splice(at..at + removed, added);
            }
            let patch = diff(&old, &new).unwrap_or_else(|| panic!("seed {seed}"));
            assert_eq!(apply(&old, &patch, 5000).as_ref(), Ok(&new), "seed {seed}");
            // Random bits repeat by chance, which misleads the search for a run that has moved far.
            assert!(values == 2 || patch.len() <= 6 + 32 * edits, "seed {seed}: {}", patch.len());
        }
    }

    #[test]
    fn junk_is_refused_or_stays_within_the_limit() {
        let mut random = Pcg32::seed_from_u64(1);
        for _ in 0..20_000 {
            let junk: Vec<u8> = (0..random.random_range(0..12)).map(|_| random.random()).collect();
            assert!(apply(&[7; 300], &junk, 200).map_or(true, |new| new.len() <= 200));
        }
        assert_eq!(diff(&[1; 64], &[]), None);
    }
}
