//! One of the file's clips, played on its nodes.

use gltf::animation::{Interpolation, Property};
use nalgebra::{Matrix4, Quaternion, UnitQuaternion, Vector4};

use super::tree::{Tree, Trs, compose};
use super::{ErrorMessage, unreadable, within_limit};
use crate::gltf_file::GltfFile;
use crate::math::{Bounded, Vec3};

const MAX_KEYS: usize = 2_000_000;
const TRANSLATION: usize = 0;
const ROTATION: usize = 1;
const SCALE: usize = 2;

pub(super) struct Animation {
    tracks: Vec<Track>,
    start: f32,
    end: f32,
}

struct Track {
    node: usize,
    /// The index in the node's [`Trs`] that it animates: translation, rotation or scale.
    part: usize,
    interpolation: Interpolation,
    times: Vec<f32>,
    /// A cubic spline has three values for each key: the in tangent, the value and the out tangent.
    values: Vec<Vector4<f32>>,
}

impl Animation {
    pub fn read(file: &GltfFile, clip: &gltf::Animation) -> Result<Animation, ErrorMessage> {
        let mut tracks = Vec::new();
        let mut keys = 0;
        for channel in clip.channels() {
            let part = match channel.target().property() {
                Property::Translation => TRANSLATION,
                Property::Rotation => ROTATION,
                Property::Scale => SCALE,
                Property::MorphTargetWeights => continue,
            };
            let sampler = channel.sampler();
            let interpolation = sampler.interpolation();
            let per_key = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
            let times = file.elements(sampler.input().index()).map_err(unreadable)?;
            keys += times.count;
            within_limit(keys, MAX_KEYS, "keys")?;
            if sampler.output().count() != per_key * times.count {
                return Err("its keys' times and values do not pair up".to_owned());
            }

            let times: Vec<f32> = times.iter().map(|[time]| time).collect();
            let output = sampler.output().index();
            let values: Vec<Vector4<f32>> = if part == ROTATION {
                file.elements::<4>(output).map_err(unreadable)?.iter().map(Vector4::from).collect()
            } else {
                let padded = |value: [f32; 3]| Vec3::from(value).push(0.0);
                file.elements(output).map_err(unreadable)?.iter().map(padded).collect()
            };
            if !times.iter().chain(values.iter().flatten()).all(|number| number.is_finite()) {
                return Err("a key is not a finite number".to_owned());
            }
            if !times.is_sorted() {
                return Err("its keys are out of order".to_owned());
            }
            let node = channel.target().node().index();
            tracks.push(Track { node, part, interpolation, times, values });
        }
        let times = || tracks.iter().flat_map(|track| track.times.iter().copied());
        let start = times().reduce(f32::at_most).ok_or("it moves no joint")?;
        let end = times().fold(start, f32::at_least);
        Ok(Animation { tracks, start, end })
    }

    /// Every node's transform in scene space, `share` of the way through the clip.
    pub fn pose(&self, tree: &Tree, share: f32) -> Vec<Matrix4<f32>> {
        let time = self.start + (self.end - self.start) * share;
        let mut moved: Vec<Option<Trs>> = vec![None; tree.nodes.len()];
        for track in &self.tracks {
            let node = &tree.nodes[track.node];
            let mut value = track.at(time);
            if track.part == TRANSLATION {
                value -= node.removed_translation.push(0.0);
            }
            moved[track.node].get_or_insert(node.parts)[track.part] = value;
        }
        let mut scene = vec![Matrix4::identity(); tree.nodes.len()];
        for &at in &tree.order {
            let local = moved[at].as_ref().map_or(tree.nodes[at].local, compose);
            scene[at] = tree.nodes[at].parent.map_or(local, |parent| scene[parent] * local);
        }
        scene
    }
}

impl Track {
    fn at(&self, time: f32) -> Vector4<f32> {
        let spline = self.interpolation == Interpolation::CubicSpline;
        let value = |key: usize| self.values[if spline { 3 * key + 1 } else { key }];
        let next = self.times.partition_point(|&key_time| key_time <= time);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return value(key);
        }
        let span = self.times[next] - self.times[key];
        let t = (time - self.times[key]) / span;
        if spline {
            let (out, into) = (self.values[3 * key + 2], self.values[3 * next]);
            let slopes = (out * (1.0 - t) - into * t) * (t * (1.0 - t) * span);
            value(key).lerp(&value(next), t * t * (3.0 - 2.0 * t)) + slopes
        } else if self.part == ROTATION {
            let [from, to] =
                [key, next].map(|key| UnitQuaternion::new_normalize(Quaternion::from(value(key))));
            from.try_slerp(&to, t, 1e-6).unwrap_or(from).coords
        } else {
            value(key).lerp(&value(next), t)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_interpolation_gives_the_value_that_gltf_defines() {
        let at = |interpolation, values: &[f32], time| {
            let values = values.iter().map(|&value| Vector4::repeat(value)).collect();
            Track { node: 0, part: 0, interpolation, times: vec![1.0, 3.0], values }.at(time).x
        };
        assert_eq!(at(Interpolation::Step, &[1.0, 27.0], 2.9), 1.0);
        assert_eq!(at(Interpolation::Linear, &[1.0, 27.0], 2.0), 14.0);
        assert_eq!(at(Interpolation::Linear, &[1.0, 27.0], 0.0), 1.0);
        // The cube of the time, which a cubic spline must give back exactly.
        let cubes = [0.0, 1.0, 3.0, 27.0, 27.0, 0.0];
        assert_eq!(at(Interpolation::CubicSpline, &cubes, 1.5), 3.375);
        assert_eq!(at(Interpolation::CubicSpline, &cubes, 9.0), 27.0);
    }
}
