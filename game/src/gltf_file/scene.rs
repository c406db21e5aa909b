//! Which nodes a file shows, and where.

use gltf::Node;
use gltf::scene::Transform;
use nalgebra::{Matrix4, Vector4};

use super::{GltfError, GltfFile, require};

pub(crate) struct SceneNode<'a> {
    pub node: Node<'a>,
    /// False if it or an ancestor is hidden.
    pub visible: bool,
}

impl GltfFile {
    /// The nodes of one scene, depth first. It is the default scene if that has a `wanted` node,
    /// and otherwise the first scene that has. In a file with no scenes, it is all the nodes.
    pub fn scene(&self, wanted: impl Fn(&Node) -> bool) -> Vec<SceneNode<'_>> {
        let document = &self.document;
        let everything = self.descend(self.roots());
        if document.scenes().len() == 0 {
            return everything;
        }
        // Scenes can share nodes, so look at each node once rather than walk each scene.
        let mut holds_wanted = vec![false; everything.len()];
        for SceneNode { node, visible } in everything.iter().rev() {
            holds_wanted[node.index()] = (*visible && wanted(node))
                || node.children().any(|child| holds_wanted[child.index()]);
        }
        let mut scenes = document.default_scene().into_iter().chain(document.scenes());
        let scene = scenes.find(|scene| scene.nodes().any(|root| holds_wanted[root.index()]));
        self.descend(scene.iter().flat_map(gltf::Scene::nodes).collect())
    }

    /// Each node's transform in scene space, by its index.
    pub fn world_transforms(&self) -> Vec<Matrix4<f64>> {
        // An entry holds its parent's transform until its own node is reached.
        let mut worlds = vec![Matrix4::identity(); self.document.nodes().len()];
        for SceneNode { node, .. } in self.descend(self.roots()) {
            let world = worlds[node.index()] * Matrix4::from(node.transform().matrix()).cast();
            worlds[node.index()] = world;
            node.children().for_each(|child| worlds[child.index()] = world);
        }
        worlds
    }

    /// The transform of each copy of a node's mesh, relative to the node. `None` if the node is not
    /// instanced.
    pub fn instances(
        &self,
        node: &Node,
    ) -> Result<Option<impl Iterator<Item = Matrix4<f32>> + use<'_>>, GltfError> {
        let attributes = &self.extensions[node.index()].instancing.attributes;
        let Some(&any) = attributes.values().next().filter(|_| node.mesh().is_some()) else {
            return Ok(None);
        };
        let count = self.count(any)?;
        for &accessor in attributes.values() {
            let uneven = || format!("the instances of node {} differ in count", node.index());
            require(self.count(accessor)? == count, uneven)?;
        }
        let index = |name: &str| attributes.get(name).copied();
        let translations = index("TRANSLATION").map(|at| self.elements(at)).transpose()?;
        let rotations = index("ROTATION").map(|at| self.elements(at)).transpose()?;
        let scales = index("SCALE").map(|at| self.elements(at)).transpose()?;
        Ok(Some((0..count).map(move |at| {
            let translation = translations.as_ref().and_then(|all| all.get(at)).unwrap_or([0.0; 3]);
            let scale = scales.as_ref().and_then(|all| all.get(at)).unwrap_or([1.0; 3]);
            // A quantised rotation is not quite of unit length.
            let rotation = rotations.as_ref().and_then(|all| all.get(at));
            let rotation = rotation.and_then(|parts| Vector4::from(parts).try_normalize(0.0));
            let rotation = rotation.unwrap_or_else(Vector4::w).into();
            Transform::Decomposed { translation, rotation, scale }.matrix().into()
        })))
    }

    fn roots(&self) -> Vec<Node<'_>> {
        let mut is_child = vec![false; self.document.nodes().len()];
        for child in self.document.nodes().flat_map(|node| node.children()) {
            is_child[child.index()] = true;
        }
        self.document.nodes().filter(|node| !is_child[node.index()]).collect()
    }

    fn descend<'a>(&self, roots: Vec<Node<'a>>) -> Vec<SceneNode<'a>> {
        let mut seen = vec![false; self.document.nodes().len()];
        let mut found = Vec::new();
        let mut open: Vec<_> = roots.into_iter().rev().map(|root| (root, true)).collect();
        while let Some((node, parent_visible)) = open.pop() {
            // Some exporters list a child among a scene's roots as well.
            if std::mem::replace(&mut seen[node.index()], true) {
                continue;
            }
            let is_hidden = self.extensions[node.index()].visibility.visible == Some(false);
            let visible = parent_visible && !is_hidden;
            let first_child = open.len();
            open.extend(node.children().map(|child| (child, visible)));
            open[first_child..].reverse();
            found.push(SceneNode { node, visible });
        }
        found
    }
}
