//! One sample on the wire: its time, its continuity and its value, each against a baseline.
//!
//! A sample's *time* is the tick that its value shows. That is usually the snapshot's tick, but is
//! earlier for a value that was written before, or with `Server::set_at`. Its [`Continuity`] says
//! whether the value has teleported or come to rest, so that the client knows what not to blend.

use super::quantised;
use super::row::StateRow;
use super::value::Value;
use crate::Tick;
use crate::rewind::{Continuity, Sample};
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};

/// Writes a sample for the snapshot of `tick`, to a reader that has `baseline`.
#[inline(always)]
pub(super) fn write_sample(
    out: &mut BitWriter,
    row: &StateRow,
    tick: Tick,
    sample: &Sample<Value>,
    baseline: Option<&Sample<Value>>,
) {
    let same_continuity = baseline.is_some_and(|old| old.continuity == sample.continuity);
    if !out.flag(same_continuity && sample.time == tick) {
        write_timing(out, tick, sample, baseline.is_some(), same_continuity);
    }
    match &sample.value {
        Value::Bytes(bytes) => out.blob(bytes),
        Value::Fields(fields) => {
            let old = baseline.and_then(|old| Some((old.value.fields()?, old.time)));
            match old.zip(row.write_delta) {
                Some(((old, then), write)) => {
                    write(out, &row.codings, fields, old, sample.time.since(then))
                }
                None => quantised::write_whole(out, fields),
            }
        }
    }
}

#[inline(never)]
fn write_timing(
    out: &mut BitWriter,
    tick: Tick,
    sample: &Sample<Value>,
    is_delta: bool,
    same_continuity: bool,
) {
    out.signed(tick.since(sample.time), 1);
    if !out.flag(same_continuity) {
        out.flag(is_delta);
        out.write(sample.continuity.teleports.into(), 8);
        out.flag(sample.continuity.resting);
        out.signed(sample.time.since(sample.continuity.woke), 4);
    }
}

/// A sample as it came, before its baseline is applied.
pub(super) struct WireSample {
    tick: Tick,
    time: Tick,
    /// `None` for the baseline's.
    continuity: Option<Continuity>,
    pub is_delta: bool,
    value: Value,
}

impl WireSample {
    pub fn read(from: &mut BitReader, row: &StateRow, tick: Tick) -> Result<WireSample, Malformed> {
        let mut time = tick;
        let mut continuity = None;
        let mut is_delta = true;
        if !from.flag()? {
            time = tick - from.signed(1)? as u32;
            if !from.flag()? {
                is_delta = from.flag()?;
                let teleports = from.read(8)? as u8;
                let resting = from.flag()?;
                continuity =
                    Some(Continuity { teleports, resting, woke: time - from.signed(4)? as u32 });
            }
        }
        let value = if row.fields.is_some() {
            let mut fields = Value::zeroed_fields(row.codings.len());
            quantised::read(from, &row.codings, is_delta, &mut fields)?;
            Value::Fields(fields)
        } else {
            Value::Bytes(from.blob()?)
        };
        Ok(WireSample { tick, time, continuity, is_delta, value })
    }

    /// `None` if it needs a baseline and has none.
    pub fn resolve(
        mut self,
        row: &StateRow,
        baseline: Option<&Sample<Value>>,
    ) -> Option<Sample<Value>> {
        if let (true, Value::Fields(fields)) = (self.is_delta, &mut self.value) {
            let old = baseline?;
            quantised::add_baseline(
                &row.codings,
                fields,
                old.value.fields()?,
                self.time.since(old.time),
            );
        }
        let continuity = self.continuity.or(baseline.map(|old| old.continuity))?;
        Some(Sample { tick: self.tick, time: self.time, value: self.value, continuity })
    }
}
