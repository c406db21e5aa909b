//! The server's side of the handshake.

use std::net::SocketAddr;
use std::time::Duration;

use super::access::{Access, Rule};
use super::backlog::Backlog;
use super::cookie::CookieKey;
use super::message::{
    Attempt, Challenge, Demand, Identity, MAX_WELCOME, Message, WIRE_VERSION, prologue,
};
use super::token::{Spent, Ticket};
use crate::connection::crypto::{self, Key, Responder, Salt, Terms};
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

/// A handshake datagram that deserves a response.
pub(in crate::connection) enum Heard {
    /// From an unproven address: send this back and forget it.
    Reply(Vec<u8>),
    Request(Request),
}

/// A `Connect` from an address that its cookie proves.
pub(in crate::connection) struct Request {
    pub from: SocketAddr,
    pub attempt: Attempt,
    /// When the cookie was issued, which tells a new attempt from an echo of an old one.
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

/// A client that has been sent keys, but has yet to use them.
pub(in crate::connection) struct Applicant {
    pub greeting: Vec<u8>,
    pub ticket: Option<Ticket>,
    /// The reply, kept to be repeated.
    pub accept: Vec<u8>,
}

pub(in crate::connection) struct Doorman {
    identity: Identity,
    welcome: Vec<u8>,
    encrypted: bool,
    demand: Demand,
    /// The stretched password, the secret behind tokens, or zeros.
    key: Key,
    salt: Salt,
    unix_time: Duration,
    spent: Spent,
    cookies: CookieKey,
    backlog: Backlog<Request>,
}

impl Doorman {
    pub fn new(config: ListenerConfig, encrypted: bool) -> Self {
        assert!(config.welcome.len() <= MAX_WELCOME, "the welcome is too long");
        let salt = crypto::random();
        let (demand, key, unix_time) = match config.access.0 {
            Rule::Open => (Demand::Nothing, Key::default(), Duration::ZERO),
            Rule::Password(text) => {
                (Demand::Password, crypto::stretch(&text, &salt), Duration::ZERO)
            }
            Rule::Tokens { secret, unix_time } => (Demand::Token, secret, unix_time),
        };
        Self {
            identity: config.identity,
            welcome: config.welcome,
            encrypted,
            demand,
            key,
            salt,
            unix_time,
            spent: Spent::default(),
            cookies: CookieKey::random(),
            backlog: Backlog::new(),
        }
    }

    /// Costs one hash and one MAC at most. `None` for junk.
    pub fn hear(&self, from: SocketAddr, datagram: &[u8], now: Duration) -> Option<Heard> {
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
                demand: self.demand,
                encrypted: self.encrypted,
            }),
            Message::Connect { cookie, held_us, ticket, noise } => {
                let began = self.cookies.check(cookie, from, attempt, now)?;
                let rtt = now.saturating_sub(began + Duration::from_micros(held_us.into()));
                let noise = noise.to_vec();
                return Some(Heard::Request(Request { from, attempt, began, rtt, ticket, noise }));
            }
            _ => return None,
        };
        Some(Heard::Reply(reply.write(attempt)))
    }

    pub fn enqueue(&mut self, request: Request) {
        self.backlog.push(request.from, request);
    }

    pub fn poll_request(&mut self) -> Option<Request> {
        self.backlog.pop()
    }

    /// Checks the credential and identity, and makes keys for connection `id`, which is `None`
    /// when the server is full. A client that could never join is told that instead.
    pub fn examine(
        &mut self,
        request: &Request,
        id: Option<ConnectionId>,
        now: Duration,
    ) -> Result<(Established, Applicant), DisconnectReason> {
        let (key, ticket, mismatch) = match self.demand {
            Demand::Nothing => (self.key, None, DisconnectReason::ProtocolViolation),
            Demand::Password => (self.key, None, DisconnectReason::WrongPassword),
            Demand::Token => {
                (request.ticket.key(&self.key), Some(request.ticket), DisconnectReason::BadToken)
            }
        };
        let prologue = &prologue(request.attempt, self.demand, &request.ticket);
        let terms = Terms { encrypted: self.encrypted, key: &key, prologue };
        let (responder, payload) = Responder::start(terms, &request.noise).ok_or(mismatch)?;
        let greeting = self.identity.check(&payload)?.to_vec();
        if let Some(ticket) = &ticket {
            self.spent.check(ticket, self.unix_time.saturating_add(now))?;
        }
        let id = id.ok_or(DisconnectReason::Full)?;
        let (cipher, noise) = responder
            .finish(&[id.to_le_bytes().as_slice(), &self.welcome].concat())
            .ok_or(DisconnectReason::ProtocolViolation)?;
        let accept = Message::Accept { noise: &noise }.write(request.attempt);
        let keys = Established { id, address: request.from, cipher, rtt: request.rtt };
        Ok((keys, Applicant { greeting, ticket, accept }))
    }

    /// Uses up a token. That waits for the applicant's first sealed datagram, so that whoever
    /// copies a `Connect` off the wire cannot waste it.
    pub fn spend(&mut self, ticket: Ticket, now: Duration) -> Result<(), DisconnectReason> {
        self.spent.spend(ticket, self.unix_time.saturating_add(now))
    }

    /// What a peer must echo to prove that it receives at `address`.
    pub fn path_secret(&self, address: SocketAddr, attempt: Attempt, seq: u64) -> PathSecret {
        self.cookies.tag(b"path", address, [attempt, seq])
    }
}
