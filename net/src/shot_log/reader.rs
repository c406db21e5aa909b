//! Reads what the `writer` wrote. No line is believed until its block's checksum has been checked.

use std::io::{self, BufRead, BufReader, Read, Take};

use flate2::bufread::GzDecoder;

use super::entry::{Entry, VERSION};
use super::gathered::{Ending, ReadError, ShotLog};
use super::shot::LoggedShot;
use super::writer::SIGNATURE;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Of one block, inflated.
const MAX_BLOCK_BYTES: usize = 64 << 20;
const MAX_LINE_BYTES: usize = 1 << 20;

impl ShotLog {
    /// Reads a log as far as it goes, and keeps the shots for which `keep` holds. One that is cut or
    /// damaged after its header is no error: its [`ending`](Self::ending) says so.
    pub fn read(
        from: impl Read,
        keep: impl FnMut(&LoggedShot) -> bool,
    ) -> Result<ShotLog, ReadError> {
        let from = BufReader::new(from).take(u64::MAX);
        let mut lines = Lines { from, offset: 0, block: Vec::new(), used: 0 };
        let start = lines.from.fill_buf().map_err(ReadError::Io)?;
        if start.is_empty() || start.iter().zip(GZIP_MAGIC).any(|(&byte, magic)| byte != magic) {
            return Err(ReadError::Foreign);
        }
        let first = lines.next()?.ok_or(ReadError::NoMatch)?;
        let first: serde_json::Value = serde_json::from_slice(first).unwrap_or_default();
        match first[SIGNATURE].as_u64() {
            Some(newer) if newer > VERSION.into() => return Err(ReadError::Newer(newer)),
            Some(1..) => {}
            _ => return Err(ReadError::Foreign),
        }
        let Entry::Header(header) = lines.entry()?.ok_or(ReadError::NoMatch)? else {
            return Err(lines.damaged("it has no header"));
        };

        let mut fault = None;
        let mut has_ended = false;
        let entries = std::iter::from_fn(|| match lines.entry() {
            Ok(Some(_)) | Err(ReadError::Damaged { .. }) if has_ended => {
                fault = Some(lines.damaged("something follows the end of the log"));
                None
            }
            Ok(entry) => entry.inspect(|entry| has_ended = *entry == Entry::End),
            Err(error) => {
                fault = Some(error);
                None
            }
        });
        let mut log = ShotLog::gather(header, entries, keep);
        log.ending = fault.map_or(log.ending, Ending::Unreadable);
        Ok(log)
    }
}

struct Lines<R> {
    /// Its limit counts the bytes that have been read.
    from: Take<BufReader<R>>,
    /// Where `block` begins in the file.
    offset: u64,
    block: Vec<u8>,
    used: usize,
}

impl<R: Read> Lines<R> {
    fn entry(&mut self) -> Result<Option<Entry>, ReadError> {
        let entry = self.next()?.map(serde_json::from_slice).transpose();
        // The error may quote the file.
        entry.map_err(|error| self.damaged(&crate::protocol::plain_text(&error.to_string(), 200)))
    }

    /// `None` after the last whole block.
    fn next(&mut self) -> Result<Option<&[u8]>, ReadError> {
        while self.used >= self.block.len() {
            if !self.read_block()? {
                return Ok(None);
            }
        }
        let line = self.block[self.used..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        self.used += line.len() + 1;
        match line.len() {
            ..=MAX_LINE_BYTES => Ok(Some(line)),
            _ => Err(self.damaged("a line is longer than 1 MiB")),
        }
    }

    fn read_block(&mut self) -> Result<bool, ReadError> {
        self.offset = u64::MAX - self.from.limit();
        self.block.clear();
        self.used = 0;
        let mut inflated = GzDecoder::new(&mut self.from).take(MAX_BLOCK_BYTES as u64 + 1);
        match inflated.read_to_end(&mut self.block) {
            Ok(..=MAX_BLOCK_BYTES) => Ok(true),
            Ok(_) => Err(self.damaged("it inflates beyond 64 MiB")),
            Err(error) => match error.kind() {
                io::ErrorKind::UnexpectedEof => Ok(false),
                io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
                    Err(self.damaged(&error.to_string()))
                }
                _ => Err(ReadError::Io(error)),
            },
        }
    }

    fn damaged(&self, why: &str) -> ReadError {
        ReadError::Damaged { offset: self.offset, why: why.into() }
    }
}
