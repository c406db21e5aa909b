//! Callbacks for changes, RPCs and step events, for games that prefer them to matching on events.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Call, Change, ClientEvent, EntityId, ServerEvent, StepEvent};

type OnChange<C> = Box<dyn Fn(&mut C, &Change) + Send + Sync>;
type OnCall<C> = Box<dyn Fn(&mut C, &Call) + Send + Sync>;
type OnStep<C> = Box<dyn Fn(&mut C, &StepEvent) + Send + Sync>;

/// Typed callbacks that each get your own context, a `C`. Feed them the events that you poll.
///
/// ```
/// use hindsight_net::Handlers;
/// # struct Health(u8);
///
/// let handlers = Handlers::<Vec<String>>::new().on_change::<Health>(|log, entity, old, new| {
///     if let (Some(old), Some(new)) = (old, new) {
///         log.push(format!("{entity} went from {} to {}", old.0, new.0));
///     }
/// });
/// ```
pub struct Handlers<C> {
    changes: Vec<OnChange<C>>,
    calls: Vec<OnCall<C>>,
    steps: Vec<OnStep<C>>,
}

impl<C: 'static> Handlers<C> {
    /// No callbacks yet.
    pub fn new() -> Self {
        Handlers { changes: Vec::new(), calls: Vec::new(), steps: Vec::new() }
    }

    /// Adds a callback for a type with an on-change rule. It gets the old value and the new, as
    /// [`Change::of`] gives them.
    #[must_use]
    pub fn on_change<T: 'static>(
        mut self,
        callback: fn(&mut C, EntityId, Option<&T>, Option<&T>),
    ) -> Self {
        self.changes.push(Box::new(move |context, change| {
            if let Some((old, new)) = change.of() {
                callback(context, change.entity(), old, new);
            }
        }));
        self
    }

    /// Adds a callback for an RPC.
    #[must_use]
    pub fn on_call<T: 'static>(mut self, callback: fn(&mut C, EntityId, &T)) -> Self {
        self.calls.push(Box::new(move |context, call| {
            if let Some(payload) = call.of() {
                callback(context, call.entity(), payload);
            }
        }));
        self
    }

    /// Adds a callback for each stage of the events of one type that a client's steps
    /// [emit](crate::StepWorld::emit).
    #[must_use]
    pub fn on_step_event<E: Serialize + DeserializeOwned + 'static>(
        mut self,
        callback: fn(&mut C, &StepEvent, E),
    ) -> Self {
        self.steps.push(Box::new(move |context, event| {
            if let Some(value) = event.of() {
                callback(context, event, value);
            }
        }));
        self
    }

    /// Runs the callbacks for a client's event, if it has any.
    pub fn handle_client_event(&self, context: &mut C, event: &ClientEvent) {
        match event {
            ClientEvent::Changed(change) => {
                self.changes.iter().for_each(|run| run(context, change))
            }
            ClientEvent::Call(call) => self.calls.iter().for_each(|run| run(context, call)),
            ClientEvent::Step(event) => self.steps.iter().for_each(|run| run(context, event)),
            _ => {}
        }
    }

    /// Runs the callbacks for a server's event, if it has any.
    pub fn handle_server_event(&self, context: &mut C, event: &ServerEvent) {
        if let ServerEvent::Call { call, .. } = event {
            self.calls.iter().for_each(|run| run(context, call));
        }
    }
}

impl<C: 'static> Default for Handlers<C> {
    fn default() -> Self {
        Self::new()
    }
}
