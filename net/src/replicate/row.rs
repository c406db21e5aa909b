//! One rule with its type erased: a row of the table.

use std::any::{Any, TypeId};
use std::sync::{Arc, PoisonError};

use super::entity::Component;
use super::quantised::{Coding, Field, WriteDelta};
use super::value::Value;
use crate::predict::PredictedType;
use crate::rewind::Target;
use crate::schema::{Schema, expecting};
use crate::wire::codec::Unsendable;
use crate::wire::layout::Layout;
use crate::{ClientId, EntityId};

pub(super) type Boxed = Box<dyn Any + Send>;
type Test = Arc<dyn Fn(&dyn Any, Viewer) -> bool + Send + Sync>;
type Check = fn(&[u8]) -> Result<(), Unsendable>;
pub(super) type Decode = Arc<dyn Fn(&Value) -> Option<Boxed> + Send + Sync>;
type Convert = Arc<dyn Fn(&[u8]) -> Option<Value> + Send + Sync>;

/// The client for which a custom condition is asked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Viewer {
    /// Who it is.
    pub client: ClientId,
    /// The entity whose component it is asked about.
    pub entity: EntityId,
    /// Whether it owns that entity.
    pub is_owner: bool,
    /// Whether it only watches.
    pub is_spectator: bool,
    /// What [`Server::set_team`](crate::Server::set_team) gave it. Until then it is 0 for a player, who
    /// would so be sent team 0's secrets: use [`is_on_team`](Self::is_on_team) instead. For a
    /// spectator it is `u32::MAX` until then.
    pub team: u32,
    pub(super) has_team: bool,
}

impl Viewer {
    /// Whether the client has been [put](crate::Server::set_team) on this team. A new one is on none.
    pub fn is_on_team(self, team: u32) -> bool {
        self.has_team && self.team == team
    }
}

#[derive(Clone)]
pub(super) enum Audience {
    Everyone,
    Owner,
    Others,
    Initial,
    When(Test),
}

impl Audience {
    /// Whether every client that is not the owner gets it.
    pub fn is_public(&self) -> bool {
        !matches!(self, Audience::Owner | Audience::When(_))
    }
}

pub(super) type Encode<T> = Arc<dyn Fn(&T) -> Result<Value, Unsendable> + Send + Sync>;
type DecodeOf<T> = Arc<dyn Fn(EntityId, &Value) -> Option<T> + Send + Sync>;

/// How a row's values are written from a `T`, and read as one. It is told whose value it reads.
pub(super) struct Codec<T> {
    pub encode: Encode<T>,
    pub decode: DecodeOf<T>,
}

impl<T: 'static> Codec<T> {
    pub fn of_target(&self) -> Codec<Target<T>> {
        let encode = self.encode.clone();
        let decode = self.decode.clone();
        Codec {
            encode: Arc::new(move |target: &Target<T>| encode(&target.sample)),
            decode: Arc::new(move |entity, value| {
                Some(Target::new(entity, decode(entity, value)?))
            }),
        }
    }
}

#[derive(Clone)]
pub(super) struct StateRow {
    pub id: TypeId,
    /// Of a [`Target`](crate::shots::Target) of its type.
    pub target_id: TypeId,
    /// If its type is `Dynamic`.
    pub schema: Option<Schema>,
    pub name: &'static str,
    /// What names it in the handshake, in place of its type's name.
    pub stable_name: Option<&'static str>,
    pub shape: u64,
    /// Of its serde bytes.
    pub layout: Arc<Layout>,
    pub audience: Audience,
    pub on_change: bool,
    pub interpolated: bool,
    pub delays_despawn: bool,
    pub fields: Option<Arc<[Field]>>,
    /// [`Quantised::SCALE_HASH`](crate::Quantised::SCALE_HASH), or 0 if it is not quantised.
    pub scale_hash: u64,
    pub write_delta: Option<WriteDelta>,
    /// Filled in once the tick rate is known.
    pub codings: Vec<Coding>,
    /// A `Codec` of the row's type.
    pub codec: Arc<dyn Any + Send + Sync>,
    /// A `Codec` of the type with `target_id`.
    pub target_codec: Arc<dyn Any + Send + Sync>,
    pub decode: Decode,
    pub check: Check,
    /// If clients may predict it: its type, and how a predicted state becomes a replicated value.
    pub predicted: Option<(&'static PredictedType, Convert)>,
}

impl StateRow {
    /// Whether a receiver could decode these bytes.
    pub fn check(&self, bytes: &[u8]) -> Result<(), Unsendable> {
        expecting(self.schema, || (self.check)(bytes))
    }

    /// Whether past values matter, as baselines or to draw between.
    pub fn keeps_samples(&self) -> bool {
        self.interpolated || self.fields.is_some()
    }

    /// The most that `value` can take on the wire, with its length or its sample's header.
    #[inline]
    pub fn worst_bytes(&self, value: &Value) -> usize {
        // A sample's header holds its time and its continuity; a plain value has only a length.
        let header = if self.keeps_samples() { 21 } else { 3 };
        match value {
            Value::Bytes(bytes) => header + bytes.len(),
            // A 32-bit field that is as far as can be from its prediction takes under nine bytes.
            Value::Fields(fields) => header + fields.len() * 9,
        }
    }

    pub fn is_initial_only(&self) -> bool {
        matches!(self.audience, Audience::Initial)
    }

    /// Whether `viewer` may hold the component while it has its present value.
    pub fn allows(&self, component: &Component, viewer: Viewer) -> bool {
        match &self.audience {
            Audience::Everyone | Audience::Initial => true,
            Audience::Owner => viewer.is_owner,
            Audience::Others => !viewer.is_owner,
            Audience::When(holds) => component.decoded.as_ref().is_some_and(|value| {
                holds(&**value.lock().unwrap_or_else(PoisonError::into_inner), viewer)
            }),
        }
    }

    pub fn is_conditional(&self) -> bool {
        matches!(self.audience, Audience::When(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    ToServer,
    ToOwner,
    Multicast,
    ToOthers,
}

#[derive(Clone)]
pub(crate) struct RpcRow {
    pub(super) id: TypeId,
    /// If its type is `Dynamic`.
    pub(super) schema: Option<Schema>,
    pub name: &'static str,
    pub(super) stable_name: Option<&'static str>,
    pub(super) shape: u64,
    pub route: Route,
    pub reliable: bool,
    /// It is not kept for a client that is loading or away.
    pub skips_absent: bool,
    pub(super) optional: bool,
    pub per_second: u32,
    pub(super) decode: Decode,
    pub(super) check: Check,
}
