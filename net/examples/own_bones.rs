//! Rewind for a game whose server stores its bones, as an engine's animation system gave them.
//!
//! Only a root and a clip time are replicated. The server keeps the bones that its animation gave
//! in a `History`. A `Judge` is told which snapshots the shooter had, and blends the same two poses.

use std::time::Duration;

use hindsight_net::shots::{Hitbox, Judge, Scene, Shape, Shot};
use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    EntityId, History, Movement, Rule, Rules, Server, ServerConfig, StepContext, TickRate,
};

/// The root's place along X, and seconds into the clip.
type Animation = [f32; 2];
type Point = [f32; 3];
type Bones = [Hitbox<&'static str>; 2];

const EYE: Point = [0.0, 1.7, 0.0];

/// Stands for your engine's animation system.
fn animate(&[x, seconds]: &Animation) -> Bones {
    let bone = |label, centre| Hitbox { label, shape: Shape::Sphere { centre, radius: 0.03 } };
    [
        bone("head", [x, 1.7, -20.0]),
        bone("hand", [x + 0.5, 1.2 + 0.4 * (seconds * 9.0).sin(), -20.0]),
    ]
}

struct StoredBones;

impl Scene for StoredBones {
    type Sample = Bones;
    type Label = &'static str;

    fn bounds(&self, bones: &Bones) -> Shape {
        Shape::around(bones.map(|bone| bone.shape))
    }

    fn pose(&self, bones: &Bones, hitboxes: &mut Vec<Hitbox<&'static str>>) {
        hitboxes.extend(bones);
    }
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
    target: Option<(EntityId, History<Bones>, Judge<EntityId>)>,
    shots: usize,
    hits: usize,
    hits_without_rewind: usize,
}

impl Hooks<Turret> for Range {
    fn server_tick(&mut self, server: &mut Server<(), Point>, turret: &mut Turret) {
        let Some((target, history, judge)) = &mut self.target else { return };
        let tick = server.tick();
        let seconds = tick.0 as f32 * server.tick_rate().dt_seconds();
        let animation = [3.0 * (seconds * 2.0).sin(), seconds];
        server.set(*target, &animation).unwrap();
        let bones = animate(&animation);
        history.record(tick, tick, bones);
        judge.record(&StoredBones, tick, *target, &bones);

        for (client, next) in server.simulate(turret) {
            let (Ok(view), Some(aim)) = (server.check_view(client, &next), next.input) else {
                continue;
            };
            let shooter = server.entity_of(client).unwrap();
            let shot = Shot::ray(aim, 100.0).from(EYE);
            let as_seen = judge.judge(&StoredBones, shooter, view, &shot, |entity, time| {
                history.among(server.ticks_seen(&view, entity), time)
            });
            let as_now =
                judge.judge(&StoredBones, shooter, view, &shot, |_, _| history.around(tick.into()));
            self.shots += 1;
            self.hits += as_seen.hits().filter(|hit| hit.label == "hand").count();
            self.hits_without_rewind += as_now.hits().filter(|hit| hit.label == "hand").count();
        }
        judge.expire(tick);
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Turret>) {
        let (Some((target, ..)), client) = (&self.target, &mut player.client) else { return };
        let Some(between) = client.between::<Animation>(*target) else { return };
        // Pose both samples and then blend, as the server does.
        let [_, hand] = between.map(animate).value(TickRate::default());
        let Shape::Sphere { centre, .. } = hand.shape else { return };
        let aim = std::array::from_fn(|axis| centre[axis] - EYE[axis]);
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
    let ticks = rig.server.history_ticks();
    let judge = Judge::new(rig.server.tick_rate(), ticks);
    rig.hooks.target = Some((rig.server.spawn().unwrap(), History::new(ticks), judge));
    rig.run(Duration::from_secs(10));

    let Range { shots, hits, hits_without_rewind, .. } = rig.hooks;
    println!("{hits} of {shots} shots hit the hand; {hits_without_rewind} would without rewind");
    assert!(shots > 400 && hits == shots && hits_without_rewind < shots / 10);
}
