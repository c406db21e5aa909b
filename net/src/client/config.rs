//! A client's settings.

use crate::{Credential, Rules};

/// A client's settings. Start from [`ClientConfig::new`] and change the fields that you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct ClientConfig {
    /// The same table as the server's.
    pub rules: Rules,
    /// The player's name. Only its first 64 bytes are sent.
    pub name: String,
    /// A password or a token, if the server wants one.
    pub credential: Credential,
    /// Must equal the server's.
    pub version: u64,
    /// Must equal the server's, unless the client takes any.
    pub level: u64,
    /// Joins whichever level the server is on, and begins with a
    /// [`LoadLevel`](crate::ClientEvent::LoadLevel) event. Off by default.
    pub takes_any_level: bool,
    /// The most that the client will download for one level: 64 MiB by default.
    pub max_download_bytes: u64,
    /// Only watches, with no entity, state or moves, if the server
    /// [allows it](crate::ServerConfig::max_spectators). Off by default.
    pub is_spectator: bool,
    /// Names the fields at fault in each [`Correction`](crate::Correction), and logs it. Off by
    /// default, when it costs nothing.
    pub explain_corrections: bool,
}

impl ClientConfig {
    /// The defaults, with these rules.
    pub fn new(rules: Rules) -> ClientConfig {
        ClientConfig {
            rules,
            name: String::new(),
            credential: Credential::default(),
            version: 0,
            level: 0,
            takes_any_level: false,
            max_download_bytes: 64 << 20,
            is_spectator: false,
            explain_corrections: false,
        }
    }
}
