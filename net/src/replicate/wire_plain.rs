//! A plain component in a snapshot: whole, as a patch on its baseline, or as a note that it is streamed.

use super::limits::MAX_ENTITY_BYTES;
use super::value::Value;
use super::versions::Versions;
use crate::Tick;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::codec::Bytes;
use crate::wire::{Malformed, patch};

/// The most that the note of a streamed component takes.
pub(super) const STREAMED_NOTE_BYTES: usize = 5;

pub(super) fn write_plain(out: &mut BitWriter, versions: &Versions, baseline: Option<Tick>) {
    let new = versions.newest().bytes().unwrap_or_default();
    let old = baseline.and_then(|tick| versions.baseline(tick));
    match old.and_then(|old| patch::diff(old, new)) {
        Some(patch) => {
            out.write(0b11, 2);
            out.blob(&patch);
        }
        None => {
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
    Patch(Bytes),
    Streamed { since: Tick },
}

impl WirePlain {
    pub fn read(from: &mut BitReader) -> Result<WirePlain, Malformed> {
        Ok(if !from.flag()? {
            WirePlain::Whole(from.blob()?)
        } else if from.flag()? {
            WirePlain::Patch(from.blob()?)
        } else {
            WirePlain::Streamed { since: Tick(from.read(32)? as u32) }
        })
    }

    /// `None` if it is streamed, or is a patch that does not fit `baseline`.
    pub fn resolve(self, baseline: Option<&[u8]>) -> Option<Value> {
        Some(Value::Bytes(match self {
            WirePlain::Whole(bytes) => bytes,
            WirePlain::Patch(patch) => {
                patch::apply(baseline?, &patch, MAX_ENTITY_BYTES).ok()?.into()
            }
            WirePlain::Streamed { .. } => return None,
        }))
    }
}
