//! How a game declares what is replicated, and to whom.

use std::any::{Any, TypeId, type_name};
use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::quantised::{self, Field, Quantised, WriteDelta};
use super::row::{Audience, Codec, Route, RpcRow, StateRow, Viewer};
use super::spawn_tag::SpawnTag;
use super::value::Value;
use crate::predict::PredictedType;
use crate::rewind::Target;
use crate::schema::PlayerSchemas;
use crate::wire::codec::{self, Unsendable};
use crate::wire::shape::{layout_of, shape_of};
use crate::world::NamedEvents;
use crate::{EntityId, Interpolate, Predicted};

pub(super) const MAX_STATE_RULES: usize = 64;
pub(super) const MAX_RPC_RULES: usize = 255;
const DEFAULT_CALLS_PER_SECOND: u32 = 30;

/// Every replicated type and every RPC of a game. The server and its clients must build the same
/// table, in the same order; a client with another is refused when it joins. Tables are compared by
/// each type's fields and its name, which is Rust's unless the rule is [named](Rule::named).
///
/// ```
/// use hindsight_net::{Rpc, Rule, Rules};
/// # #[derive(serde::Serialize, serde::Deserialize)] struct Health(u8);
/// # #[derive(serde::Serialize, serde::Deserialize)] struct Ammo(u16);
/// # #[derive(serde::Serialize, serde::Deserialize)] struct Taunt;
///
/// let rules = Rules::new()
///     .state(Rule::<Health>::everyone().on_change())
///     .state(Rule::<Ammo>::owner_only())
///     .rpc(Rpc::<Taunt>::to_server().per_second(2));
/// ```
#[derive(Clone, Default)]
pub struct Rules {
    pub(super) states: Vec<StateRow>,
    pub(super) rpcs: Vec<RpcRow>,
    pub(crate) step_events: NamedEvents,
    pub(crate) player: PlayerSchemas,
}

impl Rules {
    /// An empty table.
    pub fn new() -> Rules {
        Rules::default()
    }

    /// Adds a replicated type.
    ///
    /// # Panics
    /// If the type already has a rule, or the table already holds 64. The first
    /// [predicted](Rule::predicted) type takes two places.
    #[must_use]
    pub fn state<T: Serialize + DeserializeOwned + Send + 'static>(
        mut self,
        rule: Rule<T>,
    ) -> Rules {
        if rule.predicted.is_some() && self.states.iter().all(|row| row.predicted.is_none()) {
            self = self.state(Rule::<SpawnTag>::everyone().delay_despawn());
        }
        let row = rule.into_row();
        assert!(self.states.len() < MAX_STATE_RULES, "at most 64 types can be replicated");
        assert!(self.states.iter().all(|other| other.id != row.id), "{} has two rules", row.name);
        self.states.push(row);
        self
    }

    /// Adds an RPC.
    ///
    /// # Panics
    /// If the type is already an RPC, or the table already holds 255.
    #[must_use]
    pub fn rpc<T>(mut self, rpc: Rpc<T>) -> Rules {
        let row = rpc.row;
        assert!(self.rpcs.len() < MAX_RPC_RULES, "at most 255 RPCs can be declared");
        assert!(self.rpcs.iter().all(|other| other.id != row.id), "{} has two rules", row.name);
        self.rpcs.push(row);
        self
    }

    /// Gives a stable name to a type that a step [emits](crate::StepWorld::emit), and has the
    /// handshake compare its fields. Without this the type still works, but is known by its Rust
    /// name, and nothing finds out that another build has changed it.
    ///
    /// # Panics
    /// If the type or the name is in use for another step event.
    #[must_use]
    pub fn step_event<E: Serialize + DeserializeOwned>(mut self, name: &'static str) -> Rules {
        self.step_events.add::<E>(name);
        self
    }
}

type Condition<T> = Box<dyn Fn(&T, Viewer) -> bool + Send + Sync>;

/// Who gets a replicated type, and in what form.
#[must_use]
pub struct Rule<T> {
    stable_name: Option<&'static str>,
    audience: Audience,
    on_change: bool,
    interpolated: bool,
    delays_despawn: bool,
    predicted: Option<&'static PredictedType>,
    pub(super) fields: Option<Arc<[Field]>>,
    pub(super) scale_hash: u64,
    pub(super) write_delta: Option<WriteDelta>,
    pub(super) codec: Codec<T>,
    condition: Option<Condition<T>>,
}

