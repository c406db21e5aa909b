//! Hands the sounds to a thread that feeds the device.

use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};

#[cfg(target_os = "linux")]
use super::alsa::run;
#[cfg(not(target_os = "linux"))]
use super::cpal::run;
use crate::sound::{Mixer, PlacedSound};

/// If a device stops taking samples, further sounds are dropped.
const MAX_WAITING: usize = 256;

enum Message {
    Play(PlacedSound),
    Volume(f32),
}

pub struct Speakers {
    sender: SyncSender<Message>,
    volume: Option<f32>,
}

/// The mixer, on the device's thread.
pub struct MixerThread {
    receiver: Receiver<Message>,
    mixer: Mixer,
}

impl Speakers {
    /// The device is opened on a thread of its own, because a sound server can be slow to answer.
    pub fn open() -> Speakers {
        let (sender, receiver) = mpsc::sync_channel(MAX_WAITING);
        let silent = |cause: &dyn std::fmt::Display| tracing::info!("there is no sound: {cause}");
        let thread = std::thread::Builder::new().name("sound".into()).spawn(move || {
            run(MixerThread { receiver, mixer: Mixer::default() }).unwrap_or_else(|it| silent(&it));
        });
        if let Err(error) = thread {
            silent(&error);
        }
        Speakers { sender, volume: None }
    }

    pub fn set_volume(&mut self, volume: f32) {
        if self.volume != Some(volume) && self.sender.try_send(Message::Volume(volume)).is_ok() {
            self.volume = Some(volume);
        }
    }

    pub fn play(&self, sounds: Vec<PlacedSound>) {
        for heard in sounds {
            _ = self.sender.try_send(Message::Play(heard));
        }
    }
}

impl MixerThread {
    /// Forgets the sounds that were asked for while no device was open.
    pub fn drop_late_sounds(&mut self) {
        for message in self.receiver.try_iter() {
            if let Message::Volume(volume) = message {
                self.mixer.volume = volume;
            }
        }
    }

    /// `false` once the window has closed.
    pub fn fill(&mut self, out: &mut [[f32; 2]]) -> bool {
        loop {
            match self.receiver.try_recv() {
                Ok(Message::Play(heard)) => self.mixer.play(heard),
                Ok(Message::Volume(volume)) => self.mixer.volume = volume,
                Err(end) => {
                    self.mixer.fill(out);
                    return end == TryRecvError::Empty;
                }
            }
        }
    }
}
