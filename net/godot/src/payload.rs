//! An array of any variants but objects, as the bytes of a dynamic value.

use godot::global::{bytes_to_var, var_to_bytes};
use godot::prelude::*;
use hindsight_net::dynamic::{Dynamic, Schema, SchemaError};

/// An array may hold itself.
const MAX_DEPTH: u32 = 16;

#[derive(Debug, thiserror::Error)]
pub enum Unsendable {
    #[error(
        "`{0}` holds an object or a callable, or is nested over {MAX_DEPTH} deep, so it cannot be sent"
    )]
    Contents(&'static str),
    #[error(transparent)]
    Size(#[from] SchemaError),
}

pub fn encode(schema: Schema, values: &VarArray) -> Result<Dynamic, Unsendable> {
    let values = values.to_variant();
    if !is_plain(&values, MAX_DEPTH) {
        return Err(Unsendable::Contents(schema.name()));
    }
    Ok(Dynamic::from_bytes(schema, var_to_bytes(&values).as_slice())?)
}

/// `bytes_to_var` loads no script, so a peer cannot have one run. `None` unless the bytes are what
/// [`encode`] could have written.
pub fn decode(value: &Dynamic) -> Option<VarArray> {
    let values = Some(bytes_to_var(&value.bytes().into())).filter(|it| is_plain(it, MAX_DEPTH))?;
    Some(values.try_to::<AnyArray>().ok()?.iter_shared().collect())
}

fn is_plain(value: &Variant, depth: u32) -> bool {
    let is_inner_plain = |inner: Variant| depth > 0 && is_plain(&inner, depth - 1);
    match value.get_type() {
        VariantType::OBJECT | VariantType::CALLABLE | VariantType::SIGNAL | VariantType::RID => {
            false
        }
        VariantType::ARRAY => value.to::<AnyArray>().iter_shared().all(is_inner_plain),
        VariantType::DICTIONARY => value
            .to::<AnyDictionary>()
            .iter_shared()
            .flat_map(<[Variant; 2]>::from)
            .all(is_inner_plain),
        _ => true,
    }
}
