//! The window of a recording.

use std::sync::Arc;
use std::time::Duration;

use macroquad::miniquad::{KeyCode, MouseButton};

use super::hud::{Choice, Overlays, Timeline, scores, status};
use super::keys::Keys;
use super::look::Look;
use super::painter::Painter;
use super::setup::{Options, Scene};
use super::shell::{self, App, NoDisplay};
use crate::frame::{Camera, Frame};
use crate::math::Vec3;
use crate::player::PlayerId;

/// A recording that the window can show.
pub trait Playback {
    fn length(&self) -> Duration;
    /// Where it opens, paused. With `None` it plays from the start.
    fn paused_at(&self) -> Option<Duration>;
    fn players(&self) -> Vec<(PlayerId, Arc<str>)>;
    /// The match at `at`, through that player's eyes, or with everyone visible for a free camera.
    fn frame(&mut self, at: Duration, eyes: Option<PlayerId>) -> &Frame;
    fn tick_length(&self) -> Duration;
    /// The window closes. The end of the recording alone only pauses it.
    fn is_over(&self) -> bool;
}

/// Shows `playback` in a window until it is over or the viewer quits, and gives it back.
pub fn watch<P: Playback + 'static>(
    scene: Scene,
    options: Options,
    playback: P,
) -> Result<P, NoDisplay<P>> {
    let app = Watch {
        eyes: playback.players().into_iter().next(),
        timeline: playback.paused_at().map(Timeline::paused_at).unwrap_or_default(),
        playback,
        options,
        overlays: Overlays::new(HELP),
        free_eye: Vec3::new(0.0, 8.0, 20.0),
        free_look: Look::default(),
        looking: false,
    };
    shell::run(scene, options, app).map(|app| app.playback).map_err(|no| NoDisplay(no.0.playback))
}

const FLY_METRES_PER_SECOND: f32 = 9.0;
const HELP: &[(&str, &str)] = &[
    ("Space", "Pause"),
    (",  .", "Step a tick"),
    ("← →", "Seek 5 s"),
    ("Home / End", "Start, end"),
    ("↑ ↓", "Faster, slower"),
    ("Left click", "Seek on the bar"),
    ("N / P", "Next, previous player"),
    ("F", "Free camera"),
    ("Right drag", "Look round"),
    ("W A S D", "Fly (Shift: faster)"),
    ("E / C", "Rise, sink"),
    ("Tab", "Scoreboard"),
    ("F1 / H", "This help"),
    #[cfg(feature = "debug-draw")]
    ("F3", "Debug drawing"),
    ("F5", "Keep full resolution"),
    ("Esc", "Quit"),
];

struct Watch<P> {
    playback: P,
    options: Options,
    timeline: Timeline,
    overlays: Overlays,
    /// `None` for the free camera.
    eyes: Option<(PlayerId, Arc<str>)>,
    free_eye: Vec3,
    free_look: Look,
    looking: bool,
}

impl<P: Playback> Watch<P> {
    fn choose_eyes(&mut self, keys: &Keys) {
        let back = keys.pressed(KeyCode::P);
        if keys.pressed(KeyCode::F) && self.eyes.is_some() {
            self.eyes = None;
        } else if back || keys.pressed(KeyCode::N) || keys.pressed(KeyCode::F) {
            let mut players = self.playback.players();
            if back {
                players.reverse();
            }
            let current = players.iter().position(|player| Some(player) == self.eyes.as_ref());
            self.eyes = players.into_iter().cycle().nth(current.map_or(0, |index| index + 1));
        }
    }

    fn fly(&mut self, keys: &Keys, dt: Duration) {
        self.free_look.turn(keys.motion, &self.options, 1.0);
        let (aim, stick) = (self.free_look.aim(), keys.stick());
        let rise = Vec3::y() * keys.axis(KeyCode::C, KeyCode::E);
        let speed = FLY_METRES_PER_SECOND * if keys.shift() { 4.0 } else { 1.0 };
        let heading = aim.right() * stick.x + aim.direction() * stick.y + rise;
        self.free_eye += heading * speed * dt.as_secs_f32().min(0.25);
    }
}

impl<P: Playback + 'static> App for Watch<P> {
    fn frame(&mut self, keys: &mut Keys, painter: &mut Painter, dt: Duration) -> bool {
        let choice = self.overlays.read(keys, &painter.canvas, dt);
        #[cfg(feature = "debug-draw")]
        if keys.pressed(KeyCode::F3) {
            painter.debug_draw = !painter.debug_draw;
        }
        let (length, tick) = (self.playback.length(), self.playback.tick_length());
        let mut played = Some(Duration::ZERO);
        if !self.overlays.in_menu() {
            played = self.timeline.advance(keys, &painter.canvas, dt, length, tick);
            self.choose_eyes(keys);
        }
        if played.is_none() {
            painter.cut();
        }
        self.looking = self.eyes.is_none() && keys.held(MouseButton::Right);
        if self.eyes.is_none() {
            self.fly(keys, dt);
        }

        let player = self.eyes.as_ref().map(|(player, _)| *player);
        let mut frame = self.playback.frame(self.timeline.at(), player).clone();
        if player.is_some() {
            // The free camera takes off from the last picture, just behind that player's head.
            self.free_eye = frame.camera.eye - frame.camera.aim.forward() * 2.0 + Vec3::y() * 0.6;
            self.free_look = frame.camera.aim.into();
        } else {
            frame.camera =
                Camera { eye: self.free_eye, aim: self.free_look.aim(), ..Camera::default() };
        }
        let first_person = player.is_some() && frame.hud.death.is_none();
        painter.paint(&frame, played.unwrap_or_default().as_secs_f32(), first_person);

        let canvas = &mut painter.canvas;
        status::draw_match(canvas, &frame.hud);
        match &frame.hud.death {
            _ if player.is_none() => {}
            Some(death) => status::draw_death(canvas, death),
            None => status::draw_player(canvas, &frame.hud),
        }
        self.timeline.draw(canvas, length, self.eyes.as_ref().map(|(_, name)| &**name));
        if keys.held(KeyCode::Tab) {
            scores::draw(canvas, &frame.hud);
        }
        self.overlays.draw(canvas, keys);
        choice != Choice::Quit && !self.playback.is_over()
    }

    fn holds_mouse(&self) -> bool {
        self.looking
    }
}
