//! The player's own weapon.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, EulerRot, Mat3, Quat, Vec2, Vec3, vec2, vec3};

use super::effects::{FLAME, SPARK, is_own};
use super::glows::{Glows, light};
use super::models;
use super::solids::Solids;
use crate::frame::{Cue, Frame};
use crate::weapon::WeaponKind;
use crate::window::palette::{self, CARBON, SHELL};
use crate::window::scene_view::SceneView;
use crate::window::weapon_art::Art;

/// Shrunk towards the eye, it looks the same but stays inside the player, clear of any wall.
const SHRINK: f32 = 0.25;
/// It is drawn as if through this lens, whatever the field of view and the zoom.
const SPREAD: f32 = 0.52;
const HIP: Vec3 = vec3(0.2, -0.27, -0.58);
const FLASH_SECONDS: f32 = 0.045;

#[derive(Default)]
pub struct Viewmodel {
    weapon: WeaponKind,
    /// From 1, just drawn, to 0.
    lowered: f32,
    recoil: f32,
    /// From 1, at the moment of a melee blow, to 0.
    thrust: f32,
    flash_left: f32,
    shots: u8,
    /// How far the weapon trails a turn of the view.
    sway: Vec2,
    last_forward: Option<Vec3>,
}

impl Viewmodel {
    pub fn update(&mut self, frame: &Frame, lens: &SceneView, dt_seconds: f32) {
        let settle = |rate: f32| (-rate * dt_seconds).exp();
        self.lowered *= settle(10.0);
        self.recoil *= settle(Art::of(self.weapon).recovery);
        self.thrust *= settle(Art::of(WeaponKind::Melee).recovery);
        self.flash_left -= dt_seconds;
        let turned = self.last_forward.replace(lens.forward).unwrap_or(lens.forward);
        self.sway += vec2(turned.dot(lens.right), turned.dot(lens.up)) * 0.2;
        self.sway = self.sway.clamp_length_max(0.05) * settle(12.0);
        if std::mem::replace(&mut self.weapon, frame.hud.weapon) != frame.hud.weapon {
            self.lowered = 1.0;
        }
        for cue in &frame.cues {
            if let Cue::Muzzle { shooter, weapon, own_shot } = *cue
                && is_own(frame, shooter, own_shot)
            {
                if weapon == WeaponKind::Melee {
                    self.thrust = 1.0;
                    continue;
                }
                self.recoil = Art::of(weapon).recoil;
                self.flash_left = FLASH_SECONDS;
                self.shots = self.shots.wrapping_add(1);
            }
        }
    }

    /// Gives the point in the world at which the muzzle seems to be.
    pub fn draw(
        &self,
        solids: &mut Solids,
        glows: &mut Glows,
        frame: &Frame,
        lens: &SceneView,
    ) -> Vec3 {
        let widen = lens.spread.y / SPREAD;
        let shape = Mat3::from_diagonal(vec3(widen, widen, 1.0) * SHRINK);
        let reload = frame.hud.reload.unwrap_or(0.0).clamp(0.0, 1.0);
        solids.place = Affine3A::from_mat3_translation(lens.rotation() * shape, lens.eye)
            * self.pose(frame, ((reload * PI).sin() * 2.5).clamp(0.0, 1.0));

        let trim = palette::of_player(frame.hud.player);
        models::fittings(solids, self.weapon, trim);
        let pulled_out = (((reload - 0.2) / 0.6).clamp(0.0, 1.0) * PI).sin() * 0.3;
        models::weapon(solids, self.weapon, trim, pulled_out);
        let at_magazine = ((reload * PI).sin() * 2.0).clamp(0.0, 1.0);
        let left =
            vec3(-0.012, 0.012, -0.32).lerp(vec3(-0.01, -0.08 - pulled_out, -0.13), at_magazine);
        for (hand, elbow) in
            [(left, vec3(-0.2, -0.3, 0.36)), (Vec3::Y * -0.015, vec3(0.08, -0.14, 0.3))]
        {
            solids.capsule([hand - Vec3::Z * 0.02, hand + elbow * 0.08], 0.034, 3, CARBON);
            solids.capsule([hand + elbow * 0.2, hand + elbow * 0.24], 0.036, 3, SHELL);
            solids.capsule(
                [hand + elbow * 0.3, hand + elbow],
                0.04,
                3,
                palette::mix(trim, CARBON, 0.3),
            );
        }

        let muzzle = solids.place.transform_point3(Art::of(self.weapon).muzzle);
        if self.flash_left > 0.0 {
            let size = SHRINK * widen * (1.0 - 0.5 * frame.camera.stance.sights);
            for blade in 0..3u8 {
                let turn =
                    Vec2::from_angle(f32::from(self.shots) * 2.4 + f32::from(blade) * PI / 3.0);
                let axes = [turn * 0.17, turn.perp() * 0.035]
                    .map(|axis| (lens.right * axis.x + lens.up * axis.y) * size);
                let at = muzzle + lens.forward * 0.002 * f32::from(blade + 1);
                glows.oval(lens, at, axes, light(FLAME, 1.0));
            }
            glows.ball(lens, muzzle, size * 0.09, light(SPARK, 1.0));
        }
        lens.eye + (muzzle - lens.eye) / SHRINK
    }

    /// The grip, in the eye's axes.
    fn pose(&self, frame: &Frame, reloading: f32) -> Affine3A {
        let stance = &frame.camera.stance;
        let sights = stance.sights.clamp(0.0, 1.0) * (1.0 - reloading);
        let loose = 1.0 - sights;
        let pace = (stance.velocity.xz().norm() / 6.0).min(1.5) * (1.0 - stance.airborne);
        let stride = stance.gait * TAU;
        let bob = vec3(stride.sin() * 0.011, (stride * 2.0).cos() * 0.007, 0.0) * pace;
        let lag = Vec3::Y * (stance.velocity.y * -0.003).clamp(-0.02, 0.02);
        let aimed = Vec3::NEG_Z * 0.4 - Art::of(self.weapon).sight;
        let position = HIP.lerp(aimed, sights)
            + (bob + lag) * (0.1 + 0.9 * loose)
            + vec3(-0.03, 0.05, 0.0) * reloading
            + vec3(-0.14, 0.1, -0.3) * self.thrust
            + vec3(0.0, -0.25 * self.lowered, self.recoil * (0.012 + 0.018 * loose));
        let yaw = (0.03 - self.sway.x) * loose + 0.35 * reloading + 0.7 * self.thrust;
        let pitch =
            (self.sway.y + self.recoil * 0.03) * loose + 0.25 * reloading - 0.6 * self.lowered;
        let turn = Quat::from_euler(EulerRot::YXZ, yaw, pitch, -0.5 * reloading);
        Affine3A::from_rotation_translation(turn, position)
    }
}
