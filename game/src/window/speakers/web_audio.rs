//! Sound in a browser. There is no thread for it, so each frame mixes a little ahead.

use wasm_bindgen::JsValue;
use web_sys::{AudioContext, AudioContextState};

use crate::sound::{Mixer, PlacedSound, SAMPLES_PER_SECOND};

/// Enough is mixed to last until the frame after next, within these bounds.
const LEAD_SECONDS: [f64; 2] = [0.05, 0.25];
/// The browser's clock for sound moves in steps, and a buffer that starts in the past would click.
const START_SECONDS: f64 = 0.01;

pub struct Speakers {
    mixer: Mixer,
    context: Option<AudioContext>,
    has_failed: bool,
    /// On the context's clock, as is `last_frame_seconds`.
    mixed_until_seconds: f64,
    last_frame_seconds: f64,
}

impl Speakers {
    pub fn open() -> Speakers {
        Speakers {
            mixer: Mixer::default(),
            context: None,
            has_failed: false,
            mixed_until_seconds: 0.0,
            last_frame_seconds: 0.0,
        }
    }

    pub fn set_volume(&mut self, volume: f32) {
        self.mixer.volume = volume;
    }

    /// Call it for every frame.
    pub fn play(&mut self, sounds: Vec<PlacedSound>) {
        // A page may make no sound until it has been clicked or typed on.
        let may_sound =
            |window: web_sys::Window| window.navigator().user_activation().has_been_active();
        if !self.has_failed && web_sys::window().is_some_and(may_sound) {
            sounds.into_iter().for_each(|sound| self.mixer.play(sound));
            self.has_failed = self.mix_ahead().is_err();
        }
    }

    fn mix_ahead(&mut self) -> Result<(), JsValue> {
        let context = match &self.context {
            Some(context) => context,
            None => {
                // At the mixer's own rate, or each buffer would be resampled alone and click.
                let options = web_sys::AudioContextOptions::new();
                options.set_sample_rate(SAMPLES_PER_SECOND as f32);
                self.context.insert(AudioContext::new_with_context_options(&options)?)
            }
        };
        // Safari starts a context suspended, and resumes it only soon after a click or a key.
        let is_active = |window: web_sys::Window| window.navigator().user_activation().is_active();
        if context.state() != AudioContextState::Running && web_sys::window().is_some_and(is_active)
        {
            let _resumes_later = context.resume()?;
        }
        let rate = f64::from(SAMPLES_PER_SECOND);
        let now = context.current_time();
        let frame_seconds = now - std::mem::replace(&mut self.last_frame_seconds, now);
        let lead = (2.0 * frame_seconds).clamp(LEAD_SECONDS[0], LEAD_SECONDS[1]);
        let start = match self.mixed_until_seconds > now {
            true => self.mixed_until_seconds,
            false => ((now + START_SECONDS) * rate).round() / rate,
        };
        let mut samples = vec![[0.0; 2]; ((now + lead - start) * rate) as usize];
        if samples.is_empty() {
            return Ok(());
        }
        self.mixer.fill(&mut samples);
        self.mixed_until_seconds = start + samples.len() as f64 / rate;

        let buffer = context.create_buffer(2, samples.len() as u32, rate as f32)?;
        for channel in [0, 1] {
            let one_side: Vec<f32> = samples.iter().map(|pair| pair[channel]).collect();
            buffer.copy_to_channel(&one_side, channel as i32)?;
        }
        let source = context.create_buffer_source()?;
        source.set_buffer(Some(&buffer));
        source.connect_with_audio_node(&context.destination())?;
        source.start_with_when(start)
    }
}
