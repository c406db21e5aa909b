//! The client's side of the handshake.

use std::net::SocketAddr;
use std::time::Duration;

use super::access::{Credential, Proof};
use super::cookie::Cookie;
use super::message::{
    AttemptId, AuthMethod, Challenge, Identity, JoinOptions, MAX_GREETING, MAX_WELCOME, Message,
    WIRE_VERSION, prologue,
};
use super::token::{Ticket, Token};
use crate::connection::crypto::{self, ExchangeParams, Initiator, Key};
use crate::connection::packet::take;
use crate::connection::reason::DisconnectReason;
use crate::connection::session::Established;

const RESEND_INTERVAL: Duration = Duration::from_millis(100);
/// A player is waiting in mid-match, and more copies shorten the wait on a path with loss and jitter.
const RECONNECT_RESEND_INTERVAL: Duration = Duration::from_millis(40);
/// How long to wait for each of the server's two replies.
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(crate) struct DialerConfig {
    pub identity: Identity,
    pub options: JoinOptions,
    pub credential: Credential,
    /// For the server's `Connected` event: at most 256 bytes.
    pub greeting: Vec<u8>,
}

pub(in crate::connection) enum Progress {
    Accepted { keys: Established, welcome: Vec<u8>, reconnect_token: Option<Token> },
    Refused(DisconnectReason),
}

pub(in crate::connection) struct ClientHandshake {
    config: DialerConfig,
    reconnect_token: Option<Token>,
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
            reconnect_token: None,
            server,
            needs_encryption,
            attempt: u64::from_le_bytes(crypto::random()),
            waiting_since: None,
            next_resend: Duration::ZERO,
            exchange: None,
        }
    }

    /// Asks for the place that `token` was given for, on whichever level the server is by now.
    pub fn reconnecting(mut self, token: Token) -> Self {
        self.reconnect_token = Some(token);
        self.config.options.takes_any_level = true;
        self
    }

    pub fn has_timed_out(&mut self, now: Duration) -> bool {
        now >= *self.waiting_since.get_or_insert(now) + REPLY_TIMEOUT
    }

    /// The request to send, if one is due.
    pub fn poll_request(&mut self, now: Duration) -> Option<Vec<u8>> {
        if now < self.next_resend {
            return None;
        }
        let is_reconnect = self.reconnect_token.is_some();
        self.next_resend =
            now + if is_reconnect { RECONNECT_RESEND_INTERVAL } else { RESEND_INTERVAL };
        let message = match &self.exchange {
            None => Message::Hello { wire_version: WIRE_VERSION, stamp_us: now.as_micros() as u32 },
            Some(exchange) => Message::Connect {
                cookie: exchange.cookie,
                held_us: now.saturating_sub(exchange.cookie_received).as_micros() as u32,
                is_reconnect,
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
        let reconnect = self.reconnect_token.clone().map(Proof::Token);
        let auth_method = if reconnect.is_some() { AuthMethod::Reconnect } else { auth_method };
        let proof = reconnect.as_ref().unwrap_or(&self.config.credential.0);
        let (key, ticket) = match (auth_method, proof) {
            (AuthMethod::Nothing, Proof::None) => (Key::default(), Ticket::default()),
            (AuthMethod::Password, Proof::Password(password)) => {
                (crypto::hash_password(password, &salt), Ticket::default())
            }
            (AuthMethod::Token | AuthMethod::Reconnect, Proof::Token(token)) => {
                (token.key, token.ticket)
            }
            (AuthMethod::Password, _) => return Err(DisconnectReason::WrongPassword),
            (AuthMethod::Token | AuthMethod::Reconnect, _) | (_, Proof::Token(_)) => {
                return Err(DisconnectReason::BadToken);
            }
            (_, Proof::Password(_)) => return Err(DisconnectReason::UnexpectedPassword),
        };
        let params = ExchangeParams {
            encrypted,
            key: &key,
            prologue: &prologue(self.attempt, auth_method, &ticket),
        };
        let payload = self.config.identity.write(self.config.options, &self.config.greeting);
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
        let accepted = || {
            let mut welcome = payload.as_slice();
            let id = u16::from_le_bytes(take(&mut welcome)?);
            let reconnect_token = match take(&mut welcome)? {
                [0] => None,
                _ => Some(Token::from_bytes(&take::<64>(&mut welcome)?).ok()?),
            };
            let keys = Established { id, address: self.server, cipher: initiator.finish()?, rtt };
            let welcome = Some(welcome.to_vec()).filter(|bytes| bytes.len() <= MAX_WELCOME)?;
            Some(Progress::Accepted { keys, welcome, reconnect_token })
        };
        Some(accepted().unwrap_or(Progress::Refused(DisconnectReason::ProtocolViolation)))
    }
}
