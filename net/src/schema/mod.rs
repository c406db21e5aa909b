//! Types that are described at run time, and their values.
//!
//! `field` holds the description of one field, and `described` checks and keeps a list of them as a
//! [`Schema`]. A [`Dynamic`] (`value`) is one value of a schema. It goes through serde exactly as
//! the Rust struct with those fields would (`serde_impls`), so the layers above treat the two
//! alike.

mod described;
mod error;
mod field;
mod number;
mod serde_impls;
mod value;

pub use described::Schema;
pub(crate) use described::{PlacedField, SCHEMA_MARK};
pub use error::SchemaError;
pub use field::{Blend, FieldDef, FieldType};
pub use number::FieldValue;
pub(crate) use number::{Number, with_number_type};
pub(crate) use serde_impls::{PlayerSchemas, expected, expecting};
pub use value::Dynamic;
