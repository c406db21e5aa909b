//! Weapons cost no ping, and their effects play once.

use hindsight_game::frame::Cue;
use hindsight_tests::{LINKS, on_link, run, scenario, watch};
use hindsight_tools::lab::Step;
use hindsight_tools::scenario::built_in::{DUEL, HELD_FIRE};

#[test]
fn held_fire_gets_the_same_count_on_every_link() {
    let mut counts = Vec::new();
    for link in LINKS {
        for seed in 1..=8 {
            let shooter =
                &run(&on_link(&format!("seed = {seed}\n{HELD_FIRE}"), link)).players["shooter"];
            assert_eq!(
                (shooter.fire_cues, shooter.shots_accepted),
                (shooter.shots_fired, shooter.shots_fired)
            );
            counts.push(shooter.shots_accepted);
        }
    }
    let (least, most) = (counts.iter().min().unwrap(), counts.iter().max().unwrap());
    assert!(most - least <= 1 && *least > 140, "{counts:?}");
}

#[test]
fn a_correction_in_every_snapshot_repeats_no_cue_and_costs_no_shot() {
    let push = |tick: u32| {
        format!(
            "[[event]]\nat_s = {}\nkind = 'push'\nplayer = 'shooter'\nvelocity = [{}, 0, 0]\n",
            (f64::from(tick) + 0.5) / 60.0,
            [3, -3][tick as usize / 30 % 2]
        )
    };
    let quiet = run(&on_link(HELD_FIRE, "perfect")).players["shooter"].shots_accepted;
    let text = HELD_FIRE.to_owned() + &(0..1800).map(push).collect::<String>();
    for link in LINKS {
        let shooter = &run(&on_link(&text, link)).players["shooter"];
        assert!(shooter.corrections > if link == "perfect" { 1600 } else { 600 });
        assert_eq!((shooter.fire_cues, shooter.mispredictions), (shooter.shots_fired, 0));
        assert!(shooter.shots_accepted.abs_diff(quiet) <= 1);
    }
}

fn cues_of(text: &str) -> ([Vec<Cue>; 2], hindsight_tools::lab::PlayerReport) {
    let mut cues: [Vec<Cue>; 2] = Default::default();
    let report = watch(&scenario(text), |lab, step, _| {
        if let Step::Frame(index) = step {
            cues[index].extend(lab.actors[index].client.frame().cues.iter().cloned());
        }
    });
    (cues, report.players["shooter"].clone())
}

fn count(cues: &[Cue], is_wanted: fn(&Cue) -> bool) -> u64 {
    cues.iter().filter(|cue| is_wanted(cue)).count() as u64
}

#[test]
fn the_shooter_gets_each_effect_once_others_get_most_and_hit_markers_are_the_servers() {
    let ([own, other], shooter) = cues_of(DUEL);
    assert_eq!(count(&own, |cue| matches!(cue, Cue::Muzzle { .. })), shooter.shots_fired);
    assert_eq!(count(&own, |cue| matches!(cue, Cue::Tracer { .. })), shooter.shots_fired);
    assert_eq!(
        count(&own, |cue| matches!(cue, Cue::HitMarker { head: true, .. })),
        shooter.hits_on_aimed_bone
    );
    assert_eq!(count(&own, |cue| matches!(cue, Cue::Cancel { .. })), 0);
    let heard = count(&other, |cue| matches!(cue, Cue::Muzzle { own_shot: None, .. }));
    assert!((shooter.shots_fired * 85 / 100..shooter.shots_fired).contains(&heard), "{heard}");
}

#[test]
fn a_shot_that_the_server_refused_or_never_saw_is_cancelled() {
    for event in ["kind = 'forge_view'\nshift_ms = nan", "kind = 'outage'\nseconds = 1.2"] {
        let text = format!("{DUEL}\n[[event]]\nat_s = 1\nplayer = 'shooter'\n{event}")
            .replace("seconds = 120", "seconds = 5");
        let ([own, _], shooter) = cues_of(&text);
        let cancelled = count(&own, |cue| matches!(cue, Cue::Cancel { .. }));
        assert!(
            cancelled > 0 && cancelled == shooter.shots_fired - shooter.shots_accepted,
            "{cancelled}"
        );
    }
}
