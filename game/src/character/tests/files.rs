//! One character, exported in many ways, must always give the same rig.

use std::f32::consts::{FRAC_PI_2, PI};
use std::path::PathBuf;

use nalgebra::{Matrix4, UnitQuaternion};
use serde_json::json;

use super::mannequin::{FOREARM_RADIUS, Mannequin, NAMELESS, Run, SWING, THIGH_RADIUS};
use super::promises::{apart, hitbox, keeps_every_promise, stances};
use crate::character::{Rig, Stance};
use crate::math::Vec3;

const RUN: Run = Run { interpolation: "LINEAR", strides: 1, phase: 0.0, metres_travelled: 0.0 };

pub fn runner() -> Mannequin {
    Mannequin { run: Some(RUN), ..Mannequin::default() }
}

#[track_caller]
pub fn assert_alike(one: &Rig, other: &Rig, metres: f32, case: &str) {
    for stance in stances(60) {
        let distance = apart(&one.pose(&stance), &other.pose(&stance));
        assert!(distance < metres, "{case}: {distance} m apart in {stance:?}");
    }
    for (one, other) in one.bones().iter().zip(other.bones()) {
        assert!((one.radius - other.radius).abs() < metres, "{case}: {one:?} and {other:?}");
    }
}

/// Nine tenths of the skin lie within 4 cm of the hitboxes, and it faces outwards.
fn assert_skin_fits(rig: &Rig) {
    let mut positions = Vec::new();
    let mut normals = Vec::new();
    for stance in stances(4) {
        let stance = Stance { root: Vec3::new(30.0, 2.0, -7.0), ..stance };
        rig.deform(&stance, &mut positions, &mut normals);
        let hitboxes = rig.pose(&stance);
        let mut whole = 0.0;
        let mut near = 0.0;
        let mut agreeing = 0.0;
        let mut volume = 0.0;
        for corners in rig.skin().unwrap().indices().as_chunks::<3>().0 {
            let [a, b, c] = corners.map(|corner| positions[corner as usize]);
            let facing = (b - a).cross(&(c - a));
            let point = (a + b + c) / 3.0;
            let close = hitboxes.iter().any(|hitbox| hitbox.distance_to(point) < 0.04);
            whole += facing.norm();
            near += f32::from(close) * facing.norm();
            agreeing += facing.dot(&normals[corners[0] as usize]);
            volume += facing.dot(&(a - stance.root));
        }
        assert!(near > 0.9 * whole, "{} of the skin is near a hitbox", near / whole);
        assert!(agreeing > 0.7 * whole && volume > 0.0, "the skin is inside out");
    }
}

#[test]
fn capsules_fit_the_skin_with_clips_or_without() {
    for rig in [Mannequin::default().load(), runner().load()] {
        keeps_every_promise(&rig);
        assert_skin_fits(&rig);
        let radius = |name| rig.bones()[rig.bone_index(name).unwrap()].radius;
        assert!((radius("thigh_l") - THIGH_RADIUS).abs() < 0.01);
        assert!((radius("forearm_r") - FOREARM_RADIUS).abs() < 0.01);
        assert!((radius("head") - 0.1).abs() < 0.01);
        assert_eq!(rig.skin().unwrap().colours()[0], [255, 0, 128]);
    }
}

#[test]
fn the_usual_names_are_recognised() {
    let expected = Mannequin::default().load().fingerprint();
    for names in [
        "pelvis,spine_01,neck_01,head,clavicle_%,upperarm_%,lowerarm_%,hand_%,thigh_%,calf_%,\
         foot_%,l,r",
        "DEF-spine,DEF-spine.001,DEF-spine.004,DEF-spine.006,DEF-shoulder.%,DEF-upper_arm.%,\
         DEF-forearm.%,DEF-hand.%,DEF-thigh.%,DEF-shin.%,DEF-foot.%,L,R",
        "J_Bip_C_Hips,J_Bip_C_Spine,J_Bip_C_Neck,J_Bip_C_Head,J_Bip_%_Shoulder,J_Bip_%_UpperArm,\
         J_Bip_%_LowerArm,J_Bip_%_Hand,J_Bip_%_UpperLeg,J_Bip_%_LowerLeg,J_Bip_%_Foot,L,R",
        "Bip01 Pelvis,Bip01 Spine,Bip01 Neck,Bip01 Head,Bip01 % Clavicle,Bip01 % UpperArm,\
         Bip01 % Forearm,Bip01 % Hand,Bip01 % Thigh,Bip01 % Calf,Bip01 % Foot,L,R",
        "hip,abdomen,neckLower,head,%Collar,%ShldrBend,%ForearmBend,%Hand,%ThighBend,%Shin,%Foot,l,r",
        "pelvis,spine1,neck,head,%_collar,%_shoulder,%_elbow,%_wrist,%_hip,%_knee,%_ankle,left,right",
        "HIPS,SPINE,NECK,HEAD,%SHOULDER,%ARM,%FOREARM,%HAND,%UPLEG,%LEG,%FOOT,LEFT,RIGHT",
        "Hips_01,Spine_02,Neck_05,Head_06,%Clav_jnt,%Arm_jnt,%Elbow_jnt,%Hand_jnt,%Leg_jnt,\
         %Knee_jnt,%Foot_jnt,Lf_,Rt_",
    ] {
        let rig = Mannequin { names, ..Mannequin::default() }.load();
        assert_eq!(rig.fingerprint(), expected, "{names}");
        assert!(rig.fitting().unwrap().notes.is_empty(), "{names}");
    }
}

