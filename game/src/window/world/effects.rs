//! What cues leave in the air: flashes, tracers, sparks, smoke and fire.

use std::collections::{BTreeMap, VecDeque};

use glam::Vec3;
use hindsight_net::Tick;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::bodies;
use super::glows::{Glows, haze, light};
use crate::character::Rig;
use crate::frame::{Cue, Frame};
use crate::player::PlayerId;
use crate::weapon::WeaponKind;
use crate::window::colour::Colour;
use crate::window::palette::DANGER;
use crate::window::scene_view::{SceneView, point};
use crate::window::weapon_art::Art;

pub const FLAME: Colour = Colour::from_hex(0xff8c26);
pub const SPARK: Colour = Colour::from_hex(0xffe9a8);
const SMOKE: Colour = Colour::from_hex(0x45464c);
const DUST: Colour = Colour::from_hex(0xd9d4ca);
/// Beyond this the oldest go early.
const MAX_PARTICLES: usize = 3000;
const TRACER_METRES_PER_SECOND: f32 = 260.0;
const TRAIL_STEP_METRES: f32 = 0.18;

/// Whether the shot came from the weapon in the camera's hands, as a killer's does in a replay.
pub fn is_own(frame: &Frame, shooter: PlayerId, own_shot: Option<Tick>) -> bool {
    let drawn = frame.characters.iter().any(|other| other.player == shooter);
    own_shot.is_some() || (!drawn && shooter == frame.hud.player)
}

#[derive(Clone, Copy)]
enum Kind {
    /// A ball of light that grows from one radius to another.
    Flash([f32; 2]),
    /// The same, of smoke.
    Puff([f32; 2]),
    Spark,
    Tracer {
        to: Vec3,
    },
}

struct Particle {
    kind: Kind,
    colour: Colour,
    at: Vec3,
    velocity: Vec3,
    age: f32,
    lifetime: f32,
    own_shot: Option<Tick>,
}

pub struct Effects {
    particles: VecDeque<Particle>,
    /// The end of each rocket's trail.
    trails: BTreeMap<(PlayerId, u32), Vec3>,
    random: Pcg32,
    /// The shot that new particles belong to.
    own_shot: Option<Tick>,
}

impl Effects {
    pub fn new() -> Effects {
        let (particles, trails) = Default::default();
        Effects { particles, trails, random: Pcg32::seed_from_u64(0), own_shot: None }
    }

    /// Ages the old before it adds the new, so that each effect shows in at least one frame.
    pub fn update(
        &mut self,
        frame: &Frame,
        rig: &Rig,
        lens: &SceneView,
        muzzle: Option<Vec3>,
        dt_seconds: f32,
    ) {
        self.particles.retain_mut(|particle| {
            particle.age += dt_seconds;
            particle.at += particle.velocity * dt_seconds;
            match particle.kind {
                Kind::Spark => particle.velocity.y -= 12.0 * dt_seconds,
                _ => particle.velocity *= (-3.0 * dt_seconds).exp(),
            }
            particle.age < particle.lifetime
        });
        for cue in &frame.cues {
            self.own_shot = match *cue {
                Cue::Tracer { own_shot, .. } | Cue::Impact { own_shot, .. } => own_shot,
                _ => None,
            };
            self.start(cue, frame, rig, lens, muzzle);
        }
        self.own_shot = None;
        self.lay_trails(frame, lens);
    }

    fn start(
        &mut self,
        cue: &Cue,
        frame: &Frame,
        rig: &Rig,
        lens: &SceneView,
        own_muzzle: Option<Vec3>,
    ) {
        let muzzle_of = |shooter| {
            let other = frame.characters.iter().find(|other| other.player == shooter)?;
            Some(bodies::grip(rig, &other.stance).transform_point3(Art::of(other.weapon).muzzle))
        };
        match *cue {
            // A blow makes no flash. The holder sees it in the viewmodel, and others as a trail of air.
            Cue::Muzzle { weapon: WeaponKind::Melee, .. } => {}
            Cue::Tracer { weapon: WeaponKind::Melee, shooter, from, to, own_shot } => {
                for share in
                    [0.3, 0.5, 0.7, 0.9].into_iter().filter(|_| !is_own(frame, shooter, own_shot))
                {
                    self.emit(
                        Kind::Puff([0.08, 0.25]),
                        DUST,
                        point(from).lerp(point(to), share),
                        0.2,
                        0.2,
                    );
                }
            }
            Cue::Muzzle { shooter, .. } => {
                if let Some(at) = muzzle_of(shooter) {
                    self.emit(Kind::Flash([0.34, 0.2]), FLAME, at, 0.0, 0.06);
                    self.emit(Kind::Flash([0.16, 0.1]), SPARK, at, 0.0, 0.06);
                }
            }
            Cue::Tracer { shooter, from, to, own_shot, .. } => {
                // The shot leaves the eye, but it is the barrel that people watch.
                let muzzle =
                    if is_own(frame, shooter, own_shot) { own_muzzle } else { muzzle_of(shooter) };
                let (from, to) = (muzzle.unwrap_or(point(from)), point(to));
                let flight = (from.distance(to) / TRACER_METRES_PER_SECOND).min(0.6);
                self.emit(Kind::Tracer { to }, SPARK, from, 0.0, flight + 0.06);
            }
            Cue::Impact { at, on_character, .. } => {
                // Drawn a little nearer, or the surface would cut it in half.
                let at = point(at) + (lens.eye - point(at)).clamp_length_max(0.25);
                if at.distance(lens.eye) < 0.6 && on_character {
                    return;
                }
                let (puff, spark) = if on_character { (DANGER, DANGER) } else { (DUST, SPARK) };
                self.emit(Kind::Puff([0.1, 0.38]), puff, at, 0.4, 0.45);
                self.emit(Kind::Flash([0.16, 0.05]), SPARK, at, 0.0, 0.08);
                (0..6).for_each(|_| self.emit(Kind::Spark, spark, at, 4.0, 0.3));
            }
            Cue::Explosion { at } => {
                let at = point(at) + (lens.eye - point(at)).clamp_length_max(0.8);
                (0..7).for_each(|_| {
                    self.emit(Kind::Puff([0.7, 2.0]), SMOKE, at + Vec3::Y * 0.5, 5.0, 1.5)
                });
                (0..7).for_each(|_| self.emit(Kind::Flash([1.0, 2.0]), FLAME, at, 7.0, 0.55));
                (0..30).for_each(|_| self.emit(Kind::Spark, SPARK, at, 15.0, 0.8));
                self.emit(Kind::Flash([2.0, 3.5]), SPARK, at, 0.0, 0.22);
            }
            Cue::Cancel { own_shot } => self.particles.retain(|p| p.own_shot != Some(own_shot)),
            Cue::HitMarker { .. } | Cue::Hurt { .. } => {}
        }
    }

