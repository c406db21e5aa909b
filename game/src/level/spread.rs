//! Choosing places that lie far from each other.

use crate::math::{Bounded, Vec3};

/// Up to `count` of `places`, at least `spacing` apart. Each is the farthest from those before it,
/// so any first few are well spread too.
pub(super) fn spread(places: &[Vec3], count: usize, spacing: f32) -> Vec<Vec3> {
    let mut gaps_squared = vec![f32::MAX; places.len()];
    let mut chosen = Vec::new();
    while chosen.len() < count {
        let widest = (0..places.len()).max_by(|&a, &b| gaps_squared[a].total_cmp(&gaps_squared[b]));
        let Some(next) = widest.filter(|&index| gaps_squared[index] > spacing * spacing) else {
            break;
        };
        chosen.push(places[next]);
        for (gap, place) in gaps_squared.iter_mut().zip(places) {
            *gap = gap.at_most((place - places[next]).norm_squared());
        }
    }
    chosen
}
