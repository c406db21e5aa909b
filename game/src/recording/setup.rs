//! The sim's setup, to the records that open a file and back.

use std::sync::Arc;

use hindsight_net::{ServerConfig, TickRate};

use super::Fault;
use super::format::{self, Content, Header, Kind, Reader, Record};
use crate::character::{Rig, RigSource};
use crate::item::ItemKind;
use crate::level::{Door, Level, LevelSource, Mover, Spawn, Surface};
use crate::math::Vec3;
use crate::movement::Tuning;
use crate::player::Physics;
use crate::sim::{self, RuleSet, Setup};
use crate::weapon::{Attack, Slot, Weapon, WeaponKind};

/// Far more than the longest rewind at the fastest tick rate.
const MAX_HISTORY_TICKS: u32 = 8192;

pub(super) fn header(setup: &Setup, net: &ServerConfig) -> Header {
    let (physics, tick_rate) = (&setup.physics, setup.physics.rate.hz());
    Header {
        release: env!("CARGO_PKG_VERSION").into(),
        simulation: setup.rule_set.number(),
        tick_rate,
        snapshot_rate: net.snapshot_rate.unwrap_or(tick_rate),
        start_tick: net.start_tick.0,
        max_rewind_ms: net.max_rewind.as_millis() as u32,
        history_ticks: setup.history_ticks,
        interest_m: net.interest.map(|interest| interest.enter).filter(|enter| enter.is_finite()),
        budget_bytes_per_s: net.bytes_per_second,
        seed: setup.seed,
        rules: serde_json::json!(setup.rules),
        tuning: serde_json::json!(physics.tuning),
        bones: setup.rig.bones().iter().map(|bone| (bone.name.into(), bone.radius)).collect(),
        movers: mover_names(&physics.level),
        weapons: WeaponKind::ALL.map(Weapon::of).map(weapon_info).into(),
    }
}

pub(super) fn mover_names(level: &Level) -> Vec<String> {
    level.movers().iter().map(|mover| mover.name.clone()).collect()
}

fn weapon_info(weapon: &Weapon) -> format::WeaponInfo {
    format::WeaponInfo {
        name: weapon.name.into(),
        pellets: if let Attack::Bullets { pellets, .. } = weapon.attack { pellets } else { 1 },
        is_rocket: weapon.projectile_speed().is_some(),
        is_melee: weapon.slot == Slot::Melee,
    }
}

/// Reads the records that follow `header`, up to the first tick.
pub(super) fn read(header: &Header, reader: &mut Reader) -> Result<Setup, Fault> {
    let rule_set = RuleSet::from_number(header.simulation).ok_or(Fault::OtherSimulation {
        recorded: header.simulation,
        ours: RuleSet::default().number(),
    })?;
    let (level, rig) = read_level_and_rig(reader)?;
    setup(header, rule_set, level, rig).map_err(damaged_header)
}

/// They need no simulation, so this works whatever the file's simulation version.
pub(super) fn read_level_and_rig(reader: &mut Reader) -> Result<(Level, Rig), Fault> {
    let level = read_level(&reader.find(Kind::LEVEL)?)?;
    let record = reader.find(Kind::RIG)?;
    let rig = Rig::from_source(record.read()?).map_err(|error| record.damaged(error))?;
    Ok((level, rig))
}

/// At the heights that the match gave it. The header may be of a simulation that this release lacks.
pub(super) fn sized_rig(header: &Header, rig: Rig) -> Arc<Rig> {
    let mut tuning = Tuning::default();
    if RuleSet::from_number(header.simulation).is_none_or(RuleSet::sizes_the_rig) {
        let height =
            |key: &str, usual: f32| header.tuning[key].as_f64().map_or(usual, |it| it as f32);
        tuning.standing_height = height("standing_height", tuning.standing_height);
        tuning.crouched_height = height("crouched_height", tuning.crouched_height);
    }
    let rig = Arc::new(rig);
    if tuning.validate().is_ok() { rig.sized(tuning.heights()) } else { rig }
}

pub(super) fn read_level(record: &Record) -> Result<Level, Fault> {
    let source = level_source(record.read()?).ok_or_else(|| record.damaged("an unknown item"))?;
    Level::from_source(source).map_err(|error| record.damaged(error))
}

