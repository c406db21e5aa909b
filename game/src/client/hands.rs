//! Turns what is held in each frame into one move a tick, whatever the frame rate.

use hindsight_net::{MoveFlags, View};

use crate::input::{Aim, Controls, MoveInput};
use crate::math::Vec3;

/// The frame that a round is fired from.
#[derive(Clone, Copy)]
pub(super) struct Trigger {
    pub aim: Aim,
    pub eye: Vec3,
    pub view: Option<View>,
    pub frame: u64,
}

#[derive(Default)]
pub(super) struct Hands {
    /// Never with the fire flag.
    held: MoveInput,
    /// Pressed since the last move, so that a tap between two ticks still counts, once.
    pressed: MoveFlags,
    /// The frame in which the trigger was pulled, until a move has taken it.
    pulled: Option<Trigger>,
    /// The latest frame, while the trigger is down.
    holding: Option<Trigger>,
}

impl Hands {
    pub fn aim(&self) -> Aim {
        self.held.aim
    }

    pub fn steer(&mut self, controls: &Controls) {
        let flags = controls.held - MoveFlags::FIRE;
        self.pressed |= flags - self.held.flags;
        let stick = controls.stick.map(|axis| (axis.clamp(-1.0, 1.0) * 127.0).round() as i8);
        self.held = MoveInput { stick, aim: controls.aim, flags };
    }

    pub fn show(&mut self, frame: Trigger, is_trigger_down: bool) {
        if is_trigger_down && self.holding.is_none() {
            self.pulled.get_or_insert(frame);
        }
        self.holding = is_trigger_down.then_some(frame);
    }

    /// The next move, and the frame to fire from if the weapon is ready. A reload rides only in the
    /// move on which it was pressed.
    pub fn take_move(&mut self) -> (MoveInput, Option<Trigger>) {
        let flags = (self.held.flags - MoveFlags::RELOAD) | std::mem::take(&mut self.pressed);
        (MoveInput { flags, ..self.held }, self.pulled.take().or(self.holding))
    }
}
