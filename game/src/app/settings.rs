//! Merges the flags with the config file, and builds the client's and the server's setup from the
//! result.

use std::collections::HashMap;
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
use super::options::{PlayerOptions, ServerOptions};
use super::{logs, progress};

const MAX_PLAYERS: usize = 4096;
/// They are all held in memory.
const MAX_ROTATION: usize = 64;
const MAX_SMOOTHING_MS: u32 = 2000;

pub struct Settings {
    /// The config file with the flags applied over it, and its paths resolved.
    pub config: Config,
    pub level: Arc<Level>,
    /// Whether to join only a server that is on `level`.
    pub needs_level: bool,
    pub rig: Arc<Rig>,
    rotation: Vec<Arc<Level>>,
    pub seconds: Option<Duration>,
    pub json: bool,
    pub seed: u64,
}

impl Settings {
    /// Reads every file that the run needs, and starts the log. `server` is `None` if there is none
    /// in this process.
    pub fn load(
        run: Run,
        server: Option<ServerOptions>,
        player: PlayerOptions,
    ) -> Result<Settings, Failure> {
        let mut config = run.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        let folder = run.config.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let beside = |path: PathBuf| folder.join(path);
        // In a file with a rotation, `level` is only where the server starts.
        let has_rotation = config.server.rotation.as_ref().is_some_and(|it| !it.is_empty());
        let needs_level = run.game.level.is_some() || config.game.level.is_some() && !has_rotation;
        config.server.rotation.take_if(|_| server.is_none());
        let mut server = server.unwrap_or_default();
        server.rotation = server.rotation.map(|names| {
            names.iter().map(|name| name.trim().to_owned()).filter(|it| !it.is_empty()).collect()
        });
        let [level_folder, rotation_folder] = [run.game.level.is_some(), server.rotation.is_some()]
            .map(|is_flag| if is_flag { Path::new("") } else { folder });
        // A password or a token secret given as a flag replaces the file's, even if the file has
        // the other kind.
        let has_secret = server.token_secret.is_some();
        let has_password = run.game.password.is_some();
        config.game.password.take_if(|_| has_secret);
        config.server.token_secret =
            config.server.token_secret.filter(|_| !has_password).map(beside);
        config.server.token_audience.take_if(|_| has_password);
        config.game.rig = config.game.rig.map(beside);
        config.server.web_root = config.server.web_root.map(beside);
        config.server.web_cert = config.server.web_cert.map(beside);
        config.server.web_key = config.server.web_key.map(beside);
        config.player.cache = config.player.cache.map(beside);
        config.game = run.game.or(config.game);
        let has_web_flags =
            [&server.web_root, &server.web_cert, &server.web_key].iter().any(|it| it.is_some());
        config.server = server.or(config.server);
        if has_web_flags && config.server.web.is_none() {
            return Err(Failure::Usage("--web-root, --web-cert and --web-key need --web".into()));
        }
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
        let names = config.server.rotation.as_deref().unwrap_or_default();
        let rotation = open_rotation(names, rotation_folder, scale)?;
        let level = match (&game.level, rotation.first()) {
            (None, Some(first)) => first.clone(),
            (name, _) => {
                progress::open_level(name.as_deref().unwrap_or("arena"), level_folder, scale)?
                    .into()
            }
        };
        let rig = game.rig.as_deref().map(Rig::load).transpose()?.unwrap_or_else(Rig::humanoid);
        let wants_debug_draw = [config.player.debug_draw, config.server.allow_debug_draw];
        if wants_debug_draw.contains(&Some(true)) && !cfg!(feature = "debug-draw") {
            tracing::warn!("this build has no debug drawing");
        }
        Ok(Settings {
            config,
            level,
            needs_level,
            rig: Arc::new(rig),
            rotation,
            seconds: run.seconds,
            json: run.json,
            seed: run.seed.unwrap_or_else(|| getrandom::u64().unwrap_or(1)),
        })
    }

    pub fn link(&self) -> LinkProfile {
        self.config.game.link.map_or(LinkProfile::PERFECT, |link| link.0)
    }

    /// Opens a level that was named while the server runs.
    pub fn open_level(&self, name: &str) -> Result<Level, Failure> {
        Ok(progress::open_level(name, Path::new(""), self.config.game.level_scale.unwrap_or(1.0))?)
    }

    /// A client that takes the server's level and rig.
    pub fn client(&self) -> ClientSetup {
        let player = &self.config.player;
        let name = player.name.as_deref().unwrap_or_default();
        let mut setup = ClientSetup::new(self.level.clone(), self.rig.clone(), name);
        setup.net.explain_corrections = player.explain_corrections == Some(true);
        setup.smoothing = player.smoothing_ms.map_or(setup.smoothing, milliseconds);
        setup.net.takes_any_level = true;
        setup.loading.builds_in_background = true;
        let usual_cache = || Some(dirs::cache_dir()?.join("hindsight"));
        setup.loading.cache = player.cache.clone().or_else(usual_cache);
        if let Some(mebibytes) = player.max_download_mb {
            setup.net.max_download_bytes = u64::from(mebibytes) << 20;
        }
        setup
    }

    /// `locals` counts the bots and the host.
    pub fn server(&self, locals: usize) -> Result<ServerSetup, Failure> {
        let options = &self.config.server;
        let mut setup = ServerSetup::new(self.level.clone(), self.rig.clone());
        setup.rotation = self.rotation.clone();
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
        net.max_spectators = options.max_spectators.map_or(net.max_spectators, usize::from);
        if let Some(seconds) = options.reconnect_seconds {
            net.reconnect_window = Duration::from_secs(seconds.into());
        }
        if let Some(hz) = options.tick_rate {
            net.tick_rate = TickRate::new(hz).map_err(|error| Failure::Usage(error.to_string()))?;
        }
        net.threads = options.threads.map_or(net.threads, usize::from);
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

/// A level that is listed twice is opened once.
fn open_rotation(names: &[String], folder: &Path, scale: f32) -> Result<Vec<Arc<Level>>, Failure> {
    if names.len() > MAX_ROTATION {
        return Err(Failure::Usage(format!("a rotation has at most {MAX_ROTATION} levels")));
    }
    let mut opened = HashMap::new();
    for name in names {
        if !opened.contains_key(name) {
            opened.insert(name, Arc::new(progress::open_level(name, folder, scale)?));
        }
    }
    Ok(names.iter().map(|name| opened[name].clone()).collect())
}

fn milliseconds(count: u32) -> Duration {
    Duration::from_millis(count.into())
}
