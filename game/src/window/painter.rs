//! Paints a frame: the world, then whatever was put on the canvas over it. It plays the frame's sounds too.

use std::time::Duration;

use glam::Vec2;

use super::gpu::Gpu;
use super::hud::{Canvas, Feedback, names};
use super::resolution::Resolution;
use super::scene_view::SceneView;
use super::setup::{Options, Scene};
use super::speakers::Speakers;
use super::world::World;
use crate::frame::Frame;
use crate::sound::Listener;

pub struct Painter {
    gpu: Gpu,
    scene: Scene,
    world: World,
    feedback: Feedback,
    listener: Listener,
    speakers: Speakers,
    pub resolution: Resolution,
    fov_degrees: f32,
    pub canvas: Canvas,
    #[cfg(feature = "debug-draw")]
    pub debug_draw: bool,
}

impl Painter {
    pub fn new(mut gpu: Gpu, scene: Scene, options: &Options) -> Painter {
        Painter {
            world: World::new(&mut gpu, scene.clone()),
            gpu,
            scene,
            feedback: Feedback::default(),
            listener: Listener::default(),
            speakers: Speakers::open(),
            resolution: Resolution::default(),
            fov_degrees: options.fov_degrees,
            canvas: Canvas::new(),
            #[cfg(feature = "debug-draw")]
            debug_draw: options.debug_draw,
        }
    }

    pub fn begin(&mut self, pixels: Vec2, options: &Options, last_frame_took: Duration) {
        self.fov_degrees = options.fov_degrees;
        self.speakers.set_volume(options.volume);
        self.canvas.begin(pixels.max(Vec2::ONE));
        self.world.adapt_to_frame_time(last_frame_took);
        self.resolution.adapt_to_frame_time(last_frame_took);
        self.gpu.begin(self.resolution.scale());
    }

    /// `dt_seconds` is the match's time since the last frame. With `first_person` the camera is a
    /// living player's, who has a weapon in hand and a crosshair.
    pub fn paint(&mut self, frame: &Frame, dt_seconds: f32, first_person: bool) {
        if let Some(scene) = frame.scene.as_ref().filter(|scene| !scene.is_same(&self.scene)) {
            self.scene = scene.clone();
            self.world.change_scene(&mut self.gpu, scene.clone());
            self.cut();
        }
        self.speakers.play(self.listener.hear(frame));
        let size = self.canvas.size();
        let view = SceneView::new(&frame.camera, self.fov_degrees, size.x / size.y);
        self.world.paint(&mut self.gpu, frame, &view, dt_seconds, first_person);
        #[cfg(feature = "debug-draw")]
        if self.debug_draw {
            super::hud::debug::draw(&mut self.canvas, frame, &self.scene.level, &view);
        }
        names::draw(&mut self.canvas, frame, &self.scene, &view);
        self.feedback.update(&frame.cues, dt_seconds);
        if first_person {
            self.feedback.draw(&mut self.canvas, frame, &view);
        }
    }

    /// Clears the effects left over from earlier frames. Call it after a jump in time.
    pub fn cut(&mut self) {
        self.world.cut();
        self.feedback = Feedback::default();
        self.listener = Listener::default();
    }

    pub fn finish(&mut self) {
        self.gpu.show_world();
        self.canvas.flush(&mut self.gpu);
        self.gpu.finish();
    }
}
