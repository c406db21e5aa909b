//! The longest test. Tests start in the order of their names, so this one runs beside the rest.

use crate::process::{join, side_by_side, start};

/// The level has no cover, because in the arena two bots may hardly meet in this time.
fn fight_on(server: &str) {
    let mut server = start(&format!("{server} --bind 127.0.0.1:0 --level flat --seed 1"));
    let address = server.address();
    let fighters =
        [2, 3].map(|seed| join(&address, &format!("--link bad --seconds 20 --seed {seed}")));
    for fighter in fighters {
        let ended = fighter.wait();
        println!("{:?}", ended.out);
        assert!(ended.figure("hits") > 0.0, "{ended:?}");
        assert!(ended.figure("seconds") >= 20.0 && ended.figure("rtt_ms") > 200.0, "{ended:?}");
    }
}

#[test]
fn two_players_on_a_bad_link_hit_each_other_on_either_kind_of_server() {
    side_by_side(&[&|| fight_on("serve"), &|| fight_on("host --headless")]);
}
