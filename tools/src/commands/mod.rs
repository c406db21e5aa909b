//! The subcommands that run scenarios.

pub mod compare;
pub mod load;
pub mod run;
pub mod soak;

use std::error::Error;
use std::io::{self, Write};

pub type Outcome = Result<(), Box<dyn Error>>;

/// Prints a line. A reader that has gone away, like `head`, is no error.
pub fn print(text: impl std::fmt::Display) -> Outcome {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
