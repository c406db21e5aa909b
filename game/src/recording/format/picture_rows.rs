//! The rows that a [`Picture`](super::pictures::Picture) is made of, and the columns in which they are stored.
//!
//! Players are named by their numbers and weapons by their indices. Ticks are the server's numbers.

use super::table::Guess::{Same, Steady};
use super::table::{Columns, Row};

/// The state of the match.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Match {
    /// 0 is the warm-up, 1 the countdown, 2 play and 3 the results.
    pub phase: u8,
    /// The tick at which the phase ends, if it has a time limit.
    pub ends_at: Option<u32>,
    pub round: u32,
    pub score_limit: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Player {
    pub id: u32,
    /// The tick of the last move run, which is the time of this state.
    pub time: u32,
    /// Counts spawns and teleports, and wraps. Nothing is interpolated across one.
    pub placements: u8,

    /// In the world, or relative to the offset of the mover in `ride`.
    pub root_mm: [i32; 3],
    /// An index into the level's movers.
    pub ride: Option<u8>,
    /// How fully others draw the player on that mover, in [`Player::BLEND_STEPS`].
    pub ride_share: u16,
    /// In [`Player::SPEED_STEPS`].
    pub velocity: [i16; 3],
    /// Yaw and pitch, in 1/65536 of a turn.
    pub aim: [i16; 2],
    /// In [`Player::GAIT_STEPS`].
    pub gait: u16,
    /// These three are in [`Player::BLEND_STEPS`].
    pub crouch: u16,
    pub sights: u16,
    pub airborne: u16,
    pub eye_height_mm: i16,

    pub alive: bool,
    pub health: u16,
    pub max_health: u16,
    /// The tick of the respawn, while dead.
    pub respawn_at: Option<u32>,
    pub killer: Option<u32>,

    pub weapon: u8,
    /// One bit for each weapon that is carried, by its index.
    pub carried: u16,
    pub magazine: u16,
    /// `None` if it never runs out.
    pub reserve: Option<u16>,
    /// How far a reload has come, in [`Player::BLEND_STEPS`].
    pub reload: Option<u16>,
    /// Half the cone of the next round.
    pub spread_microradians: u32,
    pub health_packs: u8,
    /// How much of the wait for the next grenade is left, in [`Player::BLEND_STEPS`].
    pub grenade_wait: u16,
    pub kills: u16,
    pub deaths: u16,
}

impl Player {
    /// The steps from 0 to 1.
    pub const BLEND_STEPS: f32 = 360.0;
    /// The steps in 1 m/s.
    pub const SPEED_STEPS: f32 = 32.0;
    /// The steps in a cycle of two paces.
    pub const GAIT_STEPS: f32 = 4096.0;
}

impl Row for Player {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Same, |it| &mut it.id);
        table.column(Steady, |it| &mut it.time);
        table.column(Same, |it| &mut it.placements);
        table.array(Steady, |it| &mut it.root_mm);
        table.column(Same, |it| &mut it.ride);
        table.column(Same, |it| &mut it.ride_share);
        table.array(Same, |it| &mut it.velocity);
        table.array(Steady, |it| &mut it.aim);
        table.column(Same, |it| &mut it.gait);
        table.column(Same, |it| &mut it.crouch);
        table.column(Same, |it| &mut it.sights);
        table.column(Same, |it| &mut it.airborne);
        table.column(Same, |it| &mut it.eye_height_mm);
        table.column(Same, |it| &mut it.alive);
        table.column(Same, |it| &mut it.health);
        table.column(Same, |it| &mut it.max_health);
        table.column(Same, |it| &mut it.respawn_at);
        table.column(Same, |it| &mut it.killer);
        table.column(Same, |it| &mut it.weapon);
        table.column(Same, |it| &mut it.carried);
        table.column(Same, |it| &mut it.magazine);
        table.column(Same, |it| &mut it.reserve);
        table.column(Same, |it| &mut it.reload);
        table.column(Same, |it| &mut it.spread_microradians);
        table.column(Same, |it| &mut it.health_packs);
        table.column(Same, |it| &mut it.grenade_wait);
        table.column(Same, |it| &mut it.kills);
        table.column(Same, |it| &mut it.deaths);
    }
}

