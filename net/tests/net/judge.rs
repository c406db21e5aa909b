//! The judge by itself, with no server.

use std::array::from_fn;
use std::cell::Cell;

use hindsight_net::shots::{
    Contact, Hitbox, Judge, Landing, Outcome, Projectile, Refusal, Scene, Shape, Shot, ShotView,
    Trace, Verdict,
};
use hindsight_net::{History, Moment, Tick, TickRate};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::walk::seeds;

type Feet = [f32; 3];
type Label = &'static str;

const NOW: Tick = Tick(3);
const SHOOTER: usize = usize::MAX;
const EYE: [f32; 3] = [0.0, 1.5, 0.0];
const AHEAD: [f32; 3] = [0.0, 0.0, -1.0];

/// Figures with a head at 1.5 m and a box for a body, and perhaps one wall.
#[derive(Default)]
struct Yard {
    wall: Option<Shape>,
    poses: Cell<usize>,
}

impl Scene for Yard {
    type Sample = Feet;
    type Label = Label;

    fn bounds(&self, &feet: &Feet) -> Shape {
        Shape::Sphere { centre: [0.0, 0.9, 0.0], radius: 1.0 }.moved(feet)
    }

    fn pose(&self, &feet: &Feet, hitboxes: &mut Vec<Hitbox<Label>>) {
        self.poses.set(self.poses.get() + 1);
        let head = Shape::Sphere { centre: EYE, radius: 0.1 };
        let body = Shape::Box {
            centre: [0.0, 0.7, 0.0],
            half_extents: [0.25, 0.6, 0.15],
            rotation: [0.0, 0.0, 0.0, 1.0],
        };
        hitboxes.extend(
            [("head", head), ("body", body)]
                .map(|(label, it)| Hitbox { label, shape: it.moved(feet) }),
        );
    }

    /// Like many engines' ray tests, it knows no radius.
    fn level(&self, trace: &Trace, _: Moment) -> Option<f32> {
        self.wall?.cast(&trace.with_radius(0.0))
    }
}

struct Range {
    yard: Yard,
    judge: Judge<usize>,
    histories: Vec<History<Feet>>,
}

impl Range {
    /// Each target has moved by its step in each of the 60 ticks, across the wrap, up to its place.
    fn moving(targets: &[(Feet, [f32; 3])]) -> Range {
        let mut range = Range {
            yard: Yard::default(),
            judge: Judge::new(TickRate::default(), 150),
            histories: Vec::new(),
        };
        for (key, (feet, step)) in targets.iter().enumerate() {
            let mut history = History::new(150);
            for back in (0..60u8).rev() {
                let then = from_fn(|axis| feet[axis] - step[axis] * f32::from(back));
                let tick = NOW - back.into();
                history.record(tick, tick, then);
                range.judge.record(&range.yard, tick, key, &then);
            }
            range.histories.push(history);
        }
        range.judge.record_eye(SHOOTER, NOW, [EYE; 2]);
        range
    }

    fn standing(places: &[Feet]) -> Range {
        Range::moving(&places.iter().map(|&feet| (feet, [0.0; 3])).collect::<Vec<_>>())
    }

    fn with_wall(mut self, centre: [f32; 3], half_extents: [f32; 3]) -> Range {
        self.yard.wall = Some(Shape::Box { centre, half_extents, rotation: [0.0, 0.0, 0.0, 1.0] });
        self
    }

    fn verdict_at(&self, time: Moment, shooter: usize, shot: Shot) -> Verdict<usize, Label, Feet> {
        let view = ShotView::new(time, NOW.into());
        self.judge
            .judge(&self.yard, shooter, view, &shot, |key, time| self.histories[key].around(time))
    }

    fn fire(&self, shot: Shot) -> Outcome<usize, Label> {
        self.verdict_at(NOW.into(), SHOOTER, shot).outcome()
    }

    fn fly(
        &self,
        projectile: &mut Projectile<usize, Label, Feet>,
        until: Tick,
    ) -> Option<Landing<usize, Label, Feet>> {
        self.judge
            .fly(&self.yard, projectile, until.into(), |key, time| self.histories[key].around(time))
    }
}

/// The target, the label, and the distance and the gap in millimetres.
fn summary(contact: Contact<usize, Label>) -> (usize, Label, i32, i32) {
    let [distance, gap] =
        [contact.distance, contact.gap].map(|metres| (metres * 1000.0).round() as i32);
    (contact.target, contact.label, distance, gap)
}

fn missed(outcome: Outcome<usize, Label>) -> Option<(usize, Label, i32, i32)> {
    let Outcome::Missed(nearest) = outcome else { panic!("{outcome:?} is no miss") };
    nearest.map(summary)
}

