//! Components that a client can predict besides its player.

use std::any::{Any, TypeId, type_name};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Difference;
use crate::wire::codec::{self, Bytes};
use crate::wire::shape::shape_of;
use crate::{Interpolate, Networked};

/// A component that is somewhere, so that a step can ask for those
/// [near](crate::StepWorld::near) a point.
pub trait Located {
    /// Where it is. The second axis is up.
    fn position(&self) -> [f32; 3];
}

impl Located for [f32; 3] {
    fn position(&self) -> [f32; 3] {
        *self
    }
}

/// The state of an entity that a client can predict: a vehicle, a grenade, a ball.
///
/// Give it a [`predicted`](crate::Rule::predicted) rule. A step can then
/// [spawn](crate::StepWorld::spawn) or [possess](crate::StepWorld::possess) one, and moves it from
/// then on. Everyone else draws it as an interpolated component.
pub trait Predicted:
    Interpolate + Located + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// What [steers](crate::Client::steer) it for one tick; `()` if nothing does.
    type Input: Networked;

    /// Whether this prediction needs no correction, though it is not exactly the server's state.
    fn is_close(&self, server: &Self) -> bool {
        let _ = server;
        false
    }
}

/// A [`Predicted`] type, erased. Its values are kept encoded, so one list can hold any mix of them.
pub(crate) struct PredictedType {
    pub id: TypeId,
    pub name: fn() -> &'static str,
    pub input_shape: fn() -> u64,
    pub encode: fn(&dyn Any) -> Option<Bytes>,
    decode: fn(&[u8]) -> Option<Box<dyn Any>>,
    pub position: fn(&[u8]) -> Option<[f32; 3]>,
    pub is_close: fn(&[u8], &[u8]) -> bool,
    pub differences: fn(&[u8], &[u8]) -> Vec<Difference>,
}

impl PredictedType {
    pub fn of<T: Predicted>() -> &'static PredictedType {
        &const {
            PredictedType {
                id: TypeId::of::<T>(),
                name: type_name::<T>,
                input_shape: shape_of::<T::Input>,
                encode: |value| codec::encode_checked(value.downcast_ref::<T>()?, usize::MAX).ok(),
                decode: |bytes| Some(Box::new(codec::decode::<T>(bytes).ok()?)),
                position: |bytes| Some(codec::decode::<T>(bytes).ok()?.position()),
                is_close: |a, b| both::<T>(a, b).is_some_and(|(a, b)| a.is_close(&b)),
                differences: |a, b| {
                    both::<T>(a, b).map(|(a, b)| Difference::all(&a, &b)).unwrap_or_default()
                },
            }
        }
    }

    pub fn is<T: 'static>(&self) -> bool {
        self.id == TypeId::of::<T>()
    }

    /// `None` if this is another type than `T`.
    pub fn decode<T: 'static>(&self, bytes: &[u8]) -> Option<T> {
        let value = (self.decode)(Some(bytes).filter(|_| self.is::<T>())?)?;
        Some(*value.downcast().ok()?)
    }
}

impl PartialEq for PredictedType {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl std::fmt::Debug for PredictedType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str((self.name)())
    }
}

fn both<T: Predicted>(a: &[u8], b: &[u8]) -> Option<(T, T)> {
    codec::decode(a).ok().zip(codec::decode(b).ok())
}
