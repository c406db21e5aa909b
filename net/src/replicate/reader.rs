//! Finding the rules that a type stands for, and reading their values as that type.

use std::any::{Any, TypeId, type_name};

use super::error::ReplicationError;
use super::row::{Codec, StateRow};
use super::table::Table;
use super::value::Value;
use crate::EntityId;
use crate::schema::{Dynamic, Schema};
use crate::wire::codec::Unsendable;

/// One rule, whose values are read as `T`s.
pub(crate) struct Reader<'a, T> {
    pub(super) rule: usize,
    pub(super) row: &'a StateRow,
    codec: &'a Codec<T>,
}

impl<T> Clone for Reader<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Reader<'_, T> {}

impl<T> Reader<'_, T> {
    /// The rule's type, if clients may predict it.
    pub fn predicted_type(self) -> Option<TypeId> {
        self.row.predicted.as_ref().map(|_| self.row.id)
    }

    #[inline]
    pub(super) fn decode(self, entity: EntityId, value: &Value) -> Option<T> {
        (self.codec.decode)(entity, value)
    }

    #[inline]
    pub(super) fn encode(self, value: &T) -> Result<Value, Unsendable> {
        (self.codec.encode)(value)
    }
}

impl Table {
    /// The rules whose type is `T`, or of which `T` is the [`Target`](crate::shots::Target). Only
    /// `Dynamic` has several. If there are `schemas`, it gives only the rules of those.
    #[inline]
    pub fn readers<'a, T: 'static>(
        &'a self,
        schemas: &[Schema],
    ) -> impl Iterator<Item = Reader<'a, T>> {
        self.states.iter().enumerate().filter_map(move |(rule, row)| {
            let codec = match TypeId::of::<T>() {
                id if id == row.id => &row.codec,
                id if id == row.target_id => &row.target_codec,
                _ => return None,
            };
            let is_meant = schemas.is_empty() || row.schema.is_some_and(|it| schemas.contains(&it));
            Some(Reader { rule, row, codec: codec.downcast_ref().filter(|_| is_meant)? })
        })
    }

    /// The [`readers`](Self::readers) that a rewind means: of dynamic rules, only the interpolated.
    #[inline]
    pub fn sampled_readers<'a, T: 'static>(
        &'a self,
        schemas: &[Schema],
    ) -> impl Iterator<Item = Reader<'a, T>> {
        self.readers(schemas).filter(|it| it.row.interpolated || it.row.schema.is_none())
    }

    #[inline]
    pub fn reader<T: 'static>(&self) -> Result<Reader<'_, T>, ReplicationError> {
        match self.readers(&[]).next() {
            Some(reader) if reader.row.schema.is_none() => Ok(reader),
            Some(_) => {
                self.mistakes.note(ReplicationError::NeedsSchema);
                Err(ReplicationError::NeedsSchema)
            }
            None => Err(ReplicationError::NoRule(type_name::<T>())),
        }
    }

    pub fn dynamic_reader(&self, schema: Schema) -> Result<Reader<'_, Dynamic>, ReplicationError> {
        self.readers(&[schema]).next().ok_or(ReplicationError::NoRule(schema.name()))
    }

    /// The rule of this very value, which for a `Dynamic` depends on its schema.
    #[inline]
    pub(super) fn reader_for<T: 'static>(
        &self,
        value: &T,
    ) -> Result<Reader<'_, T>, ReplicationError> {
        let Some(schema) = schema_of(value) else { return self.reader() };
        self.readers(&[schema]).next().ok_or(ReplicationError::NoRule(schema.name()))
    }

    /// Whether `T` has samples to draw between. For a caller that needs them, so a no is a mistake.
    #[inline]
    pub fn check_interpolated<T: 'static>(&self) -> bool {
        self.check_sampled::<T>(&[]).is_ok()
    }

    /// [`check_interpolated`](Self::check_interpolated), for each of the `schemas`, or for any rule
    /// of the type if there are none. The error is the name of what is at fault.
    #[inline]
    pub fn check_sampled<T: 'static>(&self, schemas: &[Schema]) -> Result<(), &'static str> {
        let check = |schemas: &[Schema], name| {
            if self.readers::<T>(schemas).any(|reader| reader.row.interpolated) {
                return Ok(());
            }
            self.mistakes.note(match self.readers::<T>(schemas).next() {
                Some(_) => ReplicationError::NotInterpolated(name),
                None => ReplicationError::NoRule(name),
            });
            Err(name)
        };
        match schemas {
            [] => check(&[], type_name::<T>()),
            _ => schemas.iter().try_for_each(|&schema| check(&[schema], schema.name())),
        }
    }
}

/// `None` unless `T` is `Dynamic`, which is known when this is compiled.
#[inline]
pub(super) fn schema_of<T: 'static>(value: &T) -> Option<Schema> {
    (value as &dyn Any).downcast_ref().map(Dynamic::schema)
}
