//! Names over the heads that the player can see.

use glam::{Vec3, vec2};

use super::canvas::{Canvas, pen};
use super::rect::Rect;
use crate::character::BodyPart;
use crate::frame::Frame;
use crate::math::Ray;
use crate::window::palette::{self, INK, TEXT};
use crate::window::scene_view::{SceneView, point};
use crate::window::setup::Scene;

const RANGE_METRES: f32 = 70.0;

pub fn draw(canvas: &mut Canvas, frame: &Frame, scene: &Scene, view: &SceneView) {
    let head_bone = scene.rig.bones().iter().position(|bone| bone.part == BodyPart::Head);
    let range = |root| point(root).distance(view.eye);
    let mut near: Vec<_> = (frame.characters.iter())
        .filter(|other| other.alive && range(other.stance.root) < RANGE_METRES)
        .filter(|other| view.sees(point(other.stance.root), 2.5))
        .collect();
    near.sort_by(|a, b| range(a.stance.root).total_cmp(&range(b.stance.root)));

    let mut taken: Vec<Rect> = Vec::new();
    for other in near {
        let head = scene.rig.pose(&other.stance)[head_bone.unwrap_or(0)];
        let offset = head.middle() - frame.camera.eye;
        let Some(direction) = offset.try_normalize(0.1) else { continue };
        let ray = Ray { origin: frame.camera.eye, direction };
        if frame.cast_ray(&scene.level, &ray, offset.norm()).is_some() {
            continue;
        }
        let crown = point(head.middle()) + Vec3::Y * (head.radius + 0.1);
        let Some(at) = view.project(crown, canvas.size()) else { continue };
        let alpha = ((RANGE_METRES - offset.norm()) / 10.0).clamp(0.0, 1.0);
        let colour = palette::mix(palette::of_player(other.player), TEXT, 0.5).with_alpha(alpha);
        let pen = pen(12.0).colour(colour).centred().within(130.0);
        let width = canvas.measure(&other.name, pen) + 12.0;
        let tag = Rect::new(at.x - width / 2.0, at.y - 22.0, width, 18.0);
        // In a crowd the nearer name wins.
        if !taken.iter().any(|nearer| nearer.overlaps(&tag)) {
            canvas.rounded(tag, 5.0, INK.with_alpha(0.5 * alpha));
            canvas.text(&other.name, at - vec2(0.0, 13.0), pen);
            taken.push(tag);
        }
    }
}
