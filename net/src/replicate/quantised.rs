//! The compact form of a type that changes often: a list of whole numbers.
//!
//! Both ends predict each number from the baseline, and only the *miss*, its difference from that
//! prediction, is sent. The code for a miss has an *order*: a higher one suits larger misses.

use crate::TickRate;
use crate::rounding::round;
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};

const SLOPE_BITS: u32 = 24;
/// With no baseline a field is sent whole, and whole values are large.
const WHOLE_ORDER: u32 = 8;
/// The misses of this many fields are worked out together, in a loop small enough to unroll.
const FIELDS_AT_ONCE: usize = 16;

/// A type that is a fixed list of whole numbers, each sent as a delta against what the client
/// last acknowledged. Opt in with [`Rule::quantised`](crate::Rule::quantised).
///
/// ```
/// use hindsight_net::{Field, Quantised};
///
/// struct Cart { speed: f32, metres: f32 }
///
/// impl Quantised for Cart {
///     // Centimetres a second, and millimetres: one step of speed moves ten steps a second.
///     const FIELDS: &[Field] = &[Field::changing_by(100), Field::changing_by(1).moved_by(0, 10.0)];
///     fn to_fields(&self, fields: &mut [i32]) {
///         fields[0] = (self.speed * 100.0).round() as i32;
///         fields[1] = (self.metres * 1000.0).round() as i32;
///     }
///     fn from_fields(fields: &[i32]) -> Self {
///         Cart { speed: fields[0] as f32 / 100.0, metres: fields[1] as f32 / 1000.0 }
///     }
/// }
/// ```
///
/// The `derive` feature writes this from attributes. The trait is implemented for integers, `bool`,
/// [`Tick`](crate::Tick), arrays, and floats in steps of 0.001.
#[diagnostic::on_unimplemented(
    note = "derive `Quantised` for it, or give the field a conversion with `#[net(with = ...)]`",
    note = "types from glam and nalgebra need the feature of that name in hindsight-net"
)]
pub trait Quantised {
    /// How each number behaves. Only size depends on the hints, never the value received.
    const FIELDS: &'static [Field];

    /// For the handshake: a hash of what the numbers mean, such as the size of a float's step. Only
    /// this crate and its derive macro set it.
    #[doc(hidden)]
    const SCALE_HASH: u64 = 0;

    /// Whether `value` is free of NaNs and infinities, which no number stands for. Only this crate
    /// and its derive macro implement it.
    #[doc(hidden)]
    #[inline]
    fn has_finite_floats(_value: &Self) -> bool {
        true
    }

    /// Fills one number for each of [`FIELDS`](Self::FIELDS).
    fn to_fields(&self, fields: &mut [i32]);

    /// The inverse. The numbers come from the network, so it must not panic on any of them.
    fn from_fields(fields: &[i32]) -> Self;
}

/// One number of a [`Quantised`] type. When it is as predicted, it costs one bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    order: u8,
    bits: u8,
    moved_by: Option<(usize, f32)>,
}

impl Field {
    /// A number that, when it is off its prediction, is typically off by about `steps`.
    pub const fn changing_by(steps: u16) -> Field {
        Field { order: (u16::BITS - (steps / 2).leading_zeros()) as u8, bits: 32, moved_by: None }
    }

    /// It wraps, like an angle: only its low `bits`, from 1 to 32, are kept.
    #[must_use]
    pub const fn wrapping(self, bits: u8) -> Field {
        assert!(bits >= 1 && bits <= 32, "a field has from 1 to 32 bits");
        Field { bits, ..self }
    }

    /// It is predicted to grow by `steps_per_second` for each step of the earlier field at index
    /// `rate`, as a position does with its velocity.
    #[must_use]
    pub const fn moved_by(self, rate: usize, steps_per_second: f32) -> Field {
        Field { moved_by: Some((rate, steps_per_second)), ..self }
    }

    /// The same field in a list that has `count` more fields in front of it.
    pub(crate) const fn shifted(self, count: usize) -> Field {
        match self.moved_by {
            Some((rate, steps_per_second)) => self.moved_by(rate + count, steps_per_second),
            None => self,
        }
    }

