//! Draws a level from above and from the side, with a legend.
//!
//! The walkable ground and the markers are drawn over the geometry, so that no roof hides them.

use hindsight_game::input::Aim;
use hindsight_game::item::ItemKind;
use hindsight_game::level::{Level, Surface};
use hindsight_game::math::Vec3;
use nalgebra::Matrix3;

use super::view::{Pixel, View};
use crate::canvas::{Canvas, Colour};

const WIDTH: f32 = 1200.0;
const MARGIN: f32 = 30.0;
const MAX_PLAN_HEIGHT: f32 = 1000.0;
const MAX_SIDE_HEIGHT: f32 = 500.0;
const LEGEND_HEIGHT: f32 = 50.0;
const CHARACTER_HEIGHT_M: f32 = 1.8;

const PAPER: Colour = Colour::new(244.0, 244.0, 240.0);
const INK: Colour = Colour::new(45.0, 48.0, 55.0);
const GEOMETRY: Colour = Colour::new(205.0, 205.0, 210.0);
const PLAY_AREA: Colour = Colour::new(110.0, 205.0, 130.0);
const OTHER_WALKABLE: Colour = Colour::new(235.0, 215.0, 165.0);
const SPAWN: Colour = Colour::new(25.0, 70.0, 220.0);
const VEHICLE: Colour = Colour::new(0.0, 130.0, 140.0);
const MOVING: Colour = Colour::new(225.0, 90.0, 190.0);
const HEALTH: Colour = Colour::new(225.0, 45.0, 40.0);
const AMMO: Colour = Colour::new(245.0, 150.0, 0.0);
const WEAPON: Colour = Colour::new(130.0, 40.0, 190.0);

/// The least and the greatest corner of all that is drawn.
pub(super) fn bounds(level: &Level) -> [Vec3; 2] {
    let nowhere = [Vec3::repeat(f32::MAX), Vec3::repeat(f32::MIN)];
    let corners = triangles(level.surfaces()).chain(moving_triangles(level)).flatten();
    corners.fold(nowhere, |[low, high], corner| [low.inf(&corner), high.sup(&corner)])
}

pub(super) fn draw(level: &Level) -> Canvas {
    let [low, high] = bounds(level);
    // Leave room for a character on the highest floor.
    let high = high + Vec3::y() * CHARACTER_HEIGHT_M;
    let size = high - low;
    let room = Vec3::new(WIDTH - 2.0 * MARGIN, MAX_SIDE_HEIGHT, MAX_PLAN_HEIGHT);
    let pixels_per_m = room.component_div(&size).min();
    let drawn = size * pixels_per_m;
    let left = (WIDTH - drawn.x) / 2.0;
    let plan_top = 1.5 * MARGIN;
    let side_top = plan_top + drawn.z + 2.0 * MARGIN;
    let legend_top = side_top + drawn.y + MARGIN;
    let mut canvas = Canvas::filled(WIDTH as usize, (legend_top + LEGEND_HEIGHT) as usize, PAPER);

    let views = [
        ("from above: +X is right, -Z is up", plan_top, Vec3::z(), Vec3::y()),
        ("from +Z: a spawn point is as tall as a character", side_top, -Vec3::y(), Vec3::z()),
    ];
    for (caption, top, down, towards_viewer) in views {
        canvas.caption(MARGIN as usize, (top - MARGIN) as usize, caption, INK);
        let projection = Matrix3::from_columns(&[Vec3::x(), down, towards_viewer]).transpose();
        let top_left = Vec3::new(low.x, high.y, low.z);
        let at = Pixel::new(left, top);
        let mut view = View::new(&mut canvas, projection * pixels_per_m, top_left, at);
        draw_ground(&mut view, level, towards_viewer);
        draw_markers(&mut view, level);
    }
    draw_legend(&mut canvas, legend_top, pixels_per_m);
    canvas
}

fn triangles(surfaces: &[Surface]) -> impl Iterator<Item = [Vec3; 3]> {
    surfaces.iter().flat_map(|surface| surface.triangles.iter().copied())
}

fn moving_triangles(level: &Level) -> impl Iterator<Item = [Vec3; 3]> {
    let movers = level.movers().iter().flat_map(|mover| triangles(&mover.surfaces));
    movers.chain(level.doors().iter().flat_map(|door| triangles(&door.surfaces)))
}

