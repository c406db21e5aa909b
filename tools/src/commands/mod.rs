//! The subcommands that run scenarios.
//!
//! `run` plays one scenario, `compare` plays one with each classic mistake on each link, and `soak`
//! plays a very long one. All three use the lab's virtual clock. `load` instead connects bots to a
//! real server in real time. Each has an `Args` and a `run`.

pub mod compare;
pub mod load;
pub mod run;
pub mod soak;

use std::error::Error;
use std::io::{self, Write};

pub type Outcome = Result<(), Box<dyn Error>>;

/// Prints a line. A closed pipe, as with `head`, is not an error.
pub fn print(text: impl std::fmt::Display) -> Outcome {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
