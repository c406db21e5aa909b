//! What a server is made from.

use std::sync::Arc;
use std::time::Duration;

use hindsight_net::{InvalidConfig, ServerConfig};

use crate::character::Rig;
use crate::level::Level;
use crate::level_files::SharedLevel;
use crate::movement::{Tuning, TuningError};
use crate::player::PlayerId;
use crate::rules::rules;
use crate::sim::MatchRules;

const MAX_SPECTATORS: usize = 8;
const RECONNECT_WINDOW: Duration = Duration::from_secs(30);

#[derive(Clone)]
#[non_exhaustive]
pub struct ServerSetup {
    pub level: Arc<Level>,
    /// The levels to go through, one for each round. With none, the server stays where it is.
    pub rotation: Vec<Arc<Level>>,
    /// Give a clone to each client in this process.
    pub shared_level: SharedLevel,
    pub rig: Arc<Rig>,
    pub tuning: Tuning,
    pub rules: MatchRules,
    pub seed: u64,
    /// Whether clients may ask how their shots were judged, in a build that can tell them.
    pub allow_debug_draw: bool,
    /// A listen server's own player, who may ask even if the others may not.
    pub host: Option<PlayerId>,
    /// Its version, level, welcome and files are filled in for you.
    pub net: ServerConfig,
}

impl ServerSetup {
    pub fn new(level: Arc<Level>, rig: Arc<Rig>) -> ServerSetup {
        let mut net = ServerConfig::new(rules());
        net.max_spectators = MAX_SPECTATORS;
        net.reconnect_window = RECONNECT_WINDOW;
        ServerSetup {
            level,
            rotation: Vec::new(),
            shared_level: SharedLevel::default(),
            rig,
            tuning: Tuning::default(),
            rules: MatchRules::default(),
            seed: 1,
            allow_debug_draw: false,
            host: None,
            net,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    #[error(transparent)]
    Net(#[from] InvalidConfig),
    #[error(transparent)]
    Tuning(#[from] TuningError),
}
