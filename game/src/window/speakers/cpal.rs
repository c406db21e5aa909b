//! Sound on Windows and macOS, where cpal needs no development package.

use std::error::Error;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cpal::ErrorKind;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

use super::thread::MixerThread;
use crate::sound::SAMPLES_PER_SECOND;

/// Time for the system to choose another device, as when headphones are unplugged.
const BEFORE_REOPENING: Duration = Duration::from_millis(500);

enum Ending {
    WindowClosed,
    DeviceLost,
}

/// Plays until the window closes or there is no device.
pub fn run(playing: MixerThread) -> Result<(), Box<dyn Error>> {
    let playing = Arc::new(Mutex::new(playing));
    loop {
        let (end, ended) = mpsc::sync_channel(1);
        let stream = open(playing.clone(), end)?;
        stream.play()?;
        if !matches!(ended.recv(), Ok(Ending::DeviceLost)) {
            return Ok(());
        }
        drop(stream);
        std::thread::sleep(BEFORE_REOPENING);
    }
}

/// The device keeps its own rate, because on macOS another would change it for every program.
fn open(
    playing: Arc<Mutex<MixerThread>>,
    end: SyncSender<Ending>,
) -> Result<cpal::Stream, Box<dyn Error>> {
    let device = cpal::default_host().default_output_device().ok_or("no device was found")?;
    let config = device.default_output_config()?.config();
    let channels = usize::from(config.channels).max(1);
    let step = f64::from(SAMPLES_PER_SECOND) / f64::from(config.sample_rate);
    playing.lock().map_err(|error| error.to_string())?.drop_late_sounds();

    let lost = end.clone();
    let report = move |error: cpal::Error| {
        if matches!(error.kind(), ErrorKind::StreamInvalidated | ErrorKind::DeviceNotAvailable) {
            _ = lost.try_send(Ending::DeviceLost);
        }
    };
    let mut mixed = Vec::new();
    let fill = move |out: &mut [f32], _: &cpal::OutputCallbackInfo| {
        mixed.resize(((out.len() / channels) as f64 * step).round().max(1.0) as usize, [0.0; 2]);
        if !playing.lock().is_ok_and(|mut playing| playing.fill(&mut mixed)) {
            _ = end.try_send(Ending::WindowClosed);
        }
        // The sounds are short bursts, mostly of noise, so the nearest sample is near enough.
        for (index, frame) in out.chunks_mut(channels).enumerate() {
            let [left, right] = mixed[((index as f64 * step) as usize).min(mixed.len() - 1)];
            frame.fill(0.0);
            match frame {
                [only] => *only = (left + right) / 2.0,
                _ => frame[..2].copy_from_slice(&[left, right]),
            }
        }
    };
    Ok(device.build_output_stream(config, fill, report, None)?)
}
