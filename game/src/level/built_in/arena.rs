//! The deathmatch arena: a walled courtyard, 60 m square.
//!
//! A gallery runs along the west and the east wall, and a bridge joins them by way of a deck in
//! the middle. In the north a mover shuttles between two towers; in the south a lift serves a keep.
//! Each half has a wall with a door in it, and a hover bike.

use super::shapes::{Along, Colour, Shapes};
use crate::item::ItemKind;
use crate::level::spread::spread;
use crate::level::{Door, LevelSource, Mover, Spawn};
use crate::math::Vec3;
use crate::weapon::WeaponKind;

const PAVING: [Colour; 2] = [[150, 146, 136], [141, 137, 128]];
const COURT: [Colour; 2] = [[184, 168, 138], [174, 158, 129]];
const WALL: Colour = [186, 178, 164];
const PIER: Colour = [128, 124, 122];
const DECK: Colour = [206, 202, 192];
const STEEL: Colour = [84, 94, 108];
const CRATE: Colour = [166, 120, 72];
const CRATE_LID: Colour = [194, 150, 96];
const MACHINE: Colour = [236, 186, 52];
const GREEN: Colour = [98, 140, 104];
const PLUM: Colour = [134, 106, 142];
/// Each half has a colour, so that a glance tells where one is.
const HALVES: [(f32, Colour); 2] = [(1.0, [204, 112, 64]), (-1.0, [62, 128, 176])];
const UPPER: f32 = 4.0;
const KEEP: f32 = 5.0;
const DOORWAY: [f32; 2] = [15.7, 17.3];
const DOOR_HEIGHT: f32 = 2.3;

pub(in crate::level) fn arena() -> LevelSource {
    let mut shapes = Shapes::default();
    paving(&mut shapes);
    for (side, accent) in HALVES {
        walls(&mut shapes, side, accent);
        gallery(&mut shapes, side, accent);
        cover(&mut shapes, side, accent);
        tower(&mut shapes, side);
    }
    shapes.block([-5.0, 5.0], [UPPER - 0.5, UPPER], [-5.0, 5.0], STEEL, DECK);
    keep(&mut shapes);
    LevelSource {
        spawns: spawns(&shapes),
        surfaces: shapes.surfaces,
        movers: vec![lift(), shuttle()],
        item_spots: item_spots(),
        doors: HALVES.map(|(side, _)| door(side)).into(),
        vehicle_spots: HALVES.map(|(side, _)| vehicle_spot(side)).into(),
        textures: Vec::new(),
    }
}

fn paving(shapes: &mut Shapes) {
    for (i, k) in (0..10u8).flat_map(|i| (0..10u8).map(move |k| (i, k))) {
        let span = |n: u8| [f32::from(n) * 6.0 - 30.0, f32::from(n) * 6.0 - 24.0];
        let tones = if (3..7).contains(&i) && (3..7).contains(&k) { COURT } else { PAVING };
        shapes.floor(span(i), span(k), tones[usize::from((i + k) % 2)]);
    }
}

/// Gives spans as written for one half, turned about the middle for the other.
fn turned(side: f32) -> impl Fn(f32, f32) -> [f32; 2] {
    move |from, to| [from * side, to * side]
}

fn walls(shapes: &mut Shapes, side: f32, accent: Colour) {
    let s = turned(side);
    for (y, colour) in [([0.0, 7.0], WALL), ([7.0, 7.8], accent), ([7.8, 8.5], WALL)] {
        shapes.block(s(30.0, 31.0), y, s(-31.0, 31.0), colour, DECK);
        shapes.block(s(-30.0, 30.0), y, s(30.0, 31.0), colour, DECK);
    }
    for along in [-20.0, 20.0] {
        shapes.block(s(along - 0.8, along + 0.8), [0.0, 9.2], s(29.5, 31.2), PIER, DECK);
    }
    for along in [-12.0, 0.0, 12.0] {
        shapes.block(s(29.5, 31.2), [0.0, 9.2], s(along - 0.8, along + 0.8), PIER, DECK);
    }
}

