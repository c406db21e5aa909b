//! What a player hears in a scenario, as a WAV file.

use std::io::{Seek, Write};
use std::time::Duration;

use hindsight_game::frame::Frame;
use hindsight_game::sound::{Listener, Mixer, SAMPLES_PER_SECOND};
use hound::{SampleFormat, WavSpec, WavWriter};

/// The file stops here, since a WAV file holds only 4 GiB.
const LONGEST: Duration = Duration::from_secs(6 * 3600);

/// It is mixed as the window mixes it, at full volume, from the scenario's time 0.
pub struct SoundFile<W: Write + Seek> {
    listener: Listener,
    mixer: Mixer,
    out: WavWriter<W>,
}

impl<W: Write + Seek> SoundFile<W> {
    pub fn new(out: W) -> hound::Result<SoundFile<W>> {
        let spec = WavSpec {
            channels: 2,
            sample_rate: SAMPLES_PER_SECOND,
            bits_per_sample: 16,
            sample_format: SampleFormat::Int,
        };
        let out = WavWriter::new(out, spec)?;
        Ok(SoundFile { listener: Listener::default(), mixer: Mixer::default(), out })
    }

    /// Call it with each of one player's frames.
    pub fn hear(&mut self, frame: &Frame, at: Duration) -> hound::Result<()> {
        self.mix_until(at)?;
        self.listener.hear(frame).into_iter().for_each(|heard| self.mixer.play(heard));
        Ok(())
    }

    pub fn finish(mut self, at: Duration) -> hound::Result<()> {
        self.mix_until(at)?;
        self.out.finalize()
    }

    fn mix_until(&mut self, at: Duration) -> hound::Result<()> {
        let due = (at.min(LONGEST).as_secs_f64() * f64::from(SAMPLES_PER_SECOND)) as u32;
        let mut block = [[0.0; 2]; 1024];
        while self.out.duration() < due {
            let count = block.len().min((due - self.out.duration()) as usize);
            self.mixer.fill(&mut block[..count]);
            for sample in block[..count].as_flattened() {
                self.out.write_sample((sample * f32::from(i16::MAX)) as i16)?;
            }
        }
        Ok(())
    }
}
