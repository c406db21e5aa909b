//! Contact, doors, vehicles and grenades in a recording.

use std::time::Duration;

use hindsight_game::player::PlayerId;
use hindsight_game::prop::PropKind;
use hindsight_game::recording::Playback;
use hindsight_game::recording::format::{Kind, Ticks};
use hindsight_tests::player;

use crate::temp_recording::{TempRecording, explanation};

/// In the arena, one rides and throws. Another shoots at a third through a door, then opens it and
/// walks into that one.
fn recording() -> TempRecording {
    let rider = [("use", 0.1), ("forward", 0.8), ("grenade", 0.5), ("use", 0.1), ("", 0.0)];
    let opener = [("fire", 0.05), ("", 0.5), ("use", 1.0), ("forward", 0.0)];
    let players = [
        player("rider", [12.5, 0.0, 19.0], "", &rider),
        player("opener", [16.5, 0.0, 12.0], "aim = { player = 'still', bone = 'chest' }", &opener),
        player("still", [16.5, 0.0, 16.0], "", &[]),
    ];
    TempRecording::of(&format!("seconds = 4\nlevel = 'arena'\nlink = 'bad'\n{}", players.concat()))
}

#[test]
fn they_verify_and_each_thing_that_a_move_met_matters() {
    let recording = recording();
    assert!(recording.verify().unwrap().is_complete);
    type Met = hindsight_game::recording::format::Encounters;
    let edits: [fn(&mut Met); 5] = [
        |met| met.barriers.clear(),
        |met| met.doors.clear(),
        |met| met.handlebars = [0; 2],
        |met| met.extras = 0,
        |met| met.vehicle_taken.iter_mut().for_each(|vehicle| vehicle.position = [f32::MAX; 3]),
    ];
    for edit in edits {
        let edited = recording.edited(|ticks: &mut Ticks| {
            ticks.0.iter_mut().flat_map(|tick| &mut tick.encounters).for_each(|(_, met)| edit(met));
        });
        assert!(edited.verify().unwrap_err().to_string().contains("player"));
    }
    let log = recording.log();
    assert!(log.result(&log.shots[0]).starts_with("blocked by a door"));
    assert!(explanation(&log, &log.shots[0]).contains("a door"));
}

#[test]
fn they_are_watched_with_or_without_pictures_and_a_rider_sits_on_its_vehicle() {
    let recording = recording();
    for recording in [recording.without(Kind::PICTURES), recording] {
        let mut playback = Playback::open(&recording.path).unwrap();
        let rider: PlayerId = playback.players().iter().find(|it| &*it.1 == "rider").unwrap().0;
        let (mut riding, mut grenade, mut door) = (0, 0, 0);
        for step in 0..playback.length().as_millis() as u64 / 20 {
            let frame = playback.frame(Duration::from_millis(step * 20), Some(rider));
            let count = |kind| frame.props.iter().filter(|prop| prop.kind == kind).count();
            assert!(count(PropKind::Vehicle) == 2 || frame.props.is_empty() && step < 5);
            let under =
                |at: hindsight_game::math::Vec3| (at - frame.camera.stance.root).xz().norm() < 0.01;
            riding += u32::from(frame.props.iter().any(|prop| under(prop.position)));
            grenade += count(PropKind::Grenade);
            door += u32::from(frame.doors.0[0] == 255);
        }
        assert!(
            riding > 50 && (98..=101).contains(&grenade) && door > 100,
            "{riding}, {grenade}, {door}"
        );
    }
}
