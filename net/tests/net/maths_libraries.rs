//! The types of glam and nalgebra, alone and as fields. Both libraries must give the same bits.

use hindsight_net::{Interpolate, Quantised};

use crate::derived::{made_up, numbers, received};

/// `$rotation` makes a quaternion from x, y, z and w, and `$floats` does the reverse.
macro_rules! tests {
    ($point:ty, $vector:ty, $double:ty, $quaternion:ty, $rotation:expr, $floats:expr) => {
        use super::*;

        #[derive(Clone, Debug, PartialEq, Interpolate, Quantised)]
        struct Crate {
            #[net(step = 0.25, moved_by = velocity)]
            position: $point,
            #[net(step = 0.5)]
            velocity: $vector,
            #[net(step = 0.01)]
            rotation: $quaternion,
        }

        fn rotation(floats: [f32; 4]) -> $quaternion {
            $rotation(floats)
        }

        fn floats(rotation: $quaternion) -> [f32; 4] {
            $floats(rotation)
        }

        #[test]
        fn vectors_and_quaternions_are_fields() {
            let at = |x| Crate {
                position: [x, 2.0, 3.0].into(),
                velocity: [4.0, 0.0, 0.0].into(),
                rotation: rotation([0.0, 0.6, 0.0, 0.8]),
            };
            assert_eq!(numbers(&at(1.1)), [8, 0, 0, 4, 8, 12, 0, 60, 0, 80]);
            assert_eq!(received(&at(1.1)).position, at(1.0).position);
            assert_eq!(at(1.0).interpolate(&at(3.0), 0.25).position, at(1.5).position);
            assert_eq!(at(1.0).extrapolate(0.25), at(2.0));
        }

        #[test]
        fn a_vector_alone_has_both_traits() {
            let vector = <$double>::from([1.0004, -2.0]);
            assert_eq!(numbers(&vector), [1000, -2000]);
            let between = received(&vector).interpolate(&[2.0, 0.0].into(), 0.5);
            assert_eq!(between, <$double>::from([1.5, -1.0]));
        }

        #[test]
        fn a_quaternion_blends_the_short_way_to_fixed_bits() {
            let from = rotation([0.0, 0.0, 0.0, 1.0]);
            for to in [[0.5; 4], [-0.5; 4]] {
                let between = floats(from.interpolate(&rotation(to), 0.5));
                assert_eq!(between, [0.28867513, 0.28867513, 0.28867513, 0.8660254]);
            }
        }

        #[test]
        fn any_numbers_give_a_unit_quaternion() {
            assert_eq!(floats(Quantised::from_fields(&[0; 4])), [0.0, 0.0, 0.0, 1.0]);
            for (from, to) in made_up::<$quaternion>().zip(made_up::<Crate>()) {
                for each in [from, to.rotation, from.interpolate(&to.rotation, 0.5)] {
                    let squared: f32 = floats(each).iter().map(|float| float * float).sum();
                    assert!((squared - 1.0).abs() < 1e-6, "{each:?}");
                }
            }
        }
    };
}

#[cfg(feature = "glam")]
mod with_glam {
    use glam::{DVec2, Quat, Vec3, Vec3A};

    tests!(Vec3A, Vec3, DVec2, Quat, Quat::from_array, <[f32; 4]>::from);
}

#[cfg(feature = "nalgebra")]
mod with_nalgebra {
    use nalgebra::{Point3, Quaternion, UnitQuaternion, Vector2, Vector3};

    tests!(
        Point3<f32>,
        Vector3<f32>,
        Vector2<f64>,
        UnitQuaternion<f32>,
        |floats: [f32; 4]| UnitQuaternion::new_unchecked(Quaternion { coords: floats.into() }),
        |rotation: UnitQuaternion<f32>| rotation.as_ref().coords.into()
    );
}
