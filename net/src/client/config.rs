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
    /// Must equal the server's.
    pub level: u64,
    /// Names the fields at fault in each [`Correction`](crate::Correction), and logs it. Off by
    /// default, when it costs nothing.
    pub explain_corrections: bool,
}

impl ClientConfig {
    /// The defaults, with these rules.
    pub fn new(rules: Rules) -> ClientConfig {
        let name = String::new();
        let credential = Credential::default();
        ClientConfig { rules, name, credential, version: 0, level: 0, explain_corrections: false }
    }
}
