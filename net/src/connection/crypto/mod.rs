//! The cryptography behind a connection.
//!
//! The client's [`Initiator::start`] makes the first handshake message. The server reads it with
//! [`Responder::start`] and replies with [`Responder::finish`]. The client then calls
//! [`Initiator::read`] and [`Initiator::finish`]. Each end now has a [`Cipher`], which seals
//! (encrypts and authenticates) and opens its datagrams.
//!
//! The backend is `noise.rs` with the `encryption` feature, and `absent.rs` without. On a transport that
//! needs no encryption, the same calls pass their bytes through unchanged.

#[cfg(not(feature = "encryption"))]
#[path = "absent.rs"]
mod backend;
#[cfg(feature = "encryption")]
#[path = "noise.rs"]
mod backend;

pub(super) use backend::{AVAILABLE, hash_password, mac, random};

pub(super) type Key = [u8; 32];
pub(super) type Salt = [u8; 16];

const TAG_BYTES: usize = 16;

/// Compares two secrets in constant time.
pub(super) fn same(a: &[u8], b: &[u8]) -> bool {
    let difference = a.iter().zip(b).fold(0, |bits, (a, b)| std::hint::black_box(bits | (a ^ b)));
    a.len() == b.len() && difference == 0
}

/// A connection's keys, or none where the transport needs no encryption.
pub(super) struct Cipher(Option<backend::Keys>);

impl Cipher {
    pub fn is_encrypted(&self) -> bool {
        self.0.is_some()
    }

    pub fn tag_bytes(&self) -> usize {
        if self.is_encrypted() { TAG_BYTES } else { 0 }
    }

    /// Encrypts `plain` and appends it to `out`. Never use one nonce for two different plain texts.
    pub fn seal(&self, nonce: u64, plain: &[u8], out: &mut Vec<u8>) {
        let Some(keys) = &self.0 else { return out.extend_from_slice(plain) };
        let start = out.len();
        out.resize(start + plain.len() + TAG_BYTES, 0);
        keys.seal(nonce, plain, &mut out[start..]);
    }

    /// The plain text, if `sealed` is what the other end sealed under `nonce`.
    pub fn open<'a>(
        &self,
        nonce: u64,
        sealed: &'a [u8],
        scratch: &'a mut [u8],
    ) -> Option<&'a [u8]> {
        let Some(keys) = &self.0 else { return Some(sealed) };
        let length = keys.open(nonce, sealed, scratch)?;
        Some(&scratch[..length])
    }
}

/// What both ends must agree on for a key exchange to succeed.
#[derive(Clone, Copy)]
pub(super) struct ExchangeParams<'a> {
    pub encrypted: bool,
    pub key: &'a Key,
    pub prologue: &'a [u8],
}

/// The client's half of the key exchange.
pub(super) struct Initiator(Option<backend::Exchange>);

impl Initiator {
    /// Also returns the first message, which carries `payload`.
    pub fn start(params: ExchangeParams<'_>, payload: &[u8]) -> Option<(Self, Vec<u8>)> {
        if !params.encrypted {
            return Some((Self(None), [params.key, payload].concat()));
        }
        let mut exchange = backend::Exchange::new(params, true)?;
        let message = exchange.write(payload)?;
        Some((Self(Some(exchange)), message))
    }

    /// Returns the payload of the server's reply. A forged reply returns `None` and changes
    /// nothing.
    pub fn read(&mut self, reply: &[u8]) -> Option<Vec<u8>> {
        self.0.as_mut().map_or_else(|| Some(reply.to_vec()), |exchange| exchange.read(reply))
    }

    pub fn finish(self) -> Option<Cipher> {
        let Some(exchange) = self.0 else { return Some(Cipher(None)) };
        Some(Cipher(Some(exchange.finish()?)))
    }
}

/// The server's half of the key exchange.
pub(super) struct Responder(Option<backend::Exchange>);

impl Responder {
    /// Also returns the client's payload. `None` if the client holds another key.
    pub fn start(params: ExchangeParams<'_>, message: &[u8]) -> Option<(Self, Vec<u8>)> {
        if !params.encrypted {
            return Some((Self(None), message.strip_prefix(params.key)?.to_vec()));
        }
        let mut exchange = backend::Exchange::new(params, false)?;
        let payload = exchange.read(message)?;
        Some((Self(Some(exchange)), payload))
    }

    /// Does the expensive Diffie-Hellman step, and returns the cipher and the reply that carries
    /// `payload`.
    pub fn finish(self, payload: &[u8]) -> Option<(Cipher, Vec<u8>)> {
        let Some(mut exchange) = self.0 else { return Some((Cipher(None), payload.to_vec())) };
        let reply = exchange.write(payload)?;
        Some((Cipher(Some(exchange.finish()?)), reply))
    }
}
