//! Rewrites a file's JSON as the subset of glTF that the gltf crate parses.
//!
//! What we do not use is removed, so that it cannot be a reason to refuse the file. An extension
//! that we do use is translated into core glTF if it can be, and otherwise handed back separately.

use std::collections::BTreeMap;

use gltf::json::Root;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{GltfError, invalid};

/// A parsed value takes many times the memory of its text.
const MAX_JSON_VALUES: usize = 8_000_000;

/// The starts of the names of the extensions that a file may require. The first four are read, and
/// the others change no geometry.
const ALLOWED_EXTENSIONS: &[&str] = &[
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "KHR_node_visibility",
    "KHR_animation_pointer",
    "KHR_materials_",
    "EXT_materials_",
    "KHR_techniques_",
    "KHR_texture_",
    "EXT_texture_",
    "MSFT_texture_",
    "MSFT_packing_",
    "KHR_lights_",
    "EXT_lights_",
    "KHR_audio",
    "KHR_xmp",
    "KHR_interactivity",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "EXT_mesh_features",
    "EXT_instance_features",
    "EXT_structural_metadata",
    "MSFT_lod",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Instancing,
    #[serde(rename = "KHR_node_visibility")]
    pub visibility: Visibility,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Instancing {
    /// The index of each attribute's accessor.
    pub attributes: BTreeMap<String, usize>,
}

#[derive(Default, Deserialize)]
pub(super) struct Visibility {
    pub visible: Option<bool>,
}

pub(super) struct Parsed {
    /// Not yet validated.
    pub root: Root,
    /// One for each node.
    pub extensions: Vec<NodeExtensions>,
    /// The materials with their textures, samplers and images, as the file has them.
    pub materials: Value,
}

pub(super) fn parse(text: &[u8]) -> Result<Parsed, GltfError> {
    if text.iter().filter(|byte| b",[{".contains(byte)).count() > MAX_JSON_VALUES {
        return Err(GltfError::TooMany { what: "JSON values", limit: MAX_JSON_VALUES });
    }
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    let mut root: Value = serde_json::from_slice(text).map_err(invalid)?;
    check_requirements(&root)?;
    make_integers(&mut root);

    let of_node = |node: &mut Value| node.get("extensions").map(deserialize).transpose();
    let extensions = items(&mut root, "nodes").map(|node| Ok(of_node(node)?.unwrap_or_default()));
    let extensions = extensions.collect::<Result<_, GltfError>>()?;

    let mut materials = json!({ "materials": root["materials"] });
    for key in ["images", "samplers", "textures"] {
        materials[key] = root.get_mut(key).map(Value::take).unwrap_or_default();
    }
    retain_keys(&mut root, |key| !["cameras", "images", "samplers", "textures"].contains(&key));
    items(&mut root, "nodes").for_each(|node| retain_keys(node, |key| key != "camera"));
    for scene in items(&mut root, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(json!([]));
    }
    items(&mut root, "meshes").for_each(simplify_mesh);
    items(&mut root, "materials").for_each(simplify_material);
    items(&mut root, "animations").for_each(simplify_animation);
    remove_extensions_and_extras(&mut root);
    Ok(Parsed { root: deserialize(&root)?, extensions, materials })
}

/// An error names the property at fault, such as `nodes[3].mesh`.
fn deserialize<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T, GltfError> {
    serde_path_to_error::deserialize(value).map_err(invalid)
}

fn check_requirements(root: &Value) -> Result<(), GltfError> {
    // A later 2.x can be read as 2.0, unless it says that it cannot.
    let asset = &root["asset"];
    let least = asset["minVersion"].as_str().filter(|&least| least != "2.0");
    let other_major = asset["version"].as_str().filter(|version| !version.starts_with('2'));
    if let Some(version) = least.or(other_major) {
        return Err(GltfError::Version(version.into()));
    }
    let required = root["extensionsRequired"].as_array().into_iter().flatten();
    for name in required.filter_map(Value::as_str) {
        if !ALLOWED_EXTENSIONS.iter().any(|allowed| name.starts_with(allowed)) {
            return Err(GltfError::Extension(name.into()));
        }
    }
    Ok(())
}

/// The specification lets an integer be written as `100.0` or `1e2`.
fn make_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(fields) => fields.values_mut().for_each(make_integers),
        _ => {
            // Comparing the bits leaves -0.0 as it is.
            if let Some(number) = value.as_f64().filter(|_| value.is_f64())
                && f64::from(number as u32).to_bits() == number.to_bits()
            {
                *value = (number as u32).into();
            }
        }
    }
}

fn simplify_mesh(mesh: &mut Value) {
    let is_used = |name: &str| {
        ["POSITION", "NORMAL"].contains(&name)
            || name.strip_prefix("TEXCOORD_").is_some_and(|set| set.parse::<u32>().is_ok())
            || name.starts_with("JOINTS_")
            || name.starts_with("WEIGHTS_")
    };
    // The specification says to skip a primitive that has no positions.
    retain_items(mesh, "primitives", |primitive| {
        primitive.get_mut("attributes").is_none_or(|attributes| {
            retain_keys(attributes, is_used);
            attributes.get("POSITION").is_some()
        })
    });
}

/// Keeps only the base colour, which an older kind of material calls the diffuse colour.
fn simplify_material(material: &mut Value) {
    let colour = material
        .pointer("/extensions/KHR_materials_pbrSpecularGlossiness/diffuseFactor")
        .or(material.pointer("/pbrMetallicRoughness/baseColorFactor"));
    *material = match colour {
        Some(colour) => json!({ "pbrMetallicRoughness": { "baseColorFactor": colour } }),
        None => json!({}),
    };
}

/// Keeps only the channels that move a node.
fn simplify_animation(animation: &mut Value) {
    retain_items(animation, "channels", |channel| {
        let Some(target) = channel.get_mut("target") else { return true };
        let pointer = target["extensions"]["KHR_animation_pointer"]["pointer"].as_str();
        if let Some(pointer) = pointer.and_then(|pointer| pointer.strip_prefix("/nodes/"))
            && let Some((node, path)) = pointer.split_once('/')
        {
            *target = json!({ "node": node.parse::<u32>().ok(), "path": path });
        }
        let moves = matches!(target["path"].as_str(), Some("translation" | "rotation" | "scale"));
        moves && !target["node"].is_null()
    });
}

/// The crate expects `extras` to be an object, but it may be any value.
fn remove_extensions_and_extras(value: &mut Value) {
    retain_keys(value, |key| key != "extras" && !key.starts_with("extensions"));
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_extensions_and_extras),
        Value::Object(fields) => fields.values_mut().for_each(remove_extensions_and_extras),
        _ => {}
    }
}

// These three pass over a value of the wrong type, which `deserialize` then reports.

fn items<'a>(object: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

fn retain_items(object: &mut Value, key: &str, keep: impl FnMut(&mut Value) -> bool) {
    if let Some(Value::Array(items)) = object.get_mut(key) {
        items.retain_mut(keep);
    }
}

fn retain_keys(object: &mut Value, keep: impl Fn(&str) -> bool) {
    if let Value::Object(fields) = object {
        fields.retain(|key, _| keep(key));
    }
}
