//! What a server or a client tells the caller.

use std::ffi::{CString, c_char, c_void};
use std::ptr;

use hindsight_net::dynamic::Dynamic;
use hindsight_net::{Call, ClientEvent, DisconnectReason, EventStage, ServerEvent, StepEvent};

use crate::HS_NO_ID;
use crate::movement::CMovement;
use crate::pointers::{Sized32, c_text, sized};
use crate::rules::Role;
use crate::types::{CType, Lent};

/// Server: `client` joined, with an `entity` unless it is a spectator. `text` is its name, and
/// `number` the user in its token or `HS_NO_ID`. Client: the server let us in.
pub const HS_EVENT_CONNECTED: u32 = 1;
/// The connection is over. `number` is an `HS_REASON_`, and `text` a sentence for the player.
pub const HS_EVENT_DISCONNECTED: u32 = 2;
/// The connection timed out, and the player's place is kept.
pub const HS_EVENT_AWAY: u32 = 3;
/// The player is back in its place.
pub const HS_EVENT_RECONNECTED: u32 = 4;
/// An RPC on `entity`, with `of_type` and `value`.
pub const HS_EVENT_CALL: u32 = 5;
/// The move for `tick` emitted `value`. On a client it has a `stage`, and the same `number` at
/// each.
pub const HS_EVENT_STEP: u32 = 6;
/// A mistake in your game that no call could return. `text` says what it is.
pub const HS_EVENT_MISTAKE: u32 = 7;
/// Server: an RPC of `client` was not let through. `text` says which, and why.
pub const HS_EVENT_CALL_REFUSED: u32 = 8;
/// Server: the move for `tick` held a trigger, and came too late to be run.
pub const HS_EVENT_SHOT_VOIDED: u32 = 9;
/// Server: `client` has loaded the level.
pub const HS_EVENT_LOADED: u32 = 10;
/// Client: load the level `number`, and then call `hs_client_finish_loading`.
pub const HS_EVENT_LOAD_LEVEL: u32 = 11;
/// Client: `entity` came into being, or into our interest.
pub const HS_EVENT_SPAWNED: u32 = 12;
/// Client: `entity` is gone, or out of our interest.
pub const HS_EVENT_DESPAWNED: u32 = 13;
/// Client: a component of `entity` went from `old_value` to `value`, either of which may be null.
pub const HS_EVENT_CHANGED: u32 = 14;
/// Client: the prediction was wrong after `tick`. The newest state went from `old_value` to
/// `value`, which may both be null. `text` gives the cause and the field, and `number` is 1 for a
/// misprediction.
pub const HS_EVENT_CORRECTED: u32 = 15;
/// Server: the queue to `client` was full, so it will not get a reliable RPC. You may want to kick
/// it.
pub const HS_EVENT_CALL_MISSED: u32 = 16;

/// Start the event's sound or effect. One of the other two stages follows.
pub const HS_STAGE_PLAY: u32 = 1;
/// It happened on the server too.
pub const HS_STAGE_CONFIRMED: u32 = 2;
/// It did not happen on the server.
pub const HS_STAGE_CANCELLED: u32 = 3;

/// A reason that only the text tells.
pub const HS_REASON_OTHER: u32 = 0;
/// The client chose to go.
pub const HS_REASON_LEFT: u32 = 1;
/// The server closed.
pub const HS_REASON_CLOSED: u32 = 2;
/// The server never answered, or fell silent.
pub const HS_REASON_TIMED_OUT: u32 = 3;
/// The server has no room.
pub const HS_REASON_FULL: u32 = 4;
/// The password or the token is wrong.
pub const HS_REASON_CREDENTIAL: u32 = 5;
/// The two ends differ in version, rules or level.
pub const HS_REASON_MISMATCH: u32 = 6;
/// The player was kicked or banned.
pub const HS_REASON_KICKED: u32 = 7;

