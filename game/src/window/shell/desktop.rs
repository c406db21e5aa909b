//! Opens a window on the desktop.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use glam::Vec2;
use miniquad::{conf, window};

use super::window_loop::{App, WindowLoop};
use crate::window::gpu::Gpu;
use crate::window::input::Input;
use crate::window::setup::{Options, Scene};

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
            let gpu = Gpu::new().expect("the shaders need OpenGL 3.2");
            OPENING.set(false);
            // An input method would swallow the keys to compose text.
            window::set_ime_enabled(false);
            Box::new(WindowLoop::new(app, gpu, scene, options))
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
