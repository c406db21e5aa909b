//! The benchmarks, with their targets.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hindsight_game::input::Aim;
use hindsight_game::level::Level;
use hindsight_game::math::{Ray, Vec3};
use hindsight_game::weapon::{Weapon, WeaponKind};
use hindsight_net::{Interest, Moment, TickRate};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::battle::Plan;
use super::figure::Figure;
use super::measure::{Timing, microseconds_each, percentile_ms};
use super::replay::{ReplayClient, SAVED_MOVES};
use super::replication::workload::Kind;
use super::replication::{hindsight, run};
use super::rounds::{ROUNDS, Rounds};
use super::shots::{Range, Shot, field_for};
use crate::lab::{Lab, PlayerReport, Report};
use crate::scenario::{Scenario, built_in};
use crate::sockets::TransportKind;

pub type Figures = Result<Vec<Figure>, Box<dyn Error>>;

const INTERVAL_MS: f64 = 1000.0 / 60.0;

/// The peers' times are compared in `tools/peers`, which runs them. Bytes do not depend on the machine.
pub fn replication() -> Figures {
    let mut figures = Vec::new();
    // What bevy_replicon takes for a character among 128, at its best.
    let peer_bytes = 12.4;
    let paths = [
        ("quantised", Some(0.4 * peer_bytes)),
        ("serde", Some(peer_bytes)),
        ("derived", Some(4.4)),
        ("serde_floats", None),
    ];
    for (entry, (path, most_bytes)) in hindsight::entries().iter().zip(paths) {
        for (kind, players) in
            [(Kind::Flat, 16), (Kind::Flat, 64), (Kind::Flat, 128), (Kind::Game, 128)]
        {
            let round = |_| run::run(entry, run::Plan { kind, players, ticks: 180, seed: 1 });
            let rounds = (0..ROUNDS).map(round).collect::<Result<Vec<_>, _>>()?;
            let least = |time: fn(&run::Measurement) -> Duration| {
                rounds.iter().map(time).min().unwrap_or_default().as_secs_f64()
            };
            let prefix = if kind == Kind::Game { "game_" } else { "" };
            let figure =
                |what, value| Figure::new(format!("{prefix}{path}_{players}_{what}"), value);
            let limit = most_bytes.filter(|_| (kind, players) == (Kind::Flat, 128));
            let size = figure("character_bytes", rounds[0].bytes);
            figures.extend([
                figure("tick_ms", least(|it| it.server_tick) * 1e3),
                limit.into_iter().fold(size, Figure::at_most),
                figure("client_us", least(|it| it.client_tick) * 1e6),
            ]);
        }
    }
    Ok(figures)
}

fn play(text: &str, name: &str) -> Result<Report, Box<dyn Error>> {
    Ok(Lab::run(&Scenario::parse(text, Path::new(name))?, None)?)
}

fn most(report: &Report, value: impl Fn(&PlayerReport) -> f64) -> f64 {
    report.players.values().map(value).fold(f64::NAN, f64::max)
}

pub fn bandwidth() -> Figures {
    let report = play(built_in::CROWD, "crowd.toml")?;
    let most = |value: fn(&PlayerReport) -> f64| most(&report, value);
    Ok(vec![
        Figure::new("most_down_kb_per_s", most(|it| it.down_bytes_per_s) / 1000.0).at_most(40.0),
        Figure::new("most_up_kb_per_s", most(|it| it.up_bytes_per_s) / 1000.0).at_most(5.0),
        Figure::new("most_mispredictions", most(|it| it.mispredictions as f64)).at_most(0.0),
    ])
}

pub fn accuracy() -> Figures {
    let report = play(built_in::DUEL, "duel.toml")?;
    let (error, shooter) = (report.rewind_error_cm, &report.players["shooter"]);
    let accepted = shooter.shots_accepted as f64 / shooter.shots_fired as f64;
    let mispredictions = most(&report, |player| player.mispredictions as f64);
    Ok(vec![
        Figure::new("unclamped_shots", error.shots as f64),
        Figure::new("accepted_percent", accepted * 100.0).at_least(99.0),
        Figure::new("rewind_error_mean_cm", error.mean).at_most(0.05),
        Figure::new("rewind_error_p99_cm", error.p99).at_most(0.1),
        Figure::new("most_mispredictions", mispredictions).at_most(0.0),
    ])
}

