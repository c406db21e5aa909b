//! Poses a target as a shooter drew it, and reads its hitboxes.

use std::cell::RefCell;

use godot::classes::{
    BoneAttachment3D, BoxShape3D, CapsuleShape3D, CollisionObject3D, PhysicsRayQueryParameters3D,
    Shape3D, SphereShape3D,
};
use godot::prelude::*;
use hindsight_net::Moment;
use hindsight_net::dynamic::{Dynamic, Schema};
use hindsight_net::shots::{Hitbox, Scene, Shape, Target, Trace};

use crate::declaration::{Declaration, Form};
use crate::movement::{is_alive, rotation_of};
use crate::nodes::HindsightHitbox;
use crate::replica::Replicas;

pub fn find(root: &Gd<Node>) -> Vec<Gd<HindsightHitbox>> {
    descendants(root, "HindsightHitbox")
}

pub fn descendants<T: Inherits<Node>>(root: &Gd<Node>, class: &str) -> Vec<Gd<T>> {
    let found = root.find_children_ex("*").type_(class).owned(false).done();
    found.iter_shared().filter_map(|node| node.try_cast().ok()).collect()
}

/// The server's nodes, as the judge asks them. Make one for each shot.
pub struct NodeScene<'a> {
    server: &'a Gd<Node>,
    declaration: &'a Declaration,
    replicas: &'a Replicas,
    schemas: Vec<Schema>,
    level_mask: u32,
    /// A label is an index into these.
    names: RefCell<Vec<String>>,
}

impl<'a> NodeScene<'a> {
    pub fn new(
        server: &'a Gd<Node>,
        declaration: &'a Declaration,
        replicas: &'a Replicas,
        level_mask: u32,
    ) -> Self {
        let kinds = declaration.kinds.iter();
        let schemas = kinds.filter_map(|kind| Some(kind.groups[kind.target?.0].schema)).collect();
        NodeScene { server, declaration, replicas, schemas, level_mask, names: RefCell::default() }
    }

    fn label(&self, name: String) -> usize {
        let mut names = self.names.borrow_mut();
        names.iter().position(|known| *known == name).unwrap_or_else(|| {
            names.push(name);
            names.len() - 1
        })
    }

    /// A target's own body is in the present, so it must not stop a shot at its past.
    fn bodies_of_targets(&self) -> Array<Rid> {
        let targets = self
            .replicas
            .iter()
            .filter(|(_, it)| it.kind == 0 || self.declaration.kinds[it.kind].target.is_some());
        let bodies = targets.flat_map(|(_, it)| {
            let root = it.root.clone().try_cast::<CollisionObject3D>();
            descendants(&it.root, "CollisionObject3D").into_iter().chain(root)
        });
        bodies.map(|body| body.get_rid()).collect()
    }
}

impl Scene for NodeScene<'_> {
    type Sample = Target<Dynamic>;
    type Label = usize;

    fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    fn bounds(&self, target: &Target<Dynamic>) -> Shape {
        let reach = self.declaration.kinds.iter().find_map(|kind| {
            let (group, reach) = kind.target?;
            (kind.groups[group].schema == target.sample.schema()).then_some(reach)
        });
        Shape::Sphere {
            centre: target.sample.get("position").unwrap_or_default(),
            radius: reach.unwrap_or(0.0),
        }
    }

    fn pose(&self, target: &Target<Dynamic>, hitboxes: &mut Vec<Hitbox<usize>>) {
        let Some(replica) = self.replicas.get(target.entity) else { return };
        let kind = &self.declaration.kinds[replica.kind];
        let Some(Form::Interpolated(fields)) =
            kind.target.map(|(group, _)| &kind.groups[group].form)
        else {
            return;
        };
        let root = &replica.root;
        let body = root.clone().try_cast::<Node3D>().ok().map(|body| (body.get_transform(), body));
        let present: Vec<_> =
            fields.properties().map(|property| (property, property.get(root))).collect();

        fields.apply(root, &target.sample);
        if !is_alive(root) {
            return;
        }
        for hitbox in find(root) {
            let shape = hitbox.bind().shape.clone();
            let shape =
                shape.and_then(|shape| in_world(shape, transform_now(hitbox.clone().upcast())));
            hitboxes.extend(
                shape.map(|shape| Hitbox {
                    label: self.label(hitbox.get_name().to_string()),
                    shape,
                }),
            );
        }
        present.iter().for_each(|(property, value)| property.set(root, value));
        // To the bit, or the server would take the difference for a script's doing.
        body.into_iter()
            .filter(|(_, body)| is_alive(body))
            .for_each(|(transform, mut body)| body.set_transform(transform));
    }

    fn level(&self, trace: &Trace, _: Moment) -> Option<f32> {
        let [from, to] = [trace.origin, trace.at(trace.range)].map(Vector3::from_array);
        let mut space = self.server.get_viewport()?.find_world_3d()?.get_direct_space_state()?;
        let mut ray = PhysicsRayQueryParameters3D::create(from, to)?;
        ray.set_collision_mask(self.level_mask);
        ray.set_exclude(&self.bodies_of_targets());
        Some(from.distance_to(space.intersect_ray(&ray).get("position")?.try_to().ok()?))
    }

    fn bone_name(&self, label: usize) -> String {
        self.names.borrow().get(label).cloned().unwrap_or_default()
    }

    fn target_name(&self, target: &Target<Dynamic>) -> Option<String> {
        let replica = self.replicas.get(target.entity).filter(|it| it.kind != 0)?;
        Some(replica.root.get_name().to_string())
    }
}

/// A `BoneAttachment3D` follows its bone only once a frame, so this asks the skeleton itself.
fn transform_now(node: Gd<Node3D>) -> Transform3D {
    if let Ok(attachment) = node.clone().try_cast::<BoneAttachment3D>()
        && let Some(skeleton) = attachment.get_skeleton()
    {
        let pose = skeleton.get_bone_global_pose(skeleton.find_bone(&attachment.get_bone_name()));
        return transform_now(skeleton.upcast()) * pose;
    }
    node.get_parent_node_3d().map_or(Transform3D::IDENTITY, transform_now) * node.get_transform()
}

fn in_world(shape: Gd<Shape3D>, transform: Transform3D) -> Option<Shape> {
    let scale = transform.basis.get_scale().abs();
    // A sphere stays a sphere under an uneven scale, and holds what it would have become.
    let growth = scale.x.max(scale.y).max(scale.z);
    let centre = transform.origin.to_array();
    match_class! { shape,
        sphere @ SphereShape3D => Some(Shape::Sphere { centre, radius: sphere.get_radius() * growth }),
        capsule @ CapsuleShape3D => {
            let half = capsule.get_height() / 2.0 - capsule.get_radius();
            let [a, b] = [-half, half].map(|y| (transform * Vector3::new(0.0, y, 0.0)).to_array());
            Some(Shape::Capsule { a, b, radius: capsule.get_radius() * growth })
        },
        cuboid @ BoxShape3D => {
            let half_extents = (cuboid.get_size() * scale / 2.0).to_array();
            Some(Shape::Box { centre, half_extents, rotation: rotation_of(transform.basis) })
        },
        other => {
            godot_error!("Hindsight: a hitbox cannot be a {}", other.get_class());
            None
        },
    }
}
