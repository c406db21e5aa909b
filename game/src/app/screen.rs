//! Puts the player in the window.

use hindsight_game::frame::Frame;
use hindsight_game::input::{Aim, Controls};
use hindsight_game::window::{self, Options, Scene, Session};
use hindsight_net::transport::LinkProfile;

use super::player::Player;
use super::settings::Settings;

struct Seated {
    player: Player,
    /// An index into the named profiles.
    profile: usize,
    #[cfg_attr(not(feature = "debug-draw"), expect(dead_code))]
    is_host: bool,
}

/// Plays until the window closes. If none opens, the second value says why.
pub fn play(player: Player, settings: &Settings, is_host: bool) -> (Player, Option<String>) {
    let (wanted, usual) = (settings.config.window, Options::default());
    let options = Options {
        debug_draw: settings.config.player.debug_draw == Some(true),
        sensitivity: wanted.sensitivity.unwrap_or(usual.sensitivity),
        fov_degrees: wanted.fov_degrees.unwrap_or(usual.fov_degrees),
        invert_y: wanted.invert_y.unwrap_or(usual.invert_y),
    };
    let scene = Scene { level: settings.level.clone(), rig: settings.rig.clone() };
    let profile = LinkProfile::NAMED.iter().position(|(_, profile)| *profile == settings.link());
    match window::play(scene, options, Seated { player, profile: profile.unwrap_or(0), is_host }) {
        Ok(seated) => (seated.player, None),
        Err(no_display) => {
            let why = no_display.to_string();
            (no_display.0.player, Some(why))
        }
    }
}

impl Session for Seated {
    fn advance(&mut self, controls: &Controls) -> Option<&Frame> {
        self.player.play_frame(controls)
    }

    fn take_spawn_aim(&mut self) -> Option<Aim> {
        // A bot takes it for itself.
        self.player.bot.is_none().then(|| self.player.client.take_spawn_aim())?
    }

    fn cycle_link(&mut self) -> Option<&'static str> {
        self.profile = (self.profile + 1) % LinkProfile::NAMED.len();
        let (name, profile) = LinkProfile::NAMED[self.profile];
        self.player.link.set_profile(profile);
        Some(name)
    }

    #[cfg(feature = "debug-draw")]
    fn set_debug_draw(&mut self, on: bool) -> bool {
        if self.is_host {
            self.player.client.request(&hindsight_game::replicated::WantDebugTraces(on));
        }
        self.is_host || self.player.client.set_debug_draw(on)
    }

    fn is_over(&self) -> bool {
        self.player.is_done()
    }
}
