//! The bounds on a predicted state and an input that cross the network.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// What a [`Client`](crate::Client) and a [`Server`](crate::Server) ask of a state and of an input.
/// Derive `Clone`, `Default`, `Serialize` and `Deserialize`, and a type has it.
///
/// The default input holds no keys. A state may encode to 1,000 bytes and an input to 128, and
/// their floats must be finite.
pub trait Networked: Clone + Default + Serialize + DeserializeOwned {}

impl<T: Clone + Default + Serialize + DeserializeOwned> Networked for T {}
