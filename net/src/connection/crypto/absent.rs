//! The backend for builds without cryptography. Its key exchange always fails to start, so it can
//! connect only over transports that need no encryption. The substitutes for random numbers and
//! MACs here are not secure, and on such transports do not need to be.

use std::hash::{BuildHasher, RandomState};

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{ExchangeParams, Key, Salt};

pub const AVAILABLE: bool = false;

pub fn random<const N: usize>() -> [u8; N] {
    let hasher = RandomState::new();
    std::array::from_fn(|index| hasher.hash_one(index) as u8)
}

pub fn mac(key: &Key, parts: &[&[u8]]) -> Key {
    let text = [key, parts.concat().as_slice()].concat();
    let halves = [0, 1].map(|seed| xxh3_128_with_seed(&text, seed).to_le_bytes());
    std::array::from_fn(|index| halves.as_flattened()[index])
}

pub fn hash_password(password: &str, salt: &Salt) -> Key {
    mac(&Key::default(), &[salt, password.as_bytes()])
}

pub enum Exchange {}

impl Exchange {
    pub fn new(
        ExchangeParams { prologue: _prologue, .. }: ExchangeParams<'_>,
        _initiator: bool,
    ) -> Option<Self> {
        None
    }

    pub fn write(&mut self, _payload: &[u8]) -> Option<Vec<u8>> {
        match *self {}
    }

    pub fn read(&mut self, _message: &[u8]) -> Option<Vec<u8>> {
        match *self {}
    }

    pub fn finish(self) -> Option<Keys> {
        match self {}
    }
}

pub enum Keys {}

impl Keys {
    pub fn seal(&self, _nonce: u64, _plain: &[u8], _out: &mut [u8]) {
        match *self {}
    }

    pub fn open(&self, _nonce: u64, _sealed: &[u8], _out: &mut [u8]) -> Option<usize> {
        match *self {}
    }
}
