//! Getting a level's files from the server.

use std::net::SocketAddr;
use std::time::Duration;

use hindsight_net::testkit::Rig;
use hindsight_net::transport::{LinkProfile, MemoryTransport, Transport};
use hindsight_net::{
    Client, ClientConfig, ClientEvent, DisconnectReason, DownloadError, LevelConfig, LevelFile,
    Rules, ServerConfig,
};

use crate::walk::{Log, Walk, config, ids, noise, seconds, seeds, settled};

fn offering(files: &[Vec<u8>]) -> ServerConfig {
    let mut config = config(Rules::new());
    config.level = 1;
    config.level_files = files.to_vec();
    config
}

fn newcomer() -> ClientConfig {
    let mut config = ClientConfig::new(Rules::new());
    config.takes_any_level = true;
    config
}

/// A rig whose one player has been told to load the level.
fn loading(
    server: ServerConfig,
    client: ClientConfig,
    link: LinkProfile,
    seed: u64,
) -> Rig<Walk, Log> {
    let mut rig = settled(server, &[], seed, Log::default());
    rig.join_with(client, Walk, link);
    rig.players[0].loads_at_once = false;
    wait_for_level(&mut rig, 1);
    rig
}

fn wait_for_level(rig: &mut Rig<Walk, Log>, level: u64) {
    let is_told = |client: &Client<_, _>| client.is_loading() && client.level() == Some(level);
    assert!(rig.run_until(seconds(20.0), |rig| is_told(&rig.players[0].client)));
}

fn ask_for_all(rig: &mut Rig<Walk, Log>) {
    let client = &mut rig.players[0].client;
    for file in client.level_files().to_vec() {
        client.download(file).unwrap();
    }
}

/// Plays until no download is on its way, and returns how many seconds that took.
fn finish(rig: &mut Rig<Walk, Log>) -> f64 {
    let began = rig.now();
    let mut last = 0;
    assert!(rig.run_until(seconds(120.0), |rig| {
        let Some((received, bytes)) = rig.players[0].client.download_progress() else {
            return true;
        };
        assert!((last..=bytes).contains(&received));
        last = received;
        false
    }));
    (rig.now() - began).as_secs_f64()
}

fn run_until_received(rig: &mut Rig<Walk, Log>, bytes: u64) {
    let received = |client: &Client<_, _>| client.download_progress().unwrap().0;
    assert!(rig.run_until(seconds(20.0), |rig| received(&rig.players[0].client) >= bytes));
}

fn outcomes(rig: &Rig<Walk, Log>) -> Vec<Result<Vec<u8>, DownloadError>> {
    let outcome = |event: &ClientEvent| match event {
        ClientEvent::Downloaded(file, contents) => {
            assert_eq!(*file, LevelFile::of(contents));
            Some(Ok(contents.clone()))
        }
        ClientEvent::DownloadFailed(error) => Some(Err(*error)),
        _ => None,
    };
    rig.hooks.of(0).filter_map(outcome).collect()
}

#[test]
fn a_megabyte_arrives_whole_and_soon() {
    let file = noise(1, 1_000_000);
    for (name, snapshot_rate, longest) in [
        ("perfect", None, 3.0),
        ("perfect", Some(5), 3.0),
        ("average", None, 6.0),
        ("bad", None, 18.0),
        ("mobile", None, 15.0),
        ("awful", None, 30.0),
    ] {
        let mut times = Vec::new();
        for seed in seeds(3) {
            let mut server = offering(std::slice::from_ref(&file));
            server.snapshot_rate = snapshot_rate;
            let mut rig = loading(server, newcomer(), name.parse().unwrap(), seed);
            ask_for_all(&mut rig);
            times.push(finish(&mut rig));
            assert!(outcomes(&rig) == [Ok(file.clone())]);
            assert!(rig.server.stats(ids(&rig, 0).0).unwrap().link.bytes_sent < 1_500_000);
            rig.players[0].loads_at_once = true;
            rig.settle();
            assert_eq!(rig.players[0].client.ended(), None);
            assert_eq!(rig.players[0].mispredictions().next(), None);
        }
        times.sort_by(f64::total_cmp);
        let (median, most) = (times[times.len() / 2], times[times.len() - 1]);
        println!(
            "1 MB on {name}, snapshot rate {snapshot_rate:?}: {median:.1} s, at most {most:.1}"
        );
        assert!(most < longest);
    }
}

#[test]
fn sixteen_files_arrive_also_if_empty_or_asked_for_twice() {
    let lengths = [0, 1, 8191, 8192, 8193, 16_384].into_iter().chain(10..20);
    let files: Vec<_> = (0..).zip(lengths).map(|(seed, len)| noise(seed, len)).collect();
    let mut rig = loading(offering(&files), newcomer(), LinkProfile::BAD, 1);
    ask_for_all(&mut rig);
    ask_for_all(&mut rig);
    finish(&mut rig);
    rig.run(seconds(2.0));
    assert!(outcomes(&rig).into_iter().eq(files.into_iter().map(Ok)));
}

