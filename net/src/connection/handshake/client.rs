//! The client's side of the handshake.

use std::net::SocketAddr;
use std::time::Duration;

use super::access::{Credential, Proof};
use super::cookie::Cookie;
use super::message::{
    AttemptId, AuthMethod, Challenge, Identity, MAX_GREETING, MAX_WELCOME, Message, WIRE_VERSION,
    prologue,
};
use super::token::Ticket;
use crate::connection::crypto::{self, ExchangeParams, Initiator, Key};
use crate::connection::packet::take;
use crate::connection::reason::DisconnectReason;
use crate::connection::session::Established;

const RESEND_INTERVAL: Duration = Duration::from_millis(100);
/// How long to wait for each of the server's two replies.
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct DialerConfig {
    pub identity: Identity,
    pub credential: Credential,
    /// For the server's `Connected` event: at most 256 bytes.
    pub greeting: Vec<u8>,
}

pub(in crate::connection) enum Progress {
    Accepted { keys: Established, welcome: Vec<u8> },
    Refused(DisconnectReason),
}

pub(in crate::connection) struct ClientHandshake {
    config: DialerConfig,
    server: SocketAddr,
    needs_encryption: bool,
    attempt: AttemptId,
    waiting_since: Option<Duration>,
    next_resend: Duration,
    /// `None` until a challenge has come.
    exchange: Option<Exchange>,
}

struct Exchange {
    initiator: Initiator,
    noise: Vec<u8>,
    ticket: Ticket,
    cookie: Cookie,
    cookie_received: Duration,
    rtt: Duration,
}

impl ClientHandshake {
    pub fn new(config: DialerConfig, server: SocketAddr, needs_encryption: bool) -> Self {
        assert!(config.greeting.len() <= MAX_GREETING, "the greeting is too long");
        Self {
            config,
            server,
            needs_encryption,
            attempt: u64::from_le_bytes(crypto::random()),
            waiting_since: None,
            next_resend: Duration::ZERO,
            exchange: None,
        }
    }

    pub fn has_timed_out(&mut self, now: Duration) -> bool {
        now >= *self.waiting_since.get_or_insert(now) + REPLY_TIMEOUT
    }

    /// The request to send, if one is due.
    pub fn poll_request(&mut self, now: Duration) -> Option<Vec<u8>> {
        if now < self.next_resend {
            return None;
        }
        self.next_resend = now + RESEND_INTERVAL;
        let message = match &self.exchange {
            None => Message::Hello { wire_version: WIRE_VERSION, stamp_us: now.as_micros() as u32 },
            Some(exchange) => Message::Connect {
                cookie: exchange.cookie,
                held_us: now.saturating_sub(exchange.cookie_received).as_micros() as u32,
                ticket: exchange.ticket,
                noise: &exchange.noise,
            },
        };
        Some(message.write(self.attempt))
    }

    pub fn handle(&mut self, datagram: &[u8], now: Duration) -> Option<Progress> {
        match Message::read(datagram).filter(|(attempt, _)| *attempt == self.attempt)?.1 {
            Message::Challenge(challenge) if self.exchange.is_none() => {
                self.handle_challenge(challenge, now).err().map(Progress::Refused)
            }
            Message::Accept { noise } => self.finish(noise),
            Message::Refuse(reason) => Some(Progress::Refused(reason)),
            _ => None,
        }
    }

    fn handle_challenge(
        &mut self,
        challenge: Challenge,
        now: Duration,
    ) -> Result<(), DisconnectReason> {
        let Challenge { stamp_us, cookie, salt, auth_method, encrypted } = challenge;
        if self.needs_encryption && !encrypted {
            return Err(DisconnectReason::NoEncryption);
        }
        let (key, ticket) = match (auth_method, &self.config.credential.0) {
            (AuthMethod::Nothing, Proof::None) => (Key::default(), Ticket::default()),
            (AuthMethod::Password, Proof::Password(password)) => {
                (crypto::hash_password(password, &salt), Ticket::default())
            }
            (AuthMethod::Token, Proof::Token(token)) => (token.key, token.ticket),
            (AuthMethod::Password, _) => return Err(DisconnectReason::WrongPassword),
            (AuthMethod::Token, _) | (_, Proof::Token(_)) => {
                return Err(DisconnectReason::BadToken);
            }
            (_, Proof::Password(_)) => return Err(DisconnectReason::UnexpectedPassword),
        };
        let params = ExchangeParams {
            encrypted,
            key: &key,
            prologue: &prologue(self.attempt, auth_method, &ticket),
        };
        let payload = self.config.identity.write(&self.config.greeting);
        let (initiator, noise) =
            Initiator::start(params, &payload).ok_or(DisconnectReason::NoEncryption)?;
        let rtt = Duration::from_micros((now.as_micros() as u32).wrapping_sub(stamp_us).into());
        self.exchange =
            Some(Exchange { initiator, noise, ticket, cookie, cookie_received: now, rtt });
        self.waiting_since = Some(now);
        self.next_resend = now;
        Ok(())
    }

    fn finish(&mut self, noise: &[u8]) -> Option<Progress> {
        let payload = self.exchange.as_mut()?.initiator.read(noise)?;
        let Exchange { initiator, rtt, .. } = self.exchange.take()?;
        let mut welcome = payload.as_slice();
        Some(match (take(&mut welcome), initiator.finish()) {
            (Some(id), Some(cipher)) if welcome.len() <= MAX_WELCOME => Progress::Accepted {
                keys: Established { id: u16::from_le_bytes(id), address: self.server, cipher, rtt },
                welcome: welcome.to_vec(),
            },
            _ => Progress::Refused(DisconnectReason::ProtocolViolation),
        })
    }
}
