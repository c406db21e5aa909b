//! Draws a rig in several poses, without perspective, looking along -Z.

use std::f32::consts::{FRAC_PI_2, PI};

use hindsight_game::character::{BodyPart, Rig, Stance};
use hindsight_game::math::{Capsule, Ray, Vec3};

use crate::canvas::{Canvas, Colour};

const COLUMNS: usize = 4;
const WIDTH: usize = 380;
const HEIGHT: usize = 380;
const PIXELS_PER_METRE: f32 = 170.0;
const FLOOR_ROW: f32 = 345.0;
/// Samples along each side of a pixel.
const SUPERSAMPLING: usize = 2;

const PAPER: Colour = Colour::new(244.0, 244.0, 240.0);
const INK: Colour = Colour::new(45.0, 48.0, 55.0);

pub(super) fn draw(rig: &Rig) -> Canvas {
    let poses = poses();
    let mut canvas = Canvas::new(COLUMNS * WIDTH, poses.len().div_ceil(COLUMNS) * HEIGHT);
    for (place, (caption, stance)) in poses.iter().enumerate() {
        let (left, top) = (place % COLUMNS * WIDTH, place / COLUMNS * HEIGHT);
        let tile = Tile::draw(rig, stance);
        for (x, y) in (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| (x, y))) {
            canvas.blend(left + x, top + y, tile.pixel(x, y), 1.0);
        }
        canvas.caption(left + 14, top + HEIGHT - 26, caption, INK);
    }
    canvas
}

