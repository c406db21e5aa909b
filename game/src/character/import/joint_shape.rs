//! Recognises joints by the skeleton's shape when their names do not help. A biped is two pairs of
//! matching limbs and a head.

use super::tree::Tree;
use crate::character::bone::{ARMS, COUNT, HEAD, LEGS, NECK};
use crate::math::{Bounded, Vec3};

/// Two chains of joints that leave one parent and have the same lengths.
struct Pair {
    parent: usize,
    chains: [Vec<usize>; 2],
    area: f32,
}

/// The sides are those of a character that faces +Z, as glTF asks.
pub(super) fn recognise(tree: &Tree) -> Option<[Option<usize>; COUNT]> {
    let mut pairs = pairs(tree);
    pairs.sort_by(|one, other| other.area.total_cmp(&one.area));
    let [mut legs, mut arms] = [pairs.first()?, pairs.get(1)?];
    if tree.nodes[legs.parent].depth > tree.nodes[arms.parent].depth {
        std::mem::swap(&mut legs, &mut arms);
    }

    let in_limb =
        |node: usize| legs.chains.iter().chain(&arms.chains).any(|chain| chain[0] == node);
    let above_arms = |node: usize| {
        let branch =
            tree.self_and_ancestors(node).find(|&up| tree.nodes[up].parent == Some(arms.parent));
        branch.filter(|_| !tree.self_and_ancestors(node).any(in_limb))
    };
    let feet = legs.chains.each_ref().map(|chain| tree.position(chain[chain.len() - 1]));
    let shoulders = arms.chains.each_ref().map(|chain| tree.position(chain[0]));
    let up = shoulders[0] + shoulders[1] - feet[0] - feet[1];
    let head = (0..tree.nodes.len())
        .filter(|&node| above_arms(node).is_some())
        .filter(|&node| (tree.nodes[node].skin_centre - shoulders[0]).dot(&up) > 0.0)
        .max_by(|&one, &other| tree.nodes[one].area.total_cmp(&tree.nodes[other].area))?;

    let mut found = [None; COUNT];
    found[HEAD] = Some(head);
    found[NECK] = above_arms(head).filter(|&neck| neck != head);
    let across = |pair: &Pair| tree.position(pair.chains[1][1]) - tree.position(pair.chains[0][1]);
    let ahead = up.cross(&across(legs));
    let right = across(legs) * ahead.dot(&Vec3::new(0.0, -0.5, 1.0)).signum();
    for (pair, firsts) in [(arms, ARMS), (legs, LEGS)] {
        // The two longest neighbouring segments are the limb; others are collar, hand or toes.
        let lengths = lengths(tree, &pair.chains[0]);
        let shorter = |at: &usize| lengths[*at].at_most(lengths[at + 1]);
        let start = (0..lengths.len() - 1).max_by(|a, b| shorter(a).total_cmp(&shorter(b)))?;
        let swapped = usize::from(across(pair).dot(&right) < 0.0);
        for (side, first) in firsts.into_iter().enumerate() {
            for segment in 0..3 {
                found[first + segment] = Some(pair.chains[side ^ swapped][start + segment]);
            }
        }
    }
    Some(found)
}

fn pairs(tree: &Tree) -> Vec<Pair> {
    /// Comparing all the children of a node with each other costs the square of their number.
    const MAX_BRANCHES: usize = 16;
    let mut pairs = Vec::new();
    for parent in 0..tree.nodes.len() {
        let mut branches: Vec<usize> = branches(tree, parent).collect();
        if branches.len() < 2 {
            continue;
        }
        branches.sort_by(|&a, &b| tree.nodes[b].area_below.total_cmp(&tree.nodes[a].area_below));
        branches.truncate(MAX_BRANCHES);
        let chains: Vec<_> = branches.into_iter().map(|first| chain(tree, first)).collect();
        for (at, one) in chains.iter().enumerate() {
            if let Some(other) = chains[at + 1..].iter().find(|other| alike(tree, one, other)) {
                let shared = one.len().min(other.len());
                let chains = [one[..shared].to_vec(), other[..shared].to_vec()];
                pairs.push(Pair { parent, chains, area: tree.nodes[one[0]].area_below });
            }
        }
    }
    pairs
}

fn branches(tree: &Tree, node: usize) -> impl Iterator<Item = usize> {
    let children = tree.nodes[node].children.iter().copied();
    children.filter(|&child| tree.nodes[child].is_joint && tree.nodes[child].area_below > 0.0)
}

/// The chain of joints from `first` outwards. At each branch it prefers a child that has children,
/// and then the furthest one.
fn chain(tree: &Tree, first: usize) -> Vec<usize> {
    const LONGEST: usize = 6;
    let next = |&node: &usize| {
        let goes_on = |child: usize| branches(tree, child).next().is_some();
        // Compare by distance and not by skin area: a twist joint may move more skin than the hand,
        // but is always nearer.
        let reach = |child: usize| (tree.position(child) - tree.position(node)).norm();
        branches(tree, node).max_by(|&one, &other| {
            goes_on(one).cmp(&goes_on(other)).then(reach(one).total_cmp(&reach(other)))
        })
    };
    std::iter::successors(Some(first), next).take(LONGEST).collect()
}

fn lengths(tree: &Tree, chain: &[usize]) -> Vec<f32> {
    chain.windows(2).map(|ends| (tree.position(ends[1]) - tree.position(ends[0])).norm()).collect()
}

fn alike(tree: &Tree, one: &[usize], other: &[usize]) -> bool {
    let near = |a: f32, b: f32, share: f32| (a - b).abs() <= share * a.at_least(b);
    let mut segments = lengths(tree, one).into_iter().zip(lengths(tree, other)).take(3);
    one.len().min(other.len()) >= 3
        && near(tree.nodes[one[0]].area_below, tree.nodes[other[0]].area_below, 0.4)
        && segments.all(|(a, b)| near(a, b, 0.1))
}
