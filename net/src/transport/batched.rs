//! Linux's calls that send or receive many datagrams at once.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, IoSlice, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::ops::Range;
use std::os::fd::AsRawFd;

use nix::sys::socket::{MsgFlags, MultiHeaders, SockaddrStorage, recvmmsg, sendmmsg};

use super::socket::Socket;

/// Enough to spread the cost of a call, and few enough that the first does not wait long.
const BATCH: usize = 16;

type Headers = MultiHeaders<SockaddrStorage>;

/// A call leaves the length of its addresses in its headers, so each kind has its own.
#[derive(Clone, Copy, Debug)]
enum Call {
    Send,
    ReceiveV4,
    ReceiveV6,
}

impl Call {
    /// Headers cannot move between threads, as a socket must, so the thread keeps them.
    fn with_headers<T>(self, mut call: impl FnMut(&mut Headers) -> T) -> T {
        fn fresh() -> Headers {
            Headers::preallocate(BATCH, None)
        }
        thread_local! {
            static KEPT: RefCell<[Headers; 3]> = RefCell::new([fresh(), fresh(), fresh()]);
        }
        let kept = KEPT.try_with(|kept| call(&mut kept.borrow_mut()[self as usize]));
        kept.unwrap_or_else(|_| call(&mut fresh()))
    }
}

#[derive(Debug)]
pub(super) struct BatchedSocket {
    socket: UdpSocket,
    receiving: Call,
    /// Each with its place in the bytes beside it.
    unsent: Vec<(SocketAddr, Range<usize>)>,
    unsent_bytes: Vec<u8>,
    unread: VecDeque<(SocketAddr, Range<usize>)>,
    unread_bytes: Vec<u8>,
}

impl BatchedSocket {
    pub fn new(socket: UdpSocket, address: SocketAddr) -> Self {
        let receiving = if address.is_ipv6() { Call::ReceiveV6 } else { Call::ReceiveV4 };
        let (unsent, unsent_bytes, unread, unread_bytes) = Default::default();
        Self { socket, receiving, unsent, unsent_bytes, unread, unread_bytes }
    }

    /// Sends from `first` on, up to the first datagram that fails. Returns how many went.
    fn send_from(&self, first: usize) -> nix::Result<usize> {
        let mut addresses = [None; BATCH];
        let mut bytes = [[IoSlice::new(&[])]; BATCH];
        let batch = &self.unsent[first..];
        for (index, (to, at)) in batch.iter().enumerate() {
            addresses[index] = Some(SockaddrStorage::from(*to));
            bytes[index] = [IoSlice::new(&self.unsent_bytes[at.clone()])];
        }
        let (socket, bytes) = (self.socket.as_raw_fd(), &bytes[..batch.len()]);
        Call::Send.with_headers(|headers| {
            sendmmsg(socket, headers, bytes, &addresses[..], [], MsgFlags::empty())
                .map(Iterator::count)
        })
    }

    fn read_batch(&mut self, longest: usize) -> nix::Result<()> {
        self.unread_bytes.resize(BATCH * longest, 0);
        let socket = self.socket.as_raw_fd();
        self.receiving.with_headers(|headers| {
            let mut rooms = self.unread_bytes.chunks_mut(longest);
            let mut rooms: [_; BATCH] =
                std::array::from_fn(|_| [IoSliceMut::new(rooms.next().unwrap_or_default())]);
            let batch = recvmmsg(socket, headers, &mut rooms, MsgFlags::empty(), None)?;
            self.unread.extend(batch.zip((0..).step_by(longest)).filter_map(
                |(datagram, start)| {
                    Some((sender(&datagram.address?)?, start..start + datagram.bytes))
                },
            ));
            Ok(())
        })
    }
}

fn sender(address: &SockaddrStorage) -> Option<SocketAddr> {
    let v4 = address.as_sockaddr_in().map(|&v4| v4.into());
    v4.or_else(|| address.as_sockaddr_in6().map(|&v6| v6.into()))
}

impl Socket for BatchedSocket {
    fn send(&mut self, to: SocketAddr, datagram: &[u8]) {
        let start = self.unsent_bytes.len();
        self.unsent_bytes.extend_from_slice(datagram);
        self.unsent.push((to, start..self.unsent_bytes.len()));
        if self.unsent.len() == BATCH {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let mut done = 0;
        while let Some((to, _)) = self.unsent.get(done) {
            let sent = self.send_from(done).inspect_err(|error| {
                tracing::trace!(%to, %error, "a datagram was not sent");
            });
            done += sent.unwrap_or(0).max(1);
        }
        self.unsent.clear();
        self.unsent_bytes.clear();
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        if self.unread.is_empty() {
            // For a transport that wraps this one, and does not pass its flushes on.
            self.flush();
            self.read_batch(buffer.len().max(1))?;
        }
        let (from, at) = self.unread.pop_front().ok_or(io::ErrorKind::InvalidData)?;
        let length = at.len().min(buffer.len());
        buffer[..length].copy_from_slice(&self.unread_bytes[at][..length]);
        Ok((length, from))
    }
}

impl Drop for BatchedSocket {
    fn drop(&mut self) {
        self.flush();
    }
}
