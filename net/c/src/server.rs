//! A server: its life, its tick and its players.

use std::collections::BTreeSet;
use std::ffi::{CString, c_char, c_void};
use std::fs::File;
use std::time::Duration;

use hindsight_net::dynamic::Dynamic;
use hindsight_net::transport::{Transport, UdpTransport};
use hindsight_net::{
    Access, ClientId, EntityId, Interest, LevelConfig, Move, Server, ServerConfig, TickRate,
    WorldMovement,
};

use crate::events::Translator;
use crate::handles::{self, Object};
use crate::movement::CMovement;
use crate::pointers::{self, Clock, Out, Sized32, c_text, optional_text, sized, text};
use crate::rules::Table;
use crate::shots::Shooting;
use crate::status::{Failure, Fallible, guard, refuse};
use crate::testkit::Network;
use crate::{HS_EVENT_CALL_MISSED, HS_NO_ID, HsEvent, HsMovement, HsNetwork, HsRules, HsStatus};

/// As a `max_rewind_ms`: shots are judged against the present.
pub const HS_NO_REWIND: i32 = -1;

/// A server. Each tick is `hs_server_receive`, `hs_server_simulate`, your game, and
/// `hs_server_send`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct HsServer {
    /// Opaque.
    pub id: u64,
}

/// A server's settings.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsServerConfig {
    /// `sizeof(HsServerConfig)`
    pub size: u32,
    /// What is replicated.
    pub rules: HsRules,
    /// How a player moves.
    pub movement: *const HsMovement,
    /// Where to listen for UDP, such as "0.0.0.0:7777". Port 0 picks a free one.
    pub address: *const c_char,
    /// If it is not zero, the server is on this test network, and `address` is not used.
    pub network: HsNetwork,
    /// Null lets anyone in.
    pub password: *const c_char,
    /// Your game's version. A client with another is refused.
    pub version: u64,
    /// Your number for the level.
    pub level: u64,
    /// Ticks a second. 0 counts as 60.
    pub tick_rate: u32,
    /// Snapshots a second. 0 counts as one in every tick.
    pub snapshot_rate: u32,
    /// Up to 4,096. 0 counts as 64.
    pub max_clients: u32,
    /// How many may watch besides.
    pub max_spectators: u32,
    /// How far back a shot may look: up to 2,000, or `HS_NO_REWIND`. 0 counts as 500.
    pub max_rewind_ms: i32,
    /// How long the place of a client that timed out is kept.
    pub reconnect_window_ms: u32,
    /// What each client may be sent. With 0, only its path limits that.
    pub bytes_per_second: u32,
    /// A client is sent the placed entities within this distance of its own. With 0, it is sent
    /// all.
    pub interest_distance: f32,
}

/// A server as it is now.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsServerInfo {
    /// `sizeof(HsServerInfo)`
    pub size: u32,
    /// The present tick.
    pub tick: u32,
    /// Where it listens. It lasts as long as the server.
    pub address: *const c_char,
}

/// One client, on the server.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsPlayer {
    /// `sizeof(HsPlayer)`
    pub size: u32,
    /// The tick of its last move: the time to give `hs_server_set_at` for what follows from its
    /// state.
    pub state_tick: u32,
    /// The entity that it owns, which goes when it does. A spectator has `HS_NO_ID`.
    pub entity: u64,
    /// Its round trip.
    pub rtt_ms: f32,
    /// The share of datagrams that is lost, from 0 to 1.
    pub loss: f32,
}

sized!(HsServerConfig, HsServerInfo, HsPlayer);

pub(crate) struct CServer {
    pub net: Server<Dynamic, Dynamic>,
    pub movement: CMovement,
    /// This tick's moves that held a trigger.
    pub fired: Vec<(ClientId, Move<Dynamic>)>,
    pub shooting: Shooting,
    /// The clients that have missed an RPC, until the caller has been told.
    pub behind: BTreeSet<ClientId>,
    translator: Translator,
    network: Option<Network>,
    clock: Clock,
    address: CString,
}

impl Object for CServer {
    const NAME: &'static str = "server";
}

impl HsServer {
    pub(crate) fn with(self, work: impl FnOnce(&mut CServer) -> Fallible) -> HsStatus {
        guard(|| handles::with(self.id, work))
    }
}

