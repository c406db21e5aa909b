//! The camera, characters, movers, doors, items, props and rockets of a moment in a recording.

use hindsight_net::{Interpolate, Moment, Tick};

use super::Playback;
use super::buffer::PictureBuffer;
use super::units::{metres, weapon};
use crate::character::Stance;
use crate::frame::{Camera, Character, Frame, Item, Projectile};
use crate::input::Aim;
use crate::item::ItemKind;
use crate::math::Vec3;
use crate::player::PlayerId;
use crate::prop::{Prop, PropKind};
use crate::recording::format::STEPS_PER_TICK;
use crate::recording::format::pictures::{self, Picture, Player, Rocket};

pub(super) fn fill(frame: &mut Frame, playback: &Playback, eyes: Option<PlayerId>) {
    let buffer = &playback.buffer;
    let now = frame.own_time;
    let seen = frame.view_time;
    let movers = (0..).zip(playback.level().movers());
    frame.movers = movers.map(|(index, _)| mover_offset(buffer, index, now)).collect();
    let camera = eyes.and_then(|eyes| camera(buffer, eyes, now));
    frame.camera = camera.unwrap_or_else(|| Camera::overlooking(playback.level()));

    if let Some((before, after, fraction)) = buffer.around(seen) {
        for index in 0..playback.level().doors().len() as u8 {
            let [from, to] = [before, after].map(|picture| {
                let door = picture.doors.iter().find(|door| door.index == index);
                door.map_or(0.0, |door| f32::from(door.opening) / 255.0)
            });
            frame.doors.set(index, from.interpolate(&to, fraction));
        }
    }
    // A player drew those that it predicted at its own time.
    let is_own = |prop: &Prop| eyes.is_some() && prop.owner == eyes;
    let own: Vec<_> = props(buffer, now).filter(is_own).collect();
    let is_other = |prop: &Prop| {
        own.iter().all(|own| own.key() != prop.key())
            && !(is_own(prop) && prop.kind == PropKind::Grenade)
    };
    frame.props = props(buffer, seen).filter(is_other).chain(own.iter().copied()).collect();

    let Some(picture) = buffer.at(seen) else { return };
    let players = picture.players.iter().map(|player| PlayerId(player.id));
    for player in players.filter(|&player| Some(player) != eyes) {
        let Some((before, after, fraction)) = buffer.player_around(player.0, seen) else {
            continue;
        };
        let [from, to] = [before, after].map(|state| stance(buffer, state, seen, now));
        frame.characters.push(Character {
            player,
            name: playback.name(player),
            stance: from.interpolate(&to, fraction),
            weapon: weapon(before.weapon),
            alive: before.alive,
        });
    }
    // An item of a later release is left out.
    frame.items.extend(picture.items.iter().filter_map(|item| {
        Some(Item { kind: ItemKind::from_code(item.kind)?, position: metres(item.position_mm) })
    }));
    frame.projectiles = picture.rockets.iter().map(|rocket| projectile(rocket, frame)).collect();
}

fn camera(buffer: &PictureBuffer, eyes: PlayerId, now: Moment) -> Option<Camera> {
    let (before, after, fraction) = buffer.player_around(eyes.0, now)?;
    let [from, to] = [before, after].map(|state| stance(buffer, state, now, now));
    let stance = from.interpolate(&to, fraction);
    let [from, to] = [before, after].map(|state| f32::from(state.eye_height_mm) / 1000.0);
    Some(Camera {
        eye: stance.root + Vec3::y() * from.interpolate(&to, fraction),
        aim: Aim::from_radians(stance.yaw, stance.pitch),
        stance,
        correction_fading: false,
    })
}

/// In the world, for a player who is drawn at `time` among movers that are drawn at `movers_at`.
fn stance(buffer: &PictureBuffer, player: &Player, time: Moment, movers_at: Moment) -> Stance {
    let blend = |steps: u16| (f32::from(steps) / Player::BLEND_STEPS).min(1.0);
    let carried = player.ride.map_or(Vec3::zeros(), |mover| {
        let [then, now] = [time, movers_at].map(|at| mover_offset(buffer, mover, at));
        then.lerp(&now, blend(player.ride_share))
    });
    let aim = Aim { yaw: player.aim[0] as u16, pitch: player.aim[1] };
    Stance {
        root: metres(player.root_mm) + carried,
        velocity: Vec3::from(player.velocity.map(f32::from)) / Player::SPEED_STEPS,
        yaw: aim.yaw_radians(),
        pitch: aim.pitch_radians(),
        crouch: blend(player.crouch),
        sights: blend(player.sights),
        airborne: blend(player.airborne),
        gait: f32::from(player.gait) / Player::GAIT_STEPS,
    }
}

fn mover_offset(buffer: &PictureBuffer, index: u8, time: Moment) -> Vec3 {
    let Some((before, after, fraction)) = buffer.around(time) else { return Vec3::zeros() };
    let offset = |picture: &Picture| {
        let mover = picture.movers.get(usize::from(index));
        mover.map_or(Vec3::zeros(), |mover| metres(mover.offset_mm))
    };
    offset(before).lerp(&offset(after), fraction)
}

fn props(buffer: &PictureBuffer, time: Moment) -> impl Iterator<Item = Prop> {
    buffer.around(time).into_iter().flat_map(|(before, after, fraction)| {
        before.props.iter().filter_map(prop).map(move |from| {
            let to = after.props.iter().filter_map(prop).find(|to| to.key() == from.key());
            from.interpolate(&to.unwrap_or(from), fraction)
        })
    })
}

/// `None` for a prop of a later release.
fn prop(stored: &pictures::Prop) -> Option<Prop> {
    let &pictures::Prop { kind, number, owner, position_mm, yaw, placements } = stored;
    let kind = [PropKind::Vehicle, PropKind::Grenade].into_iter().find(|&it| it as u8 == kind)?;
    Some(Prop {
        kind,
        number,
        owner: owner.map(PlayerId),
        position: metres(position_mm),
        yaw,
        placements,
    })
}

fn projectile(rocket: &Rocket, frame: &Frame) -> Projectile {
    let velocity = Vec3::from(rocket.velocity_micrometres_per_s.map(|speed| speed as f32)) / 1e6;
    let launch_fraction = f64::from(rocket.launch_steps) / STEPS_PER_TICK;
    let ticks_flown = frame.view_time.since(Tick(rocket.launch_tick)) - launch_fraction;
    let seconds_flown = ticks_flown as f32 * frame.rate.dt_seconds();
    Projectile {
        owner: PlayerId(rocket.owner),
        shot: Tick(rocket.shot),
        position: metres(rocket.origin_mm) + velocity * seconds_flown,
        direction: velocity.try_normalize(0.0).unwrap_or(-Vec3::z()),
    }
}
