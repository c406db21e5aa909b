//! Every weapon is judged against what its shooter saw.

use hindsight_game::input::{Aim, MELEE, MoveInput};
use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use hindsight_game::player::{Body, PlayerId, PlayerState};
use hindsight_game::sim::{Command, Life, RuleSet, Setup};
use hindsight_game::weapon::WeaponKind;
use hindsight_tests::{LINKS, on_link, watch};
use hindsight_tools::lab::{Flaw, Lab, Report, ShotLine, Step};

use crate::bare_sim::BareSim;
use crate::rewind::{first_bone, is_exact};

/// The target hops and turns on the spot, far enough from the shooter that they do not touch.
fn duel(weapon: &str) -> String {
    let (weapon, key, range, stride) = match weapon {
        "melee" => ("rifle", "melee", 1.3, 0.12),
        other => (other, "fire", 12.0, 0.4),
    };
    format!(
        "seconds = 40\n\
         [[player]]\nname = 'shooter'\nat = [0, 0, 0]\nfps = 144\nweapon = '{weapon}'\n\
         aim = {{ player = 'target', bone = 'head' }}\n\
         script = [{{ hold = ['{key}'], seconds = 0.004 }}, {{ seconds = 0.83 }}]\n\
         [[player]]\nname = 'target'\nat = [0, 0, -{range}]\nscript = [\
         {{ hold = ['left', 'sprint'], seconds = {stride} }}, {{ hold = ['right', 'sprint'], seconds = {stride} }},\
         {{ hold = ['right', 'crouch'], seconds = {stride} }}, {{ hold = ['left', 'crouch'], seconds = {stride} }}]\n"
    )
}

fn play(weapon: &str, link: &str) -> (Report, Vec<ShotLine>) {
    let mut lines = Vec::new();
    let report = watch(&on_link(&duel(weapon), link), |lab, _, _| lines.extend(lab.take_shots()));
    let shooter = &report.players["shooter"];
    assert!(is_exact(&report) && report.shots_not_rewound == 0);
    assert!(shooter.shots_fired > 20 && shooter.shots_accepted == shooter.shots_fired);
    assert_eq!((shooter.fire_cues, shooter.mispredictions), (shooter.shots_fired, 0));
    assert!(lines.iter().all(|line| line.weapon == weapon));
    (report, lines)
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
        assert_eq!(sim.get::<Life>(b).health.0, 100 - damage.dealt);
        assert_eq!(sim.get::<PlayerState>(a).arms.rounds().magazine, 5);
        damage.dealt
    });
    assert!((70..=81).contains(&near) && (9..=30).contains(&far), "{near}, {far}");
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