impl HsServerConfig {
    fn to_net(self, table: Table, password: Option<&str>) -> Fallible<ServerConfig> {
        let given = |number: u32| Some(number).filter(|&number| number != 0);
        let mut config = ServerConfig::new(table.rules);
        if let Some(hz) = given(self.tick_rate) {
            config.tick_rate = TickRate::new(hz).map_err(Failure::argument)?;
        }
        config.max_rewind = match self.max_rewind_ms {
            0 => config.max_rewind,
            HS_NO_REWIND => Duration::ZERO,
            ms if ms > 0 => Duration::from_millis(ms as u64),
            ms => return refuse!("`max_rewind_ms` cannot be {ms}"),
        };
        config.access = password.map_or(Access::open(), Access::password);
        config.version = self.version;
        config.level = self.level;
        config.snapshot_rate = given(self.snapshot_rate);
        config.max_clients =
            given(self.max_clients).map_or(config.max_clients, |most| most as usize);
        config.max_spectators = self.max_spectators as usize;
        config.reconnect_window = Duration::from_millis(self.reconnect_window_ms.into());
        config.bytes_per_second = given(self.bytes_per_second);
        config.interest =
            (self.interest_distance != 0.0).then(|| Interest::within(self.interest_distance));
        Ok(config)
    }
}

fn listen(address: &str) -> Fallible<UdpTransport> {
    let Ok(parsed) = address.parse() else {
        return refuse!("{address:?} is no address to listen on: give IP:PORT");
    };
    UdpTransport::bind(parsed)
        .map_err(|error| Failure::Io(format!("cannot listen on {address}"), error))
}

/// Starts a server.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_create(
    config: *const HsServerConfig,
    server: *mut HsServer,
) -> HsStatus {
    guard(|| {
        // SAFETY: the header's contract.
        let (given, out) = unsafe { (pointers::read(config)?, Out::new(server, "server")?) };
        let table = Table::of(given.rules)?;
        // SAFETY: the header's contract.
        let (mut movement, password) = unsafe {
            (
                CMovement::new(given.movement, &table)?,
                optional_text(given.password, "the password")?,
            )
        };
        let config = given.to_net(table, password)?;
        movement.rate = config.tick_rate;
        let network = Network::of(given.network)?;
        let transport: Box<dyn Transport + Send> = match &network {
            Some(network) => Box::new(network.memory.bind()),
            // SAFETY: the header's contract.
            None => Box::new(listen(unsafe { text(given.address, "the address") }?)?),
        };
        let mut net = Server::new(transport, config)?;
        if let Some(eye_of) = movement.eye_of() {
            net.track_eyes(eye_of);
        }
        let server = CServer {
            address: c_text(&net.local_addr().to_string()),
            net,
            movement,
            fired: Vec::new(),
            shooting: Shooting::default(),
            behind: BTreeSet::new(),
            translator: Translator::default(),
            network,
            clock: Clock::default(),
        };
        out.put(HsServer { id: handles::add(server) })
    })
}

/// Tells every client, ends the shot log, and frees the server. `HS_ERROR_IO` means that it was
/// freed, and that the log stops short.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_destroy(server: HsServer) -> HsStatus {
    guard(|| {
        handles::destroy(server.id, |server: &mut CServer| {
            server.net.close();
            server.net.stop_logging().map_err(|error| Failure::Io("the shot log".into(), error))
        })
    })
}

/// Fills in `info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_info(server: HsServer, info: *mut HsServerInfo) -> HsStatus {
    server.with(|server| {
        let address = server.address.as_ptr();
        // SAFETY: the header's contract.
        unsafe { Out::sized(info) }?.put(HsServerInfo {
            size: HsServerInfo::SIZE,
            tick: server.net.tick().0,
            address,
        })
    })
}

/// If a tick is due at `now_us`, in microseconds on any steady clock, begins it and reads the
/// network. Otherwise it returns `HS_NONE`, so call it as often as you like.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_receive(server: HsServer, now_us: u64) -> HsStatus {
    server.with(|server| {
        let now = server.clock.advance(now_us)?;
        server.network.iter().for_each(|network| network.advance(now));
        if !server.net.receive(now) {
            return Err(Failure::Nothing);
        }
        server.fired.clear();
        Ok(())
    })
}

/// Runs every client's due moves. What they emit can then be polled.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_simulate(server: HsServer) -> HsStatus {
    server.with(|CServer { net, movement, fired, .. }| {
        let idle = Dynamic::new(movement.input.schema);
        for client in net.clients() {
            movement.client = client.to_bits();
            while let Some(next) = net.poll_move(client) {
                let input = next.input.as_ref().unwrap_or(&idle);
                net.run_move_in(client, &next, |state, world| {
                    movement.step_in(state, input, world)
                });
                fired.extend(next.view.is_some().then_some((client, next)));
            }
        }
        Ok(())
    })
}

