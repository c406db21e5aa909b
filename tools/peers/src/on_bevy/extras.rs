//! What the `game` workload adds to characters: gear that only its owner sees, and rockets.

use bevy::prelude::*;
use bevy_replicon::prelude::{SingleComponent, VisibilityFilter};
use serde::{Deserialize, Serialize};

use crate::replication::state::{Gear, Rocket};

#[derive(Component, PartialEq, Serialize, Deserialize)]
pub struct Carried(pub Gear);

#[derive(Component, PartialEq, Serialize, Deserialize)]
pub struct Flying(pub Rocket);

/// A client's index, on its character and on its link. Both libraries filter by this trait.
#[derive(Component, PartialEq)]
#[component(immutable)]
pub struct Owner(pub usize);

impl VisibilityFilter for Owner {
    type ClientComponent = Self;
    type Scope = SingleComponent<Carried>;

    fn is_visible(&self, _link: Entity, of_link: Option<&Self>) -> bool {
        of_link == Some(self)
    }
}
