//! The handshake's datagrams. Each is its kind, the attempt, its own fields and a checksum.
//!
//! The layout of `Hello` and `Refuse` must never change, because they are how two different
//! versions discover the mismatch.

use super::cookie::Cookie;
use super::token::Ticket;
use crate::connection::crypto::Salt;
use crate::connection::packet::{checksummed, kind, take, verified};
use crate::connection::reason::DisconnectReason;

/// Raise it with any change to what goes on the wire.
pub(super) const WIRE_VERSION: u8 = 4;
pub(super) const MAX_GREETING: usize = 256;
pub(super) const MAX_WELCOME: usize = 512;

/// Pads a `Hello` to the length of its `Challenge`, so that the server cannot be used to amplify
/// traffic towards a spoofed address.
const HELLO_PADDING: usize = 41;

/// A random number that identifies one connection attempt. An attacker who cannot see it cannot
/// forge a reply.
pub(in crate::connection) type AttemptId = u64;

/// What a client and a server must have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Identity {
    pub version: u64,
    pub rules: u64,
    pub level: u64,
}

/// How a client wants to join.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct JoinOptions {
    /// It will load whichever level the server is on.
    pub takes_any_level: bool,
    pub is_spectator: bool,
}

impl Identity {
    pub(super) fn write(&self, options: JoinOptions, greeting: &[u8]) -> Vec<u8> {
        let words = [self.version, self.rules, self.level].map(u64::to_le_bytes);
        let options = u8::from(options.takes_any_level) | u8::from(options.is_spectator) << 1;
        [words.as_flattened(), &[options], greeting].concat()
    }

    /// Checks that the identity which a client wrote matches ours, and returns what follows it.
    pub(super) fn check<'a>(
        &self,
        mut bytes: &'a [u8],
    ) -> Result<(JoinOptions, &'a [u8]), DisconnectReason> {
        let mut is_next = |ours: u64| take(&mut bytes) == Some(ours.to_le_bytes());
        is_next(self.version).then_some(()).ok_or(DisconnectReason::OtherVersion)?;
        is_next(self.rules).then_some(()).ok_or(DisconnectReason::OtherRules)?;
        let has_level = is_next(self.level);
        let [bits] = take(&mut bytes).ok_or(DisconnectReason::ProtocolViolation)?;
        let options = JoinOptions { takes_any_level: bits & 1 != 0, is_spectator: bits & 2 != 0 };
        if !has_level && !options.takes_any_level {
            Err(DisconnectReason::OtherLevel)
        } else if bytes.len() > MAX_GREETING {
            Err(DisconnectReason::ProtocolViolation)
        } else {
            Ok((options, bytes))
        }
    }
}

/// How a server authenticates its clients.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum AuthMethod {
    Nothing,
    Password,
    Token,
    /// By the token that the server gave this client when it joined. No challenge asks for it.
    Reconnect,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Challenge {
    /// The timestamp from the `Hello`, echoed so that the client can measure the round trip even if
    /// it sent several.
    pub stamp_us: u32,
    pub cookie: Cookie,
    pub salt: Salt,
    pub auth_method: AuthMethod,
    pub encrypted: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Message<'a> {
    Hello {
        wire_version: u8,
        stamp_us: u32,
    },
    Challenge(Challenge),
    /// `held_us` is how long the client has had the cookie, so the server can time the trip too.
    Connect {
        cookie: Cookie,
        held_us: u32,
        is_reconnect: bool,
        ticket: Ticket,
        noise: &'a [u8],
    },
    Accept {
        noise: &'a [u8],
    },
    Refuse(DisconnectReason),
}

/// Binds the key exchange to what was said in the clear before it.
pub(super) fn prologue(attempt: AttemptId, auth_method: AuthMethod, ticket: &Ticket) -> Vec<u8> {
    [b"hindsight".as_slice(), &[WIRE_VERSION, auth_method as u8], &attempt.to_le_bytes(), &ticket.0]
        .concat()
}

