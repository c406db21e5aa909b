//! The classes that GDScript sees. Their comments are the editor's help.

mod call;
mod character;
mod client;
mod hitbox;
mod properties;
mod server;
mod ticking;
mod verdict;

pub use call::{HindsightCall, Route};
pub use character::{Act, HindsightCharacter};
pub use hitbox::HindsightHitbox;
pub use properties::{Audience, HindsightProperties};
pub use verdict::HindsightVerdict;
