//! The `hindsight` command. With its modules in `app`, it is all of the game that opens
//! sockets, or reads signals or the command line.

mod app;

use std::process::ExitCode;

/// It keeps the heap in huge pages, which spares a large match many misses of the address cache.
#[global_allocator]
static HEAP: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    app::run()
}
