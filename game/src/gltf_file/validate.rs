//! Checks that a document's indices all name something, and that its nodes form a forest.

use gltf::Document;
use gltf::json::validation::{Error, Validate};
use gltf::json::{Path, Root};

use super::{GltfError, invalid, require};

pub(super) fn document(root: Root) -> Result<Document, GltfError> {
    // The crate's validation panics on the first of these, and misses the second.
    for primitive in root.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        for index in primitive.attributes.values() {
            require(index.value() < root.accessors.len(), || format!("no accessor {index}"))?;
        }
    }
    for channel in root.animations.iter().flat_map(|animation| &animation.channels) {
        let node = channel.target.node;
        require(node.value() < root.nodes.len(), || format!("an animation moves no node {node}"))?;
    }
    // Accessors are left out, because the crate refuses some that are valid.
    check(&root, "animations", &root.animations)?;
    check(&root, "bufferViews", &root.buffer_views)?;
    check(&root, "buffers", &root.buffers)?;
    check(&root, "meshes", &root.meshes)?;
    check(&root, "nodes", &root.nodes)?;
    check(&root, "scene", &root.scene)?;
    check(&root, "scenes", &root.scenes)?;
    check(&root, "skins", &root.skins)?;
    let document = Document::from_json_without_validation(root);
    check_forest(&document)?;
    Ok(document)
}

/// Runs the crate's validation on one property of the root, and returns its first error.
fn check(root: &Root, name: &str, property: &impl Validate) -> Result<(), GltfError> {
    let mut first = None;
    let mut report = |path: &dyn Fn() -> Path, error: Error| {
        first.get_or_insert_with(|| invalid(format!("{}: {error}", path())));
    };
    property.validate(root, || Path::new().field(name), &mut report);
    first.map_or(Ok(()), Err)
}

/// No node has two parents or is its own ancestor.
fn check_forest(document: &Document) -> Result<(), GltfError> {
    let mut has_parent = vec![false; document.nodes().len()];
    for child in document.nodes().flat_map(|node| node.children()) {
        let index = child.index();
        require(!has_parent[index], || format!("node {index} has two parents"))?;
        has_parent[index] = true;
    }
    let mut open: Vec<_> = document.nodes().filter(|node| !has_parent[node.index()]).collect();
    let mut reached = 0;
    while let Some(node) = open.pop() {
        reached += 1;
        open.extend(node.children());
    }
    require(reached == has_parent.len(), || "its nodes form a cycle".into())
}