impl<'a> Message<'a> {
    pub fn write(&self, attempt: AttemptId) -> Vec<u8> {
        let frame = |kind, fields: &[&[u8]]| {
            checksummed(&[&[kind], &attempt.to_le_bytes(), &fields.concat()])
        };
        let cookie_bytes =
            |cookie: Cookie| [cookie.issued_us.to_le_bytes().as_slice(), &cookie.tag].concat();
        match *self {
            Self::Hello { wire_version, stamp_us } => {
                frame(kind::HELLO, &[&[wire_version], &stamp_us.to_le_bytes(), &[0; HELLO_PADDING]])
            }
            Self::Challenge(Challenge { stamp_us, cookie, salt, auth_method, encrypted }) => {
                let params = [auth_method as u8, encrypted.into()];
                frame(
                    kind::CHALLENGE,
                    &[&stamp_us.to_le_bytes(), &cookie_bytes(cookie), &salt, &params],
                )
            }
            Self::Connect { cookie, held_us, is_reconnect, ticket, noise } => frame(
                kind::CONNECT,
                &[
                    &cookie_bytes(cookie),
                    &held_us.to_le_bytes(),
                    &[is_reconnect.into()],
                    &ticket.0,
                    noise,
                ],
            ),
            Self::Accept { noise } => frame(kind::ACCEPT, &[noise]),
            Self::Refuse(reason) => frame(kind::REFUSE, &[&[reason.code()]]),
        }
    }

    pub fn read(datagram: &'a [u8]) -> Option<(AttemptId, Self)> {
        let bytes = &mut verified(datagram)?;
        let [kind] = take(bytes)?;
        let attempt = u64::from_le_bytes(take(bytes)?);
        let cookie = |bytes: &mut &[u8]| {
            Some(Cookie { issued_us: u64::from_le_bytes(take(bytes)?), tag: take(bytes)? })
        };
        let message = match kind {
            kind::HELLO => {
                let [wire_version] = take(bytes)?;
                let stamp = take(bytes)?;
                take::<HELLO_PADDING>(bytes)?;
                Self::Hello { wire_version, stamp_us: u32::from_le_bytes(stamp) }
            }
            kind::CHALLENGE => Self::Challenge(Challenge {
                stamp_us: u32::from_le_bytes(take(bytes)?),
                cookie: cookie(bytes)?,
                salt: take(bytes)?,
                auth_method: match take(bytes)? {
                    [0] => AuthMethod::Nothing,
                    [1] => AuthMethod::Password,
                    [2] => AuthMethod::Token,
                    _ => return None,
                },
                encrypted: take(bytes)? != [0],
            }),
            kind::CONNECT => Self::Connect {
                cookie: cookie(bytes)?,
                held_us: u32::from_le_bytes(take(bytes)?),
                is_reconnect: take(bytes)? != [0],
                ticket: Ticket(take(bytes)?),
                noise: bytes,
            },
            kind::ACCEPT => Self::Accept { noise: bytes },
            kind::REFUSE => Self::Refuse(DisconnectReason::from_code(*bytes.first()?)),
            _ => return None,
        };
        Some((attempt, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_survive_the_wire_and_no_answer_to_a_hello_is_larger_than_it() {
        let cookie = Cookie { issued_us: 9, tag: [3; 16] };
        let challenge = Challenge {
            stamp_us: 5,
            cookie,
            salt: [4; 16],
            auth_method: AuthMethod::Token,
            encrypted: true,
        };
        let sizes = [
            Message::Hello { wire_version: WIRE_VERSION, stamp_us: 5 },
            Message::Challenge(challenge),
            Message::Refuse(DisconnectReason::OtherVersion),
            Message::Connect {
                cookie,
                held_us: 6,
                is_reconnect: true,
                ticket: Ticket([8; 32]),
                noise: b"first",
            },
            Message::Accept { noise: b"second" },
        ]
        .map(|message| {
            let datagram = message.write(77);
            assert!(Message::read(&datagram) == Some((77, message)));
            datagram.len()
        });
        assert!(sizes[1] <= sizes[0] && sizes[2] <= sizes[0]);
    }
}
