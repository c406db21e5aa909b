//! The built-in levels. `arena` and `field` each build a level's source from the blocks, ramps and
//! stairs in `shapes`.

mod arena;
mod field;
mod shapes;

pub(super) use arena::arena;
pub(super) use field::{field, flat};
