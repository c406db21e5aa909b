//! Reads a glTF or GLB file and its buffers, for levels and rigs.
//!
//! The gltf crate panics on some malformed files that its own validation accepts. This module
//! checks for those, so callers can safely use the crate's readers for positions, indices, joints,
//! weights, inverse bind matrices and animations, and can assume that the nodes form a forest.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use base64::Engine;
use gltf::accessor::{DataType, Dimensions};
use gltf::animation::Property;
use gltf::json::validation::Checked;
use gltf::{Accessor, Document, Semantic};

/// The limit for a file, and for all of its buffers together.
pub const MAX_BYTES: u64 = 128 << 20;
/// A sparse accessor can claim any count without the bytes to back it.
const MAX_ELEMENTS: usize = 1 << 24;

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
    #[error("buffer {name:?}: {cause}")]
    Buffer { name: String, cause: String },
}

fn invalid(cause: impl ToString) -> GltfError {
    GltfError::Invalid(cause.to_string())
}

fn require(holds: bool, cause: impl FnOnce() -> String) -> Result<(), GltfError> {
    if holds { Ok(()) } else { Err(GltfError::Invalid(cause())) }
}

/// The document, and the bytes of each of its buffers. Images are not read.
pub fn read(path: &Path) -> Result<(Document, Vec<Vec<u8>>), GltfError> {
    let bytes = read_limited(path)?;
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
    require(!bytes.is_empty(), || "the file is empty".into())?;
    if let [b'g', b'l', b'T', b'F', _, _, _, _, a, b, c, d, ..] = *bytes {
        require(u32::from_le_bytes([a, b, c, d]) >= 12, || "its header gives no length".into())?;
    }
    let file = gltf::Gltf::from_slice_without_validation(bytes).map_err(invalid)?;
    let mut root = file.document.into_json();
    check_json(&mut root)?;
    let document = Document::from_json(root).map_err(invalid)?;
    let buffers = read_buffers(&document, file.blob, path.parent().unwrap_or(Path::new("")))?;
    document.accessors().try_for_each(|accessor| check_range(&accessor, &buffers))?;
    check_types(&document)?;
    check_forest(&document)?;
    Ok((document, buffers))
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

/// Rejects what would make the crate's validation itself panic, and what it would miss.
fn check_json(root: &mut gltf::json::Root) -> Result<(), GltfError> {
    let only_looks = ["KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_"];
    for name in std::mem::take(&mut root.extensions_required) {
        if !only_looks.iter().any(|prefix| name.starts_with(prefix)) {
            return Err(GltfError::Extension(name));
        }
    }
    // Textures of those extensions may lack a source, which validation would refuse.
    root.textures.clear();
    root.images.clear();
    for material in &mut root.materials {
        material.pbr_metallic_roughness.base_color_texture = None;
        material.pbr_metallic_roughness.metallic_roughness_texture = None;
        material.normal_texture = None;
        material.occlusion_texture = None;
        material.emissive_texture = None;
    }
    for primitive in root.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        for index in primitive.attributes.values() {
            require(index.value() < root.accessors.len(), || format!("no accessor {index}"))?;
        }
    }
    for channel in root.animations.iter().flat_map(|animation| &animation.channels) {
        let node = channel.target.node;
        require(node.value() < root.nodes.len(), || format!("an animation moves no node {node}"))?;
        require(channel.target.path != Checked::Invalid, || "unknown animated property".into())?;
    }
    Ok(())
}

fn read_buffers(
    document: &Document,
    mut blob: Option<Vec<u8>>,
    folder: &Path,
) -> Result<Vec<Vec<u8>>, GltfError> {
    let mut total = 0;
    let read_one = |buffer: gltf::Buffer| {
        let (name, bytes) = match buffer.source() {
            gltf::buffer::Source::Bin => ("BIN", blob.take().ok_or("it is missing".into())),
            gltf::buffer::Source::Uri(uri) => match uri.strip_prefix("data:") {
                Some(data) => ("data:", decode_data(data)),
                None => (uri, read_beside(uri, folder)),
            },
        };
        let fail = |cause| GltfError::Buffer { name: name.into(), cause };
        let bytes = bytes.map_err(fail)?;
        total += bytes.len() as u64;
        if total > MAX_BYTES {
            Err(fail(format!("the buffers pass the limit of {} MiB", MAX_BYTES >> 20)))
        } else if bytes.len() < buffer.length() {
            Err(fail(format!("it has {} bytes of {}", bytes.len(), buffer.length())))
        } else {
            Ok(bytes)
        }
    };
    document.buffers().map(read_one).collect()
}

