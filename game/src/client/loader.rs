//! Gets the server's level and rig: from what the client holds, from the cache, or by download.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use hindsight_net::{DownloadError, LevelFile};

use super::cache;
use super::state::NetClient;
use crate::frame::Scene;
use crate::level_files::{SharedLevel, UnpackError, unpack_level, unpack_rig};
use crate::replicated::Welcome;

/// How a client comes by a level or a rig that it lacks.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Join only a server that is on the client's own level. Later changes of level are followed.
    pub needs_own_level: bool,
    /// Join only a server that has the client's own rig.
    pub needs_own_rig: bool,
    /// The folder that keeps downloads.
    pub cache: Option<PathBuf>,
    pub shared_level: SharedLevel,
    /// Build on another thread, so that the connection outlasts a slow level. A virtual clock
    /// would not wait for that.
    pub builds_in_background: bool,
    /// Build the navigation graph too, for a bot.
    pub builds_paths: bool,
}

/// Why a client left a server whose level it could not play.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error("the server is on another level than this client")]
    OtherLevel,
    #[error("the server has another rig than this client")]
    OtherRig,
    #[error(transparent)]
    Download(#[from] DownloadError),
    #[error("the {what} from the server cannot be used: {cause}")]
    Unusable { what: &'static str, cause: UnpackError },
    #[error("the server's settings cannot be read")]
    Settings,
    #[error("cannot start a thread to load the level: {0}")]
    Thread(std::io::Error),
}

/// A file that the client needs.
struct Needed {
    file: LevelFile,
    /// `None` while it is being downloaded.
    contents: Option<Vec<u8>>,
    is_cached: bool,
}

/// All that it takes to build a scene, once the files have come.
struct Order {
    /// What the client holds. A part that has a file below is replaced.
    held: Scene,
    level: Option<Needed>,
    rig: Option<Needed>,
    welcome: Welcome,
    options: LoadOptions,
}

enum Stage {
    Idle,
    /// For its files, and then for the builder to be free.
    Waiting(Box<Order>),
    Building,
}

pub(super) struct Loader {
    options: LoadOptions,
    /// Of the newest order.
    stage: Stage,
    /// A build cannot be interrupted, so one for an earlier order runs to its end and is thrown away.
    /// The next starts only then, or quick changes of level would pile up threads and their memory.
    builder: Option<JoinHandle<Result<Scene, LoadError>>>,
}

impl Loader {
    pub fn new(options: LoadOptions) -> Loader {
        Loader { options, stage: Stage::Idle, builder: None }
    }

    /// Starts on the level that `net` is to load, and drops any work on an earlier one.
    pub fn begin(
        &mut self,
        net: &mut NetClient,
        welcome: Welcome,
        mut held: Scene,
    ) -> Result<(), LoadError> {
        self.stage = Stage::Idle;
        let options = self.options.clone();
        let shared = options.shared_level.get();
        let shared = shared.filter(|level| level.fingerprint() == welcome.level_fingerprint);
        held.level = shared.unwrap_or(held.level);
        let lacks_level = held.level.fingerprint() != welcome.level_fingerprint;
        let lacks_rig = held.rig.fingerprint() != welcome.rig_fingerprint;
        if lacks_level && options.needs_own_level {
            return Err(LoadError::OtherLevel);
        }
        if lacks_rig && options.needs_own_rig {
            return Err(LoadError::OtherRig);
        }
        self.options.needs_own_level = false;
        let &[level_file, rig_file] = net.level_files() else { return Err(LoadError::Settings) };
        let mut fetch = |file| {
            let contents = options.cache.as_ref().and_then(|folder| cache::read(folder, file));
            if contents.is_none() {
                net.download(file)?;
            }
            Ok::<_, DownloadError>(Needed { file, is_cached: contents.is_some(), contents })
        };
        let level = lacks_level.then(|| fetch(level_file)).transpose()?;
        let rig = lacks_rig.then(|| fetch(rig_file)).transpose()?;
        self.stage = Stage::Waiting(Box::new(Order { held, level, rig, welcome, options }));
        Ok(())
    }

    pub fn handle_download(&mut self, file: LevelFile, contents: &[u8]) {
        let Stage::Waiting(order) = &mut self.stage else { return };
        for needed in order.level.iter_mut().chain(&mut order.rig).filter(|it| it.file == file) {
            needed.contents = Some(contents.to_vec());
        }
    }

    /// Gives the scene once, when it is ready.
    pub fn poll(&mut self) -> Result<Option<Scene>, LoadError> {
        if let Some(builder) = self.builder.take_if(|builder| builder.is_finished()) {
            let built = builder.join().unwrap_or_else(|bug| std::panic::resume_unwind(bug));
            if matches!(self.stage, Stage::Building) {
                self.stage = Stage::Idle;
                return built.map(Some);
            }
        }
        match std::mem::replace(&mut self.stage, Stage::Idle) {
            Stage::Waiting(order) if order.has_files() && self.builder.is_none() => {
                if !self.options.builds_in_background {
                    return order.build().map(Some);
                }
                let thread = std::thread::Builder::new().name("loader".into());
                self.builder = Some(thread.spawn(|| order.build()).map_err(LoadError::Thread)?);
                self.stage = Stage::Building;
            }
            waiting => self.stage = waiting,
        }
        Ok(None)
    }
}

impl Order {
    fn needed(&self) -> impl Iterator<Item = &Needed> {
        self.level.iter().chain(&self.rig)
    }

    fn has_files(&self) -> bool {
        self.needed().all(|it| it.contents.is_some())
    }

    fn build(self) -> Result<Scene, LoadError> {
        let mut scene = self.held.clone();
        if let Some(file) = self.level.as_ref().and_then(|it| it.contents.as_ref()) {
            let level = unpack_level(file, self.welcome.level_fingerprint);
            scene.level =
                Arc::new(level.map_err(|cause| LoadError::Unusable { what: "level", cause })?);
        }
        if let Some(file) = self.rig.as_ref().and_then(|it| it.contents.as_ref()) {
            let rig = unpack_rig(file, self.welcome.rig_fingerprint);
            scene.rig = Arc::new(rig.map_err(|cause| LoadError::Unusable { what: "rig", cause })?);
        }
        self.cache_downloads();
        if self.options.builds_paths {
            scene.level.paths();
        }
        Ok(scene)
    }

    /// Only what has proved usable is kept.
    fn cache_downloads(&self) {
        let Some(folder) = &self.options.cache else { return };
        for Needed { file, contents, .. } in self.needed().filter(|it| !it.is_cached) {
            if let Some(Err(error)) = contents.as_ref().map(|it| cache::write(folder, *file, it)) {
                tracing::warn!("a download is not kept in {folder:?}: {error}");
            }
        }
    }
}
