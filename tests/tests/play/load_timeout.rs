//! A client that never finishes loading does not keep its place.

use std::time::Duration;

use hindsight_game::level::Level;
use hindsight_game::predicted::Stepper;
use hindsight_game::server::PackedLevel;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{DisconnectReason, LevelConfig};
use hindsight_tests::VirtualMatch;

#[test]
fn a_client_that_stalls_is_disconnected_though_the_level_keeps_changing() {
    let mut game = VirtualMatch::new(VirtualMatch::setup(Level::flat()));
    let player = game.join(LinkProfile::PERFECT, |_| {});
    game.join(LinkProfile::PERFECT, |_| {});
    // Only its connection runs, so it stays alive and never loads.
    let mut stalled = game.guests.pop().unwrap().client;
    let physics = stalled.physics().clone();
    let rig = stalled.rig().clone();
    let mut stepper = Stepper { physics: &physics, rig: &rig };
    let mut next_change = Duration::ZERO;
    while stalled.net().ended().is_none() && game.now < Duration::from_secs(130) {
        if game.now >= next_change {
            game.server.change_level(PackedLevel::new(Level::flat().into()));
            next_change += Duration::from_secs(50);
        }
        game.step();
        stalled.net_mut().update(game.now, &mut stepper, &Default::default());
    }
    assert_eq!(stalled.net().ended(), Some(&DisconnectReason::LoadingStalled));
    assert_eq!(game.now.as_secs(), 120);
    game.run(1.0);
    assert_eq!(game.server.links().members.iter().count(), 1);
    assert!(game.guests[player].has_drawn);
}

#[test]
fn a_download_may_take_longer_than_the_time_out() {
    let mut setup = VirtualMatch::setup(Level::arena());
    setup.net.bytes_per_second = Some(1000);
    let mut game = VirtualMatch::new(setup);
    let guest = game.join(LinkProfile::PERFECT, |_| {});
    game.run_until(|game| game.guests[guest].client.net().welcome().is_some());
    // The server queues all of this file at once, so only its acknowledgements show any progress.
    let mut level = LevelConfig::new(game.server.net().level());
    level.welcome = game.guests[guest].client.net().welcome().unwrap().into();
    level.files = vec![vec![0; 150_000], Vec::new()];
    game.server.net_mut().change_level(level).unwrap();
    game.run(135.0);
    let progress = game.guests[guest].client.net().download_progress();
    assert!(matches!(progress, Some((1.., 150_000))), "{progress:?}");
}
