//! The libraries that are built on Bevy, each in every set-up that could be its best.

mod apps;
mod extras;
mod fields;
mod layout;
mod lightyear;
mod replicon;

use ::lightyear::prelude::CompressionConfig;

use self::apps::{Apps, Library};
use self::layout::Layout;
use self::lightyear::Lightyear;
use self::replicon::Replicon;
use crate::replication::contender::Entry;

const REPLICON: &str = "bevy_replicon 0.44.3";
const LIGHTYEAR: &str = "lightyear 0.30.1";

pub fn entries() -> Vec<Entry> {
    let plain = || Lightyear { compression: CompressionConfig::DISABLED };
    let lz4 = || Lightyear { compression: CompressionConfig::LZ4 };
    let mut entries = Vec::new();
    for layout in Layout::SHARED {
        entries.push(entry(REPLICON, layout.name(), layout, Replicon::default));
        entries.push(entry(LIGHTYEAR, layout.name(), layout, plain));
    }
    let diffs = Layout::PoseDiffs;
    entries.push(entry(REPLICON, diffs.name(), diffs, Replicon::default));
    entries.push(entry(
        LIGHTYEAR,
        "velocity and height on change, LZ4",
        Layout::HeightOnChange,
        lz4,
    ));
    entries
}

fn entry<L: Library>(
    library: &'static str,
    setup: &'static str,
    layout: Layout,
    new: fn() -> L,
) -> Entry {
    let start = move |kind, players| Box::new(Apps::new(new(), layout, kind, players)) as _;
    Entry { library, setup, start: Box::new(start) }
}
