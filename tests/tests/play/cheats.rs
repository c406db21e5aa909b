//! Fast clocks, held moves and forged views gain nothing; honest clocks lose nothing.

use hindsight_game::player::PlayerState;
use hindsight_tests::{LINKS, on_link, run, watch};
use hindsight_tools::lab::PlayerReport;
use hindsight_tools::scenario::built_in::DUEL;

fn a_minute(link: &str, clock: &str) -> PlayerReport {
    let text = format!(
        "seconds = 60\n[[player]]\nname = 'p'\nat = [0, 0, 300]\n{clock}\n\
         script = [{{ hold = ['forward', 'fire'], seconds = 999 }}]"
    );
    run(&on_link(&text, link)).players["p"].clone()
}

#[test]
fn a_double_speed_clock_gains_no_ground_and_no_shots() {
    for link in LINKS {
        let (honest, cheat) =
            (a_minute(link, ""), a_minute(link, "clock_ppm = 1000000\nignore_pacing = true"));
        assert!(cheat.moves_sent as f64 > honest.moves_sent as f64 * 1.9);
        assert!(
            cheat.distance_m <= honest.distance_m * 1.02,
            "{} m against {}",
            cheat.distance_m,
            honest.distance_m
        );
        assert!(cheat.shots_accepted <= honest.shots_accepted);
    }
}

#[test]
fn an_honest_clock_500_ppm_off_is_never_penalised() {
    for link in LINKS {
        let exact = a_minute(link, "");
        for ppm in [-500, 500] {
            let off = a_minute(link, &format!("clock_ppm = {ppm}"));
            assert_eq!(
                (off.corrections, off.moves_forced, off.shots_clamped, off.shots_refused),
                (0, 0, 0, 0)
            );
            assert!((off.distance_m / exact.distance_m - 1.0).abs() < 0.002);
        }
    }
}

#[test]
fn holding_moves_back_does_not_leave_a_player_in_the_air() {
    let text = "seconds = 5\n[[player]]\nname = 'p'\nat = [0, 0, 0]\n\
                script = [{ hold = [], seconds = 1 }, { hold = ['jump'], seconds = 0.1 }, { hold = [], seconds = 99 }]\n\
                [[event]]\nat_s = 1.25\nkind = 'hold_moves'\nplayer = 'p'\nseconds = 3";
    let mut airborne = Vec::new();
    watch(&on_link(text, "perfect"), |lab, _, time| {
        let state: PlayerState = lab.server.get(lab.actors[0].player.unwrap()).unwrap();
        airborne.extend((!state.motion.grounded).then_some(time));
    });
    let (first, last) = (airborne[0], airborne[airborne.len() - 1]);
    assert!(first < 1.25 && (1.5..2.2).contains(&last), "in the air from {first} to {last}");
}

#[test]
fn a_forged_view_is_clamped_or_refused_with_its_reason() {
    let forgeries = [
        ("kind = 'forge_view'\nshift_ms = -2000", "future"),
        ("kind = 'forge_view'\nshift_ms = 900", "too_old"),
        ("kind = 'forge_view'\nshift_ms = 1e300", "too_old"),
        ("kind = 'forge_view'\nshift_ms = 150", "out_of_step"),
        ("kind = 'forge_view'\nshift_ms = nan", "malformed"),
        ("kind = 'forge_gap'\ndatagrams = 12", "invented_gap"),
    ];
    for link in &LINKS[..3] {
        for (forgery, reason) in forgeries {
            let text = format!("{DUEL}\n[[event]]\nat_s = 1\nplayer = 'shooter'\n{forgery}")
                .replace("seconds = 120", "seconds = 3");
            // On `bad`, 150 ms more is also beyond the cap.
            let reason = if (*link, reason) == ("bad", "out_of_step") { "too_old" } else { reason };
            let shooter = &run(&on_link(&text, link)).players["shooter"];
            assert_eq!(shooter.reasons, [(reason.to_owned(), 1)].into(), "{forgery}");
        }
    }
}
