//! Any moment of a recording as a [`Frame`], through a player's eyes or for a free camera.
//!
//! Everything is drawn from pictures, one for each tick. A `source` reads them from the file, or
//! simulates a file that has none. The `buffer` holds those around the moment that is being watched.
//! `world`, `cues` and `hud` then fill the frame, and never know which source it was. Names, pings,
//! each player's view lag, the `debug` drawing and the times of the `levels` come from the file's log.

mod buffer;
mod cues;
#[cfg(feature = "debug-draw")]
mod debug;
mod hud;
mod levels;
mod source;
mod units;
mod world;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use buffer::PictureBuffer;
use hindsight_net::shot_log::ShotLog;
use hindsight_net::{Moment, Tick, TickRate};
use levels::Levels;

use super::format::Reader;
use super::{Error, Fault, MatchLog, setup};
use crate::character::Rig;
use crate::frame::{Frame, Scene};
use crate::level::Level;
use crate::player::PlayerId;

/// Before the moment drawn: the kill feed's memory, which is longer than any view's lag.
const NEEDED_BEFORE: Duration = Duration::from_secs(6);
/// After it: the latest that a move can be run.
const NEEDED_AFTER: Duration = Duration::from_millis(500);
/// A step longer than this is a seek, whose effects are not played.
const LONGEST_PLAYED: Duration = Duration::from_secs(2);
/// The log gives a recording its length, and in a file that was cut it ends before the pictures.
const PAST_THE_LOG: Duration = Duration::from_secs(2);

pub struct Playback {
    recording: MatchLog,
    levels: Levels,
    rig: Arc<Rig>,
    rate: TickRate,
    buffer: PictureBuffer,
    names: BTreeMap<PlayerId, Arc<str>>,
    /// For each player, the time of each shot's frame and by how many ticks the others lagged in it.
    lags: BTreeMap<PlayerId, Vec<(f64, f64)>>,
    frame: Frame,
}

impl Playback {
    pub fn open(path: &Path) -> Result<Playback, Error> {
        let recording = MatchLog::read(path, |_| true)?;
        Playback::with_log(path, recording).map_err(|fault| fault.of(path))
    }

    fn with_log(path: &Path, recording: MatchLog) -> Result<Playback, Fault> {
        let log = &recording.log;
        let rate = log.header.tick_rate;
        let mut reader = Reader::open(path)?;
        let (level, rig) = setup::read_level_and_rig(&mut reader)?;
        let source = source::open(path, reader, log.header.start_tick)?;

        let mut lags = BTreeMap::<_, Vec<_>>::new();
        for shot in &log.shots {
            let Some(view) = &shot.view else { continue };
            let drawn_at = f64::from(log.header.elapsed(shot.tick)) - view.eye;
            lags.entry(PlayerId(shot.shooter))
                .or_default()
                .push((drawn_at, view.rewind - view.eye));
        }
        let names = log.players.iter();
        let names = names.map(|(&id, it)| (PlayerId(id), it.unique_name.as_str().into()));
        Ok(Playback {
            names: names.collect(),
            rig: setup::sized_rig(&recording.header, rig),
            recording,
            levels: Levels::new(Reader::open(path)?, level.into()),
            rate,
            buffer: PictureBuffer::new(source),
            lags,
            frame: Frame::default(),
        })
    }

    /// Trades seeking speed for memory. Each player, rocket or effect in each tick is one row.
    pub fn hold_at_most(&mut self, rows: usize) {
        self.buffer.kept_rows = rows;
    }

    pub fn recording(&self) -> &MatchLog {
        &self.recording
    }

    pub fn log(&self) -> &ShotLog {
        &self.recording.log
    }

    /// That of the last frame, or else the first.
    pub fn level(&self) -> &Arc<Level> {
        &self.levels.present
    }

    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    pub fn length(&self) -> Duration {
        Duration::from_secs_f64(self.log().seconds())
    }

    pub fn tick_length(&self) -> Duration {
        self.rate.interval()
    }