pub fn rewind() -> Figures {
    let mut ranges = [64, 1024].map(|players| {
        let mut range = Range::new(players);
        let aimed: Vec<_> = (0..2000).map(|_| range.aimed_shot()).collect();
        let wild: Vec<_> = (0..2000).map(|_| range.wild_shot()).collect();
        (players, range, aimed, wild, [f64::MAX; 4])
    });
    for _ in 0..4 * ROUNDS {
        for (_, range, aimed, wild, least_us) in &mut ranges {
            let time = |shots: &[Shot], judge: fn(&Range, &Shot) -> _| {
                microseconds_each(shots.len(), |index| _ = black_box(judge(range, &shots[index])))
            };
            let by_force = time(&aimed[..10], Range::judge_by_force);
            let measuring = time(aimed, Range::judge_measuring_misses);
            let us = [time(aimed, Range::judge), time(wild, Range::judge), by_force, measuring];
            *least_us = std::array::from_fn(|at| least_us[at].min(us[at]));
        }
    }
    let (mut figures, [few, many]) = (Vec::new(), ranges.each_ref().map(|(.., us)| *us));
    for (players, range, aimed, wild, [aimed_us, wild_us, by_force_us, measuring_us]) in ranges {
        let mut checked = aimed[..100].iter().chain(&wild[..100]);
        if checked.any(|shot| range.judge(shot) != range.judge_by_force(shot)) {
            return Err("the broad phase changed a verdict".into());
        }
        let hits = aimed.iter().filter_map(|shot| range.judge(shot)).count();
        let flight_m = wild.iter().map(|shot| f64::from(range.reach(shot))).sum::<f64>();
        let [history_us, history_kb] = range.cost_of_history();
        let named = [
            ("aimed_shot_us", aimed_us),
            ("aimed_shot_measuring_misses_us", measuring_us),
            ("aimed_hits_percent", hits as f64 * 100.0 / aimed.len() as f64),
            ("wild_shot_us", wild_us),
            ("wild_reach_m", flight_m / wild.len() as f64),
            ("posing_everyone_us", by_force_us),
            ("history_player_tick_us", history_us),
            ("history_player_kb", history_kb),
        ];
        let figure = |(name, value)| Figure::new(format!("among_{players}_{name}"), value);
        figures.extend(named.map(figure));
    }
    figures.extend([
        Figure::new("aimed_1024_over_64_ratio", many[0] / few[0]).at_most(2.0),
        Figure::new("wild_1024_over_64_ratio", many[1] / few[1]).at_most(2.0),
        Figure::new("posing_everyone_over_aimed_ratio", many[2] / many[0]).at_least(20.0),
    ]);
    Ok(figures)
}

/// The times of a battle, and the evidence that it was one. The verdict is for the worst round, by the wall
/// clock. The other times are for the best round. Those not by the wall clock count only the calling thread.
fn account(name: &str, rounds: &Rounds, p99_limit_ms: Option<f64>) -> Vec<Figure> {
    let figure = |what: &str, value| Figure::new(format!("{name}_{what}"), value);
    let worst = figure("worst_round_tick_p99_ms", rounds.most(|it| it.wall_ms(99)));
    let results = rounds.any();
    let attacks = WeaponKind::ALL.map(|kind| {
        figure(
            &format!("{}_attacks_per_s", Weapon::of(kind).name),
            results.attacks_per_s[kind as usize],
        )
    });
    let figures = [
        figure("tick_p50_ms", rounds.least(|it| it.processor_ms(50))),
        figure("tick_p99_ms", rounds.least(|it| it.processor_ms(99))),
        figure("wall_clock_tick_p50_ms", rounds.least(|it| it.wall_ms(50))),
        figure("wall_clock_tick_p99_ms", rounds.least(|it| it.wall_ms(99))),
        p99_limit_ms.into_iter().fold(worst, Figure::at_most),
        figure("least_accepted_shots_per_s", results.least_shots_per_s).at_least(1.0),
        figure("mean_accepted_shots_per_s", results.mean_shots_per_s),
        figure("hits_percent", results.hit_share * 100.0),
        figure("mean_speed_m_per_s", results.mean_speed_m_s),
        figure("mean_characters_seen", results.mean_characters_seen),
        figure("mean_down_kb_per_s", results.mean_down_kb_per_s),
        figure("server_heap_mb", results.server_heap_kb / 1000.0),
    ];
    [&figures[..], &attacks].concat()
}

