//! glTF and GLB files, sound and broken.

use base64::Engine;
use hindsight_game::level::{Level, LevelError};
use serde_json::{Value, json};

use crate::files::{open, plan_area};
use crate::test_levels::*;

/// The corners of a 10 m square in turn, then indices for two triangles and for a strip.
pub fn buffer() -> Vec<u8> {
    let corners = [-5f32, 0.0, -5.0, -5.0, 0.0, 5.0, 5.0, 0.0, 5.0, 5.0, 0.0, -5.0];
    corners
        .into_iter()
        .flat_map(f32::to_le_bytes)
        .chain([0, 1, 2, 0, 2, 3, 0, 1, 3, 2, 0, 0])
        .collect()
}

pub fn document() -> Value {
    let data = base64::prelude::BASE64_STANDARD.encode(buffer());
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "children": [1] }, { "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1, "mode": 4 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3",
              "min": [-5, 0, -5], "max": [5, 0, 5] },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5121, "count": 6, "type": "SCALAR" },
            { "bufferView": 0, "byteOffset": 54, "componentType": 5121, "count": 4, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteOffset": 0, "byteLength": 60 }],
        "buffers": [{ "byteLength": 60, "uri": format!("data:application/octet-stream;base64,{data}") }],
    })
}

pub fn load(document: &Value) -> Result<Level, LevelError> {
    open(&[("map.gltf", document.to_string().as_bytes()), ("my map.bin", &buffer())], 1.0)
}

pub fn with(pointer: &str, value: Value) -> Value {
    let mut document = document();
    *document.pointer_mut(pointer).unwrap() = value;
    document
}

pub fn glb() -> Vec<u8> {
    let mut text = with("/buffers/0", json!({ "byteLength": 60 })).to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let size = |bytes: usize| (bytes as u32).to_le_bytes();
    let header = [*b"glTF", size(2), size(88 + text.len()), size(text.len()), *b"JSON"].concat();
    [header, text, [size(60), *b"BIN\0"].concat(), buffer()].concat()
}

#[test]
fn buffers_may_be_inline_beside_the_file_or_binary() {
    let expected = load(&document()).unwrap().fingerprint();
    let beside = load(&with("/buffers/0/uri", json!("my%20map.bin")));
    let marked = open(&[("map.gltf", format!("\u{feff}{}", document()).as_bytes())], 1.0);
    let sceneless = load(&with("/scenes", json!([])));
    for level in [beside, marked, sceneless, open(&[("MAP.GLB", &glb())], 1.0)] {
        assert_eq!(level.unwrap().fingerprint(), expected);
    }
}

#[test]
fn strips_and_fans_face_the_right_way() {
    let strip = json!({ "attributes": { "POSITION": 0 }, "indices": 2, "mode": 5 });
    let fan = json!({ "attributes": { "POSITION": 0 }, "mode": 6 });
    for primitive in [strip, fan] {
        assert_eq!(plan_area(&load(&with("/meshes/0/primitives/0", primitive)).unwrap()), 100.0);
    }
}

#[test]
fn transforms_nest_and_mirrors_keep_the_floor_facing_up() {
    let nodes = json!([
        { "children": [1, 2, 3], "translation": [100, 7, 0], "rotation": [0, 0.5f32.sqrt(), 0, 0.5f32.sqrt()] },
        { "mesh": 0, "scale": [-2, 1, 1] },
        { "mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 10, 1] },
        { "name": "SpawnPoint", "translation": [3, 1, 0] },
    ]);
    let level = load(&with("/nodes", nodes)).unwrap();
    assert_near(plan_area(&level), 300.0, 0.01);
    let [spawn] = level.spawns() else { panic!("{:?}", level.spawns()) };
    assert!((spawn.feet - v(100.0, 7.0, -3.0)).norm() < 1e-3);
    assert_near(spawn.yaw.to_degrees(), 90.0, 0.01);
}

#[test]
fn a_sparse_accessor_replaces_vertices_and_survives_stray_indices() {
    let sparse = |index_at: u32, count: u32| {
        let mut document = document();
        document["accessors"][0]["sparse"] = json!({
            "count": count,
            "indices": { "bufferView": 0, "byteOffset": index_at, "componentType": 5121 },
            "values": { "bufferView": 0 },
        });
        document
    };
    // Corner 3 becomes corner 0, which leaves one triangle.
    assert_eq!(plan_area(&load(&sparse(53, 1)).unwrap()), 50.0);
    assert_eq!(plan_area(&load(&sparse(2, 2)).unwrap()), 100.0);
    assert!(load(&sparse(53, 0)).is_err() && load(&sparse(59, 2)).is_err());
    let mut baseless = sparse(48, 3);
    baseless["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(plan_area(&load(&baseless).unwrap()), 50.0);
}

#[test]
fn broken_documents_are_refused_with_the_cause() {
    let mut compressed = document();
    compressed["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    for (document, cause) in [
        (compressed, "KHR_draco_mesh_compression"),
        (with("/nodes/1", json!({ "children": [0] })), "cycle"),
        (with("/nodes/0/children", json!([1, 1])), "two parents"),
        (with("/accessors/0/count", json!(0)), "accessor 0"),
        (with("/accessors/0/count", json!(3)), "vertex"),
        (with("/accessors/1/byteOffset", json!(u64::MAX)), "accessor 1"),
        (with("/accessors/1/componentType", json!(5120)), "accessor 1"),
        (with("/meshes/0/primitives/0/attributes/POSITION", json!(9)), "no accessor 9"),
        (with("/buffers/0/uri", json!("gone.bin")), "gone.bin"),
        (with("/buffers/0/uri", json!("/my map.bin")), "relative"),
        (with("/buffers/0/byteLength", json!(61)), "60 bytes of 61"),
    ] {
        let message = load(&document).unwrap_err().to_string();
        assert!(message.contains("map.gltf") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_mesh_repeated_past_the_triangle_limit_is_refused() {
    let mut document = with("/buffers/0", json!({ "byteLength": 30_060, "uri": "big.bin" }));
    document["bufferViews"][0]["byteLength"] = json!(30_060);
    document["accessors"][1]["count"] = json!(30_000);
    document["nodes"] = json!(vec![json!({ "mesh": 0 }); 101]);
    document["scenes"] = json!([]);
    let text = document.to_string();
    let bytes = [buffer(), vec![0; 30_000]].concat();
    let error = open(&[("map.gltf", text.as_bytes()), ("big.bin", &bytes)], 1.0).unwrap_err();
    assert!(error.to_string().contains("more triangles than the limit of 1000000"), "{error}");
}

#[test]
fn no_damaged_byte_or_cut_makes_the_reader_panic() {
    let sound = glb();
    let mut refused = 0;
    for at in 0..sound.len() {
        // A small scale keeps the levels that do load quick to survey.
        assert!(open(&[("map.glb", &sound[..at])], 0.2).is_err());
        for byte in [0, b'9', 0xff] {
            let mut damaged = sound.clone();
            damaged[at] = byte;
            refused += usize::from(open(&[("map.glb", &damaged)], 0.2).is_err());
        }
    }
    assert!(refused > sound.len());
}