    /// Everyone who ever joined.
    pub fn players(&self) -> Vec<(PlayerId, Arc<str>)> {
        self.names.iter().map(|(&id, name)| (id, name.clone())).collect()
    }

    /// Why the picture stopped short of the moment asked for, if it did.
    pub fn fault(&self) -> Option<&Fault> {
        self.buffer.fault.as_ref().or(self.levels.fault.as_ref())
    }

    /// Through a player's `eyes`, the others are as far in the past as that player drew them. A
    /// long seek takes several calls, whose frames say so in their banner.
    pub fn frame(&mut self, at: Duration, eyes: Option<PlayerId>) -> &Frame {
        let rate = self.rate;
        let start = Tick(self.recording.header.start_tick);
        let latest = f64::from(self.recording.log.ticks) + rate.ticks_in(PAST_THE_LOG);
        let elapsed = rate.ticks_in(at).min(latest);
        let wanted = Moment::from(start).offset(elapsed);
        let [before, after] = [NEEDED_BEFORE, NEEDED_AFTER].map(|span| rate.ticks_covering(span));
        let has_arrived = self.buffer.load(wanted.tick() - before, wanted.tick() + after);
        let last = Moment::from(self.buffer.last_tick().unwrap_or(start));
        let is_past_the_end = wanted.since(last) > 0.0;
        let (level_began, now) = self.select_level(if is_past_the_end { last } else { wanted });

        let scene = Some(Scene { level: self.level().clone(), rig: self.rig.clone() });
        let mut frame = Frame { scene, rate, own_time: now, ..Frame::default() };
        let lag = eyes.map_or(0.0, |eyes| self.lag(eyes, elapsed));
        frame.view_time = now.offset(-level_began.map_or(lag, |began| lag.min(now.since(began))));
        world::fill(&mut frame, self, eyes);
        let then = self.frame.own_time;
        if (0.0..rate.ticks_in(LONGEST_PLAYED)).contains(&now.since(then)) {
            for picture in self.buffer.between(then, now) {
                cues::add(&mut frame.cues, picture, eyes);
            }
        }
        hud::fill(&mut frame, self, eyes);
        if !has_arrived {
            frame.hud.banner = Some("Seeking…".into());
        } else if let Some(fault) =
            self.fault().filter(|_| is_past_the_end).or(self.levels.fault.as_ref())
        {
            frame.hud.banner = Some(format!("The recording {fault}"));
        }
        #[cfg(feature = "debug-draw")]
        debug::fill(&mut frame, self.log(), eyes, now.since(start));
        self.frame = frame;
        &self.frame
    }

    /// Loads the level of `time`. Returns when that began, unless it is the first, and the time to
    /// draw, which never lies between the pictures of two levels.
    fn select_level(&mut self, time: Moment) -> (Option<Tick>, Moment) {
        let start = Tick(self.recording.header.start_tick);
        let elapsed = time.tick().since(start).max(0) as u32;
        let changes = self.recording.changes_by(elapsed);
        self.levels.select(changes, &self.recording);
        let began =
            self.recording.level_changes[..changes].last().map(|&(elapsed, _)| start + elapsed);
        let is_last_tick = self.recording.changes_by(elapsed + 1) != changes;
        (began, if is_last_tick { time.tick().into() } else { time })
    }

    fn name(&self, player: PlayerId) -> Arc<str> {
        self.names.get(&player).cloned().unwrap_or_default()
    }

    /// By how many ticks the others lagged in a view. Between shots it has to be interpolated.
    fn lag(&self, player: PlayerId, tick: f64) -> f64 {
        let lags = self.lags.get(&player).map_or(&[][..], Vec::as_slice);
        let (earlier, later) = lags.split_at(lags.partition_point(|lag| lag.0 <= tick));
        match (earlier.last(), later.first()) {
            (Some(a), Some(b)) => a.1 + (b.1 - a.1) * (tick - a.0) / (b.0 - a.0),
            (a, b) => a.or(b).map_or(0.0, |lag| lag.1),
        }
    }
}
