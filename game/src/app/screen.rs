//! Plays in the window, with a thread as the timer that plays on while nothing is painted.

use std::time::Duration;

use hindsight_game::play::{Player, PlayerSession, SharedPlayer};
use hindsight_game::preferences::Preferences;
use hindsight_game::window::{self, Options};

use super::clock::Worker;
use super::config::Config;
use super::failure::Failure;
use super::progress::Progress;
use super::settings::Settings;
use super::{logs, signals};

const TIMER_INTERVAL: Duration = Duration::from_millis(16);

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
    let scene = player.scene();
    let open = if player.client.is_spectator() { window::spectate } else { window::play };
    let shared = SharedPlayer::new(player);
    let timer = start_timer(shared.clone())?;
    let session = PlayerSession::new(shared.clone(), settings.link(), is_host);
    let no_window = open(scene, options, session).err().map(|no_display| no_display.to_string());
    timer.finish();
    Ok((shared.into_player().expect("the timer and the window have ended"), no_window))
}

fn start_timer(shared: SharedPlayer) -> Result<Worker<()>, Failure> {
    Worker::spawn("timer", move |stop| {
        let mut progress = Progress::default();
        while !stop.is_asked() {
            std::thread::sleep(TIMER_INTERVAL);
            shared.play_if_unpainted();
            progress.show(shared.with(|player| player.client.status()));
            if signals::caught() {
                // With no time left the player is done, and the window closes.
                shared.with(|player| player.seconds = Some(Duration::ZERO));
            }
        }
    })
}
