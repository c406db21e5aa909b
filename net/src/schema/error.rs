//! What can be wrong with a description, or with the use of one.

/// Why a description was not taken, or a field could not be read or written. Nothing changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// A name is empty, too long, or holds a control character.
    #[error("{0:?} is no name: one takes from 1 to 64 bytes, with no control character")]
    BadName(String),
    /// A field's description contradicts itself, or another's.
    #[error("the field `{field}` {fault}")]
    #[non_exhaustive]
    BadField {
        /// Its name.
        field: String,
        /// What is wrong, in words.
        fault: &'static str,
    },
    /// A limit would be passed.
    #[error("`{name}` is over a limit: {limit}")]
    #[non_exhaustive]
    OverLimit {
        /// The schema.
        name: String,
        /// The limit, in words.
        limit: &'static str,
    },
    /// The rules already have a component, an RPC or a step event of this name.
    #[error("`{0}` has a rule already")]
    HasRule(&'static str),
    /// The schema has no such field, or the field is of another type or length.
    #[error("`{schema}` has no field `{field}` of that type and length")]
    #[non_exhaustive]
    NoField {
        /// The schema.
        schema: &'static str,
        /// The field that was asked for.
        field: String,
    },
    /// A value was given as more or fewer bytes than its fields take.
    #[error("a `{schema}` takes {expected} bytes, not {given}")]
    #[non_exhaustive]
    WrongSize {
        /// The schema.
        schema: &'static str,
        /// What its fields take.
        expected: usize,
        /// What was given.
        given: usize,
    },
}

impl SchemaError {
    pub(crate) fn over_limit(name: &str, limit: &'static str) -> SchemaError {
        SchemaError::OverLimit { name: name.to_owned(), limit }
    }
}
