//! Players are solid, and meeting one costs no correction.

use hindsight_game::level::Surface;
use hindsight_game::math::Vec3;
use hindsight_tests::{edit_level, on_link, player, wall, watch};
use hindsight_tools::lab::{Report, Step};
use hindsight_tools::scenario::Scenario;

const LINKS: [&str; 3] = ["perfect", "average", "bad"];

fn at(name: &str) -> String {
    format!("aim = {{ player = '{name}', bone = 'chest' }}")
}

struct Played {
    report: Report,
    /// Each player's feet, in each of its frames.
    feet: Vec<Vec<Vec3>>,
    /// The nearest that any eye came to a hitbox that it drew.
    least_gap: f32,
}

fn play(scenario: &Scenario) -> Played {
    let mut feet = vec![Vec::new(); scenario.players.len()];
    let mut least_gap = f32::MAX;
    let end = scenario.length.as_secs_f64();
    let report = watch(scenario, |lab, step, seconds| {
        let Step::Frame(index) = step else { return };
        let (frame, rig) = (lab.actors[index].client.frame(), lab.actors[index].client.rig());
        feet[index].extend((seconds < end).then_some(frame.camera.stance.root));
        for hitbox in frame.characters.iter().flat_map(|other| rig.pose(&other.stance)) {
            least_gap = least_gap.min(hitbox.distance_to(frame.camera.eye));
        }
    });
    println!("the nearest hitbox was {least_gap} m from an eye");
    Played { report, feet, least_gap }
}

impl Played {
    fn assert_smooth(&self) {
        for (name, player) in &self.report.players {
            assert!(player.corrections == 0 && player.largest_jump_cm < 0.1, "{name}: {player:?}");
        }
    }

    /// The most that anyone went back along its own way in the last ten seconds, summed over frames.
    fn backtracking(&self) -> f32 {
        let of = |feet: &Vec<Vec3>| {
            let late = &feet[feet.len() - 600..];
            let walked: f32 = late.windows(2).map(|pair| (pair[1] - pair[0]).norm()).sum();
            walked - (late[599] - late[0]).norm()
        };
        self.feet.iter().map(of).fold(0.0, f32::max)
    }

    fn last(&self, player: usize) -> Vec3 {
        *self.feet[player].last().unwrap()
    }
}

fn with_walls(text: &str, link: &str, walls: Vec<Surface>) -> Scenario {
    let mut scenario = on_link(text, link);
    edit_level(&mut scenario, |level| level.surfaces.extend(walls));
    scenario
}

fn corridor() -> Vec<Surface> {
    [-0.5, 0.5].map(|x| wall([x, 20.0], [x, -20.0])).into()
}

#[test]
fn walking_into_a_still_player_while_firing_misses_nothing() {
    let text = include_str!("../../scenarios/point-blank.toml");
    for link in LINKS {
        for seed in 1..=4 {
            let played = play(&on_link(&format!("seed = {seed}\n{text}"), link));
            let shooter = &played.report.players["a"];
            assert!(shooter.shots_fired > 25 && shooter.hits == shooter.shots_fired);
            assert!(played.least_gap > 0.05 && played.report.players["b"].distance_m == 0.0);
            played.assert_smooth();
        }
    }
}

#[test]
fn the_eye_stays_out_of_a_still_player_from_any_side_and_in_any_posture() {
    for (own, other) in
        [("sprint", ""), ("crouch", ""), ("", "crouch"), ("crouch", "crouch"), ("jump", "aim")]
    {
        for [x, z] in [[0.0, 2.0], [0.0, -2.0], [2.0, 0.0], [-1.4, -1.4]] {
            let a = player("a", [x, 0.0, z], &at("b"), &[(&format!("forward {own}"), 0.0)]);
            let b = player("b", [0.0; 3], "", &[(other, 0.0)]);
            assert!(play(&on_link(&format!("seconds = 2\n{a}{b}"), "bad")).least_gap > 0.0);
        }
    }
}

#[test]
fn two_who_run_at_each_other_stop_and_stay_stopped() {
    for link in LINKS {
        for (keys, apart) in
            [("forward", 10.0), ("forward sprint", 14.0), ("forward", 3.0), ("forward", 1.3)]
        {
            let a = player("a", [0.0; 3], &at("b"), &[(keys, 0.0)]);
            let b = player("b", [0.0, 0.0, -apart], &at("a"), &[(keys, 0.0)]);
            let played = play(&on_link(&format!("seconds = 20\n{a}{b}"), link));
            played.assert_smooth();
            let gap = played.last(0) - played.last(1);
            println!("{keys} from {apart} m: {gap:?} apart, {} m back", played.backtracking());
            assert!(
                (0.69..0.85).contains(&gap.norm()) && gap.z > 0.0 && played.backtracking() < 0.01
            );
        }
    }
}

