//! What a client is made from.

use std::sync::Arc;
use std::time::Duration;

use hindsight_net::ClientConfig;

use super::LoadOptions;
use crate::character::Rig;
use crate::level::Level;
use crate::rules::rules;

#[derive(Clone)]
#[non_exhaustive]
pub struct ClientSetup {
    /// The server must have this level and this rig, unless `net` says that the client takes any.
    pub level: Arc<Level>,
    pub rig: Arc<Rig>,
    pub loading: LoadOptions,
    /// How long a correction takes to fade from the picture; zero shows it at once.
    pub smoothing: Duration,
    /// Whether to ask the server for a clip after each death, and show it.
    pub kill_cam: bool,
    /// Its version and level are filled in for you.
    pub net: ClientConfig,
}

impl ClientSetup {
    pub fn new(level: Arc<Level>, rig: Arc<Rig>, name: &str) -> ClientSetup {
        let mut net = ClientConfig::new(rules());
        net.name = name.to_owned();
        let smoothing = Duration::from_millis(200);
        ClientSetup { level, rig, loading: LoadOptions::default(), smoothing, kill_cam: false, net }
    }
}
