//! The sample game for a page: what `page/main.js` calls. The client, the player and the window are the
//! game's own, and only the transport differs.

#![cfg(target_arch = "wasm32")]

use std::sync::Arc;

use hindsight_game::bot::Bot;
use hindsight_game::character::Rig;
use hindsight_game::client::{ClientSetup, GameClient};
use hindsight_game::frame::Status;
use hindsight_game::level::Level;
use hindsight_game::play::{Clock, Interruption, Player, PlayerSession, SharedPlayer};
use hindsight_game::preferences::Preferences;
use hindsight_game::window::{self, Options};
use hindsight_net::transport::{Conditioned, Link, LinkProfile};
use hindsight_net::{Credential, DisconnectReason};
use hindsight_net_web::{SessionState, SessionWatch, WebClient};
use wasm_bindgen::prelude::*;

const PREFERENCES_KEY: &str = "hindsight.preferences";
/// Ctrl is left unbound, because a page cannot stop Ctrl+W from closing its tab.
const KEYS: &str = "crouch = 'c'";

/// How to join. An empty text stands for none.
#[derive(Default)]
#[wasm_bindgen(getter_with_clone)]
pub struct JoinOptions {
    /// `HOST:PORT`.
    pub server: String,
    pub hashes: Vec<String>,
    pub name: String,
    pub password: String,
    pub token: String,
    /// The name of a link profile to simulate.
    pub link: String,
    pub autoplay: bool,
    pub seed: u32,
}

#[wasm_bindgen]
impl JoinOptions {
    #[wasm_bindgen(constructor)]
    pub fn new() -> JoinOptions {
        JoinOptions::default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[wasm_bindgen]
pub enum Stage {
    Joining,
    Playing,
    Ended,
}

/// One visit to a server, from the first datagram to the last.
#[wasm_bindgen]
pub struct Game {
    player: SharedPlayer,
    session: SessionWatch,
    server: String,
    link: LinkProfile,
    has_opened: bool,
    stage: Stage,
    ending: String,
}

#[wasm_bindgen]
impl Game {
    #[wasm_bindgen(constructor)]
    pub fn join(options: JoinOptions) -> Result<Game, JsError> {
        let hashes: Result<Vec<_>, _> = options.hashes.iter().map(|hash| hash.parse()).collect();
        let profile =
            if options.link.is_empty() { LinkProfile::PERFECT } else { options.link.parse()? };
        // The smallest level stands in until the server's has come.
        let level = Level::flat();
        let mut setup = ClientSetup::new(Arc::new(level), Arc::new(Rig::humanoid()), &options.name);
        setup.kill_cam = true;
        setup.net.takes_any_level = true;
        setup.loading.builds_paths = options.autoplay;
        setup.net.credential = match (options.token.as_str(), options.password.as_str()) {
            ("", "") => Credential::none(),
            ("", password) => Credential::password(password),
            (token, _) => Credential::token(token.parse()?),
        };

        let transport = WebClient::connect(&options.server, &hashes?)?;
        let session = transport.watch();
        let address = transport.server();
        let link = Link::new(profile, options.seed.into());
        let client = GameClient::new(Conditioned::new(transport, link.clone()), address, setup);
        let mut player = Player::new(client, link, Clock::start(), None);
        player.bot = options.autoplay.then(|| Bot::new(options.seed.into()));
        Ok(Game {
            player: SharedPlayer::new(player),
            session,
            server: options.server,
            link: profile,
            has_opened: false,
            stage: Stage::Joining,
            ending: String::new(),
        })
    }

    /// Call it about sixty times a second, whether or not the page is visible.
    pub fn poll(&mut self) -> Stage {
        match self.session.state() {
            _ if self.stage == Stage::Ended => {}
            SessionState::Closed(why) if !self.has_opened => {
                self.stage = Stage::Ended;
                self.ending = format!(
                    "cannot reach the game at {}: check that the server is running, and that no \
                     firewall blocks that UDP port ({})",
                    self.server,
                    why.trim_end_matches('.')
                );
            }
            SessionState::Opening if !self.has_opened => {}
            _ => self.play(),
        }
        self.stage
    }

    /// What to tell the player while nothing is being played.
    pub fn message(&self) -> String {
        match self.status() {
            _ if self.stage == Stage::Ended => self.ending.clone(),
            Status::Connecting => "connecting…".into(),
            // The level is built as its last part arrives, before the page can show anything new.
            Status::Downloading { .. } | Status::Loading => "loading the level…".into(),
            Status::Reconnecting => "the connection was lost, reconnecting…".into(),
            Status::Playing | Status::Disconnected => String::new(),
        }
    }

    /// How much of the level has come, from 0 to 1, while it is being downloaded.
    pub fn downloaded(&self) -> Option<f64> {
        let Status::Downloading { received_bytes, total_bytes } = self.status() else {
            return None;
        };
        Some(received_bytes as f64 / total_bytes.max(1) as f64)
    }

    /// As JSON, with the keys that `hindsight join --json` has.
    pub fn summary(&self) -> Result<String, JsError> {
        Ok(serde_json::to_string(&self.player.with(|player| player.summary()))?)
    }

    /// Tells the server, if it is still connected.
    pub fn leave(&mut self) {
        if self.stage == Stage::Ended {
            return;
        }
        self.ending = match (self.player.with(Player::leave), self.stage) {
            (Ok(DisconnectReason::Left), _) => "you left the match".into(),
            (Ok(reason), _) => reason.to_string(),
            (Err(Interruption::NotLoaded(cause)), _) => format!("cannot load the level: {cause}"),
            // Its usual text suggests another transport, and a browser has none.
            (Err(Interruption::Disconnected(DisconnectReason::NoAnswer)), _) => {
                "cannot join: no answer from the server".into()
            }
            (Err(Interruption::Disconnected(DisconnectReason::TimedOut)), _) => {
                "the connection was lost: the server stopped answering".into()
            }
            (Err(Interruption::Disconnected(reason)), Stage::Joining) => {
                format!("cannot join: {reason}")
            }
            (Err(Interruption::Disconnected(reason)), _) => format!("disconnected: {reason}"),
        };
        self.stage = Stage::Ended;
    }
}

impl Game {
    fn status(&self) -> Status {
        self.player.with(|player| player.client.status())
    }

    fn play(&mut self) {
        self.has_opened = true;
        self.player.play_if_unpainted();
        match (self.stage, self.status()) {
            (_, Status::Disconnected) => self.leave(),
            (Stage::Joining, Status::Playing) => {
                self.stage = Stage::Playing;
                let scene = self.player.with(|player| player.scene());
                let session = PlayerSession::new(self.player.clone(), self.link, false);
                window::play_on_page(scene, window_options(), session);
            }
            (Stage::Playing, _) if !window::is_page_playing() => self.leave(),
            _ => {}
        }
    }
}

fn window_options() -> Options {
    let mut options = Options {
        bindings: toml::from_str(KEYS).expect("the keys are valid"),
        preferences_file: Some(PREFERENCES_KEY.into()),
        ..Options::default()
    };
    options.apply(Preferences::load(PREFERENCES_KEY.as_ref()).unwrap_or_default());
    options
}
