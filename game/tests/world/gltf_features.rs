//! What the glTF specification and its extensions allow, beyond what most exporters write.

use base64::Engine;
use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use serde_json::{Value, json};

use crate::files::{open, plan_area};
use crate::gltf_files::{buffer, document, glb, load, with};
use crate::test_levels::*;

const BYTE: u32 = 5120;
const UNSIGNED_BYTE: u32 = 5121;
const SHORT: u32 = 5122;
pub const UNSIGNED_SHORT: u32 = 5123;
pub const FLOAT: u32 = 5126;

/// Adds an item to one of the document's arrays, and returns its index.
fn push(document: &mut Value, array: &str, item: Value) -> usize {
    let items = document.as_object_mut().unwrap().entry(array).or_insert(json!([]));
    let items = items.as_array_mut().unwrap();
    items.push(item);
    items.len() - 1
}

/// Adds an accessor with a buffer of its own, and each element padded to four bytes.
pub fn accessor<const N: usize>(
    document: &mut Value,
    component: u32,
    elements: &[[f32; N]],
) -> usize {
    let mut bytes = Vec::new();
    for element in elements {
        for &number in element {
            match component {
                FLOAT => bytes.extend(number.to_le_bytes()),
                BYTE | UNSIGNED_BYTE => bytes.push(number as i32 as u8),
                _ => bytes.extend((number as i32 as u16).to_le_bytes()),
            }
        }
        bytes.resize(bytes.len().next_multiple_of(4), 0);
    }
    let uri = format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
    let buffer = push(document, "buffers", json!({ "byteLength": bytes.len(), "uri": uri }));
    let stride = bytes.len() / elements.len();
    let view = json!({ "buffer": buffer, "byteLength": bytes.len(), "byteStride": stride });
    let accessor = json!({
        "bufferView": push(document, "bufferViews", view),
        "componentType": component,
        "count": elements.len(),
        "type": if N == 16 { "MAT4".into() } else { format!("VEC{N}") },
        "min": [0, 0, 0],
        "max": [0, 0, 0],
    });
    push(document, "accessors", accessor)
}

fn corners(level: &Level) -> Vec<Vec3> {
    level.surfaces().iter().flat_map(|surface| surface.triangles.concat()).collect()
}

/// The level is the plain floor, with each corner moved by `expected`.
#[track_caller]
fn assert_floor(document: &Value, expected: impl Fn(Vec3) -> Vec3) {
    let found = corners(&load(document).unwrap());
    let plain = corners(&load(&self::document()).unwrap());
    assert_eq!(found.len(), plain.len());
    for (found, plain) in found.into_iter().zip(plain) {
        assert!((found - expected(plain)).norm() < 1e-3, "{found:?} for {plain:?}");
    }
}

#[test]
fn the_reported_files_load_as_their_floors() {
    let read = |text: &str| open(&[("map.gltf", text.as_bytes())], 1.0).unwrap();
    let control = read(include_str!("gltf/control.gltf"));
    for text in [
        include_str!("gltf/animation-pointer.gltf"),
        include_str!("gltf/custom-attribute.gltf"),
        include_str!("gltf/empty-scene.gltf"),
    ] {
        assert_eq!(read(text).source(), control.source());
    }
    let floors = [0.0, 20.0, 40.0]
        .into_iter()
        .flat_map(|x| corners(&control).into_iter().map(move |corner| corner + v(x, 0.0, 0.0)));
    assert_eq!(corners(&read(include_str!("gltf/instancing.gltf"))), Vec::from_iter(floors));
}

