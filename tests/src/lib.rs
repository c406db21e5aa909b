//! What the whole-system tests share.

mod virtual_match;

use std::path::{Path, PathBuf};

use hindsight_game::level::{Level, LevelSource, Surface};
use hindsight_net::transport::LinkProfile;
use hindsight_tools::lab::{Lab, Report, Step};
use hindsight_tools::scenario::Scenario;
use hindsight_tools::scenario::built_in::DUEL;
pub use virtual_match::{Guest, VirtualMatch};

pub const LINKS: [&str; 4] = ["perfect", "average", "bad", "awful"];

pub fn scenario(text: &str) -> Scenario {
    let scenario =
        Scenario::parse(text, Path::new("test.toml")).unwrap_or_else(|error| panic!("{error}"));
    println!("seed {}", scenario.server.seed);
    scenario
}

/// A file in `tests/scenarios`, with `edit` made to its text.
pub fn scenario_file(name: &str, edit: impl FnOnce(String) -> String) -> Scenario {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios").join(name);
    let text = edit(std::fs::read_to_string(&path).expect("a scenario's file"));
    Scenario::parse(&text, &path).unwrap_or_else(|error| panic!("{error}"))
}

/// The scenario with every client on `link`, and on `awful` with the rewind cap that it needs.
pub fn on_link(text: &str, link: &str) -> Scenario {
    let mut scenario = scenario(text);
    scenario.set_link(link.parse::<LinkProfile>().expect("a named link"));
    if link == "awful" {
        scenario.server.net.max_rewind = std::time::Duration::from_secs(1);
    }
    println!("link {link}");
    scenario
}

/// The built-in duel among bots, with the shooter on `link`, as text to which events may be added.
pub fn duel_among_bots(seconds: f64, bots: u32, link: &str) -> String {
    DUEL.replace("seconds = 120\nlink = \"bad\"", &format!("seconds = {seconds}\nbots = {bots}"))
        .replace("fps = 144", &format!("link = {link}"))
}

pub fn run(scenario: &Scenario) -> Report {
    watch(scenario, |_, _, _| {})
}

/// Runs a scenario, showing `look` each step after time 0, with the time in seconds.
pub fn watch(scenario: &Scenario, mut look: impl FnMut(&mut Lab, Step, f64)) -> Report {
    let mut lab = Lab::new(scenario, None).expect("a valid scenario");
    while let Some(step) = lab.step().expect("everyone joins") {
        if let Some(time) = lab.time() {
            look(&mut lab, step, time.as_secs_f64());
        }
    }
    let report = lab.report();
    println!("{report}");
    report
}

/// A `[[player]]` table. `script` has the keys and the seconds of each step, and the last step lasts.
pub fn player(name: &str, at: [f32; 3], more: &str, script: &[(&str, f32)]) -> String {
    let steps = script.iter().enumerate().map(|(index, (keys, seconds))| {
        let keys: Vec<_> = keys.split_whitespace().collect();
        let seconds = if index + 1 == script.len() { 999.0 } else { *seconds };
        format!("{{ hold = {keys:?}, seconds = {seconds} }}")
    });
    let script = steps.collect::<Vec<_>>().join(", ");
    format!("[[player]]\nname = '{name}'\nat = {at:?}\n{more}\nscript = [{script}]\n")
}

/// Changes the scenario's level.
pub fn edit_level(scenario: &mut Scenario, edit: impl FnOnce(&mut LevelSource)) {
    let mut source = scenario.server.level.source().clone();
    edit(&mut source);
    scenario.server.level = Level::from_source(source).expect("a valid level").into();
}

/// An upright wall, 3 m high, between two points on the floor.
pub fn wall([x0, z0]: [f32; 2], [x1, z1]: [f32; 2]) -> Surface {
    let [a, b, c, d] = [[x0, 0.0, z0], [x1, 0.0, z1], [x1, 3.0, z1], [x0, 3.0, z0]].map(Into::into);
    Surface::plain(vec![[a, b, c], [a, c, d]], [128; 3])
}

/// A file in the folder that `HINDSIGHT_SAMPLES` names.
pub fn sample(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("HINDSIGHT_SAMPLES").expect("HINDSIGHT_SAMPLES is set"))
        .join(name)
}

/// Compiles and runs the Rust in the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/replication.md")]
    struct Replication;

    #[doc = include_str!("../../docs/testing.md")]
    struct Testing;
}
