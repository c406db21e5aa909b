//! A vehicle on the network.

use hindsight_net::{Located, Predicted};

use crate::movement::{Handlebars, Vehicle};

impl Located for Vehicle {
    fn position(&self) -> [f32; 3] {
        self.position.into()
    }
}

impl Predicted for Vehicle {
    type Input = Handlebars;
}

#[cfg(test)]
mod tests {
    use hindsight_net::{Field, Interpolate, Quantised};

    use super::*;
    use crate::math::Vec3;

    #[test]
    fn its_hints_numbers_and_blend_are_those_that_recordings_verify_with() {
        let by = Field::changing_by;
        let position = [0, 1, 2].map(|axis| by(16).moved_by(axis, 125.0));
        assert_eq!(
            Vehicle::FIELDS,
            [&[by(16); 3][..], &position, &[by(1024).wrapping(16), by(4)]].concat()
        );

        let exact = Vehicle {
            index: 5,
            position: Vec3::new(1.0005, -2.7, 33.3),
            velocity: Vec3::new(4.3, -9.81, 0.06),
            yaw: 65000,
            is_grounded: true,
            is_parked: false,
            ticks_empty: 300,
        };
        let mut numbers = [0; 8];
        exact.to_fields(&mut numbers);
        assert_eq!(numbers, [34, -78, 0, 1000, -2700, 33300, 65000, 45]);
        let [position, velocity] = [Vec3::new(1.0, -2.7, 33.3), Vec3::new(4.25, -9.75, 0.0)];
        assert_eq!(
            Vehicle::from_fields(&numbers),
            Vehicle { position, velocity, ticks_empty: 1, ..exact }
        );

        let next = Vehicle::from_fields(&[1, 2, 3, 1250, -3000, 33500, 999, 2]);
        let position = Vec3::new(1.17515, -2.91, 33.44);
        assert_eq!(exact.interpolate(&next, 0.7), Vehicle { position, yaw: 538, ..exact });
        let position = Vec3::new(1.4305, -3.6810002, 33.306);
        assert_eq!(exact.extrapolate(0.1), Vehicle { position, ..exact });
    }
}
