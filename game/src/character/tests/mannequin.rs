//! Writes glTF characters made of tubes, as different tools would export them.

use std::f32::consts::TAU;
use std::path::PathBuf;

use nalgebra::{Matrix4, UnitQuaternion};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::character::{Rig, RigError};
use crate::math::{Bounded, Vec3};

/// Names for the hips, spine, neck and head, then for a collar bone, an arm and a leg, in which
/// `%` stands for the side's mark. Last come the marks for left and right.
pub const MIXAMO: &str = "mixamorig:Hips,mixamorig:Spine,mixamorig:Neck,mixamorig:Head,\
    mixamorig:%Shoulder,mixamorig:%Arm,mixamorig:%ForeArm,mixamorig:%Hand,\
    mixamorig:%UpLeg,mixamorig:%Leg,mixamorig:%Foot,Left,Right";
pub const NAMELESS: &str = ",,,,,,,,,,,,";

pub const THIGH_RADIUS: f32 = 0.08;
pub const FOREARM_RADIUS: f32 = 0.04;
/// How far the run clip swings a thigh, in radians.
pub const SWING: f32 = 0.5;

#[derive(Clone)]
pub struct Mannequin {
    pub names: &'static str,
    /// The file's units to a metre.
    pub units: f32,
    /// Applied to the joints and the mesh, which otherwise stand on +Y and face +Z.
    pub modelled: UnitQuaternion<f32>,
    pub armature: Matrix4<f32>,
    /// How far the arms hang below level, in radians.
    pub droop: f32,
    /// Limbs and the neck hang from the armature, as when control bones are left out.
    pub flat: bool,
    /// Half of each forearm's skin moves with a joint that hangs from the upper arm.
    pub twist_joints: bool,
    /// How far the hips are tipped in the saved pose, which the skin was not bound in.
    pub saved_tilt: f32,
    pub run: Option<Run>,
}

#[derive(Clone, Copy)]
pub struct Run {
    pub interpolation: &'static str,
    pub strides: usize,
    /// The share of a stride after which the left foot first leads.
    pub phase: f32,
    pub metres_travelled: f32,
}

impl Default for Mannequin {
    fn default() -> Mannequin {
        Mannequin {
            names: MIXAMO,
            units: 1.0,
            modelled: UnitQuaternion::identity(),
            armature: Matrix4::identity(),
            droop: 0.0,
            flat: false,
            twist_joints: false,
            saved_tilt: 0.0,
            run: None,
        }
    }
}

struct Joint {
    name: String,
    parent: Option<usize>,
    at: Vec3,
    tube: (Vec3, Vec3, f32),
}

/// A file that a test may damage before it loads it.
pub struct Export {
    pub json: Value,
    pub bytes: Vec<u8>,
    folder: TempDir,
}

impl Mannequin {
    pub fn load(&self) -> Rig {
        self.export().load().unwrap()
    }

    fn joints(&self) -> Vec<Joint> {
        let names: Vec<&str> = self.names.split(',').collect();
        let mut joints = Vec::new();
        let mut add = |name: String, parent, at: Vec3, tube| {
            joints.push(Joint { name, parent, at, tube });
            Some(joints.len() - 1)
        };
        let up = |y: f32| Vec3::y() * y;
        let attached = |parent: Option<usize>| parent.filter(|_| !self.flat);
        let hips = add(names[0].into(), None, up(0.98), (up(0.88), up(1.1), 0.13));
        let spine = add(names[1].into(), hips, up(1.1), (up(1.1), up(1.49), 0.13));
        let neck = add(names[2].into(), attached(spine), up(1.49), (up(1.49), up(1.57), 0.05));
        add(names[3].into(), neck, up(1.57), (up(1.57), up(1.8), 0.1));
        for (mark, x) in [(names[11], 1.0), (names[12], -1.0)] {
            let name = |at: usize| names[at].replace('%', mark);
            let shoulder = Vec3::new(0.19 * x, 1.43, 0.0);
            let (sin, cos) = libm::sincosf(self.droop);
            let arm = |metres: f32| shoulder + Vec3::new(x * cos, -sin, 0.0) * metres;
            let inner = Vec3::new(0.04 * x, 1.43, 0.0);
            let collar = add(name(4), attached(spine), inner, (inner, shoulder, 0.04));
            let upper = add(name(5), collar, shoulder, (shoulder, arm(0.28), 0.05));
            let split = arm(if self.twist_joints { 0.33 } else { 0.54 });
            let fore = add(name(6), upper, arm(0.28), (arm(0.28), split, FOREARM_RADIUS));
            add(name(7), fore, arm(0.54), (arm(0.54), arm(0.68), 0.035));
            if self.twist_joints {
                add(name(6) + "_twist", upper, split, (split, arm(0.54), FOREARM_RADIUS));
            }
            let leg = |y: f32, z: f32| Vec3::new(0.1 * x, y, z);
            let (hip, knee, ankle) = (leg(0.92, 0.0), leg(0.5, 0.0), leg(0.09, 0.0));
            let thigh = add(name(8), attached(hips), hip, (hip, knee, THIGH_RADIUS));
            let shin = add(name(9), thigh, knee, (knee, ankle, 0.055));
            add(name(10), shin, ankle, (leg(0.045, -0.06), leg(0.045, 0.19), 0.045));
        }
        joints
    }

