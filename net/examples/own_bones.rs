//! Rewind for a game that stores its own bone transforms and does its own ray test.
//!
//! Only a root and a clip time are replicated. The server keeps the bones that its animation gave
//! in a `History`, and asks which snapshots the shooter had, to blend the same two poses.

use std::time::Duration;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    EntityId, History, Movement, Rule, Rules, Server, ServerConfig, StepContext, TickRate,
};

/// The root's place along X, and seconds into the clip.
type Animation = [f32; 2];
type Point = [f32; 3];
/// The centres of the head and of a waving hand.
type Bones = [Point; 2];

const HAND: usize = 1;
const RADIUS: f32 = 0.03;
const EYE: Point = [0.0, 1.7, 0.0];

/// Stands for your engine's animation system.
fn pose(&[x, seconds]: &Animation) -> Bones {
    [[x, 1.7, -20.0], [x + 0.5, 1.2 + 0.4 * (seconds * 9.0).sin(), -20.0]]
}

/// Stands for your engine's ray test: the bone whose sphere the ray from the eye passes through.
fn trace(bones: &Bones, direction: Point) -> Option<usize> {
    let dot = |a: Point, b: Point| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    bones.iter().position(|bone| {
        let to_bone: Point = std::array::from_fn(|axis| bone[axis] - EYE[axis]);
        let along = dot(to_bone, direction) / dot(direction, direction);
        let miss: Point = std::array::from_fn(|axis| to_bone[axis] - direction[axis] * along);
        along > 0.0 && dot(miss, miss) <= RADIUS * RADIUS
    })
}

/// The shooter stands still, and its input is the direction in which it fires.
struct Turret;

impl Movement for Turret {
    type State = ();
    type Input = Point;
    fn step(&mut self, _: &mut (), _: &Point, _: StepContext) {}
}

#[derive(Default)]
struct Range {
    target: Option<(EntityId, History<Bones>)>,
    shots: u32,
    hits: u32,
    hits_without_rewind: u32,
}

impl Hooks<Turret> for Range {
    fn server_tick(&mut self, server: &mut Server<(), Point>, turret: &mut Turret) {
        let Some((target, history)) = &mut self.target else { return };
        let (tick, rate) = (server.tick(), server.tick_rate());
        let seconds = tick.0 as f32 * rate.dt_seconds();
        let animation = [3.0 * (seconds * 2.0).sin(), seconds];
        server.set(*target, &animation).unwrap();
        history.record(tick, tick, pose(&animation));

        for (shooter, shot) in server.simulate(turret) {
            let (Ok(view), Some(aim)) = (server.check_view(shooter, &shot), shot.input) else {
                continue;
            };
            let seen = history.among(server.ticks_seen(&view, *target), view.time);
            let bones = seen.map(|between| between.map(|&&bones| bones).value(rate));
            self.shots += 1;
            self.hits += u32::from(bones.and_then(|bones| trace(&bones, aim)) == Some(HAND));
            self.hits_without_rewind += u32::from(trace(&pose(&animation), aim) == Some(HAND));
        }
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Turret>) {
        let (Some((target, _)), client) = (&self.target, &mut player.client) else { return };
        let Some(between) = client.between::<Animation>(*target) else { return };
        // Pose both samples and then blend, as the server does.
        let drawn = between.map(pose).value(TickRate::default());
        let aim = std::array::from_fn(|axis| drawn[HAND][axis] - EYE[axis]);
        client.predict(&mut Turret, aim, client.view());
    }
}

fn main() {
    let mut config =
        ServerConfig::new(Rules::new().state(Rule::<Animation>::everyone().interpolated()));
    config.max_rewind = Duration::from_secs(1);
    let mut rig = Rig::with_hooks(config, Turret, 1, Range::default());
    rig.join(Turret, LinkProfile::AWFUL);
    rig.settle();
    rig.hooks.target =
        Some((rig.server.spawn().unwrap(), History::new(rig.server.history_ticks())));
    rig.run(Duration::from_secs(10));

    let Range { shots, hits, hits_without_rewind, .. } = rig.hooks;
    println!("{hits} of {shots} shots hit the hand; {hits_without_rewind} would without rewind");
    assert!(shots > 400 && hits == shots && hits_without_rewind < shots / 10);
}
