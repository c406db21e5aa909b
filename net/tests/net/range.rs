//! A shooting range with a shot log: ann shoots along Z at bob, who stands or runs along X.

use std::array::from_fn;
use std::sync::mpsc::{Receiver, channel};

use hindsight_net::shot_log::{Entry, ShotLog};
use hindsight_net::shots::{Hitbox, Projectile, Scene, Shape, Shot, Trace};
use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    ClientId, EntityId, InputLatch, Moment, MoveFlags, Movement, Rule, Rules, Server, StepContext,
};

use crate::walk::{config, seconds};

pub const ANN: usize = 0;
pub const BOB: usize = 1;
pub const BOB_Z: f32 = 20.0;
pub const HEAD_RADIUS: f32 = 0.1;

/// In metres: X, Z, the speed along X, and the X at which the last hit met it.
pub type Runner = [f32; 4];
/// The buttons, and the direction of aim.
type Input = (MoveFlags, [f32; 3]);

pub struct Run;

impl Movement for Run {
    type State = Runner;
    type Input = Input;

    fn step(&mut self, [x, _, speed, _]: &mut Runner, _: &Input, _: StepContext) {
        *x += *speed / 60.0;
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Bone {
    Head,
    Torso,
}

#[derive(Clone, Copy)]
pub struct Ground {
    pub units_per_metre: f32,
    /// A wall at half way covers every X above this, in metres.
    pub wall_from: f32,
    pub target_name: Option<&'static str>,
}

impl Ground {
    fn scaled(&self, metres: [f32; 3]) -> [f32; 3] {
        metres.map(|axis| axis * self.units_per_metre)
    }

    fn head(&self, &[x, z, ..]: &Runner) -> [f32; 3] {
        self.scaled([x, 1.7, z])
    }
}

impl Scene for Ground {
    type Sample = Runner;
    type Label = Bone;

    fn bounds(&self, &[x, z, ..]: &Runner) -> Shape {
        Shape::Sphere { centre: self.scaled([x, 1.2, z]), radius: self.units_per_metre }
    }

    fn pose(&self, runner @ &[x, z, ..]: &Runner, hitboxes: &mut Vec<Hitbox<Bone>>) {
        let torso = Shape::Box {
            centre: self.scaled([x, 1.0, z]),
            half_extents: self.scaled([0.15, 0.3, 0.1]),
            rotation: [0.0, 0.6, 0.0, 0.8],
        };
        let head =
            Shape::Sphere { centre: self.head(runner), radius: HEAD_RADIUS * self.units_per_metre };
        hitboxes.extend(
            [(Bone::Torso, torso), (Bone::Head, head)]
                .map(|(label, shape)| Hitbox { label, shape }),
        );
    }

    fn level(&self, trace: &Trace, _: Moment) -> Option<f32> {
        let centre = self.scaled([self.wall_from + 500.0, 0.0, BOB_Z / 2.0 + 0.1]);
        let half_extents = self.scaled([500.0, 50.0, 0.1]);
        Shape::Box { centre, half_extents, rotation: [0.0, 0.0, 0.0, 1.0] }.cast(trace)
    }

    fn target_name(&self, _: &Runner) -> Option<String> {
        self.target_name.map(String::from)
    }

    fn metres_per_unit(&self) -> f32 {
        1.0 / self.units_per_metre
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weapon {
    Rifle,
    Shotgun,
    /// A sphere with a radius of 5 cm.
    Beam,
    /// A ball with a radius of 20 cm, at the point that is aimed at.
    Stomp,
    /// At 40 m/s.
    Rocket,
    /// The same, and it falls 20 cm on its way to bob.
    Arrow,
}

pub struct Shooting {
    pub ground: Ground,
    pub weapon: Weapon,
    /// How far above the middle of bob's head ann aims, in metres.
    pub too_high: f32,
    /// Whether each hit is written into bob's state.
    pub tells_the_victim: bool,
    /// Each verdict and landing, as it prints itself.
    pub printed: Vec<String>,
    /// Its component is removed, and no longer written.
    pub dead: Option<ClientId>,
    latch: InputLatch<Input>,
    flying: Vec<Projectile<EntityId, Bone, Runner>>,
}

impl Hooks<Run> for Shooting {
    fn server_tick(&mut self, server: &mut Server<Runner, Input>, run: &mut Run) {
        let (ground, units) = (self.ground, self.ground.units_per_metre);
        for (shooter, next) in server.simulate(run) {
            let Some((_, aim)) = next.input else { continue };
            let range = 50.0 * units;
            let shot = match self.weapon {
                Weapon::Rifle => Shot::ray(aim, range).named("rifle"),
                Weapon::Shotgun => {
                    Shot::pellets([[aim[0], aim[1] + units, aim[2]], aim], range).named("shotgun")
                }
                Weapon::Beam => Shot::sphere(aim, range, 0.05 * units).named("beam"),
                Weapon::Stomp => {
                    Shot::overlap(Shape::Sphere { centre: aim, radius: 0.2 * units }).named("stomp")
                }
                Weapon::Rocket | Weapon::Arrow => {
                    let Ok(mut projectile) =
                        server.launch(shooter, &next, aim, 40.0 * units, range)
                    else {
                        continue;
                    };
                    projectile.weapon = format!("{:?}", self.weapon).to_lowercase().into();
                    projectile.misses_within *= units;
                    projectile.gravity[1] =
                        if self.weapon == Weapon::Arrow { -1.6 * units } else { 0.0 };
                    self.flying.push(projectile);
                    continue;
                }
            };
            let verdict =
                server.judge(&ground, shooter, &next, shot.measuring_misses_within(2.0 * units));
            self.printed.push(verdict.to_string());
            if let Some(hit) = verdict.outcome().hit() {
                server.log_damage(hit.target, 7, false);
                if let Some(victim) = server.owner(hit.target).filter(|_| self.tells_the_victim) {
                    server.alter_named(victim, "hit", |runner| {
                        runner[3] = verdict.posed()[0].sample[0]
                    });
                }
            }
        }
        for client in server.clients() {
            let (entity, &runner) = server.entity_of(client).zip(server.state(client)).unwrap();
            match self.dead == Some(client) {
                true => server.remove::<Runner>(entity).unwrap(),
                false => server.set_at(entity, &runner, server.state_time(client)).unwrap(),
            }
        }
        self.flying.retain_mut(|projectile| {
            let landing = server.fly(&ground, projectile);
            self.printed.extend(landing.map(|landing| landing.to_string()));
            landing.is_none()
        });
    }

    fn client_frame(&mut self, index: usize, player: &mut Player<Run>) {
        if index != ANN {
            return;
        }
        let (client, ground) = (&mut player.client, self.ground);
        client.predict_latched(&mut Run, &mut self.latch);
        let eye = client.eye(|runner| ground.head(runner));
        if let Some(((_, bob), eye)) = client.drawn::<Runner>().next().zip(eye) {
            let error = ground.scaled([0.0, self.too_high, 0.0]);
            let aim = from_fn(|axis| ground.head(&bob)[axis] + error[axis] - eye[axis]);
            let aim = if player.input.1[0].is_nan() { [0.0; 3] } else { aim };
            self.latch.record((player.input.0, aim), client.view());
        }
    }
}

pub type Range = Rig<Run, Shooting>;

pub fn open_ground() -> Ground {
    Ground { units_per_metre: 1.0, wall_from: 400.0, target_name: None }
}

/// Both stand still, with their clocks settled. No log has begun.
pub fn range(ground: Ground, links: [LinkProfile; 2]) -> Range {
    let shooting = Shooting {
        ground,
        weapon: Weapon::Rifle,
        too_high: 0.0,
        tells_the_victim: false,
        printed: Vec::new(),
        dead: None,
        latch: InputLatch::new(|input| &mut input.0, MoveFlags::FIRE),
        flying: Vec::new(),
    };
    let rules = Rules::new().state(Rule::<Runner>::skip_owner().interpolated());
    let mut rig = Rig::with_hooks(config(rules), Run, 1, shooting);
    rig.server.track_eyes(move |runner| ground.head(runner));
    for (name, link) in ["ann", "bob"].into_iter().zip(links) {
        let mut config = rig.client_config();
        config.name = name.into();
        rig.join_with(config, Run, link);
        rig.settle();
    }
    rig.server.alter(id(&rig, BOB), |bob| bob[1] = BOB_Z);
    rig.run(seconds(3.0));
    rig
}

pub fn id(rig: &Range, player: usize) -> ClientId {
    rig.players[player].client.id().unwrap()
}

/// Ann holds the trigger for one frame.
pub fn fire(rig: &mut Range) {
    rig.players[ANN].input.0 = MoveFlags::FIRE;
    rig.run(seconds(1.0 / 60.0));
    rig.players[ANN].input.0 = MoveFlags::empty();
}

pub fn begin_log(rig: &mut Range) -> Receiver<Entry> {
    let (sink, entries) = channel();
    rig.server.log_with(move |entry| _ = sink.send(entry));
    entries
}

pub fn end_log(rig: &mut Range, entries: Receiver<Entry>) -> ShotLog {
    rig.server.stop_logging().unwrap();
    let Ok(Entry::Header(header)) = entries.recv() else { panic!("the header comes first") };
    ShotLog::gather(header, entries, |_| true)
}
