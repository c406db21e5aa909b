//! The demo's game with no window, for `.ci/duel`. Each client strafes, and shoots at the head that
//! Bevy has animated on its side.
//!
//! Usage: `duel serve IP:PORT SECONDS LOG REWIND_MS`, or `duel join HOST:PORT SECONDS`

#[path = "../src/game.rs"]
mod game;

use std::time::Duration;

use bevy::app::ScheduleRunnerPlugin;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::WgpuSettings;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use game::{Keys, Walker};
use hindsight_bevy::prelude::*;

type Client = NetClient<Walker, Keys>;

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, _, address, seconds, of_server @ ..] = &arguments[..] else {
        return Err(
            "usage: duel serve IP:PORT SECONDS LOG REWIND_MS | duel join HOST:PORT SECONDS".into(),
        );
    };
    let no_backend = WgpuSettings { backends: None, ..default() };
    let headless = DefaultPlugins
        .set(RenderPlugin { render_creation: no_backend.into(), ..default() })
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .set(TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(1) })
        .disable::<WinitPlugin>()
        .add(ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)));
    let mut app = App::new();
    app.add_plugins((headless, game::plugin));

    let rules = app.world().resource::<NetRules>().0.clone();
    if let [log, rewind_ms] = of_server {
        let mut config = ServerConfig::new(rules);
        config.max_rewind = Duration::from_millis(rewind_ms.parse()?);
        let mut server = NetServer::<Walker, Keys>::listen(address, config)?;
        server.log_shots(std::fs::File::create(log)?);
        println!("listening on {}", server.local_addr());
        app.insert_resource(server);
    } else {
        app.insert_resource(Client::connect(address, ClientConfig::new(rules))?)
            .add_systems(Last, play);
    }
    let length = Duration::from_secs(seconds.parse()?);
    app.add_systems(Last, finish.run_if(move |time: Res<Time<Real>>| time.elapsed() > length))
        .run();
    Ok(())
}

/// After the frame's transforms have been propagated, so this aims at what a window would show.
fn play(
    (client, time, eye): (Res<Client>, Res<Time>, Single<&Eye>),
    hitboxes: Query<(&Hitbox, &GlobalTransform)>,
    mut input: ResMut<LocalInput<Keys>>,
) {
    let run = if time.elapsed_secs() % 3.0 < 1.5 { Vec3::X } else { Vec3::NEG_X };
    input.0 = Keys { run, ..default() };
    if let Some((_, head)) =
        hitboxes.iter().find(|(it, _)| it.label == "head" && client.is_settled())
    {
        input.0 = Keys { run, aim: head.translation() - eye.exact, buttons: MoveFlags::FIRE };
    }
}

fn finish(client: Option<Res<Client>>, mut exit: MessageWriter<AppExit>) {
    if let Some(stats) = client.map(|client| client.stats()) {
        println!("{} moves, {} mispredictions", stats.moves_sent, stats.mispredictions);
    }
    exit.write(AppExit::Success);
}
