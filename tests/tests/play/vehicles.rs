//! Riding the hover bike.

use hindsight_game::frame::Usable;
use hindsight_game::level::{Door, Level, Spawn};
use hindsight_game::math::Vec3;
use hindsight_game::movement::{Ground, Surroundings, Tuning, Vehicle};
use hindsight_game::replicated::Match;
use hindsight_game::sim::{Doors, LevelVehicle, Vehicles};
use hindsight_net::{Tick, TickRate};
use hindsight_tests::{edit_level, on_link, player, wall, watch};
use hindsight_tools::lab::{Lab, Report, Step};
use hindsight_tools::scenario::Scenario;

const RIDE: [(&str, f32); 6] = [
    ("", 0.5),
    ("use", 0.1),
    ("forward", 2.0),
    ("forward right", 0.6),
    ("forward use", 0.1),
    ("", 0.0),
];

/// A vehicle at the origin, facing -Z.
fn with_vehicle(text: &str, link: &str) -> Scenario {
    let mut scenario = on_link(text, link);
    edit_level(&mut scenario, |level| {
        level.vehicle_spots.push(Spawn { feet: Vec3::zeros(), yaw: 0.0 })
    });
    scenario
}

fn on_server(lab: &Lab) -> LevelVehicle {
    lab.server.engine.resources.get::<Vehicles>().0[0]
}

/// Checks that every frame draws the one vehicle. Returns where the first player drew it, and how it ends.
fn play(scenario: &Scenario) -> (Report, Vec<Vec3>, LevelVehicle) {
    let (mut drawn, mut last) = (Vec::new(), None);
    let report = watch(scenario, |lab, step, _| {
        last = Some(on_server(lab));
        if let Step::Frame(index) = step {
            let [prop] = lab.actors[index].client.frame().props[..] else {
                panic!("not one vehicle")
            };
            drawn.extend((index == 0).then_some(prop.position));
        }
    });
    (report, drawn, last.unwrap())
}

#[test]
fn boarding_driving_and_getting_off_cost_no_correction_and_no_jump() {
    let players = player("a", [1.5, 0.0, 0.0], "", &RIDE) + &player("b", [-9.0, 0.0, 0.0], "", &[]);
    for (link, seed) in [("perfect", 1), ("average", 1), ("bad", 1), ("bad", 2), ("bad", 3)] {
        let (report, drawn, last) =
            play(&with_vehicle(&format!("seconds = 6\nseed = {seed}\n{players}"), link));
        assert!(report.players.values().all(|it| it.corrections == 0 && it.largest_jump_cm < 0.1));
        assert!(drawn.windows(2).all(|pair| (pair[1] - pair[0]).norm() < 0.28));
        assert!(last.state.is_parked && last.predicted_by.is_none());
        assert!(last.state.position.z < -20.0 && last.state.position.x > 5.0, "{last:?}");
        assert!((drawn.last().unwrap() - last.state.position).norm() < 0.001);
    }
}

#[test]
fn of_two_who_reach_for_it_one_rides_and_the_other_is_put_back() {
    let players = player("a", [1.5, 0.0, 0.0], "", &RIDE[..3])
        + &player("b", [-1.5, 0.0, 0.0], "", &RIDE[..3]);
    let (report, _, last) = play(&with_vehicle(&format!("seconds = 3\n{players}"), "bad"));
    let mut corrections: Vec<_> =
        report.players.values().map(|it| (it.corrections, it.mispredictions)).collect();
    corrections.sort_unstable();
    assert!(corrections == [(0, 0), (1, 0)] && last.predicted_by.is_some(), "{corrections:?}");
}

#[test]
fn its_driver_is_shot_where_it_is_drawn_and_falls_off() {
    let driver = player("a", [1.5, 0.0, 0.0], "", &[("use", 0.1), ("forward right", 0.0)]);
    let aim = "aim = { player = 'a', bone = 'head' }";
    let shooter = player("b", [-15.0, 0.0, 0.0], aim, &[("", 3.0), ("fire", 0.15), ("", 0.0)]);
    let (report, _, last) =
        play(&with_vehicle(&format!("seconds = 6\ndamage = true\n{driver}{shooter}"), "bad"));
    let [a, b] = ["a", "b"].map(|name| &report.players[name]);
    assert!(a.distance_m > 25.0 && (a.deaths, a.mispredictions, b.hits_on_aimed_bone) == (1, 0, 2));
    assert!(
        report.rewind_error_cm.max <= 0.1 && last.state.is_parked && last.predicted_by.is_none()
    );
}

