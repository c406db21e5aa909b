//! Loading the server's level, on a client.

use super::Client;
use super::loading::Loading;
#[cfg(feature = "downloads")]
use crate::DownloadError;
use crate::level::ToServer;
use crate::{LevelFile, Networked};

impl<S: Networked, I: Networked> Client<S, I> {
    /// The fingerprint of the level that the client is on or is to load, once it is known.
    pub fn level(&self) -> Option<u64> {
        self.session.as_ref()?.level
    }

    /// Whether a [`LoadLevel`](crate::ClientEvent::LoadLevel) event has yet to be answered.
    pub fn is_loading(&self) -> bool {
        self.loading().is_some()
    }

    /// The [files](crate::ServerConfig::level_files) of the level to load, in the server's order.
    pub fn level_files(&self) -> &[LevelFile] {
        self.loading().map_or(&[], |loading| &loading.files)
    }

    /// Asks for one of [`level_files`](Self::level_files). A `Downloaded` or a `DownloadFailed` event
    /// follows, unless another `LoadLevel` comes first or you finish loading.
    #[cfg(feature = "downloads")]
    pub fn download(&mut self, file: LevelFile) -> Result<(), DownloadError> {
        let session = self.session.as_mut().ok_or(DownloadError::NotOffered)?;
        let loading = session.loading.as_mut().ok_or(DownloadError::NotOffered)?;
        session.unsent.extend(loading.request(file, self.config.max_download_bytes)?);
        Ok(())
    }

    /// How many bytes of this level's downloads have come, and of how many. `None` once all have.
    pub fn download_progress(&self) -> Option<(u64, u64)> {
        self.loading()?.progress()
    }

    /// Says that the game is ready to play on `level`, so that snapshots and moves begin. It does
    /// nothing if the server has gone on to another level by now.
    pub fn finish_loading(&mut self, level: u64) {
        if let Some(session) = self.session.as_mut().filter(|it| it.level == Some(level))
            && let Some(Loading { notice, first_seq, .. }) = session.loading.take()
        {
            session.unsent.push_back(ToServer::Loaded { notice, first_seq });
        }
    }

    fn loading(&self) -> Option<&Loading> {
        self.session.as_ref()?.loading.as_ref()
    }
}