    /// The same field with another argument to [`changing_by`](Self::changing_by).
    #[cfg(feature = "derive")]
    pub(crate) const fn with_typical_change(self, steps: u16) -> Field {
        Field { order: Field::changing_by(steps).order, ..self }
    }
}

/// A [`Field`] worked out for one tick rate.
#[derive(Clone, Copy)]
pub(super) struct Coding {
    order: u32,
    unused_bits: u32,
    /// The index of the field that moves this one, as a velocity does a position.
    rate_field: usize,
    /// Fixed point; zero for a field that nothing moves.
    slope: i64,
}

pub(super) fn assert_valid(fields: &[Field]) {
    for (index, field) in fields.iter().enumerate() {
        let in_order = field.moved_by.is_none_or(|(rate, _)| rate < index);
        assert!(in_order, "field {index} must come after the field that moves it");
    }
}

pub(super) fn fingerprint(fields: &[Field]) -> impl Iterator<Item = u32> {
    fields.iter().flat_map(|field| {
        let (rate, scale) = field.moved_by.unwrap_or((0, 0.0));
        [field.order.into(), field.bits.into(), rate as u32, scale.to_bits()]
    })
}

pub(super) fn drop_unused_bits(fields: &[Field], values: &mut [i32]) {
    for (value, field) in values.iter_mut().zip(fields) {
        *value &= (u32::MAX >> (32 - field.bits)) as i32;
    }
}

impl Coding {
    pub fn new(field: &Field, rate: TickRate) -> Coding {
        let (rate_field, per_second) = field.moved_by.unwrap_or((0, 0.0));
        // Halved, because it multiplies the sum of the old rate and the new.
        let per_tick = f64::from(per_second) / f64::from(rate.hz()) / 2.0;
        Coding {
            order: field.order.into(),
            unused_bits: 32 - u32::from(field.bits),
            rate_field,
            slope: round(per_tick * f64::from(1 << SLOPE_BITS)) as i64,
        }
    }

    #[inline]
    fn drift(&self, old_rate: i32, new_rate: i32, ticks: i32) -> i32 {
        let rates = i64::from(old_rate) + i64::from(new_rate);
        let moved = rates.wrapping_mul(self.slope.wrapping_mul(ticks.into()));
        (moved.wrapping_add(1 << (SLOPE_BITS - 1)) >> SLOPE_BITS) as i32
    }
}

/// [`write_delta`] for one type.
pub(super) type WriteDelta = fn(&mut BitWriter, &[Coding], &[i32], &[i32], i32);

/// `old` is the values that the reader has, which are `ticks` older. The server spends more time
/// here than anywhere, so it is compiled for each type, with its fields' hints as constants.
pub(super) fn write_delta<T: Quantised>(
    out: &mut BitWriter,
    codings: &[Coding],
    new: &[i32],
    old: &[i32],
    ticks: i32,
) {
    let count = T::FIELDS.len();
    let codings = &codings[..count];
    let new = &new[..count];
    let old = &old[..count];
    out.pack(|out| {
        for first in (0..count).step_by(FIELDS_AT_ONCE) {
            let fields = &T::FIELDS[first..count.min(first + FIELDS_AT_ONCE)];
            let mut misses = [0; FIELDS_AT_ONCE];
            for ((miss, field), at) in misses.iter_mut().zip(fields).zip(first..) {
                let drift = field
                    .moved_by
                    .map_or(0, |(rate, _)| codings[at].drift(old[rate], new[rate], ticks));
                let unused_bits = 32 - field.bits;
                *miss =
                    new[at].wrapping_sub(old[at]).wrapping_sub(drift) << unused_bits >> unused_bits;
            }
            for (&miss, field) in misses.iter().zip(fields) {
                out.signed(miss, field.order.into());
            }
        }
    });
}

/// [`write_delta`] for a type whose fields are known only at run time.
pub(super) fn write_described_delta(
    out: &mut BitWriter,
    codings: &[Coding],
    new: &[i32],
    old: &[i32],
    ticks: i32,
) {
    out.pack(|out| {
        for (at, coding) in codings.iter().enumerate() {
            let drift = coding.drift(old[coding.rate_field], new[coding.rate_field], ticks);
            let miss = new[at].wrapping_sub(old[at]).wrapping_sub(drift);
            out.signed(miss << coding.unused_bits >> coding.unused_bits, coding.order);
        }
    });
}

