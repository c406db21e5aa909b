//! The server's side of the handshake.

use std::net::SocketAddr;
use std::time::Duration;

use super::access::{Access, Rule};
use super::backlog::Backlog;
use super::cookie::CookieKey;
use super::message::{
    AttemptId, AuthMethod, Challenge, Identity, JoinOptions, MAX_WELCOME, Message, WIRE_VERSION,
    prologue,
};
use super::token::{Ticket, Token, UsedTokens};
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
    is_reconnect: bool,
    rtt: Duration,
    ticket: Ticket,
    noise: Vec<u8>,
}

impl Request {
    /// The ticket of the place that it asks to have back, if it does.
    pub fn reconnects_to(&self) -> Option<Ticket> {
        self.is_reconnect.then_some(self.ticket)
    }

    pub fn refusal(&self, reason: DisconnectReason) -> Vec<u8> {
        Message::Refuse(reason).write(self.attempt)
    }
}

/// A client that has been sent `Accept`, but has not yet sent a sealed datagram.
pub(in crate::connection) struct PendingClient {
    pub greeting: Vec<u8>,
    pub options: JoinOptions,
    /// Of the token that it joins with.
    pub ticket: Option<Ticket>,
    /// What names its place, if the server keeps places.
    pub reconnect_ticket: Option<Ticket>,
    pub is_reconnect: bool,
    /// Which of the server's welcomes it was sent.
    pub welcome_number: u64,
    /// The `Accept` datagram, kept in case it must be resent.
    pub accept: Vec<u8>,
}

pub(in crate::connection) struct ServerHandshake {
    identity: Identity,
    welcome: Vec<u8>,
    /// How often the welcome has been replaced.
    pub welcome_number: u64,
    /// Whether clients get a token to reconnect with.
    pub keeps_places: bool,
    reconnect_secret: Key,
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
            welcome_number: 0,
            keeps_places: false,
            reconnect_secret: crypto::random(),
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

    pub fn set_level(&mut self, level: u64, welcome: Vec<u8>) {
        assert!(welcome.len() <= MAX_WELCOME, "the welcome is too long");
        self.identity.level = level;
        self.welcome = welcome;
        self.welcome_number += 1;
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
            Message::Connect { cookie, held_us, is_reconnect, ticket, noise } => {
                let began = self.cookies.check(cookie, from, attempt, now)?;
                let rtt = now.saturating_sub(began + Duration::from_micros(held_us.into()));
                let noise = noise.to_vec();
                return Some(Incoming::Request(Request {
                    from,
                    attempt,
                    began,
                    is_reconnect,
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

    /// Checks the client's credential and identity, and derives the keys for the connection whose id
    /// `find_room` gives. That is asked last, so a client with a wrong password or version is told the
    /// more useful reason.
    pub fn authenticate(
        &mut self,
        request: &Request,
        find_room: impl FnOnce(JoinOptions) -> Result<ConnectionId, DisconnectReason>,
        now: Duration,
    ) -> Result<(Established, PendingClient), DisconnectReason> {
        let &Request { is_reconnect, ticket, .. } = request;
        let auth_method = if is_reconnect { AuthMethod::Reconnect } else { self.auth_method };
        let (key, mismatch) = match auth_method {
            AuthMethod::Nothing => (self.key, DisconnectReason::ProtocolViolation),
            AuthMethod::Password => (self.key, DisconnectReason::WrongPassword),
            AuthMethod::Token => (ticket.key(&self.key), DisconnectReason::BadToken),
            AuthMethod::Reconnect => {
                (ticket.key(&self.reconnect_secret), DisconnectReason::PlaceNotKept)
            }
        };
        let prologue = &prologue(request.attempt, auth_method, &ticket);
        let params = ExchangeParams { encrypted: self.encrypted, key: &key, prologue };
        let (responder, payload) = Responder::start(params, &request.noise).ok_or(mismatch)?;
        let (options, greeting) = self.identity.check(&payload)?;
        let ticket = (auth_method == AuthMethod::Token).then_some(ticket);
        if let Some(ticket) = &ticket {
            self.used_tokens.check(ticket, self.unix_time.saturating_add(now))?;
        }
        let id = find_room(options)?;

        // A client keeps its first token, so that a lost `Accept` cannot leave it with a stale one.
        let token =
            (self.keeps_places && !is_reconnect).then(|| Token::random(&self.reconnect_secret));
        let token_bytes = token.as_ref().map(Token::to_bytes).unwrap_or_default();
        let reply = [&id.to_le_bytes()[..], &[token.is_some().into()], &token_bytes, &self.welcome];
        let (cipher, noise) =
            responder.finish(&reply.concat()).ok_or(DisconnectReason::ProtocolViolation)?;
        let client = PendingClient {
            greeting: greeting.to_vec(),
            options,
            ticket,
            reconnect_ticket: request.reconnects_to().or(token.map(|token| token.ticket)),
            is_reconnect,
            welcome_number: self.welcome_number,
            accept: Message::Accept { noise: &noise }.write(request.attempt),
        };
        Ok((Established { id, address: request.from, cipher, rtt: request.rtt }, client))
    }

    /// Marks a token as used. Call it only after the client's first sealed datagram, so that an
    /// eavesdropper cannot use up the token by replaying the `Connect`.
    pub fn spend(&mut self, ticket: Ticket, now: Duration) -> Result<(), DisconnectReason> {
        self.used_tokens.spend(ticket, self.unix_time.saturating_add(now))
    }

    /// Lets a used token in once more, until it expires.
    pub fn give_back(&mut self, ticket: &Ticket) {
        self.used_tokens.give_back(ticket);
    }

    /// What a peer must echo to prove that it receives at `address`.
    pub fn path_secret(&self, address: SocketAddr, attempt: AttemptId, seq: u64) -> PathSecret {
        self.cookies.tag(b"path", address, [attempt, seq])
    }
}
