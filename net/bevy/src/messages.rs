//! Calls, step events and the rest of the network's events, as Bevy's messages.

use bevy_ecs::prelude::*;
use hindsight_net::{Call, ClientEvent, ClientId, EventStage, ServerEvent, StepEvent, Tick};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Write one to make an RPC on a replicated entity. Calls of one type keep their order. Those of
/// different types in one tick or frame go in the order in which the types were added.
#[derive(Message, Clone, Debug)]
pub struct SendCall<T: Send + Sync + 'static> {
    /// The entity. A client can call only on one that it owns.
    pub entity: Entity,
    /// The payload.
    pub value: T,
}

/// An RPC that has arrived.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct ReceivedCall<T: Send + Sync + 'static> {
    /// The entity that it was made on, which may have been despawned since.
    pub entity: Entity,
    /// On the server: the caller, who owns the entity.
    pub client: Option<ClientId>,
    /// The payload.
    pub value: T,
}

/// Something that a step emitted. A client gets it once to play, and again when the server has
/// confirmed or cancelled it. The server gets it once, confirmed.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Emitted<E: Send + Sync + 'static> {
    /// Whose step it was.
    pub player: Entity,
    /// What to do about it.
    pub stage: EventStage,
    /// The move that first emitted it.
    pub tick: Tick,
    /// On a client, it is the same at every stage of one event.
    pub number: u64,
    /// The event.
    pub value: E,
}

/// Each event of the server's that is not a call or a step event.
#[derive(Message, Debug)]
pub struct NetServerEvent(pub ServerEvent);

/// Each event of the client's that is not a call, a step event or a change, such as its end.
#[derive(Message, Debug)]
pub struct NetClientEvent(pub ClientEvent);

type DeliverCall = fn(&Call, Entity, Option<ClientId>, &mut Commands);
type DeliverEvent = fn(&StepEvent, Entity, &mut Commands);

/// Turns a call or a step event into the message of its type.
#[derive(Resource, Default)]
pub(crate) struct Deliveries {
    calls: Vec<DeliverCall>,
    events: Vec<DeliverEvent>,
}

impl Deliveries {
    /// Returns how many types of call there are now.
    pub fn add_call<T: Clone + Send + Sync + 'static>(&mut self) -> usize {
        self.calls.push(|call, entity, client, commands| {
            if let Some(value) = call.of::<T>().cloned() {
                commands.write_message(ReceivedCall { entity, client, value });
            }
        });
        self.calls.len()
    }

    pub fn add_event<E: Serialize + DeserializeOwned + Send + Sync + 'static>(&mut self) {
        self.events.push(|event, player, commands| {
            if let Some(value) = event.of::<E>() {
                let StepEvent { stage, tick, number, .. } = *event;
                commands.write_message(Emitted { player, stage, tick, number, value });
            }
        });
    }

    pub fn call(
        &self,
        call: &Call,
        entity: Entity,
        client: Option<ClientId>,
        commands: &mut Commands,
    ) {
        self.calls.iter().for_each(|deliver| deliver(call, entity, client, commands));
    }

    pub fn event(&self, event: &StepEvent, player: Entity, commands: &mut Commands) {
        self.events.iter().for_each(|deliver| deliver(event, player, commands));
    }
}
