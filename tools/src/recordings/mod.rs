//! The subcommands that read a recording.

pub mod explain;
pub mod report;
pub mod shots;
pub mod verify;
pub mod words;

use std::path::Path;

use hindsight_game::recording::{Ending, MatchLog};

use crate::commands::Outcome;

/// For a command that has done what it could with `log`: a cut is a note, and damage an error.
fn close(log: MatchLog, path: &Path) -> Outcome {
    let seconds = log.seconds();
    match log.ending {
        Ending::Complete => {}
        Ending::Cut => note_cut(path, seconds),
        Ending::Unreadable(error) => {
            return Err(format!("{error}; only its first {seconds:.1} s were read").into());
        }
    }
    Ok(())
}

fn note_cut(path: &Path, seconds: f64) {
    eprintln!(
        "note: {} is truncated (cut short, or still being written); it was read up to its last \
         whole record, {seconds:.1} s in",
        path.display()
    );
}
