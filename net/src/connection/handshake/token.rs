//! Tokens that a matchmaker issues, and the server's memory of those that were used.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::connection::crypto::{self, Key};
use crate::connection::reason::DisconnectReason as Reason;

/// The most unexpired tokens that a server remembers. Beyond that it reports itself full.
const MAX_USED_TOKENS: usize = 65_536;

/// Lets one player join one server, once, before it expires.
///
/// A matchmaker that shares a secret with the server issues it, and hands it to the player over a
/// private channel such as HTTPS. It displays as, and parses from, 128 hexadecimal digits.
#[derive(Clone, PartialEq, Eq)]
pub struct Token {
    pub(super) ticket: Ticket,
    /// Never sent. The server derives it from the ticket.
    pub(super) key: Key,
}

/// The bytes or text are not a [`Token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a join token: one is 64 bytes, or 128 hexadecimal digits")]
#[non_exhaustive]
pub struct InvalidToken;

/// The half of a token that travels in the clear: expiry, user and a random serial number. The
/// expiry comes first, big-endian, so that tickets sort by it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::connection) struct Ticket(pub(super) [u8; 32]);

impl Ticket {
    pub fn user(&self) -> u64 {
        u64::from_be_bytes(self.0.as_chunks().0[1])
    }

    pub(super) fn expires(&self) -> Duration {
        Duration::from_secs(u64::from_be_bytes(self.0.as_chunks().0[0]))
    }

    pub(super) fn key(&self, secret: &Key) -> Key {
        crypto::mac(secret, &[b"hindsight token", &self.0])
    }
}

impl Token {
    /// Issues a token for `user`, a number of your choosing that the server learns when the player
    /// joins. `expires` is the time since the Unix epoch, and counts in whole seconds.
    ///
    /// `secret` is what the server gave to [`Access::tokens`](crate::Access::tokens).
    #[cfg(feature = "encryption")]
    pub fn issue(secret: &[u8; 32], user: u64, expires: Duration) -> Self {
        let mut ticket = Ticket(crypto::random());
        ticket.0[..8].copy_from_slice(&expires.as_secs().to_be_bytes());
        ticket.0[8..16].copy_from_slice(&user.to_be_bytes());
        Self { ticket, key: ticket.key(secret) }
    }

    /// A token that means nothing but itself, for a client to reconnect with.
    pub(super) fn random(secret: &Key) -> Self {
        let ticket = Ticket(crypto::random());
        Self { ticket, key: ticket.key(secret) }
    }

    /// The user that it was issued for.
    pub fn user(&self) -> u64 {
        self.ticket.user()
    }

    /// When it stops working, as time since the Unix epoch.
    pub fn expires(&self) -> Duration {
        self.ticket.expires()
    }

    /// The token as bytes, which are as secret as a password.
    pub fn to_bytes(&self) -> Vec<u8> {
        [self.ticket.0, self.key].concat()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes). Only the server can tell if it is genuine.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, InvalidToken> {
        match bytes.as_chunks() {
            (&[ticket, key], []) => Ok(Self { ticket: Ticket(ticket), key }),
            _ => Err(InvalidToken),
        }
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_bytes().iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl FromStr for Token {
    type Err = InvalidToken;

    fn from_str(text: &str) -> Result<Self, InvalidToken> {
        let (pairs, []) = text.trim().as_bytes().as_chunks() else { return Err(InvalidToken) };
        let digit = |byte: u8| char::from(byte).to_digit(16);
        let bytes = pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8));
        Self::from_bytes(&bytes.collect::<Option<Vec<u8>>>().ok_or(InvalidToken)?)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut token = f.debug_struct("Token");
        token.field("user", &self.user()).field("expires", &self.expires()).finish_non_exhaustive()
    }
}

/// Used tickets, kept until they would be refused as expired anyway.
#[derive(Default)]
pub(super) struct UsedTokens(BTreeSet<Ticket>);

impl UsedTokens {
    pub fn check(&mut self, ticket: &Ticket, unix_now: Duration) -> Result<(), Reason> {
        while self.0.first().is_some_and(|oldest| oldest.expires() <= unix_now) {
            self.0.pop_first();
        }
        if ticket.expires() <= unix_now || self.0.contains(ticket) {
            Err(Reason::BadToken)
        } else if self.0.len() >= MAX_USED_TOKENS {
            Err(Reason::Full)
        } else {
            Ok(())
        }
    }

    pub fn spend(&mut self, ticket: Ticket, unix_now: Duration) -> Result<(), Reason> {
        self.check(&ticket, unix_now)?;
        self.0.insert(ticket);
        Ok(())
    }

    pub fn give_back(&mut self, ticket: &Ticket) {
        self.0.remove(ticket);
    }
}

#[cfg(all(test, feature = "encryption"))]
mod tests {
    use super::*;

    #[test]
    fn a_token_survives_text_and_bytes_and_nothing_else_parses() {
        let token = Token::issue(&[7; 32], 42, Duration::from_secs(1000));
        assert_eq!((token.user(), token.expires().as_secs()), (42, 1000));
        assert_eq!(Token::from_bytes(&token.to_bytes()).as_ref(), Ok(&token));
        let text = token.to_string();
        assert_eq!(format!(" {}\r\n", text.to_uppercase()).parse().as_ref(), Ok(&token));
        for wrong in ["", &text[1..], &text[2..], &format!("é{}", &text[2..]), &text.repeat(2)] {
            assert_eq!(wrong.parse::<Token>(), Err(InvalidToken));
        }
    }

    #[test]
    fn spent_tickets_are_bounded_and_forgotten_once_expired() {
        let s = Duration::from_secs;
        let ticket = |expires| Token::issue(&[7; 32], 1, s(expires)).ticket;
        let mut spent = UsedTokens::default();
        for _ in 0..MAX_USED_TOKENS {
            spent.spend(ticket(10), s(0)).unwrap();
        }
        assert_eq!(spent.spend(ticket(20), s(9)), Err(Reason::Full));
        assert_eq!(spent.spend(ticket(20), s(10)), Ok(()));
        assert_eq!(spent.0.len(), 1);
    }
}
