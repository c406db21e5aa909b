//! The conversion between floats and whole numbers of steps.

use super::floats::{Float, Floats};
use super::layout::Layout;
use crate::Field;
use crate::rounding::round;

/// The step of a float that names none: a millimetre, in a game that counts in metres.
pub const DEFAULT_STEP: f64 = 0.001;
const TYPICAL_CHANGE: u16 = 16;

/// How the floats of one field are quantised.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub(super) steps_per_unit: f64,
    pub(super) range: (f64, f64),
    /// For a value that wraps, the bits that one period takes.
    pub(super) wrapping_bits: Option<u8>,
}

impl Scale {
    /// Rounds to the nearest multiple of `step`.
    pub const fn new(step: f64) -> Scale {
        // Within these limits, any number of steps is a finite `f32`.
        assert!(step >= 1e-18 && step <= 1e18, "`step` must be above zero: from 1e-18 to 1e18");
        Scale {
            steps_per_unit: 1.0 / step,
            range: (f64::NEG_INFINITY, f64::INFINITY),
            wrapping_bits: None,
        }
    }

    /// The size of a step.
    pub const fn step(self) -> f64 {
        1.0 / self.steps_per_unit
    }

    /// For `Quantised::SCALE_HASH`. The step of a value that wraps tells its period too.
    pub const fn hash(self) -> u64 {
        hash_of(&[self.steps_per_unit.to_bits(), self.range.0.to_bits(), self.range.1.to_bits()])
    }

    /// The field of one float.
    pub const fn field(self) -> Field {
        let field = Field::changing_by(TYPICAL_CHANGE);
        match self.wrapping_bits {
            Some(bits) => field.wrapping(bits),
            None => field,
        }
    }

    /// One field for each float of a `T`.
    pub const fn layout<T: Floats>(self) -> Layout {
        Layout::repeating(&[self.field()], T::COUNT)
    }

    /// A NaN becomes zero, and a value beyond an `i32` of steps becomes the nearest within it.
    #[inline]
    pub fn write<T: Floats>(self, value: &T, fields: &mut [i32]) {
        for (index, field) in fields[..T::COUNT].iter_mut().enumerate() {
            let steps = round(value.float(index).into() * self.steps_per_unit);
            *field = match self.wrapping_bits {
                // Through `i64`, so that an angle of many turns wraps and does not saturate.
                Some(bits) => steps as i64 as i32 & ((1 << bits) - 1),
                None => steps as i32,
            };
        }
    }

    /// The range is applied on this side, so that it also holds for numbers that a peer made up.
    #[inline]
    pub fn read<T: Floats>(self, fields: &[i32]) -> T {
        let (low, high) = self.range;
        T::from_floats(|index| {
            Float::from_f64((f64::from(fields[index]) * self.step()).clamp(low, high))
        })
    }
}

/// A hash that can be worked out in a constant. It depends on the order of the words.
pub const fn hash_of(words: &[u64]) -> u64 {
    let mut hash = words.len() as u64;
    let mut index = 0;
    while index < words.len() {
        hash = (hash ^ words[index]).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        hash ^= hash >> 32;
        index += 1;
    }
    hash
}

/// Implements `Quantised` for a type that has `Floats`. Its generic parameters go in the brackets.
macro_rules! quantised_in_default_steps {
    ([$($generics:tt)*] $type:ty) => {
        const _: () = {
            use $crate::field_types::scale::{DEFAULT_STEP, Scale};
            const SCALE: Scale = Scale::new(DEFAULT_STEP);

            impl<$($generics)*> $crate::Quantised for $type {
                const FIELDS: &'static [$crate::Field] = const { SCALE.layout::<Self>() }.fields();
                const SCALE_HASH: u64 = SCALE.hash();

                #[inline]
                fn has_finite_floats(value: &Self) -> bool {
                    $crate::field_types::floats::are_finite(value)
                }

                #[inline]
                fn to_fields(&self, fields: &mut [i32]) {
                    SCALE.write(self, fields);
                }

                #[inline]
                fn from_fields(fields: &[i32]) -> Self {
                    SCALE.read(fields)
                }
            }
        };
    };
}

pub(super) use quantised_in_default_steps;
