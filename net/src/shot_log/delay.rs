//! The victim's question: "why was I hit behind cover?"

use serde::{Deserialize, Serialize};

/// How long a victim had left the place where it was hit, by its own screen, when it heard of the hit.
/// The parts are in milliseconds, and add up to [`total`](Self::total).
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Delay {
    /// The snapshot's way to the shooter, and the shot's way back.
    pub shooter_link: u32,
    /// The victim's move on its way to the server, and the news of the hit on its way back.
    pub victim_link: u32,
    /// How far behind its newest snapshot the shooter drew, with the waits for its frames.
    pub view_delay: u32,
    /// Both players' moves, waiting in the server's input buffer. If that was not measured, the
    /// shooter's wait is in `view_delay` and the victim's is left out.
    pub server_buffer: Option<u32>,
}

impl Delay {
    /// Splits up a hit on a pose that was `age` old, by a shot that was rewound by `rewind`. The two
    /// differ only for a projectile. Each pair has the shooter first, and all are in milliseconds.
    pub fn new(age: f64, rewind: f64, round_trips: [f64; 2], buffers: Option<[f64; 2]>) -> Delay {
        let [shooter_buffer, victim_buffer] = buffers.unwrap_or_default();
        // A clamp, or a projectile's flight, leaves less to explain than the shooter's link holds.
        let share = age / rewind.max(round_trips[0] + shooter_buffer).max(1.0);
        let [link, buffer] = [round_trips[0], shooter_buffer].map(|part| part * share);
        let whole = |ms: f64| ms.round() as u32;
        Delay {
            shooter_link: whole(link),
            victim_link: whole(round_trips[1]),
            view_delay: whole(age - link - buffer),
            server_buffer: buffers.map(|_| whole(buffer + victim_buffer)),
        }
    }

    /// In milliseconds.
    pub fn total(&self) -> u64 {
        let parts =
            [self.shooter_link, self.victim_link, self.view_delay, self.server_buffer.unwrap_or(0)];
        parts.into_iter().map(u64::from).sum()
    }
}
