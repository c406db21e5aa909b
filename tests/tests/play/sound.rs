//! The sound of a fight, read back from its WAV file.

use std::io::Cursor;

use hindsight_game::sound::{SAMPLES_PER_SECOND, Sound};
use hindsight_game::weapon::WeaponKind;
use hindsight_tests::{player, scenario, watch};
use hindsight_tools::lab::{Report, SoundFile, Step};

/// What the first player hears, left and right.
fn record(text: &str) -> ([Vec<f32>; 2], Report) {
    let mut bytes = Cursor::new(Vec::new());
    let mut file = SoundFile::new(&mut bytes).unwrap();
    let report = watch(&scenario(text), |lab, step, _| {
        if step == Step::Frame(0) {
            file.hear(lab.actors[0].client.frame(), lab.time().unwrap()).unwrap();
        }
    });
    file.finish(std::time::Duration::ZERO).unwrap();
    let mut wav = hound::WavReader::new(&bytes.get_ref()[..]).unwrap();
    let samples: Vec<f32> = wav.samples::<i16>().map(|sample| sample.unwrap().into()).collect();
    ([0, 1].map(|side| samples.iter().copied().skip(side).step_by(2).collect()), report)
}

/// The samples at which `sound` begins, found by correlating with its first 5 ms.
fn starts_of(sound: Sound, samples: &[f32]) -> Vec<usize> {
    const LENGTH: usize = SAMPLES_PER_SECOND as usize / 200;
    // Differences leave out the low tones, in which sounds are alike.
    let differences =
        |samples: &[f32]| samples.windows(2).map(|it| it[1] - it[0]).collect::<Vec<_>>();
    let dot = |one: &[f32], other: &[f32]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
    let wanted = &differences(&sound.samples())[..LENGTH];
    let power = dot(wanted, wanted);
    let matches = |part: &[f32]| dot(part, wanted) / (dot(part, part) * power).sqrt() > 0.6;
    let heard = differences(samples);
    heard.windows(LENGTH).enumerate().filter(|(_, part)| matches(part)).map(|(at, _)| at).collect()
}

#[test]
fn a_fight_has_one_report_for_each_shot_and_the_other_players_come_from_its_side() {
    let taps = |first: f32, count: usize| {
        let taps = [("fire", 0.05), ("", 0.45)].repeat(count);
        [vec![("", first)], taps].concat()
    };
    // The first player faces -Z and shoots at nothing. The second stands to its right and hits it.
    let a = player("a", [0.0; 3], "", &taps(0.1, 7));
    let b = player("b", [9.0, 0.0, 0.0], "aim = { player = 'a', bone = 'chest' }", &taps(0.3, 5));
    let ([left, right], report) = record(&format!("seconds = 4\n{a}{b}"));
    assert_eq!(["a", "b"].map(|name| report.players[name].shots_accepted), [7, 5]);

    let starts = starts_of(Sound::Shot(WeaponKind::Rifle), &right);
    let loudness =
        |side: &[f32], at: usize| side[at..at + 240].iter().map(|it| it.abs()).sum::<f32>();
    let from_the_right =
        starts.iter().filter(|&&at| loudness(&right, at) > 1.5 * loudness(&left, at));
    assert_eq!((starts.len(), from_the_right.count()), (12, 5), "{starts:?}");
}

#[test]
fn held_fire_has_one_report_for_each_shot_though_every_move_is_replayed() {
    let push = |tick: u32| {
        let (at_s, x) = ((f64::from(tick) + 0.5) / 60.0, [3, -3][tick as usize / 30 % 2]);
        format!("[[event]]\nat_s = {at_s}\nkind = 'push'\nplayer = 'a'\nvelocity = [{x}, 0, 0]\n")
    };
    let a = player("a", [0.0; 3], "", &[("", 0.1), ("fire", 2.5), ("", 0.0)]);
    let pushes: String = (0..180).map(push).collect();
    let ([left, _], report) = record(&format!("seconds = 3\nlink = 'bad'\n{a}{pushes}"));
    let shooter = &report.players["a"];
    assert!(shooter.corrections > 60 && shooter.shots_fired > 10);
    assert_eq!(starts_of(Sound::Shot(WeaponKind::Rifle), &left).len() as u64, shooter.shots_fired);
}
