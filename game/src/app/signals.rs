//! SIGINT and SIGTERM ask for a clean stop.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use super::failure::Failure;

/// What a shell reports for a process that Ctrl-C killed.
const INTERRUPTED: i32 = 130;

static CAUGHT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Until this is called, as while a level loads, either signal ends the process at once.
pub fn listen() -> Result<(), Failure> {
    let mut presses = 0;
    let on_ctrl_c = move || {
        CAUGHT.store(true, Ordering::Relaxed);
        presses += 1;
        if presses > 2 {
            std::process::exit(INTERRUPTED);
        }
    };
    // ctrlc takes SIGTERM only together with SIGHUP, which would undo `nohup`.
    ctrlc::set_handler(on_ctrl_c)
        .map_err(io::Error::other)
        .and_then(|()| signal_hook::flag::register(signal_hook::consts::SIGTERM, CAUGHT.clone()))
        .map(drop)
        .map_err(Failure::cannot("listen for signals"))
}

pub fn caught() -> bool {
    CAUGHT.load(Ordering::Relaxed)
}
