//! Numbers that check their range as they are deserialised, so that an error can give its line.

use std::time::Duration;

use serde::Deserialize;

/// A number from `LEAST` to `MOST`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Within<const LEAST: i64, const MOST: i64>(pub f64);

impl<const LEAST: i64, const MOST: i64> TryFrom<f64> for Within<LEAST, MOST> {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        match (LEAST as f64..=MOST as f64).contains(&number) {
            true => Ok(Within(number)),
            false => Err(format!("{number} is out of range, expected from {LEAST} to {MOST}")),
        }
    }
}

impl<const MOST: i64> Within<0, MOST> {
    pub fn seconds(self) -> Duration {
        Duration::from_secs_f64(self.0)
    }

    pub fn millis(self) -> Duration {
        Duration::from_secs_f64(self.0 / 1000.0)
    }
}

/// A whole number from `LEAST` to `MOST`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Within<LEAST, MOST>")]
pub(super) struct Whole<const LEAST: i64, const MOST: i64>(pub u32);

impl<const LEAST: i64, const MOST: i64> TryFrom<Within<LEAST, MOST>> for Whole<LEAST, MOST> {
    type Error = String;

    fn try_from(Within(number): Within<LEAST, MOST>) -> Result<Self, String> {
        match number.fract() == 0.0 {
            true => Ok(Whole(number as u32)),
            false => Err(format!("{number} is not a whole number")),
        }
    }
}
