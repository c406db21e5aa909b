//! The first record. It is JSON, so that a later release can add keys.

use serde::{Deserialize, Serialize};

use super::{Content, Kind, Weapon};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The release that wrote the file.
    pub release: String,
    pub simulation: u32,
    pub tick_rate: u32,
    pub snapshot_rate: u32,
    /// The server's number for the tick from which the facts count theirs.
    pub start_tick: u32,
    pub max_rewind_ms: u32,
    pub history_ticks: u32,
    pub interest_m: Option<f32>,
    pub budget_bytes_per_s: Option<u32>,
    pub seed: u64,
    /// Under the keys of a config file.
    pub rules: serde_json::Value,
    pub tuning: serde_json::Value,
    /// The name and the radius, in metres, of each hitbox.
    pub bones: Vec<(String, f32)>,
    /// The names of the first level's.
    pub movers: Vec<String>,
    /// By index.
    #[serde(default = "weapons_before_format_3")]
    pub weapons: Vec<WeaponInfo>,
}

/// What it takes to put a weapon's shots into words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WeaponInfo {
    pub name: String,
    pub pellets: u8,
    pub is_rocket: bool,
    pub is_melee: bool,
}

fn weapons_before_format_3() -> Vec<WeaponInfo> {
    let info = |name: &str, is_rocket| WeaponInfo {
        name: name.into(),
        pellets: 1,
        is_rocket,
        is_melee: false,
    };
    vec![info("rifle", false), info("launcher", true)]
}

impl Header {
    pub fn weapon(&self, weapon: Weapon) -> Option<&WeaponInfo> {
        self.weapons.get(usize::from(weapon.0))
    }

    pub fn seconds(&self, ticks: impl Into<f64>) -> f64 {
        ticks.into() / f64::from(self.tick_rate)
    }
}

impl Content for Header {
    const KIND: Kind = Kind::HEADER;

    fn pack(self) -> Vec<Vec<u8>> {
        vec![serde_json::to_vec(&self).expect("plain data encodes")]
    }

    fn unpack(bytes: &[u8]) -> Result<Header, String> {
        let header: Header = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        if header.tick_rate == 0 { Err("its tick rate is 0".into()) } else { Ok(header) }
    }
}
