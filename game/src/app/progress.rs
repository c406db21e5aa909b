//! Tells the terminal what a client is doing: a bar for a download, and a line for a reconnect.

use hindsight_game::frame::Status;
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

fn download_bar() -> ProgressBar {
    let template = "downloading the level {wide_bar} {decimal_bytes} of {decimal_total_bytes}";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}
