//! Who is hit, and who is hurt, when the past and the present disagree.

use hindsight_game::character::first_hit;
use hindsight_game::input::{Aim, MoveInput};
use hindsight_game::level::Level;
use hindsight_game::math::{Ray, Vec3};
use hindsight_game::player::{PlayerId, PlayerState};
use hindsight_game::replicated::Score;
use hindsight_game::sim::ssr::{Judge, Rewind, Verdict};
use hindsight_game::sim::{Life, Refusal};
use hindsight_game::weapon::WeaponKind;
use hindsight_net::shots::{Shot, ShotView};
use hindsight_net::{Moment, MoveFlags};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::bare_sim::BareSim;

fn three() -> (BareSim, [PlayerId; 3]) {
    let mut sim = BareSim::new(Level::flat(), |rules| rules.respawn_seconds = 1);
    let players = [[0.0, 0.0, -10.0], [0.0, 0.0, 0.0], [10.0, 0.0, 0.0]].map(|at| sim.join(at));
    sim.run(10);
    (sim, players)
}

fn health(sim: &BareSim, player: PlayerId) -> u16 {
    sim.get::<Life>(player).health.0
}

/// With no level in the way.
fn judge(sim: &BareSim, shooter: PlayerId, ray: Ray, at: Moment) -> Verdict {
    let rewind = Rewind::new(&sim.engine.world, &sim.engine.resources);
    let shot = Shot::ray(ray.direction.into(), 500.0).from(ray.origin.into());
    let scene = hindsight_game::sim::Characters::new(&rewind.setup);
    rewind.judge.judge(&scene, shooter, ShotView::new(at, at), &shot, |target, time| {
        rewind.ssr(target)?.around(time)
    })
}

#[test]
fn damage_goes_by_body_part() {
    for (bone, damage) in [("head", 50), ("pelvis", 20), ("foot_l", 14)] {
        let (mut sim, [a, b, _]) = three();
        sim.fire(a, b, bone, sim.tick);
        sim.run(1);
        assert_eq!(100 - health(&sim, b), damage, "{bone}");
    }
}

#[test]
fn a_shooter_who_is_already_dead_is_refused() {
    let (mut sim, [a, b, _]) = three();
    let while_alive = sim.tick;
    sim.kill(a, b);
    sim.fire(b, a, "head", while_alive);
    sim.run(1);
    assert_eq!(sim.journal().refused, [(b, sim.tick, Refusal::ShooterDead)]);
    assert_eq!(
        (health(&sim, a), sim.get::<Score>(a).kills, sim.get::<Score>(b).deaths),
        (100, 1, 1)
    );
}

#[test]
fn two_who_kill_each_other_in_one_tick_both_die_and_both_score() {
    let (mut sim, [a, b, _]) = three();
    for _ in 0..2 {
        sim.fire(a, b, "head", sim.tick);
        sim.fire(b, a, "head", sim.tick);
        sim.run(7);
    }
    assert_eq!([a, b].map(|player| sim.get::<Score>(player)), [Score { kills: 1, deaths: 1 }; 2]);
}

#[test]
fn a_target_that_has_since_died_or_respawned_stops_the_shot_and_is_not_hurt() {
    for (wait, left) in [(0, 0), (65, 100)] {
        let (mut sim, [a, b, c]) = three();
        let while_alive = sim.tick;
        sim.kill(a, b);
        sim.run(wait);
        sim.fire(c, b, "head", while_alive);
        sim.run(1);
        assert!(sim.journal().shots[0].hit().is_some_and(|hit| hit.player == b && hit.is_too_late));
        assert_eq!((health(&sim, b), sim.get::<Score>(c).kills), (left, 0));
    }
}

#[test]
fn a_target_that_has_since_left_stops_the_shot_until_it_has_left_the_picture() {
    let (mut sim, [a, b, _]) = three();
    sim.fire(a, b, "head", sim.tick);
    sim.inbox.leaves.push(b);
    sim.run(1);
    assert!(sim.journal().shots[0].hit().is_some_and(|hit| hit.player == b && hit.is_too_late));
    assert_eq!(sim.journal().damage, []);

    sim.run(10);
    let aim = sim.get::<PlayerState>(a).aim;
    sim.hold(a, MoveInput { aim, flags: MoveFlags::FIRE, stick: [0; 2] }, sim.tick.into());
    sim.run(1);
    assert_eq!(sim.journal().shots[0].hit(), None);
}

