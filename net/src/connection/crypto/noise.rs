//! Noise, Argon2id and keyed BLAKE2s, from their crates.

use argon2::{Algorithm, Argon2, Params, Version};
use blake2::Blake2sMac256;
use blake2::digest::Mac;

use super::{ExchangeParams, Key, Salt};
use crate::transport::MAX_DATAGRAM;

pub const AVAILABLE: bool = true;

const PATTERN: &str = "Noise_NNpsk0_25519_AESGCM_SHA256";
// Spelt out because they are part of the wire format, whatever argon2's defaults become.
const ARGON2_KIB: u32 = 19 * 1024;
const ARGON2_PASSES: u32 = 2;

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system provides random numbers");
    bytes
}

/// The parts are simply concatenated. To keep that unambiguous, callers use parts of fixed length
/// or a distinct first part.
pub fn mac(key: &Key, parts: &[&[u8]]) -> Key {
    let mut mac = <Blake2sMac256 as Mac>::new(key.into());
    parts.iter().for_each(|part| mac.update(part));
    mac.finalize().into_bytes().into()
}

pub fn hash_password(password: &str, salt: &Salt) -> Key {
    let params = Params::new(ARGON2_KIB, ARGON2_PASSES, 1, None).expect("valid constants");
    // Hashing first gives a password of any length a size that argon2 takes.
    let digest = mac(&Key::default(), &[password.as_bytes()]);
    let mut key = Key::default();
    Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
        .hash_password_into(&digest, salt, &mut key)
        .expect("every length is a valid constant");
    key
}

pub struct Exchange(Box<snow::HandshakeState>);

impl Exchange {
    pub fn new(params: ExchangeParams<'_>, initiator: bool) -> Option<Self> {
        let builder = snow::Builder::new(PATTERN.parse().ok()?);
        let builder = builder.psk(0, params.key).ok()?.prologue(params.prologue).ok()?;
        let state = if initiator { builder.build_initiator() } else { builder.build_responder() };
        Some(Self(Box::new(state.ok()?)))
    }

    pub fn write(&mut self, payload: &[u8]) -> Option<Vec<u8>> {
        let mut message = [0; MAX_DATAGRAM];
        let length = self.0.write_message(payload, &mut message).ok()?;
        Some(message[..length].to_vec())
    }

    pub fn read(&mut self, message: &[u8]) -> Option<Vec<u8>> {
        let mut payload = [0; MAX_DATAGRAM];
        let length = self.0.read_message(message, &mut payload).ok()?;
        Some(payload[..length].to_vec())
    }

    pub fn finish(self) -> Option<Keys> {
        self.0.into_stateless_transport_mode().ok().map(|keys| Keys(Box::new(keys)))
    }
}

pub struct Keys(Box<snow::StatelessTransportState>);

impl Keys {
    pub fn seal(&self, nonce: u64, plain: &[u8], out: &mut [u8]) {
        self.0.write_message(nonce, plain, out).expect("the caller made room for the tag");
    }

    pub fn open(&self, nonce: u64, sealed: &[u8], out: &mut [u8]) -> Option<usize> {
        self.0.read_message(nonce, sealed, out).ok()
    }
}
