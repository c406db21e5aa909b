//! A thread that keeps the client running while the window paints nothing: as it opens, while it is
//! hidden or dragged, and between the frames of a very slow machine.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use hindsight_game::frame::{Cue, Frame};
use hindsight_game::input::{Aim, Controls};

use super::clock::{Clock, Worker};
use super::failure::Failure;
use super::player::Player;

/// Well within the time that a server waits for a move. At ten frames a second or more, the ticker
/// does nothing, so every shot is aimed at a picture that was on the screen.
const TAKE_OVER_AFTER: Duration = Duration::from_millis(100);
/// The held keys are released after this long without a frame, because a stalled window cannot
/// report key releases.
const RELEASE_KEYS_AFTER: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_millis(16);
const MAX_UNSEEN_CUES: usize = 32;

/// The player, and the state that the window and the ticker share.
pub struct Shared {
    pub player: Player,
    /// The aim of the latest spawn, until the window takes it.
    pub spawn_aim: Option<Aim>,
    held: Controls,
    unseen: Vec<Cue>,
    since_painted: Clock,
    /// The window's last frame was late, so the ticker runs without waiting for the next. Gaps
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

pub struct BackgroundTicker {
    shared: Arc<Mutex<Shared>>,
    thread: Worker<()>,
}

impl BackgroundTicker {
    pub fn start(player: Player) -> Result<BackgroundTicker, Failure> {
        let mut shared = Shared {
            player,
            spawn_aim: None,
            held: Controls::default(),
            unseen: Vec::new(),
            since_painted: Clock::start(),
            is_window_slow: false,
        };
        shared.face_spawn();
        let shared = Arc::new(Mutex::new(shared));
        let theirs = shared.clone();
        let thread = Worker::spawn("ticker", move |stop| {
            while !stop.is_asked() {
                std::thread::sleep(INTERVAL);
                let Ok(mut shared) = theirs.lock() else { return };
                let is_late = shared.since_painted.now() >= TAKE_OVER_AFTER;
                if (is_late || shared.is_window_slow) && !shared.player.is_done() {
                    shared.play_unpainted();
                }
            }
        })?;
        Ok(BackgroundTicker { shared, thread })
    }

    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().expect("the background ticker does not panic")
    }

    pub fn finish(self) -> Player {
        self.thread.finish();
        let shared = Arc::into_inner(self.shared).and_then(|shared| shared.into_inner().ok());
        shared.expect("the background ticker has returned").player
    }
}