pub(super) fn write_whole(out: &mut BitWriter, values: &[i32]) {
    out.pack(|out| values.iter().for_each(|&value| out.signed(value, WHOLE_ORDER)));
}

/// Adds one number for each field to `values`. It needs no baseline, so an entry whose baseline is gone
/// can still be stepped over.
#[inline]
pub(super) fn read(
    from: &mut BitReader,
    codings: &[Coding],
    is_delta: bool,
    values: &mut Vec<i32>,
) -> Result<(), Malformed> {
    // A copy of the reader stays in registers.
    let mut reader = from.clone();
    let first = values.len();
    values.resize(first + codings.len(), 0);
    for (value, coding) in values[first..].iter_mut().zip(codings) {
        *value = reader.signed(if is_delta { coding.order } else { WHOLE_ORDER })?;
    }
    *from = reader;
    Ok(())
}

/// Turns the misses that [`read`] gave into `values`.
#[inline]
pub(super) fn add_baseline(
    codings: &[Coding],
    misses: &[i32],
    old: &[i32],
    ticks: i32,
    values: &mut [i32],
) {
    for (index, (coding, miss)) in codings.iter().zip(misses).enumerate() {
        let drift = match coding.slope {
            0 => 0,
            _ => coding.drift(old[coding.rate_field], values[coding.rate_field], ticks),
        };
        let sum = miss.wrapping_add(old[index]).wrapping_add(drift);
        values[index] = sum & (u32::MAX >> coding.unused_bits) as i32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIELDS: [Field; 3] = [
        Field::changing_by(100),
        Field::changing_by(1).moved_by(0, 10.0),
        Field::changing_by(4).wrapping(12),
    ];

    /// Those three fields, over and over. The position of each three is moved by the first field.
    struct Repeated<const COUNT: usize>([i32; COUNT]);

    impl<const COUNT: usize> Quantised for Repeated<COUNT> {
        const FIELDS: &[Field] = [FIELDS; 12].as_flattened().split_at(COUNT).0;

        fn to_fields(&self, fields: &mut [i32]) {
            fields.copy_from_slice(&self.0);
        }

        fn from_fields(fields: &[i32]) -> Self {
            Repeated(std::array::from_fn(|at| fields[at]))
        }
    }

    fn bits_for_round_trip<const N: usize>(old: [i32; N], new: [i32; N], ticks: i32) -> usize {
        let coding = |field| Coding::new(field, TickRate::default());
        let codings: Vec<_> = Repeated::<N>::FIELDS.iter().map(coding).collect();
        let mut out = BitWriter::default();
        write_delta::<Repeated<N>>(&mut out, &codings, &new, &old, ticks);
        let mut misses = Vec::new();
        let mut values = [0; N];
        read(&mut BitReader::new(out.bytes()), &codings, true, &mut misses).unwrap();
        add_baseline(&codings, &misses, &old, ticks, &mut values);
        assert_eq!(values, new);
        out.bit_len()
    }

    #[test]
    fn steady_motion_costs_a_bit_a_field_and_a_wrap_costs_no_more_than_a_step() {
        assert_eq!(bits_for_round_trip([600, 0, 9], [600, 600, 9], 6), 3);
        assert_eq!(
            bits_for_round_trip([0, 0, 4095], [0, 0, 0], 6),
            bits_for_round_trip([0; 3], [0, 0, 1], 6)
        );
    }

    #[test]
    fn more_fields_than_a_batch_come_back() {
        let values = |step| std::array::from_fn::<_, 35, _>(|at| at as i32 * step + 5);
        bits_for_round_trip(values(3), values(101), 6);
    }

    #[test]
    fn extreme_values_come_back() {
        bits_for_round_trip([i32::MAX, i32::MIN, 0], [i32::MAX, i32::MAX, 2048], i32::MAX);
    }
}
