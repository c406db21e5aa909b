//! The default scene of a glTF or GLB file, with every node's transform applied.

use std::path::Path;

use gltf::mesh::Mode;
use nalgebra::Matrix4;

use super::draft::{Draft, Object, colour};
use crate::gltf_file::{self, GltfError};
use crate::level::collision::{Point, narrow, widen};
use crate::level::{LevelFault, Surface};
use crate::math::Vec3;

pub(super) fn read(path: &Path, draft: &mut Draft) -> Result<(), LevelFault> {
    let (document, buffers) = gltf_file::read(path).map_err(LevelFault::Gltf)?;
    let mut seen = vec![false; document.nodes().len()];
    let mut open: Vec<_> = roots(&document).into_iter().map(|n| (n, Matrix4::identity())).collect();
    open.reverse();
    while let Some((node, parent)) = open.pop() {
        if std::mem::replace(&mut seen[node.index()], true) {
            continue;
        }
        let world = parent * Matrix4::from(node.transform().matrix()).cast::<f64>();
        let mut surfaces = Vec::new();
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let material = primitive.material();
            let [red, green, blue, _] = material.pbr_metallic_roughness().base_color_factor();
            surfaces.push(Surface {
                triangles: triangles(&primitive, &buffers, &world, draft)?,
                colour: colour(material.index().map(|_| [red, green, blue])),
            });
        }
        let is_leaf = node.children().len() == 0;
        draft.add(Object {
            name: node.name().unwrap_or(""),
            surfaces,
            origin: is_leaf.then(|| narrow(world.column(3).xyz())),
            // A marker faces along its own -Z, as a glTF camera does.
            yaw: libm::atan2(world.m13, world.m33) as f32,
        });
        let first_child = open.len();
        open.extend(node.children().map(|child| (child, world)));
        open[first_child..].reverse();
    }
    Ok(())
}

fn roots(document: &gltf::Document) -> Vec<gltf::Node<'_>> {
    if let Some(scene) = document.default_scene().or_else(|| document.scenes().next()) {
        return scene.nodes().collect();
    }
    let mut is_child = vec![false; document.nodes().len()];
    for child in document.nodes().flat_map(|node| node.children()) {
        is_child[child.index()] = true;
    }
    document.nodes().filter(|node| !is_child[node.index()]).collect()
}

fn triangles(
    primitive: &gltf::Primitive,
    buffers: &[Vec<u8>],
    world: &Matrix4<f64>,
    draft: &mut Draft,
) -> Result<Vec<[Vec3; 3]>, LevelFault> {
    let broken = |cause: &str| LevelFault::Gltf(GltfError::Invalid(cause.into()));
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(Vec::as_slice));
    let vertices = primitive.get(&gltf::Semantic::Positions).map_or(0, |found| found.count());
    let corners = primitive.indices().map_or(vertices, |indices| indices.count());
    let (count, corners_of): (usize, fn(usize) -> [usize; 3]) = match primitive.mode() {
        Mode::Triangles => (corners / 3, |n| [3 * n, 3 * n + 1, 3 * n + 2]),
        Mode::TriangleStrip => (corners.saturating_sub(2), |n| [n, n + 1 + n % 2, n + 2 - n % 2]),
        Mode::TriangleFan => (corners.saturating_sub(2), |n| [0, n + 1, n + 2]),
        // Points and lines are skipped, but count towards the triangle limit, so that a file cannot
        // repeat them without bound.
        _ => return draft.reserve(1).map(|()| Vec::new()),
    };
    // Unused vertices cost time too, though far less than triangles do.
    draft.reserve(count.max(vertices / 1000).max(1))?;
    let positions: Vec<[f32; 3]> =
        reader.read_positions().ok_or_else(|| broken("a mesh has no positions"))?.collect();
    let indices: Vec<u32> = match reader.read_indices() {
        Some(indices) => indices.into_u32().collect(),
        None => (0..vertices as u32).collect(),
    };
    let linear = world.fixed_view::<3, 3>(0, 0).into_owned();
    let origin: Point = world.column(3).xyz();
    let mirrored = linear.determinant() < 0.0;
    let place = |corner: usize| {
        let local = indices.get(corner).and_then(|&index| positions.get(index as usize));
        let local = local.ok_or_else(|| broken("a mesh names a vertex that it does not have"))?;
        Ok::<_, LevelFault>(narrow(linear * widen((*local).into()) + origin))
    };
    let triangle = |[a, b, c]: [usize; 3]| {
        let (b, c) = if mirrored { (c, b) } else { (b, c) };
        Ok([place(a)?, place(b)?, place(c)?])
    };
    (0..count).map(corners_of).map(triangle).collect()
}
