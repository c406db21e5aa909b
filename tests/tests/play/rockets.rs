//! A rocket's fate does not depend on ping.

use std::sync::Arc;

use hindsight_game::frame::Cue;
use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use hindsight_game::sim::RocketEnd;
use hindsight_tests::{run, scenario, watch};
use hindsight_tools::lab::{Report, Step};
use hindsight_tools::scenario::Scenario;

fn crossing(one_way_ms: u32) -> Scenario {
    scenario(&format!(
        "seconds = 5\n[[player]]\nname = 'shooter'\nat = [0, 0, 0]\nweapon = 'launcher'\nfps = 2000\n\
         link = {{ delay_ms = [{one_way_ms}, {one_way_ms}] }}\n\
         [[player]]\nname = 'target'\nat = [-9, 0, -8]\nscript = [{{ hold = ['right'], seconds = 9 }}]"
    ))
}

/// Fires straight ahead, at the chest's height, when the target is drawn at `x`.
fn fire_when_drawn_at(scenario: &Scenario, x: f32) -> (Vec<RocketEnd>, Vec<Vec3>, Report) {
    let (mut ends, mut drawn, mut has_fired) = (Vec::new(), Vec::new(), false);
    let report = watch(scenario, |lab, step, _| match step {
        Step::Tick(_) => ends.extend(&lab.server.journal().landed),
        Step::Frame(0) => {
            let client = &mut lab.actors[0].client;
            drawn.extend(client.frame().projectiles.iter().map(|rocket| rocket.position));
            if client.frame().characters[0].stance.root.x >= x
                && !std::mem::replace(&mut has_fired, true)
            {
                let aim = hindsight_game::input::Aim::along(Vec3::new(0.0, -0.3, -8.0));
                client.control(&hindsight_game::input::Controls {
                    aim,
                    held: hindsight_net::MoveFlags::FIRE,
                    ..Default::default()
                });
            }
        }
        Step::Frame(_) => {}
    });
    (ends, drawn, report)
}

#[test]
fn it_meets_a_crossing_target_on_the_same_bone_once_at_any_ping() {
    for lead in [-1.3, -1.2] {
        let bones = [0, 50, 125].map(|one_way_ms| {
            let (ends, _, report) = fire_when_drawn_at(&crossing(one_way_ms), lead);
            assert_eq!((ends.len(), report.players["shooter"].hits), (1, 1));
            let target = &report.players["target"];
            assert_eq!((target.corrections, target.mispredictions), (1, 0));
            assert!(target.apex_m > 0.1, "not knocked back");
            ends[0].hit.unwrap().bone
        });
        assert_eq!(bones, [bones[0]; 3]);
    }
}

#[test]
fn its_owner_sees_it_at_once_and_it_never_jumps() {
    let (_, drawn, _) = fire_when_drawn_at(&crossing(125), -8.0);
    assert!(drawn[0].z > -1.0 && drawn[drawn.len() - 1].z < -30.0, "{:?}", drawn[0]);
    for pair in drawn.windows(2) {
        assert!(((pair[1] - pair[0]).norm() - 0.02).abs() < 0.002, "{pair:?}");
    }
}

#[test]
fn a_wall_with_no_thickness_always_stops_it() {
    for (one_way_ms, centimetres) in [0, 50, 125].into_iter().cycle().zip((50..760).step_by(59)) {
        let (mut scenario, z) = (crossing(one_way_ms), centimetres as f32 / -100.0);
        let mut source = scenario.server.level.source().clone();
        source.surfaces[0].triangles.push([
            Vec3::new(-20.0, -1.0, z),
            Vec3::new(20.0, -1.0, z),
            Vec3::new(0.0, 20.0, z),
        ]);
        scenario.server.level = Arc::new(Level::from_source(source).unwrap());
        let (ends, _, report) = fire_when_drawn_at(&scenario, -1.2);
        assert!(ends.len() == 1 && (0.0..0.1).contains(&(ends[0].at.z - z)), "{ends:?}");
        assert_eq!((ends[0].hit, report.players["target"].corrections), (None, 0));
    }
}

#[test]
fn a_rocket_jump_is_predicted_and_explodes_once() {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios/rocket-jump.toml");
    let mut scenario = Scenario::load(&path).unwrap();
    assert_eq!(run(&scenario).players["a"].corrections, 0);
    for seed in 1..=4 {
        scenario.server.seed = seed;
        scenario.set_link(hindsight_net::transport::LinkProfile::BAD);
        let mut explosions = [0; 2];
        let report = watch(&scenario, |lab, step, _| {
            if let Step::Frame(index) = step {
                let cues = lab.actors[index].client.frame().cues.iter();
                explosions[index] +=
                    cues.filter(|cue| matches!(cue, Cue::Explosion { .. })).count();
            }
        });
        let jumper = &report.players["a"];
        assert!(jumper.corrections == 0 && jumper.apex_m > 4.0 && explosions == [1, 1]);
    }
}

#[test]
fn its_owner_sees_it_explode_where_the_server_has_it_hit() {
    let mut scenario = crossing(125);
    scenario.players[0].fps = 60.0;
    let (ends, drawn, report) = fire_when_drawn_at(&scenario, -1.3);
    assert!(ends[0].hit.is_some() && report.players["shooter"].corrections == 0);
    assert!((drawn.last().unwrap() - ends[0].at).norm() < 1.4, "{drawn:?}, {:?}", ends[0].at);
}

#[test]
fn it_and_its_blast_reach_only_those_who_are_near_them() {
    let watcher = |name: &str, at: &str| format!("[[player]]\nname = '{name}'\nat = {at}\n");
    let mut scenario = scenario(&format!(
        "seconds = 8\ninterest_m = 30\n[[player]]\nname = 'shooter'\nat = [0, 0, 0]\nweapon = 'launcher'\n\
         script = [{{ seconds = 2 }}, {{ hold = ['fire'], seconds = 0.05 }}, {{ seconds = 99 }}]\n{}{}{}",
        watcher("by the shooter", "[8, 0, 0]"),
        watcher("by the wall", "[8, 0, -90]"),
        watcher("far away", "[200, 0, 0]"),
    ));
    let mut source = scenario.server.level.source().clone();
    let wall = [[-20.0, -1.0], [20.0, -1.0], [0.0, 20.0]].map(|[x, y]| Vec3::new(x, y, -100.0));
    source.surfaces[0].triangles.push(wall);
    scenario.server.level = Arc::new(Level::from_source(source).unwrap());
    let (mut depths, mut blasts) = ([const { Vec::new() }; 4], [0; 4]);
    watch(&scenario, |lab, step, _| {
        if let Step::Frame(index) = step {
            let frame = lab.actors[index].client.frame();
            depths[index].extend(frame.projectiles.iter().map(|rocket| -rocket.position.z));
            blasts[index] +=
                frame.cues.iter().filter(|cue| matches!(cue, Cue::Explosion { .. })).count();
        }
    });
    assert_eq!(blasts, [1, 0, 1, 0]);
    let [own, leaving, coming, far] =
        depths.map(|all| all.first().copied().zip(all.last().copied()));
    assert!(own.is_some_and(|(first, last)| first < 2.0 && last > 95.0), "{own:?}");
    assert!(leaving.is_some_and(|(first, last)| first < 10.0 && last < 50.0), "{leaving:?}");
    assert!(coming.is_some_and(|(first, last)| first > 50.0 && last > 95.0), "{coming:?}");
    assert_eq!(far, None);
}
