//! Takes a dynamic value through serde as the Rust struct with the same fields would go.
//!
//! So the two have the same bytes on the wire and the same shape in the handshake, and a correction
//! names their fields alike. `Deserialize` and `Default` take no argument, so the caller says which
//! schema it means with [`expecting`].

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde::ser::{self, SerializeStruct, SerializeTuple, Serializer};
use serde::{Deserialize, Serialize};

use super::{Dynamic, PlacedField, Schema, with_number_type};

thread_local! {
    static EXPECTED: Cell<Option<Schema>> = const { Cell::new(None) };
}

/// Runs `work`, during which a [`Dynamic`] is one of `schema`. With none, it only runs it.
#[inline]
pub(crate) fn expecting<R>(schema: Option<Schema>, work: impl FnOnce() -> R) -> R {
    let _restores = schema.map(|schema| Restore(EXPECTED.replace(Some(schema))));
    work()
}

pub(crate) fn expected() -> Option<Schema> {
    EXPECTED.get()
}

struct Restore(Option<Schema>);

impl Drop for Restore {
    fn drop(&mut self) {
        EXPECTED.set(self.0);
    }
}

/// The schemas of a player's state and input, where those are [`Dynamic`].
#[derive(Clone, Copy, Default)]
pub(crate) struct PlayerSchemas {
    pub state: Option<Schema>,
    pub input: Option<Schema>,
}

impl PlayerSchemas {
    /// The input that holds no keys.
    pub fn idle<I: Default>(self) -> I {
        expecting(self.input, I::default)
    }
}

impl Serialize for Dynamic {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if expected().is_some_and(|schema| schema != self.schema()) {
            return Err(ser::Error::custom("a value of another schema"));
        }
        // The name takes no bytes. A step event finds its kind by it.
        to.serialize_newtype_struct(self.schema().marked_name(), &Contents(self))
    }
}

struct Contents<'a>(&'a Dynamic);

impl Serialize for Contents<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let schema = self.0.schema();
        if schema.size().is_none() {
            return self.0.bytes().serialize(to);
        }
        let mut fields = to.serialize_struct(schema.name(), schema.placed().len())?;
        for field in schema.placed() {
            fields.serialize_field(&field.def.name, &FieldOf(self.0, field))?;
        }
        fields.end()
    }
}

/// One field of a value, to write from `&Dynamic` or to read into `&mut Dynamic`.
struct FieldOf<V>(V, &'static PlacedField);

impl Serialize for FieldOf<&Dynamic> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let FieldOf(value, field) = *self;
        with_number_type!(field.def.element, T => {
            if field.def.count == 1 {
                return value.element::<T>(field, 0).serialize(to);
            }
            let mut elements = to.serialize_tuple(field.def.count)?;
            for index in 0..field.def.count {
                elements.serialize_element(&value.element::<T>(field, index))?;
            }
            elements.end()
        })
    }
}

/// It works only inside this crate, which knows the schema from the rules.
impl<'de> Deserialize<'de> for Dynamic {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Dynamic, D::Error> {
        let schema = expected().ok_or_else(|| de::Error::custom("no schema is expected"))?;
        if schema.size().is_none() {
            let bytes = Vec::deserialize(from)?;
            return Dynamic::from_bytes(schema, &bytes).map_err(de::Error::custom);
        }
        from.deserialize_struct(schema.name(), schema.field_names(), Fields(schema))
    }
}

struct Fields(Schema);

impl<'de> Visitor<'de> for Fields {
    type Value = Dynamic;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Dynamic, A::Error> {
        let mut value = Dynamic::new(self.0);
        for (index, field) in self.0.placed().iter().enumerate() {
            let read = fields.next_element_seed(FieldOf(&mut value, field))?;
            read.ok_or_else(|| de::Error::invalid_length(index, &self))?;
        }
        Ok(value)
    }
}

impl<'de> DeserializeSeed<'de> for FieldOf<&mut Dynamic> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let field = self.1;
        if field.def.count > 1 {
            return from.deserialize_tuple(field.def.count, self);
        }
        with_number_type!(field.def.element, T => self.0.set_element(field, 0, T::deserialize(from)?));
        Ok(())
    }
}

impl<'de> Visitor<'de> for FieldOf<&mut Dynamic> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.1.def.name)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        let field = self.1;
        with_number_type!(field.def.element, T => {
            for index in 0..field.def.count {
                let element = elements.next_element::<T>()?;
                let element = element.ok_or_else(|| de::Error::invalid_length(index, &self))?;
                self.0.set_element(field, index, element);
            }
        });
        Ok(())
    }
}
