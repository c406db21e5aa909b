//! Keeps each frame's controls in `net`'s input latches until a move takes them.

use hindsight_net::{DueMove, InputLatch, MoveFlags, View};

use crate::input::{Aim, Controls, Extras, MoveInput, PlayerInput, TRIGGERS};

/// The frame that a move would fire or strike from.
#[derive(Clone, Copy, Default)]
pub(super) struct Trigger {
    /// Empty if no trigger is down.
    pub flags: MoveFlags,
    pub aim: Aim,
    pub view: Option<View>,
    pub frame: u64,
}

/// The triggers have a latch of their own, because a person's movement keys are known before a frame is drawn and
/// can steer that frame's moves, while a trigger needs the view of the frame that it was pulled in.
pub(super) struct FrameInput {
    movement: InputLatch<MoveInput>,
    /// Holds the bits of the [`Extras`].
    extras: InputLatch<MoveFlags>,
    triggers: InputLatch<Trigger>,
    was_reloading: bool,
}

impl FrameInput {
    pub fn new() -> FrameInput {
        FrameInput {
            movement: InputLatch::new(|input| &mut input.flags, MoveFlags::empty()),
            extras: InputLatch::new(|flags| flags, MoveFlags::empty()),
            triggers: InputLatch::new(|trigger| &mut trigger.flags, TRIGGERS),
            was_reloading: false,
        }
    }

    pub fn aim(&self) -> Aim {
        self.movement.latest().aim
    }

    /// Takes all but the triggers.
    pub fn steer(&mut self, controls: &Controls) {
        let stick = controls.stick.map(|axis| (axis.clamp(-1.0, 1.0) * 127.0).round() as i8);
        self.movement
            .record(MoveInput { stick, aim: controls.aim, flags: controls.held - TRIGGERS }, None);
        self.extras.record(MoveFlags::from_bits_retain(controls.extras.bits()), None);
    }

    /// Takes what is held while frame number `frame` is on screen.
    pub fn record(&mut self, controls: &Controls, frame: u64, view: Option<View>) {
        self.steer(controls);
        let flags = controls.held & TRIGGERS;
        self.triggers.record(Trigger { flags, aim: controls.aim, view, frame }, view);
    }

    /// The move, with no trigger's flag. A reload rides only in the move on which it was pressed.
    pub fn take(&mut self, due: DueMove) -> (PlayerInput, Trigger) {
        let (mut input, _) = self.movement.take(due);
        if std::mem::replace(&mut self.was_reloading, input.flags.contains(MoveFlags::RELOAD)) {
            input.flags.remove(MoveFlags::RELOAD);
        }
        let extras = Extras::from_bits_retain(self.extras.take(due).0.bits());
        (PlayerInput { walking: input, extras }, self.triggers.take(due).0)
    }
}
