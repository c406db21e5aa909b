//! The levels that need no file.

mod arena;
mod field;
mod shapes;

pub(super) use arena::arena;
pub(super) use field::{field, flat};
