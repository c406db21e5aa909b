//! The 3D part of the picture.
//!
//! [`World::paint`] first builds this frame's geometry. `viewmodel`, `bodies`, `models` and
//! `effects` add lit shapes to `solids` and translucent ones to `glows`. It then draws the solids,
//! the `skins`, the `terrain`, the sky and, last, the glows.
//!
//! The terrain is prepared once for each level: `chunks` splits it for culling and levels of detail, and
//! `height_map` bakes its ambient occlusion. `sun` decides what the shadow map covers.

mod bodies;
mod chunks;
mod effects;
mod glows;
mod height_map;
mod models;
mod skins;
mod solids;
mod sun;
mod terrain;
mod textures;
mod viewmodel;

use std::time::Duration;

use glam::{Affine3A, Quat, Vec3, vec2};

use super::gpu::{Gpu, Mesh, SpriteVertex};
use super::palette::DANGER;
use super::scene_view::{SceneView, point};
use super::setup::Scene;
use super::weapon_art::item_colour;
use crate::frame::{Frame, Item};
use crate::input::Aim;
use crate::math::{self, Ray};
use crate::prop::{Prop, PropKind};
use bodies::Bodies;
use effects::Effects;
use glows::{Glows, light};
use skins::Skins;
use solids::Solids;
use terrain::Terrain;
use viewmodel::Viewmodel;

/// Higher above the ground than this, a body has no shadow.
const SHADOW_DROP: f32 = 5.0;

pub struct World {
    scene: Scene,
    terrain: Terrain,
    bodies: Bodies,
    skins: Skins,
    viewmodel: Viewmodel,
    effects: Effects,
    solids: Solids,
    glows: Glows,
    /// Radians, for items that turn on the spot.
    spin: f32,
}

impl World {
    pub fn new(gpu: &mut Gpu, scene: Scene) -> World {
        World {
            terrain: Terrain::new(gpu, &scene.level),
            skins: Skins::new(gpu, &scene.rig),
            scene,
            bodies: Bodies::default(),
            viewmodel: Viewmodel::default(),
            effects: Effects::new(),
            solids: Solids::default(),
            glows: Glows::default(),
            spin: 0.0,
        }
    }

    pub fn change_scene(&mut self, gpu: &mut Gpu, scene: Scene) {
        let new = World::new(gpu, scene);
        let old = std::mem::replace(self, new);
        old.terrain.delete(gpu);
        old.skins.delete(gpu);
    }

    pub fn adapt_to_frame_time(&mut self, last_frame_took: Duration) {
        self.terrain.adapt_to_frame_time(last_frame_took);
    }

    pub fn cut(&mut self) {
        self.effects = Effects::new();
        self.viewmodel = Viewmodel::default();
        self.bodies.cut();
    }

    pub fn paint(
        &mut self,
        gpu: &mut Gpu,
        frame: &Frame,
        view: &SceneView,
        dt_seconds: f32,
        armed: bool,
    ) {
        self.solids.mesh.clear();
        self.spin = (self.spin + dt_seconds * 1.5) % std::f32::consts::TAU;
        self.viewmodel.update(frame, view, dt_seconds);
        let muzzle =
            armed.then(|| self.viewmodel.draw(&mut self.solids, &mut self.glows, frame, view));
        self.bodies.draw(
            &mut self.solids,
            &mut self.skins,
            frame,
            &self.scene.rig,
            view,
            dt_seconds,
        );
        for other in frame.characters.iter().filter(|other| other.alive) {
            self.blob_shadow(frame, view, other.stance.root);
        }
        for item in &frame.items {
            self.item(item, view);
        }
        for prop in &frame.props {
            self.prop(prop, frame, view);
        }
        for rocket in &frame.projectiles {
            let at = point(rocket.position);
            // Skip a rocket close to the camera. The player's own starts at the eye, and would fill
            // the picture.
            if at.distance(view.eye) > 1.2 {
                self.solids.place = solids::facing(at, point(rocket.direction));
                models::rocket(&mut self.solids);
                let flame = at - point(rocket.direction) * 0.36;
                self.glows.ball(view, flame, 0.4, light(effects::FLAME, 1.0));
            }
        }
        self.effects.update(frame, &self.scene.rig, view, muzzle, dt_seconds);
        self.effects.draw(&mut self.glows, view);

        gpu.uniforms.projection = view.projection().to_cols_array();
        gpu.uniforms.eye = view.eye.into();
        self.terrain.light(gpu, view);
        gpu.draw_solids(&self.solids.mesh);
        self.skins.draw(gpu);
        let doors = self.scene.level.doors().iter().zip(frame.doors.0);
        let offsets =
            frame.movers.iter().copied().chain(doors.map(|(door, opening)| door.offset(opening)));
        self.terrain.draw(gpu, view, offsets);
        gpu.draw_sky(&sky(view));
        gpu.draw_glows(&self.glows.take());
    }

