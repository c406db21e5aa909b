//! Sound on Windows and macOS, where cpal needs no development package.

use std::sync::mpsc;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

use super::Playing;
use crate::sound::SAMPLES_PER_SECOND;

/// Plays until the window closes.
pub fn run(mut playing: Playing) -> Result<(), Box<dyn std::error::Error>> {
    let device = cpal::default_host().default_output_device().ok_or("no device was found")?;
    let config = cpal::StreamConfig {
        channels: 2,
        sample_rate: SAMPLES_PER_SECOND,
        buffer_size: cpal::BufferSize::Default,
    };
    let (close, closed) = mpsc::sync_channel(1);
    let fill = move |out: &mut [f32], _: &cpal::OutputCallbackInfo| {
        if !playing.fill(out.as_chunks_mut().0) {
            _ = close.try_send(());
        }
    };
    let report = |error| tracing::debug!("the sound device: {error}");
    let stream = device.build_output_stream(config, fill, report, None)?;
    stream.play()?;
    _ = closed.recv();
    Ok(())
}
