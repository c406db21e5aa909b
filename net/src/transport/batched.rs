//! Linux's calls that send or receive many datagrams at once.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, IoSlice, IoSliceMut};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::time::Duration;

use nix::libc::{in_addr, in_pktinfo, in6_addr, in6_pktinfo, timeval};
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, MultiHeaders, RecvMsg, SockaddrStorage,
    recvmmsg, sendmmsg, setsockopt, sockopt,
};
use nix::sys::time::TimeValLike;

use super::socket::{Received, Socket};
use super::timestamp::{ClockReading, arrival};

/// Datagrams for each system call: enough to spread its cost, and few enough that the first does
/// not wait long.
const BATCH: usize = 16;

type Headers = MultiHeaders<SockaddrStorage>;

/// nix never resets the lengths of the addresses and control messages in its headers. So each kind
/// of call has its own headers, and every socket of a family asks for the same control messages.
#[derive(Clone, Copy, Debug)]
enum Call {
    Send,
    SendFromV4,
    SendFromV6,
    ReceiveV4,
    ReceiveV6,
}

impl Call {
    const ALL: [Self; 5] =
        [Self::Send, Self::SendFromV4, Self::SendFromV6, Self::ReceiveV4, Self::ReceiveV6];

    fn new_headers(self) -> Headers {
        let control = match self {
            Self::Send => None,
            Self::SendFromV4 => Some(nix::cmsg_space!(in_pktinfo)),
            Self::SendFromV6 => Some(nix::cmsg_space!(in6_pktinfo)),
            Self::ReceiveV4 => Some(nix::cmsg_space!(timeval, in_pktinfo)),
            Self::ReceiveV6 => Some(nix::cmsg_space!(timeval, in6_pktinfo)),
        };
        Headers::preallocate(BATCH, control)
    }

    /// The headers are not `Send`, but the socket must be, so they are kept in a thread-local.
    fn with_headers<T>(self, mut call: impl FnMut(&mut Headers) -> T) -> T {
        thread_local! {
            static KEPT: RefCell<[Headers; 5]> = RefCell::new(Call::ALL.map(Call::new_headers));
        }
        let kept = KEPT.try_with(|kept| call(&mut kept.borrow_mut()[self as usize]));
        kept.unwrap_or_else(|_| call(&mut self.new_headers()))
    }
}

#[derive(Debug)]
struct Unsent {
    to: SocketAddr,
    source: Option<IpAddr>,
    /// Its place in `unsent_bytes`.
    bytes: Range<usize>,
}

#[derive(Debug)]
pub(super) struct BatchedSocket {
    socket: UdpSocket,
    receiving: Call,
    unsent: Vec<Unsent>,
    unsent_bytes: Vec<u8>,
    /// Each with its start in `unread_bytes`.
    unread: VecDeque<(Received, usize)>,
    unread_bytes: Vec<u8>,
    /// Whatever is in the system's queue arrived after this.
    last_empty: ClockReading,
}

impl BatchedSocket {
    /// Takes a socket that is not bound yet, so that no datagram comes without control messages.
    pub fn bind(socket: socket2::Socket, address: SocketAddr) -> io::Result<Self> {
        let receiving = if address.is_ipv6() {
            setsockopt(&socket, sockopt::Ipv6RecvPacketInfo, &true)?;
            Call::ReceiveV6
        } else {
            setsockopt(&socket, sockopt::Ipv4PacketInfo, &true)?;
            Call::ReceiveV4
        };
        setsockopt(&socket, sockopt::ReceiveTimestamp, &true)?;
        let last_empty = ClockReading::now();
        socket.bind(&address.into())?;
        Ok(Self {
            socket: socket.into(),
            receiving,
            unsent: Vec::new(),
            unsent_bytes: Vec::new(),
            unread: VecDeque::new(),
            unread_bytes: Vec::new(),
            last_empty,
        })
    }

    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Sends datagrams that share a source, up to the first that fails. Returns how many went.
    fn send_batch(&self, batch: &[Unsent], source: Option<IpAddr>) -> nix::Result<usize> {
        let mut addresses = [None; BATCH];
        let mut bytes = [[IoSlice::new(&[])]; BATCH];
        for (index, unsent) in batch.iter().enumerate() {
            addresses[index] = Some(SockaddrStorage::from(unsent.to));
            bytes[index] = [IoSlice::new(&self.unsent_bytes[unsent.bytes.clone()])];
        }
        let socket = self.socket.as_raw_fd();
        let bytes = &bytes[..batch.len()];
        let send = |call: Call, control: &[ControlMessage<'_>]| {
            call.with_headers(|headers| {
                sendmmsg(socket, headers, bytes, &addresses[..], control, MsgFlags::empty())
                    .map(Iterator::count)
            })
        };
        // The interface index is zero so that the routing table picks it. The route back may differ
        // from the one that the datagram came in by.
        match source {
            None => send(Call::Send, &[]),
            Some(IpAddr::V4(ip)) => {
                let info = in_pktinfo {
                    ipi_ifindex: 0,
                    ipi_spec_dst: in_addr { s_addr: ip.to_bits().to_be() },
                    ipi_addr: in_addr { s_addr: 0 },
                };
                send(Call::SendFromV4, &[ControlMessage::Ipv4PacketInfo(&info)])
            }
            Some(IpAddr::V6(ip)) => {
                let ipi6_addr = in6_addr { s6_addr: ip.octets() };
                let info = in6_pktinfo { ipi6_ifindex: 0, ipi6_addr };
                send(Call::SendFromV6, &[ControlMessage::Ipv6PacketInfo(&info)])
            }
        }
    }

