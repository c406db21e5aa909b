//! Where the numbers lie in a type's encoding, so that a value can be compared with another number by
//! number.
//!
//! A layout comes from the probe in `shape`. It may be incomplete or wrong, as for a type that refuses
//! the probe's data. That only costs bytes: whatever [`Layout::split`] accepts, [`Layout::join`] gives back.

use smallvec::SmallVec;

use super::codec::Bytes;

pub(crate) type Numbers = SmallVec<[u64; 32]>;

/// bincode writes a number up to this as one byte. The next three bytes announce 2, 4 and 8 more.
const LARGEST_SHORT_VARINT: u8 = 250;

/// How one number is encoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Encoding {
    /// In this many bytes, lowest first.
    Fixed(usize),
    Varint,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Item {
    Number(Encoding),
    /// A count, and that many of these.
    List(Layout),
    /// An index, and that variant's fields. An `Option` has two variants.
    Variants(Vec<Layout>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Layout(pub(super) Vec<Item>);

impl Layout {
    /// Bytes beyond the layout count as one number each. `None` if the bytes do not fit it.
    pub fn split(&self, mut bytes: &[u8]) -> Option<Numbers> {
        let mut numbers = Numbers::new();
        self.visit(&mut |encoding| {
            let number = encoding.read(&mut bytes)?;
            numbers.push(number);
            Some(number)
        })?;
        numbers.extend(bytes.iter().map(|&byte| byte.into()));
        Some(numbers)
    }

    /// `None` if the numbers do not fit the layout.
    pub fn join(&self, numbers: &[u64]) -> Option<Bytes> {
        let mut bytes = Bytes::new();
        let mut numbers = numbers.iter();
        self.visit(&mut |encoding| {
            let &number = numbers.next()?;
            encoding.write(number, &mut bytes).map(|()| number)
        })?;
        numbers.try_for_each(|&number| Encoding::Fixed(1).write(number, &mut bytes))?;
        Some(bytes)
    }

    /// Asks `next` for each number in turn, since counts and indices decide what follows them.
    fn visit(&self, next: &mut impl FnMut(Encoding) -> Option<u64>) -> Option<()> {
        for item in &self.0 {
            match item {
                Item::Number(encoding) => _ = next(*encoding)?,
                Item::List(element) => {
                    // An element that is not empty takes a number, so a huge count soon runs out of them.
                    let count = next(Encoding::Varint)?;
                    let count = if element.0.is_empty() { 0 } else { count };
                    (0..count).try_for_each(|_| element.visit(next))?;
                }
                Item::Variants(variants) => {
                    let index = usize::try_from(next(Encoding::Varint)?).ok();
                    if let Some(fields) = index.and_then(|index| variants.get(index)) {
                        fields.visit(next)?;
                    }
                }
            }
        }
        Some(())
    }

    /// Adds what another run of the probe found, with other variants.
    pub(super) fn merge(&mut self, other: Layout) {
        let mut others = other.0.into_iter();
        for pair in self.0.iter_mut().zip(&mut others) {
            match pair {
                (Item::List(ours), Item::List(theirs)) => ours.merge(theirs),
                (Item::Variants(ours), Item::Variants(theirs)) => {
                    ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.merge(theirs));
                }
                _ => {}
            }
        }
        self.0.extend(others);
    }
}

impl Encoding {
    /// Refuses a varint that is longer than it need be, which [`write`](Self::write) would not repeat.
    #[inline]
    fn read(self, bytes: &mut &[u8]) -> Option<u64> {
        let length = match self {
            Encoding::Fixed(length) => length,
            Encoding::Varint => match *bytes.split_off_first()? {
                short @ ..=LARGEST_SHORT_VARINT => return Some(short.into()),
                tag @ 251..=253 => 1 << (tag - LARGEST_SHORT_VARINT),
                _ => return None,
            },
        };
        let number = bytes
            .split_off(..length)?
            .iter()
            .rev()
            .fold(0, |all, &byte| all << 8 | u64::from(byte));
        (self != Encoding::Varint || long_varint_bytes(number) == length).then_some(number)
    }

    #[inline]
    fn write(self, number: u64, bytes: &mut Bytes) -> Option<()> {
        let length = match (self, long_varint_bytes(number)) {
            (Encoding::Fixed(length), _) => length,
            (Encoding::Varint, 0) => 1,
            (Encoding::Varint, length) => {
                bytes.push(LARGEST_SHORT_VARINT + length.ilog2() as u8);
                length
            }
        };
        bytes.extend(number.to_le_bytes().into_iter().take(length));
        (number.leading_zeros() as usize / 8 >= 8 - length).then_some(())
    }
}

/// How many bytes follow a varint's first.
#[inline]
fn long_varint_bytes(number: u64) -> usize {
    match number {
        ..=250 => 0,
        251..=0xffff => 2,
        0x1_0000..=0xffff_ffff => 4,
        _ => 8,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use serde::{Deserialize, Serialize};

    use super::super::codec::encode;
    use super::super::shape::layout_of;

    #[derive(Serialize, Deserialize)]
    enum Stance {
        Standing,
        Riding(u16),
        Falling { speed: f32, from: Option<i8> },
    }

    type Everything = (Option<u32>, Vec<Stance>, String, BTreeMap<u8, f64>, Vec<()>, bool, u64);

    #[test]
    fn each_number_is_found_whatever_comes_before_it() {
        let falling = Stance::Falling { speed: 1.0, from: Some(-1) };
        let stances = vec![Stance::Standing, Stance::Riding(300), falling];
        let value: Everything =
            (None, stances, "a".into(), [(7, 2.0)].into(), vec![(); 9], true, u64::MAX);
        let [one, two] = [1.0_f32.to_bits().into(), 2.0_f64.to_bits()];
        let expected = [0, 3, 0, 1, 300, 2, one, 1, 255, 1, 97, 1, 7, two, 9, 1, u64::MAX];
        assert_eq!(
            layout_of::<Everything>().split(&encode(&value).unwrap()).unwrap()[..],
            expected
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn any_bytes_that_split_are_joined_again(
            bytes in prop::collection::vec(prop_oneof![6 => 0..3_u8, 1 => 250..=255_u8], 0..60)
        ) {
            for layout in [layout_of::<Everything>(), layout_of::<(u32, i64, f32)>()] {
                if let Some(numbers) = layout.split(&bytes) {
                    prop_assert_eq!(&layout.join(&numbers).unwrap()[..], &bytes[..]);
                }
            }
        }

        #[test]
        fn any_numbers_that_join_are_split_again(
            numbers in prop::collection::vec(prop_oneof![8 => 0..3_u64, 1 => any::<u64>()], 0..30)
        ) {
            let layout = layout_of::<Everything>();
            if let Some(bytes) = layout.join(&numbers) {
                prop_assert_eq!(&layout.split(&bytes).unwrap()[..], &numbers[..]);
            }
        }
    }
}