#[test]
fn it_stops_at_a_wall_and_at_a_player() {
    let driver = player("a", [1.5, 0.0, 0.0], "", &RIDE[..3]);
    for (x, least_z) in [(9.0, -19.5..-19.1), (0.0, -14.1..-13.9)] {
        let other = player("b", [x, 0.0, -15.0], "", &[]);
        let mut scenario = with_vehicle(&format!("seconds = 5\n{driver}{other}"), "bad");
        edit_level(&mut scenario, |level| level.surfaces.push(wall([-9.0, -20.0], [9.0, -20.0])));
        let (report, _, last) = play(&scenario);
        assert!(least_z.contains(&last.state.position.z), "{last:?}");
        assert!(report.players.values().all(|it| it.corrections == 0));
    }
}

#[test]
fn it_comes_home_if_its_driver_leaves_the_match_or_it_is_left_alone() {
    for (script, seconds, leaves) in [(&RIDE[..3], 4, true), (&RIDE[..], 52, false)] {
        let players =
            player("a", [1.5, 0.0, 0.0], "", script) + &player("b", [-9.0, 0.0, 0.0], "", &[]);
        let (mut furthest, mut drawn) = (0.0, Vec3::x());
        watch(
            &with_vehicle(&format!("seconds = {seconds}\n{players}"), "average"),
            |lab, _, now| {
                if leaves && now > 3.0 {
                    lab.actors[0].client.net_mut().disconnect();
                }
                drawn = lab.actors[1].client.frame().props[0].position;
                furthest = drawn.norm().max(furthest);
            },
        );
        assert!(furthest > 15.0 && drawn == Vec3::zeros());
    }
}

#[test]
fn it_is_boarded_through_an_open_door_but_not_through_a_shut_one_a_slit_or_a_player() {
    let rider = player("a", [2.1, 0.0, 0.0], "", &[("", 2.0), ("use", 0.1), ("forward", 0.0)]);
    let rides = |other: &str, edit: &dyn Fn(&mut Scenario)| {
        let mut scenario = with_vehicle(&format!("seconds = 3.5\n{rider}{other}"), "average");
        edit(&mut scenario);
        play(&scenario).2.predicted_by.is_some()
    };
    let with_door = |scenario: &mut Scenario| {
        let door = Door { surfaces: vec![wall([1.0, -3.0], [1.0, 3.0])], slide: Vec3::y() * 3.0 };
        edit_level(scenario, |level| level.doors.push(door));
    };
    let with_slit = |scenario: &mut Scenario| {
        let sides = [-1.0, 1.0].map(|side| wall([1.0, side * 0.1], [1.0, side * 9.0]));
        edit_level(scenario, |level| level.surfaces.extend(sides));
    };
    let opener = player("b", [2.0, 0.0, 2.5], "", &[("", 0.5), ("use", 0.1), ("", 0.0)]);
    assert!(rides("", &|_| {}) && rides(&opener, &with_door));
    assert!(!rides("", &with_door) && !rides("", &with_slit));
    assert!(!rides(&player("b", [1.1, 0.0, 0.0], "", &[]), &|_| {}));
}

#[test]
fn reaching_for_one_that_has_just_gone_home_does_not_take_the_player_there() {
    let ride = [("use", 0.1), ("forward", 1.5), ("", 1.5), ("use", 0.1), ("", 44.6)];
    let mut has_reached = false;
    // One of these first presses the key after the vehicle has gone, but while it is still drawn.
    for wait in [0.45, 0.6] {
        let script = [&ride[..], &[("", wait), ("use", 0.05), ("", 0.0)]].concat();
        let text = format!("seconds = 51\n{}", player("a", [1.5, 0.0, 0.0], "", &script));
        let mut feet = Vec3::zeros();
        let report = watch(&with_vehicle(&text, "bad"), |lab, _, _| {
            feet = lab.actors[0].client.frame().camera.stance.root;
        });
        assert!(feet.z < -10.0, "{feet:?}");
        has_reached |= report.players["a"].corrections > 0;
    }
    assert!(has_reached);
}

#[test]
fn an_outage_does_not_throw_off_a_driver_who_still_holds_the_use_key() {
    let driver = player("a", [1.5, 0.0, 0.0], "", &[("use", 0.2), ("use forward", 0.0)]);
    let outage = "[[event]]\nat_s = 1\nkind = 'outage'\nplayer = 'a'\nseconds = 0.6";
    let (_, _, last) = play(&with_vehicle(&format!("seconds = 4\n{driver}{outage}"), "average"));
    assert!(last.predicted_by.is_some() && last.state.ticks_empty == 0);
}

