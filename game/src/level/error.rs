//! Why a level is refused.

use std::path::PathBuf;

use super::ScaleHint;
use super::source::MAX_COORDINATE;
use crate::gltf_file::GltfError;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LevelError {
    #[error("cannot use the level {path:?}: {fault}")]
    File { path: PathBuf, fault: LevelFault },
    #[error("cannot use the level: {0}")]
    Source(LevelFault),
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LevelFault {
    #[error("{0}")]
    Io(std::io::Error),
    #[error("a level is \"flat\", \"arena\", \"field\", or a file ending in .obj, .gltf or .glb")]
    Format,
    #[error("the scale must be a number above 0, not {0}")]
    Scale(f32),
    #[error("not valid OBJ at or before line {line}: {cause}")]
    Obj { line: usize, cause: String },
    #[error("{0}")]
    Gltf(GltfError),
    #[error("it has more {what} than the limit of {limit}")]
    TooMany { what: &'static str, limit: usize },
    #[error("the coordinate {0} is not within {MAX_COORDINATE} m of the origin; check the scale")]
    Coordinate(f32),
    #[error("it has no triangles")]
    Empty,
    #[error("it has no ground with room to stand on; check the scale, and that +Y is up")]
    NoGround,
    /// A fault that a wrong scale explains.
    #[error("{fault}; {hint}")]
    WrongScale { fault: Box<LevelFault>, hint: ScaleHint },
}

impl From<GltfError> for LevelFault {
    fn from(error: GltfError) -> LevelFault {
        LevelFault::Gltf(error)
    }
}
