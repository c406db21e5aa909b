//! Connects the player to the window.

use hindsight_net::transport::LinkProfile;

use super::SharedPlayer;
use crate::frame::{Frame, Status, Viewpoint};
use crate::input::{Aim, Controls};
use crate::window::Session;

pub struct PlayerSession {
    shared: SharedPlayer,
    frame: Frame,
    /// An index into the named profiles.
    profile: usize,
    #[cfg_attr(not(feature = "debug-draw"), expect(dead_code))]
    is_host: bool,
}

impl PlayerSession {
    /// `link` is the profile that the player's link has now.
    pub fn new(shared: SharedPlayer, link: LinkProfile, is_host: bool) -> PlayerSession {
        let profile = LinkProfile::NAMED.iter().position(|(_, profile)| *profile == link);
        PlayerSession { shared, frame: Frame::default(), profile: profile.unwrap_or(0), is_host }
    }
}

impl Session for PlayerSession {
    fn advance(&mut self, controls: &Controls) -> Option<&Frame> {
        self.shared.lock().play_painted(controls, &mut self.frame)?;
        Some(&self.frame)
    }

    fn status(&self) -> Status {
        self.shared.lock().player.client.status()
    }

    fn set_viewpoint(&mut self, viewpoint: Viewpoint) {
        self.shared.lock().player.client.set_viewpoint(viewpoint);
    }

    fn take_spawn_aim(&mut self) -> Option<Aim> {
        self.shared.lock().spawn_aim.take()
    }

    fn link(&self) -> Option<&'static str> {
        Some(LinkProfile::NAMED[self.profile].0)
    }

    fn cycle_link(&mut self) {
        self.profile = (self.profile + 1) % LinkProfile::NAMED.len();
        self.shared.lock().player.link.set_profile(LinkProfile::NAMED[self.profile].1);
    }

    #[cfg(feature = "debug-draw")]
    fn set_debug_draw(&mut self, on: bool) -> bool {
        let client = &mut self.shared.lock().player.client;
        if self.is_host {
            client.request(&crate::replicated::WantDebugTraces(on));
        }
        self.is_host || client.set_debug_draw(on)
    }

    fn is_over(&self) -> bool {
        self.shared.lock().player.is_done()
    }
}
