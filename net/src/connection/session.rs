//! One end of an established connection. It seals (encrypts and authenticates) outgoing datagrams
//! and opens incoming ones.
//!
//! | Kind | In the clear | Sealed |
//! |---|---|---|
//! | data from a client | kind, id, short number | acknowledgements, messages, body |
//! | data from the server | kind with 7 bits of the id, short number | the same |
//! | fragment | kind, id, short number, place | a part of the same |
//! | close | kind, id | the reason |
//! | probe | kind, short number | a secret for the client's new address |
//! | probe answer | kind, id, short number | that secret |
//!
//! The clear fields select the key and the nonce, so tampering with them makes authentication fail.

use std::net::SocketAddr;
use std::time::Duration;

use super::channel::{Connection, PayloadError, SentSize};
use super::congestion::IP_AND_UDP_BYTES;
use super::crypto::Cipher;
use super::fragment::{self, FragmentId, Reassembly};
use super::packet::{ConnectionId, expand, kind, take};
use super::reason::DisconnectReason;
use crate::transport::{MAX_DATAGRAM, Transport};

/// Ten seconds, plus time for one heartbeat, so that an outage of just under ten seconds is
/// survived.
pub(super) const TIMEOUT: Duration = Duration::from_millis(10_150);

/// The secret in a path probe. It is short, so that a probe is no larger than the smallest datagram
/// that can trigger one.
pub(super) type PathSecret = [u8; 6];

// Each kind has its own range of nonces, far above any sequence number.
const FRAGMENT_NONCES: u64 = 1 << 61;
const PATH_NONCES: u64 = 1 << 62;
const CLOSE_NONCE: u64 = 1 << 63;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Client,
    Server,
}

impl Side {
    /// The length of the unencrypted header of a data datagram from this side.
    fn clear_bytes(self) -> usize {
        if self == Side::Client { 5 } else { 3 }
    }
}

const FRAGMENT_CLEAR_BYTES: usize = 6;

/// Buffers that sessions share on one thread, so that they stay in the cache.
pub(crate) struct Scratch {
    plain: Vec<u8>,
    sealed: Vec<u8>,
    opened: Box<[u8; MAX_DATAGRAM]>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { plain: Vec::new(), sealed: Vec::new(), opened: Box::new([0; MAX_DATAGRAM]) }
    }
}

/// A datagram that has been authenticated and decrypted.
pub(super) enum Opened<'a> {
    Data(Data<'a>),
    Close(DisconnectReason),
    /// A path probe or its answer, triggered by the client's datagram `seq`.
    Path {
        seq: u64,
        secret: PathSecret,
    },
}

/// A numbered datagram's payload, or a fragment of it.
pub(super) struct Data<'a> {
    pub seq: u64,
    bytes: &'a [u8],
    fragment_id: Option<FragmentId>,
}

pub(super) struct Session {
    pub id: ConnectionId,
    pub address: SocketAddr,
    pub connection: Connection,
    /// The `seq` of the latest path check that was acted on. Older ones are replays.
    pub path_checked: u64,
    side: Side,
    cipher: Cipher,
    transport_overhead: usize,
    fragments: Reassembly,
    last_received: Duration,
}

impl Session {
    pub fn new(side: Side, keys: Established, transport_overhead: usize, now: Duration) -> Self {
        let Established { id, address, cipher, rtt } = keys;
        let connection =
            Connection::new(rtt, transport_overhead + side.clear_bytes() + cipher.tag_bytes());
        let last_received = now;
        Self {
            id,
            address,
            connection,
            path_checked: 0,
            side,
            cipher,
            transport_overhead,
            fragments: Reassembly::default(),
            last_received,
        }
    }

    pub fn is_encrypted(&self) -> bool {
        self.cipher.is_encrypted()
    }

    /// Why this session must end now, if it must.
    pub fn failure(&self, now: Duration) -> Option<DisconnectReason> {
        if self.connection.is_broken() {
            return Some(DisconnectReason::ProtocolViolation);
        }
        if self.connection.is_mtu_too_small() {
            return Some(DisconnectReason::MtuTooSmall);
        }
        (now >= self.last_received + TIMEOUT).then_some(DisconnectReason::TimedOut)
    }

