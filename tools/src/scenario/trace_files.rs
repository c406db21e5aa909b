//! Reads the capacity traces that a scenario names, each file once.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use hindsight_net::transport::{CapacityTrace, InvalidTrace};

/// For all the trace files of one scenario together.
const MAX_TOTAL_BYTES: usize = 256 << 20;

pub(super) struct TraceFiles {
    folder: PathBuf,
    /// By canonical path.
    loaded: BTreeMap<PathBuf, CapacityTrace>,
    total_bytes: usize,
}

impl TraceFiles {
    /// Names are relative to `folder`.
    pub fn new(folder: &Path) -> TraceFiles {
        TraceFiles { folder: folder.to_owned(), loaded: BTreeMap::new(), total_bytes: 0 }
    }

    pub fn open(&mut self, name: &str) -> Result<CapacityTrace, String> {
        let path = self.folder.join(name);
        self.load(&path).map_err(|cause| format!("trace {}: {cause}", path.display()))
    }

    fn load(&mut self, path: &Path) -> Result<CapacityTrace, Box<dyn Error>> {
        let path = path.canonicalize()?;
        if let Some(trace) = self.loaded.get(&path) {
            return Ok(trace.clone());
        }
        let mut bytes = Vec::new();
        File::open(&path)?.take(CapacityTrace::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > CapacityTrace::MAX_BYTES {
            return Err(InvalidTrace::TooLong.into());
        }
        self.total_bytes += bytes.len();
        if self.total_bytes > MAX_TOTAL_BYTES {
            let most = MAX_TOTAL_BYTES >> 20;
            return Err(format!("a scenario's traces may be at most {most} MiB together").into());
        }
        let text =
            String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text; save it as UTF-8")?;
        let trace: CapacityTrace = text.parse()?;
        self.loaded.insert(path, trace.clone());
        Ok(trace)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_once_however_it_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let mut files = TraceFiles::new(folder.path());
        std::fs::write(folder.path().join("a.up"), "5\n").unwrap();
        let first = files.open("a.up").unwrap();
        std::fs::write(folder.path().join("a.up"), "spoilt").unwrap();
        assert_eq!(files.open("./a.up"), Ok(first));
    }
}
