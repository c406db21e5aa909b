//! A checked list of fields with a name.

use std::fmt;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::{FieldDef, SchemaError};

const MAX_SCHEMAS: usize = 4096;
const MAX_FIELDS: usize = 128;
const MAX_NAME_BYTES: usize = 64;
pub(super) const MAX_BYTES: usize = 64 << 10;

/// What serde is told that a value's type is called begins with this, and ends with its schema's
/// name.
pub(crate) const SCHEMA_MARK: &str = "HindsightSchema ";

/// Every schema so far. They are never freed, because serde and our errors name types and fields by
/// `&'static str`. An equal description finds the one that is here.
static SCHEMAS: Mutex<Vec<Schema>> = Mutex::new(Vec::new());

/// A type that is described at run time: a name, and a list of fields or else any bytes.
///
/// It is a small handle. Equal descriptions give equal handles, and a process can have 4,096
/// different ones. A schema has at most 128 fields, of 64 KiB together.
#[derive(Clone, Copy)]
pub struct Schema(&'static Description);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Exact,
    Quantised,
    Bytes,
}

struct Description {
    marked_name: String,
    form: Form,
    fields: Vec<PlacedField>,
    field_names: Vec<&'static str>,
    wire_order: Vec<usize>,
}

pub(crate) struct PlacedField {
    pub def: FieldDef,
    /// Where it is in a value's bytes.
    pub bytes: Range<usize>,
    /// The index of the field that moves it.
    pub rate: Option<usize>,
}

impl Schema {
    /// A type with these fields, which is sent exactly.
    pub fn new(
        name: &str,
        fields: impl IntoIterator<Item = FieldDef>,
    ) -> Result<Schema, SchemaError> {
        Schema::find_or_add(name, Form::Exact, fields)
    }

    /// A type that, as a component, is sent as deltas of whole numbers, like one that derives
    /// [`Quantised`](crate::Quantised). As a state, an input, an RPC or an event it is still exact.
    pub fn quantised(
        name: &str,
        fields: impl IntoIterator<Item = FieldDef>,
    ) -> Result<Schema, SchemaError> {
        Schema::find_or_add(name, Form::Quantised, fields)
    }

    /// A type whose values are any bytes, like a `Vec<u8>`. They do not blend.
    pub fn bytes(name: &str) -> Result<Schema, SchemaError> {
        Schema::find_or_add(name, Form::Bytes, [])
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        &self.0.marked_name[SCHEMA_MARK.len().min(self.0.marked_name.len())..]
    }

    /// Its fields, each with its place in a value's [bytes](super::Dynamic::bytes).
    pub fn fields(self) -> impl ExactSizeIterator<Item = (&'static FieldDef, Range<usize>)> {
        self.0.fields.iter().map(|field| (&field.def, field.bytes.clone()))
    }

    /// The bytes that its fields take; `None` if it is of any [bytes](Self::bytes).
    pub fn size(self) -> Option<usize> {
        let end = self.0.fields.last().map_or(0, |field| field.bytes.end);
        (self.0.form != Form::Bytes).then_some(end)
    }

    /// The schema of a value that was made with none.
    pub(super) fn empty() -> Schema {
        static EMPTY: Description = Description {
            marked_name: String::new(),
            form: Form::Exact,
            fields: Vec::new(),
            field_names: Vec::new(),
            wire_order: Vec::new(),
        };
        Schema(&EMPTY)
    }

    pub(crate) fn is_quantised(self) -> bool {
        self.0.form == Form::Quantised
    }

    pub(crate) fn placed(self) -> &'static [PlacedField] {
        &self.0.fields
    }

    /// The indices of the fields as they are declared, but with each rate ahead of what it moves.
    pub(crate) fn wire_order(self) -> &'static [usize] {
        &self.0.wire_order
    }

    pub(super) fn marked_name(self) -> &'static str {
        &self.0.marked_name
    }

    pub(super) fn field_names(self) -> &'static [&'static str] {
        &self.0.field_names
    }

    fn find_or_add(
        name: &str,
        form: Form,
        fields: impl IntoIterator<Item = FieldDef>,
    ) -> Result<Schema, SchemaError> {
        check_name(name)?;
        let defs: Vec<FieldDef> = fields.into_iter().take(MAX_FIELDS + 1).collect();
        let fields = place(name, &defs)?;
        let wire_order = wire_order(&fields)?;

        let mut schemas = SCHEMAS.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |schema: &&Schema| {
            (schema.name(), schema.0.form) == (name, form)
                && schema.fields().map(|(def, _)| def).eq(&defs)
        };
        if let Some(&known) = schemas.iter().find(is_it) {
            return Ok(known);
        }
        if schemas.len() == MAX_SCHEMAS {
            return Err(SchemaError::over_limit(name, "a process can have 4,096 schemas"));
        }
        let field_names = defs.into_iter().map(|def| &*def.name.leak()).collect();
        let marked_name = format!("{SCHEMA_MARK}{name}");
        let description = Description { marked_name, form, fields, field_names, wire_order };
        let schema = Schema(Box::leak(Box::new(description)));
        schemas.push(schema);
        Ok(schema)
    }
}

impl PartialEq for Schema {
    #[inline]
    fn eq(&self, other: &Schema) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Schema {}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

fn check_name(name: &str) -> Result<(), SchemaError> {
    if (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control) {
        return Ok(());
    }
    Err(SchemaError::BadName(name.chars().take(2 * MAX_NAME_BYTES).collect()))
}

fn place(name: &str, defs: &[FieldDef]) -> Result<Vec<PlacedField>, SchemaError> {
    let mut placed = Vec::new();
    let mut end = 0usize;
    for (index, def) in defs.iter().enumerate() {
        check_name(&def.name)?;
        def.validate()?;
        if defs[..index].iter().any(|other| other.name == def.name) {
            return Err(def.fault("is declared twice"));
        }
        let start = end;
        end = start.saturating_add(def.count.saturating_mul(def.element.size()));
        if end > MAX_BYTES || index == MAX_FIELDS {
            return Err(SchemaError::over_limit(name, "a schema has 128 fields, of 64 KiB"));
        }
        let rate = def.moved_by.as_ref().map(|rate| find_rate(def, rate, defs)).transpose()?;
        placed.push(PlacedField { def: def.clone(), bytes: start..end, rate });
    }
    Ok(placed)
}

fn find_rate(moved: &FieldDef, rate: &str, defs: &[FieldDef]) -> Result<usize, SchemaError> {
    let fits = |def: &FieldDef| def.name == rate && def.is_vector() && def.count == moved.count;
    let index = defs.iter().position(fits).filter(|_| moved.is_vector());
    index.ok_or_else(|| moved.fault("must be moved by a field of as many floats, and no rotation"))
}

fn wire_order(fields: &[PlacedField]) -> Result<Vec<usize>, SchemaError> {
    let mut order = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let chain = std::iter::successors(Some(index), |&moved| fields[moved].rate);
        let mut chain: Vec<usize> = chain.take(fields.len() + 1).collect();
        if chain.len() > fields.len() {
            return Err(field.def.fault("is moved by itself, or by a field that it moves"));
        }
        chain.retain(|index| !order.contains(index));
        order.extend(chain.into_iter().rev());
    }
    Ok(order)
}
