//! Adds the sounds that are playing into stereo samples.

use std::f32::consts::FRAC_PI_4;

use super::listener::PlacedSound;
use super::synth::{Sound, low_pass_share};

/// Beyond this many at once, the quietest is dropped.
const MAX_VOICES: usize = 48;

pub struct Mixer {
    /// From 0 to 1.
    pub volume: f32,
    /// Each is synthesised when it is first heard.
    sounds: Vec<(Sound, Vec<f32>)>,
    voices: Vec<Voice>,
}

struct Voice {
    /// An index into the mixer's sounds.
    sound: usize,
    played: usize,
    /// Left and right.
    gains: [f32; 2],
    /// A low-pass filter dulls what is far away or behind.
    filter_share: f32,
    filtered: f32,
}

impl Default for Mixer {
    fn default() -> Mixer {
        Mixer { volume: 1.0, sounds: Vec::new(), voices: Vec::new() }
    }
}

impl Mixer {
    /// It begins with the next sample.
    pub fn play(&mut self, PlacedSound { sound, from }: PlacedSound) {
        let distance = from.norm();
        if !distance.is_finite() {
            return;
        }
        // What is within a metre is heard from all round.
        let way = from / distance.max(1.0);
        let gain = (sound.full_within() / distance).min(1.0);
        // Equal power, and never quite silent in the far ear.
        let (right, left) = (FRAC_PI_4 * (1.0 + 0.8 * way.x)).sin_cos();
        let corner_hz = 20_000.0 / (1.0 + distance / 15.0) * (1.0 + 0.7 * way.z.min(0.0));
        let known = self.sounds.iter().position(|(known, _)| *known == sound);
        let index = known.unwrap_or_else(|| {
            self.sounds.push((sound, sound.samples()));
            self.sounds.len() - 1
        });
        self.voices.push(Voice {
            sound: index,
            played: 0,
            gains: [left * gain, right * gain],
            filter_share: low_pass_share(corner_hz),
            filtered: 0.0,
        });
        if self.voices.len() > MAX_VOICES {
            let loudness = |voice: &Voice| {
                let left = 1.0 - voice.played as f32 / self.sounds[voice.sound].1.len() as f32;
                (voice.gains[0] + voice.gains[1]) * left * left
            };
            self.voices.sort_by(|one, other| loudness(other).total_cmp(&loudness(one)));
            self.voices.pop();
        }
    }

    /// The next samples, left and right, each from -1 to 1.
    pub fn fill(&mut self, out: &mut [[f32; 2]]) {
        out.fill([0.0; 2]);
        self.voices.retain_mut(|voice| {
            let rest = &self.sounds[voice.sound].1[voice.played..];
            for (pair, sample) in out.iter_mut().zip(rest) {
                voice.filtered += (sample - voice.filtered) * voice.filter_share;
                pair[0] += voice.filtered * voice.gains[0];
                pair[1] += voice.filtered * voice.gains[1];
            }
            voice.played += out.len();
            rest.len() > out.len()
        });
        // The square makes the slider's steps sound about equal, and `tanh` rounds off what would clip.
        let gain = self.volume * self.volume;
        out.as_flattened_mut().iter_mut().for_each(|sample| *sample = sample.tanh() * gain);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Vec3;

    fn power(from: Vec3, count: usize) -> [f32; 2] {
        let mut mixer = Mixer::default();
        (0..count).for_each(|_| mixer.play(PlacedSound { sound: Sound::Blast, from }));
        assert!(mixer.voices.len() <= MAX_VOICES);
        let mut out = vec![[0.0; 2]; 100_000];
        out.chunks_mut(999).for_each(|part| mixer.fill(part));
        assert!(mixer.voices.is_empty() && out.as_flattened().iter().all(|it| it.abs() <= 1.0));
        [0, 1].map(|side| out.iter().map(|pair| pair[side] * pair[side]).sum())
    }

    #[test]
    fn a_sound_is_louder_on_its_own_side_and_when_near() {
        let [left, right] = power(Vec3::x() * 20.0, 1);
        assert!(right > 10.0 * left && left > 0.0);
        let [near, far] = [20.0, 80.0].map(|metres| power(Vec3::z() * metres, 1));
        assert!((near[0] / near[1] - 1.0).abs() < 0.001 && near[0] > 10.0 * far[0]);
    }

    #[test]
    fn a_flood_is_bounded_and_a_place_that_is_no_number_is_silent() {
        assert!(power(Vec3::zeros(), 500)[0] > 0.0);
        assert_eq!(power(Vec3::repeat(f32::NAN), 1), [0.0; 2]);
    }
}
