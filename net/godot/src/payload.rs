//! An array of any variants but objects, as the bytes of a dynamic value.

use godot::global::{bytes_to_var, var_to_bytes};
use godot::prelude::*;
use hindsight_net::dynamic::{Dynamic, Schema, SchemaError};

pub fn encode(schema: Schema, values: &VarArray) -> Result<Dynamic, SchemaError> {
    Dynamic::from_bytes(schema, var_to_bytes(&values.to_variant()).as_slice())
}

/// Godot makes no object of these bytes, so a peer cannot have a script run. `None` if they are no
/// array.
pub fn decode(value: &Dynamic) -> Option<VarArray> {
    let array = bytes_to_var(&value.bytes().into()).try_to::<AnyArray>().ok()?;
    Some(array.iter_shared().collect())
}