fn gallery(shapes: &mut Shapes, side: f32, accent: Colour) {
    let s = turned(side);
    let (slab, parapet) = ([UPPER - 0.5, UPPER], [UPPER, UPPER + 1.0]);
    shapes.block(s(24.0, 30.0), slab, s(-16.0, 16.0), accent, DECK);
    for z in [-15.4, -8.0, 8.0, 15.4] {
        shapes.block(s(24.1, 25.1), [0.0, slab[0]], s(z - 0.5, z + 0.5), PIER, PIER);
    }
    for (from, to) in [(-13.0, -5.0), (5.0, 13.0)] {
        shapes.block(s(24.0, 24.4), parapet, s(from, to), accent, DECK);
    }
    shapes.stairs(s(26.0, 30.0), s(24.0, 16.0), Along::Z, UPPER, [PIER, DECK, WALL]);
    shapes.ramp(s(26.0, 30.0), s(-26.0, -16.0), Along::Z, UPPER, [accent, DECK]);

    shapes.block(s(5.0, 24.0), slab, s(-1.5, 1.5), STEEL, DECK);
    shapes.block(s(14.0, 15.0), [0.0, slab[0]], s(-1.0, 1.0), PIER, PIER);
    for z in [-4.3, 4.3] {
        shapes.block(s(3.8, 4.8), [0.0, UPPER + 2.2], s(z - 0.5, z + 0.5), accent, DECK);
    }
    shapes.block(s(-2.0, 2.0), parapet, s(4.6, 5.0), STEEL, DECK);
}

fn cover(shapes: &mut Shapes, side: f32, accent: Colour) {
    let s = turned(side);
    for (x, z, half, height) in [
        (9.0, 9.0, 1.0, 2.0),
        (10.6, 9.3, 0.6, 1.0),
        (-17.0, 8.0, 1.0, 2.0),
        (-17.3, 6.4, 0.6, 1.0),
        (20.0, 21.0, 1.0, 2.0),
        (18.4, 21.2, 0.6, 1.0),
        (-6.0, 15.0, 0.6, 1.0),
        (-20.0, 22.0, 0.75, 1.5),
    ] {
        shapes.block(s(x - half, x + half), [0.0, height], s(z - half, z + half), CRATE, CRATE_LID);
    }
    shapes.block(s(-11.0, -7.0), [0.0, 1.2], s(7.0, 7.6), WALL, accent);
    shapes.block(s(3.0, 7.0), [0.0, 1.2], s(15.0, 15.6), WALL, accent);
    shapes.block(s(14.0, DOORWAY[0]), [0.0, 2.8], s(13.0, 13.8), WALL, accent);
    shapes.block(s(DOORWAY[0], DOORWAY[1]), [DOOR_HEIGHT, 2.8], s(13.0, 13.8), WALL, accent);
    shapes.block(s(DOORWAY[1], 19.0), [0.0, 2.8], s(13.0, 13.8), WALL, accent);
    shapes.block(s(18.2, 19.0), [0.0, 2.8], s(8.0, 13.0), WALL, accent);
    // A low terrace, with a ramp on one side and steps on another.
    shapes.block(s(-20.0, -15.0), [0.0, 1.0], s(13.0, 17.0), accent, DECK);
    shapes.ramp(s(-23.0, -20.0), s(13.0, 17.0), Along::X, 1.0, [accent, DECK]);
    shapes.stairs(s(-13.0, -15.0), s(13.0, 17.0), Along::X, 1.0, [PIER, DECK, WALL]);
}

fn tower(shapes: &mut Shapes, side: f32) {
    let s = turned(side);
    shapes.block(s(8.0, 14.0), [0.0, UPPER], [-30.0, -23.0], GREEN, DECK);
    shapes.block(s(8.0, 12.0), [UPPER, UPPER + 1.0], [-23.4, -23.0], GREEN, DECK);
    shapes.stairs(s(22.0, 14.0), [-28.5, -25.5], Along::X, UPPER, [PIER, DECK, WALL]);
}

