//! Open levels for measurements.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::shapes::{Colour, Shapes};
use crate::item::ItemKind;
use crate::level::spread::spread;
use crate::level::{LevelSource, Spawn};
use crate::math::{Bounded, Vec3};
use crate::weapon::WeaponKind;

const GRASS: Colour = [112, 134, 104];
const STONE: Colour = [158, 160, 164];
const STONE_TOP: Colour = [196, 196, 192];
/// Each plot of the field has one piece of cover, four spawn points and perhaps an item.
const PLOT_M: f32 = 20.0;
const MAX_PLOTS_A_SIDE: f32 = 32.0;

pub(in crate::level) fn flat() -> LevelSource {
    let mut shapes = Shapes::default();
    shapes.floor([-500.0, 500.0], [-500.0, 500.0], GRASS);
    let place = |n: u16| (f32::from(n) - 5.5) * 4.0;
    let grid: Vec<_> = (0..144).map(|n| Vec3::new(place(n % 12), 0.0, place(n / 12))).collect();
    let spawns = spread(&grid, grid.len(), 0.0);
    let spawns = spawns.into_iter().map(|feet| Spawn::facing(feet, Vec3::zeros())).collect();
    LevelSource { surfaces: shapes.surfaces, spawns, ..LevelSource::default() }
}

pub(in crate::level) fn field(side_m: f32, seed: u64) -> LevelSource {
    let side = if side_m.is_nan() { PLOT_M } else { side_m.clamp(PLOT_M, 4000.0) };
    let half = side / 2.0;
    let mut random = Pcg32::seed_from_u64(seed);
    let mut shapes = Shapes::default();
    let mut source = LevelSource::default();
    shapes.floor([-half, half], [-half, half], GRASS);
    for (near, far) in [(half, half + 1.0), (-half, -half - 1.0)] {
        shapes.block([near, far], [0.0, 4.0], [-half - 1.0, half + 1.0], STONE, STONE_TOP);
        shapes.block([-half, half], [0.0, 4.0], [near, far], STONE, STONE_TOP);
    }
    let plots = (side / PLOT_M).at_most(MAX_PLOTS_A_SIDE) as u32;
    let plot = side / plots as f32;
    for index in 0..plots * plots {
        let centre = |n: u32| (n as f32 + 0.5) * plot - half;
        let middle = Vec3::new(centre(index % plots), 0.0, centre(index / plots));
        let mut span = |middle: f32| {
            let (at, half) = (random.random_range(-1.5..1.5), random.random_range(0.5..2.5));
            [middle + at - half, middle + at + half]
        };
        let (x, z) = (span(middle.x), span(middle.z));
        shapes.block(x, [0.0, random.random_range(1.0..3.0)], z, STONE, STONE_TOP);
        for (x, z) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)] {
            let feet = middle + Vec3::new(x, 0.0, z) * (plot / 4.0);
            source
                .spawns
                .push(Spawn { feet, yaw: random.random_range(0.0..std::f32::consts::TAU) });
        }
        let kinds = [
            ItemKind::Ammo,
            ItemKind::HealthPack,
            ItemKind::Ammo,
            ItemKind::Weapon(WeaponKind::Launcher),
        ];
        if index % 2 == 0 {
            let kind = kinds[index as usize / 2 % kinds.len()];
            source.item_spots.push((kind, middle + Vec3::x() * (plot * 0.35)));
        }
    }
    // Shuffled, so that the first few are spread over the whole field too.
    rand::seq::SliceRandom::shuffle(source.spawns.as_mut_slice(), &mut random);
    source.surfaces = shapes.surfaces;
    source
}
