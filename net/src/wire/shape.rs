//! A hash of a type's fields, so that two builds which lay a type out differently refuse each other.
//!
//! Serde has no description of a type. So the type is deserialised from made-up data, and what it asks
//! for is hashed: the kind of each value, and the names of fields and variants. The names of types are
//! left out. Each run takes other variants of the enums that it meets. A type that refuses the made-up
//! data ends that run early, and the fields after it count by their names alone.
//!
//! The same probe finds the type's [`Layout`].

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::de::value::Error;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error as _, IntoDeserializer,
    MapAccess, SeqAccess, VariantAccess, Visitor,
};
use xxhash_rust::xxh3::Xxh3;

use super::layout::{Encoding, Item, Layout};

const MAX_RUNS: u64 = 1024;
/// Only this many runs add to the layout, which a recursive type would otherwise make huge.
const MAX_LAYOUT_RUNS: u64 = 32;
/// Deeper than this, options and collections are empty, which ends most recursive types.
const FULL_DEPTH: u32 = 12;
const MAX_DEPTH: u32 = 32;
const MAX_VALUES_PER_RUN: u32 = 4096;

pub(crate) fn shape_of<T: DeserializeOwned>() -> u64 {
    probe::<T>(MAX_RUNS, drop)
}

pub(crate) fn layout_of<T: DeserializeOwned>() -> Layout {
    let mut layout = Layout::default();
    probe::<T>(MAX_LAYOUT_RUNS, |found| layout.merge(found));
    layout
}

/// Returns the hash, and gives each run's layout to `found`.
fn probe<T: DeserializeOwned>(max_runs: u64, mut found: impl FnMut(Layout)) -> u64 {
    let mut probe = Probe { runs_needed: 1, period: 1, ..Probe::default() };
    while probe.run < probe.runs_needed.min(max_runs) {
        // A type's own conversions may trust their input, as they could before they were probed.
        let _perhaps_refused =
            catch_unwind(AssertUnwindSafe(|| T::deserialize(&mut probe).is_ok()));
        found(std::mem::take(&mut probe.layout));
        probe = Probe { run: probe.run + 1, depth: 0, values: 0, period: 1, ..probe };
    }
    probe.hash.digest()
}

#[derive(Default)]
struct Probe {
    hash: Xxh3,
    run: u64,
    runs_needed: u64,
    /// This and the rest are of the present run.
    depth: u32,
    values: u32,
    /// The product of the numbers of variants of the enums around the present value.
    period: u64,
    /// Of the innermost list or variant, so far.
    layout: Layout,
}

type Names = &'static [&'static str];

impl Probe {
    fn note(&mut self, kind: &str, names: Names) -> Result<(), Error> {
        for word in [kind].iter().chain(names) {
            self.hash.update(word.as_bytes());
            self.hash.update(&[0]);
        }
        self.values += 1;
        if self.values > MAX_VALUES_PER_RUN || self.depth > MAX_DEPTH {
            return Err(Error::custom("too large to probe"));
        }
        Ok(())
    }

