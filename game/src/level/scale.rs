//! Notices a level that is far too small or too large for a character, and suggests a scale.
//!
//! Two lengths are compared with those of real maps: the level's width, and the median height of
//! its walls and steps. Neither is enough alone, since a terrain is wide and a tower is tall.

use std::fmt;

use super::collision::widen;
use super::source::{MAX_COORDINATE, Surface, triangles};
use crate::math::Bounded;

/// The geometric mean of the two lengths that is expected of a deathmatch map.
const USUAL_MEAN_M: f64 = 12.0;
/// For a level with no walls.
const USUAL_WIDTH_M: f64 = 60.0;
/// A level is suspect only if it is this many times smaller or larger than usual.
const SUSPECT_RATIO: f64 = 10.0;
/// A wider level has room to play in, however fine its details are.
const MAX_TOO_SMALL_WIDTH_M: f64 = 10.0;
/// A level with lower walls is merely spacious.
const MIN_TOO_LARGE_WALL_M: f64 = 10.0;

/// The factors that undo the usual mistakes of units, each with a penalty for the rarer ones.
/// Quake and its descendants have about 32 units to a metre, which is near enough to inches too.
const FACTORS: [(f64, f64); 6] =
    [(1000.0, 0.5), (100.0, 0.0), (10.0, 0.5), (1.0 / 32.0, 0.0), (0.01, 0.0), (0.001, 0.5)];
/// A second factor is offered if its error is within this much of the best one's.
const CLOSE_ERROR: f64 = 1.0;

/// Advice for a level whose scale looks wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScaleHint {
    /// To be given in place of the scale that the level was opened with.
    pub scale: f32,
    alternative: Option<f32>,
    width_m: f64,
    is_too_small: bool,
}

/// `surfaces` have already been multiplied by `scale`.
pub(super) fn hint(surfaces: &[Surface], scale: f32) -> Option<ScaleHint> {
    let width_m = width(surfaces).filter(|width| width.is_normal())?;
    let wall_m = median_wall_height(surfaces);
    // In a finely divided mesh the walls' triangles are much lower than the walls.
    let mean_m = wall_m.map(|wall_m| (width_m * wall_m.at_least(width_m / 250.0)).sqrt());
    let ratio = mean_m.map_or(width_m / USUAL_WIDTH_M, |mean_m| mean_m / USUAL_MEAN_M);
    let is_too_small = ratio < 1.0 / SUSPECT_RATIO && width_m < MAX_TOO_SMALL_WIDTH_M;
    let is_too_large = (ratio > SUSPECT_RATIO && wall_m > Some(MIN_TOO_LARGE_WALL_M))
        || width_m > 2.0 * f64::from(MAX_COORDINATE);
    if !is_too_small && !is_too_large {
        return None;
    }
    let mut ranked = FACTORS.map(|(factor, penalty)| {
        (libm::log(ratio * factor).abs() + penalty, rounded(f64::from(scale) * factor))
    });
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [(least_error, scale), (next_error, next), ..] = ranked;
    let alternative = (next_error - least_error < CLOSE_ERROR).then_some(next);
    Some(ScaleHint { scale, alternative, width_m, is_too_small })
}

/// To five significant digits, so that a hundred times 0.01 prints as 1.
fn rounded(number: f64) -> f32 {
    format!("{number:.4e}").parse().unwrap_or(number as f32)
}

/// The longer side of the plan.
fn width(surfaces: &[Surface]) -> Option<f64> {
    let mut corners = triangles(surfaces).flatten().map(widen);
    let first = corners.next()?;
    let (low, high) = corners.fold((first, first), |(low, high), at| (low.inf(&at), high.sup(&at)));
    Some((high - low).xz().max())
}

/// The median height of the upright triangles, each weighted by its length along the ground.
/// `None` if there are none, or for a landscape, whose cliffs may be of any height.
fn median_wall_height(surfaces: &[Surface]) -> Option<f64> {
    let mut walls = Vec::new();
    let mut level_area = 0.0;
    let mut sloping_area = 0.0;
    for [a, b, c] in triangles(surfaces).map(|corners| corners.map(widen)) {
        let across = (b - a).cross(&(c - a));
        let area = across.norm();
        if across.y.abs() < 0.2 * area {
            let height = a.y.at_least(b.y).at_least(c.y) - a.y.at_most(b.y).at_most(c.y);
            walls.push((height, area / height));
        } else if across.y.abs() > 0.9999 * area {
            level_area += area;
        } else {
            sloping_area += area;
        }
    }
    if sloping_area > 10.0 * level_area {
        return None;
    }
    walls.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut length_left = walls.iter().map(|(_, length)| length).sum::<f64>() / 2.0;
    walls.into_iter().find_map(|(height, length)| {
        length_left -= length;
        (length_left <= 0.0).then_some(height)
    })
}

impl fmt::Display for ScaleHint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, decimals) = if self.is_too_small { ("small", 2) } else { ("large", 0) };
        write!(f, "the level is {:.decimals$} m wide, and looks too {size} ", self.width_m)?;
        write!(f, "for a character of 1.8 m; try --level-scale {}", self.scale)?;
        if let Some(alternative) = self.alternative {
            write!(f, " or else {alternative}")?;
        }
        write!(f, " (level_scale in a config or a scenario)")
    }
}