impl<T: Serialize + DeserializeOwned + 'static> Rule<T> {
    /// Every client that holds the entity.
    pub fn everyone() -> Self {
        Self::for_audience(Audience::Everyone)
    }

    /// The entity's owner. The bytes never go to anyone else.
    pub fn owner_only() -> Self {
        Self::for_audience(Audience::Owner)
    }

    /// Everyone but the owner, who predicts it instead.
    pub fn skip_owner() -> Self {
        Self::for_audience(Audience::Others)
    }

    /// Everyone, once: a client keeps the value that it first received.
    pub fn initial_only() -> Self {
        Self::for_audience(Audience::Initial)
    }

    /// Clients for which `condition` holds. It is asked for every snapshot, and a client for which
    /// it stops holding loses the component.
    pub fn when(condition: impl Fn(&T, Viewer) -> bool + Send + Sync + 'static) -> Self {
        Rule { condition: Some(Box::new(condition)), ..Self::everyone() }
    }

    /// Tables are compared by this name in place of the type's, so the type can be renamed or moved
    /// without locking older builds out.
    pub fn named(mut self, name: &'static str) -> Self {
        self.stable_name = Some(name);
        self
    }

    /// Each change that reaches a client becomes a [`ClientEvent::Changed`](crate::ClientEvent).
    pub fn on_change(mut self) -> Self {
        self.on_change = true;
        self
    }

    /// Clients draw it between samples, and the server can rewind it.
    pub fn interpolated(mut self) -> Self
    where
        T: Interpolate,
    {
        self.interpolated = true;
        self
    }

    /// [`interpolated`](Self::interpolated), and still drawn after its entity is despawned, until
    /// the view time has passed the tick of the despawn. Without this it vanishes as soon as the
    /// client hears of the despawn, so a projectile stops short of where it struck.
    ///
    /// The last value is always sent, and is not extrapolated. [`Client::drawn`](crate::Client::drawn)
    /// lists such entities, and the server rewinds them. In every other way they are gone.
    pub fn delay_despawn(mut self) -> Self
    where
        T: Interpolate,
    {
        self.delays_despawn = true;
        self.interpolated()
    }

    /// [`interpolated`](Self::interpolated), and a client's step may [spawn](crate::StepWorld::spawn)
    /// or [possess](crate::StepWorld::possess) an entity that has it. The server then writes it after
    /// each of that client's moves.
    ///
    /// Use it with [`everyone`](Self::everyone), so that the client has the replicated copy to go on
    /// with whenever its prediction ends. With [`owner_only`](Self::owner_only), nobody else sees it.
    pub fn predicted(mut self) -> Self
    where
        T: Predicted,
    {
        self.predicted = Some(PredictedType::of::<T>());
        self.interpolated()
    }

    /// Sends it as whole numbers of a precision that you choose, and not through serde. That is smaller
    /// and faster than the exact deltas which any other type gets.
    ///
    /// # Panics
    /// If a field is moved by one that does not come before it.
    pub fn quantised(mut self) -> Self
    where
        T: Quantised,
    {
        quantised::assert_valid(T::FIELDS);
        self.fields = Some(T::FIELDS.into());
        self.scale_hash = T::SCALE_HASH;
        self.write_delta = Some(quantised::write_delta::<T>);
        self.codec = Codec {
            encode: Arc::new(|value| {
                if !T::has_finite_floats(value) {
                    return Err(Unsendable::NotFinite);
                }
                let mut fields = Value::zeroed_fields(T::FIELDS.len());
                value.to_fields(&mut fields);
                quantised::drop_unused_bits(T::FIELDS, &mut fields);
                Ok(Value::Fields(fields))
            }),
            decode: Arc::new(|_, value| Some(T::from_fields(value.fields()?))),
        };
        self
    }

    pub(super) fn into_row(self) -> StateRow
    where
        T: Send,
    {
        let audience = self.condition.map_or(self.audience, |holds| {
            Audience::When(Arc::new(move |value, viewer| {
                value.downcast_ref().is_some_and(|value| holds(value, viewer))
            }))
        });
        let encode = self.codec.encode.clone();
        let convert = move |state: &[u8]| encode(&codec::decode(state).ok()?).ok();
        let decode = self.codec.decode.clone();
        StateRow {
            id: TypeId::of::<T>(),
            target_id: TypeId::of::<Target<T>>(),
            schema: None,
            name: type_name::<T>(),
            stable_name: self.stable_name,
            shape: shape_of::<T>(),
            layout: Arc::new(layout_of::<T>()),
            audience,
            on_change: self.on_change,
            interpolated: self.interpolated,
            delays_despawn: self.delays_despawn,
            fields: self.fields,
            scale_hash: self.scale_hash,
            write_delta: self.write_delta,
            codings: Vec::new(),
            target_codec: Arc::new(self.codec.of_target()),
            codec: Arc::new(self.codec),
            // Only a target's codec looks at the entity.
            decode: Arc::new(move |value| Some(Box::new(decode(EntityId(0), value)?))),
            check: codec::check::<T>,
            predicted: self.predicted.map(|of_type| (of_type, Arc::new(convert) as _)),
        }
    }

    fn for_audience(audience: Audience) -> Self {
        let codec = Codec {
            encode: Arc::new(|value| codec::encode(value).map(Value::Bytes)),
            decode: Arc::new(|_, value| codec::decode(value.bytes()?).ok()),
        };
        Rule {
            stable_name: None,
            audience,
            on_change: false,
            interpolated: false,
            delays_despawn: false,
            predicted: None,
            fields: None,
            scale_hash: 0,
            write_delta: None,
            codec,
            condition: None,
        }
    }
}

