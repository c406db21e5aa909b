use super::promises::{apart, hitbox, keeps_every_promise};
use crate::character::clips::Clips;
use crate::character::skeleton::Skeleton;
use crate::character::solve::Solver;
use crate::character::{Rig, Stance, gait_per_metre, reach};
use crate::math::Vec3;

#[test]
fn the_humanoid_keeps_every_promise() {
    keeps_every_promise(&Rig::humanoid());
}

#[test]
fn the_stated_reach_is_the_measured_one() {
    let measured = reach::measure(&Solver::new(Skeleton::humanoid(), Clips::default()));
    let stated = reach::HUMANOID;
    assert!(apart(&[measured], &[stated]) < 0.005, "{measured:?}");
    assert!((measured.radius - stated.radius).abs() < 0.005, "{measured:?}");
}

#[test]
fn a_pose_follows_the_root_and_the_yaw() {
    let facing_minus_x =
        Stance { root: Vec3::new(10.0, 2.0, 5.0), yaw: 90f32.to_radians(), ..Stance::default() };
    let rig = Rig::humanoid();
    let hand = hitbox(&rig, &facing_minus_x, "hand_l").middle() - facing_minus_x.root;
    assert!(hand.x < -0.3 && (1.0..1.5).contains(&hand.y), "{hand:?}");
    assert!(hitbox(&rig, &facing_minus_x, "foot_l").a.z > 5.0);
    assert!(!rig.pose(&facing_minus_x).spilled());
}

#[test]
fn a_runner_takes_about_three_steps_a_second() {
    for (speed, crouch) in [(3.0, 1.0), (6.0, 0.0), (9.0, 0.0)] {
        let steps = 2.0 * speed * gait_per_metre(speed, crouch);
        assert!((2.8..3.8).contains(&steps), "{steps} steps a second at {speed} m/s");
    }
}

/// Fails on a machine whose arithmetic differs, and after a change that moves the hitboxes, which
/// then also differ from those in older builds and recordings.
#[test]
fn the_humanoid_poses_the_same_bits_everywhere() {
    assert_eq!(Rig::humanoid().fingerprint(), 0x5c64_bb7c_e543_3ea0);
}
