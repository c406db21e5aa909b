//! A client takes the server's level and rig, or says why it cannot.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hindsight_game::character::Rig;
use hindsight_game::client::{ClientSetup, LoadError};
use hindsight_game::frame::Status;
use hindsight_game::level::Level;
use hindsight_game::level_files::{pack_level, pack_rig};
use hindsight_game::server::PackedLevel;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{DisconnectReason, DownloadError, LevelConfig};
use hindsight_tests::{VirtualMatch, sample};

/// Its file takes a few round trips.
fn large() -> VirtualMatch {
    VirtualMatch::new(VirtualMatch::setup(Level::field(400.0, 1)))
}

fn join_with_cache(game: &mut VirtualMatch, cache: &Path, edit: fn(&mut ClientSetup)) -> usize {
    game.join(LinkProfile::BAD, |setup| {
        setup.loading.cache = Some(cache.into());
        edit(setup);
    })
}

/// Runs until the guest plays or has left, and returns each share of a download that it showed.
fn progress(game: &mut VirtualMatch, guest: usize) -> Vec<f64> {
    let mut shares = Vec::new();
    game.run_until(|game| {
        let status = game.guests[guest].client.status();
        if let Status::Downloading { received_bytes, total_bytes } = status {
            shares.push(received_bytes as f64 / total_bytes as f64);
        }
        matches!(status, Status::Playing | Status::Disconnected)
    });
    shares
}

fn files_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// The guest has left without ever being in the match, and has kept nothing.
fn failure(game: &mut VirtualMatch, guest: usize, cache: &Path) -> LoadError {
    progress(game, guest);
    assert_eq!(game.guests[guest].client.status(), Status::Disconnected);
    assert_eq!((files_in(cache), game.server.links().joined()), (vec![], 0));
    game.guests[guest].client.take_load_error().expect("it says why")
}

#[test]
fn a_level_is_downloaded_once_and_again_if_the_cached_copy_is_damaged() {
    let (mut game, cache) = (large(), tempfile::tempdir().unwrap());
    let mut join = || {
        let guest = join_with_cache(&mut game, cache.path(), |_| {});
        let shares = progress(&mut game, guest);
        let client = &game.guests[guest].client;
        assert_eq!(client.status(), Status::Playing);
        assert_eq!(client.physics().level.source(), game.level().source());
        shares
    };
    let shares = join();
    assert!(shares.is_sorted() && shares.iter().any(|share| (0.1..0.9).contains(share)));
    assert!(join().is_empty());

    let [name] = &files_in(cache.path())[..] else { panic!("one file was downloaded") };
    std::fs::write(cache.path().join(name), "damaged").unwrap();
    assert!(!join().is_empty());
    assert!(join().is_empty());
}

#[test]
fn a_cache_that_cannot_be_written_keeps_nobody_out() {
    let (mut game, not_a_folder) = (large(), tempfile::NamedTempFile::new().unwrap());
    let guest = join_with_cache(&mut game, not_a_folder.path(), |_| {});
    progress(&mut game, guest);
    assert_eq!(game.guests[guest].client.status(), Status::Playing);
}

#[test]
fn a_download_that_is_cut_short_leaves_nothing() {
    let (mut game, cache) = (large(), tempfile::tempdir().unwrap());
    let guest = join_with_cache(&mut game, cache.path(), |_| {});
    game.run_until(|game| {
        matches!(
            game.guests[guest].client.status(),
            Status::Downloading { received_bytes: 1.., .. }
        )
    });
    game.guests[guest].link.outage_until(Duration::MAX);
    let error = failure(&mut game, guest, cache.path());
    assert!(matches!(error, LoadError::Download(DownloadError::CutShort { .. })), "{error}");
}

#[test]
fn a_download_that_the_server_ends_says_why() {
    use DisconnectReason::{Banned, Kicked, ServerClosed};
    for reason in [Kicked, Banned, ServerClosed] {
        let (mut game, cache) = (large(), tempfile::tempdir().unwrap());
        let guest = join_with_cache(&mut game, cache.path(), |_| {});
        game.run_until(|game| game.guests[guest].client.net().download_progress().is_some());
        let client = game.server.net().clients().next().unwrap();
        game.server.net_mut().disconnect(client, reason);
        let told = failure(&mut game, guest, cache.path()).to_string();
        assert!(told.contains("cut short") && told.ends_with(&reason.to_string()), "{told}");
    }
}

