//! A glTF level's base-colour textures.

use std::f32::consts::FRAC_PI_2;

use hindsight_game::level::Level;
use hindsight_game::level_files::{pack_level, unpack_level};
use hindsight_game::texture::{TextureIndex, Wrap};
use serde_json::{Value, json};

use crate::files::open;
use crate::gltf_features::{FLOAT, UNSIGNED_SHORT, accessor};
use crate::gltf_files::document;

/// Only the window decodes an image.
const PNG: &[u8] = b"\x89PNG and so on";
const CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]];

fn textured() -> Value {
    let mut document = document();
    let [first, second] =
        [FLOAT, UNSIGNED_SHORT].map(|kind| accessor(&mut document, kind, &CORNERS));
    let primitive = &mut document["meshes"][0]["primitives"][0];
    primitive["attributes"]["TEXCOORD_0"] = json!(first);
    primitive["attributes"]["TEXCOORD_1"] = json!(second);
    primitive["material"] = json!(0);
    document["materials"] = json!([{ "name": "brick", "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }]);
    document["textures"] = json!([{ "source": 0, "sampler": 0 }]);
    document["samplers"] = json!([{ "magFilter": 9728, "wrapT": 33071 }]);
    document["images"] = json!([{ "uri": "red%20brick.png" }]);
    document
}

fn load(document: &Value) -> Level {
    let text = document.to_string();
    open(&[("map.gltf", text.as_bytes()), ("red brick.png", PNG), ("notes.txt", b"secret")], 1.0)
        .unwrap()
}

#[test]
fn a_texture_is_read_with_its_sampler_and_is_downloaded_but_is_not_in_the_fingerprint() {
    let level = load(&textured());
    let (index, uvs) = level.surfaces()[0].texture.as_ref().unwrap();
    assert_eq!((*index, uvs[1]), (TextureIndex(0), [0, 2, 3].map(|corner| CORNERS[corner])));
    let texture = &level.source().textures[0];
    assert_eq!(
        (&texture.file[..], texture.wrap, texture.is_pixelated),
        (PNG, [Wrap::Repeat, Wrap::Clamp], true)
    );
    let plain = load(&document()).fingerprint();
    assert_eq!(unpack_level(&pack_level(&level), plain).unwrap().source(), level.source());
}

#[test]
fn a_transform_scales_then_turns_then_shifts_the_coordinates_that_it_names() {
    let mut document = textured();
    document["meshes"][0]["primitives"][0]["attributes"]
        .as_object_mut()
        .unwrap()
        .remove("TEXCOORD_0");
    let transform =
        json!({ "texCoord": 1, "scale": [2, 3], "rotation": FRAC_PI_2, "offset": [10, 20] });
    document["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({ "KHR_texture_transform": transform });
    let [u, v] = load(&document).surfaces()[0].texture.as_ref().unwrap().1[0][2];
    assert!((u - 13.0).abs() < 1e-4 && (v - 18.0).abs() < 1e-4, "{u}, {v}");
}

#[test]
fn a_texture_that_cannot_be_used_is_a_warning_and_the_level_opens_plain() {
    for (image, cause) in [
        (json!({ "uri": "lost.png" }), "\"lost.png\""),
        (json!({ "uri": "notes.txt" }), "neither PNG nor JPEG"),
        (json!({ "uri": "/red brick.png" }), "only a relative path"),
        (json!({ "bufferView": 99 }), "its image is missing"),
        (json!(7), "its image is missing"),
    ] {
        let mut document = textured();
        document["images"][0] = image;
        let level = load(&document);
        assert!(level.source().textures.is_empty() && level.surfaces()[0].texture.is_none());
        let warning = &level.warnings()[0];
        assert!(warning.contains("\"brick\"") && warning.contains(cause), "{warning}");
    }
}
