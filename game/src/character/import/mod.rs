//! Fits our skeleton, hitboxes and postures to a skinned glTF file.
//!
//! Only the head and the joints of the limbs need to be recognised. The trunk is divided by height
//! and all else is measured from where those joints are, so neither the file's hierarchy nor its
//! axes and units matter.
//!
//! [`import`] runs these steps in order:
//!
//! | Step | Modules |
//! |---|---|
//! | Read the optional mapping file, the nodes and the mesh | `mapping`, `tree`, `mesh` |
//! | Match the file's joints to our bones | `joints`, with `joint_names` and `joint_shape` |
//! | Find the up axis, the facing and the scale | `upright` |
//! | Bind the mesh to our bones, and fit a capsule to each | `skin_weights`, `fit` |
//! | Pick a clip for each motion, and bake it into postures | `clip_names`, `animation`, `bake` |
//! | Uncover the head, and get the crouch low enough | `proportions` |

mod animation;
mod bake;
mod clip_names;
mod fit;
mod joint_names;
mod joint_shape;
mod joints;
mod mapping;
mod mesh;
mod proportions;
mod skin_weights;
mod tree;
mod upright;
mod words;

use std::path::Path;

use self::clip_names::Role;
use self::mapping::Mapping;
use self::mesh::Mesh;
use self::tree::Tree;
use super::bone::NAMES;
use super::clips::Clips;
use super::error::RigError;
use super::skeleton::Skeleton;
use super::skin::Skin;
use super::solve::Solver;
use crate::gltf_file::{GltfError, GltfFile};

/// What is wrong with a file and what to do about it.
type ErrorMessage = String;

/// A report of what was imported from a file, so that an artist can check it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Fitting {
    /// Our name for a bone and the file's for its joint.
    pub joints: Vec<(&'static str, String)>,
    /// Each motion, and the clip that plays it or `None` where it is procedural.
    pub clips: Vec<(&'static str, Option<String>)>,
    /// What had to be guessed or left out.
    pub notes: Vec<String>,
}

pub(super) struct Imported {
    pub skeleton: Skeleton,
    pub clips: Clips,
    pub crouched_scale: f32,
    pub skin: Skin,
    pub fitting: Fitting,
}

pub(super) fn import(path: &Path) -> Result<Imported, RigError> {
    let in_model = |advice| RigError::File { path: path.to_owned(), advice };
    let file = GltfFile::read(path).map_err(unreadable).map_err(in_model)?;
    let document = &file.document;
    let mapping_path = path.with_extension("rig.toml");
    let in_mapping = |advice| RigError::File { path: mapping_path.clone(), advice };
    let mapping = Mapping::read(&mapping_path).map_err(in_mapping)?;

    let scene = file.scene(|node| node.mesh().is_some() && node.skin().is_some());
    let mut tree = Tree::read(document, &scene).map_err(in_model)?;
    let mesh = Mesh::read(&file, &mut tree).map_err(in_model)?;
    let mut fitting = Fitting::default();
    let given = mapping.joints(&tree).map_err(in_mapping)?;
    let mut joints =
        joints::find(&tree, given, &mapping_path, &mut fitting.notes).map_err(in_model)?;

    let misfit = |cause: &str| {
        let mapping = mapping_path.display();
        in_model(format!("{cause}; check that it is a biped, or name its joints in {mapping}"))
    };
    let space = upright::find(&tree, &mesh, &mut joints).map_err(misfit)?;
    let (mut skeleton, mut skin) = fit::fit(&tree, &mesh, &joints, &space);
    skeleton.check().map_err(misfit)?;
    let found = NAMES.into_iter().zip(joints.nodes());
    fitting.joints = found.filter_map(|(bone, node)| Some((bone, tree.label(node?)))).collect();

    let solver = Solver::new(skeleton.clone(), Clips::default());
    let mut clips = Clips::default();
    for role in Role::ALL {
        let given = mapping.clip(role, document).map_err(in_mapping)?;
        let mut played = None;
        if let Some(clip) = given.clone().unwrap_or_else(|| role.pick(document, &tree)) {
            let label = words::label(clip.name(), clip.index());
            let baked = animation::Animation::read(&file, &clip).and_then(|animation| {
                bake::bake((&tree, &joints, &space), &solver, role, &animation, &mut clips)
            });
            match baked.map_err(|cause| format!("clip {label:?} cannot be the {role}: {cause}")) {
                Ok(()) => played = Some(label),
                Err(advice) if given.is_some() => return Err(in_mapping(advice)),
                Err(note) => fitting.notes.push(note),
            }
        }
        if role == Role::Sprint && played.is_none() {
            let run = fitting.clips.iter().find(|(motion, _)| *motion == Role::Run.key());
            played = run.and_then(|(_, clip)| clip.clone());
        }
        fitting.clips.push((role.key(), played));
    }
    let unused = document.animations().len();
    if unused > 0 && clips == Clips::default() && !mapping.names_clips() {
        let mapping = mapping_path.display();
        fitting.notes.push(format!("none of its {unused} clips is used; choose some in {mapping}"));
    }
    proportions::uncover_head(&mut skeleton, &clips, &mut fitting.notes);
    skeleton.check().map_err(misfit)?;
    let crouched_scale = proportions::crouched_scale(&skeleton, &clips, &mut fitting.notes);
    skin.textures = file.textures.list;
    fitting.notes.extend(file.textures.warnings);
    Ok(Imported { skeleton, clips, crouched_scale, skin, fitting })
}

fn unreadable(error: GltfError) -> ErrorMessage {
    match error {
        GltfError::Invalid(_) => {
            format!("{error}; export the character again as glTF 2.0 (.gltf or .glb)")
        }
        _ => error.to_string(),
    }
}

fn within_limit(count: usize, limit: usize, things: &str) -> Result<(), ErrorMessage> {
    if count <= limit {
        Ok(())
    } else {
        Err(format!("it has more than the limit of {limit} {things}; export it with fewer"))
    }
}
