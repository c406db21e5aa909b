//! Every weapon is judged against what its shooter saw.

use std::collections::BTreeMap;

use hindsight_game::character::BodyPart;
use hindsight_game::input::{Aim, MELEE, MoveInput};
use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use hindsight_game::player::{Body, PlayerId, PlayerState};
use hindsight_game::sim::combat::Explained;
use hindsight_game::sim::{Command, Life, Placement, RuleSet, Setup};
use hindsight_game::weapon::{Weapon, WeaponKind};
use hindsight_tests::{LINKS, on_link, watch};
use hindsight_tools::lab::{Flaw, Lab, Report, ShotLine, Step};

use crate::bare_sim::BareSim;
use crate::rewind::{first_bone, is_exact};

/// The target sprints and crouches from side to side, without ever touching the shooter.
fn duel(weapon: &str) -> String {
    duel_at(weapon, if weapon == "melee" { 1.3 } else { 12.0 })
}

fn duel_at(weapon: &str, metres: f32) -> String {
    let (weapon, key, seconds) = match weapon {
        "melee" => ("rifle", "melee", 0.1),
        other => (other, "fire", 0.4),
    };
    // A sprint carries on into the next stride, so only the mirror image brings the target back.
    let strides = [["left", "right"], ["right", "left"]].map(|[out, back]| {
        [(out, "sprint"), (back, "sprint"), (back, "crouch"), (out, "crouch")]
            .map(|(way, gait)| format!("{{ hold = ['{way}', '{gait}'], seconds = {seconds} }}"))
    });
    let strides = strides.as_flattened().join(", ");
    format!(
        "seconds = 40\n\
         [[player]]\nname = 'shooter'\nat = [0, 0, 0]\nfps = 144\nweapon = '{weapon}'\n\
         aim = {{ player = 'target', bone = 'head' }}\n\
         script = [{{ hold = ['{key}'], seconds = 0.004 }}, {{ seconds = 0.83 }}]\n\
         [[player]]\nname = 'target'\nat = [0, 0, -{metres}]\nscript = [{strides}]\n"
    )
}

fn play(weapon: &str, link: &str) -> (Report, Vec<ShotLine>) {
    let mut lines = Vec::new();
    let report = watch(&on_link(&duel(weapon), link), |lab, step, _| {
        lines.extend(lab.take_shots());
        // Its strides do not keep step with the ticks, so the target would drift out of reach.
        if weapon == "melee" && matches!(step, Step::Tick(tick) if tick.0 % 96 == 0) {
            let back = Command::Teleport(Placement::At(Vec3::new(0.0, 0.0, -1.3)));
            lab.server.command(lab.actors[1].player.unwrap(), back);
        }
    });
    let shooter = &report.players["shooter"];
    assert!(is_exact(&report) && report.shots_not_rewound == 0);
    let worst_cm = lines.iter().map(|line| line.error_cm).fold(0.0, f64::max);
    println!("{weapon} on {link}: {} shots, worst error {worst_cm:.3} cm", lines.len());
    assert!(worst_cm <= 0.1);
    assert!(shooter.shots_fired > 20 && shooter.shots_accepted == shooter.shots_fired);
    assert_eq!((shooter.fire_cues, shooter.mispredictions), (shooter.shots_fired, 0));
    assert!(lines.iter().all(|line| line.weapon == weapon));
    (report, lines)
}

#[test]
fn a_bullet_hits_the_bone_that_it_meets_in_the_shooters_frame() {
    for link in LINKS {
        for line in play("rifle", link).1 {
            assert!(line.hit_bone.is_some());
            assert_eq!(first_bone(&line.drawn, &line, line.drawn_eye), line.hit_bone);
        }
    }
}

#[test]
fn each_pellet_hits_the_bone_that_it_meets_in_the_shooters_frame() {
    for link in LINKS {
        let (report, lines) = play("shotgun", link);
        let shooter = &report.players["shooter"];
        assert_eq!([shooter.hits, shooter.hits_on_aimed_bone], [shooter.shots_fired; 2]);
        let mut outcomes = [0; 2];
        for line in &lines {
            assert_eq!(line.pellets.len(), 9);
            for pellet in &line.pellets {
                let alone =
                    ShotLine { direction: pellet.direction, wall_m: pellet.wall_m, ..line.clone() };
                assert_eq!(first_bone(&line.drawn, &alone, line.drawn_eye), pellet.hit_bone);
                outcomes[usize::from(pellet.hit_bone.is_some())] += 1;
            }
        }
        assert!(outcomes.iter().all(|&count| count > 40), "{outcomes:?}");
    }
}

