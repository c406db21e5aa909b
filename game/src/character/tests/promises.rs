//! What every rig must do, whatever it was made from.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::character::{Rig, Stance, first_hit};
use crate::math::{Bounded, Capsule, Ray, Vec3};

const SEED: u64 = 11;

pub fn keeps_every_promise(rig: &Rig) {
    stays_within_reach(rig);
    moves_without_jumps(rig);
    shows_its_head(rig);
    stands_and_crouches_to_height(rig);
    holds_the_gun_in_both_hands(rig);
    strides_along_its_velocity(rig);
    survives_storage(rig);
}

/// Random stances that favour the ends of each range.
pub fn stances(count: usize) -> impl Iterator<Item = Stance> {
    let mut random = Pcg32::seed_from_u64(SEED);
    (0..count).map(move |_| {
        let mut share = || random.random_range(-0.5..1.5f32).clamp(0.0, 1.0);
        let crouch = share();
        let sights = share();
        let airborne = share() * share();
        let speed = share();
        let (sin, cos) = libm::sincosf(random.random_range(0.0..TAU));
        Stance {
            root: Vec3::zeros(),
            velocity: Vec3::new(sin, 0.0, cos) * speed * 10.0,
            yaw: random.random_range(-PI..PI),
            pitch: random.random_range(-FRAC_PI_2..FRAC_PI_2),
            crouch,
            sights,
            airborne,
            gait: random.random_range(0.0..1.0),
        }
    })
}

pub fn hitbox(rig: &Rig, stance: &Stance, name: &str) -> Capsule {
    rig.pose(stance)[rig.bone_index(name).unwrap()]
}

/// The furthest that any end of a hitbox moves.
pub fn apart(one: &[Capsule], other: &[Capsule]) -> f32 {
    let ends = one.iter().zip(other).flat_map(|(one, other)| [one.a - other.a, one.b - other.b]);
    ends.map(|offset| offset.norm()).max_by(f32::total_cmp).unwrap()
}

fn stays_within_reach(rig: &Rig) {
    let reach = rig.reach();
    let wild = [f32::NAN, f32::INFINITY, -1e30, 7.5].map(|value| Stance {
        velocity: Vec3::repeat(value),
        pitch: value,
        crouch: value,
        sights: value,
        airborne: value,
        gait: value,
        ..Stance::default()
    });
    let mut least_room = f32::MAX;
    for stance in stances(4000).chain(wild) {
        for hitbox in rig.pose(&stance) {
            for end in [hitbox.a, hitbox.b] {
                let on_axis = Vec3::y() * end.y.clamp(reach.a.y, reach.b.y);
                let room = reach.radius - (end - on_axis).norm() - hitbox.radius;
                // With more than a millimetre to spare, the hitbox cannot have been clamped.
                assert!(room > 0.002, "seed {SEED}: {room} m to spare in {stance:?}");
                least_room = least_room.at_most(room);
            }
        }
    }
    assert!(least_room < 0.08, "the reach is {least_room} m too wide");
}

fn moves_without_jumps(rig: &Rig) {
    const STEP: f32 = 0.001;
    let nudges: [fn(&mut Stance); 8] = [
        |stance| stance.velocity.x += 5.0 * STEP,
        |stance| stance.velocity.z -= 5.0 * STEP,
        |stance| stance.yaw += STEP,
        |stance| stance.pitch += STEP,
        |stance| stance.crouch += STEP,
        |stance| stance.sights += STEP,
        |stance| stance.airborne += STEP,
        |stance| stance.gait = (stance.gait + STEP / 4.0).fract(),
    ];
    let wrapping = stances(100).map(|stance| Stance { gait: 1.0 - STEP / 8.0, ..stance });
    for stance in stances(800).chain(wrapping) {
        for (field, nudge) in nudges.iter().enumerate() {
            let mut next = stance;
            nudge(&mut next);
            let moved = apart(&rig.pose(&stance), &rig.pose(&next));
            assert!(moved < 0.012, "seed {SEED}: nudge {field} moves {stance:?} by {moved} m");
        }
    }
}

fn shows_its_head(rig: &Rig) {
    let head = rig.bone_index("head").unwrap();
    let mut shots = 0;
    let mut blocked = Vec::new();
    for stance in stances(1000) {
        let hitboxes = rig.pose(&stance);
        for quarter in 0..4 {
            let (sin, cos) = libm::sincosf(stance.yaw + quarter as f32 * FRAC_PI_2);
            let origin = Vec3::new(sin * 10.0, 1.65, cos * 10.0);
            let ray = Ray { origin, direction: (hitboxes[head].middle() - origin).normalize() };
            shots += 1;
            let (hit, _) = first_hit(&hitboxes, &ray.trace(20.0)).unwrap();
            if hit != head {
                blocked.push((rig.bones()[hit].name, quarter, stance.pitch, stance.crouch));
            }
        }
    }
    assert!(blocked.len() * 200 <= shots, "seed {SEED}: blocked, of {shots}: {blocked:.1?}");
}

fn stands_and_crouches_to_height(rig: &Rig) {
    for (crouch, height) in [(0.0, 1.8), (1.0, 1.25)] {
        let stance = Stance { crouch, ..Stance::default() };
        let head = hitbox(rig, &stance, "head");
        let top = head.a.y.at_least(head.b.y) + head.radius;
        assert!((top - height).abs() < 0.08, "{top} m tall at a crouch of {crouch}");
        let foot = hitbox(rig, &stance, "foot_l");
        let sole = foot.a.y.at_most(foot.b.y) - foot.radius;
        assert!(sole.abs() < 0.06, "the sole is at {sole} m at a crouch of {crouch}");
    }
}

fn holds_the_gun_in_both_hands(rig: &Rig) {
    for stance in stances(300) {
        let (origin, direction) = rig.weapon_pose(&stance);
        assert!((direction.y - libm::sinf(stance.pitch)).abs() < 1e-5);
        for hand in ["hand_l", "hand_r"] {
            let barrel = Capsule { a: origin, b: origin + direction * 0.5, radius: 0.0 };
            let gap = hitbox(rig, &stance, hand).shape().gap(&barrel.shape());
            assert!(gap < 0.06, "seed {SEED}: {hand} is {gap} m off the gun in {stance:?}");
        }
    }
}

fn strides_along_its_velocity(rig: &Rig) {
    for heading in [Vec3::x(), -Vec3::x(), Vec3::z(), -Vec3::z()] {
        let foot = |gait| {
            let stance = Stance { velocity: heading * 6.0, gait, ..Stance::default() };
            hitbox(rig, &stance, "foot_l").middle()
        };
        let step = foot(0.0) - foot(0.5);
        assert!(step.dot(&heading) > 0.35, "a step of {step:?} along {heading:?}");
    }
}

fn survives_storage(rig: &Rig) {
    let stored = serde_json::to_string(&rig.source()).unwrap();
    let copy = Rig::from_source(serde_json::from_str(&stored).unwrap()).unwrap();
    assert_eq!(copy.fingerprint(), rig.fingerprint());
    assert_eq!(copy.reach(), rig.reach());
    assert!(stances(100).all(|stance| copy.pose(&stance) == rig.pose(&stance)));
}
