//! Who may join: what a server asks for, and what a client brings.

use std::fmt;
use std::time::Duration;

use super::token::Token;
use crate::connection::crypto::Key;

/// Who may join a server. The default lets anyone in.
#[derive(Clone, Default)]
pub struct Access(pub(super) Rule);

#[derive(Clone, Default)]
pub(super) enum Rule {
    #[default]
    Open,
    Password(String),
    #[cfg_attr(not(feature = "encryption"), expect(dead_code))]
    Tokens {
        secret: Key,
        unix_time: Duration,
    },
}

impl Access {
    /// Anyone may join. Connections are still encrypted.
    pub fn open() -> Self {
        Self(Rule::Open)
    }

    /// Only clients with the same [`Credential::password`] may join.
    pub fn password(password: impl Into<String>) -> Self {
        Self(Rule::Password(password.into()))
    }

    /// Only clients with a [`Token`] issued under `secret` may join. Give each run of each server
    /// its own random secret: a token can be used once on every server that accepts it.
    ///
    /// `unix_time` is the time since the Unix epoch at which the server's own clock reads zero.
    #[cfg(feature = "encryption")]
    pub fn tokens(secret: [u8; 32], unix_time: Duration) -> Self {
        Self(Rule::Tokens { secret, unix_time })
    }
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Rule::Open => "Access::open()",
            Rule::Password(_) => "Access::password(..)",
            Rule::Tokens { .. } => "Access::tokens(..)",
        })
    }
}

/// What a client brings to satisfy the server's [`Access`]. The default is nothing.
#[derive(Clone, Default)]
pub struct Credential(pub(super) Proof);

#[derive(Clone, Default)]
pub(super) enum Proof {
    #[default]
    None,
    Password(String),
    Token(Token),
}

impl Credential {
    /// For an open server.
    pub fn none() -> Self {
        Self(Proof::None)
    }

    /// For a server with [`Access::password`]. The password itself is never sent.
    pub fn password(password: impl Into<String>) -> Self {
        Self(Proof::Password(password.into()))
    }

    /// For a server that takes tokens.
    pub fn token(token: Token) -> Self {
        Self(Proof::Token(token))
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Proof::None => "Credential::none()",
            Proof::Password(_) => "Credential::password(..)",
            Proof::Token(_) => "Credential::token(..)",
        })
    }
}
