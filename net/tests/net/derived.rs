//! `#[derive(Interpolate, Quantised)]`.

use std::f32::consts::{PI, TAU};

use hindsight_net::testkit::Rig;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{Field, Interpolate, Quantised, Rule, Rules, Tick};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use serde::{Deserialize, Serialize};

use crate::walk::{Walk, config, seconds};

pub fn numbers<T: Quantised>(value: &T) -> Vec<i32> {
    // Not zero, so that a number that is left unwritten shows.
    let mut numbers = vec![-1; T::FIELDS.len()];
    value.to_fields(&mut numbers);
    numbers
}

pub fn received<T: Quantised>(value: &T) -> T {
    T::from_fields(&numbers(value))
}

/// Values read from the extreme numbers, and from random ones of every size.
pub fn made_up<T: Quantised>() -> impl Iterator<Item = T> {
    const SEED: u64 = 16;
    println!("seed {SEED}");
    let mut random = Pcg64::seed_from_u64(SEED);
    let count = T::FIELDS.len();
    let extremes = [0, 1, -1, i32::MIN, i32::MAX].map(|number| vec![number; count]);
    let others = (0..5000).map(move |_| {
        (0..count).map(|_| random.random::<i32>() >> random.random_range(0..32)).collect()
    });
    extremes.into_iter().chain(others).map(|numbers| T::from_fields(&numbers))
}

const fn by(steps: u16) -> Field {
    Field::changing_by(steps)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Interpolate, Quantised)]
struct Motion {
    #[net(step = 0.25, moved_by = velocity)]
    position: [f32; 2],
    #[net(step = 0.5, changes_by = 2)]
    velocity: [f32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Interpolate, Quantised)]
enum Gear {
    Neutral = 700,
    Low = -3,
    High = 0,
}

#[derive(Clone, Copy, Debug, PartialEq, Interpolate, Quantised)]
struct Angles {
    #[net(angle, bits = 2)]
    radians: f32,
    #[net(wraps_at = 360, bits = 3, moved_by = spin)]
    degrees: f64,
    #[net(step = 1)]
    spin: f32,
    #[net(wrapping)]
    whole: [i8; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Interpolate, Quantised)]
