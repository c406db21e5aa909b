//! What the menu sets, and the file that keeps it for the next run.

use std::io;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub const SENSITIVITY: RangeInclusive<f32> = 0.01..=100.0;
pub const FOV_DEGREES: RangeInclusive<f32> = 50.0..=130.0;
pub const VOLUME: RangeInclusive<f32> = 0.0..=1.0;

/// `None` for what has not been chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preferences {
    pub sensitivity: Option<f32>,
    pub fov_degrees: Option<f32>,
    pub volume: Option<f32>,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PreferencesError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{}", .0.message())]
    Toml(#[from] toml::de::Error),
    #[error("{key} must be from {} to {}", range.start(), range.end())]
    OutOfRange { key: &'static str, range: RangeInclusive<f32> },
}

impl Preferences {
    /// Fills the gaps from `other`.
    pub fn or(self, other: Preferences) -> Preferences {
        Preferences {
            sensitivity: self.sensitivity.or(other.sensitivity),
            fov_degrees: self.fov_degrees.or(other.fov_degrees),
            volume: self.volume.or(other.volume),
        }
    }

    pub fn check(self) -> Result<Preferences, PreferencesError> {
        for (key, value, range) in [
            ("sensitivity", self.sensitivity, SENSITIVITY),
            ("fov_degrees", self.fov_degrees, FOV_DEGREES),
            ("volume", self.volume, VOLUME),
        ] {
            if value.is_some_and(|value| !range.contains(&value)) {
                return Err(PreferencesError::OutOfRange { key, range });
            }
        }
        Ok(self)
    }

    /// A file that does not exist yet is no error.
    pub fn load(path: &Path) -> Result<Preferences, PreferencesError> {
        match storage::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Preferences::default()),
            read => toml::from_slice::<Preferences>(&read?)?.check(),
        }
    }

    /// Adds these to what the file has. A file that cannot be read is left as it is.
    pub fn save(self, path: &Path) -> Result<(), PreferencesError> {
        let text = toml::to_string(&self.or(Preferences::load(path)?)).map_err(io::Error::other)?;
        Ok(storage::write(path, &text)?)
    }
}

#[cfg(not(target_arch = "wasm32"))]
mod storage {
    use std::io::{self, Write};
    use std::path::Path;

    pub(super) use crate::gltf_file::read_limited as read;

    pub fn write(path: &Path, text: &str) -> io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    }
}

/// In a browser, the path is a key in the page's local storage.
#[cfg(target_arch = "wasm32")]
mod storage {
    use std::io;
    use std::path::Path;

    pub fn read(path: &Path) -> io::Result<Vec<u8>> {
        let text = open()?.get_item(&path.to_string_lossy()).ok().flatten();
        text.map(String::into_bytes).ok_or(io::ErrorKind::NotFound.into())
    }

    pub fn write(path: &Path, text: &str) -> io::Result<()> {
        open()?.set_item(&path.to_string_lossy(), text).or(Err(io::ErrorKind::StorageFull.into()))
    }

    fn open() -> io::Result<web_sys::Storage> {
        let storage = web_sys::window().and_then(|window| window.local_storage().ok()?);
        storage.ok_or(io::ErrorKind::PermissionDenied.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_save_adds_to_the_file_and_a_damaged_file_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/preferences.toml");
        let quiet = Preferences { volume: Some(0.25), ..Preferences::default() };
        let wide = Preferences { fov_degrees: Some(110.0), ..Preferences::default() };
        quiet.save(&path).unwrap();
        wide.save(&path).unwrap();
        assert_eq!(Preferences::load(&path).unwrap(), quiet.or(wide));

        for damaged in ["volume = ", "volume = nan", "volme = 1"] {
            std::fs::write(&path, damaged).unwrap();
            assert!(quiet.save(&path).is_err());
            assert_eq!(std::fs::read_to_string(&path).unwrap(), damaged);
        }
    }
}