#[test]
fn a_ray_hits_the_nearest_hitbox_and_poses_nobody_who_is_far_from_it() {
    let range =
        Range::standing(&[[0.0, 0.0, -40.0], [0.0, 0.0, -10.0], [5.0, 0.0, -5.0], [0.0, 0.0, 3.0]]);
    assert_eq!(range.fire(Shot::ray(AHEAD, 100.0)).hit().map(summary), Some((1, "head", 9900, 0)));
    assert_eq!(range.yard.poses.get(), 1);
    assert_eq!(missed(range.fire(Shot::ray(AHEAD, 9.0))), Some((1, "body", 9000, 873)));
}

#[test]
fn a_shot_never_hits_its_shooter() {
    let range = Range::standing(&[[0.0; 3], [0.0, 0.0, -10.0]]);
    let verdict = range.verdict_at(NOW.into(), 0, Shot::ray(AHEAD, 100.0).from(EYE));
    assert_eq!(verdict.hits().map(|hit| hit.target).collect::<Vec<_>>(), [1]);
}

#[test]
fn a_shot_starts_at_the_fraction_of_a_move_that_was_drawn() {
    let mut range = Range::standing(&[]);
    range.judge.record_eye(SHOOTER, NOW + 1, [[0.0; 3], [4.0, 0.0, 0.0]]);
    // The server pushed the player between these two moves.
    range.judge.record_eye(SHOOTER, NOW + 2, [[10.0, 0.0, 0.0], [14.0, 0.0, 0.0]]);
    let x = |ticks| range.judge.eye(SHOOTER, Moment::from(NOW).offset(ticks)).unwrap()[0];
    assert_eq!([0.25, 1.5, 2.0].map(x), [1.0, 12.0, 14.0]);
}

#[test]
fn a_miss_says_by_how_much_if_it_was_near_enough_and_ahead() {
    let range = Range::standing(&[[0.4, 0.0, -20.0], [-3.0, 0.0, -30.0], [0.0, 0.0, 0.15]]);
    let low = Shot::ray(AHEAD, 100.0).from([0.0, 1.5, -0.1]);
    assert_eq!(
        missed(range.fire(low.clone())).map(|it| (it.0, it.1, it.3)),
        Some((0, "body", 250))
    );
    assert_eq!(missed(range.fire(low.measuring_misses_within(0.2))), None);
    let wide = Shot::ray(AHEAD, 100.0).from([-40.0, 1.5, 0.0]);
    assert_eq!(missed(range.fire(wide.clone())), None);
    assert_eq!(
        missed(range.fire(wide.measuring_misses_within(f32::INFINITY))).map(|it| it.0),
        Some(1)
    );
}

#[test]
fn a_box_beside_the_shooter_is_not_missed_by_a_ray_along_its_face() {
    let range = Range::standing(&[[1.0, 0.0, 0.0]]);
    for direction in [AHEAD, [0.0, 0.0, 1.0]] {
        assert_eq!(missed(range.fire(Shot::ray(direction, 100.0).from([0.0, 1.0, 0.0]))), None);
    }
}

#[test]
fn a_shot_is_blocked_only_if_it_would_have_hit() {
    let range = Range::standing(&[[0.0, 0.0, -10.0]]).with_wall([0.0, 0.0, -5.0], [9.0, 9.0, 0.5]);
    let verdict = range.verdict_at(NOW.into(), SHOOTER, Shot::ray(AHEAD, 100.0));
    let Outcome::Blocked(behind) = verdict.outcome() else { panic!("{verdict:?}") };
    assert_eq!((summary(behind), verdict.traces()[0].level), ((0, "head", 9900, 0), Some(4.5)));
    assert_eq!(verdict.hits().count(), 0);
    assert_eq!(missed(range.fire(Shot::ray([0.1, 0.0, -1.0], 100.0))), None);
}

#[test]
fn each_pellet_has_its_own_outcome_and_each_target_is_posed_once() {
    let range = Range::standing(&[[0.0, 0.0, -10.0], [2.0, 0.0, -10.0]]);
    let pellets = [[0.0, 5.0, -10.0], [0.0, -0.7, -10.0], AHEAD, [2.0, 0.0, -10.0]];
    let verdict = range.verdict_at(NOW.into(), SHOOTER, Shot::pellets(pellets, 100.0));
    let hits: Vec<_> = verdict
        .traces()
        .iter()
        .map(|it| it.outcome.hit().map(|hit| (hit.target, hit.label)))
        .collect();
    assert_eq!(hits, [None, Some((0, "body")), Some((0, "head")), Some((1, "head"))]);
    assert_eq!(verdict.outcome().hit().map(|hit| hit.label), Some("body"));
    assert_eq!((verdict.posed().len(), range.yard.poses.get()), (2, 2));
}

