//! What can be picked up.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ItemKind {
    HealthPack,
    Ammo,
    Launcher,
}
