//! Characters of unusual proportions.

use std::path::Path;

use hindsight_game::character::Rig;
use hindsight_tests::{run, scenario_file};
use hindsight_tools::lab::Lab;

#[test]
fn a_hunched_characters_head_can_be_hit_from_every_side_standing_or_crouched() {
    for at in ["[0, 0, 10]", "[0, 0, -10]", "[10, 0, 0]", "[-7, 0, 7]"] {
        for keys in ["\"aim\"", "\"crouch\"", ""] {
            let edit = |text: String| text.replace("[0, 0, 10]", at).replace("\"aim\"", keys);
            let shooter = &run(&scenario_file("hunched.toml", edit)).players["a"];
            assert!(shooter.shots_accepted >= 10);
            assert_eq!(shooter.hits_on_aimed_bone, shooter.shots_accepted, "{at}, {keys}");
        }
    }
}

#[test]
fn a_large_headed_character_crouches_to_the_usual_height_as_drawn_and_as_judged() {
    let mut lab = Lab::new(&scenario_file("big-head.toml", |text| text), None).unwrap();
    while lab.step().unwrap().is_some() {}
    let shot = lab.take_shots().pop().unwrap();
    let top = shot.judged["head"][0].y.max(shot.judged["head"][1].y) + shot.radius["head"];
    assert!((top - 1.25).abs() < 0.03 && shot.error_cm < 0.01, "{top} m");
}

#[test]
fn what_was_done_to_fit_a_rig_is_noted_and_survives_storage() {
    for (file, note) in [("hunched.gltf", "hid the head"), ("big-head.gltf", "shrinks to 82%")] {
        let rig =
            Rig::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios").join(file)).unwrap();
        let notes = rig.fitting().unwrap().notes.join("\n");
        assert!(notes.contains(note) && !notes.contains("cannot"), "{notes}");
        let stored = serde_json::to_string(&rig.source()).unwrap();
        let copy = Rig::from_source(serde_json::from_str(&stored).unwrap()).unwrap();
        assert_eq!(copy.fingerprint(), rig.fingerprint());
    }
}
