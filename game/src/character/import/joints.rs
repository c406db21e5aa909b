//! Decides which of the file's nodes is which of our bones: by the mapping file, else by name, else
//! by the skeleton's shape.

use std::path::Path;

use super::tree::Tree;
use super::{ErrorMessage, joint_names, joint_shape};
use crate::character::bone::{ARMS, COUNT, HEAD, LEGS, NAMES, NECK};

/// The node of each bone. The head and the limbs always have one; the neck and the trunk may not.
pub(super) struct Joints([Option<usize>; COUNT]);

impl Joints {
    /// `bone` is the head or part of a limb.
    pub fn node(&self, bone: usize) -> usize {
        self.0[bone].expect("`find` refuses a skeleton that lacks the head or a limb")
    }

    pub fn nodes(&self) -> [Option<usize>; COUNT] {
        self.0
    }

    pub fn swap_sides(&mut self) {
        for [left, right] in [ARMS, LEGS] {
            (0..3).for_each(|segment| self.0.swap(left + segment, right + segment));
        }
    }
}

pub(super) fn find(
    tree: &Tree,
    given: [Option<usize>; COUNT],
    mapping_path: &Path,
    notes: &mut Vec<String>,
) -> Result<Joints, ErrorMessage> {
    let under_given = |guessed: [Option<usize>; COUNT]| -> [Option<usize>; COUNT] {
        let free = |node: &usize| !given.contains(&Some(*node));
        std::array::from_fn(|bone| given[bone].or(guessed[bone].filter(free)))
    };
    let named = under_given(joint_names::recognise(tree));
    if missing(&named).is_empty() {
        return Ok(Joints(named));
    }

    // The guess from shape must agree with every unambiguous name. Upper arms, thighs and shins are
    // left out, because a bare `arm` or `leg` could be either segment.
    let sure = [HEAD, ARMS[0] + 1, ARMS[1] + 1, ARMS[0] + 2, ARMS[1] + 2, LEGS[0] + 2, LEGS[1] + 2];
    let agrees = |shape: &Joints| {
        let mut claims = sure.iter().filter_map(|&bone| Some((bone, named[bone]?)));
        claims.all(|(bone, node)| given[bone].is_some() && bone == HEAD || shape.node(bone) == node)
    };
    if let Some(mut shape) = joint_shape::recognise(tree).map(Joints) {
        if !agrees(&shape) {
            shape.swap_sides();
        }
        let shaped = under_given(shape.0);
        if agrees(&shape) && missing(&shaped).is_empty() {
            notes.push("joints were recognised by the skeleton's shape, not by name".to_owned());
            return Ok(Joints(shaped));
        }
    }
    Err(advice(tree, &named, mapping_path))
}

fn missing(nodes: &[Option<usize>; COUNT]) -> Vec<&'static str> {
    (HEAD..COUNT).filter(|&bone| nodes[bone].is_none()).map(|bone| NAMES[bone]).collect()
}

fn advice(tree: &Tree, named: &[Option<usize>; COUNT], mapping_path: &Path) -> ErrorMessage {
    let line = |bone: usize| match named[bone] {
        Some(node) => {
            let quoted = toml::Value::from(tree.label(node).replace(char::is_control, "?"));
            format!("{} = {quoted}\n", NAMES[bone])
        }
        None if bone == NECK => String::new(),
        None => format!("{} = \"\"\n", NAMES[bone]),
    };
    format!(
        "found no joint for {}. Add any that the skeleton lacks, or fill this in and save it as \
         {}:\n\n[joints]\n{}\n# Its joints: {}",
        missing(named).join(", "),
        mapping_path.display(),
        (NECK..COUNT).map(line).collect::<String>(),
        tree.listed_joints(),
    )
}
