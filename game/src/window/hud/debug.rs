//! How the server judged recent shots, and the props and doors that moves meet, drawn through walls.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2};

use super::canvas::{Canvas, pen};
use super::rect::Rect;
use super::status::MARGIN;
use crate::frame::{DebugShot, Frame};
use crate::level::Level;
use crate::math::{self, Capsule};
use crate::movement::Vehicle;
use crate::predicted::Grenade;
use crate::prop::{Prop, PropKind};
use crate::window::colour::Colour;
use crate::window::palette::MUTED;
use crate::window::scene_view::{NEAR, SceneView, point};

const PRESENT: Colour = Colour::from_hex(0x1f6bff);
const REWOUND: Colour = Colour::from_hex(0xff2222);
const TRACE: Colour = Colour::from_hex(0xffffff);
const HIT: Colour = Colour::from_hex(0xffee00);
const PREDICTED: Colour = Colour::from_hex(0x22ee66);
const INTERPOLATED: Colour = Colour::from_hex(0xff9922);
/// Further than this, props and doors are not outlined.
const RANGE_METRES: f32 = 25.0;
/// Only this many recent shots show their hitboxes, to keep the picture readable. Older ones show
/// only their traces and hits.
const SHOTS_WITH_BODIES: usize = 3;

pub fn draw(canvas: &mut Canvas, frame: &Frame, level: &Level, view: &SceneView) {
    let is_near = |at: math::Vec3| point(at).distance(view.eye) < RANGE_METRES;
    for (door, opening) in level.doors().iter().zip(frame.doors.0) {
        let corners = door.bounds().map(|corner| corner + door.offset(opening));
        if is_near(corners[0]) {
            edges(canvas, view, corners.map(point), INTERPOLATED);
        }
    }
    for prop in frame.props.iter().filter(|prop| is_near(prop.position)) {
        let is_predicted = prop.owner == Some(frame.hud.player);
        prop_outline(canvas, view, prop, if is_predicted { PREDICTED } else { INTERPOLATED });
    }
    frame.props_on_server.iter().for_each(|prop| prop_outline(canvas, view, prop, PRESENT));
    draw_shots(canvas, &frame.debug, view);
    draw_legend(canvas);
}

/// A vehicle is the cylinder that players collide with.
fn prop_outline(canvas: &mut Canvas, view: &SceneView, prop: &Prop, colour: Colour) {
    const SIDES: u8 = 16;
    let at = prop.position;
    if prop.kind == PropKind::Grenade {
        return outline(
            canvas,
            view,
            &Capsule { a: at, b: at, radius: Grenade::RADIUS },
            1.5,
            colour,
        );
    }
    let rim = |side: u8, height: f32| {
        let turn = Vec2::from_angle(TAU * f32::from(side) / f32::from(SIDES)) * Vehicle::RADIUS;
        point(at) + Vec3::new(turn.x, height, turn.y)
    };
    for side in 0..SIDES {
        for height in [0.0, Vehicle::HEIGHT] {
            segment(canvas, view, [rim(side, height), rim(side + 1, height)], 1.5, colour);
        }
        if side % 4 == 0 {
            segment(canvas, view, [rim(side, 0.0), rim(side, Vehicle::HEIGHT)], 1.5, colour);
        }
    }
}

fn edges(canvas: &mut Canvas, view: &SceneView, [low, high]: [Vec3; 2], colour: Colour) {
    let corner =
        |bits: usize| Vec3::from([0, 1, 2].map(|axis| [low, high][bits >> axis & 1][axis]));
    for (bits, axis) in (0..8).flat_map(|bits| [1, 2, 4].map(|axis| (bits, axis))) {
        if bits & axis == 0 {
            segment(canvas, view, [corner(bits), corner(bits | axis)], 1.5, colour);
        }
    }
}

fn draw_shots(canvas: &mut Canvas, shots: &[DebugShot], view: &SceneView) {
    let with_bodies = shots.iter().rev().filter(|shot| !shot.rewound.is_empty());
    for (age, shot) in with_bodies.take(SHOTS_WITH_BODIES).enumerate() {
        let alpha = if age == 0 { 1.0 } else { 0.3 };
        for (bodies, colour) in [(&shot.present, PRESENT), (&shot.rewound, REWOUND)] {
            for capsule in bodies.iter().flatten() {
                outline(canvas, view, capsule, 1.5, colour.with_alpha(alpha));
            }
        }
    }
    for shot in shots {
        segment(canvas, view, shot.trace.map(point), 1.5, TRACE);
        if let Some((capsule, at)) = &shot.hit {
            outline(canvas, view, capsule, 2.2, HIT);
            if let Some(at) = view.project(point(*at), canvas.size()) {
                canvas.arc(at, 2.0, 0.0..TAU, 4.0, HIT);
            }
        }
    }
}

fn segment(canvas: &mut Canvas, view: &SceneView, ends: [Vec3; 2], width: f32, colour: Colour) {
    let plane = NEAR * 4.0;
    let [a, b] = ends;
    let crossing = a.lerp(b, (plane - view.depth(a)) / (view.depth(b) - view.depth(a)));
    let ends = match ends.map(|end| view.depth(end) >= plane) {
        [true, true] => [a, b],
        [true, false] => [a, crossing],
        [false, true] => [crossing, b],
        [false, false] => return,
    };
    if let [Some(from), Some(to)] = ends.map(|end| view.project(end, canvas.size())) {
        canvas.line(from, to, width, colour);
    }
}

/// The capsule's silhouette.
fn outline(canvas: &mut Canvas, view: &SceneView, capsule: &Capsule, width: f32, colour: Colour) {
    const STEPS: u8 = 6;
    let (a, b) = (point(capsule.a), point(capsule.b));
    if !view.sees(point(capsule.middle()), a.distance(b) / 2.0 + capsule.radius) {
        return;
    }
    let towards = (point(capsule.middle()) - view.eye).try_normalize().unwrap_or(view.forward);
    let side = (b - a).cross(towards).try_normalize().unwrap_or(view.right);
    let along = towards.cross(side);
    let mut last = a + side * capsule.radius;
    for (end, start) in [(b, 0.0), (a, PI)] {
        for step in 0..=STEPS {
            let turn = Vec2::from_angle(start + PI * f32::from(step) / f32::from(STEPS));
            let next = end + (side * turn.x + along * turn.y) * capsule.radius;
            segment(canvas, view, [last, next], width, colour);
            last = next;
        }
    }
}

fn draw_legend(canvas: &mut Canvas) {
    let area = Rect::new(canvas.size().x - MARGIN - 170.0, 210.0, 170.0, 160.0);
    canvas.panel(area);
    let mut at = area.point() + vec2(12.0, 17.0);
    canvas.text("AS THE SERVER JUDGED", at, pen(11.0).colour(MUTED));
    for (colour, meaning) in [
        (PRESENT, "Present on server"),
        (REWOUND, "Rewound hitboxes"),
        (TRACE, "Trace"),
        (HIT, "Confirmed hit"),
        (PREDICTED, "Predicted"),
        (INTERPOLATED, "Interpolated"),
    ] {
        at.y += 21.0;
        canvas.line(at, at + vec2(16.0, 0.0), 4.0, colour);
        canvas.text(meaning, at + vec2(25.0, 0.0), pen(12.0));
    }
}
