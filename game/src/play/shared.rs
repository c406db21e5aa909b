//! Keeps a player in the match while the window paints nothing: as it opens, while it is hidden or
//! dragged, and between the frames of a very slow machine.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::{Clock, Player};
use crate::frame::{Cue, Frame};
use crate::input::{Aim, Controls};

/// Well within the time that a server waits for a move. At ten frames a second or more, the timer
/// does nothing, so every shot is aimed at a picture that was on the screen.
const TAKE_OVER_AFTER: Duration = Duration::from_millis(100);
/// The held keys are released after this long without a frame, because a stalled window cannot
/// report key releases.
const RELEASE_KEYS_AFTER: Duration = Duration::from_secs(2);
const MAX_UNSEEN_CUES: usize = 32;

/// The player, and the state that the window and the timer share.
pub(super) struct Shared {
    pub player: Player,
    /// The aim of the latest spawn, until the window takes it.
    pub spawn_aim: Option<Aim>,
    held: Controls,
    unseen: Vec<Cue>,
    since_painted: Clock,
    /// The window's last frame was late, so the timer runs without waiting for the next. Gaps
    /// between moves would look like jitter to the server, and increase the player's delay.
    is_window_slow: bool,
}

impl Shared {
    /// Plays a frame for the window, and adds the cues from any frames that the window missed.
    pub fn play_painted(&mut self, controls: &Controls, frame: &mut Frame) -> Option<()> {
        self.is_window_slow = self.since_painted.now() >= TAKE_OVER_AFTER;
        self.since_painted = Clock::start();
        self.held = Controls { action: None, ..*controls };
        frame.clone_from(self.player.play_frame(controls)?);
        frame.cues.splice(..0, self.unseen.drain(..));
        self.face_spawn();
        Some(())
    }

    fn play_unpainted(&mut self) {
        if self.since_painted.now() >= RELEASE_KEYS_AFTER {
            self.held = Controls { aim: self.held.aim, ..Controls::default() };
        }
        if let Some(frame) = self.player.play_frame(&self.held) {
            self.unseen.extend_from_slice(&frame.cues);
            self.unseen.drain(..self.unseen.len().saturating_sub(MAX_UNSEEN_CUES));
        }
        // They would all flash and sound at once when the window is shown again.
        if self.since_painted.now() >= RELEASE_KEYS_AFTER {
            self.unseen.clear();
        }
        self.face_spawn();
    }

    /// Turns the view to the aim of a new spawn. If a bot is playing, it takes that aim itself.
    fn face_spawn(&mut self) {
        if self.player.bot.is_none()
            && let Some(aim) = self.player.client.take_spawn_aim()
        {
            self.held.aim = aim;
            self.spawn_aim = Some(aim);
        }
    }
}

/// A player that both a window and a timer play. Clones are the same player.
#[derive(Clone)]
pub struct SharedPlayer(Arc<Mutex<Shared>>);

impl SharedPlayer {
    pub fn new(player: Player) -> SharedPlayer {
        let mut shared = Shared {
            player,
            spawn_aim: None,
            held: Controls::default(),
            unseen: Vec::new(),
            since_painted: Clock::start(),
            is_window_slow: false,
        };
        shared.face_spawn();
        SharedPlayer(Arc::new(Mutex::new(shared)))
    }

    /// Plays a frame if the window is late. The timer calls it about sixty times a second.
    pub fn play_if_unpainted(&self) {
        let mut shared = self.lock();
        let is_late = shared.since_painted.now() >= TAKE_OVER_AFTER;
        if (is_late || shared.is_window_slow) && !shared.player.is_done() {
            shared.play_unpainted();
        }
    }

    pub fn with<R>(&self, visit: impl FnOnce(&mut Player) -> R) -> R {
        visit(&mut self.lock().player)
    }

    /// `None` while there are clones.
    pub fn into_player(self) -> Option<Player> {
        Some(Arc::into_inner(self.0)?.into_inner().ok()?.player)
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().expect("playing a frame does not panic")
    }
}