#[test]
fn a_door_that_it_stands_at_can_be_opened_and_does_not_shut_on_it() {
    let opener = player("a", [1.5, 0.0, 0.6], "", &[("use", 0.1), ("", 0.0)]);
    let mut scenario = with_vehicle(&format!("seconds = 7\n{opener}"), "average");
    let door = Door { surfaces: vec![wall([-4.0, -0.6], [4.0, -0.6])], slide: Vec3::y() * 3.0 };
    edit_level(&mut scenario, |level| level.doors.push(door));
    let mut open = 0;
    watch(&scenario, |lab, _, _| open = lab.server.engine.resources.get::<Doors>().now().0[0]);
    assert_eq!(open, 255);
}

#[test]
fn each_mover_carries_it() {
    let (level, rate) = (Level::arena(), TickRate::default());
    let ground = Ground { level: &level, tuning: &Tuning::default(), rate };
    assert!(level.movers().iter().any(|mover| mover.travel()[1].xz() != mover.travel()[0].xz()));
    for mover in level.movers() {
        let deck = |tick| mover.deck() + mover.offset(Tick(tick).into(), rate);
        let mut vehicle = Vehicle::parked(0, deck(0), 0.0);
        for tick in 1..600 {
            vehicle.step(Default::default(), Tick(tick), &ground, &Surroundings::default());
            assert!((vehicle.position - deck(tick)).norm() < 0.05, "{}, {tick}", mover.name);
        }
    }
}

#[test]
fn a_new_round_brings_it_home_and_makes_a_grenade_in_the_air_harmless() {
    let players = player("a", [1.5, 0.0, 0.0], "", &RIDE)
        + &player("b", [-9.0, 0.0, 0.0], "", &[("", 7.0), ("grenade", 0.0)]);
    let mut scenario = with_vehicle(&format!("seconds = 12\ndamage = true\n{players}"), "average");
    // The grenade bounces back to where the round begins.
    edit_level(&mut scenario, |level| {
        level.surfaces.push(wall([-12.0, -4.0], [-6.0, -4.0]));
        level.spawns = vec![Spawn { feet: Vec3::new(-9.0, 0.0, 0.0), yaw: 0.0 }];
    });
    let rules = &mut scenario.server.rules;
    (rules.rounds, rules.warm_up_seconds, rules.countdown_seconds) = (true, 8, 3);
    let (mut began, mut furthest, mut exploded, mut last) = (None, 0.0, 0, Vec3::x());
    watch(&scenario, |lab, step, now| {
        last = on_server(lab).state.position;
        furthest = last.norm().max(furthest);
        if lab.server.engine.resources.get::<Match>().round > 0
            && matches!(step, Step::Tick(_))
            && now < *began.get_or_insert(now) + 2.0
        {
            exploded += lab.server.journal().grenades_exploded.len();
            assert!(lab.server.journal().damage.is_empty());
        }
    });
    assert!(furthest > 15.0 && last == Vec3::zeros() && exploded == 1, "{began:?}, {exploded}");
}

#[test]
fn bots_ride_throw_and_open_doors_with_no_misprediction() {
    let text = "seconds = 90\nlevel = 'arena'\ndamage = true\nbots = 12";
    let (mut ridden_m, mut grenades, mut frames_driving, mut door_ticks) = (0.0, 0, 0, 0);
    let report = watch(&on_link(text, "bad"), |lab, step, _| match step {
        Step::Frame(index) => {
            frames_driving += u32::from(
                lab.actors[index].client.frame().hud.usable == Some(Usable::LeaveVehicle),
            );
        }
        Step::Tick(_) => {
            let resources = &lab.server.engine.resources;
            ridden_m += resources
                .get::<Vehicles>()
                .0
                .iter()
                .map(|it| it.state.velocity.norm() / 60.0)
                .sum::<f32>();
            grenades += lab.server.journal().grenades_exploded.len();
            door_ticks += u32::from(resources.get::<Doors>().now() != Default::default());
        }
    });
    println!(
        "{ridden_m} m in {frames_driving} frames, {grenades} grenades, {door_ticks} ticks with a door open"
    );
    assert!(ridden_m > 30.0 && grenades > 10 && door_ticks > 240);
    assert!(report.players.values().all(|player| player.mispredictions == 0));
}
