//! Interpolates a dynamic value with the arithmetic that the derive macro's output uses.

use crate::Interpolate;
use crate::field_types::{Float, Quaternion, Vector, advance, blend_wrapped, lerp, nlerp, wrap};
use crate::schema::{Blend, Dynamic, FieldType, Number, PlacedField};

impl Interpolate for Dynamic {
    /// A value of another schema is not blended towards.
    fn interpolate(&self, next: &Dynamic, fraction: f32) -> Dynamic {
        let mut blended = self.clone();
        for field in self.schema().placed().iter().filter(|_| self.schema() == next.schema()) {
            match field.def.element {
                FieldType::F32 => blend::<f32>(&mut blended, next, field, fraction),
                FieldType::F64 => blend::<f64>(&mut blended, next, field, fraction),
                _ => {}
            }
        }
        blended
    }

    fn extrapolate(&self, seconds: f32) -> Dynamic {
        let mut moved = self.clone();
        for field in self.schema().placed() {
            match field.def.element {
                FieldType::F32 => move_on::<f32>(&mut moved, self, field, seconds),
                FieldType::F64 => move_on::<f64>(&mut moved, self, field, seconds),
                _ => {}
            }
        }
        moved
    }
}

fn blend<F>(value: &mut Dynamic, next: &Dynamic, field: &PlacedField, fraction: f32)
where
    F: Number + Vector<Float = F> + Float,
{
    if field.def.blend == Blend::Rotation {
        let rotation =
            |value: &Dynamic| Quaternion::<F>(std::array::from_fn(|at| value.element(field, at)));
        let Quaternion(blended) = nlerp(&rotation(value), &rotation(next), fraction);
        (0..4).for_each(|index| value.set_element(field, index, blended[index]));
        return;
    }
    for index in 0..field.def.count {
        let [from, to]: [F; 2] = [value.element(field, index), next.element(field, index)];
        let blended = match field.def.blend {
            Blend::Wrapping(period) => blend_wrapped(&from, &to, fraction, period),
            Blend::Linear => lerp(&from, &to, fraction),
            Blend::Hold | Blend::Rotation => from,
        };
        value.set_element(field, index, blended);
    }
}

fn move_on<F: Number + Vector>(
    value: &mut Dynamic,
    from: &Dynamic,
    field: &PlacedField,
    seconds: f32,
) {
    let Some(rate) = field.rate.map(|rate| &from.schema().placed()[rate]) else { return };
    for index in 0..field.def.count {
        let moved: F = advance(&from.element(field, index), &from.float(rate, index), seconds);
        match field.def.blend {
            Blend::Wrapping(period) => value.set_element(field, index, wrap(&moved, period)),
            _ => value.set_element(field, index, moved),
        }
    }
}
