use godot::classes::CharacterBody3D;
use godot::prelude::*;
use hindsight_net::shots::{Shot, fan};

const MAX_PELLETS: u32 = 256;
/// In one step.
const MAX_ACTS: usize = 16;

/// What a step asked for.
pub enum Act {
    Shoot(Shot),
    Emit(StringName, VarArray),
}

/// A player, whose own client predicts it. Its script needs `_step(delta)`, which moves it by one
/// tick, and `_read_input()`, which sets its input properties and `buttons` on that client.
///
/// A step runs on the client, again in each replay, and on the server. It may remember only its
/// position and rotation, `velocity`, `is_on_floor()`, `eye_height` and the `state_properties`.
#[derive(GodotClass)]
#[class(init, base = CharacterBody3D)]
pub struct HindsightCharacter {
    /// The properties that `_read_input` sets and `_step` reads: numbers or vectors, of 127 bytes
    /// together. When a move is missing, they are all zero.
    #[export]
    pub input_properties: PackedStringArray,
    /// The other properties that a step remembers, such as cooldowns: numbers or vectors.
    #[export]
    pub state_properties: PackedStringArray,
    /// The names that a step may give `emit_event`.
    #[export]
    pub events: PackedStringArray,
    /// The bits of `buttons` that fire. Only a move that holds one can `shoot`.
    #[export(flags = (Bit0, Bit1, Bit2, Bit3, Bit4, Bit5, Bit6, Bit7))]
    #[init(val = 1)]
    pub triggers: u32,
    /// Shots start this far above the position. Put the camera there too.
    #[export]
    #[init(val = 1.65)]
    pub eye_height: f32,
    /// A predicted float that is within this of the server's needs no correction. 0 is exact.
    #[export]
    pub tolerance: f64,
    /// Eight buttons, as bits. No tap of one is lost between two ticks.
    #[var]
    pub buttons: u32,
    /// On the server: the name that the player gave.
    #[var]
    pub player_name: GString,
    /// On its own client: add this to the camera's position, and small corrections fade instead of
    /// jumping.
    #[var]
    pub correction_offset: Vector3,
    pub is_local: bool,
    /// `Some` while a step runs.
    pub acts: Option<Vec<Act>>,
    base: Base<CharacterBody3D>,
}

#[godot_api]
impl HindsightCharacter {
    /// Start the event's sound or effect. One of the other two stages follows.
    #[constant]
    pub const STAGE_PLAY: i64 = 0;
    /// It happened on the server too. The server itself gets only this stage.
    #[constant]
    pub const STAGE_CONFIRMED: i64 = 1;
    /// It did not happen on the server, so stop what is left of it.
    #[constant]
    pub const STAGE_CANCELLED: i64 = 2;

    /// A step has emitted an event. It is played once, however often its move is replayed.
    #[signal]
    pub fn step_event(name: StringName, arguments: VarArray, stage: i64);

    /// Whether this is the player of the client that it is on.
    #[func]
    fn is_local(&self) -> bool {
        self.is_local
    }

    /// In a step: fires a ray from the eye. The server judges it against what the player saw, and
    /// emits its `shot_judged`. On a client this does nothing.
    #[func]
    fn shoot(&mut self, direction: Vector3, range: f32) {
        self.act(Act::Shoot(Shot::ray(direction.to_array(), range)));
    }

    /// As `shoot`, for up to 256 rays that go up to `spread` to the side for each unit ahead.
    #[func]
    fn shoot_pellets(&mut self, direction: Vector3, range: f32, pellets: u32, spread: f32) {
        let directions = fan(direction.to_array(), spread, pellets.min(MAX_PELLETS) as usize);
        self.act(Act::Shoot(Shot::pellets(directions, range)));
    }

    /// As `shoot`, for a swept sphere such as a fist.
    #[func]
    fn strike(&mut self, direction: Vector3, range: f32, radius: f32) {
        self.act(Act::Shoot(Shot::sphere(direction.to_array(), range, radius)));
    }

    /// In a step: says that one of `events` happened. Its arguments may take 127 bytes as
    /// `var_to_bytes`.
    #[func]
    fn emit_event(&mut self, name: StringName, arguments: AnyArray) {
        self.act(Act::Emit(name, arguments.iter_shared().collect()));
    }

    fn act(&mut self, act: Act) {
        match &mut self.acts {
            Some(acts) if acts.len() < MAX_ACTS => acts.push(act),
            _ => godot_error!(
                "Hindsight: only `_step` can shoot or emit, and at most {MAX_ACTS} times"
            ),
        }
    }
}