    /// The joints are the first nodes, from the hips. Each has a primitive, in one of two meshes.
    pub fn export(&self) -> Export {
        let joints = self.joints();
        let place = |point: Vec3| self.modelled * point * self.units;
        let json = json!({
            "asset": { "version": "2.0" }, "accessors": [], "bufferViews": [],
            "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0.22, 1] } }],
        });
        let mut file = Export { json, bytes: Vec::new(), folder: tempfile::tempdir().unwrap() };
        let children = |parent| -> Vec<usize> {
            (0..joints.len()).filter(|&child| joints[child].parent == parent).collect()
        };

        let mut nodes = Vec::new();
        let mut primitives = Vec::new();
        let mut binds = Vec::new();
        for (index, joint) in joints.iter().enumerate() {
            let offset = joint.at - joint.parent.map_or(Vec3::zeros(), |parent| joints[parent].at);
            nodes.push(json!({
                "name": joint.name, "translation": place(offset), "children": children(Some(index)),
            }));
            binds.extend(Matrix4::new_translation(&-place(joint.at)).iter());
            let corners = tube(joint.tube);
            let positions: Vec<f32> =
                corners.iter().flat_map(|&corner| <[f32; 3]>::from(place(corner))).collect();
            let attributes = json!({
                "POSITION": file.floats("VEC3", 3, &positions),
                "WEIGHTS_0": file.floats("VEC4", 4, &[1.0, 0.0, 0.0, 0.0].repeat(corners.len())),
                "JOINTS_0": file.accessor("VEC4", 5121, corners.len(), &[index as u8, 0, 0, 0].repeat(corners.len())),
            });
            primitives.push(json!({ "attributes": attributes, "material": 0 }));
        }
        nodes[0]["rotation"] = json!(self.about_x(self.saved_tilt));
        nodes.push(json!({ "matrix": self.armature.as_slice(), "children": children(None) }));
        // A skinned mesh's own transform must be ignored.
        nodes.push(json!({ "name": "Head", "mesh": 0, "skin": 0, "translation": [5, 0, 0] }));
        nodes.push(json!({ "mesh": 1, "skin": 0 }));
        let (trunk, limbs) = primitives.split_at(4);
        file.json["meshes"] = json!([{ "primitives": trunk }, { "primitives": limbs }]);
        file.json["skins"] = json!([{
            "joints": (0..joints.len()).collect::<Vec<_>>(),
            "inverseBindMatrices": file.floats("MAT4", 16, &binds),
        }]);
        file.json["nodes"] = nodes.into();
        if let Some(run) = self.run {
            self.add_run(&mut file, &joints, run);
        }
        file
    }

    fn about_x(&self, radians: f32) -> [f32; 4] {
        UnitQuaternion::from_scaled_axis(self.modelled * Vec3::x() * radians).coords.into()
    }

    /// The last numbers in the buffer are its keys.
    fn add_run(&self, file: &mut Export, joints: &[Joint], run: Run) {
        let keys = 96 * run.strides;
        let shares: Vec<f32> = (0..=keys).map(|key| key as f32 / keys as f32).collect();
        let input = file.floats("SCALAR", 1, &shares);
        let mut samplers = Vec::new();
        let mut channels = Vec::new();
        let mut track = |node: usize, path: &str, value: &dyn Fn(f32) -> Vec<f32>| {
            let width = value(0.0).len();
            let slope = vec![0.0; if run.interpolation == "CUBICSPLINE" { width } else { 0 }];
            let key = |&share: &f32| [slope.clone(), value(share), slope.clone()].concat();
            let values: Vec<f32> = shares.iter().flat_map(key).collect();
            let output = file.floats(&format!("VEC{width}"), width, &values);
            channels.push(
                json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }),
            );
            samplers.push(
                json!({ "input": input, "output": output, "interpolation": run.interpolation }),
            );
        };
        track(0, "rotation", &|_| self.about_x(0.0).into());
        track(0, "translation", &|share| {
            let at = joints[0].at + Vec3::z() * share * run.metres_travelled;
            (self.modelled * at * self.units).as_slice().into()
        });
        for (thigh, joint) in joints.iter().enumerate().filter(|(_, it)| it.tube.2 == THIGH_RADIUS)
        {
            track(thigh + 1, "rotation", &|_| self.about_x(0.4).into());
            track(thigh, "rotation", &|share| {
                let lead = libm::cosf(TAU * (share * run.strides as f32 - run.phase));
                self.about_x(-0.2 - SWING * lead * joint.at.x.signum()).into()
            });
        }
        file.json["animations"] =
            json!([{ "name": "Armature|Running", "samplers": samplers, "channels": channels }]);
    }
}

