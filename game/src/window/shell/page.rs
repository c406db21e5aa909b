//! Paints on a page's canvas. The browser calls the loop, so nothing here waits.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use miniquad::conf::{Conf, WebGLVersion};

use super::window_loop::{App, WindowLoop};
use crate::window::gpu::Gpu;
use crate::window::keys::Keys;
use crate::window::painter::Painter;
use crate::window::setup::{Options, Scene};

thread_local! {
    static APP: Rc<RefCell<Option<Box<dyn App>>>> = Rc::default();
    static HAS_STARTED: Cell<bool> = const { Cell::new(false) };
}

/// The loop starts only once, so a later app keeps the options that the first left.
pub fn show(scene: Scene, options: Options, app: impl App) {
    let slot = APP.with(Rc::clone);
    slot.replace(Some(Box::new(app)));
    if HAS_STARTED.replace(true) {
        return;
    }
    let mut conf = Conf { high_dpi: true, ..Conf::default() };
    conf.platform.webgl_version = WebGLVersion::WebGL2;
    miniquad::start(conf, move || {
        let gpu = Gpu::new().expect("the shaders need WebGL2");
        Box::new(WindowLoop::new(slot, gpu, scene, options))
    });
}

/// Whether the page still shows what [`play_on_page`](crate::window::play_on_page) began. It ends when the
/// player quits, or the session is over.
pub fn is_page_playing() -> bool {
    APP.with(|app| app.borrow().is_some())
}

impl App for Box<dyn App> {
    fn frame(
        &mut self,
        keys: &mut Keys,
        options: &mut Options,
        painter: &mut Painter,
        dt: Duration,
    ) -> bool {
        (**self).frame(keys, options, painter, dt)
    }

    fn holds_mouse(&self) -> bool {
        (**self).holds_mouse()
    }
}