#[test]
fn what_a_level_does_not_use_makes_no_difference() {
    type Addition = fn(&mut Value);
    let additions: [(&str, Addition); 12] = [
        ("extras of any type", |file| {
            file["extras"] = json!("made by hand");
            file["nodes"][1]["extras"] = json!([1, 2]);
            file["meshes"][0]["primitives"][0]["extras"] = json!(7);
        }),
        ("a later minor version", |file| {
            file["asset"] = json!({ "version": "2.3", "minVersion": "2.0" });
        }),
        ("an extension's attribute", |file| {
            file["meshes"][0]["primitives"][0]["attributes"]["EXT_heat:CELSIUS"] = json!(0);
        }),
        ("a primitive with no positions", |file| {
            push(&mut file["meshes"][0], "primitives", json!({ "attributes": { "NORMAL": 0 } }));
        }),
        ("a vast accessor of zeros", |file| {
            push(
                file,
                "accessors",
                json!({ "componentType": FLOAT, "count": 1 << 30, "type": "VEC3" }),
            );
        }),
        ("an extension's component type", |file| {
            push(file, "accessors", json!({ "componentType": 5130, "count": 1, "type": "SCALAR" }));
        }),
        ("a buffer with no source", |file| {
            let buffer = push(file, "buffers", json!({ "byteLength": 8 }));
            push(file, "bufferViews", json!({ "buffer": buffer, "byteLength": 8 }));
        }),
        ("a channel with no node", |file| {
            let channel = json!({ "sampler": 0, "target": { "path": "rotation" } });
            let sampler = json!({ "input": 1, "output": 0 });
            push(file, "animations", json!({ "channels": [channel], "samplers": [sampler] }));
        }),
        ("an extension's camera", |file| {
            file["nodes"][0]["camera"] = push(file, "cameras", json!({ "type": "fisheye" })).into();
        }),
        ("an empty first scene", |file| file["scenes"] = json!([{}, { "nodes": [0] }])),
        ("a second scene", |file| {
            let node = push(file, "nodes", json!({ "mesh": 0, "translation": [0, 5, 0] }));
            file["scenes"] = json!([{ "nodes": [node] }, { "nodes": [0] }]);
            file["scene"] = json!(1);
        }),
        ("required extensions that change no geometry", |file| {
            file["extensionsRequired"] = json!(["KHR_animation_pointer", "EXT_lights_image_based"]);
        }),
    ];
    let expected = load(&document()).unwrap();
    for (name, add) in additions {
        let mut file = document();
        add(&mut file);
        let level = load(&file).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(level.source(), expected.source(), "{name}");
    }
}

#[test]
fn json_and_its_container_may_be_spelled_in_any_valid_way() {
    let text = document().to_string();
    let escaped: String = buffer().iter().map(|byte| format!("%{byte:02x}")).collect();
    let mut with_extra_chunk = [&glb()[..], &[4, 0, 0, 0], b"XTRA", &[1; 4]].concat();
    let length = with_extra_chunk.len() as u32;
    with_extra_chunk[8..12].copy_from_slice(&length.to_le_bytes());
    let mut padded = text.clone().into_bytes();
    padded.resize(text.len().next_multiple_of(4), b' ');
    let size = |bytes: usize| (bytes as u32).to_le_bytes();
    let header = [*b"glTF", size(2), size(28 + padded.len()), size(padded.len()), *b"JSON"];
    let without_binary = [header.concat(), padded, [size(0), *b"XTRA"].concat()].concat();
    let spellings = [
        text.replace(":60", ":6e1").replace(":4,", ":4.0,").replace("[1]", "[1.0]").into(),
        text.replace("{\"mesh\":0}", "{\"mesh\":7,\"m\\u0065sh\":0}").into(),
        text.replace("data:", " DATA:").replace(";base64", ";BASE64").into(),
        with("/buffers/0/uri", json!(format!("data:application/gltf-buffer,{escaped}")))
            .to_string()
            .into(),
        with_extra_chunk,
        without_binary,
    ];
    let expected = load(&document()).unwrap();
    for bytes in spellings {
        assert_ne!(bytes, text.as_bytes());
        assert_eq!(open(&[("map.glb", &bytes)], 1.0).unwrap().source(), expected.source());
    }
}