/// Where a mover is. It is stored so that the way in which movers travel is free to change.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mover {
    /// An index into the level's movers.
    pub index: u8,
    pub offset_mm: [i32; 3],
}

impl Row for Mover {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Same, |it| &mut it.index);
        table.array(Steady, |it| &mut it.offset_mm);
    }
}

/// A door that is not shut.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Door {
    /// An index into the level's doors.
    pub index: u8,
    /// 255 is fully open.
    pub opening: u8,
}

impl Row for Door {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Same, |it| &mut it.index);
        table.column(Steady, |it| &mut it.opening);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prop {
    /// 0 is a vehicle and 1 a grenade.
    pub kind: u8,
    /// A vehicle's index, or the tick at which a grenade explodes.
    pub number: u32,
    /// The player that predicts it.
    pub owner: Option<u32>,
    pub position_mm: [i32; 3],
    /// In 1/65536 of a turn.
    pub yaw: u16,
    /// Counts the times that it was put somewhere, and wraps. Nothing is interpolated across one.
    pub placements: u8,
}

impl Row for Prop {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Same, |it| &mut it.kind);
        table.column(Same, |it| &mut it.number);
        table.column(Same, |it| &mut it.owner);
        table.array(Steady, |it| &mut it.position_mm);
        table.column(Steady, |it| &mut it.yaw);
        table.column(Same, |it| &mut it.placements);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Item {
    /// 0 is a health pack and 1 ammunition. A weapon is 1 more than its index.
    pub kind: u8,
    pub position_mm: [i32; 3],
}

impl Row for Item {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Same, |it| &mut it.kind);
        table.array(Same, |it| &mut it.position_mm);
    }
}

/// A rocket in flight. It flies straight, so its row is the same in every tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rocket {
    pub owner: u32,
    /// The move that fired it.
    pub shot: u32,
    pub weapon: u8,
    /// When it was at its origin: a tick, and [steps](super::STEPS_PER_TICK) after that.
    pub launch_tick: u32,
    pub launch_steps: u16,
    pub origin_mm: [i32; 3],
    pub velocity_micrometres_per_s: [i32; 3],
}

impl Row for Rocket {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Same, |it| &mut it.owner);
        table.column(Same, |it| &mut it.shot);
        table.column(Same, |it| &mut it.weapon);
        table.column(Same, |it| &mut it.launch_tick);
        table.column(Same, |it| &mut it.launch_steps);
        table.array(Same, |it| &mut it.origin_mm);
        table.array(Same, |it| &mut it.velocity_micrometres_per_s);
    }
}

/// One for each shot, however many pellets it has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Muzzle {
    pub shooter: u32,
    pub weapon: u8,
}

impl Row for Muzzle {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Same, |it| &mut it.shooter);
        table.column(Same, |it| &mut it.weapon);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tracer {
    pub shooter: u32,
    pub weapon: u8,
    pub from_mm: [i32; 3],
    pub to_mm: [i32; 3],
}

impl Row for Tracer {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Same, |it| &mut it.shooter);
        table.column(Same, |it| &mut it.weapon);
        table.array(Same, |it| &mut it.from_mm);
        table.array(Same, |it| &mut it.to_mm);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Impact {
    pub at_mm: [i32; 3],
    pub on_character: bool,
}

impl Row for Impact {
    fn columns(table: &mut impl Columns<Self>) {
        table.array(Same, |it| &mut it.at_mm);
        table.column(Same, |it| &mut it.on_character);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Explosion {
    pub at_mm: [i32; 3],
}

impl Row for Explosion {
    fn columns(table: &mut impl Columns<Self>) {
        table.array(Same, |it| &mut it.at_mm);
    }
}

/// Hit markers, the victim's cue and the kill feed are all drawn from these.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Damage {
    /// `None` for a fall out of the world.
    pub attacker: Option<u32>,
    pub victim: u32,
    pub weapon: u8,
    pub from_mm: [i32; 3],
    pub dealt: u16,
    pub head: bool,
    pub killed: bool,
}

impl Row for Damage {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Same, |it| &mut it.attacker);
        table.column(Same, |it| &mut it.victim);
        table.column(Same, |it| &mut it.weapon);
        table.array(Same, |it| &mut it.from_mm);
        table.column(Same, |it| &mut it.dealt);
        table.column(Same, |it| &mut it.head);
        table.column(Same, |it| &mut it.killed);
    }
}
