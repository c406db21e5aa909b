//! Each sound, as a few layers of noise and tone that die away.

use std::f32::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::SAMPLES_PER_SECOND;
use crate::weapon::WeaponKind;

/// A layer lasts for this many times its `decay`, by when it has fallen by 52 dB.
const DECAYS: f32 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sound {
    Shot(WeaponKind),
    ImpactOnLevel,
    ImpactOnCharacter,
    /// The server confirmed the player's hit.
    Hit,
    HeadHit,
    Kill,
    Hurt,
    Step,
    Blast,
}

#[derive(Clone, Copy)]
enum Source {
    /// With little above this many hertz.
    Noise(f32),
    /// Glides from the first frequency to the second.
    Tone(f32, f32),
}

/// Times are in seconds.
#[derive(Clone, Copy)]
struct Layer {
    source: Source,
    gain: f32,
    delay: f32,
    attack: f32,
    decay: f32,
}

fn noise(hz: f32, gain: f32, decay: f32) -> Layer {
    Layer { source: Source::Noise(hz), gain, delay: 0.0, attack: 0.0005, decay }
}

fn tone(from_hz: f32, to_hz: f32, gain: f32, decay: f32) -> Layer {
    Layer { source: Source::Tone(from_hz, to_hz), ..noise(0.0, gain, decay) }
}

impl Sound {
    fn layers(self) -> Vec<Layer> {
        match self {
            Sound::Shot(WeaponKind::Rifle) => {
                vec![
                    noise(7000.0, 0.3, 0.012),
                    noise(1100.0, 0.16, 0.04),
                    tone(210.0, 70.0, 0.35, 0.025),
                ]
            }
            Sound::Shot(WeaponKind::Shotgun) => {
                vec![
                    noise(5000.0, 0.3, 0.025),
                    noise(600.0, 0.24, 0.11),
                    tone(130.0, 45.0, 0.45, 0.06),
                ]
            }
            Sound::Shot(WeaponKind::Launcher) => {
                vec![
                    tone(150.0, 50.0, 0.5, 0.05),
                    Layer { attack: 0.05, ..noise(1800.0, 0.2, 0.14) },
                ]
            }
            Sound::Shot(WeaponKind::Melee | WeaponKind::Grenade) => {
                vec![Layer { attack: 0.08, ..noise(900.0, 0.3, 0.04) }]
            }
            Sound::ImpactOnLevel => {
                vec![noise(4000.0, 0.12, 0.008), tone(2300.0, 1500.0, 0.05, 0.02)]
            }
            Sound::ImpactOnCharacter => {
                vec![noise(700.0, 0.16, 0.015), tone(170.0, 90.0, 0.2, 0.025)]
            }
            Sound::Hit => vec![tone(1500.0, 1500.0, 0.16, 0.018)],
            Sound::HeadHit => {
                vec![tone(2100.0, 2100.0, 0.16, 0.04), tone(3150.0, 3150.0, 0.07, 0.03)]
            }
            Sound::Kill => {
                vec![
                    tone(1320.0, 1320.0, 0.18, 0.05),
                    Layer { delay: 0.08, ..tone(1760.0, 1760.0, 0.18, 0.09) },
                ]
            }
            Sound::Hurt => vec![tone(120.0, 60.0, 0.4, 0.06), noise(400.0, 0.1, 0.04)],
            Sound::Step => {
                vec![
                    noise(500.0, 0.07, 0.018),
                    tone(95.0, 65.0, 0.09, 0.02),
                    Layer { delay: 0.03, ..noise(2200.0, 0.015, 0.015) },
                ]
            }
            Sound::Blast => {
                vec![noise(3500.0, 0.3, 0.04), noise(220.0, 0.35, 0.3), tone(85.0, 32.0, 0.6, 0.18)]
            }
        }
    }

    /// Within this many metres it is at its loudest. Beyond, it fades with the inverse of the distance.
    pub(super) fn full_within(self) -> f32 {
        match self {
            Sound::Blast => 14.0,
            Sound::Shot(WeaponKind::Melee | WeaponKind::Grenade) => 2.0,
            Sound::Shot(_) => 7.0,
            _ => 3.0,
        }
    }

    /// In mono, and the same on every call.
    pub fn samples(self) -> Vec<f32> {
        let mut samples = Vec::new();
        let count = |seconds: f32| (seconds * SAMPLES_PER_SECOND as f32) as usize;
        for Layer { source, gain, delay, attack, decay } in self.layers() {
            let end = count(delay + decay * DECAYS);
            samples.resize(end.max(samples.len()), 0.0);
            let mut random = Pcg32::seed_from_u64(end as u64);
            // The filter's output for noise, and the phase for a tone.
            let mut state = 0.0f32;
            for (index, sample) in samples[count(delay)..end].iter_mut().enumerate() {
                let seconds = index as f32 / SAMPLES_PER_SECOND as f32;
                let left = (-seconds / decay).exp();
                let value = match source {
                    Source::Noise(hz) => {
                        let share = low_pass_share(hz);
                        state += (random.random_range(-1.0..1.0) - state) * share;
                        // Makes up for the power that the filter takes away.
                        state * (3.0 * (2.0 - share) / share).sqrt()
                    }
                    Source::Tone(from_hz, to_hz) => {
                        let hz = to_hz + (from_hz - to_hz) * left;
                        state = (state + hz / SAMPLES_PER_SECOND as f32).fract();
                        (state * TAU).sin()
                    }
                };
                *sample += value * gain * left * (seconds / attack).min(1.0);
            }
        }
        samples
    }
}

/// How far a one-pole filter with this corner moves towards each new sample.
pub(super) fn low_pass_share(hz: f32) -> f32 {
    1.0 - (-TAU * hz / SAMPLES_PER_SECOND as f32).exp()
}
