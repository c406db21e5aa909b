//! What a client is made from.

use std::sync::Arc;
use std::time::Duration;

use hindsight_net::ClientConfig;

use crate::character::Rig;
use crate::level::Level;
use crate::rules::rules;

#[derive(Clone)]
#[non_exhaustive]
pub struct ClientSetup {
    pub level: Arc<Level>,
    pub rig: Arc<Rig>,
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
        ClientSetup { level, rig, smoothing: Duration::from_millis(200), kill_cam: false, net }
    }
}
