//! The sockets: one that clients send to, and one towards the server for each client, so that the
//! server can tell them apart.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use hindsight_net::transport::{Direction, LinkProfile};

use super::Pause;
use super::links::ClientLinks;
use crate::scenario::Traces;

const MAX_CLIENTS: usize = 256;
const FORGOTTEN_AFTER: Duration = Duration::from_secs(60);
/// The most datagrams read from one socket in one call, so that a flood cannot delay other clients
/// for long.
const BATCH: usize = 256;
const LONGEST_DATAGRAM: usize = 65_535;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub clients: u64,
    pub relayed: u64,
    pub lost: u64,
    pub over_limit: u64,
}

struct Client {
    /// Connected, so that only the server's datagrams arrive.
    socket: UdpSocket,
    last_heard: Duration,
}

pub struct Relay {
    front: UdpSocket,
    address: SocketAddr,
    server: SocketAddr,
    clients: BTreeMap<SocketAddr, Client>,
    links: ClientLinks,
    buffer: Vec<u8>,
    counts: Counts,
}

impl Relay {
    pub fn bind(
        at: SocketAddr,
        server: SocketAddr,
        link: LinkProfile,
        seed: u64,
    ) -> io::Result<Relay> {
        let front = UdpSocket::bind(at)?;
        front.set_nonblocking(true)?;
        let address = front.local_addr()?;
        let ours = towards(server)?.local_addr()?.ip();
        let is_local =
            server.ip().is_loopback() || server.ip().is_unspecified() || server.ip() == ours;
        let hears_it = [server.ip(), ours].contains(&address.ip()) || address.ip().is_unspecified();
        if server.port() == 0 || (server.port() == address.port() && is_local && hears_it) {
            return Err(io::Error::other("the server needs a port of its own"));
        }
        Ok(Relay {
            front,
            address,
            server,
            clients: BTreeMap::new(),
            links: ClientLinks::new(link, seed),
            buffer: vec![0; LONGEST_DATAGRAM],
            counts: Counts::default(),
        })
    }

    /// Every client's link follows these traces, which start at time 0.
    pub fn set_traces(&mut self, traces: Traces) {
        self.links.set_traces(traces);
    }

    pub fn add_pause(&mut self, pause: Pause) {
        self.links.add_pause(pause);
    }

    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    pub fn counts(&self) -> Counts {
        let over_limit = self.counts.over_limit + self.links.over_limit;
        Counts { lost: self.links.lost(), over_limit, ..self.counts }
    }

    /// Takes in what has arrived and sends on what is due. Returns whether anything had arrived.
    pub fn pump(&mut self, now: Duration) -> bool {
        self.send_due(now);
        self.clients.retain(|&address, client| {
            now < client.last_heard + FORGOTTEN_AFTER || !self.links.forget_if_empty(address)
        });
        let mut was_busy = false;
        for _ in 0..BATCH {
            // Errors other than `WouldBlock` report a peer that has gone, and can be ignored.
            match self.front.recv_from(&mut self.buffer) {
                Ok((length, from)) if self.admit(from, now) => {
                    self.links.push(from, Direction::Outgoing, &self.buffer[..length], now)
                }
                Ok(_) => self.counts.over_limit += 1,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(_) => continue,
            }
            was_busy = true;
        }
        for (&address, client) in &mut self.clients {
            for _ in 0..BATCH {
                let Ok(length) = client.socket.recv(&mut self.buffer) else { break };
                self.links.push(address, Direction::Incoming, &self.buffer[..length], now);
                client.last_heard = now;
                was_busy = true;
            }
        }
        if was_busy {
            self.send_due(now);
        }
        was_busy
    }

    fn send_due(&mut self, now: Duration) {
        self.links.advance(now, |client, way, bytes| {
            let is_sent = match way == Direction::Outgoing {
                true => self.clients.get(&client).is_some_and(|it| it.socket.send(bytes).is_ok()),
                false => self.front.send_to(bytes, client).is_ok(),
            };
            self.counts.relayed += u64::from(is_sent);
        });
    }

    fn admit(&mut self, from: SocketAddr, now: Duration) -> bool {
        if let Some(client) = self.clients.get_mut(&from) {
            client.last_heard = now;
            return true;
        }
        let has_room = self.clients.len() < MAX_CLIENTS;
        let Some(Ok(socket)) = has_room.then(|| towards(self.server)) else { return false };
        self.clients.insert(from, Client { socket, last_heard: now });
        self.counts.clients += 1;
        true
    }
}

fn towards(server: SocketAddr) -> io::Result<UdpSocket> {
    let from: IpAddr = match server {
        SocketAddr::V4(it) if it.ip().is_loopback() => Ipv4Addr::LOCALHOST.into(),
        SocketAddr::V6(it) if it.ip().is_loopback() => Ipv6Addr::LOCALHOST.into(),
        SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let socket = UdpSocket::bind((from, 0))?;
    socket.connect(server)?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}
