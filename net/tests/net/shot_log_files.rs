//! The shot log as a file: writers that fail, and files that are cut, damaged, foreign or newer.

use std::io::{self, Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use hindsight_net::shot_log::{Ending, LoggedShot, ReadError, ShotLog};
use hindsight_net::transport::LinkProfile;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::range::{Range, Weapon, begin_log, end_log, fire, open_ground, range};
use crate::walk::seconds;

#[derive(Clone, Default)]
struct SharedBytes(Arc<Mutex<Vec<u8>>>);

impl Write for SharedBytes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn bad_range() -> Range {
    range(open_ground(), [LinkProfile::BAD; 2])
}

fn play(rig: &mut Range) {
    for (weapon, too_high) in [(Weapon::Rifle, 0.0), (Weapon::Arrow, 0.6), (Weapon::Shotgun, 0.3)] {
        (rig.hooks.weapon, rig.hooks.too_high) = (weapon, too_high);
        fire(rig);
        rig.run(seconds(1.2));
    }
}

/// The server is dropped, and not told to stop.
fn written() -> Vec<u8> {
    let (mut rig, bytes) = (bad_range(), SharedBytes::default());
    rig.server.log_shots(bytes.clone());
    play(&mut rig);
    drop(rig);
    bytes.0.lock().unwrap().clone()
}

fn read(bytes: &[u8]) -> Result<ShotLog, ReadError> {
    ShotLog::read(bytes, |_| true)
}

fn unzipped(bytes: &[u8]) -> String {
    let mut text = String::new();
    MultiGzDecoder::new(bytes).read_to_string(&mut text).unwrap();
    text
}

fn zipped(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut block = GzEncoder::new(Vec::new(), Compression::fast());
    block.write_all(text.as_ref()).unwrap();
    block.finish().unwrap()
}

#[test]
fn a_file_holds_exactly_the_entries_that_the_game_would_be_handed() {
    let mut rig = bad_range();
    let entries = begin_log(&mut rig);
    play(&mut rig);
    let (handed, read) = (end_log(&mut rig, entries), read(&written()).unwrap());
    assert!(matches!(read.ending, Ending::Complete) && read.shots.len() == 3);
    assert_eq!(format!("{read:?}"), format!("{handed:?}"));
}

#[test]
fn a_file_cut_anywhere_opens_up_to_its_last_whole_block() {
    let (bytes, mut longest) = (written(), None);
    for length in 1..bytes.len() {
        match read(&bytes[..length]) {
            Ok(log) => {
                assert!(matches!(log.ending, Ending::Cut), "cut at {length}: {:?}", log.ending);
                assert!(longest.replace(log.ticks) <= Some(log.ticks));
            }
            Err(error) => {
                assert!(matches!(error, ReadError::NoMatch) && longest.is_none(), "{error}")
            }
        }
    }
    assert_eq!(longest, Some(read(&bytes).unwrap().ticks));
}

#[test]
fn a_changed_byte_is_noticed_or_changes_nothing_and_no_shot_is_ever_misread() {
    let bytes = written();
    let whole = read(&bytes).unwrap();
    let mut called_corrupt = 0;
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        let Ok(log) = read(&changed) else { continue };
        match &log.ending {
            // A gzip header has bytes that mean nothing.
            Ending::Complete => assert_eq!(log.shots, whole.shots, "byte {at}"),
            ending => called_corrupt += usize::from(matches!(ending, Ending::Unreadable(_))),
        }
        let mut landed = log.shots.iter().filter(|shot| shot.number != 2);
        assert!(landed.all(|shot| whole.shots.contains(shot)), "byte {at}");
    }
    assert!(called_corrupt > bytes.len() / 2, "{called_corrupt} of {}", bytes.len());
}

