//! The window of a live match.

use std::time::Duration;

use hindsight_net::MoveFlags;
use miniquad::{KeyCode, MouseButton};

use super::hud::{Choice, NetPanel, Overlays, scores, status, waiting};
use super::keys::Keys;
use super::look::Look;
use super::painter::Painter;
use super::scene_view::zoom;
use super::setup::{Options, Scene};
use super::shell::{self, App, NoDisplay};
use crate::frame::{Frame, Status, Viewpoint};
use crate::input::{Action, Aim, Controls, Extras, MELEE, SWAP_WEAPON};
use crate::replicated::MatchPhase;

/// A match that the window can play.
pub trait Session {
    /// Runs the match up to the present with these controls held, and gives the frame to paint;
    /// `None` while there is none.
    fn advance(&mut self, controls: &Controls) -> Option<&Frame>;
    /// Says why there is no frame.
    fn status(&self) -> Status;
    /// Chooses what a spectator's frames show.
    fn set_viewpoint(&mut self, viewpoint: Viewpoint);
    /// `Some` once after each spawn: the window turns the view there.
    fn take_spawn_aim(&mut self) -> Option<Aim>;
    /// The name of the link profile; `None` if this session has none.
    fn link(&self) -> Option<&'static str>;
    /// Steps to the next link profile.
    fn cycle_link(&mut self);
    /// Debug drawing was switched; `false` if the server does not allow it.
    #[cfg(feature = "debug-draw")]
    fn set_debug_draw(&mut self, on: bool) -> bool;
    /// The match is over or the connection is gone: the window closes.
    fn is_over(&self) -> bool;
}

/// Plays `session` in a window until it is over or the player quits, and gives it back.
pub fn play<S: Session + 'static>(
    scene: Scene,
    options: Options,
    session: S,
) -> Result<S, NoDisplay<S>> {
    let app = Play {
        session,
        options,
        look: Look::default(),
        zoom: 1.0,
        overlays: Overlays::new(HELP),
        net: NetPanel::default(),
        show_net: true,
        replaying: false,
        #[cfg(feature = "debug-draw")]
        connected: false,
    };
    shell::run(scene, options, app).map(|app| app.session).map_err(|no| NoDisplay(no.0.session))
}

const HELP: &[(&str, &str)] = &[
    ("W A S D", "Move"),
    ("Left click", "Fire"),
    ("Right click", "Sights"),
    ("Shift", "Sprint"),
    ("Ctrl / C", "Crouch"),
    ("Space", "Jump"),
    ("R", "Reload"),
    ("Q", "Swap weapon"),
    ("V", "Melee"),
    ("X", "Grenade"),
    ("E", "Pick up, open, ride"),
    ("F", "Use health pack"),
    ("G", "Drop"),
    ("Tab", "Scoreboard"),
    ("F1 / H", "This help"),
    ("F2", "Net graph"),
    #[cfg(feature = "debug-draw")]
    ("F3", "Debug drawing"),
    ("F4", "Link profile"),
    ("F5", "Keep full resolution"),
    ("Esc", "Free the mouse, quit"),
];

fn controls(keys: &Keys, aim: Aim) -> Controls {
    let crouch = [KeyCode::LeftControl, KeyCode::RightControl, KeyCode::C];
    let flags = [
        (MoveFlags::FIRE, keys.held(MouseButton::Left)),
        (MoveFlags::AIM, keys.held(MouseButton::Right)),
        (MoveFlags::SPRINT, keys.shift()),
        (MoveFlags::CROUCH, crouch.into_iter().any(|key| keys.held(key))),
        (MoveFlags::JUMP, keys.held(KeyCode::Space)),
        (MoveFlags::RELOAD, keys.held(KeyCode::R)),
        (SWAP_WEAPON, keys.held(KeyCode::Q)),
        (MELEE, keys.held(KeyCode::V)),
    ];
    let mut extras = Extras::empty();
    extras.set(Extras::USE, keys.held(KeyCode::E));
    extras.set(Extras::GRENADE, keys.held(KeyCode::X));
    let actions = [
        (Action::PickUp, KeyCode::E),
        (Action::UseHealthPack, KeyCode::F),
        (Action::Drop, KeyCode::G),
        (Action::SkipKillCam, KeyCode::Enter),
        (Action::SkipKillCam, KeyCode::KpEnter),
    ];
    Controls {
        stick: keys.stick().into(),
        aim,
        held: flags.into_iter().filter_map(|(flag, held)| held.then_some(flag)).collect(),
        extras,
        action: actions.into_iter().find_map(|(action, key)| keys.pressed(key).then_some(action)),
    }
}

