//! Recognises joints by what the usual tools call them.

use super::tree::Tree;
use super::words::{is_number, words};
use crate::character::bone::{ARMS, COUNT, HEAD, LEGS, NECK};

/// Each list is in order of preference. A name matches by its last words, so prefixes do not count.
const HEADS: &[&str] = &["head", "skull", "spine006"];
const NECKS: &[&str] = &["neck", "necklower", "spine004"];
const ARM: [&[&str]; 3] = [
    &["upperarm", "uparm", "armupper", "shldrbend", "shldr", "bicep", "humerus", "arm", "shoulder"],
    &["forearm", "lowerarm", "lowarm", "armlower", "forearmbend", "radius", "elbow"],
    &["wrist", "hand", "palm", "fist"],
];
const LEG: [&[&str]; 3] = [
    &["thigh", "upperleg", "upleg", "legupper", "thighbend", "femur", "leg", "hip"],
    &["shin", "calf", "lowerleg", "lowleg", "leglower", "tibia", "knee"],
    &["ankle", "foot"],
];
const SIDES: [&[&str]; 2] = [&["left", "lft", "lf", "l"], &["right", "rgt", "rt", "r"]];
const FILLERS: &[&str] = &[
    "jnt", "joint", "jj", "j", "bone", "bn", "bnd", "bind", "def", "skin", "stretch", "x", "c", "m",
];
const HELPERS: &[&str] = &["twist", "roll", "ik", "pole", "target", "ctrl", "end", "nub"];

struct Name {
    side: Option<usize>,
    /// Every suffix of the name's words, joined without spaces, longest first.
    endings: Vec<String>,
}

impl Name {
    fn parse(name: &str) -> Name {
        let mut words = words(name);
        if words.iter().any(|word| HELPERS.contains(&word.as_str())) {
            words.clear();
        }
        // Sides that are run together with the bone, as in `leftupleg` or `rfoot`.
        let mut words: Vec<&str> = words.iter().flat_map(|word| split_side(word)).collect();
        let side_of = |word: &str| SIDES.iter().position(|marks| marks.contains(&word));
        let side = words.iter().rev().find_map(|word| side_of(word));
        words.retain(|word| !word.is_empty() && side_of(word).is_none() && !FILLERS.contains(word));
        // Rigify tells the neck and the head from the spine by number alone.
        if !words.contains(&"spine") {
            words.retain(|word| !is_number(word));
        }
        Name { side, endings: (0..words.len()).map(|first| words[first..].concat()).collect() }
    }

    /// The longest suffix that is a known bone name, so that `fore arm` is not mistaken for `arm`.
    fn bone(&self) -> Option<&str> {
        self.endings.iter().map(String::as_str).find(|ending| is_bone(ending))
    }
}

fn is_bone(word: &str) -> bool {
    ARM.iter().chain(&LEG).chain(&[HEADS, NECKS]).any(|names| names.contains(&word))
}

fn split_side(word: &str) -> [&str; 2] {
    let mut marks = SIDES.iter().flat_map(|marks| marks.iter());
    let split = marks.find_map(|&mark| {
        let rest = word.strip_prefix(mark).or_else(|| word.strip_suffix(mark))?;
        (is_bone(rest) && !is_bone(word)).then_some([mark, rest])
    });
    split.unwrap_or([word, ""])
}

/// The node for each of our bones, where a name says so.
pub(super) fn recognise(tree: &Tree) -> [Option<usize>; COUNT] {
    let names: Vec<(usize, Name)> = (tree.nodes.iter().enumerate())
        .filter(|(_, node)| node.is_joint || (node.area_below > 0.0 && !node.children.is_empty()))
        .filter_map(|(at, node)| Some((at, Name::parse(node.name.as_deref()?))))
        .collect();
    let best = |wanted: &[&str], side: Option<usize>| {
        let ranked = names.iter().filter(|(_, name)| name.side == side).filter_map(|(at, name)| {
            let rank = wanted.iter().position(|&wanted| Some(wanted) == name.bone())?;
            let node = &tree.nodes[*at];
            // Control rigs have several joints with each name. Prefer the one that moves the skin.
            Some((!node.is_joint, node.area_below <= 0.0, rank, node.area <= 0.0, node.depth, *at))
        });
        ranked.min().map(|(.., at)| at)
    };

    let mut found = [None; COUNT];
    found[HEAD] = best(HEADS, None);
    found[NECK] = best(NECKS, None);
    for side in 0..2 {
        for segment in 0..3 {
            found[ARMS[side] + segment] = best(ARM[segment], Some(side));
            found[LEGS[side] + segment] = best(LEG[segment], Some(side));
        }
        // A plain `leg` is the thigh where there is a shin, and the shin where there is none.
        if found[LEGS[side] + 1].is_none() {
            let thighs: Vec<&str> = LEG[0].iter().copied().filter(|&name| name != "leg").collect();
            found[LEGS[side]] = best(&thighs, Some(side));
            found[LEGS[side] + 1] = found[LEGS[side]].and(best(&["leg"], Some(side)));
        }
    }
    found
}
