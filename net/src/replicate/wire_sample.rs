//! One sample on the wire: its time, its continuity and its value, each against a baseline.
//!
//! A sample's *time* is the tick that its value shows. That is usually the snapshot's tick, but is
//! earlier for a value that was written before, or with `Server::set_at`. Its [`Continuity`] says
//! whether the value has teleported or come to rest, so that the client knows what not to blend.

use super::limits::MAX_ENTITY_BYTES;
use super::quantised;
use super::row::StateRow;
use super::value::Value;
use crate::Tick;
use crate::rewind::{Continuity, Sample};
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::codec::Bytes;
use crate::wire::delta::Delta;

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
        Value::Bytes(bytes) => write_bytes(out, row, bytes, baseline),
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

/// Against a baseline, it is a delta unless that is longer.
#[inline(never)]
fn write_bytes(
    out: &mut BitWriter,
    row: &StateRow,
    bytes: &[u8],
    baseline: Option<&Sample<Value>>,
) {
    let Some(old) = baseline else { return out.blob(bytes) };
    let delta = old.value.bytes().and_then(|old| Delta::between(&row.layout, old, bytes));
    let delta = delta.filter(|delta| delta.bits() < 8 * bytes.len());
    out.flag(delta.is_some());
    match delta {
        Some(delta) => delta.write(out),
        None => out.blob(bytes),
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
    payload: Payload,
}

/// An index into [`Payloads`].
enum Payload {
    /// They are differences if the sample is a delta.
    Fields(u32),
    Bytes(u32),
    Delta(u32),
}

/// The values of a datagram's samples. They are kept apart, so that a sample is cheap to move.
#[derive(Default)]
pub(super) struct Payloads {
    fields: Vec<i32>,
    bytes: Vec<Bytes>,
    deltas: Vec<Delta>,
}

impl Payloads {
    pub fn clear(&mut self) {
        self.fields.clear();
        self.bytes.clear();
        self.deltas.clear();
    }
}

impl WireSample {
    #[inline]
    pub fn read(
        from: &mut BitReader,
        row: &StateRow,
        tick: Tick,
        payloads: &mut Payloads,
    ) -> Result<WireSample, Malformed> {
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
        let Payloads { fields, bytes, deltas } = payloads;
        let payload = if row.fields.is_some() {
            quantised::read(from, &row.codings, is_delta, fields)?;
            Payload::Fields((fields.len() - row.codings.len()) as u32)
        } else if is_delta && from.flag()? {
            deltas.push(Delta::read(from)?);
            Payload::Delta(deltas.len() as u32 - 1)
        } else {
            bytes.push(from.blob()?);
            Payload::Bytes(bytes.len() as u32 - 1)
        };
        Ok(WireSample { tick, time, continuity, is_delta, payload })
    }

    /// `None` if it needs a baseline and has none.
    #[inline]
    pub fn resolve(
        &self,
        row: &StateRow,
        payloads: &Payloads,
        baseline: Option<&Sample<Value>>,
    ) -> Option<Sample<Value>> {
        let value = match self.payload {
            Payload::Fields(first) => {
                let read = &payloads.fields[first as usize..][..row.codings.len()];
                let mut fields = Value::zeroed_fields(read.len());
                if self.is_delta {
                    let old = baseline?;
                    let ticks = self.time.since(old.time);
                    quantised::add_baseline(
                        &row.codings,
                        read,
                        old.value.fields()?,
                        ticks,
                        &mut fields,
                    );
                } else {
                    fields.copy_from_slice(read);
                }
                Value::Fields(fields)
            }
            Payload::Bytes(at) => Value::Bytes(payloads.bytes[at as usize].clone()),
            Payload::Delta(at) => {
                let bytes =
                    payloads.deltas[at as usize].apply(&row.layout, baseline?.value.bytes()?);
                Value::Bytes(bytes.filter(|bytes| bytes.len() <= MAX_ENTITY_BYTES)?)
            }
        };
        let continuity = self.continuity.or(baseline.map(|old| old.continuity))?;
        Some(Sample { tick: self.tick, time: self.time, value, continuity })
    }
}
