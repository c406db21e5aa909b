//! The stretch of a recording that is held in memory, as one picture for each tick.

use std::collections::VecDeque;

use hindsight_net::{Moment, Tick};

use super::source::Source;
use crate::recording::Fault;
use crate::recording::format::pictures::{Picture, Player};

/// Beyond this, pictures that are no longer needed are dropped. It is five minutes of 16 players.
const KEPT_ROWS: usize = 400_000;
/// With the pictures that one frame needs. It is enough for 4,096 players at 128 ticks a second.
const MAX_ROWS_HELD: usize = 4_000_000;
/// So that the window goes on drawing through a long seek.
const ROWS_IN_ONE_CALL: usize = 20_000;

pub(super) struct PictureBuffer {
    source: Box<dyn Source>,
    /// In order of time.
    pub pictures: VecDeque<Picture>,
    /// Why it stops before the end of the file.
    pub fault: Option<Fault>,
    pub kept_rows: usize,
    /// What each picture added to `held_rows`.
    rows: VecDeque<usize>,
    held_rows: usize,
    /// To draw anything earlier takes a seek. `None` while the start of the match is held.
    held_from: Option<Tick>,
    is_at_the_end: bool,
}

impl PictureBuffer {
    pub fn new(source: Box<dyn Source>) -> PictureBuffer {
        PictureBuffer {
            source,
            pictures: VecDeque::new(),
            fault: None,
            kept_rows: KEPT_ROWS,
            rows: VecDeque::new(),
            held_rows: 0,
            held_from: None,
            is_at_the_end: false,
        }
    }

    /// Works towards holding every tick from `from` to `to`. False if that will take more calls.
    pub fn load(&mut self, from: Tick, to: Tick) -> bool {
        if self.held_from.is_some_and(|held| held.is_after(from)) || self.source.can_skip_to(from) {
            self.seek(from);
        }
        let mut budget = ROWS_IN_ONE_CALL;
        while !self.is_at_the_end && self.last_tick().is_none_or(|last| to.is_after(last)) {
            if budget == 0 {
                return false;
            }
            match self.source.next() {
                Ok(Some(picture)) => budget = budget.saturating_sub(self.push(picture, from)),
                ended => self.stop(ended.err()),
            }
        }
        true
    }

    pub fn last_tick(&self) -> Option<Tick> {
        self.pictures.back().map(|picture| Tick(picture.tick))
    }

    /// The place of the last picture at or before `time`, or of the first.
    pub fn place(&self, time: Moment) -> usize {
        let is_past = |picture: &Picture| !Tick(picture.tick).is_after(time.tick());
        self.pictures.partition_point(is_past).saturating_sub(1)
    }

    pub fn at(&self, time: Moment) -> Option<&Picture> {
        self.pictures.get(self.place(time))
    }

    /// The pictures after the one at `from`, up to and with the one at `to`.
    pub fn between(&self, from: Moment, to: Moment) -> impl Iterator<Item = &Picture> {
        self.pictures.iter().take(self.place(to) + 1).skip(self.place(from) + 1)
    }

    /// The pictures on either side of `time`, and how far it is between them.
    pub fn around(&self, time: Moment) -> Option<(&Picture, &Picture, f32)> {
        let before = self.at(time)?;
        let after = self.pictures.get(self.place(time) + 1).unwrap_or(before);
        Some((before, after, fraction(time, before.tick, after.tick)))
    }

    /// A player's states on either side of `time`, and how far it is between them. A late move is
    /// found under its own time, as other players saw it.
    pub fn player_around(&self, id: u32, time: Moment) -> Option<(&Player, &Player, f32)> {
        let pictures = self.pictures.iter().skip(self.place(time));
        let mut states = pictures.map_while(|picture| picture.player(id));
        let mut before = states.next()?;
        for after in states {
            if Tick(after.time).is_after(time.tick()) {
                if after.placements != before.placements {
                    break;
                }
                return Some((before, after, fraction(time, before.time, after.time)));
            }
            before = after;
        }
        Some((before, before, 0.0))
    }

    fn seek(&mut self, tick: Tick) {
        self.pictures.clear();
        self.rows.clear();
        self.held_rows = 0;
        let arrival = self.source.seek(tick);
        self.held_from = *arrival.as_ref().unwrap_or(&Some(tick));
        self.fault = arrival.err();
        self.is_at_the_end = self.fault.is_some();
    }

    fn stop(&mut self, fault: Option<Fault>) {
        self.is_at_the_end = true;
        self.fault = fault;
    }

    /// Returns how many rows it added. The pictures from `needed` on are never dropped.
    fn push(&mut self, picture: Picture, needed: Tick) -> usize {
        // A picture takes as much memory as three of its rows, even when it has none.
        let rows = picture.rows(self.pictures.back()) + 2;
        self.pictures.push_back(picture);
        self.rows.push_back(rows);
        self.held_rows += rows;
        while self.held_rows > self.kept_rows
            && let Some(second) = self.pictures.get(1).map(|picture| Tick(picture.tick))
            && needed.is_after(second)
        {
            self.pictures.pop_front();
            self.held_rows -= self.rows.pop_front().unwrap_or(0);
            self.held_from = Some(second);
        }
        if self.held_rows > MAX_ROWS_HELD {
            let what = "rows in a few seconds of pictures";
            self.stop(Some(Fault::TooMany { what, limit: MAX_ROWS_HELD }));
        }
        rows
    }
}

fn fraction(time: Moment, before: u32, after: u32) -> f32 {
    let span = Tick(after).since(Tick(before)).max(1);
    (time.since(Tick(before)) / f64::from(span)).clamp(0.0, 1.0) as f32
}
