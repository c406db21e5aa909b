//! Every way in which a run can fail. Each displays as the one line that the user reads.

use std::io;
use std::path::PathBuf;

use hindsight_game::character::RigError;
use hindsight_game::client::LoadError;
use hindsight_game::level::LevelError;
use hindsight_game::play::Interruption;
use hindsight_game::server::SetupError;
use hindsight_net::{DisconnectReason, DownloadError};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error("cannot use the {what} {path:?}: {cause}")]
    File { what: &'static str, path: PathBuf, cause: String },
    #[error(transparent)]
    Level(#[from] LevelError),
    #[error("cannot use the rig {0}")]
    Rig(#[from] RigError),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("cannot resolve {address:?} as HOST:PORT: {cause}")]
    Resolve { address: String, cause: io::Error },
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: String, cause: io::Error },
    #[error("cannot join {server}: {reason}")]
    Refused { server: String, reason: DisconnectReason },
    #[error("cannot join {server}: {cause}{}", hint(cause))]
    NotLoaded { server: String, cause: LoadError },
    #[error("cannot follow the server to its next level: {cause}{}", hint(cause))]
    NotFollowed { cause: LoadError },
    #[error("disconnected: {0}")]
    Disconnected(DisconnectReason),
    #[error("stopped by a signal before play began")]
    Interrupted,
    #[error("{0}: add --headless to let a bot play")]
    NoWindow(String),
    #[error("{0}, so nothing can be watched: `hindsight-lab report` needs none")]
    NothingToWatchIn(String),
    #[error(transparent)]
    Recording(#[from] hindsight_game::recording::Error),
    #[error("cannot {doing}: {cause}")]
    System { doing: &'static str, cause: io::Error },
}

impl From<Interruption> for Failure {
    fn from(interruption: Interruption) -> Failure {
        match interruption {
            Interruption::NotLoaded(cause) => Failure::NotFollowed { cause },
            Interruption::Disconnected(reason) => Failure::Disconnected(reason),
        }
    }
}

impl Failure {
    /// For `map_err`: turns an I/O error into "cannot `doing`".
    pub fn cannot(doing: &'static str) -> impl FnOnce(io::Error) -> Failure {
        move |cause| Failure::System { doing, cause }
    }
}

fn hint(error: &LoadError) -> &'static str {
    match error {
        LoadError::OtherLevel => {
            " (leave out --level, or `level` in the config, to take the server's)"
        }
        LoadError::OtherRig => " (leave out --rig, or `rig` in the config, to take the server's)",
        LoadError::Download(DownloadError::TooLarge { .. }) => " (see --max-download-mb)",
        _ => "",
    }
}