struct Play<S> {
    session: S,
    options: Options,
    look: Look,
    zoom: f32,
    overlays: Overlays,
    net: NetPanel,
    show_net: bool,
    /// Whether the last frame was the kill-cam's.
    replaying: bool,
    #[cfg(feature = "debug-draw")]
    connected: bool,
}

impl<S: Session> Play<S> {
    fn switch_link(&mut self) {
        self.session.cycle_link();
        self.overlays.announce(match self.session.link() {
            Some(link) => format!("Link profile: {link}"),
            None => "This match has no link profile to change".into(),
        });
    }

    #[cfg(feature = "debug-draw")]
    fn ask_for_debug_draw(&mut self, painter: &mut Painter, on: bool) {
        painter.debug_draw = self.session.set_debug_draw(on) && on;
        if painter.debug_draw != on {
            self.overlays.announce("This server does not allow debug drawing".into());
        }
    }

    /// Whether there was a frame to paint.
    fn advance_and_paint(&mut self, keys: &Keys, painter: &mut Painter, dt: Duration) -> bool {
        if let Some(aim) = self.session.take_spawn_aim() {
            self.look = aim.into();
        }
        self.look.turn(keys.motion, &self.options, self.zoom);
        let controls = match self.overlays.in_menu() {
            true => Controls { aim: self.look.aim(), ..Controls::default() },
            false => controls(keys, self.look.aim()),
        };
        let Some(frame) = self.session.advance(&controls) else {
            waiting::draw(&mut painter.canvas, self.session.status());
            return false;
        };
        let hud = &frame.hud;
        self.zoom = zoom(frame.camera.stance.sights);
        let replaying = hud.death.is_some() && hud.banner.is_some();
        if std::mem::replace(&mut self.replaying, replaying) != replaying {
            painter.cut();
        }
        painter.paint(frame, dt.as_secs_f32(), hud.death.is_none() || replaying);

        let canvas = &mut painter.canvas;
        status::draw_match(canvas, hud);
        match &hud.death {
            Some(death) if replaying => status::draw_kill_cam(canvas, death),
            Some(death) => status::draw_death(canvas, death),
            None => status::draw_player(canvas, hud),
        }
        self.net.sample(&frame.net, dt);
        if self.show_net {
            self.net.draw(canvas);
        }
        if keys.held(KeyCode::Tab) || hud.phase == MatchPhase::Results {
            scores::draw(canvas, hud);
        }
        true
    }
}

impl<S: Session + 'static> App for Play<S> {
    fn frame(&mut self, keys: &mut Keys, painter: &mut Painter, dt: Duration) -> bool {
        let choice = self.overlays.read(keys, &painter.canvas, dt);
        self.show_net ^= keys.pressed(KeyCode::F2);
        if keys.pressed(KeyCode::F4) {
            self.switch_link();
        }
        self.net.link = self.session.link();
        let _painted = self.advance_and_paint(keys, painter, dt);
        // Only a server that has answered can say whether it allows debug drawing.
        #[cfg(feature = "debug-draw")]
        if _painted {
            let first = !std::mem::replace(&mut self.connected, true);
            if keys.pressed(KeyCode::F3) || (first && painter.debug_draw) {
                let on = painter.debug_draw ^ keys.pressed(KeyCode::F3);
                self.ask_for_debug_draw(painter, on);
            }
        }
        self.overlays.draw(&mut painter.canvas, keys);
        choice != Choice::Quit && !self.session.is_over()
    }

    fn holds_mouse(&self) -> bool {
        !self.overlays.in_menu()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_held_key_keeps_its_flag_but_acts_once() {
        let mut keys = Keys::default();
        for key in [KeyCode::W, KeyCode::LeftShift, KeyCode::Q, KeyCode::E] {
            keys.press(key);
        }
        let first = controls(&keys, Aim::default());
        assert_eq!(first.stick, [0.0, 1.0]);
        assert_eq!(first.held, MoveFlags::SPRINT | SWAP_WEAPON);
        assert_eq!(first.action, Some(Action::PickUp));
        keys.end_frame();
        assert_eq!(controls(&keys, Aim::default()), Controls { action: None, ..first });
    }
}
