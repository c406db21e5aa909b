//! Downloaded files on disk. Each is named by its hash, so a server never chooses a path.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hindsight_net::LevelFile;
use tempfile::NamedTempFile;

/// Beyond this, the files that were used longest ago are removed.
const MAX_BYTES: u64 = 512 << 20;
const EXTENSION: &str = "download";

fn path(folder: &Path, file: LevelFile) -> PathBuf {
    folder.join(format!("{file}.{EXTENSION}"))
}

/// `None` if the file is missing or has been damaged.
pub(super) fn read(folder: &Path, file: LevelFile) -> Option<Vec<u8>> {
    let mut contents = Vec::new();
    let cached = File::open(path(folder, file)).ok()?;
    (&cached).take(file.size()).read_to_end(&mut contents).ok()?;
    let _only_orders_removals = cached.set_modified(SystemTime::now());
    (LevelFile::of(&contents) == file).then_some(contents)
}

/// The file appears whole or not at all.
pub(super) fn write(folder: &Path, file: LevelFile, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut temporary = NamedTempFile::new_in(folder)?;
    temporary.write_all(contents)?;
    temporary.persist(path(folder, file))?;
    trim(folder, MAX_BYTES)
}

/// The folder may be one of the user's own, so only files with a name of ours are touched.
fn trim(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let is_ours = |path: &PathBuf| {
        let is_hash = |stem: &str| stem.len() == 64 && hex::decode(stem).is_ok();
        path.extension().is_some_and(|extension| extension == EXTENSION)
            && path.file_stem().and_then(|stem| stem.to_str()).is_some_and(is_hash)
    };
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(is_ours);
    let files = paths.filter_map(|path| {
        let metadata = path.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), path))
    });
    let mut files: Vec<_> = files.collect();
    files.sort();
    let mut kept_bytes = 0;
    for (_, bytes, path) in files.iter().rev() {
        kept_bytes += bytes;
        if kept_bytes > max_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_copy_that_was_changed_on_disk_is_not_used() {
        let (folder, file) = (tempfile::tempdir().unwrap(), LevelFile::of(b"level"));
        write(folder.path(), file, b"level").unwrap();
        assert_eq!(read(folder.path(), file).unwrap(), b"level");
        for damaged in ["lever", "lev"] {
            fs::write(path(folder.path(), file), damaged).unwrap();
            assert_eq!(read(folder.path(), file), None);
        }
    }

    #[test]
    fn a_full_cache_loses_its_oldest_file_and_nothing_of_the_users() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let files = [b"old", b"mid", b"new"].map(|contents| (LevelFile::of(contents), contents));
        for (age, (file, contents)) in (0..).zip(files) {
            write(folder, file, contents).unwrap();
            let written = File::options().write(true).open(path(folder, file)).unwrap();
            written.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(age)).unwrap();
        }
        fs::write(folder.join("mine.download"), [0; 100]).unwrap();
        trim(folder, 6).unwrap();
        assert_eq!(files.map(|(file, _)| path(folder, file).exists()), [false, true, true]);
        assert!(folder.join("mine.download").exists());
    }
}
