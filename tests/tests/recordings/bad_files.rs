//! Files that are cut, corrupt, foreign or from the future, and files that must not be lost.

use hindsight_game::recording::format::{
    Command, Content, Facts, Header, Kind, MAGIC, Reader, Ticks, Writer,
};
use hindsight_game::recording::{Ending, Fault, MatchLog};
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
                assert!(matches!(cut.log().ending, Ending::Cut));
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
    let newer = [&MAGIC[..], &[3, 0]].concat();
    for (bytes, message) in
        [(&b""[..], "is empty"), (b"seconds = 60", "not a Hindsight"), (&newer, "version 3")]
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
    for seed in 0..30 {
        println!("seed {seed}");
        let dice = &mut Pcg32::seed_from_u64(seed);
        noticed += usize::from(
            recording.edited(|ticks: &mut Ticks| garble(ticks, dice)).verify().is_err(),
        );
        let _may_be_harmless =
            recording.edited(|header: &mut Header| garble(header, dice)).verify();
        let log = recording.edited(|facts: &mut Facts| garble(facts, dice)).log();
        assert!(log.shots.iter().all(|shot| explanation(&log, shot).starts_with("Shot")));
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
