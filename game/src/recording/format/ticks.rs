//! What went into each tick, and hashes of what came of it. Players are named by their numbers.

use std::collections::BTreeMap;
use std::mem::take;

use serde::{Deserialize, Serialize};

use super::codec::{Way, decode_lengthened, encode, next};
use super::{Content, Encounters, Kind};

/// About a second of ticks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ticks(pub Vec<Tick>);

/// The fields that serde skips are stored in columns, after the rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tick {
    /// The server's number. After a stall some are missing.
    pub number: u32,
    pub leaves: Vec<u32>,
    pub joins: Vec<(u32, String)>,
    pub moves: Vec<Move>,
    pub requests: Vec<(u32, Request)>,
    pub commands: Vec<(u32, Command)>,
    pub samples: Vec<Samples>,
    #[serde(skip)]
    pub hashes: Hashes,
    /// For each move that met something, with its place in `moves`, in that order. Since format 3.
    #[serde(skip)]
    pub encounters: Vec<(u32, Encounters)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub player: u32,
    /// How many ticks after its own it was run.
    pub late: i32,
    /// `None` for a forced move.
    pub input: Option<Input>,
    /// For a move that fires: its view as checked, or why that was refused.
    #[serde(skip)]
    pub view: Option<Result<View, ViewFault>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub flags: u8,
    #[serde(skip)]
    pub stick: [i8; 2],
    /// Yaw and pitch, in 1/65536 of a turn.
    #[serde(skip)]
    pub aim: [i16; 2],
}

/// In [steps](super::STEPS_PER_TICK).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// From the time of the shooter's eye to the tick of the move.
    pub eye_age: i64,
    /// From the time of the targets to that of the eye.
    pub lag: i64,
    /// From the time that the shooter claimed to the time that was used.
    pub moved_by: i64,
    pub clamped: Option<ViewFault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ViewFault {
    Other,
    Malformed,
    Future,
    TooOld,
    OutOfStep,
    BeyondDelay,
    InventedGap,
    EyeOutOfStep,
    /// Since format 2, as is the next.
    Outage,
    Starved,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Reload,
    PickUp(u32),
    UseHealthPack,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    Push([f32; 3]),
    TeleportTo([f32; 3]),
    TeleportOnto(u8),
    GiveLauncher,
    /// By its index. Since format 3.
    GiveWeapon(u8),
}

/// Two samples of a character that a shot was traced against. A rocket's catch-up has many.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    pub shooter: u32,
    /// As in the shot's move.
    pub late: i32,
    pub target: u32,
    /// How many ticks ago each was recorded.
    pub before: i32,
    pub after: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hashes {
    /// Finds the tick that differs.
    pub all: [u8; 4],
    /// Finds the entity: the players by number, then the match, the items and the rockets. In a level with
    /// doors or vehicles, those come last.
    pub each: Vec<u8>,
}

impl Ticks {
    fn take_differences(&mut self, way: Way) {
        let mut number = 0;
        let mut players = BTreeMap::<u32, (i32, Input, i64)>::new();
        for tick in &mut self.0 {
            way.step(&mut tick.number, &mut number);
            let mut player = 0;
            for next in &mut tick.moves {
                way.step(&mut next.player, &mut player);
                let (late, last, lag) = players.entry(player).or_default();
                way.step(&mut next.late, late);
                if let Some(input) = &mut next.input {
                    let changed = input.flags ^ last.flags;
                    last.flags = if way == Way::Pack { input.flags } else { changed };
                    input.flags = changed;
                    way.step(&mut input.stick, &mut last.stick);
                    way.step(&mut input.aim, &mut last.aim);
                }
                if let Some(Ok(view)) = &mut next.view {
                    way.step(&mut view.lag, lag);
                }
            }
        }
    }
}

impl Content for Ticks {
    const KIND: Kind = Kind::TICKS;

    fn pack(mut self) -> Vec<Vec<u8>> {
        self.take_differences(Way::Pack);
        let hashes: Vec<_> = self.0.iter_mut().map(|tick| take(&mut tick.hashes)).collect();
        let met: Vec<_> = self.0.iter_mut().map(|tick| take(&mut tick.encounters)).collect();
        let moves = || self.0.iter().flat_map(|tick| &tick.moves);
        let inputs = || moves().filter_map(|next| next.input);
        let sticks: Vec<_> = inputs().map(|input| input.stick).collect();
        let aims: Vec<_> = inputs().map(|input| input.aim).collect();
        let views: Vec<_> = moves().map(|next| next.view).collect();
        vec![
            encode(&self.0),
            encode(&sticks),
            encode(&aims),
            encode(&views),
            encode(&hashes),
            encode(&met),
        ]
    }

    fn unpack(bytes: &[u8]) -> Result<Ticks, String> {
        let (columns, met): (_, Vec<_>) = decode_lengthened(bytes)?;
        let (rows, sticks, aims, views, hashes): (_, Vec<_>, Vec<_>, Vec<_>, Vec<_>) = columns;
        let mut met = met.into_iter();
        let (mut ticks, mut hashes) = (Ticks(rows), hashes.into_iter());
        let (mut inputs, mut views) = (sticks.into_iter().zip(aims), views.into_iter());
        for tick in &mut ticks.0 {
            tick.hashes = next(&mut hashes)?;
            tick.encounters = met.next().unwrap_or_default();
            for run in &mut tick.moves {
                run.view = next(&mut views)?;
                if let Some(input) = &mut run.input {
                    (input.stick, input.aim) = next(&mut inputs)?;
                }
            }
        }
        ticks.take_differences(Way::Unpack);
        Ok(ticks)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_move() -> impl Strategy<Value = Move> {
        let input = any::<Option<(u8, [i8; 2], [i16; 2])>>()
            .prop_map(|input| input.map(|(flags, stick, aim)| Input { flags, stick, aim }));
        (0..4u32, any::<i32>(), input, any::<Option<i64>>()).prop_map(
            |(player, late, input, lag)| {
                let view = lag.map(|lag| Ok(View { eye_age: 7, lag, moved_by: -3, clamped: None }));
                Move { player, late, input, view }
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn ticks_come_back_as_they_were(
            rows in prop::collection::vec((any::<u32>(), prop::collection::vec(any_move(), 0..6)), 0..5)
        ) {
            let tick = |(number, moves): (u32, _)| {
                let hashes = Hashes { all: number.to_le_bytes(), each: vec![1, 2] };
                Tick { number, moves, hashes, ..Tick::default() }
            };
            let ticks = Ticks(rows.into_iter().map(tick).collect());
            prop_assert_eq!(Ticks::unpack(&ticks.clone().pack().concat()), Ok(ticks));
        }
    }
}
