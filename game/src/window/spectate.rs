//! The window of a spectator in a live match.

use std::time::Duration;

use miniquad::KeyCode;

use super::hud::{Choice, Help, NetPanel, Overlays, scores, status, waiting};
use super::keys::Keys;
use super::painter::Painter;
use super::play::Session;
use super::setup::{Options, Scene};
use super::shell::{self, App, NoDisplay};
use super::viewer::Viewer;
use crate::bindings::Control;
use crate::frame::{Camera, Viewpoint};
use crate::input::Controls;
use crate::player::PlayerId;
use crate::replicated::MatchPhase;

/// Shows `session` in a window until it is over or the spectator quits, and gives it back.
pub fn spectate<S: Session + 'static>(
    scene: Scene,
    options: Options,
    session: S,
) -> Result<S, NoDisplay<S>> {
    let app = Spectate {
        session,
        // The client shows somebody's eyes in place of those of a player who is not there.
        viewer: Viewer::new(Some(PlayerId::default())),
        players: Vec::new(),
        scene: scene.clone(),
        overlays: Overlays::new(help),
        net: NetPanel::default(),
        show_net: false,
    };
    shell::run(scene, options, app).map(|app| app.session).map_err(|no| NoDisplay(no.0.session))
}

fn help(keys: &Keys) -> Help {
    let fixed =
        [("F1", "This help"), ("F2", "Net graph"), ("F5", "Keep full resolution"), ("Esc", "Menu")];
    Viewer::help(keys).into_iter().chain(fixed.map(|(key, it)| (key.into(), it))).collect()
}

struct Spectate<S> {
    session: S,
    viewer: Viewer,
    /// As of the last frame, in the order in which they joined.
    players: Vec<PlayerId>,
    scene: Scene,
    overlays: Overlays,
    net: NetPanel,
    show_net: bool,
}

impl<S: Session> Spectate<S> {
    fn advance_and_paint(&mut self, keys: &Keys, painter: &mut Painter, dt: Duration) {
        let Camera { eye, aim, .. } = self.viewer.free_camera();
        let viewpoint = self.viewer.eyes.map_or(Viewpoint::Free { eye, aim }, Viewpoint::Eyes);
        self.session.set_viewpoint(viewpoint);
        let Some(frame) = self.session.advance(&Controls::default()) else {
            return waiting::draw(&mut painter.canvas, self.session.status());
        };
        let hud = &frame.hud;
        self.players = hud.scoreboard.iter().map(|line| line.player).collect();
        self.players.sort_unstable();
        let watched = hud.scoreboard.iter().find(|line| line.player == hud.player);
        if let Some(eyes) = &mut self.viewer.eyes {
            *eyes = watched.map_or(*eyes, |line| line.player);
            self.viewer.follow(&frame.camera);
        }
        if let Some(scene) = frame.scene.as_ref().filter(|scene| !scene.is_same(&self.scene)) {
            self.scene = scene.clone();
            self.viewer.follow(&Camera::overlooking(&scene.level));
        }
        painter.paint(frame, dt.as_secs_f32(), watched.is_some() && hud.death.is_none());

        let canvas = &mut painter.canvas;
        status::draw_match(canvas, hud);
        let view = match (watched, self.viewer.eyes) {
            (Some(line), _) if hud.death.is_some() => format!("Eyes of {} (dead)", line.name),
            (Some(line), _) => format!("Eyes of {}", line.name),
            (None, Some(_)) => "Waiting for a player".into(),
            (None, None) => "Free camera".into(),
        };
        status::draw_spectator(canvas, &view);
        self.net.sample(&frame.net, dt);
        if self.show_net {
            self.net.draw(canvas);
        }
        if keys.control_held(Control::Scoreboard) || hud.phase == MatchPhase::Results {
            scores::draw(canvas, hud);
        }
    }
}

impl<S: Session + 'static> App for Spectate<S> {
    fn frame(
        &mut self,
        keys: &mut Keys,
        options: &mut Options,
        painter: &mut Painter,
        dt: Duration,
    ) -> bool {
        let choice = self.overlays.read(keys, options, &painter.canvas, dt);
        self.show_net ^= keys.pressed(KeyCode::F2);
        if !self.overlays.in_menu() {
            self.viewer.choose_eyes(keys, || self.players.clone());
            if self.viewer.eyes.is_none() {
                self.viewer.fly(keys, options, dt);
            }
        }
        self.advance_and_paint(keys, painter, dt);
        self.overlays.draw(&mut painter.canvas, keys, options);
        choice != Choice::Quit && !self.session.is_over()
    }

    fn holds_mouse(&self) -> bool {
        self.viewer.eyes.is_none() && !self.overlays.in_menu()
    }
}
