//! A spectator sees the match from anywhere, and is no part of it.

use hindsight_game::frame::{Cue, Viewpoint};
use hindsight_game::input::Aim;
use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use hindsight_game::replicated::{Dead, Health, Inventory};
use hindsight_game::server::PackedLevel;
use hindsight_game::sim::{Command, Placement};
use hindsight_net::Interest;
use hindsight_net::transport::LinkProfile;
use hindsight_tests::VirtualMatch;

fn spectate(game: &mut VirtualMatch, name: &str) -> usize {
    game.join(LinkProfile::BAD, |setup| {
        setup.net.is_spectator = true;
        setup.net.name = name.into();
    })
}

#[test]
fn a_spectator_sees_a_fight_and_none_of_its_secrets() {
    let mut game = VirtualMatch::new(VirtualMatch::setup(Level::field(24.0, 1)));
    let bots = [LinkProfile::PERFECT; 3].map(|link| game.join_bot(link));
    let spectator = spectate(&mut game, "Sam");
    let (mut shots, mut kills) = (0, 0);
    for _ in 0..20 * 60 {
        game.step();
        let client = &game.guests[spectator].client;
        let net = client.net();
        for id in net.entities() {
            assert_eq!(net.get::<Health>(id), None);
            assert_eq!((net.get::<Inventory>(id), net.get::<Dead>(id)), (None, None));
        }
        let frame = client.frame();
        shots += frame.cues.iter().filter(|cue| matches!(cue, Cue::Muzzle { .. })).count();
        kills = kills.max(frame.hud.kill_feed.len());
    }
    assert!(shots > 20 && kills > 0, "{shots} shots, {kills} kills");
    let client = &game.guests[spectator].client;
    assert_eq!((client.net().entity(), client.net().stats().moves_sent), (None, 0));
    assert_eq!((client.frame().characters.len(), client.frame().hud.scoreboard.len()), (2, 3));
    assert_eq!(game.server.links().joined(), 3);

    let watching =
        |game: &VirtualMatch| game.guests[bots[0]].client.frame().hud.spectators.to_vec();
    assert_eq!(watching(&game), ["Sam"]);
    game.server.change_level(PackedLevel::new(Level::arena().into()));
    game.run(5.0);
    assert!(game.guests[spectator].has_drawn);
    assert_eq!(game.guests[spectator].client.frame().characters.len(), 2);
    assert_eq!(watching(&game), ["Sam"]);
    game.guests[spectator].client.net_mut().disconnect();
    game.run_until(|game| watching(game).is_empty());
}

#[test]
fn a_spectator_is_sent_what_is_near_its_camera_and_can_look_through_anyone_however_far() {
    let mut setup = VirtualMatch::setup(Level::flat());
    setup.net.interest = Some(Interest::within(50.0));
    let mut game = VirtualMatch::new(setup);
    let guests = [LinkProfile::PERFECT; 2].map(|link| game.join(link, |_| {}));
    let spectator = spectate(&mut game, "");
    game.run(3.0);
    let players = guests.map(|guest| game.guests[guest].client.player().unwrap());
    let places = [-200.0, 200.0].map(|x| Vec3::new(x, 0.0, 0.0));
    for (player, place) in players.into_iter().zip(places) {
        game.server.command(player, Command::Teleport(Placement::At(place)));
    }

    for at in [0, 1, 0] {
        let eye = places[at] + Vec3::y() * 9.0;
        let client = &mut game.guests[spectator].client;
        client.set_viewpoint(Viewpoint::Free { eye, aim: Aim::default() });
        game.run(2.0);
        let frame = game.guests[spectator].client.frame();
        let seen: Vec<_> = frame.characters.iter().map(|it| it.player).collect();
        assert_eq!((frame.camera.eye, seen), (eye, vec![players[at]]));

        let other = 1 - at;
        game.guests[spectator].client.set_viewpoint(Viewpoint::Eyes(players[other]));
        game.run(3.0);
        let [frame, theirs] = [spectator, guests[other]].map(|it| game.guests[it].client.frame());
        assert_eq!((frame.hud.player, frame.characters.len()), (players[other], 0));
        assert!((frame.camera.eye - theirs.camera.eye).norm() < 0.01);
    }
}
