use godot::classes::notify::NodeNotification;
use godot::global::Error as Code;
use godot::prelude::*;

use super::{HindsightCharacter, HindsightVerdict, ticking};
use crate::error::{Error, report};
use crate::serving::{Request, Serving, Settings};

/// The server. It adds a child for each player who joins, and replicates any child of yours that is
/// an instance of one of its `scenes`, until that is freed. Its tick is Godot's physics tick.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct HindsightServer {
    /// Its root is a `HindsightCharacter`.
    #[export]
    player_scene: Option<Gd<PackedScene>>,
    /// The other scenes that are replicated. Clients need the same, in the same order.
    #[export]
    scenes: Array<Option<Gd<PackedScene>>>,
    /// If it is empty, anyone may join.
    #[export]
    password: GString,
    /// Your game's version. A client with another is refused.
    #[export]
    version: u32,
    /// The most players.
    #[export(range = (1.0, 4096.0))]
    #[init(val = 64)]
    max_clients: u32,
    /// How far back a shot may look.
    #[export(range = (0.0, 2000.0))]
    #[init(val = 500)]
    max_rewind_ms: u32,
    /// A player is sent the 3D scenes within this distance. With 0, it is sent all.
    #[export]
    interest_distance: f32,
    /// The physics layers that stop shots. A scene with hitboxes never does.
    #[export(flags_3d_physics)]
    #[init(val = 1)]
    level_mask: u32,
    /// If it is not empty: where to write the shot log, which `hindsight-lab` reads.
    #[export]
    shot_log: GString,
    /// Where it listens; empty while it does not.
    address: GString,
    requests: Vec<Request>,
    /// `None` also while it is at work.
    serving: Option<Serving>,
    base: Base<Node>,
}

#[godot_api]
impl INode for HindsightServer {
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::INTERNAL_PHYSICS_PROCESS => self.tick(),
            NodeNotification::INTERNAL_PROCESS => {
                self.serving.iter_mut().for_each(|it| it.clock.catch_up())
            }
            NodeNotification::EXIT_TREE => self.close(),
            _ => {}
        }
    }
}

#[godot_api]
impl HindsightServer {
    /// A player has joined, and is a child now. Set its `position` here to spawn it.
    #[signal]
    pub fn player_joined(player: Gd<HindsightCharacter>);

    /// A player has left, and is about to be freed.
    #[signal]
    pub fn player_left(player: Gd<HindsightCharacter>, reason: GString);

    /// A step has fired, and this came of it. What a hit does is up to you.
    #[signal]
    pub fn shot_judged(verdict: Gd<HindsightVerdict>);

    /// Starts to listen for UDP on `IP:PORT`, such as "0.0.0.0:7777". It prints why if it cannot.
    #[func]
    fn listen(&mut self, address: GString) -> Code {
        if !self.address.is_empty() {
            return report(Err(Error::Running));
        }
        let settings = Settings {
            address: address.to_string(),
            password: self.password.to_string(),
            version: self.version,
            max_clients: self.max_clients,
            max_rewind_ms: self.max_rewind_ms,
            interest_distance: self.interest_distance,
            level_mask: self.level_mask,
            shot_log: self.shot_log.clone(),
        };
        let (node, scenes) =
            (self.to_gd().upcast(), (self.player_scene.clone(), self.scenes.clone()));
        let mut lent = self.base_mut();
        ticking::start(&mut lent);
        let started = Serving::start(node, scenes, settings);
        drop(lent);
        report(started.map(|serving| {
            self.address = serving.address().as_str().into();
            self.serving = Some(serving);
        }))
    }

    /// Where it listens, with the port that was picked for 0. Empty if it does not.
    #[func]
    fn get_address(&self) -> GString {
        self.address.clone()
    }

    /// Tells every client, frees the players, and ends the shot log.
    #[func]
    fn close(&mut self) {
        self.address = GString::new();
        self.requests.clear();
        self.serving = None;
    }

    /// Disconnects a player.
    #[func]
    fn kick(&mut self, player: Gd<HindsightCharacter>) {
        self.request(Request::Kick(player.instance_id()));
    }

    /// Gives a replicated child to a player, or with null to nobody. A player owns itself.
    #[func]
    fn give(&mut self, child: Gd<Node>, player: Option<Gd<HindsightCharacter>>) {
        self.request(Request::Give(child.instance_id(), player.map(|it| it.instance_id())));
    }

    /// Says that a replicated child jumps in this tick, so nothing is drawn or rewound between the
    /// two ends.
    #[func]
    fn teleport(&mut self, child: Gd<Node>) {
        self.request(Request::Teleport(child.instance_id()));
    }

    fn request(&mut self, request: Request) {
        self.requests.extend((!self.address.is_empty()).then_some(request));
    }

    fn tick(&mut self) {
        let Some(mut serving) = self.serving.take() else { return };
        let mut this = self.to_gd();
        let lent = self.base_mut();
        serving.tick(|| std::mem::take(&mut this.bind_mut().requests));
        drop(lent);
        // A script may have closed the server meanwhile, or have started another.
        if !self.address.is_empty() && self.serving.is_none() {
            self.serving = Some(serving);
        }
    }
}