/// Something that happened. Skip a `kind` that you do not know. Its pointers last until the next
/// poll of the same handle, or its end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsEvent {
    /// `sizeof(HsEvent)`
    pub size: u32,
    /// An `HS_EVENT_`, which says what the other members hold.
    pub kind: u32,
    /// On a server, whom it is about. Otherwise `HS_NO_ID`.
    pub client: u64,
    /// An entity, or `HS_NO_ID`.
    pub entity: u64,
    /// A number.
    pub number: u64,
    /// A move.
    pub tick: u32,
    /// An `HS_STAGE_`, or 0.
    pub stage: u32,
    /// The id of the values' type, or 0.
    pub of_type: u32,
    /// Your struct, aligned, or null.
    pub value: *const c_void,
    /// Its size.
    pub value_size: usize,
    /// Your struct, aligned, or null.
    pub old_value: *const c_void,
    /// Its size.
    pub old_value_size: usize,
    /// It is never null.
    pub text: *const c_char,
}

sized!(HsEvent);

impl HsEvent {
    pub(crate) fn new(kind: u32) -> HsEvent {
        HsEvent {
            size: HsEvent::SIZE,
            kind,
            client: HS_NO_ID,
            entity: HS_NO_ID,
            number: 0,
            tick: 0,
            stage: 0,
            of_type: 0,
            value: ptr::null(),
            value_size: 0,
            old_value: ptr::null(),
            old_value_size: 0,
            text: c"".as_ptr(),
        }
    }
}

/// Translates events, and keeps what the last one points to.
#[derive(Default)]
pub(crate) struct Translator {
    values: [Lent; 2],
    text: CString,
}

impl Translator {
    /// `None` for an event that C has no use for.
    pub fn of_server(&mut self, event: ServerEvent, game: &CMovement) -> Option<HsEvent> {
        let (client, event) = match event {
            ServerEvent::Connected { client, entity, name, user, .. } => {
                let event = self.with_text(HS_EVENT_CONNECTED, &name);
                (
                    client,
                    HsEvent { entity: entity.to_bits(), number: user.unwrap_or(HS_NO_ID), ..event },
                )
            }
            ServerEvent::SpectatorConnected { client, name, user, .. } => {
                let event = self.with_text(HS_EVENT_CONNECTED, &name);
                (client, HsEvent { number: user.unwrap_or(HS_NO_ID), ..event })
            }
            ServerEvent::Loaded { client, .. } => (client, HsEvent::new(HS_EVENT_LOADED)),
            ServerEvent::Away { client, .. } => (client, HsEvent::new(HS_EVENT_AWAY)),
            ServerEvent::Reconnected { client, .. } => (client, HsEvent::new(HS_EVENT_RECONNECTED)),
            ServerEvent::Disconnected { client, reason, .. } => (client, self.of_end(reason)),
            ServerEvent::Call { client, call, .. } => (client, self.of_call(&call, game)?),
            ServerEvent::CallRefused { client, rpc, reason, .. } => {
                (client, self.with_text(HS_EVENT_CALL_REFUSED, &format!("{rpc}: {reason:?}")))
            }
            ServerEvent::ShotVoided { client, tick, .. } => {
                (client, HsEvent { tick: tick.0, ..HsEvent::new(HS_EVENT_SHOT_VOIDED) })
            }
            ServerEvent::Step { client, event, .. } => (client, self.of_step(&event, game)?),
            ServerEvent::StateRejected { client, error, .. } => {
                (client, self.with_text(HS_EVENT_MISTAKE, &error.to_string()))
            }
            ServerEvent::Mistake(error) => {
                return Some(self.with_text(HS_EVENT_MISTAKE, &error.to_string()));
            }
            _ => return None,
        };
        Some(HsEvent { client: client.to_bits(), ..event })
    }