    /// Sends one numbered datagram, and returns its size as UDP payload.
    pub fn send(
        &mut self,
        mut send: impl FnMut(SocketAddr, &[u8]),
        scratch: &mut Scratch,
        body: &[u8],
        message_room: usize,
        now: Duration,
    ) -> usize {
        let seq = self.connection.next_seq();
        let Scratch { plain, sealed, .. } = scratch;
        self.connection.write(body, message_room, now, plain);
        let mut size = SentSize { bytes: 0, longest: 0 };
        let mut payload_bytes = 0;
        let mut transmit = |datagram: &[u8]| {
            send(self.address, datagram);
            let length = datagram.len() + self.transport_overhead;
            payload_bytes += length;
            size.bytes += (length + IP_AND_UDP_BYTES) as u16;
            size.longest = size.longest.max(length as u16);
        };
        let room =
            self.connection.max_datagram(now) - self.transport_overhead - self.cipher.tag_bytes();
        if self.side.clear_bytes() + plain.len() <= room {
            self.seal_data(seq, plain, sealed);
            transmit(sealed);
        } else {
            for (fragment_id, part) in fragment::split(plain, room - FRAGMENT_CLEAR_BYTES) {
                self.seal_fragment(seq, fragment_id, part, sealed);
                transmit(sealed);
            }
        }
        self.connection.handle_sent(size, now);
        self.connection.bytes_sent += payload_bytes as u64;
        payload_bytes
    }

    fn seal_fragment(&self, seq: u64, fragment_id: FragmentId, part: &[u8], out: &mut Vec<u8>) {
        out.clear();
        self.start(kind::FRAGMENT, out);
        out.extend((seq as u16).to_le_bytes());
        out.push(fragment_id.to_byte());
        self.cipher.seal(fragment_nonce(seq, fragment_id), part, out);
    }

    fn seal_data(&self, seq: u64, payload: &[u8], out: &mut Vec<u8>) {
        out.clear();
        match self.side {
            Side::Client => self.start(kind::DATA_UP, out),
            Side::Server => out.push(data_down(self.id)),
        }
        out.extend((seq as u16).to_le_bytes());
        self.cipher.seal(seq, payload, out);
    }

    /// A probe from the server, or the answer from a client.
    pub fn seal_path(&self, seq: u64, secret: PathSecret) -> Vec<u8> {
        let mut out = Vec::new();
        match self.side {
            Side::Client => self.start(kind::PROBE_ANSWER, &mut out),
            Side::Server => out.push(kind::PROBE),
        }
        out.extend((seq as u16).to_le_bytes());
        self.cipher.seal(PATH_NONCES | seq, &secret, &mut out);
        out
    }

    /// Seals a close packet. There is only one nonce for it, so call this once and resend the
    /// result.
    pub fn seal_close(&self, reason: DisconnectReason) -> Vec<u8> {
        let mut out = Vec::new();
        self.start(kind::CLOSE, &mut out);
        self.cipher.seal(CLOSE_NONCE, &[reason.code()], &mut out);
        out
    }

