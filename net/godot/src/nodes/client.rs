use godot::classes::notify::NodeNotification;
use godot::global::Error as Code;
use godot::prelude::*;

use super::{HindsightCharacter, ticking};
use crate::error::{Error, report};
use crate::playing::{Playing, Settings};

/// A client. It adds a child for each scene that the server replicates, its own player among them.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct HindsightClient {
    /// The same as the server's.
    #[export]
    player_scene: Option<Gd<PackedScene>>,
    /// The same as the server's, in the same order.
    #[export]
    scenes: Array<Option<Gd<PackedScene>>>,
    /// Its first 64 bytes are sent.
    #[export]
    player_name: GString,
    /// The server's, if it has one.
    #[export]
    password: GString,
    /// The same as the server's.
    #[export]
    version: u32,
    /// If it is not empty: a link to simulate, such as "average", "bad" or "mobile".
    #[export]
    simulated_link: GString,
    is_running: bool,
    stats: VarDictionary,
    /// `None` also while it is at work.
    playing: Option<Playing>,
    base: Base<Node>,
}

#[godot_api]
impl INode for HindsightClient {
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::INTERNAL_PHYSICS_PROCESS => self.work(Playing::tick),
            NodeNotification::INTERNAL_PROCESS => {
                let delta = self.base().get_process_delta_time();
                self.work(|playing| playing.draw(delta));
            }
            NodeNotification::EXIT_TREE => self.leave(),
            _ => {}
        }
    }
}

#[godot_api]
impl HindsightClient {
    /// Play has begun, and this is the client's own player.
    #[signal]
    pub fn joined(player: Gd<HindsightCharacter>);

    /// The connection is over, or never came about. The reason is a sentence for the player.
    #[signal]
    pub fn disconnected(reason: GString);

    /// The server has replicated a scene, which is a child now.
    #[signal]
    pub fn spawned(child: Gd<Node>);

    /// A replicated child is about to be freed.
    #[signal]
    pub fn despawned(child: Gd<Node>);

    /// The prediction was wrong. The text gives the cause and the property. In a misprediction the
    /// two ends ran the same move differently, which is a fault in `_step`.
    #[signal]
    pub fn corrected(text: GString, is_misprediction: bool);

    /// Starts to connect to `HOST:PORT`. It prints why if it cannot.
    #[func]
    fn join(&mut self, address: GString) -> Code {
        if self.is_running {
            return report(Err(Error::Running));
        }
        let settings = Settings {
            address: address.to_string(),
            name: self.player_name.to_string(),
            password: self.password.to_string(),
            version: self.version,
            simulated_link: self.simulated_link.to_string(),
        };
        let (node, scenes) =
            (self.to_gd().upcast(), (self.player_scene.clone(), self.scenes.clone()));
        let mut lent = self.base_mut();
        ticking::start(&mut lent);
        // So that every other node's `_process` sees this frame's picture.
        lent.set_process_priority(-100);
        let started = Playing::start(node, scenes, settings);
        drop(lent);
        report(started.map(|playing| {
            self.is_running = true;
            self.stats = playing.stats();
            self.playing = Some(playing);
        }))
    }

    /// Tells the server, and frees every replicated child.
    #[func]
    fn leave(&mut self) {
        self.is_running = false;
        self.playing = None;
    }

    /// As of the last frame: `is_settled`, `rtt_ms`, `loss`, `moves`, `corrections` and
    /// `mispredictions`.
    #[func]
    fn get_stats(&self) -> VarDictionary {
        self.stats.clone()
    }

    fn work(&mut self, work: impl FnOnce(&mut Playing)) {
        let Some(mut playing) = self.playing.take() else { return };
        let lent = self.base_mut();
        work(&mut playing);
        drop(lent);
        // A script may have left meanwhile, or have joined another server.
        if !self.is_running || self.playing.is_some() {
            return;
        }
        self.stats = playing.stats();
        match playing.ended() {
            None => self.playing = Some(playing),
            Some(reason) => {
                drop(playing);
                self.is_running = false;
                self.signals().disconnected().emit(&GString::from(&reason));
            }
        }
    }
}