pub fn tick() -> Figures {
    let plan = |transport| Plan {
        players: 128,
        level: Level::arena(),
        interest: None,
        transport,
        threads: 1,
    };
    let [udp, laminar] =
        Rounds::of_each([&|| plan(TransportKind::Udp), &|| plan(TransportKind::Laminar)], 16)?;
    let limit = Some(INTERVAL_MS / 5.0);
    Ok([account("udp", &udp, limit), account("laminar", &laminar, limit)].concat())
}

pub fn scale() -> Figures {
    let mut interest = Interest::within(80.0);
    (interest.near, interest.far_ticks) = (30.0, 3);
    let (interest, transport) = (Some(interest), TransportKind::Udp);
    let plan = |players, threads| Plan {
        players,
        level: field_for(players),
        interest,
        transport,
        threads,
    };
    let [few, many] = Rounds::of_each([&|| plan(50, 1), &|| plan(512, 1)], 10)?;
    let [most] = Rounds::of_each([&|| plan(1000, 2)], 10)?;
    let growth = |ratio: f64| ratio * 50.0 / 512.0;
    let heap_ratio = many.any().server_heap_kb / few.any().server_heap_kb;
    let ratios = [
        Figure::new("player_time_growth_ratio", growth(many.times_slower_than(&few))).at_most(1.5),
        Figure::new("player_memory_growth_ratio", growth(heap_ratio)).at_most(1.5),
    ];
    let (few, many) = (account("of_50", &few, None), account("of_512", &many, Some(INTERVAL_MS)));
    Ok([&few[..], &many, &account("of_1000", &most, Some(INTERVAL_MS)), &ratios].concat())
}

pub fn level(name: &str) -> Figures {
    let mut opened = None;
    let opening = Timing::of(|| {
        opened = Some(Level::open(name, Path::new(""), 1.0).inspect(|level| _ = level.paths()));
    });
    let level = Arc::new(opened.ok_or("not opened")??);
    let (mut roamer, mut replays) = (ReplayClient::new(level.clone()), Vec::new());
    for _ in 0..4000 {
        let mut replayed = 0;
        roamer.run_on();
        replays.push(Timing::of(|| replayed = roamer.correct()).processor);
        if replayed != SAVED_MOVES as usize {
            return Err(format!("a correction replayed {replayed} moves").into());
        }
    }
    let replay_ms = |percent| percentile_ms(replays.iter().copied(), percent);

    let (paths, mut dice) = (level.paths(), Pcg32::seed_from_u64(1));
    let ray_us = microseconds_each(10_000, |_| {
        let origin = paths.random_point(&mut dice) + Vec3::y() * 1.65;
        let aim = Aim { yaw: dice.random(), pitch: dice.random_range(-2000..2000) };
        let ray = Ray { origin, direction: aim.direction() };
        black_box(level.cast_ray(&ray, 500.0, Moment::default(), TickRate::default()));
    });
    let route_us = microseconds_each(50, |_| {
        black_box(paths.route(paths.random_point(&mut dice), paths.random_point(&mut dice)));
    });
    Ok(vec![
        Figure::new("replay_30_moves_p50_ms", replay_ms(50)).at_most(INTERVAL_MS * 0.02),
        Figure::new("replay_30_moves_p99_ms", replay_ms(99)).at_most(INTERVAL_MS * 0.02),
        Figure::new("ray_us", ray_us),
        Figure::new("route_us", route_us),
        Figure::new("open_with_paths_ms", opening.processor.as_secs_f64() * 1000.0),
    ])
}
