//! Where players spawn.

use hindsight_game::player::PlayerState;
use hindsight_tests::{scenario_file, watch};

#[test]
fn nobody_shares_a_spawn_point_while_another_is_free() {
    for seed in 1..=12 {
        let seeded = |text: String| text.replace("seed = 1", &format!("seed = {seed}"));
        let mut places = Vec::new();
        watch(&scenario_file("spawns.toml", seeded), |lab, _, _| {
            let states = lab.actors.iter().map(|it| lab.server.get::<PlayerState>(it.player?));
            places = states.map(|state| state.unwrap().motion.position).collect();
        });
        for (at, one) in places.iter().enumerate() {
            assert!(
                places[..at].iter().all(|other| (one - other).norm() > 29.9),
                "seed {seed}: {places:?}"
            );
        }
    }
}
