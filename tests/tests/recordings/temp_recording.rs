//! Records a scenario, and rewrites recordings.

use std::path::{Path, PathBuf};

use hindsight_game::recording::format::{Content, Kind, Reader, Writer};
use hindsight_game::recording::{Error, MatchLog, Verified, verify};
use hindsight_net::shot_log::{LoggedShot, ShotLog};
use hindsight_tools::lab::{Flaw, Lab};
use hindsight_tools::scenario::Scenario;
use tempfile::TempDir;

/// A floor with a wall across it, 5 m ahead of the origin.
const WALLED: &str = "v -40 0 -40\nv 40 0 -40\nv 40 0 40\nv -40 0 40\nf 4 3 2 1\n\
                      v -3 0 -5\nv 3 0 -5\nv 3 4 -5\nv -3 4 -5\nf 5 6 7 8\n";

pub struct TempRecording {
    pub path: PathBuf,
    folder: TempDir,
}

impl TempRecording {
    pub fn blank() -> TempRecording {
        let folder = tempfile::tempdir().unwrap();
        TempRecording { path: folder.path().join("match.rec"), folder }
    }

    pub fn of(scenario: &str) -> TempRecording {
        TempRecording::flawed(scenario, None)
    }

    pub fn flawed(scenario: &str, flaw: Option<Flaw>) -> TempRecording {
        let recording = TempRecording::blank();
        let mut lab = recording.lab(scenario, flaw);
        let recorder = lab.record(&recording.path).unwrap();
        while lab.step().unwrap().is_some() {}
        recorder.finish().unwrap();
        recording
    }

    /// The scenario may name the level "walled.obj".
    pub fn lab(&self, scenario: &str, flaw: Option<Flaw>) -> Lab {
        std::fs::write(self.folder.path().join("walled.obj"), WALLED).unwrap();
        let scenario = Scenario::parse(scenario, &self.folder.path().join("scenario.toml"));
        Lab::new(&scenario.unwrap(), flaw).unwrap()
    }

    pub fn holding(bytes: &[u8]) -> TempRecording {
        let recording = TempRecording::blank();
        std::fs::write(&recording.path, bytes).unwrap();
        recording
    }

    pub fn bytes(&self) -> Vec<u8> {
        std::fs::read(&self.path).unwrap()
    }

    pub fn verify(&self) -> Result<Verified, Error> {
        verify(&self.path, |_| {})
    }

    pub fn read(&self) -> MatchLog {
        read(&self.path)
    }

    pub fn log(&self) -> ShotLog {
        self.read().log
    }

    /// A copy that lacks every record of one kind.
    pub fn without(&self, kind: Kind) -> TempRecording {
        let mut reader = Reader::open(&self.path).unwrap();
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes).unwrap();
        while let Some(record) = reader.poll_record().unwrap() {
            if record.kind != kind {
                writer.write_runs(record.kind, &[record.inflate().unwrap()]).unwrap();
            }
        }
        TempRecording::holding(&bytes)
    }

    /// A copy, with good checksums, in which each record of one kind has been through `edit`.
    pub fn edited<C: Content>(&self, mut edit: impl FnMut(&mut C)) -> TempRecording {
        let (mut reader, mut bytes) = (Reader::open(&self.path).unwrap(), Vec::new());
        let mut writer = Writer::new(&mut bytes).unwrap();
        while let Some(record) = reader.poll_record().unwrap() {
            if record.kind == C::KIND {
                let mut content = record.read().unwrap();
                edit(&mut content);
                writer.write(content).unwrap();
            } else {
                writer.write_runs(record.kind, &[record.inflate().unwrap()]).unwrap();
            }
        }
        TempRecording::holding(&bytes)
    }
}

pub fn read(path: &Path) -> MatchLog {
    MatchLog::read(path, |_| true).unwrap()
}

pub fn explanation(log: &ShotLog, shot: &LoggedShot) -> String {
    log.explain(shot).join("\n")
}

/// A shooter at the origin, and a target. Each `more` is added to its table.
pub fn duel(top: &str, shooter_more: &str, target_at: [f32; 3], target_more: &str) -> String {
    format!(
        "{top}\n[[player]]\nname = 'ann'\nat = [0, 0, 0]\n{shooter_more}\n\
         [[player]]\nname = 'bob'\nat = {target_at:?}\n{target_more}\n"
    )
}

pub const AT_THE_HEAD: &str = "aim = { player = 'bob', bone = 'head' }\n";
pub const TAPS: &str = "script = [{ seconds = 0.4 }, { hold = ['fire'], seconds = 0.01 }]\n";
pub const STRAFES: &str =
    "script = [{ hold = ['right'], seconds = 1 }, { hold = ['left'], seconds = 1 }]\n";
