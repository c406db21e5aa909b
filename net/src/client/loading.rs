//! A level that the client has yet to load, and its downloads.

use std::collections::VecDeque;

use super::ClientEvent;
#[cfg(feature = "downloads")]
use crate::level::ToServer;
use crate::level::{MAX_FILES, Notice};
use crate::protocol::MAX_WELCOME_BYTES;
use crate::wire::Malformed;
use crate::{DownloadError, LevelFile};

pub(super) struct Loading {
    pub notice: u32,
    pub files: Vec<LevelFile>,
    /// Our first datagram since the notice came.
    pub first_seq: u64,
    /// Each file that is on its way, with what has come of it.
    downloads: Vec<(u8, Vec<u8>)>,
    /// Of all downloads, finished ones too.
    received: u64,
    requested: u64,
}

impl Loading {
    pub fn new(notice: &Notice, first_seq: u64) -> Result<Loading, Malformed> {
        if notice.files.len() > MAX_FILES || notice.welcome.len() > MAX_WELCOME_BYTES {
            return Err(Malformed);
        }
        let files = notice.files.clone();
        let downloads = Vec::new();
        Ok(Loading {
            notice: notice.number,
            files,
            first_seq,
            downloads,
            received: 0,
            requested: 0,
        })
    }

    /// The request to send, unless the file is on its way already.
    #[cfg(feature = "downloads")]
    pub fn request(
        &mut self,
        file: LevelFile,
        limit: u64,
    ) -> Result<Option<ToServer>, DownloadError> {
        let index =
            self.files.iter().position(|&it| it == file).ok_or(DownloadError::NotOffered)? as u8;
        if self.downloads.iter().any(|(other, _)| *other == index) {
            return Ok(None);
        }
        let bytes = self.requested.saturating_add(file.size());
        if bytes > limit {
            return Err(DownloadError::TooLarge { bytes, limit });
        }
        self.requested = bytes;
        self.downloads.push((index, Vec::new()));
        Ok(Some(ToServer::Download { notice: self.notice, file: index }))
    }

    pub fn handle_part(
        &mut self,
        index: u8,
        part: &[u8],
        events: &mut VecDeque<ClientEvent>,
    ) -> Result<(), Malformed> {
        let at = self.downloads.iter().position(|(other, _)| *other == index).ok_or(Malformed)?;
        let file = self.files[usize::from(index)];
        let contents = &mut self.downloads[at].1;
        contents.extend_from_slice(part);
        self.received += part.len() as u64;
        if contents.len() as u64 >= file.size() {
            let (_, contents) = self.downloads.remove(at);
            #[cfg(feature = "downloads")]
            let is_intact = LevelFile::of(&contents) == file;
            // Such a build asks for no file, and so never comes here.
            #[cfg(not(feature = "downloads"))]
            let is_intact = false;
            events.push_back(match is_intact {
                true => ClientEvent::Downloaded(file, contents),
                false => ClientEvent::DownloadFailed(DownloadError::Damaged),
            });
        }
        Ok(())
    }

    /// The bytes received and the bytes requested, while any are on their way.
    pub fn progress(&self) -> Option<(u64, u64)> {
        (!self.downloads.is_empty()).then_some((self.received.min(self.requested), self.requested))
    }
}