pub(super) fn damaged_header(why: impl ToString) -> Fault {
    Fault::Damaged { offset: format::MAGIC.len() as u64 + 2, why: why.to_string() }
}

fn setup(
    header: &Header,
    rule_set: RuleSet,
    level: Level,
    rig: Rig,
) -> Result<Setup, Box<dyn std::error::Error>> {
    let rules: sim::MatchRules = serde_json::from_value(header.rules.clone())?;
    let mut tuning: Tuning = serde_json::from_value(header.tuning.clone())?;
    tuning.validate()?;
    tuning.stops_in_corners = rule_set.stops_in_corners();
    if header.history_ticks > MAX_HISTORY_TICKS {
        return Err("its history is too long".into());
    }
    let rate = TickRate::new(header.tick_rate)?;
    let physics = Physics { level: Arc::new(level), tuning, rate, has_spread: rules.spread };
    let (seed, history_ticks) = (header.seed, header.history_ticks);
    Ok(Setup { physics, rig: sized_rig(header, rig), rules, rule_set, seed, history_ticks })
}

/// A rig's source is already a stored form with versions of its own. As JSON it describes itself.
impl Content for RigSource {
    const KIND: Kind = Kind::RIG;

    fn pack(self) -> Vec<Vec<u8>> {
        vec![serde_json::json!(self).to_string().into_bytes()]
    }

    fn unpack(bytes: &[u8]) -> Result<RigSource, String> {
        serde_json::from_slice(bytes).map_err(|error| error.to_string())
    }
}

pub(super) fn stored_level(source: &LevelSource) -> format::Level {
    let surface = |surface: &Surface| format::Surface {
        colour: surface.colour,
        triangles: surface.triangles.iter().map(|corners| corners.map(Into::into)).collect(),
    };
    let mover = |mover: &Mover| format::Mover {
        name: mover.name.clone(),
        surfaces: mover.surfaces.iter().map(surface).collect(),
        reach: mover.reach.into(),
        period_seconds: mover.period_seconds,
    };
    format::Level {
        surfaces: source.surfaces.iter().map(surface).collect(),
        movers: source.movers.iter().map(mover).collect(),
        spawns: source.spawns.iter().map(|spawn| (spawn.feet.into(), spawn.yaw)).collect(),
        item_spots: source.item_spots.iter().map(|&(kind, at)| (kind.code(), at.into())).collect(),
        doors: (source.doors.iter())
            .map(|door| format::Door {
                surfaces: door.surfaces.iter().map(surface).collect(),
                slide: door.slide.into(),
            })
            .collect(),
        vehicle_spots: source
            .vehicle_spots
            .iter()
            .map(|spot| (spot.feet.into(), spot.yaw))
            .collect(),
    }
}

fn level_source(level: format::Level) -> Option<LevelSource> {
    let surface = |surface: format::Surface| Surface {
        colour: surface.colour,
        triangles: surface.triangles.into_iter().map(|corners| corners.map(Vec3::from)).collect(),
        texture: None,
    };
    let mover = |mover: format::Mover| Mover {
        name: mover.name,
        surfaces: mover.surfaces.into_iter().map(surface).collect(),
        reach: mover.reach.into(),
        period_seconds: mover.period_seconds,
    };
    let spawn = |(feet, yaw)| Spawn { feet: Vec3::from(feet), yaw };
    let spot = |(code, at)| Some((ItemKind::from_code(code)?, Vec3::from(at)));
    Some(LevelSource {
        surfaces: level.surfaces.into_iter().map(surface).collect(),
        movers: level.movers.into_iter().map(mover).collect(),
        spawns: level.spawns.into_iter().map(spawn).collect(),
        item_spots: level.item_spots.into_iter().map(spot).collect::<Option<_>>()?,
        doors: (level.doors.into_iter())
            .map(|door| Door {
                surfaces: door.surfaces.into_iter().map(surface).collect(),
                slide: door.slide.into(),
            })
            .collect(),
        vehicle_spots: level.vehicle_spots.into_iter().map(spawn).collect(),
        textures: Vec::new(),
    })
}
