//! One replicated instance of a scene, on either end.

use std::collections::BTreeMap;

use godot::classes::PhysicsBody3D;
use godot::prelude::*;
use hindsight_net::dynamic::Dynamic;
use hindsight_net::{Call, EntityId};

use crate::declaration::{Declaration, Kind};
use crate::error::complain;
use crate::movement::is_alive;
use crate::nodes::{HindsightCall, HindsightCharacter};
use crate::payload;

#[derive(Clone)]
pub struct Replica {
    pub root: Gd<Node>,
    /// Its index among the declaration's.
    pub kind: usize,
}

#[derive(Default)]
pub struct Replicas(pub BTreeMap<EntityId, Replica>);

impl Replicas {
    pub fn get(&self, entity: EntityId) -> Option<&Replica> {
        self.0.get(&entity).filter(|replica| is_alive(&replica.root))
    }

    /// Each is looked at when its turn comes, because a script that ran for an earlier one may have
    /// freed it.
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &Replica)> {
        self.0.iter().filter(|(_, it)| is_alive(&it.root)).map(|(&entity, it)| (entity, it))
    }

    pub fn entity_of(&self, root: InstanceId) -> Option<EntityId> {
        self.iter().find(|(_, it)| it.root.instance_id() == root).map(|(entity, _)| entity)
    }

    pub fn character(&self, entity: Option<EntityId>) -> Option<Gd<HindsightCharacter>> {
        self.get(entity?)?.root.clone().try_cast().ok()
    }

    /// Adds a scene that has yet to enter the tree.
    pub fn add(&mut self, parent: &mut Gd<Node>, entity: EntityId, replica: Replica) {
        // A client meets other players in the past and the server in the present, so no step could
        // predict bumping into one.
        if let Ok(mut new) = replica.root.clone().try_cast::<HindsightCharacter>() {
            for mut other in self.0.keys().filter_map(|&other| self.character(Some(other))) {
                new.add_collision_exception_with(&other);
                other.add_collision_exception_with(&new);
            }
        }
        self.0.insert(entity, replica.clone());
        parent.add_child_ex(&replica.root).force_readable_name(true).done();
    }

    pub fn free(&mut self, entity: EntityId) {
        let Some(mut root) = self.0.remove(&entity).map(|it| it.root).filter(Gd::is_instance_valid)
        else {
            return;
        };
        if let Ok(body) = root.clone().try_cast::<PhysicsBody3D>() {
            for mut other in self.0.keys().filter_map(|&other| self.character(Some(other))) {
                other.remove_collision_exception_with(&body);
            }
        }
        root.queue_free();
    }

    /// Emits the signal of the call's node.
    pub fn deliver(&self, declaration: &Declaration, call: &Call) {
        let Some((replica, value)) = self.get(call.entity()).zip(call.of::<Dynamic>()) else {
            return;
        };
        let path = declaration.kinds[replica.kind]
            .calls
            .iter()
            .find(|(_, schema)| *schema == value.schema());
        let node = path.and_then(|(path, _)| replica.root.try_get_node_as::<HindsightCall>(path));
        if let Some((node, arguments)) = node.zip(payload::decode(value)) {
            node.signals().received().emit(&arguments);
        }
    }

    /// Hands each call that scripts have made to `send`.
    pub fn take_calls<E: std::fmt::Display>(
        &self,
        kinds: &[Kind],
        mut send: impl FnMut(EntityId, &Dynamic) -> Result<(), E>,
    ) {
        for (entity, replica) in self.iter() {
            for (path, schema) in &kinds[replica.kind].calls {
                let Some(mut node) = replica.root.try_get_node_as::<HindsightCall>(path) else {
                    continue;
                };
                for arguments in std::mem::take(&mut node.bind_mut().queued) {
                    complain(
                        payload::encode(*schema, &arguments)
                            .map(|call| complain(send(entity, &call))),
                    );
                }
            }
        }
    }
}