    /// `None` for an event that C has no use for.
    pub fn of_client(&mut self, event: ClientEvent, game: &CMovement) -> Option<HsEvent> {
        Some(match event {
            ClientEvent::Connected => HsEvent::new(HS_EVENT_CONNECTED),
            ClientEvent::Disconnected(reason) => self.of_end(reason),
            ClientEvent::Reconnecting => HsEvent::new(HS_EVENT_AWAY),
            ClientEvent::Reconnected => HsEvent::new(HS_EVENT_RECONNECTED),
            ClientEvent::LoadLevel(level) => {
                HsEvent { number: level, ..HsEvent::new(HS_EVENT_LOAD_LEVEL) }
            }
            ClientEvent::Spawned(id) => {
                HsEvent { entity: id.to_bits(), ..HsEvent::new(HS_EVENT_SPAWNED) }
            }
            ClientEvent::Despawned(id) => {
                HsEvent { entity: id.to_bits(), ..HsEvent::new(HS_EVENT_DESPAWNED) }
            }
            ClientEvent::Changed(change) => {
                let (old, new) = change.of::<Dynamic>()?;
                let found = game.types.find(Role::Component, old.or(new)?.schema())?;
                let event =
                    HsEvent { entity: change.entity().to_bits(), ..HsEvent::new(HS_EVENT_CHANGED) };
                self.with_values(event, found, [old, new])
            }
            ClientEvent::Call(call) => self.of_call(&call, game)?,
            ClientEvent::Corrected(correction) => {
                let field = correction.difference.map(|it| format!(": {it}")).unwrap_or_default();
                let event = HsEvent {
                    tick: correction.tick.0,
                    number: correction.is_misprediction.into(),
                    ..self.with_text(HS_EVENT_CORRECTED, &format!("{}{field}", correction.cause))
                };
                let states = correction.newest.and_then(|pair| pair.player::<Dynamic>());
                let states = states.as_ref().map_or([None; 2], |both| both.each_ref().map(Some));
                self.with_values(event, (0, &game.state), states)
            }
            ClientEvent::Step(event) => self.of_step(&event, game)?,
            ClientEvent::Mistake(error) => self.with_text(HS_EVENT_MISTAKE, &error.to_string()),
            _ => return None,
        })
    }

    fn of_call(&mut self, call: &Call, game: &CMovement) -> Option<HsEvent> {
        let value = call.of::<Dynamic>()?;
        let event = HsEvent { entity: call.entity().to_bits(), ..HsEvent::new(HS_EVENT_CALL) };
        Some(self.with_values(
            event,
            game.types.find(Role::Rpc, value.schema())?,
            [None, Some(value)],
        ))
    }

    fn of_step(&mut self, emitted: &StepEvent, game: &CMovement) -> Option<HsEvent> {
        let mut types = game.types.all(Role::StepEvent);
        let (found, value) = types.find_map(|it| Some((it, emitted.of_dynamic(it.1.schema)?)))?;
        let stage = match emitted.stage {
            EventStage::Play => HS_STAGE_PLAY,
            EventStage::Confirmed => HS_STAGE_CONFIRMED,
            EventStage::Cancelled => HS_STAGE_CANCELLED,
        };
        let event = HsEvent {
            tick: emitted.tick.0,
            number: emitted.number,
            stage,
            ..HsEvent::new(HS_EVENT_STEP)
        };
        Some(self.with_values(event, found, [None, Some(&value)]))
    }

    fn of_end(&mut self, reason: DisconnectReason) -> HsEvent {
        use DisconnectReason::*;
        let code = match reason {
            Left => HS_REASON_LEFT,
            ServerClosed => HS_REASON_CLOSED,
            TimedOut | NoAnswer | PlaceNotKept => HS_REASON_TIMED_OUT,
            Full | TooManyFromHost | NoRoomToSpectate => HS_REASON_FULL,
            WrongPassword | UnexpectedPassword | BadToken => HS_REASON_CREDENTIAL,
            OtherVersion | OtherRules | OtherLevel => HS_REASON_MISMATCH,
            Kicked | Banned => HS_REASON_KICKED,
            _ => HS_REASON_OTHER,
        };
        HsEvent {
            number: code.into(),
            ..self.with_text(HS_EVENT_DISCONNECTED, &reason.to_string())
        }
    }

    fn with_text(&mut self, kind: u32, text: &str) -> HsEvent {
        self.text = c_text(text);
        HsEvent { text: self.text.as_ptr(), ..HsEvent::new(kind) }
    }

    fn with_values(
        &mut self,
        event: HsEvent,
        (id, of_type): (u32, &CType),
        values: [Option<&Dynamic>; 2],
    ) -> HsEvent {
        let [(old_value, old_value_size), (value, value_size)] = [0, 1].map(|at| {
            values[at].map_or((ptr::null_mut(), 0), |value| self.values[at].fill(of_type, value))
        });
        HsEvent { of_type: id, value, value_size, old_value, old_value_size, ..event }
    }
}
