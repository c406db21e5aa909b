//! What you see is what you hit.

use std::time::Duration;

use hindsight_game::math::Vec3;
use hindsight_game::sim::ssr::Ssr;
use hindsight_net::ReplicationError;
use hindsight_tests::{LINKS, on_link, sample, scenario, watch};
use hindsight_tools::lab::{Flaw, Lab, Report, ShotLine};
use hindsight_tools::scenario::Scenario;
use hindsight_tools::scenario::built_in::DUEL;
use nalgebra::Vector3;

fn duel(seconds: u32, settings: &str) -> String {
    DUEL.replace("seconds = 120", &format!("seconds = {seconds}\n{settings}"))
}

pub fn is_exact(report: &Report) -> bool {
    report.rewind_error_cm.p99 <= 0.1 && report.rewind_error_cm.mean <= 0.05
}

/// The first bone on a ray, by bisection in f64: it shares nothing with the game's ray test.
pub fn first_bone(
    hitboxes: &std::collections::BTreeMap<&'static str, [Vec3; 2]>,
    line: &ShotLine,
    origin: Vec3,
) -> Option<&'static str> {
    let (origin, direction): (Vector3<f64>, Vector3<f64>) = (origin.cast(), line.direction.cast());
    let entries = hitboxes.iter().filter_map(|(&name, ends)| {
        let [a, b]: [Vector3<f64>; 2] = ends.map(|end| end.cast());
        let outside = |along: f64| {
            let point = origin + direction * along;
            let share =
                ((point - a).dot(&(b - a)) / (b - a).norm_squared().max(1e-18)).clamp(0.0, 1.0);
            (point - a.lerp(&b, share)).norm() - f64::from(line.radius[name])
        };
        // The distance to a capsule is convex along a ray, so thirds find its least.
        let (mut near, mut far) = (0.0, f64::from(line.wall_m.unwrap_or(500.0)));
        for _ in 0..50 {
            let third: f64 = (far - near) / 3.0;
            if outside(near + third) < outside(far - third) { far -= third } else { near += third }
        }
        let (mut out, mut inside) = (0.0, Some(near).filter(|&near| outside(near) <= 0.0)?);
        for _ in 0..40 {
            let middle = (out + inside) / 2.0;
            if outside(middle) > 0.0 { out = middle } else { inside = middle }
        }
        Some((inside, name))
    });
    entries.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// Asserts all that is promised of a duel, and returns its shots.
fn assert_exact(scenario: &Scenario) -> (Report, Vec<ShotLine>) {
    let mut lines = Vec::new();
    let report = watch(scenario, |lab, _, _| lines.extend(lab.take_shots()));
    let shooter = &report.players["shooter"];
    assert!(is_exact(&report) && report.shots_not_rewound == 0);
    assert!(shooter.shots_fired > 30 && shooter.shots_accepted * 100 >= shooter.shots_fired * 99);
    assert!(shooter.shots_clamped * 100 <= shooter.shots_accepted, "{:?}", shooter.reasons);

    lines.retain(|line| {
        line.clamped.is_none() && line.hit_player.as_ref().is_none_or(|name| name == "target")
    });
    let differing = lines
        .iter()
        .filter(|line| first_bone(&line.drawn, line, line.drawn_eye) != line.hit_bone)
        .count();
    let misjudged = lines
        .iter()
        .filter(|line| first_bone(&line.judged, line, line.origin) != line.hit_bone)
        .count();
    assert!(
        !lines.is_empty() && differing.max(misjudged) * 1000 <= lines.len(),
        "{differing} and {misjudged}"
    );
    for line in lines.iter().filter(|line| !line.correction_fading && shooter.corrections == 0) {
        assert!((line.origin - line.drawn_eye).norm() <= 0.001, "{line:?}");
    }
    (report, lines)
}

#[test]
fn the_duel_is_judged_to_the_millimetre_on_every_link() {
    for link in LINKS {
        let shooter = &assert_exact(&on_link(DUEL, link)).0.players["shooter"];
        assert!(
            shooter.shots_fired >= 300
                && shooter.hits_on_aimed_bone * 100 >= shooter.shots_fired * 99
        );
    }
}

#[test]
fn at_any_frame_rate_and_snapshot_rate() {
    for link in LINKS {
        for (fps, snapshots) in
            [30, 60, 144, 240].into_iter().flat_map(|fps| [20, 30, 60].map(|rate| (fps, rate)))
        {
            let text = duel(20, &format!("snapshot_rate = {snapshots}\nseed = {fps}"));
            println!("{fps} fps, {snapshots} snapshots a second");
            assert_exact(&on_link(&text.replace("fps = 144", &format!("fps = {fps}")), link));
        }
    }
}

#[test]
fn at_other_tick_rates_and_across_the_wrap() {
    for hz in [20, 128] {
        assert_exact(&scenario(&duel(
            30,
            &format!("tick_rate = {hz}\nmax_rewind_ms = 800\nstart_tick = 4294967000"),
        )));
    }
}

#[test]
fn with_a_shooter_who_sprints_jumps_crouches_and_holds_the_trigger() {
    let moving = "script = [{ hold = ['fire', 'left', 'sprint'], seconds = 0.61 }, { hold = ['fire', 'right', 'jump'], seconds = 0.83 }, \
                  { hold = ['crouch'], seconds = 0.05 }, { hold = ['crouch', 'fire'], seconds = 0.3 }]\n#";
    for link in LINKS {
        for bone in ["head", "hand_l", "foot_r"] {
            let text = duel(20, "")
                .replacen("script = ", moving, 1)
                .replace("\"head\"", &format!("'{bone}'"));
            assert_eq!(assert_exact(&on_link(&text, link)).0.players["shooter"].corrections, 0);
        }
    }
}

