//! The order in which a struct's fields are sent.

use quote::ToTokens;
use syn::{Error, Result};

use crate::model::{Field, find};
use crate::options::TypeOptions;

/// The indices of the fields that are not packed: as declared or as `order` lists them, except that
/// a rate is brought ahead of what it moves. The receiver needs the rate to predict the other.
pub fn wire_order(fields: &[Field], options: &TypeOptions) -> Result<Vec<usize>> {
    let mut order = Vec::new();
    for index in listed(fields, options)? {
        let mut chain = vec![index];
        let mut moved = &fields[index];
        while let Some(rate) = moved.rate {
            if chain.contains(&rate) {
                let message = "a field cannot be moved by itself, or by a field that it moves";
                return Err(Error::new_spanned(&moved.options.moved_by, message));
            }
            chain.push(rate);
            moved = &fields[rate];
        }
        chain.retain(|index| !order.contains(index));
        order.extend(chain.into_iter().rev());
    }
    Ok(order)
}

fn listed(fields: &[Field], options: &TypeOptions) -> Result<Vec<usize>> {
    let mut unpacked = (0..fields.len()).filter(|&index| fields[index].options.packed.is_none());
    let Some((span, names)) = &options.order else { return Ok(unpacked.collect()) };
    let mut listed = Vec::new();
    for name in names {
        let index = find(fields, name)?;
        if listed.contains(&index) {
            return Err(Error::new_spanned(name, "this field is listed twice"));
        }
        if fields[index].options.packed.is_some() {
            return Err(Error::new_spanned(name, "packed fields are sent last, so leave this out"));
        }
        listed.push(index);
    }
    if let Some(missing) = unpacked.find(|index| !listed.contains(index)) {
        let name = fields[missing].member.to_token_stream();
        return Err(Error::new(*span, format!("`order` must also list `{name}`")));
    }
    Ok(listed)
}
