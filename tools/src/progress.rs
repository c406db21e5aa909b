//! Progress for long commands: a bar on a terminal, nothing in a pipe.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar on standard error that goes when it is dropped.
pub fn bar(what: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% ({eta} left)");
    ProgressBar::new(length)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(what)
        .with_finish(ProgressFinish::AndClear)
}