fn draw_ground(view: &mut View, level: &Level, towards_viewer: Vec3) {
    let light = (towards_viewer + Vec3::new(-0.5, 0.3, -0.3)).normalize();
    for [a, b, c] in triangles(level.surfaces()) {
        let lit = (b - a).cross(&(c - a)).normalize().dot(&light).abs();
        view.triangle([a, b, c], GEOMETRY * (0.7 + 0.3 * lit));
    }
    for (in_play_area, colour) in [(false, OTHER_WALKABLE), (true, PLAY_AREA)] {
        let squares = || level.paths().walkable().filter(|it| it.in_play_area == in_play_area);
        let lowest = squares().map(|square| square.centre.y).fold(f32::MAX, f32::min);
        let highest = squares().map(|square| square.centre.y).fold(f32::MIN, f32::max);
        view.start_layer();
        for square in squares() {
            // Lower ground is darker, which tells one storey from another.
            let depth = (highest - square.centre.y) / (highest - lowest).max(4.0);
            let darkening = if in_play_area { 0.28 } else { 0.15 };
            view.square(square.centre, square.side_m, colour * (1.0 - darkening * depth));
        }
    }
    // From above a wall has no area, so it is drawn as a line.
    if towards_viewer == Vec3::y() {
        for [a, b, c] in triangles(level.surfaces()) {
            let is_upright = (b - a).cross(&(c - a)).normalize().y.abs() < 0.05;
            if is_upright && a.y.max(b.y).max(c.y) - a.y.min(b.y).min(c.y) > 0.5 {
                outline(view, [a, b, c], INK, 0.15);
            }
        }
    }
    moving_triangles(level).for_each(|corners| outline(view, corners, MOVING, 1.0));
}

fn outline(view: &mut View, corners: [Vec3; 3], colour: Colour, opacity: f32) {
    let [a, b, c] = corners.map(|corner| view.pixel(corner));
    for ends in [[a, b], [b, c], [c, a]] {
        view.canvas().line(ends, colour, opacity);
    }
}

fn draw_markers(view: &mut View, level: &Level) {
    for (spots, colour) in [(level.spawns(), SPAWN), (level.vehicle_spots(), VEHICLE)] {
        for spot in spots {
            let feet = view.pixel(spot.feet);
            let head = view.pixel(spot.feet + Vec3::y() * CHARACTER_HEIGHT_M);
            let forward = Aim::from_radians(spot.yaw, 0.0).forward().xz();
            // From above, the line shows the facing instead.
            let end = if head == feet { feet + forward * 11.0 } else { head };
            view.canvas().line([feet, end], colour, 1.0);
            view.canvas().disc(feet, 3.5, colour);
        }
    }
    for &(kind, at) in level.item_spots() {
        let colour = match kind {
            ItemKind::HealthPack => HEALTH,
            ItemKind::Ammo => AMMO,
            _ => WEAPON,
        };
        let at = view.pixel(at);
        view.canvas().disc(at, 7.0, PAPER);
        view.canvas().disc(at, 5.5, colour);
    }
}

fn draw_legend(canvas: &mut Canvas, top: f32, pixels_per_m: f32) {
    let mut left = MARGIN;
    for (name, colour) in [
        ("play area", PLAY_AREA),
        ("other walkable", OTHER_WALKABLE),
        ("spawn", SPAWN),
        ("health", HEALTH),
        ("ammo", AMMO),
        ("weapon", WEAPON),
        ("vehicle", VEHICLE),
        ("door or mover", MOVING),
    ] {
        canvas.disc(Pixel::new(left + 6.0, top + 8.0), 6.0, colour);
        canvas.caption(left as usize + 17, top as usize, name, INK);
        left += 40.0 + 7.0 * name.len() as f32;
    }
    // A ruler of the greatest power of ten that fits in the corner.
    let power = (200.0 / pixels_per_m).log10().floor() as i32;
    let length_m = 10f32.powi(power);
    let right = Pixel::new(WIDTH - MARGIN, top + 22.0);
    let left = right - Pixel::x() * length_m * pixels_per_m;
    canvas.line([left, right], INK, 1.0);
    for end in [left, right] {
        canvas.line([end, end - Pixel::y() * 5.0], INK, 1.0);
    }
    let decimals = (-power).max(0) as usize;
    canvas.caption(left.x as usize, top as usize - 2, &format!("{length_m:.decimals$} m"), INK);
}
