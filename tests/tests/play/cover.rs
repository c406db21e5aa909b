//! What a step, a low wall or a thin one keeps from a player.

use hindsight_game::level::{Level, LevelSource, Openings, Spawn, Surface};
use hindsight_game::math::Vec3;
use hindsight_game::movement::Motion;
use hindsight_game::player::{Physics, PlayerState};
use hindsight_game::predicted::Blast;
use hindsight_game::weapon::WeaponKind;
use hindsight_net::Tick;
use hindsight_tests::{edit_level, player, run, scenario, scenario_file, wall, watch};
use hindsight_tools::lab::Step;

#[test]
fn a_kerb_does_not_swallow_a_blast() {
    let mut dealt = 0;
    watch(&scenario_file("kerb.toml", |text| text), |lab, step, _| {
        let journal = lab.server.journal();
        let to_b = journal.damage.iter().filter(|it| Some(it.victim) == lab.actors[2].player);
        dealt += to_b.filter(|_| matches!(step, Step::Tick(_))).map(|it| it.dealt).sum::<u16>();
    });
    assert!((47..=53).contains(&dealt), "{dealt}");
}

/// The share of its strength in the open that a blast keeps, 3 m from a player and 1 m up, when a
/// wall stands just in front of the player between two places along X and up to a height.
fn share_kept([left, right]: [f32; 2], height: f32) -> f32 {
    let strength = |walls: Vec<Surface>| {
        let floor = [[-9.0, -9.0], [0.0, 9.0], [9.0, -9.0]].map(|[x, z]| Vec3::new(x, 0.0, z));
        let surfaces = [walls, vec![Surface::plain(vec![floor], [128; 3])]].concat();
        let spawns = vec![Spawn { feet: Vec3::zeros(), yaw: 0.0 }];
        let source = LevelSource { surfaces, spawns, ..LevelSource::default() };
        let level = Level::from_source(source).unwrap().into();
        let physics = Physics {
            level,
            tuning: Default::default(),
            rate: Default::default(),
            has_spread: false,
        };
        let state = PlayerState {
            motion: Motion::standing_at(Vec3::zeros()),
            alive: true,
            ..Default::default()
        };
        let blast = Blast { weapon: WeaponKind::Grenade, at: Vec3::new(0.0, 1.0, -3.0) };
        blast.on(&state, Tick(0), &physics, &Openings::default()).map_or(0.0, |it| it.1)
    };
    let mut cover = wall([left, -0.4], [right, -0.4]);
    cover.triangles.iter_mut().flatten().for_each(|corner| corner.y *= height / 3.0);
    strength(vec![cover]) / strength(Vec::new())
}

#[test]
fn a_blast_does_as_much_as_it_sees_of_the_body() {
    let behind_walls = [0.15, 0.6, 1.0, 1.4, 2.0].map(|height| share_kept([-5.0, 5.0], height));
    for (found, right) in behind_walls.into_iter().zip([1.0, 0.8, 0.6, 0.2, 0.0]) {
        assert!((found - right).abs() < 0.21, "{behind_walls:?}");
    }
    assert!(behind_walls.is_sorted_by(|a, b| a > b) && behind_walls[4] == 0.0, "{behind_walls:?}");
    let behind_a_corner = share_kept([-0.12, 5.0], 3.0);
    assert!((0.3..0.4).contains(&behind_a_corner), "{behind_a_corner}");
    assert_eq!(share_kept([-0.04, 0.04], 3.0), 1.0, "behind a post");
}

#[test]
fn a_hand_that_pokes_through_a_wall_cannot_be_hit_by_any_weapon() {
    for weapon in ["rifle", "shotgun", "launcher"] {
        let armed = |text: String| {
            text.replace("name = \"a\"", &format!("name = 'a'\nweapon = '{weapon}'"))
        };
        let shooter = &run(&scenario_file("through-wall.toml", armed)).players["a"];
        assert!(shooter.shots_accepted > 0 && shooter.hits == 0, "{weapon}");
    }
    let striking = |text: String| text.replace("fire", "melee").replace("-10]", "-1.2]");
    let striker = &run(&scenario_file("through-wall.toml", striking)).players["a"];
    assert!(striker.shots_accepted > 0 && striker.hits == 0);
}

#[test]
fn a_hand_that_shows_round_a_corner_can_be_hit() {
    let taps = [("fire", 0.05), ("", 0.3), ("fire", 0.05), ("", 0.0)];
    let a = player("a", [10.0, 0.0, -0.5], "aim = { player = 'b', bone = 'hand_l' }", &taps);
    let mut scenario = scenario(&format!("seconds = 1\n{a}{}", player("b", [0.0; 3], "", &[])));
    // It hides all of b but what reaches ahead of its capsule.
    edit_level(&mut scenario, |level| level.surfaces.push(wall([0.36, -0.3], [0.36, 5.0])));
    assert_eq!(run(&scenario).players["a"].hits, 2);
}
