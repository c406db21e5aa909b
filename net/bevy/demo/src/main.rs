mod game;

use bevy::input::mouse::AccumulatedMouseMotion;
use bevy::prelude::*;
use game::{Keys, Walker};
use hindsight_bevy::prelude::*;

fn main() {
    let mut app = App::new();
    app.add_plugins((DefaultPlugins, game::plugin)).add_systems(Startup, (start, build_level));
    app.insert_resource(ClearColor(Color::srgb(0.5, 0.65, 0.85))).add_systems(Update, play).run();
}

fn start(rules: Res<NetRules>, mut commands: Commands) -> Result {
    let (server, client) = (ServerConfig::new(rules.0.clone()), ClientConfig::new(rules.0.clone()));
    let [mode, at] = [1, 2].map(|nth| std::env::args().nth(nth).unwrap_or_default());
    match &*mode {
        "serve" => commands.insert_resource(NetServer::<Walker, Keys>::listen(at, server)?),
        "join" => commands.insert_resource(NetClient::<Walker, Keys>::connect(at, client)?),
        _ => return Err("give `serve IP:PORT` or `join HOST:PORT`".into()),
    }
    Ok(())
}

fn build_level(assets: Res<AssetServer>, mut commands: Commands) {
    let floor = assets.add(Circle::new(30.0).into());
    let grass = assets.add(StandardMaterial::from(Color::srgb(0.3, 0.5, 0.3)));
    let down = Transform::default().looking_to(Vec3::NEG_Y, Vec3::Z);
    commands.spawn((Mesh3d(floor), MeshMaterial3d(grass), down));
    commands.spawn((DirectionalLight::default(), down.looking_to(Vec3::NEG_ONE, Vec3::Y)));
    let dot = Mesh3d(assets.add(Sphere::new(0.002).into()));
    let red = MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(1.0, 0.0, 0.0))));
    let sight = children![(dot, red, Transform::from_xyz(0.0, 0.0, -0.5))];
    commands.spawn((Camera3d::default(), Transform::from_xyz(0.0, 1.65, 12.0), sight));
}

/// WASD runs, the right button looks about, and the left one fires.
fn play(
    (keys, mouse): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    (motion, eye): (Res<AccumulatedMouseMotion>, Option<Single<&Eye>>),
    mut camera: Single<&mut Transform, With<Camera>>,
    mut input: ResMut<LocalInput<Keys>>,
) {
    let turn = motion.delta * if mouse.pressed(MouseButton::Right) { -0.003 } else { 0.0 };
    camera.rotate_y(turn.x);
    camera.rotate_local_x(turn.y);
    camera.translation = eye.map_or(camera.translation, |eye| eye.smoothed);
    let axis = |plus, minus| f32::from(keys.pressed(plus)) - f32::from(keys.pressed(minus));
    let wish = vec3(axis(KeyCode::KeyD, KeyCode::KeyA), 0.0, axis(KeyCode::KeyS, KeyCode::KeyW));
    input.0 = Keys { run: camera.rotation * wish, aim: *camera.forward(), ..default() };
    input.0.buttons.set(MoveFlags::FIRE, mouse.pressed(MouseButton::Left));
}
