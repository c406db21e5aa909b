//! Gives a spectator's frame its camera: a free one, or a player's eyes.

use super::state::ClientState;
use crate::frame::{Camera, Death, Viewpoint};
use crate::input::Aim;
use crate::math::Vec3;
use crate::player::PlayerId;

pub(super) struct Spectator {
    pub viewpoint: Viewpoint,
    /// Whose eyes the last frame showed.
    shown: Option<PlayerId>,
}

impl Default for Spectator {
    fn default() -> Spectator {
        Spectator { viewpoint: Viewpoint::Eyes(PlayerId::default()), shown: None }
    }
}

/// Runs on a frame that holds every character, and the scoreboard.
pub(super) fn draw(state: &mut ClientState) {
    let ClientState { spectator: Some(spectator), frame, net, physics, .. } = state else { return };
    frame.hud.death = None;
    let wanted = match spectator.viewpoint {
        Viewpoint::Eyes(player) => player,
        Viewpoint::Free { eye, aim } => {
            frame.camera = Camera { eye, aim, ..Camera::default() };
            return net.set_point_of_interest(<[f32; 3]>::from(eye));
        }
    };
    let listed = || frame.hud.scoreboard.iter().map(|line| line.player);
    let is_listed = |player: &PlayerId| listed().any(|other| other == *player);
    let choices = [Some(wanted), spectator.shown, listed().next()];
    spectator.shown = choices.into_iter().flatten().find(is_listed);

    let Some(at) = frame.characters.iter().position(|it| Some(it.player) == spectator.shown) else {
        frame.camera = Camera::overlooking(&physics.level);
        // The player may be beyond the server's interest. With no point, everyone is sent.
        return net.set_point_of_interest(None);
    };
    let watched = frame.characters.remove(at);
    let stance = watched.stance;
    let eye_height = physics.tuning.height(stance.crouch) - physics.tuning.eye_depth;
    let eye = stance.root + Vec3::y() * eye_height;
    let aim = Aim::from_radians(stance.yaw, stance.pitch);
    frame.camera = Camera { eye, aim, stance, correction_fading: false };
    frame.hud.player = watched.player;
    frame.hud.weapon = watched.weapon;
    frame.hud.death = (!watched.alive).then(Death::default);
    net.set_point_of_interest(<[f32; 3]>::from(eye));
}
