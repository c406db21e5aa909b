//! The camera of someone who watches, live or in a recording: a player's eyes, or free flight.

use std::time::Duration;

use miniquad::KeyCode;

use super::hud::Help;
use super::keys::Keys;
use super::look::Look;
use super::setup::Options;
use crate::bindings::Control;
use crate::frame::Camera;
use crate::math::Vec3;
use crate::player::PlayerId;

const FLY_METRES_PER_SECOND: f32 = 9.0;

pub struct Viewer {
    /// `None` for the free camera.
    pub eyes: Option<PlayerId>,
    free_eye: Vec3,
    free_look: Look,
}

impl Viewer {
    pub fn new(eyes: Option<PlayerId>) -> Viewer {
        Viewer { eyes, free_eye: Vec3::new(0.0, 8.0, 20.0), free_look: Look::default() }
    }

    pub fn help(keys: &Keys) -> Help {
        use KeyCode::{A, C, D, E, F, N, P, S, W};
        vec![
            (keys.labels([N, P], " / "), "Next, previous player"),
            (keys.labels([F], ""), "Free camera"),
            (keys.labels([W, A, S, D], " "), "Fly (Shift: faster)"),
            (keys.labels([E, C], " / "), "Rise, sink"),
            (keys.label(Control::Scoreboard), "Scoreboard"),
        ]
    }

    /// N and P go through `players`, and F leaves their eyes or goes back.
    pub fn choose_eyes(&mut self, keys: &Keys, players: impl FnOnce() -> Vec<PlayerId>) {
        let back = keys.pressed(KeyCode::P);
        if keys.pressed(KeyCode::F) && self.eyes.is_some() {
            self.eyes = None;
        } else if back || keys.pressed(KeyCode::N) || keys.pressed(KeyCode::F) {
            let mut players = players();
            if back {
                players.reverse();
            }
            let current = players.iter().position(|&player| Some(player) == self.eyes);
            self.eyes = players.into_iter().cycle().nth(current.map_or(0, |index| index + 1));
        }
    }

    pub fn fly(&mut self, keys: &Keys, options: &Options, dt: Duration) {
        self.free_look.turn(keys.motion, options, 1.0);
        let (aim, stick) = (self.free_look.aim(), keys.stick());
        let rise = Vec3::y() * keys.axis(KeyCode::C, KeyCode::E);
        let speed = FLY_METRES_PER_SECOND * if keys.shift() { 4.0 } else { 1.0 };
        let heading = aim.right() * stick.x + aim.direction() * stick.y + rise;
        self.free_eye += heading * speed * dt.as_secs_f32().min(0.25);
    }

    /// Puts the free camera just behind `camera`, to take off from there.
    pub fn follow(&mut self, camera: &Camera) {
        self.free_eye = camera.eye - camera.aim.forward() * 2.0 + Vec3::y() * 0.6;
        self.free_look = camera.aim.into();
    }

    pub fn free_camera(&self) -> Camera {
        Camera { eye: self.free_eye, aim: self.free_look.aim(), ..Camera::default() }
    }
}
