//! Accepts WebTransport sessions, and moves their datagrams into the server's inbox.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::time::{interval, timeout};
use wtransport::endpoint::IncomingSession;
use wtransport::endpoint::endpoint_side::Server;
use wtransport::{Connection, Endpoint};

use super::connection_limit::ConnectionLimit;
use crate::inbox::Inbox;
use crate::lock;

const MAX_SESSIONS: usize = 4096;
const MAX_SESSIONS_FOR_HOST: usize = 64;
/// A second of moves at the highest tick rate.
const MAX_WAITING_DATAGRAMS: usize = 256;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// A session is checked this often, and closed if two checks in a row find no player on it.
const CHECK_INTERVAL: Duration = Duration::from_secs(15);

/// What the game's thread shares with the runtime's.
pub struct Sessions {
    /// Each goes by the address that it came from, even if QUIC follows it to another.
    pub open: HashMap<SocketAddr, Connection>,
    /// The addresses of `net`'s peers. One stays here after its session has ended.
    pub admitted: HashSet<SocketAddr>,
    pub inbox: Inbox<SocketAddr>,
}

pub type SharedSessions = Arc<Mutex<Sessions>>;

impl Sessions {
    pub fn shared() -> SharedSessions {
        let inbox = Inbox::new(MAX_WAITING_DATAGRAMS);
        Arc::new(Mutex::new(Sessions { open: HashMap::new(), admitted: HashSet::new(), inbox }))
    }
}

pub async fn accept(endpoint: Arc<Endpoint<Server>>, sessions: SharedSessions) {
    let limit = ConnectionLimit::new(MAX_SESSIONS, MAX_SESSIONS_FOR_HOST);
    loop {
        let incoming = endpoint.accept().await;
        // A forged address must not use up the limit of the host that it names, or cost a signature.
        if !incoming.remote_address_validated() {
            incoming.retry();
            continue;
        }
        let mut address = incoming.remote_address();
        address.set_ip(address.ip().to_canonical());
        let Some(permit) = limit.acquire(address.ip()) else {
            incoming.refuse();
            continue;
        };
        let sessions = sessions.clone();
        tokio::spawn(async move {
            let _counted = permit;
            match open(incoming).await {
                Ok(connection) => run(connection, address, &sessions).await,
                Err(error) => {
                    tracing::debug!(%address, ?error, "a WebTransport session did not open")
                }
            }
        });
    }
}

async fn open(incoming: IncomingSession) -> Result<Connection, Box<dyn Error + Send + Sync>> {
    Ok(timeout(HANDSHAKE_TIMEOUT, async { incoming.await?.accept().await }).await??)
}

async fn run(connection: Connection, address: SocketAddr, sessions: &SharedSessions) {
    let replaced = lock(sessions).open.insert(address, connection.clone());
    replaced.inspect(|old| old.close(0_u32.into(), b"replaced"));
    let mut checks = interval(CHECK_INTERVAL);
    let mut was_unused = false;
    loop {
        tokio::select! {
            received = connection.receive_datagram() => match received {
                Ok(datagram) => lock(sessions).inbox.push(address, &datagram, Instant::now()),
                Err(_) => break,
            },
            _ = checks.tick() => {
                let is_unused = !lock(sessions).admitted.contains(&address);
                if std::mem::replace(&mut was_unused, is_unused) && is_unused {
                    connection.close(0_u32.into(), b"unused");
                }
            }
        }
    }
    let open = &mut lock(sessions).open;
    if open.get(&address).is_some_and(|newest| newest.stable_id() == connection.stable_id()) {
        open.remove(&address);
    }
}
