//! Turns the input of each frame into the input of each move, at any frame rate.

use std::time::Duration;

use smallvec::SmallVec;

use super::{Client, DueMove};
use crate::schema::{Dynamic, Schema};
use crate::{MoveFlags, Networked, View, WorldMovement};

/// Holds a frame's input until a move can take it.
///
/// Frames and ticks do not keep step, so reading the keys only when a move is due has two faults.
/// A tap that is shorter than a tick can fall between two moves, and a shot would be aimed in one
/// frame but judged in another. The latch gives every tap to a move, once. A move that fires gets the
/// input and the [`View`] of the frame in which the trigger was pulled; while the trigger stays down,
/// each later move gets those of the newest frame that was drawn before that move's end.
///
/// Pass it to [`Client::update_latched`], and a client can fire:
///
/// ```
/// use hindsight_net::{Client, InputLatch, MoveFlags, Movement};
/// # #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
/// # struct Input { flags: MoveFlags, aim: [f32; 3] }
/// # fn play(mut client: Client<u8, Input>, mut walk: impl Movement<State = u8, Input = Input>,
/// #     read_input: fn() -> Input, draw: fn(&Client<u8, Input>)) {
/// let mut latch = InputLatch::new(|input: &mut Input| &mut input.flags, MoveFlags::FIRE);
/// let start = std::time::Instant::now();
/// while client.ended().is_none() {
///     client.update_latched(start.elapsed(), &mut walk, &mut latch, read_input());
///     draw(&client);
/// }
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct InputLatch<I> {
    buttons: Buttons<I>,
    triggers: MoveFlags,
    /// The input that holds no keys.
    idle: I,
    latest: I,
    /// The other buttons that have gone down since the last move.
    taps: MoveFlags,
    /// The frames in which a trigger went down, oldest first, until moves take them. A trigger that
    /// is pulled again while it waits here counts once.
    pulls: SmallVec<[TriggerFrame<I>; 1]>,
    /// The last frame and the one before, each if a trigger was down in it. A slow frame makes
    /// several moves, and all but the newest end before the time that it draws.
    held: [Option<TriggerFrame<I>>; 2],
}

#[derive(Clone, Debug)]
struct TriggerFrame<I> {
    input: I,
    view: Option<View>,
    triggers: MoveFlags,
}

/// How to reach the buttons in an input.
#[derive(Clone, Debug)]
enum Buttons<I> {
    Field(fn(&mut I) -> &mut MoveFlags),
    /// For an input that holds them in another form, and lends out a copy.
    Copied(fn(&mut I, Change)),
}

type Change<'a> = &'a mut dyn FnMut(&mut MoveFlags);

impl<I> Buttons<I> {
    fn change(&self, input: &mut I, mut change: impl FnMut(&mut MoveFlags)) {
        match self {
            Buttons::Field(flags_of) => change(flags_of(input)),
            Buttons::Copied(lend) => lend(input, &mut change),
        }
    }

    fn of(&self, input: &mut I) -> MoveFlags {
        let mut held = MoveFlags::empty();
        self.change(input, |flags| held = *flags);
        held
    }
}

impl InputLatch<Dynamic> {
    /// [`new`](Self::new), for inputs of this schema. Their buttons are its first field of
    /// [that type](crate::dynamic::FieldType::Buttons).
    pub fn dynamic(input: Schema, triggers: MoveFlags) -> Self {
        InputLatch::with_buttons(
            Buttons::Copied(Dynamic::change_buttons),
            triggers,
            Dynamic::new(input),
        )
    }
}

impl<I: Clone + Default> InputLatch<I> {
    /// `flags_of` finds the buttons in your input. `triggers` are those that fire or strike: a move
    /// that holds one carries a view.
    pub fn new(flags_of: fn(&mut I) -> &mut MoveFlags, triggers: MoveFlags) -> Self {
        InputLatch::with_buttons(Buttons::Field(flags_of), triggers, I::default())
    }

    fn with_buttons(buttons: Buttons<I>, triggers: MoveFlags, idle: I) -> Self {
        InputLatch {
            buttons,
            triggers,
            latest: idle.clone(),
            idle,
            taps: MoveFlags::empty(),
            pulls: SmallVec::new(),
            held: [None, None],
        }
    }

    /// Notes what is held while the frame with this [`view`](Client::view) is on screen.
    pub fn record(&mut self, mut input: I, view: Option<View>) {
        let flags = self.buttons.of(&mut input);
        let pressed = flags - self.buttons.of(&mut self.latest);
        self.taps |= pressed - self.triggers;

        let triggers = flags & self.triggers;
        let frame =
            (!triggers.is_empty()).then(|| TriggerFrame { input: input.clone(), view, triggers });
        let waiting: MoveFlags = self.pulls.iter().map(|pull| pull.triggers).collect();
        if !waiting.contains(pressed & self.triggers) {
            self.pulls.extend(frame.clone());
        }
        self.held = [frame, self.held[0].take()];
        self.latest = input;
    }

    /// The input that was recorded last.
    pub fn latest(&self) -> &I {
        &self.latest
    }

    /// The input and the view for [`Client::predict`] to make this move with. Call it yourself only
    /// to change them first, for instance to drop the trigger while the weapon is not ready.
    pub fn take(&mut self, due: DueMove) -> (I, Option<View>) {
        // What was pressed on another level, or before an outage, was not meant for this move.
        if due.is_after_restart {
            self.taps = MoveFlags::empty();
            self.pulls.clear();
            self.held = [None, None];
        }
        if due.is_missed {
            return (self.idle.clone(), None);
        }
        let is_drawn_in_time = |frame: &&TriggerFrame<I>| {
            frame.view.is_none_or(|view| view.own_time().since(due.tick) <= 0.0)
        };
        let frame = match self.pulls.first().filter(is_drawn_in_time) {
            Some(_) => Some(self.pulls.remove(0)),
            // Once every trigger is up, no move fires but those that take a pull.
            None => self.held.iter().map_while(Option::as_ref).find(is_drawn_in_time).cloned(),
        };
        let others =
            (self.buttons.of(&mut self.latest) - self.triggers) | std::mem::take(&mut self.taps);
        let TriggerFrame { mut input, view, triggers } = frame.unwrap_or_else(|| TriggerFrame {
            input: self.latest.clone(),
            view: None,
            triggers: MoveFlags::empty(),
        });
        self.buttons.change(&mut input, |flags| *flags = others | triggers);
        (input, view)
    }
}

impl<S: Networked, I: Networked> Client<S, I> {
    /// [`update`](Self::update), for a game that shoots. `input` is the player's answer to the frame
    /// that is on screen, so a shot is judged against that frame: the one drawn after the last call.
    pub fn update_latched<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        now: Duration,
        movement: &mut M,
        latch: &mut InputLatch<I>,
        input: I,
    ) {
        latch.record(input, self.view());
        self.receive(now, movement);
        self.predict_latched(movement, latch);
        self.send();
    }

    /// Makes every move that is due, from what `latch` has recorded.
    pub fn predict_latched<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        latch: &mut InputLatch<I>,
    ) {
        while let Some(due) = self.due_move() {
            let (input, view) = latch.take(due);
            self.predict(movement, input, view);
        }
    }
}