    fn blob_shadow(&mut self, frame: &Frame, view: &SceneView, root: math::Vec3) {
        if !view.sees(point(root), SHADOW_DROP) {
            return;
        }
        let ground = |x: f32, z: f32| {
            let ray =
                Ray { origin: root + math::Vec3::new(x, 0.5, z), direction: -math::Vec3::y() };
            let drop = frame.cast_ray(&self.scene.level, &ray, SHADOW_DROP)?;
            Some(point(ray.at(drop)))
        };
        let Some(below) = ground(0.0, 0.0) else { return };
        // Tilt the shadow to follow a ramp, but keep it level at a ledge.
        let along = |x: f32, z: f32| {
            let beside = ground(x, z).map(|beside| beside - below);
            beside.filter(|step| step.y.abs() < 0.11).unwrap_or(Vec3::new(x, 0.0, z)) * 6.0
        };
        let darkness = 0.55 * (1.0 - (root.y - below.y) / SHADOW_DROP).min(1.0);
        self.glows.disc(
            below,
            [along(0.1, 0.0), along(0.0, 0.1)],
            [0.0, 0.0, 0.02, darkness].into(),
        );
    }

    fn prop(&mut self, prop: &Prop, frame: &Frame, view: &SceneView) {
        let at = point(prop.position);
        // The player's own grenade starts at the eye, and would fill the picture.
        if !view.sees(at, 1.5) || prop.kind == PropKind::Grenade && at.distance(view.eye) < 0.5 {
            return;
        }
        let turn = Quat::from_rotation_y(Aim { yaw: prop.yaw, pitch: 0 }.yaw_radians());
        self.solids.place = Affine3A::from_rotation_translation(turn, at);
        models::prop(&mut self.solids, prop.kind);
        match prop.kind {
            PropKind::Vehicle => self.blob_shadow(frame, view, prop.position),
            PropKind::Grenade => self.glows.ball(view, at, 0.3, light(DANGER, 0.8)),
        }
    }

    fn item(&mut self, item: &Item, view: &SceneView) {
        let ground = point(item.position);
        if !view.sees(ground, 1.2) {
            return;
        }
        let hover = ground + Vec3::Y * (0.55 + 0.05 * (self.spin * 2.0).sin());
        self.solids.place =
            Affine3A::from_rotation_translation(Quat::from_rotation_y(self.spin), hover);
        models::item(&mut self.solids, item.kind);
        let colour = item_colour(item.kind);
        self.glows.disc(ground, [Vec3::X * 0.8, Vec3::Z * 0.8], glows::haze(colour, 0.85));
    }
}

fn sky(view: &SceneView) -> Mesh<SpriteVertex> {
    let mut mesh = Mesh::default();
    mesh.fan([vec2(-1.0, -1.0), vec2(3.0, -1.0), vec2(-1.0, 3.0)].map(|corner| SpriteVertex {
        position: (view.rotation() * (corner * view.spread).extend(-1.0)).into(),
        uv: corner.into(),
        colour: [0; 4],
    }));
    mesh
}
