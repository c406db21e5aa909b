//! Wavefront OBJ, through tobj.
//!
//! tobj refuses, misreads or panics on several things that exporters write and that a level does
//! not need. So the file is first filtered down to the statements that matter, keeping their line
//! numbers for error messages.

use std::cell::Cell;
use std::path::Path;

use super::draft::{Draft, Object, colour};
use super::polygon::{MAX_CORNERS, triangulate};
use crate::gltf_file::read_limited;
use crate::level::{LevelFault, Surface};
use crate::math::Vec3;

/// Further `mtllib` statements are ignored.
const MAX_MATERIAL_FILES: usize = 8;

pub(super) fn read(path: &Path, draft: &mut Draft) -> Result<(), LevelFault> {
    let text = essentials(&read_limited(path).map_err(LevelFault::Io)?);
    let folder = path.parent().unwrap_or(Path::new(""));
    let material_files = Cell::new(0);
    let mut unread = text.as_bytes();
    let loaded = tobj::load_obj_buf(&mut unread, &tobj::LoadOptions::default(), |name| {
        material_files.set(material_files.get() + 1);
        let wanted = material_files.get() <= MAX_MATERIAL_FILES;
        let bytes = wanted.then(|| read_limited(&folder.join(name)).ok()).flatten();
        tobj::load_mtl_buf(&mut essentials(&bytes.unwrap_or_default()).as_bytes())
    });
    let (models, materials) = loaded.map_err(|error| LevelFault::Obj {
        line: text[..text.len() - unread.len()].lines().count(),
        cause: error.to_string(),
    })?;
    let materials = materials.unwrap_or_default();
    // tobj starts a new model at each change of material.
    for parts in
        models.chunk_by(|a, b| a.name == b.name && a.mesh.material_id != b.mesh.material_id)
    {
        let mut surfaces = Vec::new();
        for tobj::Model { mesh, .. } in parts {
            let diffuse = mesh.material_id.and_then(|id| materials.get(id)?.diffuse);
            surfaces.push(Surface::plain(triangles(mesh, draft)?, colour(diffuse)));
        }
        draft.add(Object { name: &parts[0].name, surfaces, origin: None, yaw: 0.0, visible: true });
    }
    Ok(())
}

fn triangles(mesh: &tobj::Mesh, draft: &mut Draft) -> Result<Vec<[Vec3; 3]>, LevelFault> {
    let positions = mesh.positions.as_chunks::<3>().0;
    let corners: Vec<Vec3> = mesh.indices.iter().map(|&i| positions[i as usize].into()).collect();
    // tobj lists no counts for a mesh that is all triangles.
    let mut counts = mesh.face_arities.iter().map(|&count| count as usize);
    let mut rest = corners.as_slice();
    let mut triangles = Vec::new();
    while let Some((face, after)) = rest.split_at_checked(counts.next().unwrap_or(3)) {
        if face.len() > MAX_CORNERS {
            return Err(LevelFault::TooMany { what: "corners in one face", limit: MAX_CORNERS });
        }
        draft.reserve(face.len().saturating_sub(2))?;
        triangulate(face, &mut triangles);
        rest = after;
    }
    Ok(triangles)
}

/// An OBJ or MTL file's positions, faces, names and diffuse colours, on their original lines.
fn essentials(bytes: &[u8]) -> String {
    let text = decode(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let mut kept = String::new();
    let mut statement = String::new();
    for line in text.lines() {
        // Files that were joined end to end have byte-order marks in the middle too.
        let line = line.split('#').next().unwrap_or("").trim_matches(['\u{feff}', '\u{1a}']);
        match line.trim_end().strip_suffix('\\') {
            Some(start) => statement.extend([start, " "]),
            None => {
                statement.push_str(line);
                keep(&statement, &mut kept);
                statement.clear();
            }
        }
        kept.push('\n');
    }
    kept
}

fn keep(statement: &str, kept: &mut String) {
    let mut words: Vec<&str> = statement.split_whitespace().collect();
    match words[..] {
        ["v", ..] | ["Kd", _, _, _, ..] => words.truncate(4),
        ["f", _, _, _, ..] => {
            words.iter_mut().for_each(|word| *word = word.split('/').next().unwrap_or(""));
        }
        ["o" | "g", ..] | ["mtllib" | "usemtl" | "newmtl", _, ..] => {}
        _ => return,
    }
    kept.push_str(&words.join(" "));
}

/// UTF-16 with a byte-order mark, or else UTF-8. Other encodings differ only in names.
fn decode(bytes: &[u8]) -> String {
    let unit = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8_lossy(bytes).into_owned(),
    };
    String::from_utf16_lossy(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit)))
}
