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
/// In a list of alike elements, short runs match at many wrong shifts. So after this many runs, a
/// long stretch is looked for nearby.
const RUNS_BETWEEN_WIDE_SEARCHES: usize = 4;
const WIDE_SEARCH_BYTES: usize = 512;
const WIDE_SHIFT: isize = 1024;
/// Bounds the time spent on a value that has changed all over.
const MAX_WIDE_SEARCHES: usize = 8;

/// `None` unless the patch is shorter than `new`.
pub(crate) fn diff(old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let mut out = BitWriter::default();
    out.number(new.len() as u32, 7);
    let common_end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let mut finder = RunFinder { old, new, common_end, pieces: None };
    let mut runs = 0;
    let mut written = 0;
    let mut shift = 0;
    let mut at = 0;
    while at < new.len() {
        let Some(mut run) = finder.find(at, shift, at - written) else {
            at += 1;
            continue;
        };
        runs += 1;
        if runs % RUNS_BETWEEN_WIDE_SEARCHES == 0
            && runs / RUNS_BETWEEN_WIDE_SEARCHES <= MAX_WIDE_SEARCHES
        {
            run = finder.search_widely(at, run);
        }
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
    /// How many bytes both end with.
    common_end: usize,
    /// Where each piece of the old string first lies. Most patches never need it.
    pieces: Option<HashMap<&'a [u8], usize>>,
}

impl RunFinder<'_> {
    /// A run that starts at `at`, which is `unmatched` bytes after the end of one with `shift`.
    fn find(&mut self, at: usize, shift: isize, unmatched: usize) -> Option<Run> {
        let Self { old, new, common_end, .. } = *self;
        if (MIN_RUN..=common_end).contains(&(new.len() - at)) {
            return Some(Run {
                shift: old.len() as isize - new.len() as isize,
                len: new.len() - at,
            });
        }
        let in_place = self.run_with(at, shift);
        if in_place.len >= MIN_RUN {
            return Some(in_place);
        }
        // Most changes replace a few bytes, and the run then goes on where it was.
        if unmatched < MIN_RUN {
            return None;
        }
        let near =
            (shift - SMALL_SHIFT..=shift + SMALL_SHIFT).filter(|_| unmatched < SHIFT_SEARCH_BYTES);
        let pieces = self.pieces.get_or_insert_with(|| {
            let pieces = old.chunks_exact(PIECE_BYTES).enumerate().rev();
            pieces.map(|(index, piece)| (piece, index * PIECE_BYTES)).collect()
        });
        let far = new.get(at..at + PIECE_BYTES).and_then(|piece| pieces.get(piece));
        let shifts = near.chain(far.map(|&start| start as isize - at as isize));
        let longest = shifts.map(|shift| self.run_with(at, shift)).max_by_key(|run| run.len);
        longest.filter(|run| run.len >= PIECE_BYTES)
    }

    /// A longer run than `found` that starts at `at`, or else `found`.
    fn search_widely(&self, at: usize, found: Run) -> Run {
        let stretch = &self.new[at..][..WIDE_SEARCH_BYTES.min((self.new.len() - at) / 3)];
        if found.len >= stretch.len() {
            return found;
        }
        let mut nearest_first =
            (1..=WIDE_SHIFT).flat_map(|by| [found.shift + by, found.shift - by]);
        let shift = nearest_first.find(|&shift| self.old_from(at, shift).starts_with(stretch));
        shift.map_or(found, |shift| self.run_with(at, shift))
    }

    fn run_with(&self, at: usize, shift: isize) -> Run {
        let pairs = self.old_from(at, shift).iter().zip(&self.new[at..]);
        Run { shift, len: pairs.take_while(|(old, new)| old == new).count() }
    }

    fn old_from(&self, at: usize, shift: isize) -> &[u8] {
        at.checked_add_signed(shift).and_then(|start| self.old.get(start..)).unwrap_or_default()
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
            // Two values repeat by chance, which misleads the search for a while after each edit.
            let most = 6 + edits * if values == 2 { 100 } else { 32 };
            assert!(patch.len() <= most, "seed {seed}: {}", patch.len());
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
