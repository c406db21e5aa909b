//! Levels from the files that modelling tools write.
//!
//! [`read`] picks `obj` or `gltf_scene` by the file's extension. Both add named objects to a
//! `Draft`, which applies the scale and the limits and builds the [`LevelSource`]. `polygon`
//! triangulates OBJ's faces.

mod draft;
mod gltf_scene;
mod obj;
mod polygon;

use std::path::Path;

use draft::Draft;

use super::{LevelFault, LevelSource};

/// Also gives warnings for the file's maker.
pub(super) fn read(path: &Path, scale: f32) -> Result<(LevelSource, Vec<String>), LevelFault> {
    if !(scale.is_finite() && scale > 0.0) {
        return Err(LevelFault::Scale(scale));
    }
    let mut draft = Draft::new(scale);
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("obj") => obj::read(path, &mut draft)?,
        Some("gltf" | "glb") => gltf_scene::read(path, &mut draft)?,
        _ => return Err(LevelFault::Format),
    }
    Ok((draft.source, draft.warnings))
}
