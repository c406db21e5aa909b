//! The Rust types of fields, and their bytes in a value.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::FieldType;
use crate::{EntityId, MoveFlags};

/// The Rust type of one element. It is out of reach, so that nobody else implements [`FieldValue`].
pub trait Number: Copy + PartialEq + Serialize + DeserializeOwned {
    const TYPE: FieldType;

    /// `bytes` are as many as the type takes.
    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
}

/// What a field can be read and written as: a `bool`, a number, an [`EntityId`], [`MoveFlags`], or
/// an array of one of those.
pub trait FieldValue: Sized {
    #[doc(hidden)]
    type Element: Number;
    #[doc(hidden)]
    const COUNT: usize;

    #[doc(hidden)]
    fn from_elements(element: impl FnMut(usize) -> Self::Element) -> Self;
    #[doc(hidden)]
    fn elements(&self) -> &[Self::Element];
}

impl<T: Number> FieldValue for T {
    type Element = T;
    const COUNT: usize = 1;

    fn from_elements(mut element: impl FnMut(usize) -> T) -> T {
        element(0)
    }

    fn elements(&self) -> &[T] {
        std::slice::from_ref(self)
    }
}

impl<T: Number, const N: usize> FieldValue for [T; N] {
    type Element = T;
    const COUNT: usize = N;

    fn from_elements(element: impl FnMut(usize) -> T) -> Self {
        std::array::from_fn(element)
    }

    fn elements(&self) -> &[T] {
        self
    }
}

macro_rules! numbers {
    ($($type:ty: $name:ident),*) => {$(
        impl Number for $type {
            const TYPE: FieldType = FieldType::$name;

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Self::from_ne_bytes(std::array::from_fn(|at| bytes[at]))
            }

            #[inline]
            fn write(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_ne_bytes());
            }
        }
    )*};
}

numbers!(i8: I8, u8: U8, i16: I16, u16: U16, i32: I32, u32: U32, i64: I64, u64: U64);
numbers!(f32: F32, f64: F64);

impl Number for bool {
    const TYPE: FieldType = FieldType::Bool;

    fn read(bytes: &[u8]) -> bool {
        bytes[0] != 0
    }

    fn write(self, bytes: &mut [u8]) {
        bytes[0] = self.into();
    }
}

impl Number for EntityId {
    const TYPE: FieldType = FieldType::Entity;

    fn read(bytes: &[u8]) -> EntityId {
        EntityId::from_bits(u64::read(bytes))
    }

    fn write(self, bytes: &mut [u8]) {
        self.to_bits().write(bytes);
    }
}

impl Number for MoveFlags {
    const TYPE: FieldType = FieldType::Buttons;

    fn read(bytes: &[u8]) -> MoveFlags {
        MoveFlags::from_bits_retain(bytes[0])
    }

    fn write(self, bytes: &mut [u8]) {
        bytes[0] = self.bits();
    }
}

/// Evaluates `$body` with `$T` as the Rust type of a [`FieldType`].
macro_rules! with_number_type {
    ($element:expr, $T:ident => $body:expr) => {
        with_number_type!(@ $element, $T => $body; Bool: bool, I8: i8, U8: u8, I16: i16, U16: u16,
            I32: i32, U32: u32, I64: i64, U64: u64, F32: f32, F64: f64,
            Entity: $crate::EntityId, Buttons: $crate::MoveFlags)
    };
    (@ $element:expr, $T:ident => $body:expr; $($name:ident: $type:ty),*) => {
        match $element {
            $($crate::schema::FieldType::$name => {
                type $T = $type;
                $body
            })*
        }
    };
}

pub(crate) use with_number_type;
