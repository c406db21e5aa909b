//! A value whose type is a schema.

use std::fmt;

use smallvec::SmallVec;

use super::described::MAX_BYTES;
use super::{
    FieldType, FieldValue, Number, PlacedField, Schema, SchemaError, expected, with_number_type,
};
use crate::MoveFlags;

/// A value of a [`Schema`]: a component, an RPC, a step event, or a player's state or input.
///
/// One of up to 64 bytes needs no allocation. Floats compare as they do in a struct.
#[derive(Clone)]
pub struct Dynamic {
    schema: Schema,
    pub(super) bytes: SmallVec<[u8; 64]>,
}

impl Dynamic {
    /// The value whose fields are all zero, or that has no bytes.
    pub fn new(schema: Schema) -> Dynamic {
        Dynamic { schema, bytes: SmallVec::from_elem(0, schema.size().unwrap_or(0)) }
    }

    /// The inverse of [`bytes`](Self::bytes).
    pub fn from_bytes(schema: Schema, bytes: &[u8]) -> Result<Dynamic, SchemaError> {
        let given = bytes.len();
        match schema.size() {
            Some(expected) if expected != given => {
                Err(SchemaError::WrongSize { schema: schema.name(), expected, given })
            }
            None if given > MAX_BYTES => {
                Err(SchemaError::over_limit(schema.name(), "a value takes at most 64 KiB"))
            }
            _ => Ok(Dynamic { schema, bytes: SmallVec::from_slice(bytes) }),
        }
    }

    /// Its type.
    pub fn schema(&self) -> Schema {
        self.schema
    }

    /// Its fields in order, with no padding and in this machine's byte order, or else its own
    /// bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// [`bytes`](Self::bytes), to change in place. A `bool` is true unless it is 0.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// The field of this name, which must be a `T`.
    pub fn get<T: FieldValue>(&self, name: &str) -> Result<T, SchemaError> {
        let field = self.find::<T>(name)?;
        Ok(T::from_elements(|index| self.element(field, index)))
    }

    /// Writes the field of this name, which must be a `T`.
    pub fn set<T: FieldValue>(&mut self, name: &str, value: T) -> Result<(), SchemaError> {
        let field = self.find::<T>(name)?;
        for (index, &element) in value.elements().iter().enumerate() {
            self.set_element(field, index, element);
        }
        Ok(())
    }

    /// Whether the two are equal, but for floats that differ by `tolerance` at most. It suits
    /// [`Movement::agrees`](crate::Movement::agrees).
    pub fn is_close(&self, other: &Dynamic, tolerance: f64) -> bool {
        let is_close = |field: &PlacedField, index| match field.def.element {
            FieldType::F32 | FieldType::F64 => {
                let [ours, theirs] = [self, other].map(|value| value.float(field, index));
                ours == theirs || (ours - theirs).abs() <= tolerance
            }
            element => with_number_type!(element, T => {
                self.element::<T>(field, index) == other.element::<T>(field, index)
            }),
        };
        let is_field_close =
            |field: &PlacedField| (0..field.def.count).all(|index| is_close(field, index));
        self.schema == other.schema
            && match self.schema.size() {
                Some(_) => self.schema.placed().iter().all(is_field_close),
                None => self.bytes == other.bytes,
            }
    }

    #[inline]
    pub(crate) fn element<T: Number>(&self, field: &PlacedField, index: usize) -> T {
        T::read(&self.bytes[field.bytes.start + index * T::TYPE.size()..])
    }

    #[inline]
    pub(crate) fn set_element<T: Number>(&mut self, field: &PlacedField, index: usize, value: T) {
        let start = field.bytes.start + index * T::TYPE.size();
        value.write(&mut self.bytes[start..start + T::TYPE.size()]);
    }

    /// An element of a field of either kind of float.
    pub(crate) fn float(&self, field: &PlacedField, index: usize) -> f64 {
        match field.def.element {
            FieldType::F32 => self.element::<f32>(field, index).into(),
            _ => self.element(field, index),
        }
    }

    /// Gives `change` the first field of buttons, or empty ones if there is none.
    pub(crate) fn change_buttons(&mut self, change: &mut dyn FnMut(&mut MoveFlags)) {
        let field = self.schema.placed().iter().find(|it| it.def.element == FieldType::Buttons);
        let mut buttons = field.map_or(MoveFlags::empty(), |field| self.element(field, 0));
        change(&mut buttons);
        field.inspect(|field| self.set_element(field, 0, buttons));
    }

    fn find<T: FieldValue>(&self, name: &str) -> Result<&'static PlacedField, SchemaError> {
        let wanted = (name, T::Element::TYPE, T::COUNT);
        let mut fields = self.schema.placed().iter();
        let found = fields.find(|it| (&*it.def.name, it.def.element, it.def.count) == wanted);
        found.ok_or_else(|| SchemaError::NoField { schema: self.schema.name(), field: name.into() })
    }
}

/// A value with no fields. Where a client or a server needs a default state or input, it gets
/// [`new`](Self::new) of the schema in its rules.
impl Default for Dynamic {
    fn default() -> Dynamic {
        Dynamic::new(expected().unwrap_or_else(Schema::empty))
    }
}

impl PartialEq for Dynamic {
    fn eq(&self, other: &Dynamic) -> bool {
        self.is_close(other, 0.0)
    }
}

impl fmt::Debug for Dynamic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.schema.size().is_none() {
            return f.debug_tuple(self.schema.name()).field(&self.bytes()).finish();
        }
        let mut out = f.debug_struct(self.schema.name());
        for field in self.schema.placed() {
            with_number_type!(field.def.element, T => {
                let all: Vec<T> = (0..field.def.count).map(|at| self.element(field, at)).collect();
                match &all[..] {
                    [one] => out.field(&field.def.name, one),
                    _ => out.field(&field.def.name, &all),
                };
            });
        }
        out.finish()
    }
}
