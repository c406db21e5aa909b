//! A character's script as a step, and its properties as a state and an input.

use godot::builtin::math::ApproxEq;
use godot::prelude::*;
use hindsight_net::dynamic::{Blend, Dynamic, FieldDef, FieldType, Schema};
use hindsight_net::shots::Shot;
use hindsight_net::{EventStage, MoveFlags, Rules, StepEvent, StepWorld, TickRate, WorldMovement};

use crate::error::{Error, complain};
use crate::fields::Fields;
use crate::nodes::{Act, HindsightCharacter};
use crate::payload;

type Character = Gd<HindsightCharacter>;

/// What the player's scene declares about its step.
pub struct PlayerKind {
    pub state: Schema,
    pub input: Schema,
    pub triggers: MoveFlags,
    state_fields: Fields,
    input_fields: Fields,
    events: Vec<(StringName, Schema)>,
    tolerance: f64,
}

impl PlayerKind {
    pub fn read(root: &Gd<Node>, rules: &mut Rules) -> Result<PlayerKind, Error> {
        let character =
            root.clone().try_cast::<HindsightCharacter>().ok().filter(|it| it.has_method("_step"));
        let wrong = || {
            let need = "must be a HindsightCharacter whose script has `_step(delta)`";
            Error::Scene(format!("the root of `player_scene` {need}"))
        };
        let character = character.ok_or_else(wrong)?;
        if !character.get_scale().approx_eq(&Vector3::ONE) {
            return Err(Error::Scene(
                "a HindsightCharacter cannot be scaled: scale its model and its shape".into(),
            ));
        }
        let (names, events, triggers, tolerance) = {
            let it = character.bind();
            (
                [it.state_properties.clone(), it.input_properties.clone()],
                it.events.clone(),
                it.triggers,
                it.tolerance,
            )
        };
        let state_fields = Fields::find(root, &names[0])?;
        let input_fields = Fields::find(root, &names[1])?;
        let floats = |name, count| FieldDef::new(name, FieldType::F32).array(count);
        let of_body = [
            floats("position", 3),
            floats("quaternion", 4).blend(Blend::Rotation),
            floats("velocity", 3),
            floats("eye_height", 1),
            FieldDef::new("is_on_floor", FieldType::Bool),
        ];
        let state = Schema::new("State", of_body.into_iter().chain(state_fields.defs(|_| None)))?;
        let buttons = FieldDef::new("buttons", FieldType::Buttons);
        let input =
            Schema::new("Input", std::iter::once(buttons).chain(input_fields.defs(|_| None)))?;
        rules.describe_player(state, input)?;
        let describe = |name: &GString| {
            let schema = Schema::bytes(&name.to_string())?;
            rules.describe_step_event(schema).map(|()| (name.into(), schema))
        };
        let events = events.as_slice().iter().map(describe).collect::<Result<_, _>>()?;
        let triggers = MoveFlags::from_bits_retain(triggers as u8);
        Ok(PlayerKind { state, input, triggers, state_fields, input_fields, events, tolerance })
    }

    pub fn eye(state: &Dynamic) -> [f32; 3] {
        let [x, y, z] = state.get("position").unwrap_or([0.0; 3]);
        [x, y + state.get("eye_height").unwrap_or(0.0f32), z]
    }

    pub fn capture_state(&self, character: &Character) -> Dynamic {
        let mut state = Dynamic::new(self.state);
        let Transform3D { basis, origin } = character.get_transform();
        let written = (state.set("position", origin.to_array()))
            .and(state.set("quaternion", rotation_of(basis)))
            .and(state.set("velocity", character.get_velocity().to_array()))
            .and(state.set("eye_height", character.bind().eye_height))
            .and(state.set("is_on_floor", character.is_on_floor()));
        complain(written);
        self.state_fields.capture(&character.clone().upcast(), &mut state);
        state
    }

    /// All of it but `is_on_floor()`, which Godot lets nobody set.
    pub fn apply_state(&self, character: &mut Character, state: &Dynamic) {
        if !is_alive(character) {
            return;
        }
        character.bind_mut().eye_height = state.get("eye_height").unwrap_or_default();
        self.state_fields.apply(&character.clone().upcast(), state);
        if is_alive(character) {
            apply_body(character, state);
        }
    }

    pub fn capture_input(&self, character: &Character) -> Dynamic {
        let mut input = Dynamic::new(self.input);
        complain(input.set("buttons", MoveFlags::from_bits_retain(character.bind().buttons as u8)));
        self.input_fields.capture(&character.clone().upcast(), &mut input);
        input
    }

