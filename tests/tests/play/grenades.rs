//! A grenade flies at once for its thrower.

use hindsight_game::frame::Cue;
use hindsight_game::math::Vec3;
use hindsight_game::weapon::WeaponKind;
use hindsight_tests::{edit_level, on_link, player, wall, watch};
use hindsight_tools::lab::Step;

#[test]
fn a_throw_bounces_off_a_wall_explodes_once_and_costs_its_thrower_no_correction() {
    let thrower = player("a", [0.0; 3], "", &[("", 0.5), ("grenade", 0.01), ("", 0.0)]);
    let bystander = player("b", [1.5, 0.0, 0.0], "", &[]);
    for (link, seed) in [("perfect", 1), ("average", 1), ("bad", 1), ("bad", 2), ("bad", 3)] {
        let mut scenario = on_link(
            &format!("seconds = 4\nseed = {seed}\ndamage = true\n{thrower}{bystander}"),
            link,
        );
        edit_level(&mut scenario, |level| level.surfaces.push(wall([-9.0, -4.0], [9.0, -4.0])));
        let mut drawn: [Vec<(f64, Vec3)>; 2] = Default::default();
        let (mut explosions, mut damage) = ([0; 2], Vec::new());
        let report = watch(&scenario, |lab, step, seconds| match step {
            Step::Tick(_) => damage.extend(lab.server.journal().damage.clone()),
            Step::Frame(index) => {
                let frame = lab.actors[index].client.frame();
                assert!(frame.props.len() <= 1);
                drawn[index].extend(frame.props.first().map(|prop| (seconds, prop.position)));
                explosions[index] +=
                    frame.cues.iter().filter(|cue| matches!(cue, Cue::Explosion { .. })).count();
            }
        });
        assert!(
            drawn[0][0].0 < 0.56 && (118..=122).contains(&drawn[0].len()) && drawn[1].len() > 90
        );
        for pair in drawn[0].windows(2) {
            assert!(
                (pair[1].1 - pair[0].1).norm() < 0.3 && pair[1].1.y > 0.07 && pair[1].1.z > -4.0
            );
        }
        let furthest = drawn[0].iter().map(|(_, at)| at.z).fold(0.0, f32::min);
        assert!(furthest < -3.7 && drawn[0].last().unwrap().1.z > -2.0);
        assert!(explosions == [1, 1] && damage.len() == 2);
        assert!(damage.iter().all(|it| it.weapon == WeaponKind::Grenade && it.dealt > 10));
        let [a, b] = ["a", "b"].map(|name| &report.players[name]);
        assert!(a.apex_m > 0.1 && (a.corrections, b.corrections, b.mispredictions) == (0, 1, 0));
    }
}
