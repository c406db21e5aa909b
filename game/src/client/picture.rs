//! Puts the camera and the world into the frame. It reads predicted states and never writes them.

use hindsight_net::{Interpolate, Predicted};

use super::entities;
use super::state::ClientState;
use crate::frame::{Camera, Character, Cue, Item, Scene};
use crate::math::Vec3;
use crate::movement::Vehicle;
use crate::player::{Body, PlayerId};
use crate::predicted::Grenade;
use crate::prop::Prop;
use crate::replicated::{self, DoorState, Pickup};

/// Whether play has begun and is not over.
pub(super) fn can_draw(state: &ClientState) -> bool {
    let is_playing = state.net.between_moves().is_some() && own_player(state).is_some();
    state.net.ended().is_none()
        && state.net.view().is_some()
        && (is_playing || state.spectator.is_some())
}

pub(super) fn own_player(state: &ClientState) -> Option<PlayerId> {
    let replicated::Character(player) = state.entities.get(&state.world, state.net.entity()?)?;
    Some(player)
}

/// Sets whose frame it is, its scene and its times.
pub(super) fn begin(state: &mut ClientState) {
    let Some(view) = state.net.view() else { return };
    let player = own_player(state);
    let ClientState { frame, physics, rig, .. } = state;
    frame.scene = Some(Scene { level: physics.level.clone(), rig: rig.clone() });
    frame.hud.player = player.unwrap_or_default();
    frame.view_time = view.time();
    // A spectator predicts nothing, so all that it draws is of one time.
    frame.own_time = if player.is_some() { view.own_time() } else { view.time() };
    frame.rate = physics.rate;
}

pub(super) fn camera(state: &mut ClientState) {
    let Some((before, after, fraction)) = state.net.between_moves() else { return };
    let ClientState { frame, physics, .. } = state;
    // A teleport shows at once.
    let before = if before.placements == after.placements { before } else { after };
    let ends = [(before, frame.own_time.tick()), (after, frame.own_time.tick() + 1)];
    let [from_eye, to_eye] = ends.map(|(player, tick)| physics.eye(player, tick));
    let [from, to] = ends.map(|(player, tick)| player.stance(physics.feet(player, tick)));
    let error = Vec3::from(state.smoothing.offset());
    let mut stance = from.interpolate(&to, fraction);
    stance.root += error;
    frame.camera = Camera {
        eye: from_eye.lerp(&to_eye, fraction) + error,
        aim: state.input.aim(),
        stance,
        correction_fading: error != Vec3::zeros(),
    };
}

/// The player's own character has no replicated body, so it is left out.
pub(super) fn characters(state: &mut ClientState) {
    let frame = &mut state.frame;
    frame.characters.clear();
    for (id, replicated::Character(player)) in entities::sorted(&mut state.world) {
        let Some(samples) = state.net.between::<Body>(id) else { continue };
        let Body { stance, weapon, alive, .. } =
            Body::drawn(&samples, frame.own_time, &state.physics);
        let name = state.scoreboard.name(player);
        frame.characters.push(Character { player, name, stance, weapon, alive });
    }
}

pub(super) fn movers(state: &mut ClientState) {
    let ClientState { frame, physics, .. } = state;
    let movers = physics.level.movers().iter();
    frame.movers.clear();
    frame.movers.extend(movers.map(|mover| mover.offset(frame.own_time, physics.rate)));
}

pub(super) fn doors(state: &mut ClientState) {
    state.frame.doors = Default::default();
    for (_, door) in state.net.drawn::<DoorState>() {
        state.frame.doors.set(door.index, door.open);
    }
}

pub(super) fn props(state: &mut ClientState) {
    state.frame.props.clear();
    #[cfg(feature = "debug-draw")]
    state.frame.props_on_server.clear();
    add_props::<Vehicle>(state, Prop::vehicle);
    // The vehicle that the player sits on keeps the camera's share of a correction.
    if state.net.state().is_some_and(|player| player.extras.is_driving) {
        let own = state.frame.props.iter_mut().filter(|prop| prop.owner.is_some());
        own.for_each(|prop| prop.position += Vec3::from(state.smoothing.offset()));
    }
    add_props::<Grenade>(state, Prop::grenade);
}

fn add_props<T: Predicted>(state: &mut ClientState, prop_of: fn(&T, Option<PlayerId>) -> Prop) {
    let ClientState { frame, net, .. } = state;
    for (id, value) in net.drawn::<T>() {
        let owner = net.predicted::<T>().any(|(own, _)| own == id).then_some(frame.hud.player);
        frame.props.push(prop_of(&value, owner));
        #[cfg(feature = "debug-draw")]
        if let Some(copy) = owner.and_then(|_| net.get::<T>(net.replicated_id(id)?)) {
            frame.props_on_server.push(prop_of(&copy, owner));
        }
    }
}

pub(super) fn items(state: &mut ClientState) {
    state.frame.items.clear();
    for (_, Pickup { kind, position }) in entities::sorted(&mut state.world) {
        state.frame.items.push(Item { kind, position });
    }
}

pub(super) fn cues(state: &mut ClientState) {
    state.effects.fill(&mut state.frame, &state.physics, &state.rig);
}

/// Counts the frame and its cues, before the kill-cam can replace them with a clip's.
pub(super) fn tally(state: &mut ClientState) {
    state.frames_drawn += 1;
    for cue in &state.frame.cues {
        state.tally.fire_cues += u64::from(matches!(cue, Cue::Muzzle { own_shot: Some(_), .. }));
        state.tally.hits += u64::from(matches!(cue, Cue::HitMarker { .. }));
    }
}
