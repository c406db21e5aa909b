//! What a player hears, free of any sound device.
//!
//! A [`Listener`] turns each [`Frame`](crate::frame::Frame) into the sounds that begin in it, placed around
//! the camera. They come from the frame's cues, so a predicted shot is heard at once and only once, however
//! often its move is replayed. A [`Mixer`] adds them up into stereo samples. `synth` makes each [`Sound`]
//! from noise and tones.

mod listener;
mod mixer;
mod synth;

pub use listener::{Listener, PlacedSound};
pub use mixer::Mixer;
pub use synth::Sound;

pub const SAMPLES_PER_SECOND: u32 = 48_000;
