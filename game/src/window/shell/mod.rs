//! Opens the window and runs its loop: on the `desktop`, or on a `page` in a browser.

mod desktop;
#[cfg(target_arch = "wasm32")]
pub mod page;
mod window_loop;

pub use desktop::{NoDisplay, run};
pub use window_loop::App;
