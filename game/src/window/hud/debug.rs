//! How the server judged recent shots, drawn through walls.

use std::f32::consts::{PI, TAU};

use macroquad::color::Color;
use macroquad::math::{Rect, Vec2, Vec3, vec2};

use super::canvas::{Canvas, pen};
use super::status::MARGIN;
use crate::frame::DebugShot;
use crate::math::Capsule;
use crate::window::palette::MUTED;
use crate::window::scene_view::{NEAR, SceneView, point};

const PRESENT: Color = Color::from_hex(0x1f6bff);
const REWOUND: Color = Color::from_hex(0xff2222);
const TRACE: Color = Color::from_hex(0xffffff);
const HIT: Color = Color::from_hex(0xffee00);
/// Only this many recent shots show their hitboxes, to keep the picture readable. Older ones show
/// only their traces and hits.
const SHOTS_WITH_BODIES: usize = 3;

pub fn draw(canvas: &mut Canvas, shots: &[DebugShot], view: &SceneView) {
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
    draw_legend(canvas);
}

fn segment(canvas: &mut Canvas, view: &SceneView, ends: [Vec3; 2], width: f32, colour: Color) {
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
fn outline(canvas: &mut Canvas, view: &SceneView, capsule: &Capsule, width: f32, colour: Color) {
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
    let area = Rect::new(canvas.size().x - MARGIN - 170.0, 210.0, 170.0, 118.0);
    canvas.panel(area);
    let mut at = area.point() + vec2(12.0, 17.0);
    canvas.text("AS THE SERVER JUDGED", at, pen(11.0).colour(MUTED));
    for (colour, meaning) in [
        (PRESENT, "Present hitboxes"),
        (REWOUND, "Rewound hitboxes"),
        (TRACE, "Trace"),
        (HIT, "Confirmed hit"),
    ] {
        at.y += 21.0;
        canvas.line(at, at + vec2(16.0, 0.0), 4.0, colour);
        canvas.text(meaning, at + vec2(25.0, 0.0), pen(12.0));
    }
}
