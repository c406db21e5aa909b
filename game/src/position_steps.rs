//! How the position of a vehicle or a grenade is quantised.

use hindsight_net::Field;

use crate::math::Vec3;

/// As `#[net(step = ...)]`, but worked out in `f32` where that uses `f64`. The two round some
/// positions to different steps, and recordings verify only with this one.
pub struct PositionSteps<const PER_METRE: u16>;

impl<const PER_METRE: u16> PositionSteps<PER_METRE> {
    pub const FIELDS: &[Field] = &[Field::changing_by(16); 3];
    pub const STEP: f64 = 1.0 / PER_METRE as f64;

    pub fn to_fields(position: &Vec3, fields: &mut [i32]) {
        for axis in 0..3 {
            fields[axis] = libm::roundf(position[axis] * f32::from(PER_METRE)) as i32;
        }
    }

    pub fn from_fields(fields: &[i32]) -> Vec3 {
        Vec3::from_fn(|axis, _| fields[axis] as f32 / f32::from(PER_METRE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_just_under_half_a_step_rounds_up_as_in_recordings() {
        let mut fields = [0; 3];
        PositionSteps::<1000>::to_fields(&Vec3::new(300.0005, 0.0, -1.0), &mut fields);
        assert_eq!(fields, [300_001, 0, -1000]);
    }
}
