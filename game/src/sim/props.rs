//! The vehicles and grenades as they are to be drawn, for recordings and the kill-cam.

use hindsight_engine::{Resources, World};

use super::{Player, Vehicles};
use crate::predicted::Owned;
use crate::prop::Prop;

/// In order of kind, owner of a grenade, and number.
pub fn props(world: &World, resources: &Resources) -> Vec<Prop> {
    let vehicles = resources.get::<Vehicles>();
    let mut props: Vec<_> = (vehicles.0.iter())
        .map(|it| Prop { placements: it.placements, ..Prop::vehicle(&it.state, it.predicted_by) })
        .collect();
    for (player, owned) in &mut world.query::<(&Player, &Owned)>() {
        props.extend(owned.grenades.iter().map(|grenade| Prop::grenade(grenade, Some(player.id))));
    }
    props.sort_unstable_by_key(Prop::key);
    props
}
