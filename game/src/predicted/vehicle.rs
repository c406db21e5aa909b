//! A vehicle on the network.

use hindsight_net::{Field, Interpolate, Located, Predicted, Quantised};

use crate::math::Vec3;
use crate::movement::{Handlebars, Vehicle};

const STEPS_PER_METRE: f32 = 1000.0;
const STEPS_PER_SPEED: f32 = 8.0;

impl Interpolate for Vehicle {
    fn interpolate(&self, next: &Vehicle, fraction: f32) -> Vehicle {
        let turn = f32::from(next.yaw.wrapping_sub(self.yaw) as i16) * fraction;
        Vehicle {
            position: self.position + (next.position - self.position) * fraction,
            yaw: self.yaw.wrapping_add_signed(turn as i16),
            ..*self
        }
    }

    /// As its driver's body is, so that the two stay together.
    fn extrapolate(&self, seconds: f32) -> Vehicle {
        Vehicle { position: self.position + self.velocity * seconds, ..*self }
    }
}

impl Located for Vehicle {
    fn position(&self) -> [f32; 3] {
        self.position.into()
    }
}

impl Predicted for Vehicle {
    type Input = Handlebars;
}

const fn position(axis: usize) -> Field {
    Field::changing_by(16).moved_by(axis, STEPS_PER_METRE / STEPS_PER_SPEED)
}

impl Quantised for Vehicle {
    const FIELDS: &[Field] = &[
        Field::changing_by(16),
        Field::changing_by(16),
        Field::changing_by(16),
        position(0),
        position(1),
        position(2),
        Field::changing_by(1024).wrapping(16),
        Field::changing_by(4),
    ];

    fn to_fields(&self, fields: &mut [i32]) {
        for axis in 0..3 {
            fields[axis] = (self.velocity[axis] * STEPS_PER_SPEED).round() as i32;
            fields[3 + axis] = (self.position[axis] * STEPS_PER_METRE).round() as i32;
        }
        fields[6] = self.yaw.into();
        let flags = [self.is_grounded, self.is_parked, self.ticks_empty > 0];
        fields[7] = flags.iter().fold(self.index.into(), |bits, &flag| bits << 1 | i32::from(flag));
    }

    fn from_fields(fields: &[i32]) -> Vehicle {
        Vehicle {
            velocity: Vec3::from_fn(|axis, _| fields[axis] as f32 / STEPS_PER_SPEED),
            position: Vec3::from_fn(|axis, _| fields[3 + axis] as f32 / STEPS_PER_METRE),
            yaw: fields[6] as u16,
            index: (fields[7] >> 3) as u8,
            is_grounded: fields[7] & 4 != 0,
            is_parked: fields[7] & 2 != 0,
            ticks_empty: (fields[7] & 1) as u16,
        }
    }
}
