//! Turns a dynamic value into the whole numbers that the derive macro would make of that struct.

use crate::field_types::{DEFAULT_STEP, Float, Floats, Quaternion, Scale, hash_of};
use crate::replicate::Quantiser;
use crate::schema::{Blend, Dynamic, FieldType, Number, PlacedField, Schema};
use crate::{Field, Quantised};

/// As many as the derive macro gives an angle.
const WRAPPING_BITS: u8 = 16;

/// Evaluates `$body` with `$T` as an integer type that holds an element which is no float.
macro_rules! with_integer_type {
    ($element:expr, $T:ident => $body:expr) => {
        with_integer_type!(@ $element, $T => $body; Bool: bool, I8: i8, U8 | Buttons: u8, I16: i16,
            U16: u16, I32: i32, U32 | F32: u32, I64: i64, U64 | F64 | Entity: u64)
    };
    (@ $element:expr, $T:ident => $body:expr; $($($name:ident)|+: $type:ty),*) => {
        match $element {
            $($(FieldType::$name)|+ => {
                type $T = $type;
                $body
            })*
        }
    };
}

pub(super) fn quantiser(schema: Schema) -> Quantiser {
    let placed = schema.placed();
    let mut fields: Vec<Field> = Vec::new();
    let mut starts = vec![0; placed.len()];
    for &at in schema.wire_order() {
        let field = &placed[at];
        starts[at] = fields.len();
        for index in 0..field.def.count {
            match (scale_of(field), field.rate) {
                (Some(scale), Some(rate)) => {
                    let rate_step = scale_of(&placed[rate]).map_or(0.0, Scale::step);
                    let steps_per_second = (rate_step / scale.step()) as f32;
                    fields.push(scale.field().moved_by(starts[rate] + index, steps_per_second));
                }
                (Some(scale), None) => fields.push(scale.field()),
                (None, _) => with_integer_type!(field.def.element, T => fields.extend(T::FIELDS)),
            }
        }
    }
    // Each field's scale and packed bits, which a schema never has, and then the order.
    let scales = placed.iter().flat_map(|field| [scale_of(field).map_or(0, Scale::hash), 0]);
    let words: Vec<u64> = scales.chain(schema.wire_order().iter().map(|&at| at as u64)).collect();
    Quantiser { fields: fields.into(), scale_hash: hash_of(&words), to_fields, from_fields }
}

/// `None` unless the field is of floats.
fn scale_of(field: &PlacedField) -> Option<Scale> {
    field.def.element.is_float().then(|| match field.def.blend {
        Blend::Wrapping(period) => Scale::wrapping::<f64>(period, WRAPPING_BITS),
        _ => Scale::new(field.def.step.unwrap_or(DEFAULT_STEP)),
    })
}

/// False if a float is a NaN or an infinity.
fn to_fields(value: &Dynamic, push: &mut dyn FnMut(&[i32])) -> bool {
    let mut numbers = [0; 2];
    for field in value.schema().wire_order().iter().map(|&at| &value.schema().placed()[at]) {
        let scale = scale_of(field);
        for index in 0..field.def.count {
            let count = match scale {
                Some(_) if !value.float(field, index).is_finite() => return false,
                Some(scale) => {
                    scale.write(&value.float(field, index), &mut numbers);
                    1
                }
                None => with_integer_type!(field.def.element, T => {
                    value.element::<T>(field, index).to_fields(&mut numbers);
                    T::FIELDS.len()
                }),
            };
            push(&numbers[..count]);
        }
    }
    true
}

fn from_fields(schema: Schema, mut numbers: &[i32]) -> Dynamic {
    let mut value = Dynamic::new(schema);
    for field in schema.wire_order().iter().map(|&at| &schema.placed()[at]) {
        let used = match (scale_of(field), field.def.element) {
            (Some(scale), FieldType::F32) => read_floats::<f32>(&mut value, field, scale, numbers),
            (Some(scale), _) => read_floats::<f64>(&mut value, field, scale, numbers),
            (None, element) => with_integer_type!(element, T => {
                let each = numbers.chunks(T::FIELDS.len()).take(field.def.count);
                for (index, numbers) in each.enumerate() {
                    value.set_element(field, index, T::from_fields(numbers));
                }
                field.def.count * T::FIELDS.len()
            }),
        };
        numbers = &numbers[used..];
    }
    value
}

/// Returns how many numbers it used.
fn read_floats<F>(value: &mut Dynamic, field: &PlacedField, scale: Scale, numbers: &[i32]) -> usize
where
    F: Number + Float + Floats,
{
    let rotation =
        (field.def.blend == Blend::Rotation).then(|| scale.read::<Quaternion<F>>(numbers));
    for index in 0..field.def.count {
        let float =
            rotation.as_ref().map_or_else(|| scale.read(&numbers[index..]), |it| it.0[index]);
        value.set_element(field, index, float);
    }
    field.def.count
}
