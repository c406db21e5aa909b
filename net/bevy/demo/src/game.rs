use bevy::prelude::*;
use hindsight_bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// All that a step remembers.
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Walker {
    body: Body,
    reload_ticks: u8,
}

/// What others see of a player, and what its pose follows from.
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize, Interpolate, Quantised)]
#[require(Transform)]
pub struct Body {
    position: Vec3,
    facing: Vec3,
    seconds: f32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Keys {
    pub run: Vec3,
    pub aim: Vec3,
    pub buttons: MoveFlags,
}

pub fn plugin(app: &mut App) {
    let netcode = HindsightPlugin::new(step)
        .with_eye(|walker| walker.body.position + Vec3::Y * 1.65)
        .with_buttons(|keys| &mut keys.buttons, MoveFlags::FIRE)
        .replicate_interpolated(Rule::<Body>::skip_owner().quantised())
        .with_targets(|it: &Body| Shape::Sphere { centre: it.position.into(), radius: 2.0 });
    app.add_plugins(netcode).add_observer(place).add_observer(dress).add_observer(equip);
    app.add_observer(|verdict: On<Judged>| info!("{}", verdict.words));
    app.add_systems(FixedUpdate, publish.after(NetSystems::Step)).add_systems(PoseTargets, pose);
}

fn step(mut step: Step<Walker, Keys>) {
    let Walker { body, reload_ticks } = &mut *step.state;
    body.position += step.input.run.with_y(0.0).clamp_length_max(1.0) * 5.0 * step.dt_seconds;
    body.facing = step.input.aim.with_y(0.0).normalize_or(Vec3::NEG_Z);
    body.seconds += step.dt_seconds;
    *reload_ticks = reload_ticks.saturating_sub(1);
    if step.input.buttons.contains(MoveFlags::FIRE) && *reload_ticks == 0 {
        *reload_ticks = 8;
        step.shoot(Shot::ray(step.input.aim.into(), 100.0));
    }
}

fn place(joined: On<Add, Player>, mut walkers: Query<&mut Walker>, mut commands: Commands) {
    let z = 4.0 * walkers.iter().len() as f32;
    walkers.get_mut(joined.entity).into_iter().for_each(|mut it| it.body.position.z = z);
    commands.entity(joined.entity).insert(Body::default());
}

fn publish(players: Query<(&Walker, &mut Body)>) {
    players.into_iter().for_each(|(walker, mut body)| *body = walker.body.clone());
}

fn dress(added: On<Add, Body>, assets: Res<AssetServer>, mut commands: Commands) {
    commands.entity(added.entity).insert(WorldAssetRoot(assets.load("mannequin.gltf#Scene0")));
}

/// As the model spawns, its joints get their hitboxes, and its root the animation.
fn equip(
    named: On<Add, Name>,
    names: Query<&Name>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    let head = Shape::Sphere { centre: [0.0; 3], radius: 0.13 };
    let chest = Shape::Capsule { a: [0.0; 3], b: [0.0, 0.3, 0.0], radius: 0.2 };
    let dance = || AnimationGraph::from_clip(assets.load("mannequin.gltf#Animation0")).0;
    let mut joint = commands.entity(named.entity);
    match names.get(named.entity).map(Name::as_str) {
        Ok("head") => joint.insert(Hitbox { label: "head", shape: head }),
        Ok("spine") => joint.insert(Hitbox { label: "chest", shape: chest }),
        Ok("armature") => joint.insert(AnimationGraphHandle(assets.add(dance()))),
        _ => return,
    };
}

fn pose(
    bodies: Query<(Entity, &Body, &mut Transform)>,
    (children, mut animations): (Query<&Children>, Query<&mut AnimationPlayer>),
) {
    for (entity, body, mut transform) in bodies {
        *transform = Transform::from_translation(body.position).looking_to(body.facing, Vec3::Y);
        let mut players = animations.iter_many_mut(children.iter_descendants(entity));
        while let Some(mut player) = players.fetch_next() {
            player.play(1.into()).pause().set_seek_time(body.seconds % 1.0);
        }
    }
}
