//! The description of one field.

use super::SchemaError;

/// The type of a field, or of each element of one that is an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "most are named after Rust's types")]
pub enum FieldType {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    /// An [`EntityId`](crate::EntityId). An RPC waits until its client holds the entity.
    Entity,
    /// [`MoveFlags`](crate::MoveFlags). An input's first such field is the one that is
    /// [latched](crate::InputLatch::dynamic).
    Buttons,
}

impl FieldType {
    /// The bytes that one takes in a [`Dynamic`](super::Dynamic).
    pub const fn size(self) -> usize {
        match self {
            FieldType::Bool | FieldType::I8 | FieldType::U8 | FieldType::Buttons => 1,
            FieldType::I16 | FieldType::U16 => 2,
            FieldType::I32 | FieldType::U32 | FieldType::F32 => 4,
            FieldType::I64 | FieldType::U64 | FieldType::F64 | FieldType::Entity => 8,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, FieldType::F32 | FieldType::F64)
    }
}

/// How a field is drawn between two samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Blend {
    /// Floats blend in a straight line, and anything else keeps the earlier value.
    #[default]
    Linear,
    /// It keeps the earlier value.
    Hold,
    /// Floats with this period, such as 360 for degrees. They blend the short way, and come out
    /// between zero and the period. Quantised, a period has 65,536 steps.
    Wrapping(f64),
    /// Four floats that are a unit quaternion: x, y, z and w.
    Rotation,
}

/// One field of a [`Schema`](super::Schema). Start from [`FieldDef::new`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct FieldDef {
    /// Both ends must use the same, and a correction names the field by it.
    pub name: String,
    /// The type of each element.
    pub element: FieldType,
    /// How many elements it has: 1 unless it is an array.
    pub count: usize,
    /// How it is drawn between samples.
    pub blend: Blend,
    /// In a [quantised](super::Schema::quantised) schema, floats are rounded to a multiple of this:
    /// 0.001 if there is none.
    pub step: Option<f64>,
    /// The field that holds its units a second. It is extrapolated by that, and its deltas are
    /// smaller.
    pub moved_by: Option<String>,
}

impl FieldDef {
    /// A field of one element.
    pub fn new(name: impl Into<String>, element: FieldType) -> FieldDef {
        let name = name.into();
        FieldDef { name, element, count: 1, blend: Blend::Linear, step: None, moved_by: None }
    }

    /// Sets [`count`](#structfield.count).
    pub fn array(self, count: usize) -> FieldDef {
        FieldDef { count, ..self }
    }

    /// Sets [`blend`](#structfield.blend).
    pub fn blend(self, blend: Blend) -> FieldDef {
        FieldDef { blend, ..self }
    }

    /// Sets [`step`](#structfield.step).
    pub fn step(self, step: f64) -> FieldDef {
        FieldDef { step: Some(step), ..self }
    }

    /// Sets [`moved_by`](#structfield.moved_by).
    pub fn moved_by(self, rate: impl Into<String>) -> FieldDef {
        FieldDef { moved_by: Some(rate.into()), ..self }
    }

    /// Whether its floats are independent of each other, as a quaternion's are not.
    pub(super) fn is_vector(&self) -> bool {
        self.element.is_float() && self.blend != Blend::Rotation
    }

    pub(super) fn fault(&self, fault: &'static str) -> SchemaError {
        SchemaError::BadField { field: self.name.clone(), fault }
    }

    /// The checks that need no other field.
    pub(super) fn validate(&self) -> Result<(), SchemaError> {
        let needs_floats = self.step.is_some()
            || self.moved_by.is_some()
            || matches!(self.blend, Blend::Wrapping(_) | Blend::Rotation);
        let fault = match self.blend {
            _ if self.count == 0 => "has no elements",
            _ if needs_floats && !self.element.is_float() => {
                "must be of floats to have a step, a rate, a period or a rotation"
            }
            _ if self.step.is_some_and(|step| !(1e-18..=1e18).contains(&step)) => {
                "needs a step from 1e-18 to 1e18"
            }
            Blend::Wrapping(period) if !(1e-9..=1e18).contains(&period) => {
                "needs a period from 1e-9 to 1e18"
            }
            Blend::Wrapping(_) if self.step.is_some() => "wraps, so it cannot have a step",
            Blend::Rotation if self.count != 4 => "is a rotation, so it needs four floats",
            _ => return Ok(()),
        };
        Err(self.fault(fault))
    }
}