#[test]
fn foreign_and_newer_files_say_what_they_are_and_later_kinds_and_keys_are_skipped() {
    let text = unzipped(&written());
    for (bytes, message) in [
        (Vec::new(), "is not a Hindsight shot log"),
        (b"seconds = 60".to_vec(), "is not a Hindsight shot log"),
        (zipped("a tar file"), "is not a Hindsight shot log"),
        (zipped(text.replacen(":1}", ":2}", 1)), "version 2, which is newer"),
        (zipped(text.replacen("header", "hat", 1)), "it has no header"),
    ] {
        let error = read(&bytes).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let later =
        text.replace(r#"{"kind":"shot","#, "{\"kind\":\"chat\"}\n{\"kind\":\"shot\",\"spin\":[1],");
    assert_eq!(read(&zipped(later)).unwrap().shots, read(&zipped(&text)).unwrap().shots);

    let (unended, _) = text.trim_end().rsplit_once('\n').unwrap();
    for (text, why) in [
        (text.repeat(2), "something follows the end"),
        (format!("{unended}\n{}", "x".repeat(2 << 20)), "longer than 1 MiB"),
    ] {
        let Ending::Unreadable(error) = read(&zipped(text)).unwrap().ending else {
            panic!("it was read whole");
        };
        assert!(error.to_string().contains(why), "{error}");
    }
}

#[test]
fn nonsense_under_good_checksums_never_panics_or_steers_a_terminal() {
    const NUMBERS: [&str; 7] = ["0", "-1", "1e30", "4294967295", "32767", "0.5", "9999999999999"];
    let text = unzipped(&written()).replace("Head", "\\u001b[2J").replace("rifle", "\\u202e");
    let is_number = |letter: char| letter.is_ascii_digit() || ".-".contains(letter);
    let starts: Vec<_> = text.match_indices([':', '[', ',']).map(|(at, _)| at + 1).collect();
    let mut explained = 0;
    for seed in 0..3000 {
        let dice = &mut Pcg32::seed_from_u64(seed);
        let (head, tail) = text.split_at(starts[dice.random_range(0..starts.len())]);
        let number = NUMBERS[dice.random_range(0..NUMBERS.len())];
        let Ok(log) = read(&zipped([head, number, tail.trim_start_matches(is_number)].concat()))
        else {
            continue;
        };
        for shot in &log.shots {
            let words = log.explain(shot).concat() + &log.result(shot);
            assert!(!words.contains(['\u{1b}', '\u{202e}']), "seed {seed}");
            _ = (shot.gap(), shot.path(0.0, shot.length));
            explained += 1;
        }
    }
    assert!(explained > 3000, "{explained}");
}

#[test]
fn a_writer_that_fails_or_panics_changes_nothing_in_the_match() {
    struct Panics;
    impl Write for Panics {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            panic!("this is the test");
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let writers: [Option<Box<dyn Write + Send>>; 3] =
        [None, Some(Box::new(io::Cursor::new([0; 300]))), Some(Box::new(Panics))];
    let [plain, full, panicked] = writers.map(|writer| {
        let mut rig = bad_range();
        writer.into_iter().for_each(|writer| rig.server.log_shots(writer));
        play(&mut rig);
        (rig.server.stop_logging().is_ok(), rig.hooks.printed)
    });
    assert!(plain.0 && !full.0 && !panicked.0);
    assert!(plain.1.len() == 3 && plain.1 == full.1 && plain.1 == panicked.1);
}

#[test]
fn a_writer_that_hangs_holds_up_nothing_and_what_does_not_fit_is_counted() {
    struct Hangs(Receiver<()>, SharedBytes);
    impl Write for Hangs {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let _released = self.0.recv();
            self.1.write(bytes)
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let (mut rig, bytes, (release, hung)) = (bad_range(), SharedBytes::default(), channel());
    rig.server.log_shots(Hangs(hung, bytes.clone()));
    (0..20_000).for_each(|_| rig.server.log_shot(&mut LoggedShot::default()));
    drop(release);
    rig.server.stop_logging().unwrap();

    let log = read(&bytes.0.lock().unwrap()).unwrap();
    assert!(matches!(log.ending, Ending::Complete));
    assert!((8000..=8192).contains(&log.shots.len()), "{}", log.shots.len());
    // The last time and the end may have found the queue full too.
    assert!((20_000..=20_002).contains(&(log.lost + log.shots.len() as u64)), "{}", log.lost);
}

#[test]
fn the_servers_memory_does_not_grow_with_the_log() {
    let mut rig = bad_range();
    rig.server.log_with(drop);
    let mut held_after = |rounds| {
        let counted = allocation_counter::measure(|| {
            (0..rounds).for_each(|_| play(&mut rig));
            rig.hooks.printed = Vec::new();
        });
        counted.bytes_current
    };
    held_after(10);
    let grown = held_after(100);
    assert!(grown < 10_000, "{grown} bytes more after 300 shots");
}
