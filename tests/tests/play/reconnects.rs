//! A player whose link is down for longer than the time-out comes back as the same player.

use std::time::Duration;

use hindsight_game::frame::Status;
use hindsight_game::level::Level;
use hindsight_game::replicated::Score;
use hindsight_game::server::PackedLevel;
use hindsight_net::DisconnectReason;
use hindsight_net::transport::LinkProfile;
use hindsight_tests::{VirtualMatch, duel_among_bots, run, scenario};

/// Two bots in a match with room for no more. The first has scored.
fn mid_match(link: LinkProfile, seed: u64) -> VirtualMatch {
    let mut setup = VirtualMatch::setup(Level::field(24.0, 1));
    (setup.seed, setup.net.max_clients) = (seed, 2);
    let mut game = VirtualMatch::new(setup);
    game.join_bot(link);
    let other = game.join(LinkProfile::PERFECT, |_| {});
    game.run_until(|game| score(game).is_some_and(|score| score.kills > 0));
    assert!(game.guests[other].has_drawn);
    game
}

fn score(game: &VirtualMatch) -> Option<Score> {
    game.server.get(game.guests[0].client.player()?)
}

fn cut(game: &mut VirtualMatch, seconds: u64) {
    game.guests[0].link.outage_until(game.now + Duration::from_secs(seconds));
}

#[test]
fn after_fifteen_seconds_the_same_player_is_back_within_two_and_nobody_has_its_place() {
    for (link, seed) in
        [LinkProfile::PERFECT, LinkProfile::BAD, LinkProfile::BAD].into_iter().zip(1..)
    {
        let mut game = mid_match(link, seed);
        let identity = |game: &VirtualMatch| {
            let client = &game.guests[0].client;
            (client.player(), client.net().entity(), score(game))
        };
        cut(&mut game, 15);
        game.run(1.0);
        let before = identity(&game);
        let bytes_down = game.guests[0].client.frame().net.bytes_down;
        game.run(11.0);
        assert_eq!(game.guests[0].client.status(), Status::Reconnecting);
        let name = format!("player{}", before.0.unwrap().0);
        let thief = game.join(LinkProfile::PERFECT, |setup| setup.net.name = name);
        game.run(3.0);
        assert_eq!(game.guests[thief].client.net().ended(), Some(&DisconnectReason::Full));

        let took = game.run_until(|game| game.guests[0].has_drawn);
        println!("back {took:.2} s after the link");
        assert!(took < 2.0);
        assert_eq!(identity(&game), before);
        assert!(game.guests[0].client.frame().net.bytes_down > bytes_down);
        let kills = before.2.unwrap().kills;
        game.run_until(|game| score(game).unwrap().kills > kills);
        let client = &game.guests[0].client;
        assert_eq!((client.tally().reconnects, client.net().stats().mispredictions), (1, 0));
        assert_eq!((client.frame().hud.scoreboard.len(), game.server.links().joined()), (2, 2));
    }
}

#[test]
fn a_player_who_was_away_for_a_change_of_level_comes_back_on_the_new_one() {
    let mut game = mid_match(LinkProfile::BAD, 1);
    let player = game.guests[0].client.player();
    cut(&mut game, 15);
    game.run(12.0);
    game.server.change_level(PackedLevel::new(Level::arena().into()));
    game.run_until(|game| game.guests[0].has_drawn);
    let client = &game.guests[0].client;
    assert_eq!(client.physics().level.fingerprint(), game.level().fingerprint());
    assert_eq!(client.player(), player);
}

#[test]
fn a_player_who_comes_back_is_shown_none_of_the_deaths_that_it_missed() {
    let mut game = mid_match(LinkProfile::PERFECT, 1);
    let kills = |game: &VirtualMatch| score(game).unwrap().kills;
    game.guests[1].link.outage_until(game.now + Duration::from_secs(35));
    game.run(11.0);
    let kills_when_away = kills(&game);
    game.run(22.0);
    assert!(kills(&game) > kills_when_away);
    game.guests[0].bot = None;
    game.guests[0].client.control(&Default::default());

    game.run_until(|game| game.guests[1].has_drawn);
    game.run(1.0);
    assert_eq!(game.guests[1].client.tally().reconnects, 1);
    assert_eq!(game.guests[1].client.frame().hud.kill_feed.len(), 0);
}

#[test]
fn a_place_is_given_up_in_the_end() {
    let mut game = mid_match(LinkProfile::PERFECT, 1);
    cut(&mut game, 100);
    let kept_for = game.run_until(|game| game.server.links().by_player.len() == 1);
    assert!((39.5..41.5).contains(&kept_for), "{kept_for}");
    game.run(2.0);
    assert_eq!(game.guests[0].client.net().ended(), Some(&DisconnectReason::TimedOut));
}

#[test]
fn the_lab_accounts_for_every_shot_of_a_player_who_reconnects() {
    let outage = "[[event]]\nat_s = 3\nplayer = 'shooter'\nkind = 'outage'\nseconds = 15";
    let report = run(&scenario(&format!("{}\n{outage}", duel_among_bots(25.0, 0, "'bad'"))));
    let shooter = &report.players["shooter"];
    assert!(shooter.connected && shooter.mispredictions == 0 && shooter.hits > 10);
    assert_eq!(shooter.shots_fired, shooter.shots_accepted + shooter.shots_refused);
}