#[test]
fn a_sphere_hits_what_a_ray_misses_but_not_through_a_wall() {
    let range = Range::standing(&[[0.0, 0.0, -2.0]]);
    let swing = || Shot::sphere(AHEAD, 3.0, 0.2).from([0.0, 1.75, 0.0]);
    assert!(range.fire(Shot::ray(AHEAD, 3.0).from([0.0, 1.75, 0.0])).hit().is_none());
    let hit = range.fire(swing()).hit().unwrap();
    assert_eq!(summary(hit), (0, "head", 1834, 0));
    assert!((hit.point[1] - (1.5 + 0.25 / 3.0)).abs() < 1e-4, "{hit:?}");

    let roofed = range.with_wall([0.0, 1.65, -2.0], [1.0, 0.01, 1.0]);
    assert!(matches!(roofed.fire(swing()), Outcome::Blocked(_)));
}

#[test]
fn an_overlap_hits_everyone_in_it_who_is_in_the_open() {
    let places = [[0.0, 0.0, -2.5], [1.0, 0.0, 0.0], [-2.0, 0.0, 0.0], [0.0, 0.0, 5.0]];
    let range = Range::standing(&places).with_wall([-1.0, 0.0, 0.0], [0.1, 9.0, 1.0]);
    let blast = |radius| Shot::overlap(Shape::Sphere { centre: [0.0; 3], radius });
    let verdict = range.verdict_at(NOW.into(), SHOOTER, blast(3.0));
    assert_eq!(verdict.hits().map(|hit| hit.target).collect::<Vec<_>>(), [1, 0]);
    assert!(matches!(verdict.traces()[1].outcome, Outcome::Blocked(Contact { target: 2, .. })));
    assert_eq!(verdict.traces().len(), 3);
    assert_eq!(missed(range.fire(blast(0.5))).map(|it| (it.0, it.1, it.3)), Some((1, "body", 276)));

    // Behind a low wall, only the head is in the open.
    let crouched =
        Range::standing(&[[0.0, 0.0, -2.0]]).with_wall([0.0, 0.0, -1.7], [9.0, 1.45, 0.05]);
    assert_eq!(crouched.fire(blast(3.0)).hit().map(|hit| hit.label), Some("head"));
}

#[test]
fn a_shot_with_no_direction_or_no_eye_is_refused() {
    let range = Range::standing(&[[0.0, 0.0, -10.0]]);
    let shots = [
        Shot::ray([0.0; 3], 100.0),
        Shot::ray([f32::NAN, 0.0, -1.0], 100.0),
        Shot::ray([f32::INFINITY, 0.0, -1.0], 100.0),
        Shot::ray(AHEAD, f32::NAN),
        Shot::sphere(AHEAD, 100.0, f32::NAN),
        Shot::ray(AHEAD, 100.0).from([f32::INFINITY; 3]),
        Shot::pellets([AHEAD, [0.0; 3]], 100.0),
        Shot::overlap(Shape::Sphere { centre: [0.0; 3], radius: f32::NAN }),
    ];
    for shot in shots {
        assert_eq!(range.fire(shot.clone()), Outcome::Refused(Refusal::Aim), "{shot:?}");
    }
    assert_eq!(
        range.verdict_at(NOW.into(), 7, Shot::ray(AHEAD, 1.0)).outcome(),
        Outcome::Refused(Refusal::NoEye)
    );
    for direction in [[0.0, 0.0, -f32::MAX], [0.0, 0.0, -f32::MIN_POSITIVE]] {
        assert!(range.fire(Shot::ray(direction, f32::INFINITY)).hit().is_some());
    }
    for origin in [[f32::MAX; 3], [-1e20, 0.0, 1e12]] {
        assert_eq!(
            missed(range.fire(Shot::sphere([1.0, 0.0, 1.0], f32::INFINITY, 1.0).from(origin))),
            None
        );
    }
}