fn decode_data(data: &str) -> Result<Vec<u8>, String> {
    let (_, encoded) = data.split_once(";base64,").ok_or("it is not base64")?;
    let decoded = base64::prelude::BASE64_STANDARD_NO_PAD.decode(encoded.trim_end_matches('='));
    decoded.map_err(|error| error.to_string())
}

fn read_beside(uri: &str, folder: &Path) -> Result<Vec<u8>, String> {
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
    if name.contains("://") || Path::new(&name).has_root() {
        return Err("only a relative path or a data: URI is read".into());
    }
    read_limited(&folder.join(name)).map_err(|error| error.to_string())
}

fn check_range(accessor: &Accessor, buffers: &[Vec<u8>]) -> Result<(), GltfError> {
    let fits = |view: gltf::buffer::View, offset: usize, count: usize, size: usize| {
        let stride = view.stride().unwrap_or(size);
        let view_end = view.offset().checked_add(view.length());
        (1..=MAX_ELEMENTS).contains(&count)
            && stride >= size
            && view_end.is_some_and(|end| end <= buffers[view.buffer().index()].len())
            && offset as u128 + stride as u128 * (count as u128 - 1) + size as u128
                <= view.length() as u128
    };
    let count = accessor.count();
    let size = accessor.size();
    let dense = accessor.view().is_none_or(|view| fits(view, accessor.offset(), count, size));
    let sparse = accessor.sparse().is_none_or(|sparse| {
        let indices = sparse.indices();
        let values = sparse.values();
        (sparse.count()..=MAX_ELEMENTS).contains(&count)
            && fits(indices.view(), indices.offset(), sparse.count(), indices.index_type().size())
            && fits(values.view(), values.offset(), sparse.count(), size)
    });
    require(dense && sparse, || {
        format!("accessor {} is empty or reaches outside its buffer", accessor.index())
    })
}

fn check_types(document: &Document) -> Result<(), GltfError> {
    use DataType::{F32, I8, I16, U8, U16, U32};
    use Dimensions::{Mat4, Scalar, Vec3, Vec4};
    let expect = |accessor: Accessor, shape, types: &[DataType]| {
        require(accessor.dimensions() == shape && types.contains(&accessor.data_type()), || {
            format!("accessor {} must be a {shape:?} of one of {types:?}", accessor.index())
        })
    };
    for primitive in document.meshes().flat_map(|mesh| mesh.primitives()) {
        for (semantic, accessor) in primitive.attributes() {
            match semantic {
                Semantic::Positions | Semantic::Normals => expect(accessor, Vec3, &[F32])?,
                Semantic::Joints(_) => expect(accessor, Vec4, &[U8, U16])?,
                Semantic::Weights(_) => expect(accessor, Vec4, &[U8, U16, F32])?,
                _ => {}
            }
        }
        if let Some(indices) = primitive.indices() {
            expect(indices, Scalar, &[U8, U16, U32])?;
        }
    }
    for matrices in document.skins().filter_map(|skin| skin.inverse_bind_matrices()) {
        expect(matrices, Mat4, &[F32])?;
    }
    for channel in document.animations().flat_map(|animation| animation.channels()) {
        expect(channel.sampler().input(), Scalar, &[F32])?;
        let output = channel.sampler().output();
        match channel.target().property() {
            Property::Translation | Property::Scale => expect(output, Vec3, &[F32])?,
            Property::Rotation => expect(output, Vec4, &[I8, U8, I16, U16, F32])?,
            Property::MorphTargetWeights => expect(output, Scalar, &[I8, U8, I16, U16, F32])?,
        }
    }
    Ok(())
}

/// No node has two parents or is its own ancestor.
fn check_forest(document: &Document) -> Result<(), GltfError> {
    let mut has_parent = vec![false; document.nodes().len()];
    for child in document.nodes().flat_map(|node| node.children()) {
        let index = child.index();
        require(!has_parent[index], || format!("node {index} has two parents"))?;
        has_parent[index] = true;
    }
    let mut open: Vec<_> = document.nodes().filter(|node| !has_parent[node.index()]).collect();
    let mut reached = 0;
    while let Some(node) = open.pop() {
        reached += 1;
        open.extend(node.children());
    }
    require(reached == has_parent.len(), || "its nodes form a cycle".into())
}
