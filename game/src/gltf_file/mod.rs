//! Reads a glTF or GLB file, for levels and rigs.
//!
//! The gltf crate refuses much that the specification allows, and its readers panic on some
//! malformed files. So it only gives us the document's types, and the rest is here.
//!
//! Opening a file takes three steps: `container` finds the JSON and the buffers, `subset` rewrites
//! the JSON as the part of glTF that the crate parses, and `validate` checks its indices and that
//! the nodes form a forest. The `textures` are read apart from that.
//! Callers then walk a `scene`, and read each `primitive` or `accessor`.
//! An accessor is checked only when it is read, so data that we have no use for refuses no file.

mod accessor;
mod container;
mod primitive;
mod scene;
mod subset;
mod textures;
mod validate;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub(crate) use accessor::Elements;
use gltf::Document;
pub(crate) use primitive::Geometry;
pub(crate) use scene::SceneNode;
use subset::{NodeExtensions, Parsed};
pub(crate) use textures::{TextureMapping, Textures};

/// The limit for a file, and for all of its buffers together.
pub const MAX_BYTES: u64 = 128 << 20;

/// Why a file cannot be read. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GltfError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("not valid glTF: {0}")]
    Invalid(String),
    #[error("it needs the extension {0:?}; export it without that")]
    Extension(String),
    #[error("it needs glTF {0:?}; export it as glTF 2.0")]
    Version(String),
    #[error("buffer {name:?}: {cause}")]
    Buffer { name: String, cause: String },
    #[error("it has more {what} than the limit of {limit}")]
    TooMany { what: &'static str, limit: usize },
}

fn invalid(cause: impl ToString) -> GltfError {
    GltfError::Invalid(cause.to_string())
}

fn require(holds: bool, cause: impl FnOnce() -> String) -> Result<(), GltfError> {
    if holds { Ok(()) } else { Err(GltfError::Invalid(cause())) }
}

pub(crate) struct GltfFile {
    /// It has no cameras, images or textures. Its accessors must be read by [`GltfFile::elements`].
    pub document: Document,
    pub textures: Textures,
    buffers: Vec<Vec<u8>>,
    /// One for each node.
    extensions: Vec<NodeExtensions>,
}

impl GltfFile {
    pub fn read(path: &Path) -> Result<GltfFile, GltfError> {
        let bytes = read_limited(path)?;
        let (json, binary_chunk) = container::split(&bytes)?;
        let Parsed { root, extensions, materials } = subset::parse(json)?;
        let document = validate::document(root)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let buffers = container::read_buffers(&document, binary_chunk, folder)?;
        let mut file = GltfFile { document, textures: Textures::default(), buffers, extensions };
        file.textures = Textures::read(&materials, &file, folder);
        Ok(file)
    }
}

/// Reads a regular file of at most [`MAX_BYTES`]. Pipes and devices are refused, because they could
/// block for ever.
pub(crate) fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        return Err(io::Error::other(format!("it is larger than the limit of {limit} MiB")));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
