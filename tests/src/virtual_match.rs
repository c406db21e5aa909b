//! A server and clients on a virtual clock, for what a scenario cannot say: who comes when, with
//! which level, and as what.

use std::sync::Arc;
use std::time::Duration;

use hindsight_game::bot::Bot;
use hindsight_game::character::Rig;
use hindsight_game::client::{ClientSetup, GameClient};
use hindsight_game::level::Level;
use hindsight_game::level_files::SharedLevel;
use hindsight_game::server::{GameServer, ServerSetup};
use hindsight_game::sim::Setup;
use hindsight_net::transport::{Link, LinkProfile, MemoryNetwork};

pub struct Guest {
    pub client: GameClient,
    pub link: Link,
    /// Without one, the player stands still.
    pub bot: Option<Bot>,
    /// Whether the last step drew a frame.
    pub has_drawn: bool,
}

pub struct VirtualMatch {
    pub server: GameServer,
    pub guests: Vec<Guest>,
    pub now: Duration,
    network: MemoryNetwork,
    shared_level: SharedLevel,
    seed: u64,
}

impl VirtualMatch {
    pub fn new(setup: ServerSetup) -> VirtualMatch {
        println!("seed {}", setup.seed);
        let network = MemoryNetwork::new();
        let (shared_level, seed) = (setup.shared_level.clone(), setup.seed);
        let server = GameServer::new(network.bind(), setup).expect("a valid setup");
        VirtualMatch {
            server,
            guests: Vec::new(),
            now: Duration::ZERO,
            network,
            shared_level,
            seed,
        }
    }

    /// A server's settings with the built-in rig, and in play from the first tick.
    pub fn setup(level: Level) -> ServerSetup {
        let mut setup = ServerSetup::new(level.into(), Rig::humanoid().into());
        setup.rules.rounds = false;
        setup
    }

    /// Adds a client that holds only the flat level and the built-in rig, and returns its index.
    pub fn join(&mut self, link: LinkProfile, edit: impl FnOnce(&mut ClientSetup)) -> usize {
        self.seed += 1;
        let link = Link::new(link, self.seed);
        let mut setup = ClientSetup::new(Level::flat().into(), Rig::humanoid().into(), "");
        setup.net.takes_any_level = true;
        edit(&mut setup);
        let transport = self.network.bind_through(link.clone());
        let client = GameClient::new(transport, self.server.net().local_addr(), setup);
        self.guests.push(Guest { client, link, bot: None, has_drawn: false });
        self.guests.len() - 1
    }

    /// Adds a bot that shares the server's level, as the server's own do.
    pub fn join_bot(&mut self, link: LinkProfile) -> usize {
        let shared_level = self.shared_level.clone();
        let index = self.join(link, |setup| setup.loading.shared_level = shared_level);
        self.guests[index].bot = Some(Bot::new(self.seed));
        index
    }

    pub fn level(&self) -> Arc<Level> {
        self.server.engine.resources.get::<Setup>().physics.level.clone()
    }

    /// One tick of the server, and then one frame of each client.
    pub fn step(&mut self) {
        self.now = self.server.next_due();
        self.network.set_time(self.now);
        self.server.poll_tick(self.now).expect("a tick is due");
        for Guest { client, bot, has_drawn, .. } in &mut self.guests {
            *has_drawn = client.draw(self.now).is_some();
            if let Some(bot) = bot.as_mut().filter(|_| *has_drawn) {
                let controls = bot.decide(client, self.now);
                client.control(&controls);
            }
        }
    }

    pub fn run(&mut self, seconds: f64) {
        let end = self.now + Duration::from_secs_f64(seconds);
        while self.now < end {
            self.step();
        }
    }

    /// Returns how many seconds it took, which must be under a minute.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&VirtualMatch) -> bool) -> f64 {
        let began = self.now;
        while !is_done(self) {
            assert!(self.now < began + Duration::from_secs(60), "it never happened");
            self.step();
        }
        (self.now - began).as_secs_f64()
    }
}