    fn read_batch(&mut self, longest: usize) -> nix::Result<()> {
        self.unread_bytes.resize(BATCH * longest, 0);
        let socket = self.socket.as_raw_fd();
        let now = ClockReading::now();
        let count = self.receiving.with_headers(|headers| {
            let mut rooms = self.unread_bytes.chunks_mut(longest);
            let mut rooms: [_; BATCH] =
                std::array::from_fn(|_| [IoSliceMut::new(rooms.next().unwrap_or_default())]);
            let batch = recvmmsg(socket, headers, &mut rooms, MsgFlags::empty(), None)?;
            self.unread.extend(batch.zip((0..).step_by(longest)).filter_map(|(message, start)| {
                Some((describe(&message, self.last_empty, now)?, start))
            }));
            Ok(self.unread.len())
        });
        if matches!(count, Ok(..BATCH) | Err(nix::Error::EAGAIN)) {
            self.last_empty = now;
        }
        count.map(drop)
    }
}

/// Reads the sender and the control messages of a datagram that arrived between two clock readings.
fn describe(
    message: &RecvMsg<'_, '_, SockaddrStorage>,
    before: ClockReading,
    after: ClockReading,
) -> Option<Received> {
    let from = sender(&message.address?)?;
    let mut received = Received { from, length: message.bytes, local_ip: None, arrived_at: None };
    for control in message.cmsgs().into_iter().flatten() {
        match control {
            ControlMessageOwned::Ipv4PacketInfo(info) => {
                let ip = Ipv4Addr::from_bits(u32::from_be(info.ipi_spec_dst.s_addr));
                received.local_ip = Some(ip.into());
            }
            // On a dual-stack socket this also gives IPv4 addresses, mapped.
            ControlMessageOwned::Ipv6PacketInfo(info) => {
                received.local_ip = Some(info.ipi6_addr.s6_addr.into());
            }
            ControlMessageOwned::ScmTimestamp(time) => {
                let timestamp = time.num_microseconds().try_into().map(Duration::from_micros);
                received.arrived_at = timestamp.ok().map(|time| arrival(time, before, after));
            }
            _ => {}
        }
    }
    Some(received)
}

fn sender(address: &SockaddrStorage) -> Option<SocketAddr> {
    let v4 = address.as_sockaddr_in().map(|&v4| v4.into());
    v4.or_else(|| address.as_sockaddr_in6().map(|&v6| v6.into()))
}

impl Socket for BatchedSocket {
    fn send(&mut self, to: SocketAddr, source: Option<IpAddr>, datagram: &[u8]) {
        let start = self.unsent_bytes.len();
        self.unsent_bytes.extend_from_slice(datagram);
        self.unsent.push(Unsent { to, source, bytes: start..self.unsent_bytes.len() });
        if self.unsent.len() == BATCH {
            self.flush();
        }
    }

    fn flush(&mut self) {
        // One system call can use only one source address, so group the datagrams by source. The
        // sort is stable, which keeps each player's datagrams in order.
        self.unsent.sort_by_key(|unsent| unsent.source);
        for batch in self.unsent.chunk_by(|a, b| a.source == b.source) {
            let mut done = 0;
            while let Some(Unsent { to, source, .. }) = batch.get(done) {
                let sent = self.send_batch(&batch[done..], *source).inspect_err(|error| {
                    tracing::trace!(%to, %error, "a datagram was not sent");
                });
                done += sent.unwrap_or(0).max(1);
            }
        }
        self.unsent.clear();
        self.unsent_bytes.clear();
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Received> {
        if self.unread.is_empty() {
            // Flush here too, in case a transport that wraps this one does not forward `flush`.
            self.flush();
            self.read_batch(buffer.len().max(1))?;
        }
        let (received, start) = self.unread.pop_front().ok_or(io::ErrorKind::InvalidData)?;
        let length = received.length.min(buffer.len());
        buffer[..length].copy_from_slice(&self.unread_bytes[start..][..length]);
        Ok(Received { length, ..received })
    }
}

impl Drop for BatchedSocket {
    fn drop(&mut self) {
        self.flush();
    }
}
