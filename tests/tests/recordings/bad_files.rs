//! Files that are cut, corrupt, foreign or from the future, and files that must not be lost.

use std::time::Duration;

use hindsight_game::player::PlayerId;
use hindsight_game::recording::format::pictures::{MAX_ROWS, Muzzle, Pictures};
use hindsight_game::recording::format::{
    Command, Content, Entries, Facts, Header, Kind, MAGIC, Reader, Ticks, Writer,
};
use hindsight_game::recording::{Ending, Fault, MatchLog, Playback};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::temp_recording::{AT_THE_HEAD, STRAFES, TAPS, TempRecording, duel, explanation};

fn scenario() -> String {
    duel("seconds = 2", &(AT_THE_HEAD.to_owned() + TAPS), [0.0, 0.0, -10.0], STRAFES)
}

#[test]
fn a_file_cut_anywhere_opens_up_to_its_last_whole_record() {
    let (bytes, mut longest) = (TempRecording::of(&scenario()).bytes(), 0);
    for length in (1..40).chain((40..bytes.len()).step_by(197)).chain([bytes.len() - 1]) {
        let cut = TempRecording::holding(&bytes[..length]);
        match cut.verify() {
            Ok(verified) => {
                assert!(!verified.is_complete && verified.ticks >= longest, "cut at {length}");
                assert!(matches!(cut.read().ending, Ending::Cut));
                longest = verified.ticks;
            }
            Err(error) => assert!(matches!(error.fault, Fault::NoMatch) && longest == 0, "{error}"),
        }
    }
    assert_eq!(longest, TempRecording::holding(&bytes).verify().unwrap().ticks);
}

#[test]
fn any_changed_byte_is_reported_as_corruption_and_never_as_a_cut() {
    let bytes = TempRecording::of(&scenario()).bytes();
    for at in (16..60).chain((60..bytes.len()).step_by(189)).chain(bytes.len() - 20..bytes.len()) {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        let recording = TempRecording::holding(&changed);
        assert!(
            matches!(recording.verify().unwrap_err().fault, Fault::Damaged { .. }),
            "byte {at}"
        );
        let log = MatchLog::read(&recording.path, |_| true);
        assert!(log.is_err() || matches!(log.unwrap().ending, Ending::Unreadable(_)), "byte {at}");
    }
}

#[test]
fn foreign_and_newer_files_say_what_they_are() {
    let newer = [&MAGIC[..], &[4, 0]].concat();
    for (bytes, message) in
        [(&b""[..], "is empty"), (b"seconds = 60", "not a Hindsight"), (&newer, "version 4")]
    {
        let error = TempRecording::holding(bytes).verify().unwrap_err().to_string();
        assert!(error.contains(message) && error.contains("match.rec"), "{error}");
    }
}

#[test]
fn a_kind_of_record_from_a_later_release_is_skipped() {
    let recording = TempRecording::of(&scenario());
    let (mut reader, mut bytes) = (Reader::open(&recording.path).unwrap(), Vec::new());
    let mut writer = Writer::new(&mut bytes).unwrap();
    while let Some(record) = reader.poll_record().unwrap() {
        writer.write_runs(Kind(200), &[b"voice chat".to_vec()]).unwrap();
        writer.write_runs(record.kind, &[record.inflate().unwrap()]).unwrap();
    }
    let later = TempRecording::holding(&bytes);
    assert_eq!(later.verify().unwrap(), recording.verify().unwrap());
    assert_eq!(later.log().shots, recording.log().shots);
}

/// Changes a few bytes of a record's content, if what comes of that still decodes.
fn garble<C: Content + Clone>(content: &mut C, dice: &mut Pcg32) {
    let mut bytes = content.clone().pack().concat();
    for _ in 0..3 {
        let at = dice.random_range(0..bytes.len());
        bytes[at] = dice.random();
    }
    *content = C::unpack(&bytes).unwrap_or_else(|_| content.clone());
}

#[test]
fn nonsense_under_good_checksums_never_panics() {
    let (recording, mut noticed) = (TempRecording::of(&scenario()), 0);
    let released = TempRecording::holding(include_bytes!("../../fixtures/format-1.rec"));
    for seed in 0..30 {
        println!("seed {seed}");
        let dice = &mut Pcg32::seed_from_u64(seed);
        noticed += usize::from(
            recording.edited(|ticks: &mut Ticks| garble(ticks, dice)).verify().is_err(),
        );
        let _may_be_harmless =
            recording.edited(|header: &mut Header| garble(header, dice)).verify();
        for garbled in [
            released.edited(|facts: &mut Facts| garble(facts, dice)),
            recording.edited(|entries: &mut Entries| garble(entries, dice)),
        ] {
            let log = garbled.log();
            assert!(log.shots.iter().all(|shot| explanation(&log, shot).starts_with("Shot")));
        }
    }
    assert!(noticed > 15, "only {noticed} garblings decoded and differed");
    for number in [f32::NAN, f32::INFINITY, 3e38] {
        for command in
            [Command::Push([number; 3]), Command::TeleportTo([number; 3]), Command::TeleportOnto(9)]
        {
            let changed = recording.edited(|Ticks(ticks)| ticks[0].commands.push((1, command)));
            assert!(changed.verify().is_err(), "{command:?}");
        }
    }
}

