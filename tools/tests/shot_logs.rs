//! The lab's commands, as processes, on the shot log of a game that is not the sample.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use hindsight_net::shots::{Hitbox, Scene, Shape, Shot};
use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{Movement, Rule, Rules, Server, ServerConfig, StepContext};
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

const NAMES: [&str; 4] = ["ann", "ann", "山田太郎さん", "</script>e\u{301}"];

/// Each player is a ball on the X axis, and shoots along it twice a second.
struct Balls;

impl Movement for Balls {
    type State = f32;
    type Input = ();

    fn step(&mut self, _: &mut f32, (): &(), _: StepContext) {}
}

impl Scene for Balls {
    type Sample = f32;
    type Label = &'static str;

    fn bounds(&self, &x: &f32) -> Shape {
        Shape::Sphere { centre: [x, 0.0, 0.0], radius: 0.5 }
    }

    fn pose(&self, x: &f32, hitboxes: &mut Vec<Hitbox<&'static str>>) {
        hitboxes.push(Hitbox { label: "<b>all", shape: self.bounds(x) });
    }
}

impl Hooks<Balls> for Balls {
    fn server_tick(&mut self, server: &mut Server<f32, ()>, balls: &mut Balls) {
        for (shooter, next) in server.simulate(balls) {
            _ = server.judge(&Balls, shooter, &next, Shot::ray([1.0, 0.0, 0.0], 50.0).named("弓"));
        }
        for (client, x) in server.clients().zip([0.0, 3.0, 6.0, 9.0]) {
            if server.state(client) != Some(&x) {
                server.alter_named(client, "spawn", |state| *state = x);
            }
            server.set(server.entity_of(client).unwrap(), &x).unwrap();
        }
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Balls>) {
        while let Some(due) = player.client.due_move() {
            let view = player.client.view().filter(|_| due.tick.0.is_multiple_of(30));
            player.client.predict(&mut Balls, (), view);
        }
    }
}

fn write_log(path: &Path) {
    let config = ServerConfig::new(Rules::new().state(Rule::<f32>::skip_owner().interpolated()));
    let mut rig = Rig::with_hooks(config, Balls, 1, Balls);
    rig.server.track_eyes(|&x| [x, 0.0, 0.0]);
    for name in NAMES {
        let mut config = rig.client_config();
        config.name = name.into();
        rig.join_with(config, Balls, LinkProfile::PERFECT);
        rig.settle();
    }
    rig.server.log_shots(File::create(path).unwrap());
    rig.run(Duration::from_secs(5));
}

/// Whether it succeeded, and its two outputs.
fn lab(command: &str, path: &Path, flags: &[&str]) -> (bool, String, String) {
    let mut lab = Command::new(env!("CARGO_BIN_EXE_hindsight-lab"));
    let output = lab.arg(command).arg(path).args(flags).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.success(), out, errors)
}

#[test]
fn all_three_commands_read_it_and_tell_its_players_apart() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("balls.log");
    write_log(&path);

    let (_, table, errors) = lab("shots", &path, &[]);
    assert!(errors.is_empty() && table.contains("hit ann (2)'s <b>all"), "{table}{errors}");
    for row in table.lines().skip(1) {
        let (before, _) = row.split_once('弓').unwrap();
        assert_eq!(Some(before.width()), table.find("weapon"), "{table}");
    }
    let listed = |flags: &[&str]| -> Vec<Value> {
        let (_, lines, _) = lab("shots", &path, &[flags, &["--json"]].concat());
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    assert_eq!([&[][..], &["--player", "ann"]].map(|flags| listed(flags).len()), [40, 20]);
    let second = listed(&["--player", "ann (2)"]);
    assert!(
        second.len() == 10
            && second.iter().all(|it| it["shooter_id"] == 2 && it["shooter"] == "ann")
    );
    assert_eq!(listed(&["--target", NAMES[2]]), second);
    assert!(second[0]["victim_delay_ms"]["total"].as_u64() > Some(0));

    let (_, text, _) = lab("explain", &path, &["--shot", &second[0]["shot"].to_string()]);
    assert!(text.contains("ann (2) fired the 弓") && text.contains("2.5 m away"), "{text}");

    #[cfg(unix)]
    {
        let mut piped = Command::new("sh");
        piped.args([
            "-c",
            r#"cat "$1" | "$0" shots /dev/stdin"#,
            env!("CARGO_BIN_EXE_hindsight-lab"),
        ]);
        assert_eq!(piped.arg(&path).output().unwrap().stdout, table.as_bytes());
    }

    assert!(lab("report", &path, &[]).0);
    let page = fs::read_to_string(path.with_added_extension("html")).unwrap();
    assert!(page.contains(NAMES[2]) && !page.contains(NAMES[3]) && !page.contains("<b>all"));

    let (has_verified, _, errors) = lab("verify", &path, &[]);
    assert!(!has_verified && errors.contains("needs a recording of the sample"), "{errors}");
}

#[test]
fn a_cut_damaged_or_foreign_one_gets_a_clear_message_from_each() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("balls.log");
    write_log(&path);
    let whole = fs::read(&path).unwrap();
    let mut damaged = whole.clone();
    *damaged.iter_mut().nth_back(6).unwrap() ^= 1;
    for (bytes, is_read, message) in [
        (&whole[..whole.len() / 2], true, "is truncated"),
        (&whole[..20], false, "cut short before the match begins"),
        (&damaged, false, "is corrupt in the block at byte"),
        (b"notes", false, "is not a Hindsight recording or shot log"),
        (b"", false, "is empty"),
    ] {
        fs::write(&path, bytes).unwrap();
        for (command, flags) in [("shots", &[][..]), ("explain", &["--shot", "1"]), ("report", &[])]
        {
            let (has_succeeded, _, errors) = lab(command, &path, flags);
            assert!(has_succeeded == is_read && errors.contains(message), "{command}: {errors}");
            assert!(errors.contains("balls.log"), "{errors}");
        }
    }
}