    /// `None` for anything forged, damaged or replayed.
    pub fn open<'a>(&self, mut datagram: &'a [u8], scratch: &'a mut Scratch) -> Option<Opened<'a>> {
        let [first] = take(&mut datagram)?;
        if matches!(first, kind::DATA_UP | kind::CLOSE | kind::PROBE_ANSWER | kind::FRAGMENT) {
            take(&mut datagram).filter(|id| *id == self.id.to_le_bytes())?;
        }
        let opened = &mut scratch.opened[..];
        if first == kind::CLOSE {
            let [code] = self.cipher.open(CLOSE_NONCE, datagram, opened)?.try_into().ok()?;
            return Some(Opened::Close(DisconnectReason::from_code(code)));
        }
        let short = u16::from_le_bytes(take(&mut datagram)?).into();
        let received = self.connection.received();
        let (data, path, newest_from_client) = match self.side {
            Side::Client => (data_down(self.id), kind::PROBE, self.connection.next_seq()),
            Side::Server => (kind::DATA_UP, kind::PROBE_ANSWER, received.newest),
        };
        if first == data || first == kind::FRAGMENT {
            let seq = expand(short, 16, received.newest).filter(|&seq| received.admits(seq))?;
            let fragment_id = match first {
                kind::FRAGMENT => Some(FragmentId::from_byte(*datagram.split_off_first()?)?),
                _ => None,
            };
            let nonce = fragment_id.map_or(seq, |fragment_id| fragment_nonce(seq, fragment_id));
            Some(Opened::Data(Data {
                seq,
                bytes: self.cipher.open(nonce, datagram, opened)?,
                fragment_id,
            }))
        } else if first == path {
            let seq =
                expand(short, 16, newest_from_client).filter(|&seq| seq > self.path_checked)?;
            let secret = self.cipher.open(PATH_NONCES | seq, datagram, opened)?.try_into().ok()?;
            Some(Opened::Path { seq, secret })
        } else {
            None
        }
    }

    /// Processes data that [`open`](Self::open) returned, and copies its body into `body`. `waited`
    /// is how long the datagram waited to be read. Returns false for a fragment whose payload is
    /// still incomplete.
    pub fn accept(
        &mut self,
        Data { seq, bytes, fragment_id }: Data,
        waited: Duration,
        now: Duration,
        body: &mut Vec<u8>,
    ) -> Result<bool, PayloadError> {
        let whole = fragment_id.map(|fragment_id| self.fragments.add(seq, fragment_id, bytes));
        let payload = whole.as_ref().map_or(Some(bytes), Option::as_deref);
        if let Some(payload) = payload {
            let content = self.connection.read(seq, payload, now.saturating_sub(waited))?;
            body.clear();
            body.extend_from_slice(content);
            self.last_received = now;
            self.connection.has_arrival_times |= !waited.is_zero();
        }
        let sender = if self.side == Side::Client { Side::Server } else { Side::Client };
        let clear = fragment_id.map_or(sender.clear_bytes(), |_| FRAGMENT_CLEAR_BYTES);
        let envelope = self.transport_overhead + clear + self.cipher.tag_bytes();
        self.connection.bytes_received += (bytes.len() + envelope) as u64;
        Ok(payload.is_some())
    }

    fn start(&self, kind: u8, out: &mut Vec<u8>) {
        out.push(kind);
        out.extend(self.id.to_le_bytes());
    }
}

fn fragment_nonce(seq: u64, fragment_id: FragmentId) -> u64 {
    FRAGMENT_NONCES | seq << 8 | u64::from(fragment_id.to_byte())
}

/// What a handshake leaves each end with.
pub(super) struct Established {
    pub id: ConnectionId,
    pub address: SocketAddr,
    pub cipher: Cipher,
    pub rtt: Duration,
}

/// The first byte of a data datagram from the server. Without encryption, its 7 bits of the id are
/// all that distinguishes this connection from an earlier one at the same address.
pub(super) fn data_down(id: ConnectionId) -> u8 {
    kind::DATA_DOWN | id as u8
}

/// A sealed close packet, which is resent for as long as the other end keeps sending.
pub(super) struct ClosePacket {
    datagram: Vec<u8>,
    quiet_until: Duration,
}

impl ClosePacket {
    /// The process may exit straight after closing, so several copies are sent at once in case some
    /// are lost.
    const COPIES: usize = 5;
    const INTERVAL: Duration = Duration::from_millis(100);

    pub fn send(
        session: &Session,
        reason: DisconnectReason,
        transport: &mut dyn Transport,
        now: Duration,
    ) -> Self {
        let datagram = session.seal_close(reason);
        for _ in 0..Self::COPIES {
            transport.send(session.address, &datagram, now);
        }
        transport.flush(now);
        Self { datagram, quiet_until: now + Self::INTERVAL }
    }

    pub fn repeat(&mut self, to: SocketAddr, transport: &mut dyn Transport, now: Duration) {
        if now >= self.quiet_until {
            self.quiet_until = now + Self::INTERVAL;
            transport.send(to, &self.datagram, now);
        }
    }
}
