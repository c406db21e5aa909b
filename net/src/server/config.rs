//! A server's settings.

use std::any::type_name;
use std::time::Duration;

use crate::level::{MAX_FILE_BYTES, MAX_FILES};
use crate::protocol::{MAX_MOVE_TIMEOUT, MAX_RECONNECT_WINDOW, MAX_REWIND, MAX_WELCOME_BYTES};
use crate::schema::{PlayerSchemas, expecting};
use crate::wire::codec::{self, Unsendable};
use crate::{Access, Interest, Networked, ReplicationError, Rules, Tick, TickRate};

const MAX_CLIENTS: usize = 4096;
const MAX_THREADS: usize = 256;
const MIN_SNAPSHOT_RATE: u32 = 5;
const MIN_BUDGET: u32 = 1000;

/// A server's settings. Start from [`ServerConfig::new`] and change the fields that you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct ServerConfig {
    /// What is replicated.
    pub rules: Rules,
    /// 60 by default. Clients learn it when they join.
    pub tick_rate: TickRate,
    /// Snapshots a second, from 5 up to the tick rate; `None`, the default, for every tick.
    pub snapshot_rate: Option<u32>,
    /// The first tick.
    pub start_tick: Tick,
    /// From 1 to 4,096; 64 by default.
    pub max_clients: usize,
    /// How many may [watch](crate::ClientConfig::is_spectator) besides, up to 4,096. None by default,
    /// because a spectator can tell a player where the others are.
    pub max_spectators: usize,
    /// How long a client that timed out keeps its place, its id, its entities and its state, up to an
    /// hour. It reconnects by itself within that time. Zero by default.
    pub reconnect_window: Duration,
    /// The most clients from one IPv4 address or IPv6 /64; `None`, the default, for no limit.
    /// Players behind one router share an address. Spectators and kept places count too.
    pub max_clients_per_host: Option<usize>,
    /// How long past its tick a move is waited for, before that tick is run with no keys held and
    /// the move is void: 250 ms by default, a second at most. A longer wait corrects a player on a
    /// bad link less often, and lets anyone hang in the air for that long.
    pub move_timeout: Duration,
    /// How far back a shot may look: half a second by default, two at most.
    pub max_rewind: Duration,
    /// `None`, the default, sends every entity to every client.
    pub interest: Option<Interest>,
    /// What each client may be sent, with all headers; at least 1,000. `None` for no limit
    /// but that of its path, which congestion control always keeps to.
    pub bytes_per_second: Option<u32>,
    /// Who may join; anyone by default.
    pub access: Access,
    /// Your game's version. A client with another is refused.
    pub version: u64,
    /// A fingerprint of your level. A client with another is refused, unless it
    /// [takes any](crate::ClientConfig::takes_any_level).
    pub level: u64,
    /// Up to 480 bytes that each client gets as it joins, such as your movement's tuning.
    pub welcome: Vec<u8>,
    /// What a client may download to load the level: up to 16 files, and 256 MiB in all. It needs the
    /// `downloads` feature.
    pub level_files: Vec<Vec<u8>>,
    /// How many threads share the work of [`send`](crate::Server::send), with the one that calls it:
    /// from 1, the default, to 256. More than one needs the `threads` feature.
    /// The datagrams and their order are the same for any number, provided that a
    /// [`Rule::when`](crate::Rule::when) test does not depend on which thread asks it.
    pub threads: usize,
}

/// A level to [change to](crate::Server::change_level). Start from [`LevelConfig::new`].
#[derive(Clone)]
#[non_exhaustive]
pub struct LevelConfig {
    /// As [`ServerConfig::level`].
    pub level: u64,
    /// As [`ServerConfig::welcome`].
    pub welcome: Vec<u8>,
    /// As [`ServerConfig::level_files`].
    pub files: Vec<Vec<u8>>,
}

impl LevelConfig {
    /// The level with this fingerprint, with an empty welcome and no files.
    pub fn new(level: u64) -> LevelConfig {
        LevelConfig { level, welcome: Vec::new(), files: Vec::new() }
    }