#[test]
fn quantised_positions_of_every_type_are_scaled_back() {
    for (component, normalised, [low, high], scale, offset) in [
        (BYTE, false, [-100.0, 100.0], 0.05, 0.0),
        (BYTE, true, [-128.0, 127.0], 5.0, 0.0),
        (UNSIGNED_BYTE, false, [0.0, 200.0], 0.05, -5.0),
        (UNSIGNED_BYTE, true, [0.0, 255.0], 10.0, -5.0),
        (SHORT, false, [-5000.0, 5000.0], 0.001, 0.0),
        (SHORT, true, [-32768.0, 32767.0], 5.0, 0.0),
        (UNSIGNED_SHORT, false, [0.0, 50_000.0], 0.0002, -5.0),
        (UNSIGNED_SHORT, true, [0.0, 65535.0], 10.0, -5.0),
    ] {
        let mut file = document();
        let square = [[low, 0.0, low], [low, 0.0, high], [high, 0.0, high], [high, 0.0, low]];
        let positions = accessor(&mut file, component, &square);
        file["accessors"][positions]["normalized"] = json!(normalised);
        file["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = json!(positions);
        file["nodes"][1]["scale"] = json!([scale, scale, scale]);
        file["nodes"][1]["translation"] = json!([offset, 0, offset]);
        file["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
        assert_floor(&file, |corner| corner);
    }
}

#[test]
fn a_marker_keeps_its_name_when_its_mesh_is_in_a_nameless_child() {
    let nodes = json!([
        { "children": [1, 2] },
        { "mesh": 0 },
        { "name": "spawn", "children": [3], "translation": [3, 1, 0], "rotation": [0, 1, 0, 0] },
        { "mesh": 0, "scale": [0.1, 0.1, 0.1] },
    ]);
    let level = load(&with("/nodes", nodes)).unwrap();
    assert_eq!(plan_area(&level), 100.0);
    let [spawn] = level.spawns() else { panic!("{:?}", level.spawns()) };
    assert!((spawn.feet - v(3.0, 0.0, 0.0)).norm() < 1e-3);
    assert_near(spawn.yaw.to_degrees().abs(), 180.0, 0.01);
}

#[test]
fn an_instance_is_scaled_turned_and_moved_within_its_node() {
    let mut file = document();
    let quarter_turn = accessor(&mut file, BYTE, &[[0.0, 90.0, 0.0, 90.0]]);
    file["accessors"][quarter_turn]["normalized"] = json!(true);
    let attributes = json!({
        "ROTATION": quarter_turn,
        "SCALE": accessor(&mut file, FLOAT, &[[2.0, 1.0, 1.0]]),
        "TRANSLATION": accessor(&mut file, FLOAT, &[[1.0, 2.0, 3.0]]),
    });
    file["nodes"][1]["extensions"] =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    file["nodes"][1]["scale"] = json!([3, 3, 3]);
    file["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
    assert_floor(&file, |corner| v(corner.z + 1.0, 2.0, 3.0 - 2.0 * corner.x) * 3.0);

    file["nodes"][1]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["SCALE"] = json!(0);
    assert!(load(&file).unwrap_err().to_string().contains("differ in count"));
}

#[test]
fn endless_instances_reach_the_triangle_limit() {
    let mut file = document();
    let zeros = json!({ "componentType": FLOAT, "count": u32::MAX, "type": "VEC3" });
    let attributes = json!({ "TRANSLATION": push(&mut file, "accessors", zeros) });
    file["nodes"][1]["extensions"] =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    let mut hollow = file.clone();
    hollow["meshes"][0]["primitives"] = json!([]);
    for file in [file, hollow] {
        assert!(load(&file).unwrap_err().to_string().contains("more triangles than the limit"));
    }
}

#[test]
fn morph_targets_take_the_weights_of_the_node_or_else_of_the_mesh() {
    let mut file = document();
    let raised = accessor(&mut file, FLOAT, &[[0.0, 4.0, 0.0]; 4]);
    let zeros = json!({ "componentType": FLOAT, "count": 4, "type": "VEC3" });
    let unmoved = push(&mut file, "accessors", zeros);
    file["meshes"][0]["primitives"][0]["targets"] =
        json!([{ "POSITION": raised }, { "POSITION": unmoved }, { "POSITION": 0 }]);
    assert_floor(&file, |corner| corner);
    file["meshes"][0]["weights"] = json!([0.5, 1, 0]);
    assert_floor(&file, |corner| corner + v(0.0, 2.0, 0.0));
    file["nodes"][1]["weights"] = json!([-1, 0, 0.5]);
    assert_floor(&file, |corner| corner * 1.5 - v(0.0, 4.0, 0.0));
}

#[test]
fn a_skinned_mesh_follows_its_joints_and_not_its_node() {
    let mut file = document();
    let joints =
        [[8, 0, 0], [0, 4, 0]].map(|at| push(&mut file, "nodes", json!({ "translation": at })));
    let lowered = nalgebra::Matrix4::new_translation(&v(0.0, -1.0, 0.0));
    let matrix: [f32; 16] = lowered.as_slice().try_into().unwrap();
    let inverse_binds = accessor(&mut file, FLOAT, &[matrix; 2]);
    file["skins"] = json!([{ "joints": joints, "inverseBindMatrices": inverse_binds }]);
    file["nodes"][0]["children"] = json!([1, joints[0], joints[1]]);
    file["nodes"][1] = json!({ "mesh": 0, "skin": 0, "translation": [50, 0, 0] });
    assert_floor(&file, |corner| corner + v(50.0, 0.0, 0.0));

    file["meshes"][0]["primitives"][0]["attributes"] = json!({
        "POSITION": 0,
        "JOINTS_0": accessor(&mut file, UNSIGNED_BYTE, &[[0.0, 1.0, 0.0, 0.0]; 4]),
        "WEIGHTS_0": accessor(&mut file, FLOAT, &[[0.25, 0.75, 0.0, 0.0]; 4]),
    });
    assert_floor(&file, |corner| corner + v(2.0, 2.0, 0.0));
}

#[test]
fn hidden_nodes_are_left_out_but_still_mark_places() {
    let hidden = json!({ "KHR_node_visibility": { "visible": false } });
    let nodes = json!([
        { "children": [1, 2] },
        { "mesh": 0 },
        { "children": [3, 4], "extensions": hidden, "translation": [2, 3, 0] },
        { "mesh": 0, "extensions": { "KHR_node_visibility": { "visible": true } } },
        { "name": "spawn" },
    ]);
    let level = load(&with("/nodes", nodes)).unwrap();
    assert_eq!((plan_area(&level), level.spawns().len()), (100.0, 1));
}

#[test]
fn a_diffuse_colour_stands_in_for_the_base_colour() {
    let mut file = document();
    let glossy =
        json!({ "KHR_materials_pbrSpecularGlossiness": { "diffuseFactor": [1, 0, 0, 1] } });
    file["materials"] = json!([{ "extensions": glossy }]);
    file["meshes"][0]["primitives"][0]["material"] = json!(0);
    assert_eq!(load(&file).unwrap().surfaces()[0].colour, [255, 0, 0]);
}

#[test]
fn a_refusal_names_the_version_the_property_or_the_limit() {
    let mut crowded = document();
    crowded["meshes"][0]["weights"] = json!(vec![0; 1025]);
    for (file, cause) in [
        (with("/asset", json!({ "version": "1.0" })), "needs glTF \"1.0\""),
        (with("/asset", json!({ "version": "2.1", "minVersion": "2.1" })), "needs glTF \"2.1\""),
        (with("/nodes/1/mesh", json!(0.5)), "nodes[1].mesh"),
        (with("/nodes/1/mesh", json!(3)), "nodes[1].mesh"),
        (crowded, "morph targets than the limit of 1024"),
    ] {
        let message = load(&file).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let endless = format!("[{}0]", "0,".repeat(8_000_000));
    let message = open(&[("map.gltf", endless.as_bytes())], 1.0).unwrap_err().to_string();
    assert!(message.contains("JSON values than the limit"), "{message}");
}

#[test]
fn no_value_of_the_wrong_type_makes_the_reader_panic() {
    fn pointers(value: &Value, pointer: String, found: &mut Vec<String>) {
        for (key, field) in value.as_object().into_iter().flatten() {
            pointers(field, format!("{pointer}/{key}"), found);
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            pointers(item, format!("{pointer}/{index}"), found);
        }
        found.push(pointer);
    }
    for text in [include_str!("gltf/animation-pointer.gltf"), include_str!("gltf/instancing.gltf")]
    {
        let sound: Value = serde_json::from_str(text).unwrap();
        let mut all = Vec::new();
        pointers(&sound, String::new(), &mut all);
        let mut refused = 0;
        for pointer in &all {
            for value in [json!(null), json!("x"), json!([]), json!({}), json!(3), json!(u64::MAX)]
            {
                let mut file = sound.clone();
                *file.pointer_mut(pointer).unwrap() = value;
                let level = open(&[("map.gltf", file.to_string().as_bytes())], 0.1);
                refused += usize::from(level.is_err());
            }
        }
        assert!(refused > 2 * all.len());
    }
}