#[test]
fn the_broad_phase_changes_no_hit_and_no_miss() {
    for seed in seeds(3) {
        println!("seed {seed}");
        let random = &mut Pcg32::seed_from_u64(seed);
        let (count, side) = [(12, 6.0), (150, 60.0), (900, 200.0)][seed as usize % 3];
        let mut point =
            |size: f32| [size, size.min(1.0), size].map(|it| random.random_range(-it..it));
        let targets: Vec<_> = (0..count).map(|_| (point(side), point(0.15))).collect();
        let range = Range::moving(&targets);
        let mut counts = [0; 3];
        for case in 0..300 {
            let time = Moment::from(NOW).offset(-f64::from(point(50.0)[0].abs()));
            let direction = [[1.0, 0.0, 0.0], AHEAD].get(case % 9).copied().unwrap_or(point(side));
            let radius = [0.0, 0.3, 0.0, 2.0][case % 4];
            let trace =
                Trace::ray(point(side), direction, point(side)[0].abs() * 2.0).with_radius(radius);
            let within = [0.5, 2.0, 30.0][case % 3];
            let shot = Shot::sphere(direction, trace.range, radius).from(trace.origin);
            let outcome =
                range.verdict_at(time, SHOOTER, shot.measuring_misses_within(within)).outcome();

            let mut everyone = Vec::new();
            for history in &range.histories {
                let feet =
                    history.around(time).unwrap().map(|&&feet| feet).value(TickRate::default());
                range.yard.pose(&feet, &mut everyone);
            }
            let first = everyone.iter().filter_map(|it| it.shape.cast(&trace)).reduce(f32::min);
            assert_eq!(outcome.hit().map(|hit| hit.distance), first, "case {case}");
            let Outcome::Missed(nearest) = outcome else {
                counts[0] += 1;
                continue;
            };
            let [path, start] = [trace.range, 0.0].map(|to| Shape::Capsule {
                a: trace.origin,
                b: trace.at(to),
                radius,
            });
            let gaps = everyone.iter().map(|it| [path, start].map(|shape| it.shape.gap(&shape)));
            let ahead =
                gaps.filter(|[gap, at_start]| gap < at_start && *gap < within).map(|[gap, _]| gap);
            let expected = ahead.reduce(f32::min);
            assert_eq!(nearest.map(|it| it.gap), expected, "case {case}");
            counts[1 + usize::from(expected.is_some())] += 1;
        }
        assert!(counts.iter().all(|&count| count >= 10), "{counts:?}");
    }
}

fn launched(ticks_ago: u32, direction: [f32; 3]) -> Projectile<usize, Label, Feet> {
    let view = ShotView::new((NOW - ticks_ago).into(), NOW.into());
    Projectile::new(SHOOTER, view, Trace::ray(EYE, direction, 100.0), 60.0)
}

#[test]
fn a_projectile_meets_a_crossing_target_where_it_was_at_that_time() {
    // It flies a metre a tick, so it is 10 m out 20 ticks ago, just as the target crosses.
    let range = Range::moving(&[([2.0, 0.0, -10.0], [0.1, 0.0, 0.0])]);
    let landing = range.fly(&mut launched(30, AHEAD), NOW).unwrap();
    let hit = landing.outcome.hit().unwrap();
    assert!(hit.label == "head" && (hit.distance - 9.9).abs() < 0.01, "{hit:?}");
    assert!(landing.posed.unwrap().sample[0].abs() < 0.02 && !landing.is_on_level);

    let mut late = launched(25, AHEAD);
    assert_eq!(range.fly(&mut late, NOW), None);
    assert_eq!(late.position(NOW.into(), TickRate::default()).map(f32::round), [0.0, 2.0, -25.0]);
    let spent = range.fly(&mut late, NOW + 100).unwrap();
    let (_, label, _, gap) = missed(spent.outcome).unwrap();
    assert!(label == "body" && (290..320).contains(&gap), "{spent:?}");
    assert!((100.0..100.3).contains(&spent.distance) && !spent.is_on_level);
}

#[test]
fn a_projectile_falls_and_lands_on_the_level() {
    let range = Range::standing(&[]).with_wall([0.0, -1.0, 0.0], [99.0, 1.0, 99.0]);
    let mut grenade = launched(0, AHEAD);
    grenade.gravity = [0.0, -12.0, 0.0];
    let landing = (0..60).find_map(|ticks| range.fly(&mut grenade, NOW + ticks)).unwrap();
    // It takes half a second to fall 1.5 m.
    assert!(landing.is_on_level && landing.point[1].abs() < 1e-4, "{landing:?}");
    assert!((landing.point[2] + 30.0).abs() < 0.01 && (landing.distance - 30.0).abs() < 0.01);
}

#[test]
fn a_projectile_that_would_never_land_is_refused() {
    let range = Range::standing(&[]);
    let mut still = launched(5, AHEAD);
    still.speed = 0.0;
    for mut projectile in [still, launched(5, [0.0; 3])] {
        assert_eq!(
            range.fly(&mut projectile, NOW).unwrap().outcome,
            Outcome::Refused(Refusal::Aim)
        );
    }
}