/// The next event of this tick, or `HS_NONE`. The next tick drops what is unread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_poll_event(server: HsServer, event: *mut HsEvent) -> HsStatus {
    server.with(|CServer { net, movement, translator, behind, .. }| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::sized(event) }?;
        if let Some(client) = behind.pop_first() {
            return out
                .put(HsEvent { client: client.to_bits(), ..HsEvent::new(HS_EVENT_CALL_MISSED) });
        }
        let mut events = std::iter::from_fn(|| net.poll_event());
        out.put(
            events
                .find_map(|event| translator.of_server(event, movement))
                .ok_or(Failure::Nothing)?,
        )
    })
}

/// Ends the tick, and sends each client its snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_send(server: HsServer) -> HsStatus {
    server.with(|server| {
        server.net.send();
        Ok(())
    })
}

/// Lists the players, as far as `capacity` goes, and gives the `count` of all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_clients(
    server: HsServer,
    clients: *mut u64,
    capacity: usize,
    count: *mut usize,
) -> HsStatus {
    server.with(|server| {
        let ids = server.net.clients().map(ClientId::to_bits);
        // SAFETY: the header's contract.
        unsafe { pointers::write_ids(ids, (clients, capacity), count) }
    })
}

/// Fills in `player`, or returns `HS_NONE` if the client is gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_player(
    server: HsServer,
    client: u64,
    player: *mut HsPlayer,
) -> HsStatus {
    server.with(|CServer { net, .. }| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::sized(player) }?;
        let client = ClientId::from_bits(client);
        let link = net.stats(client).ok_or(Failure::Nothing)?.link;
        out.put(HsPlayer {
            size: HsPlayer::SIZE,
            state_tick: net.state_time(client).0,
            entity: net.entity_of(client).map_or(HS_NO_ID, EntityId::to_bits),
            rtt_ms: link.rtt.as_secs_f32() * 1000.0,
            loss: link.loss,
        })
    })
}

/// A player's state after its last move, or `HS_NONE` if the client is gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_state(
    server: HsServer,
    client: u64,
    state: *mut c_void,
    size: usize,
) -> HsStatus {
    server.with(|CServer { net, movement, .. }| {
        let found = net.state(ClientId::from_bits(client));
        // SAFETY: the header's contract.
        unsafe { movement.state.give(found, (state, size), std::ptr::null_mut()) }
    })
}

/// Changes a player's state in a way that it could not predict, such as a spawn or a push. It is
/// corrected once. `HS_NONE` if the client is gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_alter(
    server: HsServer,
    client: u64,
    state: *const c_void,
    size: usize,
) -> HsStatus {
    server.with(|CServer { net, movement, .. }| {
        // SAFETY: the header's contract.
        let new = unsafe { movement.state.read(state, size) }?;
        let client = ClientId::from_bits(client);
        net.state(client).ok_or(Failure::Nothing)?;
        net.alter(client, |state| *state = new);
        Ok(())
    })
}

/// Puts a client on a team, for the conditions of rules.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_set_team(server: HsServer, client: u64, team: u32) -> HsStatus {
    server.with(|server| {
        server.net.set_team(ClientId::from_bits(client), team);
        Ok(())
    })
}

/// Disconnects a client. Its event comes in the next tick.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_kick(server: HsServer, client: u64) -> HsStatus {
    server.with(|server| {
        server.net.kick(ClientId::from_bits(client));
        Ok(())
    })
}

/// Has every client load this level. Every projectile goes, and every entity but the players' own,
/// which lose their components. Every state is zeros again, so spawn each player at its
/// `HS_EVENT_LOADED`.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_change_level(server: HsServer, level: u64) -> HsStatus {
    server.with(|server| {
        server.shooting.forget_projectiles();
        Ok(server.net.change_level(LevelConfig::new(level))?)
    })
}

/// Writes a shot log to a new file at `path` from now on, which `hindsight-lab` reads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_log_shots(server: HsServer, path: *const c_char) -> HsStatus {
    server.with(|server| {
        // SAFETY: the header's contract.
        let path = unsafe { text(path, "the path") }?;
        let file = File::create(path)
            .map_err(|error| Failure::Io(format!("cannot create {path}"), error))?;
        server.net.log_shots(file);
        Ok(())
    })
}
