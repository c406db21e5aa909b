//! Sets what each shooter drew beside what the server judged.

use std::collections::BTreeMap;

use hindsight_game::character::{Rig, Stance};
use hindsight_game::math::Vec3;
use hindsight_game::server::GameServer;
use hindsight_game::sim::{Hit, Pellet, Shot};
use hindsight_game::weapon::Weapon;
use hindsight_net::ViewFault;
use serde::Serialize;

use super::actor::Picture;
use super::{Actor, Spread};

type EndPoints = BTreeMap<&'static str, [Vec3; 2]>;

/// One accepted, aimed shot.
#[derive(Clone, Debug, Serialize)]
pub struct ShotLine {
    pub shooter: String,
    /// The aimed player's hitboxes in the shooter's frame, and on the server.
    pub drawn: EndPoints,
    pub judged: EndPoints,
    pub radius: BTreeMap<&'static str, f32>,
    pub origin: Vec3,
    pub direction: Vec3,
    pub drawn_eye: Vec3,
    pub hit_bone: Option<&'static str>,
    pub clamped: Option<ViewFault>,
    /// Whose bone it was, which need not be the aimed player.
    pub hit_player: Option<String>,
    /// How far away the level stops the ray.
    pub wall_m: Option<f32>,
    pub correction_fading: bool,
    pub error_cm: f64,
    pub tick: u32,
    pub weapon: &'static str,
    /// Each ray or sphere. The fields above are of the first that hit, or else of the first.
    pub pellets: Vec<PelletLine>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PelletLine {
    pub direction: Vec3,
    pub hit_bone: Option<&'static str>,
    pub hit_player: Option<String>,
    pub wall_m: Option<f32>,
}

struct Compared {
    shooter: usize,
    shot: Shot,
    drawn: Picture,
    judged: Stance,
    error_cm: f64,
    /// A rocket's hit is not known yet.
    is_in_flight: bool,
}

#[derive(Default)]
pub(super) struct ShotBook {
    compared: Vec<Compared>,
    /// Of the unclamped shots, and of the clamped.
    errors_cm: [Vec<f64>; 2],
    pub not_rewound: u64,
}

impl ShotBook {
    pub fn handle_tick(&mut self, actors: &[Actor], server: &GameServer, rig: &Rig) {
        let journal = server.journal();
        for shot in &journal.shots {
            let Some(shooter) = actors.iter().position(|actor| actor.player == Some(shot.shooter))
            else {
                continue;
            };
            let Some((drawn, target)) =
                actors[shooter].picture_of(shot.tick).zip(actors[shooter].target)
            else {
                continue;
            };
            let Some(judged) = server.rewound(shot, target).map(|candidate| candidate.stance)
            else {
                self.not_rewound += 1;
                continue;
            };
            let pairs = rig.pose(&drawn.target).into_iter().zip(rig.pose(&judged));
            let apart = pairs.map(|(drawn, judged)| {
                (drawn.a - judged.a).norm().max((drawn.b - judged.b).norm())
            });
            let error_cm = f64::from(apart.fold(0.0, f32::max)) * 100.0;
            self.errors_cm[usize::from(shot.view.clamped.is_some())].push(error_cm);
            let is_in_flight = Weapon::of(shot.weapon).projectile_speed().is_some();
            self.compared.push(Compared {
                shooter,
                shot: shot.clone(),
                drawn,
                judged,
                error_cm,
                is_in_flight,
            });
        }
        for end in &journal.landed {
            let is_its = |one: &&mut Compared| {
                (one.shot.shooter, one.shot.tick) == (end.rocket.owner, end.rocket.shot)
            };
            if let Some(one) = self.compared.iter_mut().rev().find(is_its) {
                one.shot.pellets.iter_mut().for_each(|rocket| rocket.hit = end.hit);
                one.is_in_flight = false;
            }
        }
    }

    pub fn errors_cm(&self) -> [Spread; 2] {
        self.errors_cm.clone().map(Spread::of)
    }

    /// With `all`, rockets that are still flying count as misses.
    pub fn take_lines(&mut self, actors: &[Actor], rig: &Rig, all: bool) -> Vec<ShotLine> {
        let names = || rig.bones().iter().map(|bone| bone.name);
        let end_points = |stance| {
            names()
                .zip(rig.pose(stance))
                .map(|(name, hitbox)| (name, [hitbox.a, hitbox.b]))
                .collect()
        };
        let name_of = |hit: Hit| {
            actors
                .iter()
                .find(|actor| actor.player == Some(hit.player))
                .map(|actor| actor.plan.name.clone())
        };
        let settled: Vec<_> =
            self.compared.extract_if(.., |one| all || !one.is_in_flight).collect();
        let lines =
            settled.iter().map(|Compared { shooter, shot, drawn, judged, error_cm, .. }| {
                let line = |pellet: &Pellet| PelletLine {
                    direction: pellet.ray.direction,
                    hit_bone: pellet.hit.map(|hit| rig.bones()[hit.bone].name),
                    hit_player: pellet.hit.and_then(name_of),
                    wall_m: pellet.wall,
                };
                let PelletLine { direction, hit_bone, hit_player, wall_m } =
                    line(&shot.main_pellet());
                ShotLine {
                    shooter: actors[*shooter].plan.name.clone(),
                    drawn: end_points(&drawn.target),
                    judged: end_points(judged),
                    radius: names().zip(rig.pose(judged).iter().map(|it| it.radius)).collect(),
                    origin: shot.ray.origin,
                    direction,
                    drawn_eye: drawn.eye,
                    hit_bone,
                    clamped: shot.view.clamped,
                    hit_player,
                    wall_m,
                    correction_fading: drawn.is_eye_fading,
                    error_cm: *error_cm,
                    tick: shot.tick.0,
                    weapon: Weapon::of(shot.weapon).name,
                    pellets: shot.pellets.iter().map(line).collect(),
                }
            });
        lines.collect()
    }
}
