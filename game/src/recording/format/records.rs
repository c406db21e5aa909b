//! The file: a magic, a version, and records that each have a kind, a length and checksums.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use hindsight_net::shot_log::{ReadError, ShotLog};

use super::Content;
use crate::recording::Fault;

/// A transfer that takes the file for text changes the first byte or the line ends.
pub const MAGIC: &[u8; 14] = b"\x89HINDSIGHT\r\n\x1a\n";
/// Rises only if an older release could not even skip what is new.
pub const VERSION: u16 = 3;

const HEAD_BYTES: usize = 13;

/// A reader skips the kinds that it does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub u8);

impl Kind {
    pub const HEADER: Kind = Kind(1);
    pub const LEVEL: Kind = Kind(2);
    pub const RIG: Kind = Kind(3);
    pub const TICKS: Kind = Kind(4);
    pub const FACTS: Kind = Kind(5);
    pub const END: Kind = Kind(6);
    pub const PICTURES: Kind = Kind(7);
    pub const LEVEL_CHANGE: Kind = Kind(8);
    pub const SHOT_LOG: Kind = Kind(9);

    /// For the body, as stored and as inflated.
    fn max_bytes(self) -> usize {
        if self == Kind::LEVEL { 64 << 20 } else { 16 << 20 }
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

pub struct Writer<W>(W);

impl<W: Write> Writer<W> {
    pub fn new(mut out: W) -> io::Result<Writer<W>> {
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Writer(out))
    }

    pub fn write<C: Content>(&mut self, content: C) -> io::Result<()> {
        self.write_runs(C::KIND, &content.pack())
    }

    /// Writes one record, whose body is `runs` end to end.
    pub fn write_runs(&mut self, kind: Kind, runs: &[Vec<u8>]) -> io::Result<()> {
        let mut deflater = DeflateEncoder::new(Vec::new(), Compression::default());
        for run in runs {
            deflater.write_all(run)?;
            deflater.flush()?;
        }
        let body = deflater.finish()?;
        if body.len().max(runs.iter().map(Vec::len).sum()) > kind.max_bytes() {
            return Err(io::Error::other("a record is over the format's size limit"));
        }
        let head = [&[kind.0][..], &(body.len() as u32).to_le_bytes(), &checksum(&body)].concat();
        self.0.write_all(&[&head[..], &checksum(&head), &body].concat())?;
        self.0.flush()
    }
}

/// A record whose checksums hold.
pub struct Record {
    pub kind: Kind,
    offset: u64,
    body: Vec<u8>,
}

impl Record {
    pub fn read<C: Content>(&self) -> Result<C, Fault> {
        C::unpack(&self.inflate()?).map_err(|why| self.damaged(why))
    }

    pub fn inflate(&self) -> Result<Vec<u8>, Fault> {
        let (mut bytes, limit) = (Vec::new(), self.kind.max_bytes());
        match DeflateDecoder::new(&self.body[..]).take(limit as u64 + 1).read_to_end(&mut bytes) {
            Ok(length) if length <= limit => Ok(bytes),
            Ok(_) => Err(self.damaged("it inflates beyond the size limit")),
            Err(error) => Err(self.damaged(error)),
        }
    }

    /// The first `count` bytes, or as many of them as can be inflated.
    pub(super) fn inflate_start(&self, count: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        let _reading_it_all_reports_this =
            DeflateDecoder::new(&self.body[..]).take(count as u64).read_to_end(&mut bytes);
        bytes
    }

    /// Where it begins in the file.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub(in crate::recording) fn damaged(&self, why: impl ToString) -> Fault {
        Fault::Damaged { offset: self.offset, why: why.to_string() }
    }
}

pub struct Reader {
    from: BufReader<File>,
    offset: u64,
    is_complete: bool,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Reader, Fault> {
        Reader::new(BufReader::new(File::open(path).map_err(Fault::Read)?))
    }

    /// `from` is at the start of the file.
    pub fn new(from: BufReader<File>) -> Result<Reader, Fault> {
        let mut reader = Reader { from, offset: 0, is_complete: false };
        match reader.take(MAGIC.len())? {
            start if start.is_empty() => return Err(Fault::Empty),
            start if !MAGIC.starts_with(&start) => {
                return Err(match ShotLog::read(start.as_slice().chain(reader.from), |_| false) {
                    Err(ReadError::Foreign | ReadError::Io(_)) => Fault::Foreign,
                    _ => Fault::ShotLog,
                });
            }
            _ => {}
        }
        match reader.take(2)?.try_into().map(u16::from_le_bytes) {
            Ok(1..=VERSION) => Ok(reader),
            Ok(0) => Err(Fault::Foreign),
            Ok(newer) => Err(Fault::Newer(newer)),
            Err(_) => Err(Fault::NoMatch),
        }
    }

    /// `None` after the last whole record.
    pub fn poll_record(&mut self) -> Result<Option<Record>, Fault> {
        let offset = self.offset;
        let damaged = |why: &str| Err(Fault::Damaged { offset, why: why.into() });
        let head = self.take(HEAD_BYTES)?;
        if self.is_complete && !head.is_empty() {
            return damaged("something follows the end of the match");
        }
        if head.len() < HEAD_BYTES {
            return Ok(None);
        }
        // The head has a checksum of its own, so that a damaged length is not taken for a cut.
        if checksum(&head[..9]) != head[9..] {
            return damaged("the checksum of its head does not match");
        }
        let kind = Kind(head[0]);
        let length = u32::from_le_bytes([head[1], head[2], head[3], head[4]]) as usize;
        if length > kind.max_bytes() {
            return damaged("it is longer than the size limit");
        }
        let body = self.take(length)?;
        if body.len() < length {
            return Ok(None);
        }
        if checksum(&body) != head[5..9] {
            return damaged("its checksum does not match");
        }
        self.is_complete = kind == Kind::END;
        Ok(Some(Record { kind, offset, body }))
    }

    /// The next record of this kind, which a match cannot begin without.
    pub fn find(&mut self, kind: Kind) -> Result<Record, Fault> {
        loop {
            match self.poll_record()? {
                Some(record) if record.kind == kind => return Ok(record),
                Some(_) => {}
                None => return Err(Fault::NoMatch),
            }
        }
    }

    /// Goes to the record that has this [offset](Record::offset).
    pub fn seek(&mut self, offset: u64) -> Result<(), Fault> {
        self.offset = self.from.seek(SeekFrom::Start(offset)).map_err(Fault::Read)?;
        self.is_complete = false;
        Ok(())
    }

    /// Whether the record that closes a match has been read.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub fn bytes_read(&self) -> u64 {
        self.offset
    }

    /// Fewer only at the end of the file.
    fn take(&mut self, count: usize) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        self.from.by_ref().take(count as u64).read_to_end(&mut bytes).map_err(Fault::Read)?;
        self.offset += bytes.len() as u64;
        Ok(bytes)
    }
}
