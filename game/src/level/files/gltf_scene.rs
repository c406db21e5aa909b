//! One scene of a glTF or GLB file, with every node's transform applied.

use std::path::Path;

use gltf::Node;
use nalgebra::Matrix4;

use super::draft::{Draft, Object, colour};
use crate::gltf_file::{Geometry, GltfError, GltfFile, SceneNode};
use crate::level::collision::{Point, narrow, widen};
use crate::level::{LevelFault, Surface};
use crate::math::Vec3;

pub(super) fn read(path: &Path, draft: &mut Draft) -> Result<(), LevelFault> {
    let file = GltfFile::read(path)?;
    let worlds = file.world_transforms();
    let mut nodes = file.scene(|node| node.mesh().is_some()).into_iter().peekable();
    while let Some(named) = nodes.next() {
        let name = named.node.name().unwrap_or("");
        let named_world = worlds[named.node.index()];
        let child = nodes.next_if(|next| holds_mesh_of(&named.node, &next.node));
        let SceneNode { node, visible } = child.unwrap_or(named);

        let mut add = |world: Matrix4<f64>, facing: Matrix4<f64>| {
            let surfaces = surfaces(&file, &node, &world, &worlds, draft)?;
            let is_leaf = node.children().len() == 0;
            draft.add(Object {
                name,
                surfaces,
                origin: is_leaf.then(|| narrow(world.column(3).xyz())),
                // A marker faces along its own -Z, as a glTF camera does.
                yaw: libm::atan2(facing.m13, facing.m33) as f32,
                visible,
            });
            Ok::<(), LevelFault>(())
        };
        let world = worlds[node.index()];
        match file.instances(&node)? {
            Some(instances) => instances
                .map(|instance| world * instance.cast())
                .try_for_each(|world| add(world, world))?,
            None => add(world, named_world)?,
        }
    }
    draft.source.textures = file.textures.list;
    draft.warnings = file.textures.warnings;
    Ok(())
}

/// Tools that quantise a mesh move it into a nameless child, whose transform scales it back. The
/// name that makes it a marker or a door stays with the parent.
fn holds_mesh_of(parent: &Node, node: &Node) -> bool {
    parent.mesh().is_none()
        && parent.children().map(|child| child.index()).eq([node.index()])
        && node.mesh().is_some()
        && node.name().is_none_or(str::is_empty)
}

/// One copy of a node's mesh. `worlds` has every node's transform, for the joints of a skin.
fn surfaces(
    file: &GltfFile,
    node: &Node,
    world: &Matrix4<f64>,
    worlds: &[Matrix4<f64>],
    draft: &mut Draft,
) -> Result<Vec<Surface>, LevelFault> {
    let Some(mesh) = node.mesh() else { return Ok(Vec::new()) };
    // What has no triangles still counts towards their limit, so that a file cannot repeat it
    // without bound.
    draft.reserve(usize::from(mesh.primitives().len() == 0))?;
    let mut surfaces = Vec::new();
    for primitive in mesh.primitives() {
        let geometry = file.geometry(node, &primitive)?;
        draft.reserve(geometry.triangle_count().max(1))?;
        let transform = |vertex| match geometry.is_skinned() {
            true => skin_transform(&geometry, vertex, worlds),
            false => Ok(*world),
        };
        let mapped = file.mapped(&primitive);
        let mut triangles = Vec::new();
        let mut uvs = Vec::new();
        for vertices in geometry.triangles() {
            let [a, b, c] = vertices?;
            let is_mirrored = transform(a)?.fixed_view::<3, 3>(0, 0).determinant() < 0.0;
            let (b, c) = if is_mirrored { (c, b) } else { (b, c) };
            let place = |vertex| transform(vertex).map(|it| apply(&it, geometry.position(vertex)));
            triangles.push([place(a)?, place(b)?, place(c)?]);
            uvs.extend(mapped.as_ref().map(|mapped| [a, b, c].map(|vertex| mapped.uv(vertex))));
        }
        let material = primitive.material();
        let [red, green, blue, _] = material.pbr_metallic_roughness().base_color_factor();
        let colour = colour(material.index().map(|_| [red, green, blue]));
        surfaces.push(Surface { triangles, colour, texture: mapped.map(|it| (it.texture, uvs)) });
    }
    Ok(surfaces)
}

/// A skinned vertex follows its joints, in the pose that they were saved in, and not its node.
fn skin_transform(
    geometry: &Geometry,
    vertex: usize,
    worlds: &[Matrix4<f64>],
) -> Result<Matrix4<f64>, GltfError> {
    let influences = geometry.influences(vertex)?;
    let parts = influences.iter().map(|joint| {
        worlds[joint.node] * geometry.inverse_bind(joint).cast() * f64::from(joint.weight)
    });
    Ok(parts.sum())
}

fn apply(transform: &Matrix4<f64>, position: Vec3) -> Vec3 {
    let origin: Point = transform.column(3).xyz();
    narrow(transform.fixed_view::<3, 3>(0, 0) * widen(position) + origin)
}
