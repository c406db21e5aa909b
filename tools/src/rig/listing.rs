//! A rig's hitboxes and clips, as a table or as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use hindsight_game::character::{BodyPart, Rig, Stance};
use hindsight_game::math::Vec3;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Listing<'a> {
    hitboxes: Vec<Hitbox<'a>>,
    clips: BTreeMap<&'a str, Option<&'a str>>,
    notes: &'a [String],
    triangles: usize,
    fingerprint: String,
    picture: String,
}

/// Standing at the origin.
#[derive(Serialize)]
struct Hitbox<'a> {
    name: &'a str,
    part: BodyPart,
    joint: Option<&'a str>,
    radius: f32,
    a: Vec3,
    b: Vec3,
}

impl<'a> Listing<'a> {
    pub fn new(rig: &'a Rig, picture: &Path) -> Listing<'a> {
        let joints = rig.fitting().map_or(&[][..], |fitting| &fitting.joints);
        let hitboxes = rig.bones().iter().zip(rig.pose(&Stance::default())).map(|(bone, at)| {
            let joint = joints.iter().find(|(name, _)| *name == bone.name);
            let joint = joint.map(|(_, joint)| joint.as_str());
            Hitbox { name: bone.name, part: bone.part, joint, radius: at.radius, a: at.a, b: at.b }
        });
        let clips = rig.fitting().into_iter().flat_map(|fitting| &fitting.clips);
        Listing {
            hitboxes: hitboxes.collect(),
            clips: clips.map(|(motion, clip)| (*motion, clip.as_deref())).collect(),
            notes: rig.fitting().map_or(&[], |fitting| &fitting.notes),
            triangles: rig.skin().map_or(0, |skin| skin.indices().len() / 3),
            fingerprint: format!("{:016x}", rig.fingerprint()),
            picture: picture.display().to_string(),
        }
    }

    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}", serde_json::to_string(self)?)
    }

    pub fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        // Names come from the file, so they are escaped before they reach a terminal.
        let shown = |name: Option<&str>, otherwise: &str| {
            name.map_or(otherwise.to_owned(), |name| name.escape_debug().to_string())
        };
        writeln!(out, "hitbox       part   radius cm  length cm  joint")?;
        for Hitbox { name, part, joint, radius, a, b } in &self.hitboxes {
            let part = format!("{part:?}").to_lowercase();
            let length = ((b - a).norm() + 2.0 * radius) * 100.0;
            let radius = radius * 100.0;
            writeln!(out, "{name:12} {part:6} {radius:9.1}  {length:9.1}  {}", shown(*joint, "-"))?;
        }
        if !self.clips.is_empty() {
            writeln!(out, "\nmotion       clip")?;
        }
        for (motion, clip) in &self.clips {
            writeln!(out, "{motion:12} {}", shown(*clip, "(procedural)"))?;
        }
        writeln!(out)?;
        for note in self.notes {
            writeln!(out, "note: {note}")?;
        }
        writeln!(out, "fingerprint {}\nwrote {}", self.fingerprint, self.picture)
    }
}