/// Plays to the end through everyone's eyes. Returns the first fault that the banner told of.
fn first_fault_in_playing(recording: &TempRecording) -> Option<String> {
    let mut playback = Playback::open(&recording.path).unwrap();
    let mut faults = Vec::new();
    for millis in (0..playback.length().as_millis() as u64).step_by(90) {
        for eyes in [None, Some(PlayerId(1)), Some(PlayerId(2))] {
            let frame = playback.frame(Duration::from_millis(millis), eyes);
            assert!(frame.camera.eye.iter().all(|metres| metres.is_finite()));
            faults.extend(frame.hud.banner.clone().filter(|it| it.starts_with("The recording")));
        }
    }
    faults.into_iter().next()
}

#[test]
fn nonsense_in_the_pictures_never_panics() {
    let recording = TempRecording::of(&scenario());
    assert_eq!(first_fault_in_playing(&recording), None);
    let mut noticed = 0;
    for seed in 0..60 {
        println!("seed {seed}");
        let dice = &mut Pcg32::seed_from_u64(seed);
        let garbled = recording.edited(|pictures: &mut Pictures| {
            (0..20).for_each(|_| garble(pictures, dice));
        });
        noticed += usize::from(first_fault_in_playing(&garbled).is_some());
    }
    assert!((1..60).contains(&noticed), "{noticed} of 60 were noticed");
}

#[test]
fn pictures_play_up_to_a_bad_record_and_then_say_what_is_wrong() {
    let recording = TempRecording::of(&scenario());
    let fault_from = |spoil: &dyn Fn(&mut Pictures)| {
        let mut records = 0;
        let spoilt = recording.edited(|pictures: &mut Pictures| {
            records += 1;
            if records == 4 {
                spoil(pictures);
            }
        });
        let mut playback = Playback::open(&spoilt.path).unwrap();
        let early = playback.frame(Duration::from_millis(2900), None);
        assert!(early.hud.banner.is_none() && early.characters.len() == 2);
        first_fault_in_playing(&spoilt).unwrap()
    };
    let faults = [
        (fault_from(&|it| it.0.reverse()), "its ticks are out of order"),
        (
            fault_from(&|it| it.0[0].players[1].id = it.0[0].players[0].id),
            "players are out of order",
        ),
        (fault_from(&|it| it.0[0].muzzles = vec![Muzzle::default(); MAX_ROWS]), "more than 250000"),
    ];
    for (fault, expected) in faults {
        assert!(
            fault.contains("corrupt in the record at byte") && fault.contains(expected),
            "{fault}"
        );
    }
}

#[test]
fn a_small_file_cannot_fill_memory_with_pictures() {
    let recording = TempRecording::of(&scenario());
    let mut reader = Reader::open(&recording.path).unwrap();
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes).unwrap();
    for kind in [Kind::HEADER, Kind::LEVEL, Kind::RIG] {
        writer.write_runs(kind, &[reader.find(kind).unwrap().inflate().unwrap()]).unwrap();
    }
    let Pictures(mut pictures) = reader.find(Kind::PICTURES).unwrap().read().unwrap();
    for mut picture in pictures.drain(..25) {
        picture.muzzles = vec![Muzzle::default(); MAX_ROWS - 100];
        writer.write(Pictures(vec![picture])).unwrap();
    }
    let hostile = TempRecording::holding(&bytes);
    let mut playback = Playback::open(&hostile.path).unwrap();
    for _ in 0..25 {
        playback.frame(Duration::ZERO, None);
    }
    assert!(matches!(playback.fault(), Some(Fault::TooMany { limit: 4_000_000, .. })));
}

#[test]
fn only_a_recording_is_ever_overwritten() {
    let notes = TempRecording::holding(b"my notes");
    let refusal = notes.lab(&scenario(), None).record(&notes.path).err().unwrap();
    assert!(matches!(refusal.fault, Fault::WouldOverwrite));
    assert_eq!(notes.bytes(), b"my notes");

    let older = TempRecording::of(&scenario());
    older.lab(&scenario(), None).record(&older.path).unwrap().finish().unwrap();
    assert!(older.log().shots.is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_changes_nothing_in_the_match() {
    let play = |path: Option<&str>| {
        let mut lab = TempRecording::blank().lab(&scenario(), None);
        let recorder = path.map(|path| lab.record(path.as_ref()).unwrap());
        while lab.step().unwrap().is_some() {}
        (serde_json::to_string(&lab.report()).unwrap(), recorder.map(|it| it.finish().unwrap_err()))
    };
    let (report, error) = play(Some("/dev/full"));
    assert!(matches!(error.unwrap().fault, Fault::Write(_)));
    assert_eq!(report, play(None).0);
}
