//! OBJ files as tools write them, and files that must be refused.

use hindsight_game::item::ItemKind;
use hindsight_game::level::{Level, LevelError};

use crate::test_levels::*;

const CORNERS: &str = "v -5 0 -5\nv -5 0 5\nv 5 0 5\nv 5 0 -5\n";

/// Opens the first of some files that lie in one folder.
pub fn open(files: &[(&str, &[u8])], scale: f32) -> Result<Level, LevelError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    Level::open(files[0].0, folder.path(), scale)
}

fn obj(text: &str) -> Result<Level, LevelError> {
    open(&[("map.obj", text.as_bytes())], 1.0)
}

/// Of the triangles as seen from above: negative for those that face down.
pub fn plan_area(level: &Level) -> f32 {
    let triangles = level.surfaces().iter().flat_map(|surface| &surface.triangles);
    triangles.map(|[a, b, c]| (b - a).cross(&(c - a)).y / 2.0).sum()
}

#[test]
fn every_spelling_of_one_floor_is_the_same_level() {
    let plain = format!("{CORNERS}f 1 2 3 4\n");
    let expected = obj(&plain).unwrap();
    assert_eq!(plan_area(&expected), 100.0);
    let spellings = [
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace(' ', " \t"),
        plain.replace('\n', " # note\n\n"),
        plain.replace("5\n", "5 0.1 0.2 0.3 1.0\n"),
        plain.trim_end().into(),
        format!("\u{feff}{plain}"),
        format!(
            "mtllib gone.mtl\nusemtl\nusemtl stone\ns off\n{plain}l 1 2\np 1\nf 1 2\no empty\n"
        ),
        format!("{CORNERS}f -4 -3 -2 -1\n"),
        format!("{CORNERS}f 1 2 \\\n 3 4\n"),
        format!("{CORNERS}vt 0\nvn -1.#IND 0 0\nf 1/1/1 2//9 3/7 4\n"),
        format!("{CORNERS}o a\nf 1 2 3\ng b\nf 1 3 4\n"),
    ];
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"o caf\xe9\n", plain.as_bytes()].concat();
    for bytes in spellings.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        let level = open(&[("MAP.OBJ", &bytes)], 1.0).unwrap();
        assert_eq!(level.fingerprint(), expected.fingerprint(), "{}", bytes.escape_ascii());
    }
    let doubled = open(&[("map.obj", plain.as_bytes())], 2.0).unwrap();
    assert_eq!(plan_area(&doubled), 400.0);
}

#[test]
fn a_concave_face_keeps_its_notch_and_degenerate_faces_do_no_harm() {
    let corners = "v 8 0 0\nv 0 0 0\nv 0 0 8\nv 3 0 8\nv 3 0 3\nv 8 0 3\n";
    let level = obj(&format!("{corners}f 1 2 3 4 5 6\nf 1 1 1\nf 1 2 1 2\n")).unwrap();
    let unsigned =
        level.surfaces()[0].triangles.iter().map(|[a, b, c]| (b - a).cross(&(c - a)).norm());
    assert_eq!((plan_area(&level), unsigned.sum::<f32>() / 2.0), (39.0, 39.0));
}

#[test]
fn materials_colour_a_level_without_changing_it() {
    let text = format!("mtllib my map.mtl\n{CORNERS}usemtl red\nf 1 2 3\nusemtl odd\nf 1 3 4\n");
    let materials = b"newmtl red\nKa 1\nKd 1 0 0\nnewmtl odd\nKd 0.5\n";
    let level = open(&[("map.obj", text.as_bytes()), ("my map.mtl", materials)], 1.0).unwrap();
    assert_eq!((level.surfaces().len(), level.surfaces()[0].colour), (2, [255, 0, 0]));
    assert_eq!(level.fingerprint(), obj(&text).unwrap().fingerprint());
}

#[test]
fn small_named_objects_are_markers_and_large_ones_are_geometry() {
    let marker = |name, x| format!("o {name}\nv {x} 1 0\nv {x} 1 1\nv {x} 2 0\nf -3 -2 -1\n");
    let markers =
        [marker("Spawn.001", 2), marker("item_ammo", -2), marker("spawn_void", 9)].concat();
    let level = obj(&format!("o SpawnRoom\n{CORNERS}f 1 2 3 4\n{markers}")).unwrap();
    assert_eq!((level.surfaces()[0].triangles.len(), level.spawns().len()), (2, 1));
    assert!((level.spawns()[0].feet - v(2.0, 0.0, 0.5)).norm() < 1e-5);
    assert!(matches!(level.item_spots(), [(ItemKind::Ammo, at)] if at.x == -2.0));
}

#[test]
fn a_sliding_door_rises_by_its_height_and_any_other_door_is_geometry() {
    let leaf = |name: &str| format!("o {name}\nv 0 0 1\nv 1 0 1\nv 1 2 1\nf -3 -2 -1\n");
    let objects = ["Sliding_Door.001", "door_1", "vehicle_spot"].map(leaf).concat();
    let level = obj(&format!("{CORNERS}f 1 2 3 4\n{objects}")).unwrap();
    assert!(level.doors().iter().map(|door| door.slide).eq([v(0.0, 2.0, 0.0)]));
    assert_eq!((level.vehicle_spots().len(), level.surfaces()[0].triangles.len()), (1, 3));
    let many = obj(&format!("{CORNERS}f 1 2 3 4\n{}", leaf("sliding_door").repeat(17)));
    assert!(many.unwrap_err().to_string().contains("more doors than the limit of 16"));
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_the_cause() {
    for (text, cause) in [
        (String::new(), "no triangles"),
        (format!("{CORNERS}f 1 1 2\n"), "no triangles"),
        (format!("{CORNERS}f 1 2 9\n"), "out of bounds"),
        (format!("{CORNERS}f 0 1 2\n"), "out of bounds"),
        (format!("{CORNERS}f 1 2 -9\n"), "out of bounds"),
        (format!("{CORNERS}v 1,5 0 0\nf 1 2 3\n"), "line 5"),
        (format!("{CORNERS}v nan 0 0\nf 1 2 3 5\n"), "coordinate NaN"),
        (format!("{CORNERS}v 9000 0 0\nf 1 2 5\n"), "within 8000 m"),
        (format!("{CORNERS}f{}\n", " 1 2".repeat(3000)), "limit of 4096"),
        ("v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n".into(), "no ground"),
    ] {
        let message = obj(&text).unwrap_err().to_string();
        assert!(message.contains("map.obj") && message.contains(cause), "{message}");
    }
    let refusal = |name, scale| open(&[(name, b"")], scale).unwrap_err().to_string();
    assert!(refusal("map.fbx", 1.0).contains(".obj, .gltf or .glb"));
    assert!(refusal("map.obj", 0.0).contains("scale"));
    assert!(refusal("map.glb", 1.0).contains("empty"));
}

#[test]
fn a_missing_or_oversized_file_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("big.obj");
    assert!(Level::load(&path, 1.0).unwrap_err().to_string().contains("big.obj"));
    std::fs::File::create(&path).unwrap().set_len((128 << 20) + 1).unwrap();
    assert!(Level::load(&path, 1.0).unwrap_err().to_string().contains("limit of 128 MiB"));
}