    fn nested<R>(&mut self, read: impl FnOnce(&mut Probe) -> R) -> R {
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Adds one item to the layout, which `wrap` makes from all that `read` finds.
    fn within<R>(
        &mut self,
        wrap: impl FnOnce(Layout) -> Item,
        read: impl FnOnce(&mut Probe) -> R,
    ) -> R {
        let outer = std::mem::take(&mut self.layout);
        let result = read(self);
        let inner = std::mem::replace(&mut self.layout, outer);
        self.layout.0.push(wrap(inner));
        result
    }

    /// How many items an option or a collection has here.
    fn items(&self) -> usize {
        (self.depth < FULL_DEPTH).into()
    }

    fn fields<'de, V: Visitor<'de>>(&mut self, left: usize, visitor: V) -> Result<V::Value, Error> {
        self.hash.update(&(left as u64).to_le_bytes());
        self.nested(|probe| visitor.visit_seq(Items { probe, left }))
    }
}

/// How bincode writes a leaf. A `char` is taken to be ASCII.
fn item_for(kind: &str) -> Option<Item> {
    let byte = Item::Number(Encoding::Fixed(1));
    Some(match kind {
        "unit" | "any" => return None,
        "bool" | "char" | "i8" | "u8" => byte,
        "f32" => Item::Number(Encoding::Fixed(4)),
        "f64" => Item::Number(Encoding::Fixed(8)),
        "text" | "bytes" => Item::List(Layout(vec![byte])),
        _ => Item::Number(Encoding::Varint),
    })
}

/// For the variant at `index`, whose fields are found, among `count`.
fn variant(index: usize, count: usize) -> impl FnOnce(Layout) -> Item {
    move |fields| {
        let mut variants = vec![Layout::default(); count];
        variants[index] = fields;
        Item::Variants(variants)
    }
}

macro_rules! leaves {
    ($($method:ident => $kind:literal, $visit:ident($($value:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.note($kind, &[])?;
            self.layout.0.extend(item_for($kind));
            visitor.$visit($($value)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Probe {
    type Error = Error;

    // Numbers are 1, which the `NonZero` types accept too.
    leaves! {
        deserialize_bool => "bool", visit_bool(false); deserialize_char => "char", visit_char('1');
        deserialize_f32 => "f32", visit_f32(1.0); deserialize_f64 => "f64", visit_f64(1.0);
        deserialize_i8 => "i8", visit_i8(1); deserialize_u8 => "u8", visit_u8(1);
        deserialize_i16 => "i16", visit_i16(1); deserialize_u16 => "u16", visit_u16(1);
        deserialize_i32 => "i32", visit_i32(1); deserialize_u32 => "u32", visit_u32(1);
        deserialize_i64 => "i64", visit_i64(1); deserialize_u64 => "u64", visit_u64(1);
        deserialize_i128 => "i128", visit_i128(1); deserialize_u128 => "u128", visit_u128(1);
        deserialize_str => "text", visit_str("1"); deserialize_string => "text", visit_str("1");
        deserialize_bytes => "bytes", visit_bytes(&[]);
        deserialize_byte_buf => "bytes", visit_bytes(&[]);
        deserialize_unit => "unit", visit_unit(); deserialize_any => "any", visit_unit();
        deserialize_identifier => "any", visit_unit();
        deserialize_ignored_any => "any", visit_unit();
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.note("option", &[])?;
        self.within(variant(1, 2), |probe| match probe.items() {
            0 => visitor.visit_none(),
            _ => probe.nested(|probe| visitor.visit_some(probe)),
        })
    }

    fn deserialize_unit_struct<V>(self, _: &str, visitor: V) -> Result<V::Value, Error>
    where
        V: Visitor<'de>,
    {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V>(self, _: &str, visitor: V) -> Result<V::Value, Error>
    where
        V: Visitor<'de>,
    {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.note("list", &[])?;
        self.within(Item::List, |probe| probe.fields(probe.items(), visitor))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.note("map", &[])?;
        let left = self.items();
        self.within(Item::List, |probe| {
            probe.nested(|probe| visitor.visit_map(Items { probe, left }))
        })
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.note("tuple", &[])?;
        self.fields(len, visitor)
    }

    fn deserialize_tuple_struct<V>(self, _: &str, len: usize, visitor: V) -> Result<V::Value, Error>
    where
        V: Visitor<'de>,
    {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V>(self, _: &str, fields: Names, visitor: V) -> Result<V::Value, Error>
    where
        V: Visitor<'de>,
    {
        self.note("struct", fields)?;
        self.fields(fields.len(), visitor)
    }

    fn deserialize_enum<V>(self, _: &str, variants: Names, visitor: V) -> Result<V::Value, Error>
    where
        V: Visitor<'de>,
    {
        self.note("enum", variants)?;
        let count = (variants.len() as u64).max(1);
        // The run's number is read as digits, one for each enum on the way in, so that every
        // nested variant has its turn.
        let outer = self.period;
        let index = (self.run / outer % count) as u32;
        self.period = (outer * count).min(MAX_RUNS);
        self.runs_needed = self.runs_needed.max(self.period);
        let value = self.within(variant(index as usize, count as usize), |probe| {
            probe.nested(|probe| visitor.visit_enum(Variant { probe, index }))
        });
        self.period = outer;
        value
    }
}

struct Items<'a> {
    probe: &'a mut Probe,
    left: usize,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<T>(&mut self, seed: T) -> Result<Option<T::Value>, Error>
    where
        T: DeserializeSeed<'de>,
    {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.probe).map(Some)
    }
}

impl<'de> MapAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_key_seed<K>(&mut self, seed: K) -> Result<Option<K::Value>, Error>
    where
        K: DeserializeSeed<'de>,
    {
        self.next_element_seed(seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        seed.deserialize(&mut *self.probe)
    }
}

struct Variant<'a> {
    probe: &'a mut Probe,
    index: u32,
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), Error> {
        Ok((seed.deserialize(self.index.into_deserializer())?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Error> {
        seed.deserialize(self.probe)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.probe.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Error> {
        self.probe.deserialize_struct("", fields, visitor)
    }
}

#[cfg(test)]
#[allow(dead_code, reason = "the types are only probed")]
mod tests {
    use std::collections::{BTreeMap, BTreeSet, HashMap};

    use serde::Deserialize;

    use super::*;

    #[derive(Deserialize)]
    enum Slot<T> {
        Empty,
        Ammo(u8),
        Item { label: String, inner: Option<T> },
    }

    #[derive(Deserialize)]
    enum Tree<T> {
        Pair(Box<Tree<T>>, Box<Tree<T>>),
        Many(Vec<Tree<T>>),
        Leaf(T),
    }

    #[test]
    fn a_change_of_any_field_changes_the_shape() {
        #[derive(Deserialize)]
        struct Xy {
            x: f32,
            y: f32,
        }
        #[derive(Deserialize)]
        struct Yx {
            y: f32,
            x: f32,
        }
        let shapes = [
            shape_of::<Xy>(),
            shape_of::<Yx>(),
            shape_of::<[u8; 2]>(),
            shape_of::<[u8; 3]>(),
            shape_of::<Slot<Slot<Slot<u8>>>>(),
            shape_of::<Slot<Slot<Slot<u16>>>>(),
            shape_of::<Tree<u8>>(),
            shape_of::<Tree<i8>>(),
            shape_of::<(String, HashMap<u8, Vec<Xy>>)>(),
            shape_of::<(String, HashMap<u8, Vec<Yx>>)>(),
        ];
        assert_eq!(BTreeSet::from(shapes).len(), shapes.len());
    }

    #[test]
    fn the_names_of_types_do_not_count() {
        #[derive(Deserialize)]
        struct Health(u8);
        assert_eq!(shape_of::<HashMap<u8, Health>>(), shape_of::<BTreeMap<u8, u8>>());
    }
}
