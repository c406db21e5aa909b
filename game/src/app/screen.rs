//! Connects the player to the window.

use hindsight_game::frame::{Frame, Status, Viewpoint};
use hindsight_game::input::{Aim, Controls};
use hindsight_game::preferences::Preferences;
use hindsight_game::window::{self, Options, Scene, Session};
use hindsight_net::transport::LinkProfile;

use super::background_ticker::BackgroundTicker;
use super::config::Config;
use super::failure::Failure;
use super::logs;
use super::player::Player;
use super::settings::Settings;

struct WindowSession {
    ticker: BackgroundTicker,
    frame: Frame,
    /// An index into the named profiles.
    profile: usize,
    #[cfg_attr(not(feature = "debug-draw"), expect(dead_code))]
    is_host: bool,
}

/// Takes each setting from the config, or else from what the menu saved.
pub fn options(config: &Config) -> Options {
    let file = dirs::config_dir().map(|folder| folder.join("hindsight").join("preferences.toml"));
    let saved = file.as_deref().map(|path| {
        Preferences::load(path).unwrap_or_else(|error| {
            logs::tell(&format!("hindsight: {path:?} is ignored: {error}"));
            Preferences::default()
        })
    });
    let mut options = Options {
        invert_y: config.window.invert_y == Some(true),
        bindings: config.keys.clone(),
        preferences_file: file,
        ..Options::default()
    };
    options.apply(config.window.preferences().or(saved.unwrap_or_default()));
    options
}

/// Plays until the window closes. If none opens, the second value says why.
pub fn play(
    player: Player,
    settings: &Settings,
    is_host: bool,
) -> Result<(Player, Option<String>), Failure> {
    let mut options = options(&settings.config);
    options.debug_draw = settings.config.player.debug_draw == Some(true);
    let client = &player.client;
    let scene = Scene { level: client.physics().level.clone(), rig: client.rig().clone() };
    let open = if client.is_spectator() { window::spectate } else { window::play };
    let profile = LinkProfile::NAMED.iter().position(|(_, profile)| *profile == settings.link());
    let ticker = BackgroundTicker::start(player)?;
    let profile = profile.unwrap_or(0);
    let session = WindowSession { ticker, frame: Frame::default(), profile, is_host };
    Ok(match open(scene, options, session) {
        Ok(session) => (session.ticker.finish(), None),
        Err(no_display) => {
            let why = no_display.to_string();
            (no_display.0.ticker.finish(), Some(why))
        }
    })
}

impl Session for WindowSession {
    fn advance(&mut self, controls: &Controls) -> Option<&Frame> {
        self.ticker.lock().play_painted(controls, &mut self.frame)?;
        Some(&self.frame)
    }

    fn status(&self) -> Status {
        self.ticker.lock().player.client.status()
    }

    fn set_viewpoint(&mut self, viewpoint: Viewpoint) {
        self.ticker.lock().player.client.set_viewpoint(viewpoint);
    }

    fn take_spawn_aim(&mut self) -> Option<Aim> {
        self.ticker.lock().spawn_aim.take()
    }

    fn link(&self) -> Option<&'static str> {
        Some(LinkProfile::NAMED[self.profile].0)
    }

    fn cycle_link(&mut self) {
        self.profile = (self.profile + 1) % LinkProfile::NAMED.len();
        self.ticker.lock().player.link.set_profile(LinkProfile::NAMED[self.profile].1);
    }

    #[cfg(feature = "debug-draw")]
    fn set_debug_draw(&mut self, on: bool) -> bool {
        let client = &mut self.ticker.lock().player.client;
        if self.is_host {
            client.request(&hindsight_game::replicated::WantDebugTraces(on));
        }
        self.is_host || client.set_debug_draw(on)
    }

    fn is_over(&self) -> bool {
        self.ticker.lock().player.is_done()
    }
}
