//! Serialises hash maps and hash sets in the order of their keys' bytes.
//!
//! Their own order differs between any two copies, so equal values would otherwise have different
//! bytes and checksums. Every other collection keeps its order, which may mean something.

use std::any::type_name;

use serde::Serialize;
use serde::ser::{self, Serializer};

/// Wraps a value, a serializer or one of its compound states.
pub(crate) struct Sorted<T>(pub T);

impl<T: Serialize + ?Sized> Serialize for Sorted<&T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Sorted(serializer))
    }
}

/// Serde hands over the collection itself, so its type's name tells a set from a list.
#[inline]
fn is_named<C>(suffix: &str) -> bool {
    type_name::<C>().split('<').next().is_some_and(|path| path.ends_with(suffix))
}

fn sort_key(key: &impl Serialize) -> Vec<u8> {
    // A key that cannot be encoded fails again, with its error, when it is written.
    bincode::serde::encode_to_vec(Sorted(key), bincode::config::standard()).unwrap_or_default()
}

/// [`Sorted`], for an item that an iterator gives by value.
struct Item<T>(T);

impl<T: Serialize> Serialize for Item<T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Sorted(&self.0).serialize(serializer)
    }
}

type Name = &'static str;

macro_rules! leaves {
    ($($method:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $method(self, $($argument: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($argument),*)
        }
    )*};
}

macro_rules! wrappers {
    ($($method:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $method<T>(self, $($argument: $type,)* value: &T) -> Result<S::Ok, S::Error>
        where
            T: Serialize + ?Sized,
        {
            self.0.$method($($argument,)* &Sorted(value))
        }
    )*};
}

macro_rules! openers {
    ($($method:ident($($argument:ident: $type:ty),*) -> $state:ident;)*) => {$(
        type $state = Sorted<S::$state>;

        #[inline]
        fn $method(self, $($argument: $type),*) -> Result<Self::$state, S::Error> {
            self.0.$method($($argument),*).map(Sorted)
        }
    )*};
}

impl<S: Serializer> Serializer for Sorted<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    leaves! {
        serialize_bool(value: bool); serialize_char(value: char);
        serialize_f32(value: f32); serialize_f64(value: f64);
        serialize_i8(value: i8); serialize_i16(value: i16); serialize_i32(value: i32);
        serialize_i64(value: i64); serialize_i128(value: i128);
        serialize_u8(value: u8); serialize_u16(value: u16); serialize_u32(value: u32);
        serialize_u64(value: u64); serialize_u128(value: u128);
        serialize_str(value: &str); serialize_bytes(value: &[u8]);
        serialize_none(); serialize_unit(); serialize_unit_struct(name: Name);
        serialize_unit_variant(name: Name, index: u32, variant: Name);
    }

    wrappers! {
        serialize_some();
        serialize_newtype_struct(name: Name);
        serialize_newtype_variant(name: Name, index: u32, variant: Name);
    }

    openers! {
        serialize_seq(len: Option<usize>) -> SerializeSeq;
        serialize_map(len: Option<usize>) -> SerializeMap;
        serialize_tuple(len: usize) -> SerializeTuple;
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct;
        serialize_struct(name: Name, len: usize) -> SerializeStruct;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeTupleVariant;
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeStructVariant;
    }

    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }

    #[inline]
    fn collect_seq<C: IntoIterator<Item: Serialize>>(self, items: C) -> Result<S::Ok, S::Error> {
        let items = items.into_iter().map(Item);
        if !is_named::<C>("HashSet") {
            return self.0.collect_seq(items);
        }
        let mut items: Vec<_> = items.collect();
        items.sort_by_cached_key(|item| sort_key(&item.0));
        self.0.collect_seq(items)
    }

    fn collect_map<K, V, C>(self, entries: C) -> Result<S::Ok, S::Error>
    where
        K: Serialize,
        V: Serialize,
        C: IntoIterator<Item = (K, V)>,
    {
        let entries = entries.into_iter().map(|(key, value)| (Item(key), Item(value)));
        if !is_named::<C>("HashMap") {
            return self.0.collect_map(entries);
        }
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_cached_key(|(key, _)| sort_key(&key.0));
        self.0.collect_map(entries)
    }
}

macro_rules! compounds {
    ($($state:ident { $($method:ident($($name:ident)?)),* })*) => {$(
        impl<S: ser::$state> ser::$state for Sorted<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(#[inline]
            fn $method<T>(&mut self, $($name: Name,)? value: &T) -> Result<(), S::Error>
            where
                T: Serialize + ?Sized,
            {
                self.0.$method($($name,)? &Sorted(value))
            })*

            #[inline]
            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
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
