//! Where a file's bytes are: the chunks of a GLB, `data:` URLs, and files beside it.

use std::path::Path;

use data_url::DataUrl;
use gltf::Document;
use gltf::buffer::Source;

use super::{GltfError, MAX_BYTES, invalid, read_limited, require};

/// The JSON, and the binary chunk if this is a GLB that has one.
pub(super) fn split(file: &[u8]) -> Result<(&[u8], Option<&[u8]>), GltfError> {
    require(!file.is_empty(), || "the file is empty".into())?;
    if !file.starts_with(b"glTF") {
        return Ok((file, None));
    }
    let cut_short = || invalid("the file is cut short");
    let version = word(file, 4).ok_or_else(cut_short)?;
    if version != 2 {
        return Err(GltfError::Version(version.to_string()));
    }
    // Some exporters understate the file's length, so the chunks' own lengths are trusted instead.
    word(file, 8).filter(|&length| length <= file.len()).ok_or_else(cut_short)?;
    let chunks = &file[12..];
    require(chunks.get(4..8) == Some(b"JSON"), || "its first chunk is not JSON".into())?;
    let (json, rest) = chunk(chunks).ok_or_else(cut_short)?;
    // The binary chunk can only be the second. Any others belong to extensions.
    if rest.get(4..8) != Some(b"BIN\0") {
        return Ok((json, None));
    }
    let (binary, _) = chunk(rest).ok_or_else(cut_short)?;
    Ok((json, Some(binary)))
}

/// The contents of the first chunk, and what follows it.
fn chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    bytes.get(8..)?.split_at_checked(word(bytes, 0)?)
}

fn word(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

pub(super) fn read_buffers(
    document: &Document,
    binary_chunk: Option<&[u8]>,
    folder: &Path,
) -> Result<Vec<Vec<u8>>, GltfError> {
    let mut total = 0;
    let read_one = |buffer: gltf::Buffer| {
        let (name, bytes) = match buffer.source() {
            // Only an extension can give such a buffer its contents.
            Source::Bin if buffer.index() > 0 => return Ok(Vec::new()),
            Source::Bin => {
                ("BIN".into(), binary_chunk.map(Vec::from).ok_or("it is missing".into()))
            }
            Source::Uri(uri) => read_uri(uri, folder),
        };
        let fail = |cause| GltfError::Buffer { name: name.clone(), cause };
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

/// What to call it in a message, and its contents.
pub(super) fn read_uri(uri: &str, folder: &Path) -> (String, Result<Vec<u8>, String>) {
    match DataUrl::process(uri) {
        Ok(url) => {
            let decoded = url.decode_to_vec().map(|(bytes, _)| bytes);
            ("data:".into(), decoded.map_err(|error| format!("it is not base64: {error}")))
        }
        Err(_) => (uri.chars().take(200).collect(), read_beside(uri, folder)),
    }
}

fn read_beside(uri: &str, folder: &Path) -> Result<Vec<u8>, String> {
    let name = percent_encoding::percent_decode_str(uri.trim()).decode_utf8_lossy();
    let name = name.replace('\\', "/");
    if name.contains("://") || Path::new(&name).has_root() {
        return Err("only a relative path or a data: URI is read".into());
    }
    read_limited(&folder.join(name)).map_err(|error| error.to_string())
}
