//! Visits every field of any serde value, to find its floats, its entity ids or its differences.

use std::fmt;

use serde::Serialize;
use serde::ser::{self, Serializer};

/// One step from a value into a part of it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Part {
    Field(&'static str),
    Index(usize),
    /// The inside of a tuple struct with one field, which has this type name.
    Newtype(&'static str),
}

#[derive(Clone, Copy)]
pub(crate) enum Leaf<'a> {
    F32(f32),
    F64(f64),
    Unsigned(u64),
    /// A variant's name, `None` or `Some`.
    Name(&'static str),
    Other(&'a dyn fmt::Debug),
}

impl fmt::Display for Leaf<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Leaf::F32(number) => write!(f, "{number:?}"),
            Leaf::F64(number) => write!(f, "{number:?}"),
            Leaf::Unsigned(number) => write!(f, "{number}"),
            Leaf::Name(name) => f.write_str(name),
            Leaf::Other(value) => write!(f, "{value:?}"),
        }
    }
}

pub(crate) trait Visitor {
    fn leaf(&mut self, leaf: Leaf<'_>);
    fn enter(&mut self, _part: Part) {}
    fn leave(&mut self) {}
    /// A field was left out by `skip_serializing_if`.
    fn skip(&mut self) {}
}

/// A value whose `Serialize` fails is visited up to that point.
pub(crate) fn walk<T: Serialize + ?Sized>(value: &T, visitor: &mut impl Visitor) {
    let _stopped = value.serialize(Walker { visitor, index: 0 });
}

struct Walker<'a, V> {
    visitor: &'a mut V,
    index: usize,
}

type Done = Result<(), fmt::Error>;

impl<V: Visitor> Walker<'_, V> {
    #[inline]
    fn leaf(self, leaf: Leaf<'_>) -> Done {
        self.visitor.leaf(leaf);
        Ok(())
    }

    #[inline]
    fn named(self, name: &'static str) -> Self {
        self.visitor.leaf(Leaf::Name(name));
        self
    }

    #[inline]
    fn part<T: Serialize + ?Sized>(&mut self, part: Part, value: &T) -> Done {
        self.visitor.enter(part);
        walk(value, self.visitor);
        self.visitor.leave();
        Ok(())
    }

    #[inline]
    fn next<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.index += 1;
        self.part(Part::Index(self.index - 1), value)
    }
}

macro_rules! leaves {
    ($value:ident => $leaf:expr; $($method:ident: $type:ty),*) => {
        $(#[inline] fn $method(self, $value: $type) -> Done { self.leaf($leaf) })*
    };
}

type Name = &'static str;
type Opened<T> = Result<T, fmt::Error>;

impl<V: Visitor> Serializer for Walker<'_, V> {
    type Ok = ();
    type Error = fmt::Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    leaves!(value => Leaf::F32(value); serialize_f32: f32);
    leaves!(value => Leaf::F64(value); serialize_f64: f64);
    leaves!(value => Leaf::Unsigned(value); serialize_u64: u64);
    leaves!(value => Leaf::Name(value); serialize_unit_struct: Name);
    leaves!(value => Leaf::Other(&value);
        serialize_bool: bool, serialize_char: char, serialize_str: &str, serialize_bytes: &[u8],
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32,
        serialize_i128: i128, serialize_u128: u128);

    fn is_human_readable(&self) -> bool {
        false
    }
    fn serialize_unit(self) -> Done {
        Ok(())
    }
    fn serialize_none(self) -> Done {
        self.leaf(Leaf::Name("None"))
    }
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self.named("Some"))
    }
    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Done {
        self.leaf(Leaf::Name(variant))
    }
    fn serialize_newtype_struct<T: Serialize + ?Sized>(mut self, name: Name, value: &T) -> Done {
        self.part(Part::Newtype(name), value)
    }
    fn serialize_newtype_variant<T>(self, _: Name, _: u32, variant: Name, value: &T) -> Done
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self.named(variant))
    }
    fn serialize_seq(self, _: Option<usize>) -> Opened<Self> {
        Ok(self)
    }
    fn serialize_tuple(self, _: usize) -> Opened<Self> {
        Ok(self)
    }
    fn serialize_tuple_struct(self, _: Name, _: usize) -> Opened<Self> {
        Ok(self)
    }
    fn serialize_tuple_variant(self, _: Name, _: u32, variant: Name, _: usize) -> Opened<Self> {
        Ok(self.named(variant))
    }
    fn serialize_map(self, _: Option<usize>) -> Opened<Self> {
        Ok(self)
    }
    fn serialize_struct(self, _: Name, _: usize) -> Opened<Self> {
        Ok(self)
    }
    fn serialize_struct_variant(self, _: Name, _: u32, variant: Name, _: usize) -> Opened<Self> {
        Ok(self.named(variant))
    }
}

macro_rules! compounds {
    ($($kind:ident { $($method:ident($($name:ident)?)),* })*) => {$(
        impl<V: Visitor> ser::$kind for Walker<'_, V> {
            type Ok = ();
            type Error = fmt::Error;
            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Done {
                compounds!(@visit self, value $(, $name)?)
            }
            $(fn skip_field(&mut self, $name: Name) -> Done {
                let _ = $name;
                self.visitor.skip();
                Ok(())
            })?)*
            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
    (@visit $walker:ident, $value:ident) => { $walker.next($value) };
    (@visit $walker:ident, $value:ident, $name:ident) => { $walker.part(Part::Field($name), $value) };
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(name) }
    SerializeStructVariant { serialize_field(name) }
}
