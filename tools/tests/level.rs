//! `hindsight-lab level`, and the lab on a level file, as a user runs them.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

fn lab(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hindsight-lab"));
    command.current_dir(folder).args(arguments).output().unwrap()
}

/// A folder with a courtyard of 20 m, among roofs that are 9 m high and 6 m wide.
fn courtyard() -> tempfile::TempDir {
    let scenarios = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../tests/scenarios");
    let folder = tempfile::tempdir().unwrap();
    for name in ["roof.obj", "roof.toml"] {
        std::fs::copy(scenarios.join(name), folder.path().join(name)).unwrap();
    }
    folder
}

#[test]
fn a_map_with_an_open_sky_is_played_in_its_courtyard() {
    let folder = courtyard();
    assert!(lab(folder.path(), &["run", "roof.toml", "--shots", "shots.jsonl"]).status.success());
    let shots = std::fs::read_to_string(folder.path().join("shots.jsonl")).unwrap();
    let shot: Value = serde_json::from_str(shots.lines().next().unwrap()).unwrap();
    assert!((shot["origin"][1].as_f64().unwrap() - 1.65).abs() < 0.001, "{shot}");
}

#[test]
fn the_picture_and_the_figures_show_the_courtyard_among_the_roofs() {
    let folder = courtyard();
    let output = lab(folder.path(), &["level", "roof.obj", "--json"]);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(summary["play_area_m2"], 400.0);
    assert_eq!(summary["other_walkable_m2"], 624.0);
    for key in ["spawns", "items"] {
        let spots = summary[key].as_array().unwrap();
        assert!(
            spots.len() >= 8 && spots.iter().all(|spot| spot["at"][1].as_f64().unwrap() < 0.01)
        );
    }
    assert_eq!(summary["picture"], "roof-plan.png");

    let file = std::fs::File::open(folder.path().join("roof-plan.png")).unwrap();
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size()];
    reader.next_frame(&mut pixels).unwrap();
    let count = |is: fn(&[u8; 3]) -> bool| pixels.as_chunks().0.iter().filter(|it| is(it)).count();
    let green = count(|&[red, green, blue]| green > 180 && red < 140 && blue < 150);
    let sand = count(|&[red, green, blue]| red > 220 && green > 200 && blue < 180);
    let blue = count(|&[red, _, blue]| red < 50 && blue > 200);
    assert!((green as f32 / sand as f32 - 400.0 / 624.0).abs() < 0.05, "{green} to {sand}");
    assert!(blue > 30 * summary["spawns"].as_array().unwrap().len());
}

#[test]
fn a_wrong_scale_is_a_warning_in_the_command_and_in_a_scenario() {
    let folder = courtyard();
    let scenario = "seconds = 0.1\nlevel = 'roof.obj'\nlevel_scale = 0.01\n[[player]]\nname = 'a'";
    std::fs::write(folder.path().join("tiny.toml"), scenario).unwrap();
    for arguments in [&["level", "roof.obj", "--level-scale", "32"][..], &["run", "tiny.toml"]] {
        let output = lab(folder.path(), arguments);
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(printed.contains("try --level-scale 1 "), "{printed}");
    }
}

#[test]
fn the_level_is_never_overwritten() {
    let folder = courtyard();
    let read = || std::fs::read(folder.path().join("roof.obj")).unwrap();
    let before = read();
    assert!(!lab(folder.path(), &["level", "roof.obj", "-o", "roof.obj"]).status.success());
    assert_eq!(read(), before);
}
