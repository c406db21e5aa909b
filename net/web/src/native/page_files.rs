//! The page's files, held in memory. No request names a path on the disk, so none can leave the folder.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bytes::Bytes;
use flate2::Compression;
use flate2::read::GzEncoder;
use ring::digest::{SHA256, digest};
use walkdir::WalkDir;

use crate::Error;

const MAX_FILES: usize = 4096;
const MAX_BYTES: u64 = 256 << 20;

pub struct PageFile {
    pub plain: Bytes,
    pub gzipped: Bytes,
    pub media_type: &'static str,
    /// Weak, because it stands for both encodings.
    pub etag: String,
}

/// By their paths in a URL, such as `/index.html`. Hidden files and symbolic links are left out.
pub fn read(folder: &Path) -> Result<HashMap<String, PageFile>, Error> {
    let mut files = HashMap::new();
    let mut bytes_left = MAX_BYTES;
    let is_hidden = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    for entry in WalkDir::new(folder).into_iter().filter_entry(|entry| !is_hidden(entry)) {
        let entry = entry.map_err(|error| Error::file(folder, io::Error::from(error)))?;
        if !entry.file_type().is_file() {
            continue;
        }
        let path = entry.path();
        let mut plain = Vec::new();
        File::open(path)
            .and_then(|file| file.take(bytes_left + 1).read_to_end(&mut plain))
            .map_err(|error| Error::file(path, error))?;
        if plain.len() as u64 > bytes_left || files.len() == MAX_FILES {
            let limit = format!("a page has at most {MAX_FILES} files and {} MiB", MAX_BYTES >> 20);
            return Err(Error::file(folder, limit));
        }
        bytes_left -= plain.len() as u64;
        let parts = path.components().skip(folder.components().count());
        let name = parts.map(|part| format!("/{}", part.as_os_str().to_string_lossy())).collect();
        files.insert(name, PageFile::new(path, plain)?);
    }
    match files.contains_key("/index.html") {
        true => Ok(files),
        false => Err(Error::file(folder, "it is not a folder with an index.html")),
    }
}

impl PageFile {
    fn new(path: &Path, plain: Vec<u8>) -> io::Result<PageFile> {
        let mut gzipped = Vec::new();
        GzEncoder::new(&plain[..], Compression::default()).read_to_end(&mut gzipped)?;
        Ok(PageFile {
            gzipped: gzipped.into(),
            media_type: mime_guess::from_path(path)
                .first_raw()
                .unwrap_or("application/octet-stream"),
            etag: format!("W/\"{}\"", hex::encode(&digest(&SHA256, &plain).as_ref()[..16])),
            plain: plain.into(),
        })
    }
}
