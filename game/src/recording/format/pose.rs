//! Hitboxes as they stood, for pictures. No figure is worked out from them.

use std::f32::consts::TAU;

use serde::{Deserialize, Serialize};

use super::codec::Way;

const YAW_STEPS: f32 = 1024.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub root_mm: [i32; 3],
    /// In 1/1024 of a turn.
    pub yaw: i16,
    /// Both ends of each hitbox, in the body's own space, where they change least.
    pub ends_cm: Vec<[i16; 3]>,
}

fn turned([x, y, z]: [f32; 3], yaw: i16) -> [f32; 3] {
    let (sin, cos) = libm::sincosf(f32::from(yaw) * TAU / YAW_STEPS);
    [x * cos + z * sin, y, z * cos - x * sin]
}

impl Pose {
    pub fn root(&self) -> [f32; 3] {
        self.root_mm.map(|mm| mm as f32 / 1000.0)
    }

    /// Each hitbox's two ends in the world, in the order of the header's bones.
    pub fn hitboxes(&self) -> impl Iterator<Item = [[f32; 3]; 2]> {
        let root = self.root();
        let in_world = move |end: [i16; 3]| {
            let offset = turned(end.map(|cm| f32::from(cm) / 100.0), self.yaw);
            std::array::from_fn(|axis| root[axis] + offset[axis])
        };
        self.ends_cm.chunks_exact(2).map(move |ends| [in_world(ends[0]), in_world(ends[1])])
    }

    pub(super) fn take_differences(&mut self, last: &mut Pose, way: Way) {
        way.step(&mut self.root_mm, &mut last.root_mm);
        way.step(&mut self.yaw, &mut last.yaw);
        last.ends_cm.resize(self.ends_cm.len(), [0; 3]);
        let since_last = |ends: &mut [[i16; 3]], last: &mut [[i16; 3]]| {
            ends.iter_mut().zip(last).for_each(|(end, last)| way.step(end, last));
        };
        // Neighbouring ends have moved alike.
        let along_the_body = |ends: &mut [[i16; 3]]| {
            let mut neighbour = [0; 3];
            ends.iter_mut().for_each(|end| way.step(end, &mut neighbour));
        };
        if way == Way::Pack {
            since_last(&mut self.ends_cm, &mut last.ends_cm);
            along_the_body(&mut self.ends_cm);
        } else {
            along_the_body(&mut self.ends_cm);
            since_last(&mut self.ends_cm, &mut last.ends_cm);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hitbox_turns_with_the_body() {
        let ends_cm = vec![[30, 162, 0], [0, 7, -44]];
        let pose = Pose { root_mm: [100_000, 0, -50_000], yaw: 256, ends_cm };
        let ends = [[100.0, 1.62, -50.3], [99.56, 0.07, -50.0]];
        let back = pose.hitboxes().next().unwrap();
        let apart = back.as_flattened().iter().zip(ends.as_flattened()).map(|(a, b)| a - b);
        assert!(apart.map(f32::abs).all(|apart| apart < 0.001), "{back:?}");
    }
}
