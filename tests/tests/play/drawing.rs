//! What the eye sees: smooth at any frame rate, and not bought with delay.

use hindsight_game::math::Vec3;
use hindsight_game::player::PlayerState;
use hindsight_tests::{on_link, run, scenario, watch};
use hindsight_tools::lab::Step;

#[test]
fn a_jump_is_the_same_at_any_frame_rate_and_the_shortest_tap_is_one_jump() {
    let apexes = [30, 60, 144, 1000].map(|fps| {
        let text = format!(
            "seconds = 9.9\nlink = 'average'\n[[player]]\nname = 'p'\nat = [0, 0, 0]\nfps = {fps}\n\
             script = [{{ hold = ['jump'], seconds = 0.001 }}, {{ hold = [], seconds = 1.006 }}]"
        );
        let player = &run(&scenario(&text)).players["p"];
        assert_eq!(player.jumps, 10);
        player.apex_m
    });
    assert!(apexes[0] > 0.5 && apexes.iter().all(|&apex| apex == apexes[0]), "{apexes:?}");
}

/// The share of frames whose drawn speed is within 5% of the last frame's and of the run speed, for
/// the player's own eye and for the other player.
fn steady_shares(link: &str, fps: f64) -> [f64; 2] {
    let runner = |name, x| {
        format!(
            "[[player]]\nname = '{name}'\nat = [{x}, 0, 200]\nfps = {fps}\nscript = [{{ hold = ['forward'], seconds = 99 }}]\n"
        )
    };
    let mut paths: [Vec<Vec3>; 2] = Default::default();
    watch(
        &on_link(&format!("seconds = 40\n{}{}", runner("a", 0), runner("b", 5)), link),
        |lab, step, time| {
            if step == Step::Frame(0) && (2.0..40.0).contains(&time) {
                let frame = lab.actors[0].client.frame();
                paths[0].push(frame.camera.eye);
                paths[1].push(frame.characters[0].stance.root);
            }
        },
    );
    paths.map(|path| {
        let speeds: Vec<f64> =
            path.windows(2).map(|pair| f64::from((pair[1] - pair[0]).norm()) * fps).collect();
        let is_steady = |pair: &&[f64]| {
            (pair[1] / pair[0] - 1.0).abs() <= 0.05 && (pair[1] / 6.0 - 1.0).abs() <= 0.05
        };
        speeds.windows(2).filter(is_steady).count() as f64 / (speeds.len() - 1) as f64
    })
}

#[test]
fn drawn_speed_is_steady_from_frame_to_frame() {
    for fps in [59.94, 60.0, 144.0, 165.0] {
        assert_eq!(steady_shares("perfect", fps), [1.0; 2], "{fps} fps");
        let shares = steady_shares("bad", fps);
        println!("{fps} fps on bad: {shares:?}");
        assert!(shares.iter().all(|&share| share >= 0.99));
    }
}

#[test]
fn the_view_delay_stays_within_its_bounds() {
    for (link, most_ms, rtt_ms) in
        [("perfect", 50.0, 0.0), ("average", 100.0, 90.0), ("bad", 250.0, 300.0)]
    {
        for (seed, fps) in (1..).zip([30, 60, 60, 144]) {
            let text = format!("seconds = 30\nseed = {seed}\n[[player]]\nname = 'p'\nfps = {fps}");
            let player = &run(&on_link(&text, link)).players["p"];
            assert!((rtt_ms / 2.0..=most_ms).contains(&player.view_delay_ms));
            assert!((player.rtt_ms - rtt_ms).abs() < 35.0);
        }
    }
}

#[test]
fn a_rider_is_drawn_standing_on_its_platform() {
    for (index, name) in ["lift", "mover"].into_iter().enumerate() {
        let text = format!(
            "seconds = 20\nlevel = 'arena'\nlink = 'bad'\n[[player]]\nname = 'eye'\n[[player]]\nname = 'rider'\non = '{name}'"
        );
        let mut places = Vec::new();
        watch(&scenario(&text), |lab, _, _| {
            let client = &lab.actors[0].client;
            let deck = client.physics().level.movers()[index].deck() + client.frame().movers[index];
            assert!((client.frame().characters[0].stance.root - deck).norm() < 0.005);
            places.push(deck);
        });
        assert!(places.iter().any(|place| (place - places[0]).norm() > 1.0));
    }
}

#[test]
fn drawn_roots_lie_on_the_servers_unquantised_path() {
    let mut path = std::collections::HashMap::new();
    let mut compared = 0;
    watch(
        &on_link(hindsight_tools::scenario::built_in::DUEL, "perfect"),
        |lab, step, _| match step {
            Step::Tick(tick) => {
                let state: PlayerState = lab.server.get(lab.actors[1].player.unwrap()).unwrap();
                path.insert(tick, state.motion.position);
            }
            Step::Frame(0) => {
                let frame = lab.actors[0].client.frame();
                if let Some((from, to)) =
                    path.get(&frame.view_time.tick()).zip(path.get(&(frame.view_time.tick() + 1)))
                {
                    let apart = (from.lerp(to, frame.view_time.fraction())
                        - frame.characters[0].stance.root)
                        .norm();
                    assert!(apart < 0.01, "{apart} m");
                    compared += 1;
                }
            }
            Step::Frame(_) => {}
        },
    );
    assert!(compared > 17_000);
}

#[test]
fn without_snapshots_others_are_carried_on_briefly_and_then_held() {
    let text = "seconds = 5\n[[player]]\nname = 'eye'\nat = [0, 0, 0]\n\
                [[player]]\nname = 'runner'\nat = [5, 0, 0]\nscript = [{ hold = ['forward'], seconds = 99 }]\n\
                [[event]]\nat_s = 2\nkind = 'outage'\nplayer = 'eye'\nseconds = 2";
    let [mut at_first, mut at_last] = [0.0; 2];
    watch(&scenario(text), |lab, _, time| {
        let z = lab.actors[0].client.frame().characters[0].stance.root.z;
        (at_first, at_last) =
            (if time < 2.0 { z } else { at_first }, if time < 3.9 { z } else { at_last });
    });
    assert!((1.4..1.9).contains(&(at_first - at_last)), "{} m", at_first - at_last);
}
