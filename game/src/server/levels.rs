//! The level that the server is on, and those that it will go to.

use std::sync::Arc;

use hindsight_net::LevelConfig;

use crate::character::Rig;
use crate::level::Level;
use crate::level_files::{SharedLevel, pack_level, pack_rig};
use crate::replicated::Welcome;
use crate::rules::content_fingerprint;

/// A level with its file for clients. Making one can take seconds, so do it on another thread than
/// a running server's.
#[derive(Clone)]
pub struct PackedLevel {
    pub(super) level: Arc<Level>,
    file: Arc<[u8]>,
}

impl PackedLevel {
    pub fn new(level: Arc<Level>) -> PackedLevel {
        PackedLevel { file: pack_level(&level).into(), level }
    }
}

pub(super) struct Levels {
    rig: Arc<Rig>,
    rig_file: Vec<u8>,
    welcome: Welcome,
    shared: SharedLevel,
    rotation: Vec<PackedLevel>,
    /// The index in `rotation` of the level after this one.
    next: usize,
}

impl Levels {
    pub fn new(
        rig: Arc<Rig>,
        welcome: Welcome,
        shared: SharedLevel,
        rotation: Vec<Arc<Level>>,
    ) -> Levels {
        let rotation = rotation.into_iter().map(PackedLevel::new).collect();
        Levels { rig_file: pack_rig(&rig), rig, welcome, shared, rotation, next: 0 }
    }

    /// Notes that the server goes to `packed`, and returns what `net` must know of it.
    pub fn enter(&mut self, packed: &PackedLevel) -> LevelConfig {
        let level = &packed.level;
        self.shared.set(level.clone());
        // A level may be listed twice, so the search starts from the one that was due.
        let count = self.rotation.len();
        let is_it = |&at: &usize| self.rotation[at].level.fingerprint() == level.fingerprint();
        let found = (self.next..count).chain(0..self.next).find(is_it);
        self.next = found.map_or(self.next, |at| (at + 1) % count);

        self.welcome.level_fingerprint = level.fingerprint();
        let mut config = LevelConfig::new(content_fingerprint(level, &self.rig));
        config.welcome = self.welcome.to_bytes();
        config.files = vec![packed.file.to_vec(), self.rig_file.clone()];
        config
    }

    /// `None` without a rotation.
    pub fn next_in_rotation(&self) -> Option<PackedLevel> {
        self.rotation.get(self.next).cloned()
    }
}
