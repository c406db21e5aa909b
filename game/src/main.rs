//! The `hindsight` command. With its modules in `app`, it is all of the game that reads the wall
//! clock, signals or the command line.

mod app;

use std::process::ExitCode;

fn main() -> ExitCode {
    app::run()
}