#[test]
fn a_level_over_the_limit_is_not_asked_for() {
    let (mut game, cache) = (large(), tempfile::tempdir().unwrap());
    let guest = join_with_cache(&mut game, cache.path(), |it| it.net.max_download_bytes = 1000);
    let error = failure(&mut game, guest, cache.path());
    assert!(matches!(error, LoadError::Download(DownloadError::TooLarge { .. })), "{error}");
    assert!(game.guests[guest].client.net().stats().link.bytes_received < 2000);
}

#[test]
fn a_file_that_is_damaged_or_is_another_level_leaves_nothing() {
    let whole = pack_level(&Level::field(400.0, 1));
    for file in [whole[..whole.len() / 2].to_vec(), vec![0xff; 99], pack_level(&Level::arena())] {
        let (mut game, cache) = (large(), tempfile::tempdir().unwrap());
        let honest = game.join(LinkProfile::PERFECT, |setup| setup.net.is_spectator = true);
        progress(&mut game, honest);
        let mut level = LevelConfig::new(game.server.net().level());
        level.welcome = game.guests.remove(honest).client.net().welcome().unwrap().into();
        level.files = vec![file, pack_rig(&Rig::humanoid())];
        game.server.net_mut().change_level(level).unwrap();

        let guest = join_with_cache(&mut game, cache.path(), |_| {});
        let error = failure(&mut game, guest, cache.path()).to_string();
        assert!(error.starts_with("the level from the server cannot be used: "), "{error}");
    }
}

#[test]
fn a_client_that_names_its_level_joins_only_that_and_then_follows_the_server() {
    let (mut game, cache) = (large(), tempfile::tempdir().unwrap());
    let guest = join_with_cache(&mut game, cache.path(), |it| it.loading.needs_own_level = true);
    assert!(matches!(failure(&mut game, guest, cache.path()), LoadError::OtherLevel));

    game.server.change_level(PackedLevel::new(Level::flat().into()));
    let guest = join_with_cache(&mut game, cache.path(), |it| it.loading.needs_own_level = true);
    assert!(progress(&mut game, guest).is_empty());
    game.server.change_level(PackedLevel::new(Level::arena().into()));
    game.run(5.0);
    let client = &game.guests[guest].client;
    assert_eq!(client.status(), Status::Playing);
    assert_eq!(client.physics().level.fingerprint(), Level::arena().fingerprint());
}

#[test]
fn quick_changes_of_level_keep_one_builder_and_end_on_the_newest() {
    let setup = VirtualMatch::setup(Level::flat());
    let shared_level = setup.shared_level.clone();
    let (mut game, rig) = (VirtualMatch::new(setup), Arc::new(Rig::humanoid()));
    let guest = game.join(LinkProfile::PERFECT, |setup| {
        setup.rig = rig.clone();
        setup.loading.shared_level = shared_level;
        setup.loading.builds_in_background = true;
        setup.loading.builds_paths = true;
    });
    let holders_when_idle = Arc::strong_count(&rig);
    // Its paths take far longer to build than these ticks take to run.
    let slow = PackedLevel::new(Level::field(100.0, 1).into());
    for _ in 0..12 {
        game.server.change_level(slow.clone());
        game.run(0.2);
        // A running build holds the rig twice, and a waiting order once.
        assert!(Arc::strong_count(&rig) <= holders_when_idle + 3);
    }
    game.server.change_level(PackedLevel::new(Level::flat().into()));
    game.run(0.2);
    game.run_until(|game| {
        // The builder runs in real time.
        std::thread::sleep(Duration::from_millis(20));
        game.guests[guest].has_drawn
    });
    let level = &game.guests[guest].client.physics().level;
    assert_eq!(level.fingerprint(), Level::flat().fingerprint());
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn a_rig_comes_with_its_skin_and_a_wrong_one_is_called_a_rig() {
    let mut setup = VirtualMatch::setup(Level::flat());
    let rig = Arc::new(Rig::load(&sample("rigs/CesiumMan.glb")).unwrap());
    setup.rig = rig.clone();
    let (mut game, cache) = (VirtualMatch::new(setup), tempfile::tempdir().unwrap());
    let guest = join_with_cache(&mut game, cache.path(), |it| it.loading.needs_own_rig = true);
    assert!(matches!(failure(&mut game, guest, cache.path()), LoadError::OtherRig));

    let guest = join_with_cache(&mut game, cache.path(), |_| {});
    progress(&mut game, guest);
    let taken = game.guests[guest].client.rig();
    assert_eq!(taken.fingerprint(), rig.fingerprint());
    assert_eq!(taken.skin().unwrap().indices(), rig.skin().unwrap().indices());
}