#[test]
fn a_skeleton_with_no_useful_names_is_recognised_by_its_shape() {
    let expected = Mannequin::default().load();
    let numbered =
        "torso_1,torso_2,neck_1,neck_2,c_%,arm_%_1,arm_%_2,arm_%_3,leg_%_1,leg_%_2,leg_%_3,L,R";
    for (names, turn) in [(NAMELESS, 0.0), (NAMELESS, PI), (numbered, FRAC_PI_2)] {
        let modelled = UnitQuaternion::from_scaled_axis(Vec3::y() * turn);
        let rig = Mannequin { names, modelled, twist_joints: true, ..Mannequin::default() }.load();
        assert_alike(&rig, &expected, 0.01, names);
        assert!(rig.fitting().unwrap().notes[0].contains("shape"));
        assert!(rig.fitting().unwrap().joints.iter().any(|(bone, joint)| {
            *bone == "hand_l" && ["#7", "arm_L_3"].contains(&joint.as_str())
        }));
    }
}

#[test]
fn units_axes_and_the_armature_make_no_difference() {
    let about = |axis: Vec3, radians: f32| UnitQuaternion::from_scaled_axis(axis * radians);
    let z_up = about(Vec3::x(), FRAC_PI_2);
    let askew = about(Vec3::new(0.6, 0.0, 0.8), 0.7).to_homogeneous();
    let mirror = Matrix4::new_nonuniform_scaling(&Vec3::new(-1.0, 1.0, 1.0));
    let expected = runner().load();
    for (case, mannequin) in [
        ("centimetres", Mannequin { units: 100.0, ..runner() }),
        ("tiny", Mannequin { units: 0.001, ..runner() }),
        ("Z up", Mannequin { modelled: z_up, ..runner() }),
        ("facing -Z", Mannequin { modelled: about(Vec3::y(), PI), ..runner() }),
        ("facing anywhere", Mannequin { modelled: about(Vec3::y(), 0.6), ..runner() }),
        ("askew", Mannequin { armature: askew.append_translation(&Vec3::repeat(9.0)), ..runner() }),
        ("mirrored", Mannequin { armature: mirror, ..runner() }),
        ("saved in mid-fall", Mannequin { saved_tilt: 0.9, ..runner() }),
        ("flat hierarchy", Mannequin { flat: true, ..runner() }),
        ("twist joints", Mannequin { twist_joints: true, ..runner() }),
        ("as from FBX", {
            let armature = z_up.inverse().to_homogeneous().prepend_scaling(0.01);
            Mannequin { units: 100.0, modelled: z_up, armature, ..runner() }
        }),
    ] {
        let rig = mannequin.load();
        assert_alike(&rig, &expected, 0.015, case);
        assert_skin_fits(&rig);
    }
}

#[test]
fn an_a_pose_gives_the_same_rig_as_a_t_pose() {
    let rig = Mannequin { droop: 0.8, ..Mannequin::default() }.load();
    assert_alike(&rig, &Mannequin::default().load(), 0.015, "A pose");
}

#[test]
fn a_run_clip_plays_on_the_spot_and_in_step_with_the_gait() {
    let expected = runner().load();
    let ankle = |gait| {
        let stance = Stance { velocity: -Vec3::z() * 6.0, gait, ..Stance::default() };
        hitbox(&expected, &stance, "shin_l").b.z
    };
    let step = 2.0 * 0.8 * libm::sinf(SWING);
    assert!((ankle(0.5) - ankle(0.0) - step).abs() < 0.04, "{} to {}", ankle(0.5), ankle(0.0));

    for (case, run) in [
        ("root motion", Run { metres_travelled: 4.0, ..RUN }),
        ("three strides, late", Run { strides: 3, phase: 0.7, ..RUN }),
        ("steps", Run { interpolation: "STEP", ..RUN }),
        ("splines", Run { interpolation: "CUBICSPLINE", ..RUN }),
    ] {
        assert_alike(&Mannequin { run: Some(run), ..runner() }.load(), &expected, 0.03, case);
    }
}

