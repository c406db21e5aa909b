//! Scenario files and reports.

use std::path::Path;

use hindsight_tests::{run, scenario};
use hindsight_tools::scenario::Scenario;
use hindsight_tools::scenario::built_in::{CROWD, DUEL};

#[test]
fn one_file_and_seed_always_give_the_same_report() {
    let text = DUEL.replace("seconds = 120", "seconds = 5\nbots = 4\ndamage = true");
    let first = run(&scenario(&text));
    assert_eq!(first, run(&scenario(&format!("\u{feff}{}", text.replace('\n', "\r\n")))));
    assert_ne!(first.players, run(&scenario(&format!("seed = 2\n{text}"))).players);
}

#[test]
fn a_crowd_stays_within_its_bytes() {
    for bot in run(&scenario(&CROWD.replace("seconds = 30", "seconds = 10"))).players.values() {
        assert!(
            bot.down_bytes_per_s <= 40_000.0
                && bot.up_bytes_per_s <= 5000.0
                && bot.mispredictions == 0
        );
    }
}

#[test]
fn a_mistake_is_named_with_its_line_and_the_choices() {
    let player = "seconds = 1\n[[player]]\nname = 'p'\n";
    let cases: &[(&str, &[&str])] = &[
        ("seconds = 1\nsed = 2", &["line 2", "`sed`", "`seed`"]),
        ("seed = 2", &["seconds"]),
        ("seconds = nan", &["line 1", "seconds", "out of range"]),
        ("seconds = 0", &["line 1", "above 0"]),
        ("seconds = 1\nlink = 'worse'", &["line 2", "worse", "awful"]),
        ("seconds = 1\nlink = { loss = 5 }", &["line 2", "loss", "from 0 to 1"]),
        ("seconds = 1\nlink = { delay_ms = [9, 1] }", &["line 2", "delay"]),
        ("seconds = 1\ntick_rate = 0", &["line 2", "10 to 240"]),
        ("seconds = 1\nsnapshot_rate = 90", &["line 2", "tick rate, 60"]),
        ("seconds = 1\nlevel = 'areana'", &["line 2", "areana", "\"arena\""]),
        ("seconds = 1\nrig = 'none.glb'", &["line 2", "none.glb"]),
        ("seconds = 1\nbots = 99999999999", &["line 2", "1024"]),
        ("+fps = 0", &["line 4", "fps"]),
        ("+on = 'lift'", &["line 4", "lift", "none"]),
        ("+weapon = 'bow'", &["line 4", "bow", "launcher"]),
        ("+aim = { player = 'q', bone = 'head' }", &["line 4", "\"q\"", "\"p\""]),
        (
            "+aim = { player = 'q', bone = 'nose' }\n[[player]]\nname = 'q'",
            &["line 4", "nose", "pelvis"],
        ),
        ("+script = [\n{ hold = ['dance'], seconds = 1 }]", &["line 5", "dance", "crouch"]),
        ("+[[player]]\nname = 'p'", &["line 3", "two players"]),
        ("+[[event]]\nat_s = 1\nkind = 'shove'", &["line 6", "shove", "teleport"]),
        ("+[[event]]\nat_s = 1\nkind = 'push'\nplayer = 'p'", &["line 4", "needs `velocity`"]),
        (
            "+[[event]]\nat_s = 1\nkind = 'server_stall'\nseconds = 1\nplayer = 'p'",
            &["takes no `player`"],
        ),
    ];
    for (text, words) in cases {
        let text = text.replacen('+', player, 1);
        let error = Scenario::parse(&text, Path::new("mine.toml")).err().expect(&text).to_string();
        assert!(error.starts_with("mine.toml") && !error.contains('\n'), "{error}");
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}
