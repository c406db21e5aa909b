//! A plain component in a snapshot: whole, as a delta or a patch on its baseline, or as a note that it
//! is streamed. A delta suits numbers that change, and a patch suits a list whose elements move.

use super::limits::MAX_ENTITY_BYTES;
use super::value::Value;
use super::versions::Versions;
use crate::Tick;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::codec::Bytes;
use crate::wire::delta::Delta;
use crate::wire::layout::Layout;
use crate::wire::{Malformed, patch};

/// The most that the note of a streamed component takes.
pub(super) const STREAMED_NOTE_BYTES: usize = 5;

/// Looking for a patch is slow, so it is done only where the value and its delta are this long.
const MIN_PATCHED_BYTES: usize = 16;

/// Writes whichever form has the shortest contents.
pub(super) fn write_plain(
    out: &mut BitWriter,
    layout: &Layout,
    versions: &Versions,
    baseline: Option<Tick>,
) {
    let new = versions.newest().bytes().unwrap_or_default();
    let old = baseline.and_then(|tick| versions.baseline(tick));
    let delta = old.and_then(|old| Delta::between(layout, old, new));
    let delta = delta.filter(|delta| delta.bits() < 8 * new.len());
    let least_bytes = delta.as_ref().map_or(new.len(), |delta| delta.bits() / 8);
    let patch =
        old.filter(|_| least_bytes >= MIN_PATCHED_BYTES).and_then(|old| patch::diff(old, new));
    match (patch.filter(|patch| patch.len() < least_bytes), delta) {
        (Some(patch), _) => {
            out.write(0b011, 3);
            out.blob(&patch);
        }
        (None, Some(delta)) => {
            out.write(0b111, 3);
            delta.write(out);
        }
        (None, None) => {
            out.flag(false);
            out.blob(new);
        }
    }
}

pub(super) fn write_streamed_note(out: &mut BitWriter, since: Tick) {
    out.flag(true);
    out.flag(false);
    out.write(since.0.into(), 32);
}

pub(super) enum WirePlain {
    Whole(Bytes),
    Delta(Delta),
    Patch(Bytes),
    Streamed { since: Tick },
}

impl WirePlain {
    pub fn read(from: &mut BitReader) -> Result<WirePlain, Malformed> {
        Ok(if !from.flag()? {
            WirePlain::Whole(from.blob()?)
        } else if !from.flag()? {
            WirePlain::Streamed { since: Tick(from.read(32)? as u32) }
        } else if from.flag()? {
            WirePlain::Delta(Delta::read(from)?)
        } else {
            WirePlain::Patch(from.blob()?)
        })
    }

    /// `None` if it is streamed, or does not fit `baseline`.
    pub fn resolve(&self, layout: &Layout, baseline: Option<&[u8]>) -> Option<Value> {
        Some(Value::Bytes(match self {
            WirePlain::Whole(bytes) => bytes.clone(),
            WirePlain::Delta(delta) => {
                delta.apply(layout, baseline?).filter(|bytes| bytes.len() <= MAX_ENTITY_BYTES)?
            }
            WirePlain::Patch(patch) => {
                patch::apply(baseline?, patch, MAX_ENTITY_BYTES).ok()?.into()
            }
            WirePlain::Streamed { .. } => return None,
        }))
    }
}
