//! A match in this process: the server, its sockets, its bots and its metrics.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;

use hindsight_game::client::ClientSetup;
use hindsight_game::player::PlayerId;
use hindsight_net::transport::{Conditioned, Either, Link, LinkProfile, MemoryNetwork, Transport};

use super::agones::ServerInfo;
use super::bots::{BotPool, LocalServer};
use super::clock::{Clock, SHORT_WAIT, Worker};
use super::failure::Failure;
use super::server_stats::{ServerSummary, SharedStats};
use super::serving::{self, ServerThread, ServerThreadConfig};
use super::settings::Settings;
use super::sockets::{self, AnyTransport};
use super::tokens::Admission;
use super::web::{self, Web};
use super::{metrics, output, signals};

const DEFAULT_STATUS_SECONDS: u32 = 10;
/// How long remote players are kept out while the bots join. On a machine too slow for that, the
/// remaining bots compete with remote players for slots.
const LOCAL_JOIN_TIMEOUT: Duration = Duration::from_secs(20);

pub struct HostingConfig<'a> {
    /// `None` opens no socket.
    pub bind: Option<&'a str>,
    pub bots: usize,
    /// Whether a player in this process hosts the match. The host is the first to join.
    pub has_host: bool,
    pub record: Option<PathBuf>,
}

pub struct Hosting {
    pub local_server: LocalServer,
    // Fields are dropped in order, and the bots must stop before the server.
    bots: Vec<Worker<()>>,
    pub server: ServerThread,
    bot_pool: BotPool,
    shared_stats: SharedStats,
    bots_wanted: usize,
    locals: usize,
    max_guests: usize,
    address: Option<SocketAddr>,
    web: Option<Web>,
    /// The simulated link in front of the socket. It drops everything until the host and the bots
    /// have joined, so that remote players cannot take their slots.
    socket_link: Link,
}

impl Hosting {
    /// Starts the server. Remote players cannot reach it until [`Hosting::open`].
    pub fn start(
        settings: &Settings,
        plan: HostingConfig,
        clock: Clock,
    ) -> Result<Hosting, Failure> {
        let config = &settings.config;
        let locals = plan.bots + usize::from(plan.has_host);
        let admission = Admission::of(config, clock)?;
        let mut setup = settings.server(locals)?;
        setup.net.access = admission.access();
        setup.host = plan.has_host.then_some(PlayerId(1));

        let kind = config.game.transport.unwrap_or_default();
        let listen = |address| sockets::listen(address, |at| sockets::open(kind, at));
        let socket = plan.bind.map(listen).transpose()?;
        let listen = |address| sockets::listen(address, TcpListener::bind);
        let scrapes = config.server.metrics.as_deref().map(listen).transpose()?;
        let address = socket.as_ref().map(Transport::local_addr);
        let (web, browsers) = web::start(&config.server)?.unzip();
        let socket = match (browsers, socket) {
            (Some(browsers), Some(socket)) => Some(Box::new(Either::new(browsers, socket)) as _),
            (browsers, socket) => browsers.or(socket),
        };
        let max_guests = setup.net.max_clients - locals;
        // Build the navigation graph up front, so that remote players are not kept waiting for bots
        // that are loading. A host needs it too: with no display a bot plays instead.
        if plan.bots > 0 || plan.has_host {
            settings.level.paths();
        }

        // With a host, `--link` applies to the host's own client and not to the server's socket.
        let profile = if plan.has_host { LinkProfile::PERFECT } else { settings.link() };
        let socket_link = Link::new(profile, settings.seed);
        socket_link.outage_until(Duration::MAX);
        let network = MemoryNetwork::new();
        let memory = network.bind();
        let level = setup.shared_level.clone();
        let local_server = LocalServer { network, server: memory.local_addr(), admission, level };
        let transport: AnyTransport = match socket {
            None => Box::new(memory),
            Some(socket) if locals == 0 && profile == LinkProfile::PERFECT => socket,
            Some(socket) => {
                Box::new(Either::new(Conditioned::per_peer(socket, socket_link.clone()), memory))
            }
        };
        let bot_pool = BotPool {
            local_server: local_server.clone(),
            setup: ClientSetup::new(settings.level.clone(), settings.rig.clone(), ""),
            clock,
            interval: setup.net.tick_rate.interval(),
            seed: settings.seed,
        };

        let status_seconds = config.server.status_seconds.unwrap_or(DEFAULT_STATUS_SECONDS);
        let status_every = (status_seconds > 0).then(|| Duration::from_secs(status_seconds.into()));
        let shared_stats = SharedStats::default();
        signals::listen()?;
        let thread_config = ServerThreadConfig {
            clock,
            shared_stats: shared_stats.clone(),
            status_every,
            record: plan.record,
        };
        let server = serving::start(transport, setup, thread_config)?;
        if let Some(listener) = scrapes {
            let at = listener.local_addr().map_err(Failure::cannot("listen for metrics"))?;
            metrics::serve(listener, &shared_stats)?;
            tracing::info!("metrics at http://{at}/metrics");
        }
        let bots = Vec::new();
        let bots_wanted = plan.bots;
        Ok(Hosting {
            local_server,
            bots,
            server,
            bot_pool,
            shared_stats,
            bots_wanted,
            locals,
            max_guests,
            address,
            web,
            socket_link,
        })
    }

    /// Starts the bots and waits for them to join, calling `meanwhile` as it waits. Then it lets
    /// remote players in.
    pub fn open(&mut self, mut meanwhile: impl FnMut()) -> Result<(), Failure> {
        self.bots = self.bot_pool.start(self.bots_wanted)?;
        let waited = Clock::start();
        while self.shared_stats.read().players < self.locals
            && waited.now() < LOCAL_JOIN_TIMEOUT
            && !self.should_stop()
        {
            meanwhile();
            std::thread::sleep(SHORT_WAIT);
        }
        self.socket_link.outage_until(Duration::ZERO);
        let listening = self.address.map(|address| format!("listening on {address}"));
        let page = self.web.as_ref().map(|web| format!("web on {}", web.url));
        listening.into_iter().chain(page).try_for_each(|line| output::print(&line))
    }

    pub fn info(&self) -> ServerInfo {
        ServerInfo {
            stats: self.shared_stats.clone(),
            max_guests: self.max_guests,
            hashes: self.web.as_ref().map(|web| web.hashes.clone()),
        }
    }

    pub fn should_stop(&self) -> bool {
        signals::caught() || self.server.has_returned()
    }

    /// Tells the players that the server is closing.
    pub fn finish(self) -> Result<ServerSummary, Failure> {
        self.socket_link.set_profile(LinkProfile::PERFECT);
        self.bots.into_iter().for_each(Worker::finish);
        self.server.finish()
    }
}
