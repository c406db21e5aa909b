//! The stored format, which docs/recordings.md describes.
//!
//! Every later release must read these types as they are. They share nothing with the simulation,
//! so that it can change without them. `Entries` holds `net`'s own stored types. To store something new, add a [`Kind`] of record,
//! or add a variant at the end of an enum and raise [`VERSION`].

mod codec;
mod encounters;
mod entries;
mod facts;
mod header;
mod level;
mod picture_rows;
pub mod pictures;
mod pose;
mod records;
mod table;
mod ticks;

pub use encounters::{Encounters, Vehicle};
pub use entries::Entries;
pub use facts::{
    Damage, Event, Facts, Link, Obstacle, Outcome, Pass, Refusal, Shot, Target, Weapon,
};
pub use header::{Header, WeaponInfo};
pub use level::{Door, Level, LevelChange, Mover, Surface};
pub use pose::Pose;
pub use records::{Kind, MAGIC, Reader, Record, VERSION, Writer};
pub use ticks::{Command, Hashes, Input, Move, Request, Samples, Tick, Ticks, View, ViewFault};

/// Times finer than a tick are counted in this many steps to the tick.
pub const STEPS_PER_TICK: f64 = 4096.0;

/// What one kind of record holds.
pub trait Content: Sized {
    const KIND: Kind;
    /// The bytes, in runs of like numbers. Each run is compressed with a code of its own.
    fn pack(self) -> Vec<Vec<u8>>;
    fn unpack(bytes: &[u8]) -> Result<Self, String>;
}
