//! The weapons, as data.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WeaponKind {
    #[default]
    Rifle,
    Launcher,
}

impl WeaponKind {
    /// In the order of their indices.
    pub const ALL: [WeaponKind; 2] = [WeaponKind::Rifle, WeaponKind::Launcher];

    /// Recordings store it, so it never changes.
    pub fn index(self) -> u8 {
        self as u8
    }

    pub fn from_index(index: u8) -> Option<WeaponKind> {
        WeaponKind::ALL.get(usize::from(index)).copied()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Weapon {
    pub between_rounds: Duration,
    pub magazine: u16,
    pub reload: Duration,
    /// Spare rounds that come with it, and the most that can be carried.
    pub reserve: u16,
    pub max_reserve: u16,
    /// Half the cone, in radians, from the hip and down the sights.
    pub spread: [f32; 2],
    pub range: f32,
    /// Before the body part's multiplier.
    pub damage: u16,
    /// `None` for a weapon that hits at once.
    pub projectile_speed: Option<f32>,
}

impl Weapon {
    pub const RIFLE: Weapon = Weapon {
        between_rounds: Duration::from_millis(100),
        magazine: 30,
        reload: Duration::from_secs(2),
        reserve: 120,
        max_reserve: 240,
        spread: [0.014, 0.002],
        range: 500.0,
        damage: 20,
        projectile_speed: None,
    };

    pub const LAUNCHER: Weapon = Weapon {
        between_rounds: Duration::from_millis(800),
        magazine: 4,
        reload: Duration::from_millis(2500),
        reserve: 4,
        max_reserve: 12,
        spread: [0.0; 2],
        range: 200.0,
        damage: 90,
        projectile_speed: Some(40.0),
    };

    pub fn of(kind: WeaponKind) -> &'static Weapon {
        match kind {
            WeaponKind::Rifle => &Weapon::RIFLE,
            WeaponKind::Launcher => &Weapon::LAUNCHER,
        }
    }
}
