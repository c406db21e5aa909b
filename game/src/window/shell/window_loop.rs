//! Collects input, and has the app paint each frame.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use glam::Vec2;
use miniquad::{EventHandler, KeyCode, KeyMods, MouseButton, window};
use web_time::Instant;

use crate::window::button::Button;
use crate::window::gpu::Gpu;
use crate::window::input::Input;
use crate::window::keys::Keys;
use crate::window::painter::Painter;
use crate::window::setup::{Options, Scene};

/// A browser paces the frames and owns the canvas, which outlasts any one app.
const IS_ON_PAGE: bool = cfg!(target_arch = "wasm32");
/// Grabbing the mouse fails silently until the window is on screen, so it is retried for this long.
const REGRAB_FOR: Duration = Duration::from_secs(2);
/// Without vsync, this keeps the loop from using a whole core.
const SHORTEST_FRAME: Duration = Duration::from_millis(3);

/// What fills the window.
pub trait App: 'static {
    /// Reads the keys and paints one frame; `false` closes the window.
    fn frame(
        &mut self,
        keys: &mut Keys,
        options: &mut Options,
        painter: &mut Painter,
        dt: Duration,
    ) -> bool;
    fn holds_mouse(&self) -> bool;
}

pub struct WindowLoop<A> {
    app: Rc<RefCell<Option<A>>>,
    options: Options,
    painter: Painter,
    input: Input,
    /// Since when the window has had the keyboard.
    focus: Option<Instant>,
    grabbed: bool,
    last_frame: Instant,
    is_closing: bool,
}

impl<A> WindowLoop<A> {
    pub fn new(app: Rc<RefCell<Option<A>>>, gpu: Gpu, scene: Scene, options: Options) -> Self {
        let input = Input::new(&options.bindings);
        let painter = Painter::new(gpu, scene, &options);
        let now = Instant::now();
        WindowLoop {
            app,
            options,
            painter,
            input,
            focus: Some(now),
            grabbed: false,
            last_frame: now,
            is_closing: false,
        }
    }
}

impl<A: App> EventHandler for WindowLoop<A> {
    fn update(&mut self) {}

    fn draw(&mut self) {
        let mut slot = self.app.borrow_mut();
        let Some(app) = slot.as_mut() else {
            self.input.keys.release_all();
            return self.input.keys.end_frame();
        };
        if !IS_ON_PAGE {
            std::thread::sleep(SHORTEST_FRAME.saturating_sub(self.last_frame.elapsed()));
        }
        let now = Instant::now();
        let dt = now - std::mem::replace(&mut self.last_frame, now);

        let size = Vec2::from(window::screen_size());
        self.input.poll(size, dt);
        let keys = &mut self.input.keys;
        if !self.grabbed {
            keys.motion = Vec2::ZERO;
        }
        self.painter.resolution.pinned ^= keys.pressed(KeyCode::F5);
        self.painter.begin(size, &self.options, dt);
        let is_done = !app.frame(keys, &mut self.options, &mut self.painter, dt) || self.is_closing;
        self.painter.finish();
        keys.end_frame();

        let grab = !is_done && app.holds_mouse() && self.focus.is_some();
        let just_shown = self.focus.is_some_and(|since| now < since + REGRAB_FOR);
        if grab != self.grabbed || (grab && just_shown && !IS_ON_PAGE) {
            window::set_cursor_grab(grab);
        }
        if grab != self.grabbed {
            window::show_mouse(!grab);
            self.grabbed = grab;
        }
        match is_done {
            true if IS_ON_PAGE => *slot = None,
            true => window::order_quit(),
            false => {}
        }
    }

    fn raw_mouse_motion(&mut self, dx: f32, dy: f32) {
        self.input.mouse_moved(Vec2::new(dx, dy));
    }

    fn mouse_motion_event(&mut self, x: f32, y: f32) {
        self.input.keys.pointer = Vec2::new(x, y);
    }

    fn mouse_button_down_event(&mut self, button: MouseButton, x: f32, y: f32) {
        // With no window manager, nothing else says that the focus is back.
        self.focus.get_or_insert_with(Instant::now);
        self.input.keys.pointer = Vec2::new(x, y);
        self.input.keys.press(button);
    }

    fn mouse_button_up_event(&mut self, button: MouseButton, _x: f32, _y: f32) {
        self.input.keys.release(button);
    }

    fn mouse_wheel_event(&mut self, _x: f32, y: f32) {
        if y != 0.0 {
            let button = if y > 0.0 { Button::WheelUp } else { Button::WheelDown };
            self.input.keys.press(button);
            self.input.keys.release(button);
        }
    }

    fn char_event(&mut self, character: char, _mods: KeyMods, repeat: bool) {
        self.input.keys.typed.extend((!repeat).then_some(character));
    }

    fn key_down_event(&mut self, key: KeyCode, _mods: KeyMods, _repeat: bool) {
        self.input.key_down(key);
    }

    fn key_up_event(&mut self, key: KeyCode, _mods: KeyMods) {
        self.input.key_up(key);
    }

    /// miniquad calls this when the window loses focus. Key releases will not reach us after that,
    /// so release everything now.
    fn window_minimized_event(&mut self) {
        self.focus = None;
        self.input.keys.release_all();
    }

    /// If macOS is allowed to quit, as on Cmd+Q, it ends the process on the spot, with no goodbye to the
    /// server and no end to the recording. So it is refused, and the next frame leaves as Quit does.
    fn quit_requested_event(&mut self) {
        if cfg!(target_os = "macos") {
            window::cancel_quit();
            self.is_closing = true;
        }
    }

    fn window_restored_event(&mut self) {
        self.focus = Some(Instant::now());
    }
}