fn poses() -> [(&'static str, Stance); 12] {
    let front = Stance { yaw: PI, ..Stance::default() };
    let side = Stance { yaw: -FRAC_PI_2, ..front };
    let moving =
        |speed: f32, gait, from: Stance| Stance { velocity: Vec3::x() * speed, gait, ..from };
    let crouched = Stance { crouch: 1.0, ..side };
    [
        ("standing, from the front", front),
        ("standing", side),
        ("sights", Stance { sights: 1.0, yaw: -2.4, ..side }),
        ("aiming up", Stance { sights: 1.0, pitch: 0.9, ..side }),
        ("crouched", crouched),
        ("crouched, moving", moving(3.0, 0.0, Stance { yaw: -2.2, ..crouched })),
        ("running, full stride", moving(6.0, 0.0, side)),
        ("running, mid stride", moving(6.0, 0.22, side)),
        ("sprinting", moving(9.0, 0.4, side)),
        ("strafing, from the front", moving(6.0, 0.08, front)),
        ("backing, aiming down", moving(-6.0, 0.1, Stance { pitch: -0.7, ..side })),
        ("jumping", moving(6.0, 0.0, Stance { airborne: 1.0, ..side })),
    ]
}

/// One pose, as samples.
struct Tile {
    colours: Vec<Colour>,
    /// The Z of what each sample shows, which grows towards the viewer.
    depths: Vec<f32>,
}

impl Tile {
    const ROW: usize = WIDTH * SUPERSAMPLING;
    const SAMPLES: usize = Tile::ROW * HEIGHT * SUPERSAMPLING;
    const PER_METRE: f32 = PIXELS_PER_METRE * SUPERSAMPLING as f32;

    fn draw(rig: &Rig, stance: &Stance) -> Tile {
        let mut tile = Tile::blank();
        let (grip, barrel) = rig.weapon_pose(stance);
        let gun = Capsule { a: grip - barrel * 0.15, b: grip + barrel * 0.45, radius: 0.02 };
        tile.capsule(&gun, INK * 1.6);
        let hitboxes = rig.pose(stance);
        let tinted =
            hitboxes.iter().zip(rig.bones()).map(|(hitbox, bone)| (hitbox, tint(bone.part)));
        let Some(skin) = rig.skin() else {
            tinted.for_each(|(hitbox, colour)| tile.capsule(hitbox, colour));
            return tile;
        };

        let mut positions = Vec::new();
        let mut normals = Vec::new();
        rig.deform(stance, &mut positions, &mut normals);
        for corners in skin.indices().as_chunks::<3>().0 {
            let corners = corners.map(|corner| corner as usize);
            // Nearly grey, so that the hitboxes' colours stand out.
            let own = Colour::from(skin.colours()[corners[0]].map(f32::from));
            let colour = own.lerp(&Colour::repeat(190.0), 0.75);
            tile.triangle(corners.map(|at| positions[at]), corners.map(|at| normals[at]), colour);
        }
        let mut overlay = Tile::blank();
        tinted.for_each(|(hitbox, colour)| overlay.capsule(hitbox, colour));
        tile.draw_overlay(&overlay);
        tile
    }

    fn blank() -> Tile {
        let ground = |sample: usize| if Tile::point(sample).y < 0.0 { PAPER * 0.92 } else { PAPER };
        Tile {
            colours: (0..Tile::SAMPLES).map(ground).collect(),
            depths: vec![f32::MIN; Tile::SAMPLES],
        }
    }

    fn point(sample: usize) -> Vec3 {
        let x = (sample % Tile::ROW) as f32 - Tile::ROW as f32 / 2.0;
        let y = FLOOR_ROW * SUPERSAMPLING as f32 - (sample / Tile::ROW) as f32;
        Vec3::new(x, y, 0.0) / Tile::PER_METRE
    }

    /// The samples in the box between two corners.
    fn within(low: Vec3, high: Vec3) -> impl Iterator<Item = usize> {
        let column = |x: f32| (x * Tile::PER_METRE + Tile::ROW as f32 / 2.0).ceil() as usize;
        let row = |y: f32| (FLOOR_ROW * SUPERSAMPLING as f32 - y * Tile::PER_METRE).ceil() as usize;
        let columns = column(low.x)..column(high.x).min(Tile::ROW);
        let rows = row(high.y)..row(low.y).min(HEIGHT * SUPERSAMPLING);
        rows.flat_map(move |row| columns.clone().map(move |column| row * Tile::ROW + column))
    }

    fn plot(&mut self, sample: usize, depth: f32, normal: Vec3, colour: Colour) {
        if depth > self.depths[sample] {
            let light = normal.normalize().dot(&Vec3::new(-0.36, 0.48, 0.8)).max(0.0);
            self.depths[sample] = depth;
            self.colours[sample] = colour * (0.45 + 0.6 * light);
        }
    }

    fn capsule(&mut self, capsule: &Capsule, colour: Colour) {
        let Capsule { a, b, radius } = *capsule;
        for sample in Tile::within(a.inf(&b).add_scalar(-radius), a.sup(&b).add_scalar(radius)) {
            let ray = Ray { origin: Tile::point(sample) + Vec3::z() * 10.0, direction: -Vec3::z() };
            let Some(hit) =
                capsule.shape().cast(&ray.trace(f32::INFINITY)).map(|distance| ray.at(distance))
            else {
                continue;
            };
            let share = (hit - a).dot(&(b - a)) / (b - a).norm_squared().max(1e-9);
            self.plot(sample, hit.z, hit - a.lerp(&b, share.clamp(0.0, 1.0)), colour);
        }
    }

    fn triangle(&mut self, [a, b, c]: [Vec3; 3], normals: [Vec3; 3], colour: Colour) {
        let area = |p: Vec3, q: Vec3, r: Vec3| (q - p).xy().perp(&(r - p).xy());
        for sample in Tile::within(a.inf(&b).inf(&c), a.sup(&b).sup(&c)) {
            let at = Tile::point(sample);
            let shares = Vec3::new(area(at, b, c), area(a, at, c), area(a, b, at)) / area(a, b, c);
            if shares.iter().all(|share| (0.0..=1.0).contains(share)) {
                let mix = |[a, b, c]: [Vec3; 3]| a * shares.x + b * shares.y + c * shares.z;
                self.plot(sample, mix([a, b, c]).z, mix(normals), colour);
            }
        }
    }

    /// Blends `overlay` on top: translucent inside, and nearly opaque along its outlines.
    fn draw_overlay(&mut self, overlay: &Tile) {
        let drawn = (0..Tile::SAMPLES).filter(|&sample| overlay.depths[sample] > f32::MIN);
        for sample in drawn {
            let around = [2, 2 * Tile::ROW].map(|step| [sample.wrapping_sub(step), sample + step]);
            let mut around = around.iter().flatten().filter_map(|&at| overlay.depths.get(at));
            let outline = around.any(|depth| overlay.depths[sample] - depth > 0.04);
            let opacity = if outline { 0.95 } else { 0.3 };
            self.colours[sample] = self.colours[sample].lerp(&overlay.colours[sample], opacity);
        }
    }

    fn pixel(&self, x: usize, y: usize) -> Colour {
        let row = |down: usize| {
            &self.colours[(y * SUPERSAMPLING + down) * Tile::ROW + x * SUPERSAMPLING..]
        };
        let samples = (0..SUPERSAMPLING).flat_map(|down| &row(down)[..SUPERSAMPLING]);
        samples.sum::<Colour>() / (SUPERSAMPLING * SUPERSAMPLING) as f32
    }
}

fn tint(part: BodyPart) -> Colour {
    match part {
        BodyPart::Head => Colour::new(230.0, 65.0, 55.0),
        BodyPart::Torso => Colour::new(240.0, 175.0, 50.0),
        BodyPart::Arm => Colour::new(60.0, 185.0, 130.0),
        BodyPart::Leg => Colour::new(70.0, 135.0, 235.0),
    }
}
