//! How the game names a player.

use serde::{Deserialize, Serialize};

/// Names a player for as long as the server runs.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct PlayerId(pub u32);