#[test]
fn a_download_that_is_cut_short_says_how_far_it_came() {
    for reason in [DisconnectReason::ServerClosed, DisconnectReason::TimedOut] {
        let mut rig = loading(offering(&[noise(1, 500_000)]), newcomer(), LinkProfile::BAD, 1);
        ask_for_all(&mut rig);
        run_until_received(&mut rig, 50_000);
        match reason {
            DisconnectReason::ServerClosed => rig.server.close(),
            _ => rig.players[0].link.outage_until(Duration::MAX),
        }
        rig.run(seconds(12.0));
        assert_eq!(rig.players[0].client.ended(), Some(&reason));
        let [Err(DownloadError::CutShort { received: 50_000..500_000, bytes: 500_000, .. })] =
            outcomes(&rig)[..]
        else {
            panic!("{:?}", rig.hooks.clients);
        };
    }
}

/// Flips the last bit of the first long datagram that it receives. A cipher would catch that.
struct Damaging(MemoryTransport, bool);

impl Transport for Damaging {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        self.0.send(to, datagram, now);
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        let (from, length) = self.0.receive(buffer, now)?;
        if length > 300 && !std::mem::replace(&mut self.1, true) {
            buffer[length - 1] ^= 1;
        }
        Some((from, length))
    }

    fn local_addr(&self) -> SocketAddr {
        self.0.local_addr()
    }

    fn needs_encryption(&self) -> bool {
        false
    }
}

#[test]
fn a_damaged_file_is_not_handed_over_and_can_be_asked_for_again() {
    let file = noise(1, 20_000);
    let mut rig = settled(offering(std::slice::from_ref(&file)), &[], 1, Log::default());
    rig.join(Walk, LinkProfile::PERFECT);
    let transport = Damaging(rig.network().bind(), false);
    rig.players[0].client = Client::new(transport, rig.server.local_addr(), newcomer());
    rig.players[0].loads_at_once = false;
    wait_for_level(&mut rig, 1);
    for _ in 0..2 {
        ask_for_all(&mut rig);
        finish(&mut rig);
    }
    assert!(outcomes(&rig) == [Err(DownloadError::Damaged), Ok(file)]);
}

#[test]
fn a_file_that_is_too_large_or_not_offered_is_not_asked_for() {
    let files = [noise(1, 6000), noise(2, 6000)];
    let mut client = newcomer();
    client.max_download_bytes = 10_000;
    let mut rig = loading(offering(&files), client, LinkProfile::PERFECT, 1);
    let client = &mut rig.players[0].client;
    assert_eq!(client.download(LevelFile::of(b"other")), Err(DownloadError::NotOffered));
    assert_eq!(client.download(LevelFile::of(&files[0])), Ok(()));
    let error = client.download(LevelFile::of(&files[1])).unwrap_err();
    assert!(matches!(error, DownloadError::TooLarge { bytes: 12_000, limit: 10_000, .. }));
    rig.run(seconds(3.0));
    assert!(outcomes(&rig) == [Ok(files[0].clone())]);

    let client = &mut rig.players[0].client;
    client.finish_loading(1);
    assert_eq!(client.download(LevelFile::of(&files[0])), Err(DownloadError::NotOffered));
}

#[test]
fn a_change_of_level_drops_the_download_that_is_on_its_way() {
    for seed in seeds(3) {
        let mut rig = loading(offering(&[noise(1, 900_000)]), newcomer(), LinkProfile::BAD, seed);
        ask_for_all(&mut rig);
        run_until_received(&mut rig, 30_000);
        let mut next = LevelConfig::new(2);
        next.files = vec![noise(2, 30_000)];
        rig.server.change_level(next).unwrap();
        let changed = rig.now();
        wait_for_level(&mut rig, 2);
        assert!(rig.now() - changed < seconds(4.0));
        assert_eq!(rig.players[0].client.download_progress(), None);
        ask_for_all(&mut rig);
        finish(&mut rig);
        assert!(outcomes(&rig) == [Ok(noise(2, 30_000))]);
    }
}

#[test]
fn a_client_that_reconnects_in_a_download_is_told_to_load_again() {
    let file = noise(1, 300_000);
    let mut server = offering(std::slice::from_ref(&file));
    server.reconnect_window = seconds(30.0);
    let mut rig = loading(server, newcomer(), LinkProfile::BAD, 1);
    ask_for_all(&mut rig);
    run_until_received(&mut rig, 30_000);
    rig.players[0].link.outage_until(rig.now() + seconds(15.0));
    rig.run(seconds(18.0));
    assert_eq!(rig.hooks.of(0).filter(|it| matches!(it, ClientEvent::LoadLevel(1))).count(), 2);
    ask_for_all(&mut rig);
    finish(&mut rig);
    assert!(outcomes(&rig) == [Ok(file)]);
}
