//! Why a client was corrected, on the client and in the shot log.

use hindsight_net::transport::LinkProfile;
use hindsight_net::{Correction, CorrectionCause};

use crate::range::{BOB, Range, begin_log, end_log, id, open_ground, range};
use crate::walk::{LINKS, seconds};

/// The names of the causes of the corrections that `act` leads to. The log must have the same.
fn causes(rig: &mut Range, act: impl FnOnce(&mut Range)) -> Vec<String> {
    let (entries, before) = (begin_log(rig), rig.players[BOB].corrections().len());
    act(rig);
    rig.run(seconds(6.0));
    let log = end_log(rig, entries);
    let corrections = &rig.players[BOB].corrections()[before..];
    let names: Vec<_> = corrections.iter().map(|it| it.cause.name().to_owned()).collect();
    let bob = log.players.values().find(|player| player.name == "bob").unwrap();
    assert_eq!(bob.corrections.iter().map(|it| it.1.clone()).collect::<Vec<_>>(), names);
    assert_eq!(bob.links.iter().map(|link| link.corrections).sum::<u64>(), names.len() as u64);
    let is_misprediction = |it: &Correction| it.cause == CorrectionCause::Misprediction;
    assert!(corrections.iter().all(|it| it.is_misprediction == is_misprediction(it)));
    names
}

#[test]
fn an_act_has_the_name_that_the_game_gave_it_on_any_link() {
    for link in LINKS {
        println!("{link:?}");
        let mut rig = range(open_ground(), [link; 2]);
        let bob = id(&rig, BOB);
        let long = "a name\n that is far longer than the limit";
        for (act, name) in [("push", "push"), (long, "a name that is far longe")] {
            let pushed =
                causes(&mut rig, |rig| rig.server.alter_named(bob, act, |it| it[0] += 1.0));
            assert_eq!(pushed, [name]);
        }
        assert_eq!(causes(&mut rig, |rig| rig.server.alter(bob, |it| it[0] += 1.0)), ["alter"]);
        assert!(causes(&mut rig, |rig| rig.server.alter_named(bob, "nothing", |_| {})).is_empty());
    }
}

#[test]
fn a_step_that_differs_on_the_server_is_a_misprediction() {
    let mut rig = range(open_ground(), [LinkProfile::BAD; 2]);
    let bob = id(&rig, BOB);
    let found = causes(&mut rig, |rig| rig.server.run_move(bob, |it| it[0] += 1.0));
    assert_eq!(found, ["misprediction"]);
}
