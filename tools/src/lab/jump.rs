//! How far a player's eye jumps on screen.

use hindsight_game::client::GameClient;
use hindsight_game::math::Vec3;
use hindsight_net::{Moment, Tick};

/// Compares the drawn eye's step in each frame with the step that the predicted states now give between
/// the same two times. A correction that is hidden badly, or not at all, is the difference.
#[derive(Default)]
pub(super) struct JumpMeter {
    last: Option<Sighting>,
    pub largest_m: f32,
}

/// The eye in one frame.
#[derive(Clone, Copy)]
struct Sighting {
    own_time: Moment,
    drawn: Vec3,
    predicted: Vec3,
    /// After the newest move.
    newest: Vec3,
    placements: u8,
}

impl JumpMeter {
    pub fn handle_frame(&mut self, client: &GameClient) {
        let now = sighting(client);
        let Some((last, now)) = std::mem::replace(&mut self.last, now).zip(now) else { return };
        // On a quick link the older of the last frame's two states is gone, and the newer one tells how
        // they have been corrected. After a stall both are gone.
        let corrected = predicted_eye(client, last.own_time).or_else(|| {
            Some(last.predicted + eye_after(client, last.own_time.tick() + 1)? - last.newest)
        });
        if let Some(from) = corrected.filter(|_| last.placements == now.placements) {
            self.largest_m =
                self.largest_m.max(((now.drawn - last.drawn) - (now.predicted - from)).norm());
        }
    }
}

/// `None` for a frame of the kill-cam.
fn sighting(client: &GameClient) -> Option<Sighting> {
    let frame = Some(client.frame()).filter(|_| !client.is_showing_kill_cam())?;
    Some(Sighting {
        own_time: frame.own_time,
        drawn: frame.camera.eye,
        predicted: predicted_eye(client, frame.own_time)?,
        newest: eye_after(client, frame.own_time.tick() + 1)?,
        placements: client.net().state()?.placements,
    })
}

fn predicted_eye(client: &GameClient, time: Moment) -> Option<Vec3> {
    Some(
        eye_after(client, time.tick())?.lerp(&eye_after(client, time.tick() + 1)?, time.fraction()),
    )
}

/// `None` for a move from before the last teleport.
fn eye_after(client: &GameClient, tick: Tick) -> Option<Vec3> {
    let moves = client.net().predictor()?;
    let state =
        moves.state_at(tick).filter(|state| state.placements == moves.state().placements)?;
    Some(client.physics().eye(state, tick))
}