struct Flags(#[net(packed = 2)] Gear, i16, #[net(packed = 1)] bool, #[net(packed = 29)] u32);

#[test]
fn a_rate_is_sent_first_wherever_it_is_declared() {
    #[derive(Quantised)]
    struct Reversed(
        #[net(step = 0.5, changes_by = 2)] [f32; 2],
        #[net(step = 0.25, moved_by = 0)] [f32; 2],
    );
    assert_eq!(Motion::FIELDS, [by(2), by(2), by(16).moved_by(0, 2.0), by(16).moved_by(1, 2.0)]);
    assert_eq!(Reversed::FIELDS, Motion::FIELDS);
    let motion = Motion { position: [1.1, -2.0], velocity: [3.2, 4.0] };
    assert_eq!(numbers(&motion), [6, 8, 4, -8]);
    assert_eq!(received(&motion), Motion { position: [1.0, -2.0], velocity: [3.0, 4.0] });
}

#[test]
fn rates_can_be_chained_and_shared() {
    #[derive(Clone, Debug, PartialEq, Interpolate, Quantised)]
    struct Fall(#[net(moved_by = 1)] f32, #[net(moved_by = 2)] f32, f32, #[net(moved_by = 1)] f32);
    let moved_by = |rate| by(16).moved_by(rate, 1.0);
    assert_eq!(Fall::FIELDS, [by(16), moved_by(0), moved_by(1), moved_by(1)]);
    assert_eq!(Fall(10.0, 4.0, -8.0, 0.0).extrapolate(0.25), Fall(11.0, 2.0, -8.0, 1.0));
}

#[test]
fn nested_structs_keep_their_own_rates() {
    #[derive(Clone, Debug, PartialEq, Interpolate, Quantised)]
    struct Train(u8, [Motion; 2]);
    assert_eq!(Train::FIELDS[3..5], [by(16).moved_by(1, 2.0), by(16).moved_by(2, 2.0)]);
    assert_eq!(Train::FIELDS[7..], [by(16).moved_by(5, 2.0), by(16).moved_by(6, 2.0)]);
    let at = |x| Motion { position: [x, 0.0], velocity: [4.0, 0.0] };
    let train = Train(3, [at(1.0), at(5.0)]);
    assert_eq!(received(&train), train);
    assert_eq!(train.extrapolate(0.25), Train(3, [at(2.0), at(6.0)]));
    assert_eq!(train.interpolate(&Train(9, [at(3.0); 2]), 0.5), Train(3, [at(2.0), at(4.0)]));
}

#[test]
fn whole_numbers_are_exact_and_do_not_blend() {
    #[derive(Clone, Debug, PartialEq, Interpolate, Quantised)]
    struct Whole(bool, u8, i8, u16, i16, u32, i32, [u64; 2], [i64; 2], Tick, Gear);
    let low = Whole(
        false,
        0,
        -128,
        0,
        i16::MIN,
        0,
        i32::MIN,
        [0, 1 << 31],
        [i64::MIN, -1],
        Tick(0),
        Gear::Low,
    );
    let high = Whole(
        true,
        255,
        127,
        65535,
        i16::MAX,
        u32::MAX,
        i32::MAX,
        [u64::MAX; 2],
        [i64::MAX; 2],
        Tick(u32::MAX),
        Gear::High,
    );
    assert_eq!(received(&low), low);
    assert_eq!(received(&high), high);
    assert_eq!(low.interpolate(&high, 0.99), low);
}

#[test]
fn an_enum_is_sent_as_its_place_and_an_unknown_one_is_the_first() {
    assert_eq!(numbers(&[Gear::Neutral, Gear::Low, Gear::High]), [0, 1, 2]);
    assert_eq!(<[Gear; 2]>::from_fields(&[3, -1]), [Gear::Neutral; 2]);
}

#[test]
fn a_float_has_a_default_step_and_is_clamped_to_what_can_be_sent() {
    #[derive(Debug, PartialEq, Quantised)]
    struct Levels(f32, f64, #[net(step = Self::STEP, range = -1..=1)] f32);
    impl Levels {
        const STEP: f32 = 0.5;
    }
    assert_eq!(received(&Levels(1.2344, -0.0016, 7.0)), Levels(1.234, -0.002, 1.0));
    assert_eq!(numbers(&Levels(f32::NAN, 1e300, f32::NEG_INFINITY)), [0, i32::MAX, i32::MIN]);
}

#[test]
fn a_float_that_is_not_finite_is_refused_and_the_last_value_stays() {
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Quantised)]
    struct Train([Motion; 2], f64);

    let rules = Rules::new().state(Rule::<Train>::everyone().quantised());
    let mut rig = Rig::new(config(rules), Walk, 1);
    let entity = rig.server.spawn().unwrap();
    let motion = Motion { position: [1.0; 2], velocity: [2.0; 2] };
    let good = Train([motion; 2], 3.0);
    rig.server.set(entity, &good).unwrap();
    for bad in [f32::NAN, f32::INFINITY] {
        let broken = Motion { velocity: [0.0, bad], ..motion };
        for train in [Train([motion, broken], 0.0), Train([motion; 2], bad.into())] {
            let told = rig.server.set(entity, &train).unwrap_err().to_string();
            assert!(told.contains("Train") && told.contains("NaN"), "{told}");
        }
    }
    assert_eq!(rig.server.get(entity), Some(good));
}

#[test]
fn angles_wrap_on_the_wire() {
    let degrees = by(16).wrapping(3).moved_by(1, 1.0 / 45.0);
    let whole = by(4).wrapping(8);
    assert_eq!(Angles::FIELDS, [by(16).wrapping(2), by(16), degrees, whole, whole]);
    let angles = Angles { radians: -PI, degrees: 3.6e12 + 50.0, spin: 0.0, whole: [-1, 1] };
    assert_eq!(received(&angles), Angles { radians: PI, degrees: 45.0, ..angles });
    assert_eq!(received(&Angles { radians: TAU - 0.1, ..angles }).radians, 0.0);
}

#[test]
fn angles_blend_the_short_way_and_wrap_when_extrapolated() {
    let from = Angles { radians: TAU - 0.5, degrees: 10.0, spin: -80.0, whole: [120, -120] };
    let to = Angles { radians: 1.5, degrees: 330.0, spin: -80.0, whole: [-116, 116] };
    let between = Angles { radians: 0.5, degrees: 350.0, spin: -80.0, whole: [-126, 126] };
    assert_eq!(from.interpolate(&to, 0.5), between);
    assert_eq!(from.extrapolate(0.25), Angles { degrees: 350.0, ..from });
}

#[test]
fn packed_fields_share_the_last_number_and_cannot_overflow_into_each_other() {
    assert_eq!(numbers(&Flags(Gear::Low, -5, true, 9)), [-5, 1 << 30 | 1 << 29 | 9]);
    let too_large = Flags(Gear::High, 0, false, u32::MAX);
    assert_eq!(received(&too_large), Flags(Gear::High, 0, false, (1 << 29) - 1));
}

#[test]
fn any_numbers_give_finite_values_that_blend() {
    #[derive(Clone, Interpolate, Quantised)]
    struct All(Motion, Angles, Flags, #[net(step = 1e18)] f32, #[net(range = 0..=1)] f32);
    for (from, to) in made_up::<All>().zip(made_up::<All>().skip(1)) {
        for All(motion, angles, _, huge, share) in
            [from.interpolate(&to, 0.3), from.extrapolate(0.25), to]
        {
            let others = [angles.radians, angles.degrees as f32, angles.spin, huge];
            assert!(
                [&motion.position[..], &motion.velocity, &others]
                    .concat()
                    .iter()
                    .all(|it| it.is_finite())
            );
            assert!((0.0..=1.0).contains(&share));
        }
    }
}

#[test]
fn a_field_can_have_its_own_conversion_and_blend() {
    struct Halves;
    impl Halves {
        const FIELDS: &[Field] = &[by(64)];
        const STEP: f64 = 0.5;
        fn to_fields(value: &f32, fields: &mut [i32]) {
            fields[0] = (value * 2.0).floor() as i32;
        }
        fn from_fields(fields: &[i32]) -> f32 {
            fields[0] as f32 / 2.0
        }
    }
    fn latest(_: &f32, next: &f32, _: f32) -> f32 {
        *next
    }
    #[derive(Clone, Debug, PartialEq, Interpolate, Quantised)]
    struct Lift {
        #[net(with = Halves, blend_with = latest, moved_by = speed)]
        height: f32,
        #[net(step = 2, hold)]
        speed: f32,
    }
    assert_eq!(Lift::FIELDS, [by(16), by(64).moved_by(0, 4.0)]);
    let lift = Lift { height: 1.9, speed: 4.0 };
    assert_eq!(received(&lift), Lift { height: 1.5, ..lift });
    assert_eq!(
        lift.interpolate(&Lift { height: 9.0, speed: 0.0 }, 0.1),
        Lift { height: 9.0, ..lift }
    );
}

#[test]
fn a_struct_can_fix_its_order_and_refuse_to_blend_or_extrapolate() {
    mod engine {
        pub use hindsight_net as net;
    }
    #[derive(Clone, Debug, PartialEq, Interpolate, Quantised)]
    #[net(order(2, 0, 1), blend_if = Self::has_the_same_id, no_extrapolation, crate = engine::net)]
    struct Ball(#[net(step = 1, moved_by = 1)] f32, #[net(step = 1)] f32, u8);
    impl Ball {
        fn has_the_same_id(&self, next: &Ball) -> bool {
            self.2 == next.2
        }
    }
    let ball = Ball(1.0, 2.0, 3);
    assert_eq!(numbers(&ball), [3, 2, 1]);
    assert_eq!(ball.interpolate(&Ball(3.0, 2.0, 3), 0.5), Ball(2.0, 2.0, 3));
    assert_eq!(ball.interpolate(&Ball(3.0, 2.0, 4), 0.5), ball);
    assert_eq!(ball.extrapolate(0.25), ball);
}

#[test]
fn generic_empty_and_macro_made_structs_derive() {
    #[derive(Clone, Debug, PartialEq, Interpolate, Quantised)]
    struct Pair<T, V, const N: usize>([T; N], #[net(step = 0.5, moved_by = 2)] V, V)
    where
        T: Copy;
    #[derive(Clone, Debug, PartialEq, Interpolate, Quantised)]
    struct Marker;
    macro_rules! make {
        ($field:ident: $type:ty) => {
            #[derive(Clone, Debug, PartialEq, Interpolate, Quantised)]
            struct Made {
                #[net(step = 2)]
                $field: $type,
                r#type: Marker,
            }
        };
    }
    make!(numbers: f32);

    assert_eq!(numbers(&Pair([true, false], 1.0_f32, 4.0)), [1, 0, 4000, 2]);
    assert_eq!(Pair([7_u8], 1.0_f64, 4.0).extrapolate(0.25), Pair([7], 2.0, 4.0));
    assert_eq!(numbers(&Made { numbers: 6.0, r#type: Marker }), [3]);
}

#[test]
fn a_derived_component_arrives_rounded_over_a_bad_link() {
    const SEED: u64 = 3;
    println!("seed {SEED}");
    let rules = Rules::new().state(Rule::<Motion>::everyone().interpolated().quantised());
    let mut rig = Rig::new(config(rules), Walk, SEED);
    rig.join(Walk, LinkProfile::BAD);
    rig.settle();
    let entity = rig.players[0].client.entity().unwrap();
    for step in 0..=20 {
        let motion = Motion { position: [step as f32 * 0.61, -3.0], velocity: [6.1, 0.0] };
        rig.server.set(entity, &motion).unwrap();
        rig.run(seconds(0.1));
    }
    rig.run(seconds(2.0));
    let rounded = Motion { position: [12.25, -3.0], velocity: [6.0, 0.0] };
    assert_eq!(rig.players[0].client.interpolated(entity), Some(rounded));
}
