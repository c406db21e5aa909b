//! One component of one entity, on either end.

use std::sync::Arc;

use super::value::Value;
use super::versions::Versions;
use crate::{History, Tick};

pub(super) enum ComponentData {
    Plain(Versions),
    /// For an interpolated or quantised type.
    Sampled(History<Value>),
    /// A plain value that did not fit beside its entity's others. Snapshots only say that it is there,
    /// and its bytes come in reliable messages.
    Streamed {
        /// On a client, `None` until the first has come.
        value: Option<Arc<Value>>,
        /// When it began to be streamed. A message with another tick is about another component.
        since: Tick,
    },
}

impl ComponentData {
    #[inline]
    pub fn value(&self) -> Option<&Value> {
        match self {
            ComponentData::Plain(versions) => Some(versions.newest()),
            ComponentData::Sampled(history) => Some(&history.newest()?.value),
            ComponentData::Streamed { value, .. } => value.as_deref(),
        }
    }

    pub fn history(&self) -> Option<&History<Value>> {
        if let ComponentData::Sampled(history) = self { Some(history) } else { None }
    }

    /// Its length if it is streamed, and otherwise 0.
    pub fn streamed_bytes(&self) -> usize {
        let ComponentData::Streamed { value: Some(value), .. } = self else { return 0 };
        value.bytes().map_or(0, <[u8]>::len)
    }
}
