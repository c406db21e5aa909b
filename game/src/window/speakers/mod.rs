//! Plays sounds on the system's default device. If there is none, the game is silent.

#[cfg(target_os = "linux")]
mod alsa;
#[cfg(not(any(target_os = "linux", target_arch = "wasm32")))]
mod cpal;
#[cfg(not(target_arch = "wasm32"))]
mod thread;
#[cfg(target_arch = "wasm32")]
mod web_audio;

#[cfg(not(target_arch = "wasm32"))]
pub use thread::Speakers;
#[cfg(target_arch = "wasm32")]
pub use web_audio::Speakers;
