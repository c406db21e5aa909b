//! The client's end of a connection.

use std::net::SocketAddr;
use std::time::Duration;

use super::channel::{Connection, PayloadError};
use super::handshake::{ClientHandshake, DialerConfig, Progress, Token};
use super::owned_transport::OwnedTransport;
use super::reason::DisconnectReason;
use super::session::{ClosePacket, Data, Opened, Scratch, Session, Side};
use crate::transport::{MAX_DATAGRAM, Transport};

/// Bounds the work of one round, which is the calls to `poll` until it returns `None`.
const MAX_DATAGRAMS_PER_ROUND: usize = 2048;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum DialerEvent {
    /// The server learns of the client from its first datagram, so send one soon.
    Connected { welcome: Vec<u8> },
    /// Its acknowledgements and messages are already in the [`Connection`].
    Datagram { seq: u64 },
    /// The connection timed out, and the server keeps our place. `Connected` or `Disconnected` follows.
    Reconnecting,
    /// The last event.
    Disconnected(DisconnectReason),
}

pub(crate) struct Dialer {
    transport: OwnedTransport,
    server: SocketAddr,
    config: DialerConfig,
    reconnect_token: Option<Token>,
    /// How long the server keeps our place.
    pub reconnect_window: Duration,
    /// While reconnecting: when to stop.
    gives_up_at: Option<Duration>,
    state: State,
    scratch: Scratch,
    inbox: Vec<u8>,
    taken: usize,
    /// When the last round ended. A datagram's reported wait is capped at the time since then,
    /// because a real socket's wait can exceed all the time that has passed on a virtual clock.
    last_round: Duration,
}

enum State {
    Connecting(Box<ClientHandshake>),
    Connected(Box<Session>),
    Closed(Option<ClosePacket>),
}

impl Dialer {
    /// Sends nothing, and starts no timer, before the first poll.
    pub fn new(
        transport: Box<dyn Transport + Send>,
        server: SocketAddr,
        config: DialerConfig,
    ) -> Self {
        let handshake = ClientHandshake::new(config.clone(), server, transport.needs_encryption());
        Self {
            transport: OwnedTransport::new(transport),
            server,
            config,
            reconnect_token: None,
            reconnect_window: Duration::ZERO,
            gives_up_at: None,
            state: State::Connecting(Box::new(handshake)),
            scratch: Scratch::default(),
            inbox: vec![0; MAX_DATAGRAM],
            taken: 0,
            last_round: Duration::ZERO,
        }
    }

    /// Call until `None` each tick. On a `Datagram` event, `body` holds that datagram's body.
    pub fn poll(&mut self, now: Duration, body: &mut Vec<u8>) -> Option<DialerEvent> {
        while self.taken < MAX_DATAGRAMS_PER_ROUND {
            let Some((from, length)) = self.transport.get().receive(&mut self.inbox, now) else {
                break;
            };
            self.taken += 1;
            if let Some(event) = self.handle(from, length, now, body) {
                return Some(event);
            }
        }
        // Timeouts are checked after receiving, so that a stall in this process does not time out a
        // server whose datagrams are waiting in the socket.
        let failure = match &mut self.state {
            State::Connecting(handshake) => {
                if let Some(request) = handshake.poll_request(now) {
                    self.transport.get().send(self.server, &request, now);
                }
                let has_timed_out = handshake.has_timed_out(now);
                match self.gives_up_at {
                    None => has_timed_out.then_some(DisconnectReason::NoAnswer),
                    Some(deadline) => {
                        // The attempt's cookie may have expired.
                        if has_timed_out {
                            self.dial_again();
                        }
                        (now >= deadline).then_some(DisconnectReason::TimedOut)
                    }
                }
            }
            State::Connected(session) => session.failure(now),
            State::Closed(_) => None,
        };
        self.transport.get().flush(now);
        self.taken = 0;
        self.last_round = now;
        failure.map(|reason| self.close(reason, now))
    }

    pub fn is_reconnecting(&self) -> bool {
        matches!(self.state, State::Connecting(_)) && self.gives_up_at.is_some()
    }

    /// `Some` from `Connected` until the connection ends.
    pub fn connection(&self) -> Option<&Connection> {
        let State::Connected(session) = &self.state else { return None };
        Some(&session.connection)
    }

    pub fn connection_mut(&mut self) -> Option<&mut Connection> {
        let State::Connected(session) = &mut self.state else { return None };
        Some(&mut session.connection)
    }

