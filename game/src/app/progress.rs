//! Tells the terminal what takes time: a bar for opening or downloading a level, and a line for a
//! reconnect.

use std::path::Path;

use hindsight_game::frame::Status;
use hindsight_game::level::{Level, LevelError};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::logs;

#[derive(Default)]
pub struct Progress {
    /// It shows only if standard error is a terminal.
    bar: Option<ProgressBar>,
    was_reconnecting: bool,
}

impl Progress {
    pub fn show(&mut self, status: Status) {
        match status {
            Status::Downloading { received_bytes, total_bytes } => {
                let bar = self.bar.get_or_insert_with(download_bar);
                bar.set_length(total_bytes);
                bar.set_position(received_bytes);
            }
            _ => self.bar = None,
        }
        let is_reconnecting = status == Status::Reconnecting;
        match (std::mem::replace(&mut self.was_reconnecting, is_reconnecting), status) {
            (true, Status::Reconnecting | Status::Disconnected) => {}
            (true, _) => logs::tell("hindsight: reconnected"),
            (false, Status::Reconnecting) => {
                logs::tell("hindsight: the connection was lost; reconnecting");
            }
            (false, _) => {}
        }
    }
}

/// Opens a level with a bar, and then logs its warnings.
pub fn open_level(name: &str, folder: &Path, scale: f32) -> Result<Level, LevelError> {
    const STEPS: u64 = 1000;
    let bar = new_bar("opening the level {wide_bar} {percent}%");
    let level = Level::open_with_progress(name, folder, scale, &mut |share| {
        bar.set_length(STEPS);
        bar.set_position((share * STEPS as f32) as u64);
    })?;
    drop(bar);
    level.warnings().iter().for_each(|warning| tracing::warn!("{name}: {warning}"));
    Ok(level)
}

fn download_bar() -> ProgressBar {
    new_bar("downloading the level {wide_bar} {decimal_bytes} of {decimal_total_bytes}")
}

fn new_bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}
