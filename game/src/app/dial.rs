//! Gets a client into a match, at whichever of a server's addresses answers first.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use hindsight_game::client::{ClientSetup, GameClient};
use hindsight_net::DisconnectReason;
use hindsight_net::transport::{Conditioned, Link};

use super::clock::{Clock, SHORT_WAIT};
use super::failure::Failure;
use super::options::TransportKind;
use super::progress::Progress;
use super::{signals, sockets};

/// How long one address is tried alone before the next is tried as well.
const HEAD_START: Duration = Duration::from_millis(500);

/// Makes a client for each address that this machine can open a socket for. None has sent anything
/// yet.
pub fn clients(
    addresses: &[SocketAddr],
    kind: TransportKind,
    link: &Link,
    setup: &ClientSetup,
) -> Result<Vec<GameClient>, Failure> {
    let mut clients = Vec::new();
    let mut refusal = None;
    for &address in addresses {
        let (here, there) = route(address);
        match sockets::open(kind, here) {
            Ok(socket) => {
                let transport = Conditioned::new(socket, link.clone());
                clients.push(GameClient::new(transport, there, setup.clone()));
            }
            Err(error) => refusal = Some(error),
        }
    }
    match refusal.filter(|_| clients.is_empty()) {
        Some(cause) => Err(Failure::System { doing: "open a socket", cause }),
        None => Ok(clients),
    }
}

/// Returns the local address to bind and the address to send to. For a server on this machine, only
/// loopback is bound.
fn route(mut server: SocketAddr) -> (SocketAddr, SocketAddr) {
    if let IpAddr::V4(mapped) = server.ip().to_canonical() {
        server.set_ip(mapped.into());
    }
    let (loopback, any): (IpAddr, IpAddr) = match server {
        SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST.into(), Ipv4Addr::UNSPECIFIED.into()),
        SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST.into(), Ipv6Addr::UNSPECIFIED.into()),
    };
    // A server bound to a wildcard address prints that address, and people paste it into `join`.
    if server.ip() == any {
        server.set_ip(loopback);
    }
    (SocketAddr::new(if server.ip().is_loopback() { loopback } else { any }, 0), server)
}

/// Runs the clients until one has drawn its first frame, and returns it. `server` is used only in
/// the error message.
pub fn connect_first(
    mut clients: Vec<GameClient>,
    server: &str,
    clock: Clock,
) -> Result<GameClient, Failure> {
    let began = clock.now();
    let mut progress = Progress::default();
    while !signals::caught() {
        let started = 1 + (clock.now() - began).div_duration_f32(HEAD_START) as usize;
        for index in 0..started.min(clients.len()) {
            if clients[index].draw(clock.now()).is_some() {
                return Ok(clients.swap_remove(index));
            }
            // Drop the other attempts, or a server with two addresses would let this player in
            // twice.
            if clients[index].net().welcome().is_some() {
                clients = vec![clients.swap_remove(index)];
                break;
            }
        }
        progress.show(clients[0].status());
        if let Some(cause) = clients[0].take_load_error() {
            return Err(Failure::NotLoaded { server: server.into(), cause });
        }
        if let Some(reason) = failure_reason(&clients) {
            return Err(Failure::Refused { server: server.into(), reason });
        }
        std::thread::sleep(SHORT_WAIT);
    }
    clients.iter_mut().for_each(|client| client.net_mut().disconnect());
    Err(Failure::Interrupted)
}

/// Why joining has failed, or `None` to keep trying. `Full` and `NoAnswer` count only once every
/// attempt has ended, because one of our own attempts may be holding the last slot.
fn failure_reason(clients: &[GameClient]) -> Option<DisconnectReason> {
    use DisconnectReason::{Full, NoAnswer};
    let reasons = || clients.iter().filter_map(|client| client.net().ended().copied());
    reasons().find(|reason| !matches!(reason, Full | NoAnswer)).or_else(|| {
        let is_full = reasons().any(|reason| reason == Full);
        (reasons().count() == clients.len()).then_some(if is_full { Full } else { NoAnswer })
    })
}
