//! Opens the window and runs its loop.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::time::{Duration, Instant};

use glam::Vec2;
use miniquad::{EventHandler, KeyCode, KeyMods, MouseButton, conf, window};

use super::button::Button;
use super::input::Input;
use super::keys::Keys;
use super::painter::Painter;
use super::setup::{Options, Scene};

/// Grabbing the mouse fails silently until the window is on screen, so it is retried for this long.
const REGRAB_FOR: Duration = Duration::from_secs(2);
/// Without vsync, this keeps the loop from using a whole core.
const SHORTEST_FRAME: Duration = Duration::from_millis(3);

/// No window could be opened. This hands back, unchanged, what the window was given.
pub struct NoDisplay<T>(pub T);

impl<T> fmt::Debug for NoDisplay<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("NoDisplay")
    }
}

impl<T> fmt::Display for NoDisplay<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        f.write_str(match is_set("WAYLAND_DISPLAY") && !is_set("DISPLAY") {
            true => "this Wayland display has no XWayland, which the window needs",
            false => "there is no display with OpenGL 3.2 to open a window on",
        })
    }
}

impl<T> std::error::Error for NoDisplay<T> {}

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

thread_local! {
    static OPENING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `app` until it or the user closes the window.
pub fn run<A: App>(scene: Scene, options: Options, app: A) -> Result<A, NoDisplay<A>> {
    let shared = Rc::new(RefCell::new(Some(app)));
    let app = Rc::clone(&shared);
    let conf = conf::Conf {
        window_title: Input::first_title(),
        window_width: 1280,
        window_height: 720,
        high_dpi: true,
        icon: Some(conf::Icon { small: icon(16), medium: icon(32), big: icon(64) }),
        ..conf::Conf::default()
    };

    // miniquad's only way to say that there is no display is to panic.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| match OPENING.get() {
        true => tracing::debug!("no window: {info}"),
        false => report(info),
    }));
    OPENING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        miniquad::start(conf, move || {
            let gpu = super::gpu::Gpu::new().expect("the shaders need OpenGL 3.2");
            OPENING.set(false);
            // An input method would swallow the keys to compose text.
            window::set_ime_enabled(false);
            let input = Input::new(&options.bindings);
            let painter = Painter::new(gpu, scene, &options);
            let now = Instant::now();
            Box::new(WindowLoop {
                app,
                options,
                painter,
                input,
                focus: Some(now),
                grabbed: false,
                last_frame: now,
                is_closing: false,
            })
        });
    }));

    let never_opened = OPENING.replace(false);
    let app = shared.take().expect("only this function takes the app");
    match outcome {
        _ if never_opened => Err(NoDisplay(app)),
        Ok(()) => Ok(app),
        Err(bug) => panic::resume_unwind(bug),
    }
}

/// An amber sight on a dark disc.
fn icon<const BYTES: usize>(side: usize) -> [u8; BYTES] {
    std::array::from_fn(|byte| {
        let pixel = Vec2::new((byte / 4 % side) as f32, (byte / 4 / side) as f32);
        let radius = ((pixel + 0.5) * 2.0 / side as f32 - 1.0).length();
        let colour = match radius {
            ..0.2 | 0.55..0.75 => [255, 178, 56, 255],
            1.0.. => [0; 4],
            _ => [12, 18, 28, 255],
        };
        colour[byte % 4]
    })
}

struct WindowLoop<A> {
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

impl<A: App> EventHandler for WindowLoop<A> {
    fn update(&mut self) {}

    fn draw(&mut self) {
        let mut app = self.app.borrow_mut();
        let Some(app) = app.as_mut() else { return };
        std::thread::sleep(SHORTEST_FRAME.saturating_sub(self.last_frame.elapsed()));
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
        if !app.frame(keys, &mut self.options, &mut self.painter, dt) || self.is_closing {
            window::order_quit();
        }
        self.painter.finish();
        keys.end_frame();

        let grab = app.holds_mouse() && self.focus.is_some();
        let just_shown = self.focus.is_some_and(|since| now < since + REGRAB_FOR);
        if grab != self.grabbed || (grab && just_shown) {
            window::set_cursor_grab(grab);
        }
        if grab != self.grabbed {
            window::show_mouse(!grab);
            self.grabbed = grab;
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
