//! The match, as its clients see it.

use hindsight_game::level::Level;
use hindsight_game::replicated::MatchPhase::{Countdown, Play, Results, WarmUp};
use hindsight_game::replicated::{Match, Score};
use hindsight_tests::{scenario, watch};
use hindsight_tools::lab::Step;

use crate::bare_sim::BareSim;

#[test]
fn a_client_sees_the_phases_the_scores_the_pings_and_the_kills() {
    let mut scenario =
        scenario("seconds = 70\nlevel = 'arena'\nlink = 'average'\ndamage = true\nbots = 6");
    let rules = &mut scenario.server.rules;
    (rules.rounds, rules.score_limit, rules.warm_up_seconds, rules.results_seconds) =
        (true, 2, 8, 2);
    let (mut phases, mut kills_shown) = (Vec::new(), 0);
    watch(&scenario, |lab, step, _| {
        let frame = lab.actors[0].client.frame();
        let hud = &frame.hud;
        if step == Step::Frame(0) && phases.last() != Some(&(hud.phase, hud.round)) {
            phases.push((hud.phase, hud.round));
            if hud.phase == Results {
                assert_eq!((hud.scoreboard.len(), hud.scoreboard[0].kills), (6, 2));
                assert!(
                    hud.scoreboard.iter().all(|line| (60..150).contains(&line.ping_ms)),
                    "{:?}",
                    hud.scoreboard
                );
            }
        }
        assert!(frame.characters.iter().all(|character| character.name.starts_with("bot")));
        kills_shown += hud.kill_feed.iter().filter(|kill| kill.victim.starts_with("bot")).count();
    });
    assert_eq!(
        phases[..6],
        [(WarmUp, 0), (Countdown, 0), (Play, 1), (Results, 1), (Countdown, 1), (Play, 2)]
    );
    assert!(kills_shown > 0);
}

#[test]
fn in_a_large_match_scores_reach_everyone_and_a_kill_only_those_near_it() {
    for (players, far_sees_the_kill) in [(64, true), (65, false)] {
        let mut text = "seconds = 3\nlink = 'average'\ndamage = true\ninterest_m = 40
            [[player]]\nname = 'killer'\nat = [0, 0, 0]\naim = { player = 'victim', bone = 'head' }
            script = [{ hold = ['fire'], seconds = 1 }, { hold = [], seconds = 9 }]
            [[player]]\nname = 'victim'\nat = [0, 0, -5]\n"
            .to_owned();
        for number in 2..players {
            let (x, z) = (100 + number % 8 * 50, number / 8 * 50);
            text += &format!("[[player]]\nname = 'far{number}'\nat = [{x}, 0, {z}]\n");
        }
        let (mut saw_the_kill, mut best_scores) = ([false; 3], [0; 3]);
        watch(&scenario(&text), |lab, step, _| {
            if let Step::Frame(index @ 0..3) = step {
                let hud = &lab.actors[index].client.frame().hud;
                saw_the_kill[index] |= hud.kill_feed.iter().any(|kill| &*kill.victim == "victim");
                best_scores[index] = hud.scoreboard[0].kills;
            }
        });
        assert_eq!((saw_the_kill, best_scores), ([true, true, far_sees_the_kill], [1; 3]));
    }
}

#[test]
fn a_lone_player_stays_in_warm_up_and_a_round_ends_on_time() {
    let mut sim = BareSim::new(Level::flat(), |rules| {
        (rules.rounds, rules.warm_up_seconds, rules.countdown_seconds, rules.round_seconds) =
            (true, 1, 1, 2);
    });
    let phase_after = |sim: &mut BareSim, ticks| {
        sim.run(ticks);
        sim.engine.resources.get::<Match>().phase
    };
    let a = sim.join([0.0; 3]);
    assert_eq!(phase_after(&mut sim, 600), WarmUp);
    let b = sim.join([0.0, 0.0, -5.0]);
    sim.kill(a, b);
    assert_eq!(sim.get::<Score>(a), Score::default());
    assert_eq!(
        [46, 1, 60, 119, 1].map(|ticks| phase_after(&mut sim, ticks)),
        [WarmUp, Countdown, Play, Play, Results]
    );
}

#[test]
fn a_player_is_faced_the_way_of_each_spawn_point_however_bad_the_link() {
    let fall = |at: u32| {
        format!(
            "[[event]]\nat_s = {}\nkind = 'teleport'\nplayer = 'p'\nto = [0, -900, 0]\n",
            at * 3 + 1
        )
    };
    let text = "seconds = 30\nlevel = 'arena'\nlink = 'awful'\n[[player]]\nname = 'p'\n".to_owned()
        + &(0..10).map(fall).collect::<String>();
    let mut spawns = 0;
    watch(&scenario(&text), |lab, _, _| {
        let client = &mut lab.actors[0].client;
        if let Some(aim) = client.take_spawn_aim() {
            let feet = client.net().state().unwrap().motion.position;
            let spawn = client
                .physics()
                .level
                .spawns()
                .iter()
                .find(|spawn| (spawn.feet - feet).norm() < 0.1);
            assert_eq!(aim, hindsight_game::input::Aim::from_radians(spawn.unwrap().yaw, 0.0));
            spawns += 1;
        }
    });
    assert_eq!(spawns, 11);
}
