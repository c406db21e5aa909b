//! Adding schemas to the rules.

use super::quantise::quantiser;
use super::{Dynamic, Schema, SchemaError};
use crate::moves::{MAX_INPUT_BYTES, MAX_STATE_BYTES};
use crate::schema::PlayerSchemas;
use crate::world::MAX_EVENT_BYTES;
use crate::{Rpc, Rule, Rules};

/// A description comes from a script or a file, so these return errors where their typed twins
/// panic.
impl Rules {
    /// Gives the schemas of a `Server<Dynamic, Dynamic>`'s or a `Client<Dynamic, Dynamic>`'s state
    /// and input. A new player's state is all zeros, and so is the input that holds no keys.
    pub fn describe_player(&mut self, state: Schema, input: Schema) -> Result<(), SchemaError> {
        check_size(state, MAX_STATE_BYTES, "a state takes at most 1,000 bytes")?;
        check_size(input, MAX_INPUT_BYTES, "an input takes at most 128 bytes")?;
        self.player = PlayerSchemas { state: Some(state), input: Some(input) };
        Ok(())
    }

    /// Adds a replicated type, as [`state`](Self::state) does. It is known by its schema's name.
    pub fn describe_state(
        &mut self,
        schema: Schema,
        rule: Rule<Dynamic>,
    ) -> Result<(), SchemaError> {
        self.add_described_state(schema, rule, schema.is_quantised().then(|| quantiser(schema)))
    }

    /// Adds an RPC, as [`rpc`](Self::rpc) does. It is known by its schema's name.
    pub fn describe_rpc(&mut self, schema: Schema, rpc: Rpc<Dynamic>) -> Result<(), SchemaError> {
        self.add_described_rpc(schema, rpc)
    }

    /// Has the handshake compare a type that a step emits, as [`step_event`](Self::step_event)
    /// does.
    pub fn describe_step_event(&mut self, schema: Schema) -> Result<(), SchemaError> {
        check_size(schema, MAX_EVENT_BYTES, "a step event takes at most 128 bytes")?;
        self.step_events.add_described(schema)
    }
}

fn check_size(schema: Schema, most: usize, limit: &'static str) -> Result<(), SchemaError> {
    match schema.size() {
        Some(size) if size > most => Err(SchemaError::over_limit(schema.name(), limit)),
        _ => Ok(()),
    }
}