    pub fn apply_input(&self, character: &mut Character, input: &Dynamic) {
        character.bind_mut().buttons =
            input.get("buttons").map_or(0, |it: MoveFlags| it.bits().into());
        self.input_fields.apply(&character.clone().upcast(), input);
    }

    /// Emits the character's signal for it.
    pub fn tell(&self, character: &Character, event: &StepEvent) {
        let found = self
            .events
            .iter()
            .find_map(|(name, schema)| Some((name, payload::decode(&event.of_dynamic(*schema)?)?)));
        let stage = match event.stage {
            EventStage::Play => HindsightCharacter::STAGE_PLAY,
            EventStage::Confirmed => HindsightCharacter::STAGE_CONFIRMED,
            EventStage::Cancelled => HindsightCharacter::STAGE_CANCELLED,
        };
        if let Some((name, arguments)) = found {
            character.signals().step_event().emit(name, &arguments, stage);
        }
    }
}

/// As x, y, z and w. `get_quaternion` alone panics on a small or a flat basis, which gets no
/// rotation here.
pub fn rotation_of(basis: Basis) -> [f32; 4] {
    let [a, b, c] = basis.to_cols().map(Vector3::normalized_or_zero);
    let unscaled = Basis::from_cols(a, b, c);
    let is_solid = unscaled.determinant().abs() > 0.01;
    let Quaternion { x, y, z, w } =
        if is_solid { unscaled.get_quaternion() } else { Quaternion::IDENTITY };
    [x, y, z, w]
}

/// The whole transform is set, because a node keeps a scale of its own that drifts as it turns.
fn apply_body(character: &mut Character, state: &Dynamic) {
    let vector = |name| state.get(name).map_or(Vector3::ZERO, Vector3::from_array);
    let [x, y, z, w] = state.get("quaternion").unwrap_or([0.0; 4]);
    let turn = Quaternion::new(x, y, z, w);
    let basis =
        if turn.length_squared() > 0.5 { Basis::from_quaternion(turn) } else { Basis::IDENTITY };
    character.set_transform(Transform3D::new(basis, vector("position")));
    character.set_velocity(vector("velocity"));
}

/// `move_and_slide` remembers what the body last touched, and acts on that. This makes that memory
/// follow from the state alone: a move that goes almost nowhere clears it, and a snap finds the
/// floor again.
fn restore_contacts(character: &mut Character, state: &Dynamic) {
    let up = character.get_up_direction();
    character.set_velocity(up * 1e-3);
    character.move_and_slide();
    if state.get("is_on_floor").unwrap_or(false) {
        apply_body(character, state);
        character.apply_floor_snap();
    }
    apply_body(character, state);
}

/// Runs a character's `_step`. It must be called in a physics tick, whose length `move_and_slide`
/// uses.
pub struct ScriptMovement<'a> {
    pub kind: &'a PlayerKind,
    /// With none, a step changes nothing.
    pub character: Option<Character>,
    pub rate: TickRate,
    /// Of the last step.
    pub shots: Vec<Shot>,
}

impl WorldMovement for ScriptMovement<'_> {
    type State = Dynamic;
    type Input = Dynamic;

    fn step_in(&mut self, state: &mut Dynamic, input: &Dynamic, world: &mut StepWorld) {
        self.shots.clear();
        let Some(character) = self.character.as_mut().filter(|it| is_alive(it)) else { return };
        self.kind.apply_input(character, input);
        self.kind.apply_state(character, state);
        if !is_alive(character) {
            return;
        }
        restore_contacts(character, state);
        character.bind_mut().acts = Some(Vec::new());
        complain(character.try_call("_step", vslice![1.0 / f64::from(self.rate.hz())]).map(drop));
        if !is_alive(character) {
            return;
        }
        let acts = character.bind_mut().acts.take();
        *state = self.kind.capture_state(character);
        for act in acts.into_iter().flatten() {
            match act {
                Act::Shoot(shot) => self.shots.push(shot),
                Act::Emit(name, arguments) => match self.kind.events.iter().find(|it| it.0 == name)
                {
                    Some(&(_, schema)) => complain(
                        payload::encode(schema, &arguments).map(|event| world.emit(&event)),
                    ),
                    None => {
                        godot_error!("Hindsight: `{name}` is not among the character's `events`")
                    }
                },
            }
        }
    }

    fn is_close(&self, predicted: &Dynamic, server: &Dynamic) -> bool {
        predicted.is_close(server, self.kind.tolerance)
    }
}

/// A script may free a node, or take it out of the tree, at any time.
pub fn is_alive<T: Inherits<Node>>(node: &Gd<T>) -> bool {
    node.is_instance_valid() && node.upcast_ref::<Node>().is_inside_tree()
}
