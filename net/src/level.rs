//! A level's files, and the messages by which a client loads a level.
//!
//! 1. The server stops a client's snapshots, ignores its moves, and sends a [`Notice`].
//! 2. The client drops all that it holds. It may ask for files, which come in parts.
//! 3. The client says that it has loaded, and the server begins with it as with a new client.
//!
//! All of these are reliable messages. Snapshots and moves are not, and may come late. So each end
//! names its first datagram that is not of the old level, and the other ignores earlier ones.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::wire::message_kind::MessageKind;
use crate::wire::{Malformed, codec};
use crate::{ClientId, EntityId};

pub(crate) const MAX_FILES: usize = 16;
/// Of all of one level's files together.
pub(crate) const MAX_FILE_BYTES: usize = 256 << 20;

/// One of a level's files, known by its contents alone. It displays as its BLAKE2s hash in 64
/// hexadecimal digits, which is a safe name for it in a cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LevelFile {
    hash: [u8; 32],
    size: u64,
}

impl LevelFile {
    /// The file with these contents. Compare it with the server's before you trust a cached copy.
    #[cfg(feature = "downloads")]
    pub fn of(contents: &[u8]) -> LevelFile {
        use blake2::{Blake2s256, Digest};
        LevelFile { hash: Blake2s256::digest(contents).into(), size: contents.len() as u64 }
    }

    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }
}

impl fmt::Display for LevelFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hash.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// Why a client did not get a level's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DownloadError {
    /// The client is not loading a level that has this file.
    #[error("the server does not offer that file now")]
    NotOffered,
    /// With the level's other downloads, it is over
    /// [`max_download_bytes`](crate::ClientConfig::max_download_bytes).
    #[error("the server's level is too large to download: {bytes} bytes, and the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// What the downloads would come to.
        bytes: u64,
        /// The limit.
        limit: u64,
    },
    /// What arrived does not have the file's hash.
    #[error("the download from the server is damaged: it does not match its hash")]
    Damaged,
    /// The connection ended first.
    #[error(
        "the download from the server was cut short, after {received} of {bytes} bytes: {reason}"
    )]
    #[non_exhaustive]
    CutShort {
        /// What had arrived.
        received: u64,
        /// What was asked for.
        bytes: u64,
        /// Why the connection ended.
        reason: crate::DisconnectReason,
    },
}

/// Tells a client to load a level.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Notice {
    /// Counts one client's notices, so that an answer to an earlier one is not taken for this one's.
    pub number: u32,
    pub first_seq: u64,
    pub you: (ClientId, Option<EntityId>),
    pub level: u64,
    pub welcome: Vec<u8>,
    pub files: Vec<LevelFile>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum ToClient {
    Notice(Notice),
    /// The message's tail is the next part of a file.
    Part {
        notice: u32,
        file: u8,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) enum ToServer {
    Download { notice: u32, file: u8 },
    Loaded { notice: u32, first_seq: u64 },
}

/// The head's length comes first, so that a long tail need not pass through serde.
pub(crate) fn write_message(head: &impl Serialize, tail: &[u8]) -> Vec<u8> {
    let head = codec::encode(head).expect("whole numbers and bytes always encode");
    MessageKind::Loading.join(&[&(head.len() as u16).to_le_bytes(), &head[..]].concat(), tail)
}

pub(crate) fn read_message<T: Serialize + DeserializeOwned>(
    message: &[u8],
) -> Result<(T, &[u8]), Malformed> {
    let (length, rest) = message.split_first_chunk().ok_or(Malformed)?;
    let (head, tail) =
        rest.split_at_checked(u16::from_le_bytes(*length).into()).ok_or(Malformed)?;
    Ok((codec::decode(head)?, tail))
}
