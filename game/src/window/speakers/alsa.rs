//! Sound on Linux, through ALSA, which also leads to PipeWire and PulseAudio.
//!
//! The library is loaded as the game runs. The crates that wrap it link to it, and so need its
//! development package to build.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::time::Duration;

use libloading::Library;

use super::thread::MixerThread;
use crate::sound::SAMPLES_PER_SECOND;

const STREAM_PLAYBACK: c_int = 0;
const FORMAT_S16: c_int = if cfg!(target_endian = "little") { 2 } else { 3 };
const ACCESS_RW_INTERLEAVED: c_int = 3;
const LATENCY_MICROSECONDS: c_uint = 40_000;
/// Five milliseconds.
const BLOCK: usize = SAMPLES_PER_SECOND as usize / 200;
/// The sleep after each write. A device that takes samples as fast as they come would otherwise use a whole core.
const PAUSE: Duration = Duration::from_millis(1);

type Pcm = *mut c_void;
type ErrorHandler =
    extern "C" fn(*const c_char, c_int, *const c_char, c_int, *const c_char, *mut c_void);
type SetErrorHandler = unsafe extern "C" fn(ErrorHandler) -> *const c_void;
type Open = unsafe extern "C" fn(*mut Pcm, *const c_char, c_int, c_int) -> c_int;
type SetParams = unsafe extern "C" fn(Pcm, c_int, c_int, c_uint, c_uint, c_int, c_uint) -> c_int;
type Write = unsafe extern "C" fn(Pcm, *const c_void, c_ulong) -> c_long;
type Recover = unsafe extern "C" fn(Pcm, c_int, c_int) -> c_int;
type Close = unsafe extern "C" fn(Pcm) -> c_int;

#[derive(Debug, thiserror::Error)]
pub enum AlsaError {
    #[error("ALSA cannot be loaded: {0}")]
    Library(#[from] libloading::Error),
    #[error("ALSA's default device cannot be used: {0}")]
    Device(std::io::Error),
}

/// ALSA returns a negative `errno` for a failure.
fn check(code: c_int) -> Result<(), AlsaError> {
    if code < 0 { Err(AlsaError::Device(std::io::Error::from_raw_os_error(-code))) } else { Ok(()) }
}

/// ALSA would print several lines on standard error if there is no device.
extern "C" fn ignore(
    _: *const c_char,
    _: c_int,
    _: *const c_char,
    _: c_int,
    _: *const c_char,
    _: *mut c_void,
) {
}

/// Plays until the window closes or the device fails.
pub fn run(mut playing: MixerThread) -> Result<(), AlsaError> {
    const DEVICE: &CStr = c"default";
    // SAFETY: The types above are the declarations of ALSA's stable interface. The library is never
    // unloaded, because its plug-ins start threads. `pcm` is used only on this thread, between an open that
    // succeeded and its close, and each write names no more frames than `rest` holds.
    unsafe {
        let library = Box::leak(Box::new(Library::new("libasound.so.2")?));
        let open = library.get::<Open>(b"snd_pcm_open")?;
        let set_params = library.get::<SetParams>(b"snd_pcm_set_params")?;
        let write = library.get::<Write>(b"snd_pcm_writei")?;
        let recover = library.get::<Recover>(b"snd_pcm_recover")?;
        let close = library.get::<Close>(b"snd_pcm_close")?;
        library.get::<SetErrorHandler>(b"snd_lib_error_set_local")?(ignore);

        let mut pcm = std::ptr::null_mut();
        check(open(&mut pcm, DEVICE.as_ptr(), STREAM_PLAYBACK, 0))?;
        let mut play = || {
            let (channels, may_resample) = (2, 1);
            check(set_params(
                pcm,
                FORMAT_S16,
                ACCESS_RW_INTERLEAVED,
                channels,
                SAMPLES_PER_SECOND,
                may_resample,
                LATENCY_MICROSECONDS,
            ))?;
            playing.drop_late_sounds();
            let mut block = [[0.0; 2]; BLOCK];
            while playing.fill(&mut block) {
                let block =
                    block.map(|pair| pair.map(|sample| (sample * f32::from(i16::MAX)) as i16));
                let mut rest = &block[..];
                while !rest.is_empty() {
                    let written = write(pcm, rest.as_ptr().cast(), rest.len() as c_ulong);
                    match usize::try_from(written) {
                        Ok(frames) => rest = &rest[frames.min(rest.len())..],
                        // After an underrun or a suspend, the device must be started again.
                        Err(_) => check(recover(pcm, written as c_int, 1))?,
                    }
                    std::thread::sleep(PAUSE);
                }
            }
            Ok(())
        };
        let outcome = play();
        close(pcm);
        outcome
    }
}
