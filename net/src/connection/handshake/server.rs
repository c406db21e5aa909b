//! The server's side of the handshake.

use std::net::SocketAddr;
use std::time::Duration;

use super::access::{Access, Rule};
use super::backlog::Backlog;
use super::cookie::CookieKey;
use super::message::{
    AttemptId, AuthMethod, Challenge, Identity, MAX_WELCOME, Message, WIRE_VERSION, prologue,
};
use super::token::{Ticket, UsedTokens};
use crate::connection::crypto::{self, ExchangeParams, Key, Responder, Salt};
use crate::connection::packet::ConnectionId;
use crate::connection::reason::DisconnectReason;
use crate::connection::session::{Established, PathSecret};

pub(crate) struct ListenerConfig {
    pub identity: Identity,
    pub access: Access,
    pub max_peers: usize,
    /// For each client's `Connected` event: at most 512 bytes.
    pub welcome: Vec<u8>,
}

/// A valid handshake datagram, and what to do about it.
pub(in crate::connection) enum Incoming {
    /// It came from an unverified address. Send this reply and keep no state.
    Reply(Vec<u8>),
    Request(Request),
}

/// A `Connect` whose cookie has verified its address.
pub(in crate::connection) struct Request {
    pub from: SocketAddr,
    pub attempt: AttemptId,
    /// When the cookie was issued. This distinguishes a new attempt from a delayed copy of an old
    /// one.
    pub began: Duration,
    rtt: Duration,
    ticket: Ticket,
    noise: Vec<u8>,
}

impl Request {
    pub fn refusal(&self, reason: DisconnectReason) -> Vec<u8> {
        Message::Refuse(reason).write(self.attempt)
    }
}

/// A client that has been sent `Accept`, but has not yet sent a sealed datagram.
pub(in crate::connection) struct PendingClient {
    pub greeting: Vec<u8>,
    pub ticket: Option<Ticket>,
    /// The `Accept` datagram, kept in case it must be resent.
    pub accept: Vec<u8>,
}

pub(in crate::connection) struct ServerHandshake {
    identity: Identity,
    welcome: Vec<u8>,
    encrypted: bool,
    auth_method: AuthMethod,
    /// The hashed password, the secret that tokens are derived from, or zeros on an open server.
    key: Key,
    salt: Salt,
    unix_time: Duration,
    used_tokens: UsedTokens,
    cookies: CookieKey,
    backlog: Backlog<Request>,
}

impl ServerHandshake {
    pub fn new(config: ListenerConfig, encrypted: bool) -> Self {
        assert!(config.welcome.len() <= MAX_WELCOME, "the welcome is too long");
        let salt = crypto::random();
        let (auth_method, key, unix_time) = match config.access.0 {
            Rule::Open => (AuthMethod::Nothing, Key::default(), Duration::ZERO),
            Rule::Password(text) => {
                (AuthMethod::Password, crypto::hash_password(&text, &salt), Duration::ZERO)
            }
            Rule::Tokens { secret, unix_time } => (AuthMethod::Token, secret, unix_time),
        };
        Self {
            identity: config.identity,
            welcome: config.welcome,
            encrypted,
            auth_method,
            key,
            salt,
            unix_time,
            used_tokens: UsedTokens::default(),
            cookies: CookieKey::random(),
            backlog: Backlog::new(),
        }
    }

    /// Parses a handshake datagram, at the cost of at most one hash and one MAC. Returns `None` if
    /// it is invalid.
    pub fn handle(&self, from: SocketAddr, datagram: &[u8], now: Duration) -> Option<Incoming> {
        let (attempt, message) = Message::read(datagram)?;
        let reply = match message {
            Message::Hello { wire_version, .. } if wire_version != WIRE_VERSION => {
                Message::Refuse(DisconnectReason::OtherVersion)
            }
            Message::Hello { .. } if self.encrypted && !crypto::AVAILABLE => {
                Message::Refuse(DisconnectReason::NoEncryption)
            }
            Message::Hello { stamp_us, .. } => Message::Challenge(Challenge {
                stamp_us,
                cookie: self.cookies.issue(from, attempt, now),
                salt: self.salt,
                auth_method: self.auth_method,
                encrypted: self.encrypted,
            }),
            Message::Connect { cookie, held_us, ticket, noise } => {
                let began = self.cookies.check(cookie, from, attempt, now)?;
                let rtt = now.saturating_sub(began + Duration::from_micros(held_us.into()));
                let noise = noise.to_vec();
                return Some(Incoming::Request(Request {
                    from,
                    attempt,
                    began,
                    rtt,
                    ticket,
                    noise,
                }));
            }
            _ => return None,
        };
        Some(Incoming::Reply(reply.write(attempt)))
    }

    pub fn enqueue(&mut self, request: Request) {
        self.backlog.push(request.from, request);
    }

    pub fn poll_request(&mut self) -> Option<Request> {
        self.backlog.pop()
    }

    /// Checks the client's credential and identity, and derives the keys for connection `id`. `id`
    /// is `None` when the server is full. That is checked last, so a client with a wrong password
    /// or version is told the more useful reason.
    pub fn authenticate(
        &mut self,
        request: &Request,
        id: Option<ConnectionId>,
        now: Duration,
    ) -> Result<(Established, PendingClient), DisconnectReason> {
        let (key, ticket, mismatch) = match self.auth_method {
            AuthMethod::Nothing => (self.key, None, DisconnectReason::ProtocolViolation),
            AuthMethod::Password => (self.key, None, DisconnectReason::WrongPassword),
            AuthMethod::Token => {
                (request.ticket.key(&self.key), Some(request.ticket), DisconnectReason::BadToken)
            }
        };
        let prologue = &prologue(request.attempt, self.auth_method, &request.ticket);
        let params = ExchangeParams { encrypted: self.encrypted, key: &key, prologue };
        let (responder, payload) = Responder::start(params, &request.noise).ok_or(mismatch)?;
        let greeting = self.identity.check(&payload)?.to_vec();
        if let Some(ticket) = &ticket {
            self.used_tokens.check(ticket, self.unix_time.saturating_add(now))?;
        }
        let id = id.ok_or(DisconnectReason::Full)?;
        let (cipher, noise) = responder
            .finish(&[id.to_le_bytes().as_slice(), &self.welcome].concat())
            .ok_or(DisconnectReason::ProtocolViolation)?;
        let accept = Message::Accept { noise: &noise }.write(request.attempt);
        let keys = Established { id, address: request.from, cipher, rtt: request.rtt };
        Ok((keys, PendingClient { greeting, ticket, accept }))
    }

    /// Marks a token as used. Call it only after the client's first sealed datagram, so that an
    /// eavesdropper cannot use up the token by replaying the `Connect`.
    pub fn spend(&mut self, ticket: Ticket, now: Duration) -> Result<(), DisconnectReason> {
        self.used_tokens.spend(ticket, self.unix_time.saturating_add(now))
    }

    /// What a peer must echo to prove that it receives at `address`.
    pub fn path_secret(&self, address: SocketAddr, attempt: AttemptId, seq: u64) -> PathSecret {
        self.cookies.tag(b"path", address, [attempt, seq])
    }
}
