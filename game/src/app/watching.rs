//! `hindsight watch`: puts a recording in the window.

use std::sync::Arc;
use std::time::Duration;

use hindsight_game::frame::Frame;
use hindsight_game::player::PlayerId;
use hindsight_game::recording::{Ending, Playback};
use hindsight_game::window::{self, Scene};

use super::cli::Watch;
use super::clock::Clock;
use super::config::Config;
use super::failure::Failure;
use super::{logs, screen};

struct Watched {
    playback: Playback,
    first_eyes: Option<PlayerId>,
    paused_at: Option<Duration>,
    clock: Clock,
    seconds: Option<Duration>,
}

pub fn watch(flags: Watch) -> Result<(), Failure> {
    let playback = Playback::open(&flags.file)?;
    let (log, file) = (playback.log(), flags.file.display());
    let length = log.seconds();
    match &playback.recording().ending {
        Ending::Complete => {}
        Ending::Cut => logs::tell(&format!("hindsight: {file} is truncated, {length:.1} s in")),
        Ending::Unreadable(error) => {
            logs::tell(&format!("hindsight: {error}; it plays for {length:.1} s"))
        }
    }
    let shot = flags.shot.map(|number| {
        let shot = log.shots.iter().find(|shot| shot.number == number);
        shot.ok_or_else(|| Failure::Usage(format!("{file} has no shot {number}")))
    });
    let named = flags.player.map(|name| {
        let exact = log.players.iter().find(|(_, player)| player.unique_name == name);
        exact
            .or_else(|| log.players.iter().find(|(_, player)| player.name == name))
            .map(|(&id, _)| id)
            .ok_or_else(|| Failure::Usage(format!("{file} has no player {name:?}")))
    });
    let (shot, named) = (shot.transpose()?, named.transpose()?);
    let first_eyes = named.or(shot.map(|shot| shot.shooter)).map(PlayerId);
    let paused_at = shot.map(|shot| playback.tick_length() * log.header.elapsed(shot.tick));

    let scene = Scene { level: playback.level().clone(), rig: playback.rig().clone() };
    let mut options = screen::options(&Config::default());
    options.debug_draw = flags.debug_draw || shot.is_some();
    let (clock, seconds) = (Clock::start(), flags.seconds);
    match window::watch(scene, options, Watched { playback, first_eyes, paused_at, clock, seconds })
    {
        Ok(_) => Ok(()),
        Err(no_display) => Err(Failure::NothingToWatchIn(no_display.to_string())),
    }
}

impl window::Playback for Watched {
    fn length(&self) -> Duration {
        self.playback.length()
    }

    fn paused_at(&self) -> Option<Duration> {
        self.paused_at
    }

    fn players(&self) -> Vec<(PlayerId, Arc<str>)> {
        let mut players = self.playback.players();
        let first = players.iter().position(|(player, _)| Some(*player) == self.first_eyes);
        players.rotate_left(first.unwrap_or(0));
        players
    }

    fn frame(&mut self, at: Duration, eyes: Option<PlayerId>) -> &Frame {
        self.playback.frame(at, eyes)
    }

    fn tick_length(&self) -> Duration {
        self.playback.tick_length()
    }

    fn is_over(&self) -> bool {
        self.seconds.is_some_and(|seconds| self.clock.now() >= seconds)
    }
}
