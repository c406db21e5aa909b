//! Every unusable file is refused with its cause, and none causes a panic.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use serde_json::{Value, json};

use super::mannequin::{Export, Mannequin, Run};
use super::promises::stances;
use crate::character::{Rig, RigError};

fn export() -> Export {
    let run = Run { interpolation: "LINEAR", strides: 1, phase: 0.0, metres_travelled: 0.0 };
    Mannequin { run: Some(run), ..Mannequin::default() }.export()
}

#[track_caller]
fn assert_refused(outcome: Result<Rig, RigError>, words: &[&str]) {
    let Err(error) = outcome else { panic!("accepted, where {words:?} was due") };
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_broken_model_says_what_is_wrong() {
    type Damage = fn(&mut Export);
    let cases: [(Damage, &str); 9] = [
        (|file| file.json["nodes"].as_array_mut().unwrap().truncate(19), "no skinned mesh"),
        (|file| file.json["nodes"][3]["children"] = json!([18]), "cycle"),
        (|file| file.bytes.truncate(100), "outside its buffer"),
        (|file| file.bytes[..4].copy_from_slice(&f32::NAN.to_le_bytes()), "not a finite number"),
        (|file| file.json["skins"][0]["joints"] = json!([0, 1]), "a joint that its skin lacks"),
        (|file| file.json["skins"][0]["joints"] = json!(vec![0; 1025]), "limit of 1024 joints"),
        (|file| file.json["accessors"][54]["count"] = json!(3), "fewer inverse bind matrices"),
        (|file| file.json["nodes"][18]["matrix"] = json!(vec![0; 16]), "which way it stands"),
        (|file| file.json["nodes"].as_array_mut().unwrap().resize(5000, json!({})), "4096 nodes"),
    ];
    for (damage, cause) in cases {
        let mut file = export();
        damage(&mut file);
        assert_refused(file.load(), &["hero.gltf: ", cause]);
    }
    let file = export();
    assert_refused(Rig::load(&file.path("absent.glb")), &["absent.glb"]);
    std::fs::write(file.path("hero.fbx"), "Kaydara FBX Binary").unwrap();
    assert_refused(Rig::load(&file.path("hero.fbx")), &["hero.fbx", "as glTF 2.0"]);
}

#[test]
fn a_broken_mapping_names_the_key_and_the_choices() {
    let mut file = export();
    for (mapping, cause) in [
        ("\n[joint]", "line 2: unknown field `joint`, expected `joints` or `clips`"),
        ("[joints]\nskull = 'x'", "no key \"skull\"; choose from pelvis,"),
        ("[joints]\nhead = 'Kopf'", "\"Kopf\" names no joint; the model has \"mixamorig:Hips\""),
        ("[joints]\nhead = 3", "where a name in quotes belongs"),
        ("[joints]\nhead = '#3'\nneck = '#3'", "neck and head name the same joint"),
        ("[clips]\nrun = 'Fly'", "names no clip; the model has \"Armature|Running\""),
        ("[\0c\0l\0", "save it again as UTF-8"),
    ] {
        assert_refused(file.load_with(mapping), &["hero.rig.toml: ", cause]);
    }
}

#[test]
fn a_clip_with_a_nan_is_left_out_unless_it_was_asked_for() {
    let mut file = export();
    let last = file.bytes.len() - 4;
    file.bytes[last..].copy_from_slice(&f32::NAN.to_le_bytes());
    let rig = file.load().unwrap();
    assert!(rig.fitting().unwrap().notes[0].contains("not a finite number"));
    assert_eq!(rig.fingerprint(), Mannequin::default().load().fingerprint());
    assert_refused(file.load_with("clips.run = '#0'"), &["Armature|Running", "not a finite"]);
}

#[test]
fn a_damaged_source_is_refused() {
    let stored = serde_json::to_value(export().load().unwrap().source()).unwrap();
    for (place, value, cause) in [
        ("/Fitted/0/joints/4/1", json!(1e30), "far from the body"),
        ("/Fitted/0/capsules/4/radius", json!(-0.1), "no thickness"),
        ("/Fitted/0/joints/6", stored["Fitted"][0]["joints"][5].clone(), "in the same place"),
        ("/Fitted/1/run/3/pelvis/0", json!(50.0), "a clip throws"),
    ] {
        let mut damaged = stored.clone();
        *damaged.pointer_mut(place).unwrap() = value;
        assert_refused(Rig::from_source(serde_json::from_value(damaged).unwrap()), &[cause]);
    }
}

fn numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Number(_) => vec![value],
        Value::Array(items) => items.iter_mut().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(numbers).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn random_damage_is_refused_or_gives_sound_hitboxes() {
    const SEED: u64 = 3;
    let mut random = Pcg32::seed_from_u64(SEED);
    let mut file = export();
    let json = file.json.clone();
    let bytes = file.bytes.clone();
    let mut outcomes = [0; 2];
    for case in 0..60 {
        println!("seed {SEED}, case {case}");
        file.json = json.clone();
        file.bytes = bytes.clone();
        let mut numbers = numbers(&mut file.json);
        for _ in 0..2 {
            let place = random.random_range(0..numbers.len());
            let byte = random.random_range(0..bytes.len());
            *numbers[place] = json!([0, 1, 2, 7, 20, 1 << 30][random.random_range(0..6)]);
            file.bytes[byte] = random.random();
        }
        let outcome = file.load();
        outcomes[usize::from(outcome.is_ok())] += 1;
        if let Ok(rig) = outcome {
            let mut hitboxes = stances(20).flat_map(|stance| rig.pose(&stance));
            assert!(hitboxes.all(|hitbox| hitbox.a.norm() < 10.0 && hitbox.b.norm() < 10.0));
            assert!(Rig::from_source(rig.source()).is_ok());
        }
    }
    assert!(outcomes.iter().all(|&count| count >= 5), "refused and accepted: {outcomes:?}");
}
