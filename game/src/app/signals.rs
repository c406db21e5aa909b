//! SIGINT and SIGTERM ask for a clean stop.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use super::failure::Failure;

/// What a shell reports for a process that Ctrl-C killed.
const INTERRUPTED: i32 = 130;

static CAUGHT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Installs the signal handlers. Before this is called, such as while a level loads, either signal
/// ends the process at once.
pub fn listen() -> Result<(), Failure> {
    let mut presses = 0;
    let on_ctrl_c = move || {
        CAUGHT.store(true, Ordering::Relaxed);
        presses += 1;
        if presses > 2 {
            std::process::exit(INTERRUPTED);
        }
    };
    // SIGTERM is handled by signal_hook, because ctrlc would also catch SIGHUP and so defeat
    // `nohup`.
    ctrlc::set_handler(on_ctrl_c)
        .map_err(io::Error::other)
        .and_then(|()| signal_hook::flag::register(signal_hook::consts::SIGTERM, CAUGHT.clone()))
        .map(drop)
        .map_err(Failure::cannot("listen for signals"))
}

pub fn caught() -> bool {
    CAUGHT.load(Ordering::Relaxed)
}
