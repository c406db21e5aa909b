//! The window of a live match.

use std::time::Duration;

use glam::vec2;
use hindsight_net::MoveFlags;
use miniquad::KeyCode;

use super::hud::{Choice, Help, NetPanel, Overlays, scores, status, waiting};
use super::keys::Keys;
use super::look::Look;
use super::painter::Painter;
use super::scene_view::zoom;
use super::setup::{Options, Scene};
use super::shell::{self, App, NoDisplay};
use crate::bindings::Control;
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
    let app = Play::new(session);
    shell::run(scene, options, app).map(|app| app.session).map_err(|no| NoDisplay(no.0.session))
}

/// Begins to play `session` on the page's canvas, and returns. The session is dropped when it ends.
#[cfg(target_arch = "wasm32")]
pub fn play_on_page(scene: Scene, options: Options, session: impl Session + 'static) {
    shell::page::show(scene, options, Play::new(session));
}

fn help(keys: &Keys) -> Help {
    let ways = [Control::Forward, Control::Left, Control::Back, Control::Right];
    let moving = [(0, "Move"), (1, "Also move")].map(|(nth, effect)| {
        (keys.labels(ways.into_iter().filter_map(|way| keys.buttons(way).nth(nth)), " "), effect)
    });
    let bound = [
        (Control::Fire, "Fire"),
        (Control::Sights, "Sights"),
        (Control::Sprint, "Sprint"),
        (Control::Crouch, "Crouch"),
        (Control::Jump, "Jump"),
        (Control::Reload, "Reload"),
        (Control::SwapWeapon, "Swap weapon"),
        (Control::Melee, "Melee"),
        (Control::Grenade, "Grenade"),
        (Control::Use, "Pick up, open, ride"),
        (Control::HealthPack, "Use health pack"),
        (Control::Drop, "Drop"),
        (Control::Scoreboard, "Scoreboard"),
    ];
    let bound = bound.map(|(control, effect)| (keys.labels(keys.buttons(control), " / "), effect));
    let fixed = [
        ("F1", "This help"),
        ("F2", "Net graph"),
        #[cfg(feature = "debug-draw")]
        ("F3", "Debug drawing"),
        ("F4", "Link profile"),
        ("F5", "Keep full resolution"),
        ("Esc", "Menu"),
    ];
    let lines = moving.into_iter().chain(bound).chain(fixed.map(|(key, it)| (key.into(), it)));
    lines.filter(|(key, _)| !key.is_empty()).collect()
}

fn controls(keys: &Keys, aim: Aim) -> Controls {
    let flags = [
        (MoveFlags::FIRE, Control::Fire),
        (MoveFlags::AIM, Control::Sights),
        (MoveFlags::SPRINT, Control::Sprint),
        (MoveFlags::CROUCH, Control::Crouch),
        (MoveFlags::JUMP, Control::Jump),
        (MoveFlags::RELOAD, Control::Reload),
        (SWAP_WEAPON, Control::SwapWeapon),
        (MELEE, Control::Melee),
    ];
    let mut extras = Extras::empty();
    extras.set(Extras::USE, keys.control_held(Control::Use));
    extras.set(Extras::GRENADE, keys.control_held(Control::Grenade));
    let actions = [
        (Action::PickUp, keys.control_pressed(Control::Use)),
        (Action::UseHealthPack, keys.control_pressed(Control::HealthPack)),
        (Action::Drop, keys.control_pressed(Control::Drop)),
        (Action::SkipKillCam, keys.pressed(KeyCode::Enter) || keys.pressed(KeyCode::KpEnter)),
    ];
    let axis = |less, more| f32::from(keys.control_held(more)) - f32::from(keys.control_held(less));
    let stick = vec2(axis(Control::Left, Control::Right), axis(Control::Back, Control::Forward));
    Controls {
        stick: stick.clamp_length_max(1.0).into(),
        aim,
        held: flags.into_iter().filter(|it| keys.control_held(it.1)).map(|it| it.0).collect(),
        extras,
        action: actions.into_iter().find_map(|(action, pressed)| pressed.then_some(action)),
    }
}

struct Play<S> {
    session: S,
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
    fn new(session: S) -> Play<S> {
        Play {
            session,
            look: Look::default(),
            zoom: 1.0,
            overlays: Overlays::new(help),
            net: NetPanel::default(),
            show_net: true,
            replaying: false,
            #[cfg(feature = "debug-draw")]
            connected: false,
        }
    }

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
    fn advance_and_paint(
        &mut self,
        keys: &Keys,
        options: &Options,
        painter: &mut Painter,
        dt: Duration,
    ) -> bool {
        if let Some(aim) = self.session.take_spawn_aim() {
            self.look = aim.into();
        }
        self.look.turn(keys.motion, options, self.zoom);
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
            None => status::draw_player(canvas, hud, keys),
        }
        self.net.sample(&frame.net, dt);
        if self.show_net {
            self.net.draw(canvas);
        }
        if keys.control_held(Control::Scoreboard) || hud.phase == MatchPhase::Results {
            scores::draw(canvas, hud);
        }
        true
    }
}

impl<S: Session + 'static> App for Play<S> {
    fn frame(
        &mut self,
        keys: &mut Keys,
        options: &mut Options,
        painter: &mut Painter,
        dt: Duration,
    ) -> bool {
        let choice = self.overlays.read(keys, options, &painter.canvas, dt);
        self.show_net ^= keys.pressed(KeyCode::F2);
        if keys.pressed(KeyCode::F4) {
            self.switch_link();
        }
        self.net.link = self.session.link();
        let _painted = self.advance_and_paint(keys, options, painter, dt);
        // Only a server that has answered can say whether it allows debug drawing.
        #[cfg(feature = "debug-draw")]
        if _painted {
            let first = !std::mem::replace(&mut self.connected, true);
            if keys.pressed(KeyCode::F3) || (first && painter.debug_draw) {
                let on = painter.debug_draw ^ keys.pressed(KeyCode::F3);
                self.ask_for_debug_draw(painter, on);
            }
        }
        self.overlays.draw(&mut painter.canvas, keys, options);
        choice != Choice::Quit && !self.session.is_over()
    }

    fn holds_mouse(&self) -> bool {
        !self.overlays.in_menu()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bindings::Bindings;

    #[test]
    fn a_held_key_keeps_its_flag_but_acts_once() {
        let mut keys = Keys::new(&Bindings::default());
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

    #[test]
    fn the_arrows_move_and_the_help_names_the_keys_as_they_are_bound_and_marked() {
        let mut keys = Keys::new(&toml::from_str("jump = 'mouse_right'").unwrap());
        keys.layout = [(KeyCode::W.into(), 'Z'), (KeyCode::A.into(), 'Q')].into();
        keys.press(KeyCode::Left);
        keys.press(miniquad::MouseButton::Right);
        let controls = controls(&keys, Aim::default());
        assert_eq!((controls.stick, controls.held), ([-1.0, 0.0], MoveFlags::JUMP));
        let key_for = |effect| help(&keys).into_iter().find(|it| it.1 == effect).map(|it| it.0);
        let expected = [Some("Z Q S D"), Some("Right click"), Some("Ctrl / C"), None];
        assert_eq!(
            ["Move", "Jump", "Crouch", "Sights"].map(key_for),
            expected.map(|it| it.map(String::from))
        );
    }
}
