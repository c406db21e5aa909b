//! The crosshair, and what happens around it: hits given and hits taken.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2};

use super::canvas::{CORNERS, Canvas, pen};
use crate::frame::{Cue, Frame};
use crate::weapon::{Attack, Weapon};
use crate::window::colour::Colour;
use crate::window::palette::{ACCENT, DANGER, INK, TEXT};
use crate::window::scene_view::{SceneView, point};
use crate::window::weapon_art::{Art, Crosshair};

const HIT_SECONDS: f32 = 0.6;
const HURT_SECONDS: f32 = 1.3;
const MAX_HURTS: usize = 8;

struct Hit {
    /// Summed over a burst.
    damage: u16,
    colour: Colour,
    killed: bool,
    /// From 1 down to 0.
    left: f32,
}

#[derive(Default)]
pub struct Feedback {
    hit: Option<Hit>,
    /// Where from, and how much of its time is left.
    hurts: Vec<(Vec3, f32)>,
}

impl Feedback {
    pub fn update(&mut self, cues: &[Cue], dt_seconds: f32) {
        self.hit.take_if(|hit| {
            hit.left -= dt_seconds / HIT_SECONDS;
            hit.left <= 0.0
        });
        self.hurts.retain_mut(|(_, left)| {
            *left -= dt_seconds / HURT_SECONDS;
            *left > 0.0
        });
        for cue in cues {
            match *cue {
                Cue::HitMarker { damage, head, killed } => {
                    let before = self.hit.take().filter(|hit| !hit.killed);
                    let damage = damage.saturating_add(before.map_or(0, |hit| hit.damage));
                    let colour = match (killed, head) {
                        (true, _) => DANGER,
                        (_, true) => ACCENT,
                        _ => TEXT,
                    };
                    self.hit = Some(Hit { damage, colour, killed, left: 1.0 });
                }
                Cue::Hurt { from } => {
                    self.hurts.insert(0, (point(from), 1.0));
                    self.hurts.truncate(MAX_HURTS);
                }
                _ => {}
            }
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, frame: &Frame, lens: &SceneView) {
        let centre = canvas.size() / 2.0;
        if let Some((_, left)) = self.hurts.first() {
            draw_vignette(canvas, DANGER.with_alpha(0.3 * left * left));
        }
        let ahead = Vec3::Y.cross(lens.right);
        for &(from, left) in &self.hurts {
            let offset = from - lens.eye;
            let bearing = offset.dot(lens.right).atan2(offset.dot(ahead));
            let colour = DANGER.with_alpha((left * 1.5).min(0.9));
            canvas.arc(centre, 130.0, bearing - 0.3..bearing + 0.3, 6.0, colour);
            let out = vec2(bearing.sin(), -bearing.cos());
            let tip =
                [out * 148.0, out * 133.0 + out.perp() * 10.0, out * 133.0 - out.perp() * 10.0];
            canvas.polygon(tip.map(|corner| (centre + corner, colour)));
        }
        draw_crosshair(canvas, frame, lens);
        if let Some(hit) = &self.hit {
            let colour = hit.colour.with_alpha((hit.left * 2.0).min(1.0));
            let (inner, length) = (9.0 + 4.0 * hit.left, if hit.killed { 14.0 } else { 9.0 });
            for corner in CORNERS {
                let out = (corner - 0.5).normalize();
                outlined(canvas, centre + out * inner, centre + out * (inner + length), colour);
            }
            let at = centre + vec2(34.0, -34.0 + 8.0 * hit.left);
            canvas.text(&hit.damage.to_string(), at, pen(18.0).colour(colour));
        }
    }
}

/// The gap between its arms is the cone that the next round may take.
fn draw_crosshair(canvas: &mut Canvas, frame: &Frame, lens: &SceneView) {
    let (centre, hud) = (canvas.size() / 2.0, &frame.hud);
    let cone =
        if let Attack::Bullets { cone, .. } = Weapon::of(hud.weapon).attack { cone } else { 0.0 };
    let gap = ((hud.spread + cone).tan() / lens.spread.y * centre.y).clamp(0.0, 150.0).max(4.0);
    let sights = frame.camera.stance.sights.clamp(0.0, 1.0);
    let arms = TEXT.with_alpha(1.0 - sights * 0.75);
    match Art::of(hud.weapon).crosshair {
        Crosshair::Cross => {
            for out in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
                outlined(canvas, centre + out * gap, centre + out * (gap + 8.0), arms);
            }
        }
        Crosshair::Ring => canvas.arc(centre, gap.max(14.0), 0.0..TAU, 2.0, arms),
    }
    outlined(canvas, centre - Vec2::X, centre + Vec2::X, if sights > 0.5 { DANGER } else { TEXT });
    if let Some(done) = hud.reload {
        canvas.arc(centre, 30.0, 0.0..TAU, 3.0, INK.with_alpha(0.35));
        canvas.arc(centre, 30.0, 0.0..TAU * done.clamp(0.0, 1.0), 3.0, ACCENT);
    }
}

/// A stroke that shows against the sky and in shadow alike.
fn outlined(canvas: &mut Canvas, from: Vec2, to: Vec2, colour: Colour) {
    let beyond = (to - from).normalize_or_zero();
    canvas.line(from - beyond, to + beyond, 4.0, INK.with_alpha(colour.a * 0.5));
    canvas.line(from, to, 2.0, colour);
}

fn draw_vignette(canvas: &mut Canvas, colour: Colour) {
    let size = canvas.size();
    let outer = CORNERS.map(|corner| (corner * size, colour));
    let inner = CORNERS.map(|corner| (corner * (size - 180.0) + 90.0, colour.with_alpha(0.0)));
    for side in 0..4 {
        let next = (side + 1) % 4;
        canvas.polygon([outer[side], outer[next], inner[next], inner[side]]);
    }
}
