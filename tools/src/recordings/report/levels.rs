//! The fixed part of each level in a recording, for the page to draw near a shot.

use std::io;

use hindsight_game::recording::format::{Kind, Level, Reader};

use super::detail::{Interned, compressed};
use crate::recordings::log_file::LogFile;

/// Of all the levels in a page, as base64. Further levels are not drawn.
const MAX_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Levels {
    /// Each is nine little-endian floats for a triangle, compressed.
    pub packed: Interned,
    /// How many ticks into the match each level began, and its index if it is drawn.
    played: Vec<(u32, Option<usize>)>,
}

impl Levels {
    /// A level that cannot be read is not drawn. The file's own fault tells why.
    pub fn read(file: &LogFile) -> io::Result<Levels> {
        let mut levels = Levels::default();
        let Some(changes) = &file.level_changes else { return Ok(levels) };
        let Some(mut reader) = file.path.is_file().then(|| Reader::open(&file.path).ok()).flatten()
        else {
            return Ok(levels);
        };
        let mut bytes = 0;
        for (began, offset) in [(0, reader.bytes_read())].into_iter().chain(changes.iter().copied())
        {
            let level =
                reader.seek(offset).and_then(|()| reader.find(Kind::LEVEL)?.read::<Level>());
            let mut index = None;
            if let Some(level) = level.ok().filter(|_| bytes < MAX_BYTES) {
                let triangles = level.surfaces.iter().flat_map(|surface| &surface.triangles);
                let floats = triangles.flatten().flatten().flat_map(|axis| axis.to_le_bytes());
                let packed = compressed(&floats.collect::<Vec<_>>())?;
                let (known, length) = (levels.packed.values.len(), packed.len());
                index = Some(levels.packed.index(packed.into()));
                bytes += if index == Some(known) { length } else { 0 };
            }
            levels.played.push((began, index));
        }
        Ok(levels)
    }

    pub fn index_at(&self, elapsed: u32) -> Option<usize> {
        self.played[..self.played.partition_point(|&(began, _)| began <= elapsed)].last()?.1
    }
}
