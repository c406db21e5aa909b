//! The window of a recording.

use std::sync::Arc;
use std::time::Duration;

use miniquad::{KeyCode, MouseButton};

use super::hud::{Choice, Help, Overlays, Timeline, scores, status};
use super::keys::Keys;
use super::painter::Painter;
use super::setup::{Options, Scene};
use super::shell::{self, App, NoDisplay};
use super::viewer::Viewer;
use crate::bindings::Control;
use crate::frame::Frame;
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
    let players = playback.players();
    let app = Watch {
        viewer: Viewer::new(players.first().map(|(player, _)| *player)),
        players,
        timeline: playback.paused_at().map(Timeline::paused_at).unwrap_or_default(),
        playback,
        overlays: Overlays::new(help),
        looking: false,
    };
    shell::run(scene, options, app).map(|app| app.playback).map_err(|no| NoDisplay(no.0.playback))
}

fn help(keys: &Keys) -> Help {
    let step = keys.labels([KeyCode::Comma, KeyCode::Period], "  ");
    let before = [
        ("Space", "Pause"),
        (step.as_str(), "Step a tick"),
        ("← →", "Seek 5 s"),
        ("Home / End", "Start, end"),
        ("↑ ↓", "Faster, slower"),
        ("Left click", "Seek on the bar"),
        ("Right drag", "Look round"),
    ];
    let after = [
        ("F1", "This help"),
        #[cfg(feature = "debug-draw")]
        ("F3", "Debug drawing"),
        ("F5", "Keep full resolution"),
        ("Esc", "Menu"),
    ];
    let owned = |(key, effect): (&str, &'static str)| (key.to_owned(), effect);
    before.map(owned).into_iter().chain(Viewer::help(keys)).chain(after.map(owned)).collect()
}

struct Watch<P> {
    playback: P,
    timeline: Timeline,
    overlays: Overlays,
    players: Vec<(PlayerId, Arc<str>)>,
    viewer: Viewer,
    looking: bool,
}

impl<P: Playback + 'static> App for Watch<P> {
    fn frame(
        &mut self,
        keys: &mut Keys,
        options: &mut Options,
        painter: &mut Painter,
        dt: Duration,
    ) -> bool {
        let choice = self.overlays.read(keys, options, &painter.canvas, dt);
        #[cfg(feature = "debug-draw")]
        if keys.pressed(KeyCode::F3) {
            painter.debug_draw = !painter.debug_draw;
        }
        let (length, tick) = (self.playback.length(), self.playback.tick_length());
        let mut played = Some(Duration::ZERO);
        if !self.overlays.in_menu() {
            played = self.timeline.advance(keys, &painter.canvas, dt, length, tick);
            self.viewer.choose_eyes(keys, || self.players.iter().map(|it| it.0).collect());
        }
        if played.is_none() {
            painter.cut();
        }
        let player = self.viewer.eyes;
        self.looking =
            player.is_none() && !self.overlays.in_menu() && keys.held(MouseButton::Right);
        let mut frame = self.playback.frame(self.timeline.at(), player).clone();
        if player.is_some() {
            self.viewer.follow(&frame.camera);
        } else {
            if !self.overlays.in_menu() {
                self.viewer.fly(keys, options, dt);
            }
            frame.camera = self.viewer.free_camera();
        }
        let first_person = player.is_some() && frame.hud.death.is_none();
        painter.paint(&frame, played.unwrap_or_default().as_secs_f32(), first_person);

        let canvas = &mut painter.canvas;
        status::draw_match(canvas, &frame.hud);
        match &frame.hud.death {
            _ if player.is_none() => {}
            Some(death) => status::draw_death(canvas, death),
            None => status::draw_player(canvas, &frame.hud, keys),
        }
        let eyes = self.players.iter().find(|(other, _)| Some(*other) == player);
        self.timeline.draw(canvas, length, eyes.map(|(_, name)| &**name));
        if keys.control_held(Control::Scoreboard) {
            scores::draw(canvas, &frame.hud);
        }
        self.overlays.draw(canvas, keys, options);
        choice != Choice::Quit && !self.playback.is_over()
    }

    fn holds_mouse(&self) -> bool {
        self.looking
    }
}
