//! A serde value as its numbers' differences from those of a baseline. It is exact, and needs no hints.
//!
//! The wire has the count of numbers, and then for each the width of its difference and that many bits,
//! less the top one. An unchanged number takes one bit. A float is compared by its bits, which differ
//! little between values that are close and have the same sign.

use smallvec::SmallVec;

use super::Malformed;
use super::bits::{BitReader, BitWriter, number_bits};
use super::codec::Bytes;
use super::layout::{Layout, Numbers};

/// Of the codes for the count and for a width.
const ORDER: u32 = 3;

/// Each difference is folded, so that a small one of either sign is a small number.
pub(crate) struct Delta(SmallVec<[u64; 8]>);

impl Delta {
    /// `None` if either does not fit the layout.
    pub fn between(layout: &Layout, old: &[u8], new: &[u8]) -> Option<Delta> {
        let old = layout.split(old)?;
        let new = layout.split(new)?;
        let fold = |(new, old): (&u64, u64)| {
            let difference = new.wrapping_sub(old) as i64;
            (difference << 1 ^ difference >> 63) as u64
        };
        Some(Delta(new.iter().zip(padded(&old)).map(fold).collect()))
    }

    pub fn apply(&self, layout: &Layout, old: &[u8]) -> Option<Bytes> {
        let old = layout.split(old)?;
        let unfold = |(folded, old): (&u64, u64)| {
            old.wrapping_add(folded >> 1 ^ (folded & 1).wrapping_neg())
        };
        layout.join(&self.0.iter().zip(padded(&old)).map(unfold).collect::<Numbers>())
    }

    pub fn bits(&self) -> usize {
        let each =
            self.0.iter().map(|&it| number_bits(width(it), ORDER) + width(it).saturating_sub(1));
        (number_bits(self.0.len() as u32, ORDER) + each.sum::<u32>()) as usize
    }

    pub fn write(&self, out: &mut BitWriter) {
        out.number(self.0.len() as u32, ORDER);
        for &difference in &self.0 {
            out.number(width(difference), ORDER);
            if let Some(top) = difference.checked_ilog2() {
                out.wide(difference ^ 1 << top, top);
            }
        }
    }

    /// Needs no baseline, so an entry whose baseline is gone can still be stepped over.
    pub fn read(from: &mut BitReader) -> Result<Delta, Malformed> {
        let count = from.number(ORDER)?;
        let mut delta = Delta(SmallVec::new());
        for _ in 0..count {
            delta.0.push(match from.number(ORDER)? {
                0 => 0,
                width @ 1..=64 => from.wide(width - 1)? | 1 << (width - 1),
                _ => return Err(Malformed),
            });
        }
        Ok(delta)
    }
}

fn width(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

/// A value that has grown is compared with zeros beyond the baseline's end.
fn padded(numbers: &[u64]) -> impl Iterator<Item = u64> {
    numbers.iter().copied().chain(std::iter::repeat(0))
}

#[cfg(test)]
mod tests {
    use serde::Serialize;
    use serde::de::DeserializeOwned;

    use super::super::codec::encode;
    use super::super::shape::layout_of;
    use super::*;

    fn bits_for_round_trip<T: Serialize + DeserializeOwned>(old: T, new: T) -> usize {
        let layout = layout_of::<T>();
        let [old, new] = [old, new].map(|value| encode(&value).unwrap());
        let delta = Delta::between(&layout, &old, &new).unwrap();
        let mut out = BitWriter::default();
        delta.write(&mut out);
        let read = Delta::read(&mut BitReader::new(out.bytes())).unwrap();
        assert_eq!((read.apply(&layout, &old), delta.bits()), (Some(new), out.bit_len()));
        out.bit_len()
    }

    #[test]
    fn a_number_costs_about_its_change_even_where_its_encoding_grows() {
        assert_eq!(bits_for_round_trip([9.5_f32; 4], [9.5; 4]), 5 + 4);
        assert_eq!(bits_for_round_trip((250_u32, 9.5_f32), (251, 9.5)), 5 + 6 + 1);
        assert!(bits_for_round_trip(100.0_f32, 100.1) <= 5 + 21);
    }

    #[test]
    fn extremes_and_changes_of_structure_come_back() {
        bits_for_round_trip([0, u64::MAX, 1 << 63], [u64::MAX, 0, 0]);
        bits_for_round_trip((f64::MAX, -0.0_f32), (f64::MIN, 0.0));
        bits_for_round_trip((None, vec![1_i32; 9]), (Some("é".to_owned()), vec![]));
        bits_for_round_trip((Some(1_u8), vec![]), (None, vec![i64::MIN; 40]));
    }
}