fn keep(shapes: &mut Shapes) {
    shapes.block([-6.0, 6.0], [0.0, KEEP], [24.0, 30.0], PLUM, DECK);
    for x in [[-6.0, -3.0], [3.0, 6.0]] {
        shapes.block(x, [KEEP, KEEP + 1.0], [24.0, 24.4], PLUM, DECK);
    }
    shapes.stairs([16.0, 6.0], [27.0, 30.0], Along::X, KEEP, [PIER, DECK, WALL]);
    shapes.ramp([-17.0, -6.0], [27.0, 30.0], Along::X, KEEP, [PLUM, DECK]);
}

/// A piston that sinks into the floor, so that nobody can be under it.
fn lift() -> Mover {
    let mut shapes = Shapes::default();
    let rest = 0.125;
    shapes.block([-2.0, 2.0], [-KEEP, rest], [19.95, 23.95], STEEL, MACHINE);
    let reach = Vec3::y() * (KEEP - rest);
    Mover { name: "lift".into(), surfaces: shapes.surfaces, reach, period_seconds: 8 }
}

fn shuttle() -> Mover {
    let mut shapes = Shapes::default();
    shapes.block([-7.95, -3.95], [UPPER - 0.4, UPPER], [-28.5, -24.5], STEEL, MACHINE);
    let reach = Vec3::x() * 11.9;
    Mover { name: "mover".into(), surfaces: shapes.surfaces, reach, period_seconds: 12 }
}

/// It slides into the wall beside it, and its edge stays in sight.
fn door(side: f32) -> Door {
    let s = turned(side);
    let mut shapes = Shapes::default();
    for (y, colour) in [([0.0, 1.0], STEEL), ([1.0, 1.3], MACHINE), ([1.3, DOOR_HEIGHT], STEEL)] {
        shapes.block(s(DOORWAY[0], DOORWAY[1]), y, s(13.25, 13.55), colour, colour);
    }
    Door { surfaces: shapes.surfaces, slide: Vec3::x() * (DOORWAY[1] - DOORWAY[0] - 0.05) * side }
}

/// Between the rows of spawn points.
fn vehicle_spot(side: f32) -> Spawn {
    Spawn::facing(Vec3::new(11.0, 0.0, 19.0) * side, Vec3::new(11.0, 0.0, 0.0) * side)
}

fn spawns(shapes: &Shapes) -> Vec<Spawn> {
    let place = |n: u16| (f32::from(n) - 13.0) * 2.0;
    let by_the_lift = |at: &Vec3| at.x.abs() < 4.0 && at.z > 17.0;
    let open: Vec<_> = (0..27 * 27)
        .map(|n| Vec3::new(place(n % 27), 0.0, place(n / 27)))
        .filter(|at| shapes.is_open(*at, 1.2) && !by_the_lift(at))
        .collect();
    spread(&open, 128, 0.0).into_iter().map(|feet| Spawn::facing(feet, Vec3::zeros())).collect()
}

fn item_spots() -> Vec<(ItemKind, Vec3)> {
    let mut spots = vec![
        (ItemKind::Weapon(WeaponKind::Launcher), Vec3::new(0.0, UPPER, 0.0)),
        (ItemKind::Weapon(WeaponKind::Launcher), Vec3::new(0.0, KEEP, 27.5)),
    ];
    for (side, _) in HALVES {
        spots.extend([
            (ItemKind::HealthPack, Vec3::new(27.0 * side, 0.0, 4.0 * side)),
            (ItemKind::HealthPack, Vec3::new(11.0 * side, UPPER, -27.0)),
            (ItemKind::HealthPack, Vec3::new(16.0 * side, 0.0, 11.0 * side)),
            (ItemKind::Ammo, Vec3::new(27.0 * side, UPPER, -9.0 * side)),
            (ItemKind::Ammo, Vec3::new(-17.5 * side, 1.0, 15.0 * side)),
            (ItemKind::Ammo, Vec3::new(5.0 * side, 0.0, 12.5 * side)),
        ]);
    }
    for (side, _) in HALVES {
        spots.push((
            ItemKind::Weapon(WeaponKind::Shotgun),
            Vec3::new(-27.0 * side, 0.0, 12.0 * side),
        ));
    }
    spots
}
