//! Why a rig cannot be used.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RigError {
    /// `advice` says what is wrong with the model or its mapping file, and what to do about it.
    #[error("{}: {advice}", path.display())]
    File { path: PathBuf, advice: String },
    #[error("the stored rig is damaged: {0}")]
    Damaged(&'static str),
}
