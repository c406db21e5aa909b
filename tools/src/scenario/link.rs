//! A link as a scenario or a command line gives it: a profile's name, or a table.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use hindsight_net::transport::{CapacityTrace, Direction, Lane, Link, LinkProfile};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::Fault;
use super::check::fault;
use super::trace_files::TraceFiles;
use super::values::{Whole, Within};

/// A link's profile and its capacity traces.
#[derive(Clone, Debug, Default)]
pub struct LinkPlan {
    pub profile: LinkProfile,
    pub traces: Traces,
}

impl FromStr for LinkPlan {
    type Err = String;

    /// Reads a profile's name or an inline table, whose traces are relative to the current folder.
    fn from_str(text: &str) -> Result<LinkPlan, String> {
        let text = text.trim();
        if !text.contains(['{', '=']) {
            let profile = text.parse().map_err(|error| format!("{error}, or a table in braces"))?;
            return Ok(LinkPlan { profile, traces: Traces::default() });
        }
        if !text.starts_with('{') {
            return Err("put a table in braces, such as { down = { kbit = 128 } }".into());
        }
        let value = toml::de::ValueDeserializer::parse(text).and_then(LinkValue::deserialize);
        let value = value.map_err(|error| {
            // The message for a bad value does not name its key, so quote the text up to that
            // value.
            let before = error.span().and_then(|span| text.get(..span.end));
            let place = before.map(|before| format!(" (at the end of `{before}`)"));
            format!("{}{}", error.message().trim(), place.unwrap_or_default())
        })?;
        value.open(&mut TraceFiles::new(Path::new(""))).map_err(|fault| fault.cause)
    }
}

/// For each direction that has one: a capacity trace, and where to start in it.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    down: Option<(CapacityTrace, Duration)>,
    up: Option<(CapacityTrace, Duration)>,
}

impl Traces {
    /// Replaces the traces of a client's link with these, from the time `start` on.
    pub fn start(&self, link: &Link, start: Duration) {
        for (direction, trace) in
            [(Direction::Incoming, &self.down), (Direction::Outgoing, &self.up)]
        {
            match trace {
                Some((trace, skip)) => link.set_trace(direction, trace.clone(), start, *skip),
                None => link.clear_trace(direction),
            }
        }
    }
}

/// The directions of a link that a pause stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    Down,
    Up,
    #[default]
    Both,
}

impl Way {
    /// As a client's link names them.
    pub fn directions(self) -> &'static [Direction] {
        match self {
            Way::Down => &[Direction::Incoming],
            Way::Up => &[Direction::Outgoing],
            Way::Both => &[Direction::Incoming, Direction::Outgoing],
        }
    }
}

/// The value of a `link` key, whose trace files have not been read yet.
#[derive(Default)]
pub(super) struct LinkValue {
    profile: LinkProfile,
    down: LaneTable,
    up: LaneTable,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LinkTable {
    delay_ms: [Within<0, 60_000>; 2],
    loss: Within<0, 1>,
    duplicate: Within<0, 1>,
    down: LaneTable,
    up: LaneTable,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { kbit = 128 }")]
struct LaneTable {
    kbit: Option<Whole<1, 100_000_000>>,
    queue_bytes: Option<Whole<1, 1_000_000_000>>,
    trace: Option<Spanned<String>>,
    trace_skip_s: Option<Spanned<Within<0, 86_400>>>,
    mtu: Option<Whole<1, 65_535>>,
    burst_ms: Within<0, 60_000>,
}

impl LinkValue {
    pub fn open(&self, files: &mut TraceFiles) -> Result<LinkPlan, Fault> {
        let traces = Traces { down: self.down.open_trace(files)?, up: self.up.open_trace(files)? };
        Ok(LinkPlan { profile: self.profile, traces })
    }
}

impl LaneTable {
    fn lane(&self) -> Lane {
        let mut lane = Lane::default();
        lane.kbit = self.kbit.map(|kbit| kbit.0);
        lane.queue_bytes = self.queue_bytes.map_or(lane.queue_bytes, |bytes| bytes.0 as usize);
        lane.mtu = self.mtu.map(|bytes| bytes.0 as usize);
        lane.burst = self.burst_ms.millis();
        lane
    }

    fn open_trace(
        &self,
        files: &mut TraceFiles,
    ) -> Result<Option<(CapacityTrace, Duration)>, Fault> {
        match (&self.trace, &self.trace_skip_s) {
            (None, None) => Ok(None),
            (None, Some(skip)) => Err(fault(skip, "`trace_skip_s` needs a `trace`")),
            (Some(name), _) if self.kbit.is_some() => {
                Err(fault(name, "give `kbit` or `trace`, not both"))
            }
            (Some(name), skip) => {
                let trace = files.open(name.get_ref()).map_err(|cause| fault(name, cause))?;
                let skip = skip.as_ref().map_or(Duration::ZERO, |skip| skip.get_ref().seconds());
                Ok(Some((trace, skip)))
            }
        }
    }
}

impl<'de> Deserialize<'de> for LinkValue {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<LinkValue, D::Error> {
        from.deserialize_any(NameOrTable)
    }
}

struct NameOrTable;

impl<'de> Visitor<'de> for NameOrTable {
    type Value = LinkValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        LinkProfile::NAMED.iter().try_for_each(|(name, _)| write!(f, "{name}, "))?;
        f.write_str("or a table with delay_ms, loss, duplicate, down and up")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<LinkValue, E> {
        Ok(LinkValue { profile: name.parse().map_err(E::custom)?, ..LinkValue::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<LinkValue, A::Error> {
        let LinkTable { delay_ms: [least, most], loss, duplicate, down, up } =
            LinkTable::deserialize(MapAccessDeserializer::new(table))?;
        let mut profile = LinkProfile::new(least.millis(), most.millis(), loss.0, duplicate.0)
            .map_err(A::Error::custom)?;
        profile.down = down.lane();
        profile.up = up.lane();
        Ok(LinkValue { profile, down, up })
    }
}