#[test]
fn at_450_metres() {
    let shooter =
        &assert_exact(&scenario(&duel(20, "").replace("-20]", "-450]"))).0.players["shooter"];
    assert!(shooter.hits_on_aimed_bone * 100 >= shooter.shots_fired * 95);
}

#[test]
fn between_the_riders_of_two_platforms() {
    for link in LINKS {
        for (shooter, target) in [("lift", "mover"), ("mover", "lift")] {
            let text = format!(
                "seconds = 30\nlevel = 'arena'\n[[player]]\nname = 'shooter'\non = '{shooter}'\nfps = 144\n\
                 aim = {{ player = 'target', bone = 'head' }}\nscript = [{{ hold = ['fire'], seconds = 9 }}]\n\
                 [[player]]\nname = 'target'\non = '{target}'\n\
                 script = [{{ hold = ['jump'], seconds = 1 }}, {{ hold = ['crouch'], seconds = 0.6, turn_deg_s = 200 }}]"
            );
            let (_, lines) = assert_exact(&on_link(&text, link));
            println!(
                "{} of {} shots hit",
                lines.iter().filter(|line| line.hit_bone.is_some()).count(),
                lines.len()
            );
        }
    }
}

#[test]
fn across_teleports() {
    let teleport = |at: u32| {
        format!(
            "[[event]]\nat_s = {at}.1\nkind = 'teleport'\nplayer = 'target'\nto = [{}, 0, -20]\n",
            at % 2 * 30
        )
    };
    assert_exact(&scenario(&(duel(30, "") + &(0..30).map(teleport).collect::<String>())));
}

#[test]
fn in_a_crowd_under_a_budget_that_forces_skips() {
    let unlimited =
        hindsight_tests::run(&scenario(&duel(5, "bots = 24"))).players["shooter"].down_bytes_per_s;
    assert!(unlimited > 9000.0);
    for budget in [3000, 6000] {
        let (report, _) = assert_exact(&scenario(&duel(
            20,
            &format!("bots = 24\nbudget_bytes_per_s = {budget}\ninterest_m = 90"),
        )));
        assert!(
            report
                .players
                .values()
                .all(|player| player.down_bytes_per_s <= f64::from(budget) * 1.01)
        );
    }
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn with_characters_from_files() {
    for rig in ["AnimationLibrary_Godot_Standard.gltf", "mannequiny-0.3.0.glb", "CesiumMan.glb"] {
        let text = duel(120, &format!("rig = '{}'", sample("rigs").join(rig).display()));
        let shooter = &assert_exact(&scenario(&text)).0.players["shooter"];
        assert!(shooter.hits_on_aimed_bone * 100 >= shooter.shots_fired * 95);
    }
}

#[test]
fn each_rewind_flaw_fails_the_same_assertion() {
    for link in LINKS {
        let mut duel = on_link(DUEL, link);
        duel.length = Duration::from_secs(30);
        for flaw in Flaw::OF_REWIND {
            let report = Lab::run(&duel, Some(flaw)).unwrap();
            assert!(!is_exact(&report), "{flaw:?}");
            assert!((link, flaw) != ("bad", Flaw::NoRewind) || report.rewind_error_cm.mean > 100.0);
        }
    }
}

#[test]
fn a_target_that_ducks_within_the_latency_is_hit_where_it_was_drawn_and_missed_where_it_is() {
    // The shooter looks level, at a standing head's height, and never moves its aim.
    let hits_at = |fire_at: f32| {
        let text = format!(
            "seconds = 3\nlink = 'bad'\n[[player]]\nname = 'shooter'\nat = [0, 0, 0]\n\
             script = [{{ seconds = {fire_at} }}, {{ hold = ['fire'], seconds = 0.02 }}, {{ seconds = 99 }}]\n\
             [[player]]\nname = 'target'\nat = [0, 0, -10]\nlink = 'perfect'\n\
             script = [{{ seconds = 1 }}, {{ hold = ['crouch'], seconds = 1, turn_deg_s = 180 }}, {{ seconds = 99 }}]"
        );
        let mut crouch_on_server = None;
        let report = watch(&scenario(&text), |lab, _, _| {
            let target: hindsight_game::player::PlayerState =
                lab.server.get(lab.actors[1].player.unwrap()).unwrap();
            crouch_on_server = crouch_on_server.or(lab
                .server
                .journal()
                .shots
                .first()
                .map(|_| target.motion.crouch));
        });
        (report.players["shooter"].hits, crouch_on_server.unwrap())
    };
    assert_eq!(hits_at(1.15), (1, 1.0));
    assert_eq!(hits_at(2.15), (0, 0.0));
}

#[test]
fn the_rewind_record_has_no_rule_by_which_it_could_be_replicated() {
    let mut lab = Lab::new(&scenario(DUEL), None).unwrap();
    while lab.time().is_none() {
        lab.step().unwrap();
    }
    let character = lab.server.links().by_player.values().next().unwrap().character;
    let (mut records, mut net) = (lab.server.engine.world.query::<&Ssr>(), lab.server.net_mut());
    let record = records.iter().next().unwrap();
    assert!(matches!(net.set(character, record), Err(ReplicationError::NoRule(_))));
    assert!(matches!(net.set(character, &record.history), Err(ReplicationError::NoRule(_))));
}
