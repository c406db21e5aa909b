//! The level that the server offers, and one client's way through loading it.

use std::collections::VecDeque;
use std::ops::Range;

use super::LevelConfig;
use crate::connection::Connection;
use crate::level::{Notice, ToClient, write_message};
use crate::{ClientId, EntityId, LevelFile};

const PART_BYTES: usize = 8 << 10;
/// Enough to keep the connection's window full, and little to wait behind if the level changes.
const MAX_BACKLOG_BYTES: u64 = 160 << 10;

pub(super) struct OfferedLevel {
    pub config: LevelConfig,
    files: Vec<LevelFile>,
}

impl OfferedLevel {
    pub fn new(config: LevelConfig) -> OfferedLevel {
        #[cfg(feature = "downloads")]
        let files = config.files.iter().map(|it| LevelFile::of(it)).collect();
        #[cfg(not(feature = "downloads"))]
        let files = Vec::new();
        OfferedLevel { config, files }
    }
}

#[derive(Default)]
pub(super) struct Loading {
    /// The number of its notice, once that has been queued.
    pub notice: Option<u32>,
    /// The files that it has asked for, each with how much has been queued.
    downloads: VecDeque<(u8, usize)>,
    /// Where in the connection's reliable bytes the parts lie that are not yet known to have arrived.
    unacked_parts: Range<u64>,
}

impl Loading {
    pub fn request(&mut self, file: u8, level: &OfferedLevel) {
        let is_new = self.downloads.iter().all(|&(other, _)| other != file);
        if is_new && usize::from(file) < level.files.len() {
            self.downloads.push_back((file, 0));
        }
    }

    /// Queues the notice, and then parts of files, as far as the connection has room.
    pub fn queue_messages(
        &mut self,
        you: (ClientId, Option<EntityId>),
        notices: &mut u32,
        level: &OfferedLevel,
        connection: &mut Connection,
    ) {
        let Some(notice) = self.notice else {
            let notice = ToClient::Notice(Notice {
                number: *notices,
                first_seq: connection.next_seq(),
                you,
                level: level.config.level,
                welcome: level.config.welcome.clone(),
                files: level.files.clone(),
            });
            if connection.send_reliable(&write_message(&notice, &[])).is_ok() {
                self.notice = Some(std::mem::replace(notices, notices.wrapping_add(1)));
            }
            return;
        };
        while let Some((file, queued)) = self.downloads.front_mut() {
            let rest = &level.config.files[usize::from(*file)][*queued..];
            let part = &rest[..rest.len().min(PART_BYTES)];
            let unacked = connection.reliable_unacked();
            let message = || write_message(&ToClient::Part { notice, file: *file }, part);
            if unacked.end - unacked.start > MAX_BACKLOG_BYTES
                || connection.send_reliable(&message()).is_err()
            {
                return;
            }
            if self.unacked_parts.is_empty() {
                self.unacked_parts.start = unacked.end;
            }
            self.unacked_parts.end = connection.reliable_unacked().end;
            *queued += part.len();
            if part.len() == rest.len() {
                self.downloads.pop_front();
            }
        }
    }

    /// How many bytes of parts the client has acknowledged since the last call.
    pub fn take_acked_bytes(&mut self, connection: &Connection) -> u64 {
        let Range { start, end } = self.unacked_parts;
        self.unacked_parts.start = connection.reliable_unacked().start.clamp(start, end);
        self.unacked_parts.start - start
    }
}