#[test]
fn a_target_that_has_since_reached_cover_is_hit_and_one_that_was_behind_it_is_not() {
    let mut source = Level::flat().source().clone();
    source.surfaces[0]
        .triangles
        .push([[1.0, -1.0, -9.0], [1.0, 30.0, -9.0], [30.0, -1.0, -9.0]].map(Vec3::from));
    let mut sim = BareSim::new(Level::from_source(source).unwrap(), |_| {});
    let (shooter, target) = (sim.join([0.0; 3]), sim.join([0.0, 0.0, -10.0]));
    sim.run(10);
    let in_the_open = sim.tick;
    for _ in 0..25 {
        sim.hold(
            target,
            MoveInput { stick: [127, 0], flags: MoveFlags::SPRINT, aim: Aim::default() },
            sim.tick.into(),
        );
        sim.run(1);
    }
    for (view, left) in [(sim.tick, 100), (in_the_open, 50)] {
        sim.fire(shooter, target, "head", view);
        sim.run(6);
        assert_eq!(health(&sim, target), left);
    }
}

#[test]
fn a_hitbox_outside_the_candidates_is_never_hit() {
    let (mut sim, [a, b, _]) = three();
    let ray = Ray { origin: Vec3::new(0.0, 1.0, -9.0), direction: Vec3::z() };
    let hit = |sim: &BareSim| judge(sim, a, ray, sim.tick.into()).hits().next();
    assert_eq!(hit(&sim).map(|hit| hit.target), Some(b));
    sim.engine.resources.insert(Judge::new(Default::default(), 150));
    assert_eq!(hit(&sim), None);
}

#[test]
fn spread_is_seeded_and_aiming_tightens_it() {
    let (sim, [a, ..]) = three();
    let mut physics = sim.setup.physics.clone();
    physics.has_spread = true;
    let misses = |sights| -> Vec<f32> {
        let mut state = PlayerState { sights, ..sim.get(a) };
        let miss = |tick| {
            state.arms.last_shot = Some(hindsight_net::Tick(tick));
            (physics.shot_direction(&state, WeaponKind::Rifle) - state.aim.direction()).norm()
        };
        (0..200).map(miss).collect()
    };
    let widest = |sights| misses(sights).into_iter().fold(0.0, f32::max);
    assert_eq!(misses(0.0), misses(0.0));
    assert!((0.013..=0.0141).contains(&widest(0.0)) && (0.0018..=0.00201).contains(&widest(1.0)));
}

#[test]
fn the_spatial_hash_and_a_linear_scan_give_the_same_verdict() {
    for (seed, half_side) in (0..).zip([4.0, 30.0, 170.0]) {
        println!("seed {seed}");
        let mut dice = Pcg32::seed_from_u64(seed);
        let place = |dice: &mut Pcg32| {
            Vec3::new(
                dice.random_range(-half_side..half_side),
                0.0,
                dice.random_range(-half_side..half_side),
            )
        };
        let mut sim = BareSim::new(Level::flat(), |_| {});
        let mut crowd: Vec<_> =
            (0..60).map(|_| (sim.join(place(&mut dice)), MoveInput::default())).collect();
        let mut hits = 0;
        for _ in 0..300 {
            for (player, input) in &mut crowd {
                if dice.random_ratio(1, 20) {
                    let aim = Aim { yaw: dice.random(), pitch: dice.random() };
                    *input = MoveInput {
                        stick: dice.random(),
                        aim,
                        flags: MoveFlags::from_bits_retain(dice.random::<u8>() & 15),
                    };
                }
                sim.hold(*player, *input, sim.tick.into());
                if dice.random_ratio(1, 300) {
                    sim.teleport(*player, place(&mut dice));
                }
            }
            sim.run(1);
            for _ in 0..4 {
                // From the future too, which extrapolates.
                let at = Moment::from(sim.tick).offset(dice.random_range(-120.0..15.0));
                let Some(aimed) = sim.hitboxes(crowd[dice.random_range(0..60)].0, at) else {
                    continue;
                };
                let point = aimed[dice.random_range(0..aimed.len())].a
                    + Vec3::from_fn(|_, _| dice.random_range(-0.15..0.15));
                let along_an_axis =
                    [Vec3::x(), -Vec3::y(), Vec3::z()].get(dice.random_range(0..12)).copied();
                let direction = along_an_axis.unwrap_or(
                    (place(&mut dice) / half_side + Vec3::y() * dice.random_range(-0.01..0.01))
                        .normalize(),
                );
                let ray =
                    Ray { origin: point - direction * dice.random_range(0.0..500.0), direction };

                let verdict = judge(&sim, PlayerId(0), ray, at);
                let hashed = verdict.hits().next();
                let scanned = crowd.iter().filter_map(|&(player, _)| {
                    Some((player, first_hit(&sim.hitboxes(player, at)?, &ray.trace(500.0))?))
                });
                let scanned = scanned.min_by(|a, b| a.1.1.total_cmp(&b.1.1));
                assert_eq!(
                    hashed.map(|hit| (hit.target, (hit.label, hit.distance))),
                    scanned,
                    "{ray:?}"
                );
                assert!(hashed.is_none_or(|hit| {
                    verdict.posed().iter().any(|posed| posed.target == hit.target)
                }));
                hits += usize::from(hashed.is_some());
            }
        }
        assert!(hits > 300, "{hits} hits");
    }
}