#[test]
fn a_blow_lands_on_what_was_drawn_within_reach() {
    for link in LINKS {
        let (_, lines) = play("melee", link);
        let within_reach = |line: &&ShotLine| (line.drawn["head"][0] - line.drawn_eye).norm() < 1.9;
        assert!(lines.iter().filter(within_reach).count() > 20);
        let sideways = || lines.iter().filter(within_reach).map(|line| line.drawn["head"][0].x);
        assert!(sideways().fold(f32::MIN, f32::max) - sideways().fold(f32::MAX, f32::min) > 0.3);
        for line in lines.iter().filter(within_reach) {
            // A sphere meets what a ray meets when every hitbox is that much fatter.
            let radius = line.radius.iter().map(|(&bone, radius)| (bone, radius + 0.15)).collect();
            let fattened = ShotLine { radius, ..line.clone() };
            assert!(line.hit_bone.is_some());
            assert_eq!(first_bone(&line.drawn, &fattened, line.drawn_eye), line.hit_bone);
        }
    }
}

#[test]
fn a_rocket_leaves_among_the_targets_that_were_drawn() {
    for link in LINKS {
        play("launcher", link);
    }
}

/// A rocket that hit or passed its target while it was being caught up.
struct Meeting {
    /// From where the shooter drew the target when it drew the rocket there.
    error_cm: f32,
    /// Whether the shooter drew it from the snapshots that the server assumed.
    had_same_samples: bool,
}

fn meetings_in_catch_up(link: &str, metres: f32) -> Vec<Meeting> {
    // So many frames that one of them has the samples for any time.
    let text = duel_at("launcher", metres).replace("fps = 144", "fps = 2000");
    let scenario = on_link(&text.replace("seconds = 40\n", "seconds = 120\n"), link);
    let mut frames = Vec::new();
    let mut launched_in = BTreeMap::new();
    let mut met = Vec::new();
    watch(&scenario, |lab, step, _| {
        let target = lab.actors[1].player.unwrap();
        match step {
            Step::Frame(0) => {
                let client = &lab.actors[0].client;
                let entity = lab.server.links().by_player[&target].character;
                frames.push(client.net().between::<Body>(entity).unwrap());
            }
            Step::Frame(_) => {}
            Step::Tick(tick) => {
                lab.server.engine.resources.get_mut::<Explained>().0 = true;
                let journal = lab.server.journal();
                launched_in.extend(journal.launched.iter().map(|rocket| (rocket.shot.0, tick)));
                met.extend(journal.landed.iter().filter_map(|end| {
                    let caught_up = launched_in[&end.rocket.shot.0];
                    end.landing.posed.filter(|posed| posed.time.since(caught_up) < 0.0)
                }));
                let is_knocked_back = journal.landed.iter().any(|end| end.hit.is_some());
                drop(journal);
                if is_knocked_back {
                    for (actor, z) in [(0, 0.0), (1, -metres)] {
                        let back = Command::Teleport(Placement::At(Vec3::new(0.0, 0.0, z)));
                        lab.server.command(lab.actors[actor].player.unwrap(), back);
                    }
                }
            }
        }
    });
    let rig = &scenario.server.rig;
    let meetings = met.iter().map(|posed| {
        let next = frames.partition_point(|frame| frame.time.since(posed.time) <= 0.0);
        let is_too_late = frames[next].before.time.is_after(posed.time.tick());
        let mut samples = frames[next - usize::from(is_too_late)].clone();
        samples.time = posed.time;
        let drawn = samples.value(scenario.server.net.tick_rate).stance;
        let ticks = (samples.before.tick, samples.after.map(|after| after.tick));
        let pairs = rig.pose(&drawn).into_iter().zip(rig.pose(&posed.sample.stance));
        let apart =
            pairs.map(|(drawn, met)| (drawn.a - met.a).norm().max((drawn.b - met.b).norm()));
        Meeting {
            error_cm: apart.fold(0.0, f32::max) * 100.0,
            had_same_samples: ticks == (posed.before, posed.after),
        }
    });
    meetings.collect()
}

/// Each range is most of what the catch-up covers on that link, where the server knows least.
#[test]
fn a_rocket_is_caught_up_among_the_targets_that_are_drawn_unless_a_later_snapshot_fails() {
    for (link, metres) in [("perfect", 1.3), ("average", 4.0), ("bad", 9.0), ("awful", 12.0)] {
        let meetings = meetings_in_catch_up(link, metres);
        let errors_cm = || meetings.iter().map(|meeting| meeting.error_cm);
        let inexact = errors_cm().filter(|&error_cm| error_cm > 0.1).count();
        println!(
            "catch-up on {link}: {} rockets, {inexact} over 0.1 cm, mean {:.3} cm, worst {:.3} cm",
            meetings.len(),
            errors_cm().sum::<f32>() / meetings.len() as f32,
            errors_cm().fold(0.0, f32::max),
        );
        assert!(meetings.len() > 20);
        assert!(meetings.iter().all(|it| it.error_cm <= 0.1 || !it.had_same_samples));
        assert!(inexact == 0 || link != "perfect");
    }
}

