//! What the page needs to explain one shot and to draw it.

use std::collections::HashMap;
use std::io::{self, Write};

use base64::Engine;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use hindsight_net::shot_log::{LoggedShot, Pose, ShotLog};
use hindsight_net::shots::Shape;
use serde_json::{Value, json};

use crate::recordings::line::thousandths;

/// In metres: how far past its target the path of a shot that was stopped is drawn.
const PAST_THE_TARGET: f32 = 1.0;

/// Values that the page is given once, and that the rest names by index.
#[derive(Default)]
pub(super) struct Interned {
    pub values: Vec<Value>,
    indices: HashMap<Value, usize>,
}

impl Interned {
    pub fn index(&mut self, value: Value) -> usize {
        *self.indices.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }
}

/// As base64 of zlib, which a browser inflates by itself.
pub(super) fn compressed(bytes: &[u8]) -> io::Result<String> {
    let mut deflater = ZlibEncoder::new(Vec::new(), Compression::fast());
    deflater.write_all(bytes)?;
    Ok(base64::engine::general_purpose::STANDARD.encode(deflater.finish()?))
}

pub(super) fn detail(
    log: &ShotLog,
    shot: &LoggedShot,
    level: Option<usize>,
    skeletons: &mut Interned,
) -> Value {
    let points = |points: &[[f32; 3]]| -> Value {
        points.iter().map(|point| json!(point.map(thousandths))).collect()
    };
    let target = shot.target.as_ref().map(|target| {
        json!({
            "bone": target.pass.bone,
            "gap": shot.gap().map(|ends| points(&ends)),
            "rewound": pose(&target.rewound, skeletons),
            "present": target.present.as_ref().map(|present| pose(present, skeletons)),
        })
    });
    let passed_at = shot.target.as_ref().map(|target| target.distance);
    let beyond = passed_at.filter(|&distance| shot.stopped_by.is_some() && distance > shot.length);
    let beyond = beyond.map(|distance| shot.path(shot.length, distance + PAST_THE_TARGET));
    json!({
        "lines": log.explain(shot),
        "path": points(&shot.path(0.0, shot.length)),
        "beyond": points(&beyond.unwrap_or_default()),
        "radius": thousandths(shot.radius),
        "level": level,
        "target": target,
    })
}

/// `points` has each bone's place in centimetres from the centre, and a box's rotation in ten-thousandths.
fn pose(pose: &Pose, skeletons: &mut Interned) -> Value {
    let cm = |point: [f32; 3]| -> [i32; 3] {
        std::array::from_fn(|axis| ((point[axis] - pose.centre[axis]) * 100.0).round() as i32)
    };
    let mut points = Vec::new();
    let bones = pose.hitboxes().map(|hitbox| match hitbox.shape {
        Shape::Sphere { centre, radius } => {
            points.extend(cm(centre));
            json!({ "name": hitbox.label, "sphere": thousandths(radius) })
        }
        Shape::Capsule { a, b, radius } => {
            points.extend([cm(a), cm(b)].as_flattened());
            json!({ "name": hitbox.label, "capsule": thousandths(radius) })
        }
        Shape::Box { centre, half_extents, rotation } => {
            points.extend(cm(centre));
            points.extend(rotation.map(|part| (part * 1e4).round() as i32));
            json!({ "name": hitbox.label, "box": half_extents.map(thousandths) })
        }
        _ => unreachable!("a pose holds only these shapes"),
    });
    let skeleton = skeletons.index(bones.collect());
    json!({ "centre": pose.centre.map(thousandths), "skeleton": skeleton, "points": points })
}
