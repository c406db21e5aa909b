//! What else a character's file holds, and how it is encoded, must not change the rig.

use nalgebra::UnitQuaternion;
use serde_json::{Value, json};

use super::files::{assert_alike, runner};
use super::mannequin::{Export, Mannequin};
use crate::math::Vec3;

/// The mannequin's joints are followed by its armature and its two meshes.
const ARMATURE: usize = 18;
const NODES: usize = 21;

fn items<'a>(file: &'a mut Export, array: &str) -> &'a mut Vec<Value> {
    file.json[array].as_array_mut().unwrap()
}

fn shift(indices: &mut Value) {
    match indices {
        Value::Array(indices) => indices.iter_mut().for_each(shift),
        index => *index = json!(index.as_u64().unwrap() + NODES as u64),
    }
}

/// Adds a copy of the character, 3 m to the side, whose clip comes first and takes no steps.
/// Returns the copy's root nodes.
fn add_bystander(file: &mut Export) -> Value {
    let mut nodes = items(file, "nodes").clone();
    for node in &mut nodes {
        node.get_mut("children").into_iter().for_each(shift);
        node.get_mut("skin").into_iter().for_each(|skin| *skin = json!(1));
    }
    nodes[ARMATURE]["matrix"][12] = json!(3);
    items(file, "nodes").extend(nodes);
    let mut skin = file.json["skins"][0].clone();
    shift(&mut skin["joints"]);
    items(file, "skins").push(skin);
    let mut clip = file.json["animations"][0].clone();
    clip["channels"].as_array_mut().unwrap().truncate(1);
    shift(&mut clip["channels"][0]["target"]["node"]);
    items(file, "animations").insert(0, clip);
    json!(Vec::from_iter(NODES + ARMATURE..2 * NODES))
}

#[test]
fn a_character_in_another_scene_is_left_out() {
    let expected = runner().load();
    let ours = json!({ "nodes": Vec::from_iter(ARMATURE..NODES) });
    let only_meshes = json!({ "nodes": Vec::from_iter(ARMATURE + 1..NODES) });
    let mut file = runner().export();
    let other = json!({ "nodes": add_bystander(&mut file) });
    for (scenes, default) in [
        (json!([ours, other]), json!(null)),
        (json!([other, ours]), json!(1)),
        (json!([{}, ours, other]), json!(0)),
        (json!([only_meshes, other]), json!(0)),
        (json!([ours]), json!(0)),
    ] {
        println!("scene {default} of {scenes}");
        file.json["scenes"] = scenes;
        file.json["scene"] = default;
        let rig = file.load().unwrap();
        assert_eq!(rig.fingerprint(), expected.fingerprint());
        assert_eq!(rig.skin().unwrap().indices(), expected.skin().unwrap().indices());
    }
}

#[test]
fn a_mesh_on_our_skeleton_is_left_out_if_it_is_hidden_or_in_another_scene() {
    let expected = runner().load();
    let hidden = json!({ "KHR_node_visibility": { "visible": false } });
    for (extensions, end_of_scene) in [(json!({}), NODES), (hidden, NODES + 1)] {
        let mut file = runner().export();
        items(&mut file, "nodes").push(json!({ "mesh": 1, "skin": 0, "extensions": extensions }));
        file.json["scenes"] = json!([
            { "nodes": Vec::from_iter(ARMATURE..end_of_scene) },
            { "nodes": [ARMATURE, NODES] },
        ]);
        assert_eq!(
            file.load().unwrap().skin().unwrap().indices(),
            expected.skin().unwrap().indices()
        );
    }
}

#[test]
fn a_rig_keeps_its_run_however_it_is_scaled_turned_and_moved() {
    let expected = runner().load();
    for scale in [0.01, 1.0, 100.0] {
        for turn in [Vec3::y() * 2.0, Vec3::new(0.9, -1.1, 0.4)] {
            for distance in [1e3, 1e6] {
                let armature = UnitQuaternion::from_scaled_axis(turn).to_homogeneous();
                let offset = Vec3::new(1.0, -0.7, 0.4) * distance;
                let armature = armature.prepend_scaling(scale).append_translation(&offset);
                let case = format!("{scale} times, turned {turn:?}, {distance} away");
                assert_alike(&Mannequin { armature, ..runner() }.load(), &expected, 0.015, &case);
            }
        }
    }
}

#[test]
fn a_root_joint_may_carry_the_scale_and_the_turn() {
    let armature = UnitQuaternion::from_scaled_axis(Vec3::new(0.9, -1.1, 0.4)).to_homogeneous();
    let armature = armature.prepend_scaling(100.0).append_translation(&Vec3::repeat(1e6));
    let mut file = Mannequin { armature, ..runner() }.export();
    items(&mut file, "skins").push(json!({ "joints": [ARMATURE] }));
    assert_alike(&file.load().unwrap(), &runner().load(), 0.015, "root joint");
}

#[test]
fn a_run_whose_thighs_stretch_is_kept_high_above_its_armature() {
    let load = |height: f32| {
        let mut file = runner().export();
        // A root joint, which the hips' clip lifts the body away from.
        items(&mut file, "nodes").push(json!({ "children": [0] }));
        file.json["nodes"][ARMATURE]["children"] = json!([NODES]);
        let left_knee = 9;
        file.add_track(left_knee, "translation", &[[0.0, -0.42, 0.0], [0.0, -0.43, 0.0]]);
        file.add_track(NODES, "translation", &[[0.0, height, 0.0]; 2]);
        file.load().unwrap()
    };
    assert_alike(&load(500.0), &load(0.0), 0.015, "lifted");
}

#[test]
fn a_clip_may_name_its_joints_by_pointer_and_animate_other_things() {
    let mut file = runner().export();
    let pointer = |pointer: String| json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    let channels = file.json["animations"][0]["channels"].as_array_mut().unwrap();
    for target in channels.iter_mut().map(|channel| &mut channel["target"]) {
        *target =
            pointer(format!("/nodes/{}/{}", target["node"], target["path"].as_str().unwrap()));
    }
    channels.push(json!({ "sampler": 1, "target": pointer("/materials/0/emissiveFactor".into()) }));
    assert_eq!(file.load().unwrap().fingerprint(), runner().load().fingerprint());
}

#[test]
fn a_quantised_mesh_gives_the_same_rig() {
    let mut file = runner().export();
    file.quantise(1.9);
    assert_alike(&file.load().unwrap(), &runner().load(), 0.005, "quantised");
}