#[test]
fn idle_crouch_and_jump_clips_each_drive_their_own_stance() {
    let still = Stance::default();
    let stances = [
        ("Idle", still),
        ("Crouch_Idle", Stance { crouch: 1.0, ..still }),
        ("Jump_Loop", Stance { airborne: 1.0, ..still }),
    ];
    let procedural = Mannequin::default().load();
    for (name, _) in stances {
        let mut file = runner().export();
        file.json["animations"][0]["name"] = json!(name);
        let rig = file.load().unwrap();
        for (played_in, stance) in stances {
            let moved = apart(&rig.pose(&stance), &procedural.pose(&stance));
            assert_eq!(moved > 0.05, name == played_in, "{name} moves {played_in} by {moved} m");
        }
    }
}

#[test]
fn props_are_drawn_unless_held_and_never_swell_a_hitbox() {
    let bare = Mannequin::default().load();
    for (joint, drawn) in [(1, true), (7, false)] {
        let mut file = Mannequin::default().export();
        let nodes = file.json["nodes"].as_array_mut().unwrap();
        let prop = nodes.len();
        nodes.push(json!({ "mesh": 0, "scale": [0.1, 0.1, 0.1], "translation": [0, 0, -0.3] }));
        nodes[joint]["children"].as_array_mut().unwrap().push(json!(prop));
        let rig = file.load().unwrap();
        assert_alike(&rig, &bare, 0.005, "prop");
        assert_eq!(
            rig.skin().unwrap().indices().len() > bare.skin().unwrap().indices().len(),
            drawn
        );
    }
}

#[test]
fn a_mapping_chooses_clips_and_turns_them_off() {
    let with_clip = runner().load().fingerprint();
    let without = Mannequin::default().load().fingerprint();
    assert_ne!(with_clip, without);
    let mut file = runner().export();
    assert_eq!(file.load_with("[clips]\nrun = false").unwrap().fingerprint(), without);
    file.json["animations"][0]["name"] = json!("Take 001");
    assert!(
        file.load_with("").unwrap().fitting().unwrap().notes[0].contains("none of its 1 clips")
    );
    for mapping in ["[clips]\nrun = 'Take 001'", "\u{feff}[clips]\r\nrun = '#0'\r\n"] {
        assert_eq!(file.load_with(mapping).unwrap().fingerprint(), with_clip);
    }
}

#[test]
fn the_advice_for_unknown_joints_is_a_mapping_to_fill_in() {
    let names = "Hips,Spine,Neck,Head,%Shoulder,%Arm,%ForeArm,%Mitt,%UpLeg,%Leg,%Foot,Left,Right";
    let mut file = Mannequin { names, flat: true, ..Mannequin::default() }.export();
    file.json["nodes"][7]["name"] = json!("Paw");
    // With a hand out of its chain, the shape would take the collar bone for an upper arm.
    file.json["nodes"][6]["children"] = json!([]);
    file.json["nodes"][18]["children"].as_array_mut().unwrap().push(json!(7));
    let advice = file.load().err().unwrap().to_string();
    assert!(advice.contains("no joint for hand_l, hand_r") && advice.contains("hero.rig.toml"));

    let template = &advice[advice.find("[joints]").unwrap()..];
    let filled = template.replace("hand_l = \"\"", "hand_l = 'paw'").replace("\"\"", "'RightMitt'");
    assert_alike(&file.load_with(&filled).unwrap(), &Mannequin::default().load(), 0.015, "mapped");
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn the_sample_rigs_keep_every_promise() {
    let folder = PathBuf::from(std::env::var_os("HINDSIGHT_SAMPLES").unwrap()).join("rigs");
    for (name, clips) in [
        ("AnimationLibrary_Godot_Standard.gltf", 6),
        ("mannequiny-0.3.0.glb", 4),
        ("CesiumMan.glb", 0),
    ] {
        println!("{name}");
        let rig = Rig::load(&folder.join(name)).unwrap();
        let played = rig.fitting().unwrap().clips.iter().filter(|(_, clip)| clip.is_some());
        assert_eq!(played.count(), clips);
        keeps_every_promise(&rig);
        assert_skin_fits(&rig);
    }
}