#[test]
fn following_a_slower_player_is_steady() {
    for link in LINKS {
        let a = player("a", [0.0; 3], "", &[("forward sprint", 0.0)]);
        let b = player("b", [0.0, 0.0, -3.0], "", &[("forward crouch", 0.0)]);
        let played = play(&on_link(&format!("seconds = 20\n{a}{b}"), link));
        played.assert_smooth();
        assert!(played.last(0).z > played.last(1).z && played.backtracking() < 0.01);
        let steps = played.feet[0][600..].windows(2).map(|pair| (pair[0].z - pair[1].z) * 60.0);
        let worst = steps.map(|speed| (speed - 3.0).abs()).fold(0.0, f32::max);
        assert!(worst < 1.0, "its speed strays by {worst} m/s");
    }
}

#[test]
fn eight_get_through_a_doorway_or_come_to_rest_before_one_who_holds_it() {
    for link in LINKS {
        for (goal_z, through) in [(-60.0, 8), (0.0, 0)] {
            // They make for a player who stands far beyond the doorway, or in it.
            let crowd: String = (0..8u8)
                .map(|n| {
                    let start = [f32::from(n % 4) * 0.9 - 1.3, 0.0, 3.0 + f32::from(n / 4) * 1.1];
                    player(&format!("p{n}"), start, &at("goal"), &[("forward", 0.0)])
                })
                .collect();
            let goal = player("goal", [0.0, 0.0, goal_z], "", &[]);
            let funnel = [-1.0, 1.0].map(|side| wall([side * 0.5, 0.0], [side * 4.0, 4.0]));
            let played =
                play(&with_walls(&format!("seconds = 20\n{crowd}{goal}"), link, funnel.into()));
            played.assert_smooth();
            let beyond = (0..8).filter(|&n| played.last(n).z < 0.0).count();
            println!("{beyond} got through; {} m back", played.backtracking());
            assert_eq!((beyond, played.report.players["goal"].distance_m), (through, 0.0));
            assert!(through > 0 || played.backtracking() < 0.05);
        }
    }
}

#[test]
fn nobody_gets_past_a_player_who_stands_in_a_narrow_corridor() {
    let tries =
        ["forward sprint", "forward sprint left", "forward jump", "forward right crouch", "back"];
    let steps = tries.map(|keys| {
        format!("{{ hold = {:?}, seconds = 0.37 }}", keys.split(' ').collect::<Vec<_>>())
    });
    let script = steps[..4].join(", ") + ", " + &steps.join(", ");
    for link in LINKS {
        for (x, keys) in [(0.0, ""), (0.14, ""), (-0.14, "crouch")] {
            let attackers = [2, 4].map(|z| {
                format!("[[player]]\nname = 'a{z}'\nat = [0, 0, {z}]\nscript = [{script}]\n")
            });
            let holder = player("holder", [x, 0.0, 0.0], "", &[(keys, 0.0)]);
            let played = play(&with_walls(
                &format!("seconds = 20\n{}{holder}", attackers.concat()),
                link,
                corridor(),
            ));
            played.assert_smooth();
            let furthest =
                played.feet[..2].concat().iter().map(|feet| feet.z).fold(f32::MAX, f32::min);
            assert!((0.7..0.85).contains(&furthest), "{furthest}");
            assert_eq!(played.report.players["holder"].distance_m, 0.0);
        }
    }
}

#[test]
fn riders_of_one_lift_are_solid_to_each_other() {
    let a = format!(
        "[[player]]\nname = 'a'\non = 'lift'\n{}\nscript = [{{ hold = ['forward'], seconds = 99 }}]\n",
        at("b")
    );
    let played = play(&on_link(
        &format!("seconds = 16\nlevel = 'arena'\n{a}[[player]]\nname = 'b'\non = 'lift'"),
        "bad",
    ));
    played.assert_smooth();
    let heights = || played.feet[0].iter().map(|feet| feet.y);
    assert!(heights().any(|y| y < 1.0) && heights().any(|y| y > 4.0) && played.least_gap > 0.0);
}
