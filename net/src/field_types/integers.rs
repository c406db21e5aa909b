//! Integers, `bool` and `Tick`. They are sent exactly, and do not blend, because most are counts,
//! ids or flags with no meaning between two values.

use crate::{Field, Interpolate, Quantised, Tick};

/// The hint for a number that seldom changes, or changes by little.
pub const WHOLE_NUMBER: Field = Field::changing_by(4);

macro_rules! held {
    ($($type:ty),*) => {$(
        impl Interpolate for $type {
            #[inline]
            fn interpolate(&self, _: &Self, _: f32) -> Self {
                *self
            }
        }
    )*};
}

held!(bool, u8, u16, u32, u64, i8, i16, i32, i64, Tick);

macro_rules! one_field {
    ($($type:ty: $hint:expr, |$value:ident| $to:expr, |$field:ident| $from:expr;)*) => {$(
        impl Quantised for $type {
            const FIELDS: &'static [Field] = &[$hint];

            #[inline]
            fn to_fields(&self, fields: &mut [i32]) {
                let $value = *self;
                fields[0] = $to;
            }

            #[inline]
            fn from_fields(fields: &[i32]) -> Self {
                let $field = fields[0];
                $from
            }
        }
    )*};
}

one_field! {
    bool: Field::changing_by(1), |value| value.into(), |field| field != 0;
    u8: WHOLE_NUMBER, |value| value.into(), |field| field as u8;
    u16: WHOLE_NUMBER, |value| value.into(), |field| field as u16;
    u32: WHOLE_NUMBER, |value| value as i32, |field| field as u32;
    i8: WHOLE_NUMBER, |value| value.into(), |field| field as i8;
    i16: WHOLE_NUMBER, |value| value.into(), |field| field as i16;
    i32: WHOLE_NUMBER, |value| value, |field| field;
    Tick: WHOLE_NUMBER, |value| value.0 as i32, |field| Tick(field as u32);
}

macro_rules! two_fields {
    ($($type:ty),*) => {$(
        impl Quantised for $type {
            const FIELDS: &'static [Field] = &[WHOLE_NUMBER; 2];

            #[inline]
            fn to_fields(&self, fields: &mut [i32]) {
                fields[0] = *self as i32;
                fields[1] = (*self >> 32) as i32;
            }

            #[inline]
            fn from_fields(fields: &[i32]) -> Self {
                (fields[1] as $type) << 32 | <$type>::from(fields[0] as u32)
            }
        }
    )*};
}

two_fields!(u64, i64);
