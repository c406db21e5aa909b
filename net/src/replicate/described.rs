//! Rows for types that are described at run time.

use std::sync::Arc;

use super::limits::MAX_ENTITY_BYTES;
use super::quantised::{self, Field};
use super::row::Codec;
use super::rules::{MAX_RPC_RULES, MAX_STATE_RULES, Rpc, Rule, Rules};
use super::value::Value;
use crate::schema::{Dynamic, Schema, SchemaError, expecting};
use crate::wire::codec::{self, Unsendable};
use crate::wire::shape::shape_of;

type Push<'a> = &'a mut dyn FnMut(&[i32]);

/// What the [`Quantised`](crate::Quantised) trait says of a Rust type.
pub(crate) struct Quantiser {
    pub fields: Arc<[Field]>,
    pub scale_hash: u64,
    /// Hands on the numbers in order, and returns whether every float was finite.
    pub to_fields: fn(&Dynamic, Push) -> bool,
    pub from_fields: fn(Schema, &[i32]) -> Dynamic,
}

impl Rules {
    pub(crate) fn add_described_state(
        &mut self,
        schema: Schema,
        mut rule: Rule<Dynamic>,
        quantiser: Option<Quantiser>,
    ) -> Result<(), SchemaError> {
        let name = schema.name();
        if self.states.iter().any(|row| row.stable_name.unwrap_or(row.name) == name) {
            return Err(SchemaError::HasRule(name));
        }
        if self.states.len() == MAX_STATE_RULES {
            return Err(SchemaError::over_limit(name, "64 types can be replicated"));
        }
        rule.codec.decode = Arc::new(move |_, value| {
            expecting(Some(schema), || codec::decode(value.bytes()?).ok())
        });
        if let Some(quantiser) = quantiser {
            quantise(&mut rule, schema, quantiser);
        }
        let zeros = (rule.codec.encode)(&Dynamic::new(schema));
        let mut row = expecting(Some(schema), || rule.into_row());
        row.schema = Some(schema);
        row.name = name;
        row.stable_name.get_or_insert(name);
        if row.keeps_samples() && zeros.is_ok_and(|it| row.worst_bytes(&it) > MAX_ENTITY_BYTES) {
            let limit = "an interpolated type takes 979 bytes, and a quantised one 108 numbers";
            return Err(SchemaError::over_limit(name, limit));
        }
        self.states.push(row);
        Ok(())
    }

    pub(crate) fn add_described_rpc(
        &mut self,
        schema: Schema,
        rpc: Rpc<Dynamic>,
    ) -> Result<(), SchemaError> {
        let name = schema.name();
        if self.rpcs.iter().any(|row| row.stable_name.unwrap_or(row.name) == name) {
            return Err(SchemaError::HasRule(name));
        }
        if self.rpcs.len() == MAX_RPC_RULES {
            return Err(SchemaError::over_limit(name, "255 RPCs can be declared"));
        }
        let mut row = rpc.row;
        let decode = row.decode;
        row.decode = Arc::new(move |value| expecting(Some(schema), || decode(value)));
        row.shape = expecting(Some(schema), shape_of::<Dynamic>);
        row.schema = Some(schema);
        row.name = name;
        row.stable_name.get_or_insert(name);
        self.rpcs.push(row);
        Ok(())
    }
}

fn quantise(rule: &mut Rule<Dynamic>, schema: Schema, quantiser: Quantiser) {
    let Quantiser { fields, scale_hash, to_fields, from_fields } = quantiser;
    rule.fields = Some(fields.clone());
    rule.scale_hash = scale_hash;
    rule.write_delta = Some(quantised::write_described_delta);
    rule.codec = Codec {
        encode: Arc::new(move |value| {
            let mut numbers = Value::zeroed_fields(0);
            if !to_fields(value, &mut |more| numbers.extend_from_slice(more)) {
                return Err(Unsendable::NotFinite);
            }
            quantised::drop_unused_bits(&fields, &mut numbers);
            Ok(Value::Fields(numbers))
        }),
        decode: Arc::new(move |_, value| Some(from_fields(schema, value.fields()?))),
    };
}
