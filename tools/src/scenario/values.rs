//! Values that check themselves as they are read, so that an error has its line.

use std::fmt;
use std::time::Duration;

use hindsight_net::transport::LinkProfile;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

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

/// A profile's name, or a table.
#[derive(Clone, Copy)]
pub(super) struct Link(pub LinkProfile);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LinkTable {
    delay_ms: [Within<0, 60_000>; 2],
    loss: Within<0, 1>,
    duplicate: Within<0, 1>,
}

impl<'de> Deserialize<'de> for Link {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Link, D::Error> {
        from.deserialize_any(Link(LinkProfile::PERFECT))
    }
}

impl<'de> Visitor<'de> for Link {
    type Value = Link;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("perfect, average, bad, awful, or a table with delay_ms, loss and duplicate")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Link, E> {
        name.parse().map(Link).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Link, A::Error> {
        let LinkTable { delay_ms: [least, most], loss, duplicate } =
            LinkTable::deserialize(MapAccessDeserializer::new(table))?;
        LinkProfile::new(least.millis(), most.millis(), loss.0, duplicate.0)
            .map(Link)
            .map_err(A::Error::custom)
    }
}