    pub(super) fn validate(&self) -> Result<(), InvalidConfig> {
        let file_bytes: usize = self.files.iter().map(Vec::len).sum();
        let fault = if self.welcome.len() > MAX_WELCOME_BYTES {
            format!("the welcome must be at most {MAX_WELCOME_BYTES} bytes")
        } else if self.files.len() > MAX_FILES || file_bytes > MAX_FILE_BYTES {
            format!("a level may have {MAX_FILES} files, of {} MiB in all", MAX_FILE_BYTES >> 20)
        } else if !self.files.is_empty() && !cfg!(feature = "downloads") {
            "a level's files need the `downloads` feature of hindsight-net".to_owned()
        } else {
            return Ok(());
        };
        Err(InvalidConfig(fault))
    }
}

/// A setting that is out of range, or a state or an input that cannot be sent. The text says which,
/// and why.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidConfig(pub(super) String);

impl ServerConfig {
    /// The defaults, with these rules.
    pub fn new(rules: Rules) -> ServerConfig {
        ServerConfig {
            rules,
            tick_rate: TickRate::default(),
            snapshot_rate: None,
            start_tick: Tick(0),
            max_clients: 64,
            max_spectators: 0,
            reconnect_window: Duration::ZERO,
            max_clients_per_host: None,
            move_timeout: Duration::from_millis(250),
            max_rewind: Duration::from_millis(500),
            interest: None,
            bytes_per_second: None,
            access: Access::default(),
            version: 0,
            level: 0,
            welcome: Vec::new(),
            level_files: Vec::new(),
            threads: 1,
        }
    }

    pub(super) fn validate(&self) -> Result<(), InvalidConfig> {
        let hz = self.tick_rate.hz();
        let fault = if self
            .snapshot_rate
            .is_some_and(|rate| !(MIN_SNAPSHOT_RATE..=hz).contains(&rate))
        {
            format!("the snapshot rate must be from {MIN_SNAPSHOT_RATE} to the tick rate, {hz}")
        } else if !(1..=MAX_CLIENTS).contains(&self.max_clients) {
            format!("the most clients must be from 1 to {MAX_CLIENTS}")
        } else if self.max_clients_per_host == Some(0) {
            "the most clients from one host must be at least 1".to_owned()
        } else if self.move_timeout > MAX_MOVE_TIMEOUT {
            format!("the wait for a late move must be at most {} ms", MAX_MOVE_TIMEOUT.as_millis())
        } else if self.max_rewind > MAX_REWIND {
            format!("the rewind cap must be at most {} ms", MAX_REWIND.as_millis())
        } else if self
            .interest
            .is_some_and(|interest| interest.enter.is_nan() || interest.enter <= 0.0)
        {
            "the interest distance must be above zero".to_owned()
        } else if self.bytes_per_second.is_some_and(|budget| budget < MIN_BUDGET) {
            format!("a byte budget must be at least {MIN_BUDGET} bytes a second")
        } else if self.max_spectators > MAX_CLIENTS {
            format!("the most spectators must be at most {MAX_CLIENTS}")
        } else if !(1..=MAX_THREADS).contains(&self.threads) {
            format!("the threads must be from 1 to {MAX_THREADS}")
        } else if self.threads > 1 && !cfg!(feature = "threads") {
            "more than one thread needs the `threads` feature".to_owned()
        } else if self.reconnect_window > MAX_RECONNECT_WINDOW {
            format!("the time to reconnect must be at most {} s", MAX_RECONNECT_WINDOW.as_secs())
        } else {
            return Ok(());
        };
        Err(InvalidConfig(fault))
    }
}

/// Finds a state or an input that can never be sent, by its default value.
pub(super) fn check_defaults<S: Networked, I: Networked>(
    schemas: PlayerSchemas,
) -> Result<(), InvalidConfig> {
    let state = expecting(schemas.state, || codec::encode_checked(&S::default(), usize::MAX));
    let input = expecting(schemas.input, || codec::encode_fixed(&I::default(), usize::MAX));
    let faults = [(type_name::<S>(), state.err()), (type_name::<I>(), input.err())];
    // A game may replace a default that is not finite before it is sent.
    let lasting = |(name, fault): (_, Option<Unsendable>)| {
        Some(ReplicationError::of_value(name, fault.filter(|&it| it != Unsendable::NotFinite)?))
    };
    faults.into_iter().find_map(lasting).map_or(Ok(()), |it| Err(InvalidConfig(it.to_string())))
}
