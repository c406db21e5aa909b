//! A stretch of `net`'s shot log, as the same JSON lines that any game's log has.

use hindsight_net::shot_log::Entry;

use super::{Content, Kind};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entries(pub Vec<Entry>);

impl Content for Entries {
    const KIND: Kind = Kind::SHOT_LOG;

    fn pack(self) -> Vec<Vec<u8>> {
        let line = |entry| serde_json::to_string(entry).expect("plain data encodes") + "\n";
        vec![self.0.iter().map(line).collect::<String>().into_bytes()]
    }

    fn unpack(bytes: &[u8]) -> Result<Entries, String> {
        let entries = serde_json::Deserializer::from_slice(bytes).into_iter();
        // The error's text may quote the file.
        let why = |error: serde_json::Error| format!("its line {} is no entry", error.line());
        entries.collect::<Result<_, _>>().map(Entries).map_err(why)
    }
}