    /// By distance, so that a trail is as thick at any frame rate.
    fn lay_trails(&mut self, frame: &Frame, lens: &SceneView) {
        let before = std::mem::take(&mut self.trails);
        for rocket in &frame.projectiles {
            let (name, at) = ((rocket.owner, rocket.shot.0), point(rocket.position));
            let mut end =
                before.get(&name).copied().filter(|end| end.distance(at) < 20.0).unwrap_or(at);
            while end.distance(at) > TRAIL_STEP_METRES * 2.0 {
                end += (at - end).normalize() * TRAIL_STEP_METRES;
                if end.distance(lens.eye) > 2.5 {
                    self.emit(Kind::Puff([0.2, 0.5]), DUST, end, 0.4, 0.8);
                }
            }
            self.trails.insert(name, end);
        }
    }

    /// It leaves in a random direction, rather upwards, at up to about `speed`.
    fn emit(&mut self, kind: Kind, colour: Colour, at: Vec3, speed: f32, lifetime: f32) {
        let scatter = Vec3::from([(); 3].map(|()| self.random.random_range(-0.8..0.8)));
        let velocity = (scatter + Vec3::Y * 0.35) * speed;
        if self.particles.len() == MAX_PARTICLES {
            self.particles.pop_front();
        }
        // Two glows at one depth would flicker.
        let (at, own_shot) = (at + scatter * 0.02, self.own_shot);
        self.particles.push_back(Particle {
            kind,
            colour,
            at,
            velocity,
            age: 0.0,
            lifetime,
            own_shot,
        });
    }

    pub fn draw(&self, glows: &mut Glows, lens: &SceneView) {
        for &Particle { kind, colour, at, velocity, age, lifetime, .. } in &self.particles {
            let left = 1.0 - age / lifetime;
            let grown = |[from, to]: [f32; 2]| to + (from - to) * left * left;
            match kind {
                Kind::Flash(radii) => glows.ball(lens, at, grown(radii), light(colour, left)),
                Kind::Puff(radii) => glows.ball(lens, at, grown(radii), haze(colour, left * 0.7)),
                Kind::Spark => {
                    glows.streak(lens, at - velocity * 0.035, at, 0.008, light(colour, left))
                }
                Kind::Tracer { to } => {
                    let flown = age * TRACER_METRES_PER_SECOND;
                    let [tail, head] = [flown - 14.0, flown + 10.0]
                        .map(|metres| at + (to - at).clamp_length_max(metres.max(0.0)));
                    glows.streak(lens, tail, head, 0.012, light(colour, left.sqrt()));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math;

    fn shot(own_shot: Option<Tick>) -> [Cue; 2] {
        let (from, to) = (math::Vec3::zeros(), math::Vec3::new(0.0, 0.0, -30.0));
        let impact = Cue::Impact { at: to, on_character: false, own_shot };
        [
            Cue::Tracer { shooter: PlayerId(1), weapon: WeaponKind::Rifle, from, to, own_shot },
            impact,
        ]
    }

    fn show(effects: &mut Effects, cues: Vec<Cue>) -> usize {
        let frame = Frame { cues, ..Frame::default() };
        effects.update(
            &frame,
            &Rig::humanoid(),
            &SceneView::new(&frame.camera, 90.0, 1.0),
            None,
            0.01,
        );
        effects.particles.len()
    }

    #[test]
    fn a_cancelled_shot_goes_and_the_others_stay() {
        let mut effects = Effects::new();
        let others = show(&mut effects, [shot(None), shot(Some(Tick(6)))].concat());
        assert!(show(&mut effects, shot(Some(Tick(7))).into()) > others);
        assert_eq!(show(&mut effects, vec![Cue::Cancel { own_shot: Tick(7) }]), others);
    }

    #[test]
    fn a_flood_of_cues_is_bounded() {
        let flood = vec![Cue::Explosion { at: math::Vec3::x() }; 500];
        assert_eq!(show(&mut Effects::new(), flood), MAX_PARTICLES);
    }
}