    /// As [`Listener::send`](super::Listener::send), and flushes. Returns 0 unless connected.
    pub fn send(&mut self, body: &[u8], message_room: usize, now: Duration) -> usize {
        let State::Connected(session) = &mut self.state else { return 0 };
        let send = |to, datagram: &[u8]| self.transport.get().send(to, datagram, now);
        let size = session.send(send, &mut self.scratch, body, message_room, now);
        self.transport.get().flush(now);
        size
    }

    /// Tells the server that we are leaving. No event follows.
    pub fn disconnect(&mut self, now: Duration) {
        if !matches!(self.state, State::Closed(_)) {
            self.close(DisconnectReason::Left, now);
        }
    }

    /// On an encrypted connection the sender's address is not checked, because the keys
    /// authenticate the datagram. A server with several addresses may reply from a different one
    /// than was dialled.
    fn handle(
        &mut self,
        from: SocketAddr,
        length: usize,
        now: Duration,
        body: &mut Vec<u8>,
    ) -> Option<DialerEvent> {
        let datagram = self.inbox.get(..length)?;
        let waited = self.transport.get().waited().min(now.saturating_sub(self.last_round));
        match &mut self.state {
            State::Connecting(handshake) => match handshake.handle(datagram, now)? {
                Progress::Accepted { keys, welcome, reconnect_token } => {
                    self.reconnect_token = reconnect_token.or(self.reconnect_token.take());
                    let overhead = self.transport.get().overhead_to(self.server);
                    let session = Session::new(Side::Client, keys, overhead, now);
                    self.state = State::Connected(Box::new(session));
                    self.transport.get().admit(self.server);
                    Some(DialerEvent::Connected { welcome })
                }
                Progress::Refused(DisconnectReason::Full) if self.gives_up_at.is_some() => None,
                Progress::Refused(reason) => Some(self.close(reason, now)),
            },
            State::Connected(session) if from != self.server && !session.is_encrypted() => None,
            State::Connected(session) => match session.open(datagram, &mut self.scratch)? {
                Opened::Data(data @ Data { seq, .. }) => {
                    match session.accept(data, waited, now, body) {
                        Ok(is_whole) => is_whole.then_some(DialerEvent::Datagram { seq }),
                        Err(PayloadError::Backlogged) => None,
                        Err(PayloadError::Malformed) => {
                            Some(self.close(DisconnectReason::ProtocolViolation, now))
                        }
                    }
                }
                Opened::Path { seq, secret } => {
                    session.path_checked = seq;
                    self.transport.get().send(self.server, &session.seal_path(seq, secret), now);
                    None
                }
                Opened::Close(reason) => {
                    self.state = State::Closed(None);
                    self.transport.get().release(self.server);
                    Some(self.reconnect_or_end(reason, now))
                }
            },
            State::Closed(close_packet) => {
                let close_packet = close_packet.as_mut().filter(|_| from == self.server)?;
                close_packet.repeat(from, self.transport.get(), now);
                None
            }
        }
    }

    fn close(&mut self, reason: DisconnectReason, now: Duration) -> DialerEvent {
        let close_packet = match &self.state {
            State::Connected(it) => Some(ClosePacket::send(it, reason, self.transport.get(), now)),
            _ => None,
        };
        let was_connected = close_packet.is_some();
        self.state = State::Closed(close_packet);
        self.transport.get().release(self.server);
        if was_connected {
            self.reconnect_or_end(reason, now)
        } else {
            DialerEvent::Disconnected(reason)
        }
    }

    /// For a connection that has just ended.
    fn reconnect_or_end(&mut self, reason: DisconnectReason, now: Duration) -> DialerEvent {
        let may_reconnect = self.reconnect_token.is_some() && !self.reconnect_window.is_zero();
        if reason != DisconnectReason::TimedOut || !may_reconnect {
            return DialerEvent::Disconnected(reason);
        }
        self.gives_up_at = Some(now + self.reconnect_window);
        self.dial_again();
        DialerEvent::Reconnecting
    }

    fn dial_again(&mut self) {
        let Some(token) = self.reconnect_token.clone() else { return };
        let needs_encryption = self.transport.get().needs_encryption();
        let handshake = ClientHandshake::new(self.config.clone(), self.server, needs_encryption);
        self.state = State::Connecting(Box::new(handshake.reconnecting(token)));
    }
}