#[test]
fn every_flaw_of_rewind_shows_with_every_weapon() {
    for weapon in ["shotgun", "melee", "launcher"] {
        for flaw in Flaw::OF_REWIND {
            let text = duel(weapon).replace("seconds = 40", "seconds = 10");
            let report = Lab::run(&on_link(&text, "bad"), Some(flaw)).unwrap();
            assert!(report.rewind_error_cm.mean > 1.0, "{weapon}, {flaw:?}: {report}");
        }
    }
}

/// The game keeps a history of its own, so that a recording can be judged again. This shows that
/// it gives what an adopter gets from `Server::rewind`.
#[test]
fn the_games_own_history_rewinds_as_the_server_does() {
    let mut compared = 0;
    watch(&on_link(&duel("shotgun"), "bad"), |lab, step, _| {
        let (Step::Tick(_), Some(target)) = (step, lab.actors[1].player) else { return };
        for shot in &lab.server.journal().shots {
            let links = lab.server.links();
            let view = &links.views[&(shot.shooter, shot.tick.0)];
            let [own, other] = [shot.shooter, target].map(|player| {
                lab.server.net().rewind::<Body>(view, links.by_player[&player].character)
            });
            assert_eq!(
                (own, other.map(|body| body.stance)),
                (None, Some(shot.candidates[0].stance))
            );
            compared += 1;
        }
    });
    assert!(compared > 20);
}

fn face_to_face(metres: f32) -> (BareSim, [PlayerId; 2]) {
    let mut sim = BareSim::new(Level::flat(), |_| {});
    let players = [[0.0; 3], [0.0, 0.0, -metres]].map(|at| sim.join(at));
    sim.run(10);
    (sim, players)
}

fn strike(sim: &mut BareSim, attacker: PlayerId) {
    let aim = Aim::along(Vec3::new(0.0, -0.4, -1.0));
    sim.hold(attacker, MoveInput { aim, flags: MELEE, stick: [0; 2] }, sim.tick.into());
    sim.run(1);
}

#[test]
fn a_shotgun_hurts_once_for_all_of_its_pellets_and_less_from_afar() {
    let [near, far] = [2.0, 20.0].map(|metres| {
        let (mut sim, [a, b]) = face_to_face(metres);
        sim.inbox.commands.push((a, Command::Give(WeaponKind::Shotgun)));
        sim.run(1);
        sim.fire(a, b, "belly", sim.tick);
        sim.run(1);
        let journal = sim.journal();
        let [damage] = journal.damage[..] else { panic!("{:?}", journal.damage) };
        let hits = journal.shots[0].pellets.iter().filter_map(|pellet| pellet.hit);
        let percents = hits.map(|hit| match sim.setup.rig.bones()[hit.bone].part {
            BodyPart::Head => 250,
            BodyPart::Torso => 100,
            BodyPart::Arm | BodyPart::Leg => 70,
        });
        let each = Weapon::of(WeaponKind::Shotgun).damage;
        let amounts: Vec<_> = percents.map(|percent| each * percent / 100).collect();
        assert_eq!(damage.dealt, amounts.iter().sum::<u16>());
        assert_eq!(sim.get::<Life>(b).health.0, 100 - damage.dealt);
        assert_eq!(sim.get::<PlayerState>(a).arms.rounds().magazine, 5);
        amounts
    });
    let pellets = Weapon::of(WeaponKind::Shotgun).pellets([0.0, 0.0, -1.0]).count();
    assert!(near.len() == pellets && (1..pellets).contains(&far.len()), "{near:?}, {far:?}");
    assert!(far.iter().sum::<u16>() < near.iter().sum());
}

#[test]
fn a_blow_reaches_two_metres_and_not_through_a_wall() {
    for (metres, hurts) in [(1.2, true), (2.8, false)] {
        let (mut sim, [a, b]) = face_to_face(metres);
        strike(&mut sim, a);
        assert_eq!(sim.get::<Life>(b).health.0 < 100, hurts);
        assert_eq!(sim.get::<PlayerState>(a).arms.rounds().magazine, 30);
    }
    let mut source = Level::flat().source().clone();
    let wall = [[-9.0, -1.0, -0.5], [9.0, -1.0, -0.5], [0.0, 9.0, -0.5]];
    source.surfaces[0].triangles.push(wall.map(Vec3::from));
    let mut sim = BareSim::new(Level::from_source(source).unwrap(), |_| {});
    let [a, b] = [[0.0; 3], [0.0, 0.0, -1.3]].map(|at| sim.join(at));
    sim.run(10);
    // It faces away, so that no hand pokes through.
    sim.hold(b, MoveInput::default(), sim.tick.into());
    sim.run(2);
    strike(&mut sim, a);
    assert_eq!((sim.journal().shots.len(), sim.get::<Life>(b).health.0), (1, 100));
}

#[test]
fn simulation_1_has_no_melee() {
    let (mut sim, [a, b]) = face_to_face(1.2);
    sim.engine.resources.get_mut::<Setup>().rule_set = RuleSet::Simulation1;
    strike(&mut sim, a);
    assert_eq!((sim.journal().refused.len(), sim.get::<Life>(b).health.0), (0, 100));
}