/// A call made on an entity, in one direction. It is reliable and in order unless made otherwise.
#[must_use]
pub struct Rpc<T> {
    pub(super) row: RpcRow,
    payload: PhantomData<fn(T)>,
}

impl<T: Serialize + DeserializeOwned + Any + Send> Rpc<T> {
    /// From the entity's owner to the server, at most 30 times a second.
    pub fn to_server() -> Self {
        Self::along(Route::ToServer)
    }

    /// From the server to the entity's owner.
    pub fn to_owner() -> Self {
        Self::along(Route::ToOwner)
    }

    /// From the server to every client that holds the entity.
    pub fn multicast() -> Self {
        Self::along(Route::Multicast)
    }

    /// From the server to those clients but the owner, who has predicted it.
    pub fn multicast_skip_owner() -> Self {
        Self::along(Route::ToOthers)
    }

    /// As [`Rule::named`].
    pub fn named(mut self, name: &'static str) -> Self {
        self.row.stable_name = Some(name);
        self
    }

    /// It arrives at most once, in any order, and yields to state when a budget is tight.
    pub fn unreliable(mut self) -> Self {
        self.row.reliable = false;
        self
    }

    /// A client that is [loading](crate::Server::is_loading) or [away](crate::Server::is_away) does
    /// not get it later. Use it for an effect, which would be stale by then.
    pub fn skip_absent(mut self) -> Self {
        self.row.skips_absent = true;
        self
    }

    /// How often each client may call the server. A burst may use two seconds' worth. The client
    /// paces its calls to this, and the server refuses those of one that does not.
    pub fn per_second(mut self, calls: u32) -> Self {
        self.row.per_second = calls;
        self
    }

    /// Leaves it out of the comparison of tables, for an RPC that only some builds have. Add it
    /// after all others, and call it only on a peer that you know to have it.
    pub fn optional(mut self) -> Self {
        self.row.optional = true;
        self
    }

    fn along(route: Route) -> Self {
        let row = RpcRow {
            id: TypeId::of::<T>(),
            schema: None,
            name: type_name::<T>(),
            stable_name: None,
            shape: shape_of::<T>(),
            route,
            reliable: true,
            skips_absent: false,
            optional: false,
            per_second: DEFAULT_CALLS_PER_SECOND,
            decode: Arc::new(|value| Some(Box::new(codec::decode::<T>(value.bytes()?).ok()?))),
            check: codec::check::<T>,
        };
        Rpc { row, payload: PhantomData }
    }
}
