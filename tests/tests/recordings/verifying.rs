//! A recording simulates to the same match, and the check can fail.

use std::time::Duration;

use hindsight_game::bot::Bot;
use hindsight_game::character::Rig;
use hindsight_game::client::{ClientSetup, GameClient};
use hindsight_game::level::Level;
use hindsight_game::recording::format::{Header, Reader, Tick, Ticks};
use hindsight_game::recording::{Fault, Pace, Recorder};
use hindsight_game::server::{GameServer, ServerSetup};
use hindsight_net::transport::{Conditioned, Link, LinkProfile, UdpTransport};
use hindsight_net::{Access, Credential};
use hindsight_tools::lab::Flaw;

use crate::temp_recording::{AT_THE_HEAD, STRAFES, TAPS, TempRecording, duel};

const PASSWORD: &str = "correct horse battery staple";

fn strafing_duel() -> String {
    duel("seconds = 2\nlink = 'bad'", &(AT_THE_HEAD.to_owned() + TAPS), [0.0, 0.0, -10.0], STRAFES)
}

#[track_caller]
fn difference(recording: &TempRecording) -> (u32, String) {
    match recording.verify().unwrap_err().fault {
        Fault::Differs { tick, entity, .. } => (tick, entity),
        other => panic!("{other}"),
    }
}

/// Loopback hands a datagram over at once, so the sockets are real and the clock need not be.
#[test]
fn sixteen_bots_over_real_udp_on_a_bad_link_verify_and_the_password_is_not_stored() {
    let socket = || UdpTransport::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let mut setup = ServerSetup::new(Level::arena().into(), Rig::humanoid().into());
    (setup.net.access, setup.rules.warm_up_seconds) = (Access::password(PASSWORD), 2);
    let (recording, mut server) =
        (TempRecording::blank(), GameServer::new(socket(), setup.clone()).unwrap());
    let recorder =
        Recorder::attach(&mut server, &setup.net, &recording.path, Pace::Virtual).unwrap();
    let credential = Credential::password(PASSWORD);
    let bot = |seed| {
        let mut client = ClientSetup::new(setup.level.clone(), setup.rig.clone(), "");
        client.net.credential = credential.clone();
        let transport = Conditioned::new(socket(), Link::new(LinkProfile::BAD, seed));
        (Bot::new(seed), GameClient::new(transport, server.net().local_addr(), client))
    };
    let mut bots: Vec<_> = (0..16).map(bot).collect();
    for frame in 0..15 * 60 {
        let now = Duration::from_secs(frame) / 60;
        while server.poll_tick(now).is_some() {}
        bots.iter_mut().for_each(|(bot, client)| bot.play(client, now));
    }
    recorder.finish().unwrap();

    let (verified, log) = (recording.verify().unwrap(), recording.log());
    assert!(verified.is_complete && verified.moves > 9000 && verified.shots > 100, "{verified:?}");
    assert_eq!(log.players.len(), 16);
    assert!(log.players.values().any(|player| player.kills > 0));
    for player in log.players.values() {
        let link = player.links.last().unwrap();
        assert!((250..400).contains(&link.round_trip_ms) && link.bytes_up > 1000, "{link:?}");
    }
    let mut reader = Reader::open(&recording.path).unwrap();
    while let Some(record) = reader.poll_record().unwrap() {
        assert!(!String::from_utf8_lossy(&record.inflate().unwrap()).contains(PASSWORD));
    }
}

#[test]
fn stalls_outages_pushes_rockets_leavers_and_the_tick_wrap_all_verify() {
    let scenario =
        "seconds = 8\nstart_tick = 4294966900\nlevel = 'arena'\nbots = 5\ndamage = true\n\
        link = 'awful'\nmax_rewind_ms = 1000\nsnapshot_rate = 20\ninterest_m = 30\n\
        event = [{ at_s = 1, kind = 'server_stall', seconds = 1 },\
        { at_s = 3, kind = 'outage', player = 'ann', seconds = 0.6 },\
        { at_s = 4, kind = 'push', player = 'ann', velocity = [4, 3, 0] }]\n\
        [[player]]\nname = 'ann'\non = 'lift'\nweapon = 'launcher'\n"
            .to_owned();
    let recording = TempRecording::blank();
    let mut lab = recording.lab(&(scenario + TAPS), None);
    let recorder = lab.record(&recording.path).unwrap();
    while lab.time().is_none_or(|time| time.as_secs() < 5) {
        lab.step().unwrap();
    }
    (1..4).for_each(|index| lab.rejoin(index, true));
    while lab.step().unwrap().is_some() {}
    drop(recorder);

    let (verified, log) = (recording.verify().unwrap(), recording.log());
    assert!(verified.ticks + 30 < log.ticks.into(), "the stall skipped ticks: {verified:?}");
    assert!(log.players.values().any(|player| player.left.is_some()));
}

#[test]
fn changing_any_one_move_names_its_tick_and_its_player() {
    let recording = TempRecording::of(&strafing_duel());
    let (log, mut changes) = (recording.log(), 0);
    for number in (log.ticks - 230..log.ticks - 10).step_by(7) {
        let mut player = None;
        let changed = recording.edited(|Ticks(ticks)| {
            let moves =
                ticks.iter_mut().filter(|tick| tick.number == number).flat_map(|it| &mut it.moves);
            let mut inputs = moves.filter_map(|next| Some((next.player, next.input.as_mut()?)));
            if let Some((mover, input)) = inputs.nth(number as usize % 2) {
                match number % 3 {
                    0 => input.aim[0] = input.aim[0].wrapping_add(1),
                    1 => input.stick[1] ^= 1,
                    _ => input.flags ^= 0x80,
                }
                player = Some(mover);
            }
        });
        let Some(player) = player else { continue };
        assert_eq!(
            difference(&changed),
            (number, format!("player {player} {:?}", log.name(player)))
        );
        changes += 1;
    }
    assert!(changes > 20);
}

#[test]
fn changing_the_samples_that_a_shot_saw_names_the_shooter() {
    let mut number = None;
    let changed = TempRecording::of(&strafing_duel()).edited(|Ticks(ticks)| {
        let has_samples = |tick: &&mut Tick| !tick.samples.is_empty();
        if let Some(tick) = ticks.iter_mut().find(has_samples).filter(|_| number.is_none()) {
            tick.samples[0].before += 1;
            number = Some(tick.number);
        }
    });
    let (tick, entity) = difference(&changed);
    assert!(Some(tick) == number && entity.contains("ann"), "{tick} {entity}");
}

#[test]
fn a_server_that_rewinds_one_tick_late_is_caught_at_the_first_shot_at_a_moving_target() {
    let recording = TempRecording::flawed(&strafing_duel(), Some(Flaw::OneTickLate));
    // The first shot still sees the target as it stood before the start.
    assert_eq!(difference(&recording).0, recording.log().shots[1].tick.0);
}

#[test]
fn another_simulations_recording_says_so_and_still_tells_its_story() {
    let recording =
        TempRecording::of(&strafing_duel()).edited(|header: &mut Header| header.simulation += 1);
    assert!(matches!(recording.verify().unwrap_err().fault, Fault::OtherSimulation { .. }));
    assert_eq!(recording.log().shots.len(), 4);
}
