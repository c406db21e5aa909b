//! Merges the flags with the config file, and builds the client's and the server's setup from the
//! result.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hindsight_game::character::Rig;
use hindsight_game::client::ClientSetup;
use hindsight_game::level::Level;
use hindsight_game::server::ServerSetup;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{Interest, TickRate};

use super::cli::Run;
use super::config::Config;
use super::failure::Failure;
use super::logs;
use super::options::{PlayerOptions, ServerOptions};

const MAX_PLAYERS: usize = 4096;
const MAX_SMOOTHING_MS: u32 = 2000;

pub struct Settings {
    /// The config file with the flags applied over it, and its paths resolved.
    pub config: Config,
    pub level: Arc<Level>,
    pub rig: Arc<Rig>,
    pub seconds: Option<Duration>,
    pub json: bool,
    pub seed: u64,
}

impl Settings {
    /// Reads every file that the run needs, and starts the log.
    pub fn load(
        run: Run,
        server: ServerOptions,
        player: PlayerOptions,
    ) -> Result<Settings, Failure> {
        let mut config = run.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        let folder = run.config.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let beside = |path: PathBuf| folder.join(path);
        let level_folder = if run.game.level.is_some() { Path::new("") } else { folder };
        // A password or a token secret given as a flag replaces the file's, even if the file has
        // the other kind.
        let has_secret = server.token_secret.is_some();
        let has_password = run.game.password.is_some();
        config.game.password.take_if(|_| has_secret);
        config.server.token_secret =
            config.server.token_secret.filter(|_| !has_password).map(beside);
        config.game.rig = config.game.rig.map(beside);
        config.game = run.game.or(config.game);
        config.server = server.or(config.server);
        config.player = player.or(config.player);

        let game = &config.game;
        if game.password.as_deref() == Some("") {
            return Err(Failure::Usage("a password cannot be empty".into()));
        }
        if config.player.smoothing_ms > Some(MAX_SMOOTHING_MS) {
            return Err(Failure::Usage(format!("smoothing is at most {MAX_SMOOTHING_MS} ms")));
        }
        let scale = game.level_scale.unwrap_or(1.0);
        if !(scale.is_finite() && scale > 0.0) {
            return Err(Failure::Usage(format!("the level scale must be above 0, not {scale}")));
        }
        logs::start(game.log.unwrap_or_default())?;
        let level = Level::open(game.level.as_deref().unwrap_or("arena"), level_folder, scale)?;
        let rig = game.rig.as_deref().map(Rig::load).transpose()?.unwrap_or_else(Rig::humanoid);
        let wants_debug_draw = [config.player.debug_draw, config.server.allow_debug_draw];
        if wants_debug_draw.contains(&Some(true)) && !cfg!(feature = "debug-draw") {
            tracing::warn!("this build has no debug drawing");
        }
        Ok(Settings {
            config,
            level: Arc::new(level),
            rig: Arc::new(rig),
            seconds: run.seconds,
            json: run.json,
            seed: run.seed.unwrap_or_else(|| getrandom::u64().unwrap_or(1)),
        })
    }

    pub fn link(&self) -> LinkProfile {
        self.config.game.link.map_or(LinkProfile::PERFECT, |link| link.0)
    }

    pub fn client(&self) -> ClientSetup {
        let player = &self.config.player;
        let name = player.name.as_deref().unwrap_or_default();
        let mut setup = ClientSetup::new(self.level.clone(), self.rig.clone(), name);
        setup.net.explain_corrections = player.explain_corrections == Some(true);
        setup.smoothing = player.smoothing_ms.map_or(setup.smoothing, milliseconds);
        setup
    }

    /// `locals` counts the bots and the host.
    pub fn server(&self, locals: usize) -> Result<ServerSetup, Failure> {
        let options = &self.config.server;
        let mut setup = ServerSetup::new(self.level.clone(), self.rig.clone());
        setup.tuning = self.config.movement.clone();
        setup.rules = self.config.rules.clone();
        setup.seed = self.seed;
        setup.allow_debug_draw = options.allow_debug_draw == Some(true);

        let net = &mut setup.net;
        let places = net.max_clients.max(locals).min(MAX_PLAYERS);
        let places = options.max_players.map_or(places, usize::from);
        if !(1..=MAX_PLAYERS).contains(&places) {
            return Err(Failure::Usage(format!("--max-players must be from 1 to {MAX_PLAYERS}")));
        }
        if locals > places {
            return Err(Failure::Usage(format!(
                "--bots and any host need {locals} places, and --max-players is {places}"
            )));
        }
        net.max_clients = places;
        if let Some(hz) = options.tick_rate {
            net.tick_rate = TickRate::new(hz).map_err(|error| Failure::Usage(error.to_string()))?;
        }
        net.snapshot_rate = options.snapshot_rate;
        net.max_rewind = options.max_rewind_ms.map_or(net.max_rewind, milliseconds);
        net.move_timeout = options.move_timeout_ms.map_or(net.move_timeout, milliseconds);
        net.max_clients_per_host =
            options.max_players_per_host.filter(|&most| most != 0).map(usize::from);
        net.interest = options.interest_m.filter(|&metres| metres != 0.0).map(Interest::within);
        net.bytes_per_second = options.budget_bytes_per_s.filter(|&bytes| bytes != 0);
        Ok(setup)
    }
}

fn milliseconds(count: u32) -> Duration {
    Duration::from_millis(count.into())
}
