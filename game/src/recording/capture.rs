//! Takes a [`Picture`] of the sim. Nothing else on the way to `watch` reads its world or journal.

use std::sync::Arc;

use hindsight_engine::{Resources, World};
use hindsight_net::Tick;

use super::format::STEPS_PER_TICK;
use super::format::pictures::{self as stored, Picture};
use crate::character::BodyPart;
use crate::math::Vec3;
use crate::player::{Body, Physics, PlayerState};
use crate::prop::Prop;
use crate::replicated::{Health, Inventory, Match, MatchPhase, Rocket, Score};
use crate::sim::combat::Flight;
use crate::sim::{self, Doors, Item, Journal, Life, Player, Setup};
use crate::weapon::Weapon;

#[derive(Default)]
pub(super) struct Capture {
    /// Those of the last picture, for the next to share.
    items: Arc<[stored::Item]>,
}

impl Capture {
    /// Call it after the sim has run `tick`.
    pub fn picture(&mut self, world: &World, resources: &Resources, tick: Tick) -> Picture {
        let physics = &resources.get::<Setup>().physics;
        let items: Vec<_> = world.query::<&Item>().iter().filter_map(item).collect();
        if *self.items != items {
            self.items = items.into();
        }
        let mut rockets: Vec<_> =
            world.query::<&Flight>().iter().map(|flight| rocket(&flight.rocket)).collect();
        rockets.sort_unstable_by_key(|rocket| (rocket.owner, rocket.shot));
        let movers = (0..).zip(physics.level.movers()).map(|(index, mover)| stored::Mover {
            index,
            offset_mm: millimetres(mover.offset(tick.into(), physics.rate)),
        });
        let doors = (0..).zip(resources.get::<Doors>().now().0).filter(|(_, opening)| *opening > 0);
        let mut props: Vec<_> = sim::props(world, resources).iter().map(prop).collect();
        props.sort_unstable_by_key(|prop| (prop.kind, prop.number, prop.owner));
        let mut picture = Picture {
            tick: tick.0,
            state: match_state(&resources.get()),
            players: players(world, physics),
            movers: movers.collect(),
            doors: doors.map(|(index, opening)| stored::Door { index, opening }).collect(),
            props,
            items: self.items.clone(),
            rockets,
            ..Picture::default()
        };
        add_effects(&mut picture, &resources.get());
        picture
    }
}

fn millimetres(point: Vec3) -> [i32; 3] {
    point.map(|metres| (metres * 1000.0).round() as i32).into()
}

fn match_state(state: &Match) -> stored::Match {
    stored::Match {
        phase: match state.phase {
            MatchPhase::WarmUp => 0,
            MatchPhase::Countdown => 1,
            MatchPhase::Play => 2,
            MatchPhase::Results => 3,
        },
        ends_at: state.ends_at.map(|tick| tick.0),
        round: state.round,
        score_limit: state.score_limit,
    }
}