/// The corners of the triangles of a closed tube.
fn tube((from, to, radius): (Vec3, Vec3, f32)) -> Vec<Vec3> {
    const SIDES: usize = 8;
    let along = (to - from).normalize();
    let first = along.cross(&Vec3::ith(along.iamin(), 1.0)).normalize() * radius;
    let side = |at: usize| {
        let [a, b] = [at, at + 1].map(|at| {
            UnitQuaternion::from_scaled_axis(along * TAU * at as f32 / SIDES as f32) * first
        });
        let (a, b, c, d) = (from + a, from + b, to + b, to + a);
        [a, b, c, a, c, d, from, b, a, to, d, c]
    };
    (0..SIDES).flat_map(side).collect()
}

impl Export {
    fn floats(&mut self, kind: &str, width: usize, numbers: &[f32]) -> usize {
        let bytes: Vec<u8> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        let index = self.accessor(kind, 5126, numbers.len() / width, &bytes);
        for (key, pick) in [("min", f32::at_most as fn(f32, f32) -> f32), ("max", f32::at_least)] {
            let column = |at: usize| numbers[at..].iter().step_by(width).copied().reduce(pick);
            self.json["accessors"][index][key] = json!((0..width).map(column).collect::<Vec<_>>());
        }
        index
    }

    fn accessor(&mut self, kind: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view =
            json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        self.bytes.extend(bytes);
        self.json["bufferViews"].as_array_mut().unwrap().push(view);
        let accessors = self.json["accessors"].as_array_mut().unwrap();
        let index = accessors.len();
        accessors.push(json!({ "bufferView": index, "type": kind, "componentType": component, "count": count }));
        index
    }

    /// Adds a track of two keys to the run clip.
    pub fn add_track(&mut self, node: usize, path: &str, values: &[[f32; 3]; 2]) {
        let input = self.floats("SCALAR", 1, &[0.0, 1.0]);
        let output = self.floats("VEC3", 3, values.as_flattened());
        let samplers = self.json["animations"][0]["samplers"].as_array_mut().unwrap();
        let channel =
            json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } });
        samplers.push(json!({ "input": input, "output": output }));
        self.json["animations"][0]["channels"].as_array_mut().unwrap().push(channel);
    }

    /// Stores positions as normalised shorts, of which the greatest stands for `range`. The inverse
    /// bind matrices scale them back.
    pub fn quantise(&mut self, range: f32) {
        let meshes = self.json["meshes"].clone();
        let primitives = meshes.as_array().unwrap().iter().map(|mesh| &mesh["primitives"]);
        for primitive in primitives.flat_map(|all| all.as_array().unwrap()) {
            let index = primitive["attributes"]["POSITION"].as_u64().unwrap() as usize;
            for position in self.bytes_of(index).as_chunks_mut::<12>().0 {
                for axis in 0..3 {
                    let metres = f32::from_le_bytes(position.as_chunks().0[axis]);
                    let short = libm::roundf(metres / range * 32767.0) as i16;
                    position.as_chunks_mut().0[axis] = short.to_le_bytes();
                }
            }
            self.json["bufferViews"][index]["byteStride"] = json!(12);
            self.json["accessors"][index]["componentType"] = json!(5122);
            self.json["accessors"][index]["normalized"] = json!(true);
        }
        let matrices = self.json["skins"][0]["inverseBindMatrices"].as_u64().unwrap() as usize;
        for matrix in self.bytes_of(matrices).as_chunks_mut::<64>().0 {
            for number in &mut matrix.as_chunks_mut().0[..12] {
                *number = (f32::from_le_bytes(*number) * range).to_le_bytes();
            }
        }
        self.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    }

    fn bytes_of(&mut self, accessor: usize) -> &mut [u8] {
        let view = &self.json["bufferViews"][accessor];
        let [start, length] = ["byteOffset", "byteLength"].map(|key| view[key].as_u64().unwrap());
        &mut self.bytes[start as usize..][..length as usize]
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn load_with(&mut self, mapping: &str) -> Result<Rig, RigError> {
        std::fs::write(self.path("hero.rig.toml"), mapping).unwrap();
        self.load()
    }

    pub fn load(&mut self) -> Result<Rig, RigError> {
        self.json["buffers"] = json!([{ "uri": "hero.bin", "byteLength": self.bytes.len() }]);
        std::fs::write(self.path("hero.bin"), &self.bytes).unwrap();
        std::fs::write(self.path("hero.gltf"), self.json.to_string()).unwrap();
        Rig::load(&self.path("hero.gltf"))
    }
}
