//! Maps the file's many joints onto our few bones, and computes the mesh's skin weights for those
//! bones.

use super::joints::Joints;
use super::mesh::{Mesh, Point};
use super::tree::Tree;
use super::upright::BodySpace;
use crate::character::bone::{ARMS, BELLY, CHEST, COUNT, HEAD, LEGS, NECK, PELVIS};
use crate::character::skin::{Skin, Vertex};
use crate::math::{Bounded, Capsule, Vec3};

/// Where the pelvis meets the belly, and the belly meets the chest, as shares of the distance from
/// hips to neck.
pub(super) const TRUNK_CUTS: [f32; 2] = [0.22, 0.56];

/// Binds the mesh to our bones, whose joint positions are in `rest`. The skin's vertices are the
/// mesh's points, in the same order.
pub(super) fn bind(
    tree: &Tree,
    mesh: &Mesh,
    joints: &Joints,
    space: &BodySpace,
    rest: &[Vec3; COUNT],
) -> Skin {
    let owners = owners(tree, joints, space, rest);
    let vertex = |point: &Point| {
        let position = space.point(point.position);
        let mut shares = [0.0; COUNT];
        for &(node, weight) in &point.weights {
            if owners[node] > CHEST {
                shares[owners[node]] += weight;
            } else {
                let above =
                    |bone: usize| (0.5 + (position.y - rest[bone].y) / 0.14).clamp(0.0, 1.0);
                shares[PELVIS] += weight * (1.0 - above(BELLY));
                shares[BELLY] += weight * (above(BELLY) - above(CHEST)).at_least(0.0);
                shares[CHEST] += weight * above(CHEST);
            }
        }
        Vertex { position, normal: space.turn * point.normal, weights: heaviest(shares) }
    };
    // The hands will hold our gun, so drop any props that the file attached to them.
    let held = |corners: &&[u32; 3]| {
        let point = &mesh.points[corners[0] as usize];
        // Keep the props of a hand that has no skin, because they are the hand itself.
        let in_hand = |hand: usize| {
            owners[point.weights[0].0] == hand && tree.nodes[joints.node(hand)].skinned
        };
        point.skin.is_none() && ARMS.iter().any(|arm| in_hand(arm + 2))
    };
    Skin {
        vertices: mesh.points.iter().map(vertex).collect(),
        colours: mesh.points.iter().map(|point| point.colour).collect(),
        uvs: mesh.points.iter().map(|point| point.texture).collect(),
        textures: Vec::new(),
        indices: mesh
            .triangles
            .iter()
            .filter(|corners| !held(corners))
            .flatten()
            .copied()
            .collect(),
    }
}

/// The bone that each node moves with. The three trunk bones are not distinguished here, because
/// `bind` splits the trunk by height.
fn owners(tree: &Tree, joints: &Joints, space: &BodySpace, rest: &[Vec3; COUNT]) -> Vec<usize> {
    let nodes = joints.nodes();
    let mut leads_to_bone = vec![false; tree.nodes.len()];
    for node in nodes.into_iter().flatten().flat_map(|node| tree.self_and_ancestors(node)) {
        leads_to_bone[node] = true;
    }
    let is_end =
        |bone: usize| bone == HEAD || ARMS.iter().chain(&LEGS).any(|limb| bone == limb + 2);
    let volumes = volumes(rest);

    // First let each node inherit its parent's bone, which is right for fingers, toes, faces,
    // spines and collar bones.
    let mut owners = vec![PELVIS; tree.nodes.len()];
    for &node in &tree.order {
        let inherited = tree.nodes[node].parent.map_or(PELVIS, |parent| owners[parent]);
        // In a 3ds Max Biped the collar bones are children of the neck, but must not count as neck.
        let leaves_neck = inherited == NECK
            && leads_to_bone[node]
            && !tree.self_and_ancestors(joints.node(HEAD)).any(|above| above == node);
        let own = nodes.iter().position(|&mapped| mapped == Some(node));
        owners[node] = own.unwrap_or(if leaves_neck { PELVIS } else { inherited });
    }
    // A twist or helper joint can have any parent, so give it to the bone nearest to its skin.
    for (node, owner) in owners.iter_mut().enumerate() {
        if !leads_to_bone[node] && !is_end(*owner) {
            let centre = space.point(tree.nodes[node].skin_centre);
            let distance = |bone: &usize| volumes[*bone].distance_to(centre);
            let limb = ARMS.into_iter().chain(LEGS).find(|&limb| (limb..limb + 3).contains(owner));
            let choices = limb.map_or(0..COUNT, |limb| limb..limb + 3);
            *owner = choices.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(*owner);
        }
    }
    owners
}

/// Roughly where each bone's skin is, from the joints alone.
fn volumes(rest: &[Vec3; COUNT]) -> [Capsule; COUNT] {
    std::array::from_fn(|bone| {
        let from = rest[bone];
        let (a, b, radius) = match bone {
            PELVIS | BELLY | CHEST => (from, from.lerp(&rest[bone + 1], 0.7), 0.13),
            NECK => (from, rest[HEAD], 0.03),
            HEAD => (from + Vec3::y() * 0.08, from + Vec3::y() * 0.12, 0.1),
            _ if ARMS.contains(&(bone - 2)) => (from, from.lerp(&rest[bone - 1], -0.6), 0.05),
            _ if LEGS.contains(&(bone - 2)) => (from, from - Vec3::new(0.0, 0.06, 0.16), 0.05),
            _ => (from.lerp(&rest[bone + 1], 0.15), rest[bone + 1], 0.05),
        };
        Capsule { a, b, radius }
    })
}

fn heaviest(shares: [f32; COUNT]) -> [(u8, f32); 4] {
    let mut ranked: [(u8, f32); COUNT] = std::array::from_fn(|bone| (bone as u8, shares[bone]));
    ranked.sort_by(|one, other| other.1.total_cmp(&one.1));
    let total: f32 = ranked[..4].iter().map(|(_, share)| share).sum();
    std::array::from_fn(|place| (ranked[place].0, ranked[place].1 / total))
}