fn players(world: &World, physics: &Physics) -> Vec<stored::Player> {
    let blend = |share: f32| (share * stored::Player::BLEND_STEPS).round() as u16;
    let speed = |speed: f32| (speed * stored::Player::SPEED_STEPS).round() as i16;
    let mut query = world.query::<(&Player, &PlayerState, &Life, &Inventory, &Score)>();
    let players = query.iter().map(|(player, state, life, inventory, score)| {
        // The body is what other players drew and shot at. Only the aim is kept finer than that.
        let Body { stance, ride, .. } = Body::of(state, player.time, physics);
        let spread = if physics.has_spread { state.spread() } else { 0.0 };
        let arms = &state.arms;
        stored::Player {
            id: player.id.0,
            time: player.time.0,
            placements: state.placements,
            root_mm: millimetres(stance.root),
            ride: ride.map(|(mover, _)| mover),
            ride_share: ride.map_or(0, |(_, share)| blend(share)),
            velocity: stance.velocity.map(speed).into(),
            aim: [state.aim.yaw as i16, state.aim.pitch],
            gait: (stance.gait * stored::Player::GAIT_STEPS).round() as u16,
            crouch: blend(stance.crouch),
            sights: blend(stance.sights),
            airborne: blend(stance.airborne),
            eye_height_mm: (state.motion.eye_height(&physics.tuning) * 1000.0).round() as i16,
            alive: state.alive,
            health: life.health.0,
            max_health: Health::FULL.0,
            respawn_at: life.dead.map(|dead| dead.respawn_at.0),
            killer: life.dead.and_then(|dead| dead.killer).map(|killer| killer.0),
            weapon: arms.weapon().index(),
            carried: arms.carried().0,
            magazine: arms.rounds().magazine,
            reserve: (!arms.endless_reserve).then_some(arms.rounds().reserve),
            reload: arms.reload_progress(physics.rate).map(blend),
            spread_microradians: (spread * 1e6).round() as u32,
            health_packs: inventory.health_packs,
            grenade_wait: blend(state.extras.grenade_wait(physics.rate)),
            kills: score.kills,
            deaths: score.deaths,
        }
    });
    let mut players: Vec<_> = players.collect();
    players.sort_unstable_by_key(|player| player.id);
    players
}

/// `None` unless it lies in the world.
fn item(item: &Item) -> Option<stored::Item> {
    Some(stored::Item { kind: item.kind.code(), position_mm: millimetres(item.position()?) })
}

fn prop(prop: &Prop) -> stored::Prop {
    stored::Prop {
        kind: prop.kind as u8,
        number: prop.number,
        owner: prop.owner.map(|owner| owner.0),
        position_mm: millimetres(prop.position),
        yaw: prop.yaw,
        placements: prop.placements,
    }
}

fn rocket(rocket: &Rocket) -> stored::Rocket {
    let velocity =
        rocket.path.direction * Weapon::of(rocket.weapon).projectile_speed().unwrap_or(0.0);
    stored::Rocket {
        owner: rocket.owner.0,
        shot: rocket.shot.0,
        weapon: rocket.weapon.index(),
        launch_tick: rocket.launched.tick().0,
        launch_steps: (f64::from(rocket.launched.fraction()) * STEPS_PER_TICK) as u16,
        origin_mm: millimetres(rocket.path.origin),
        velocity_micrometres_per_s: velocity.map(|speed| (speed * 1e6).round() as i32).into(),
    }
}

fn add_effects(picture: &mut Picture, journal: &Journal) {
    for shot in &journal.shots {
        let shooter = shot.shooter.0;
        let weapon = shot.weapon.index();
        picture.muzzles.push(stored::Muzzle { shooter, weapon });
        if Weapon::of(shot.weapon).projectile_speed().is_some() {
            continue;
        }
        for pellet in &shot.pellets {
            let length = pellet.length().unwrap_or(Weapon::of(shot.weapon).range);
            let from_mm = millimetres(pellet.ray.origin);
            let to_mm = millimetres(pellet.ray.at(length));
            picture.tracers.push(stored::Tracer { shooter, weapon, from_mm, to_mm });
            if pellet.length().is_some() {
                let on_character = pellet.hit.is_some();
                picture.impacts.push(stored::Impact { at_mm: to_mm, on_character });
            }
        }
    }
    let grenades = journal.grenades_exploded.iter().map(|&(_, at)| at);
    for at in journal.landed.iter().map(|end| end.at).chain(grenades) {
        picture.explosions.push(stored::Explosion { at_mm: millimetres(at) });
    }
    for damage in &journal.damage {
        picture.damage.push(stored::Damage {
            attacker: damage.attacker.map(|attacker| attacker.0),
            victim: damage.victim.0,
            weapon: damage.weapon.index(),
            from_mm: millimetres(damage.from),
            dealt: damage.dealt,
            head: damage.part == Some(BodyPart::Head),
            killed: damage.killed,
        });
    }
}
