//! A recording that every later release must open. docs/recordings.md says how it was made.

use std::path::Path;

use hindsight_game::recording::{Ending, Fault, verify};

use crate::take::{explanation, story};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1.rec");

#[test]
fn the_first_formats_recording_opens_and_explains_its_shots() {
    let story = story(Path::new(FORMAT_1));
    assert!(matches!(story.ending, Ending::Complete));
    let all: Vec<_> = story.shots.iter().map(|shot| explanation(&story, shot)).collect();
    let phrases = [
        "It hit <script>'s head",
        "It missed",
        "blocked by the level",
        "clamped (future)",
        "refused it",
        "fired the launcher",
        "and killed",
    ];
    for phrase in phrases {
        assert!(all.iter().any(|text| text.contains(phrase)), "no shot says {phrase:?}");
    }
}

#[test]
fn it_verifies_unless_the_simulation_has_another_version() {
    if let Err(error) = verify(Path::new(FORMAT_1), |_| {}) {
        let advice = "if the simulation was meant to change, raise `sim::VERSION`";
        assert!(matches!(error.fault, Fault::OtherSimulation { .. }), "{error}: {advice}");
    }
}
