//! A server's bots. They are ordinary clients on its in-memory network, and run on their own
//! threads.

use std::net::SocketAddr;
use std::num::NonZero;
use std::time::Duration;

use hindsight_game::bot::Bot;
use hindsight_game::client::{ClientSetup, GameClient};
use hindsight_game::level_files::SharedLevel;
use hindsight_net::DisconnectReason;
use hindsight_net::transport::MemoryNetwork;

use super::clock::{Clock, Stop, Worker};
use super::failure::Failure;
use super::tokens::Admission;

const BOTS_PER_THREAD: usize = 16;
/// How long a bot that lost its connection, such as after the machine slept, waits to rejoin.
const REJOIN_PAUSE: Duration = Duration::from_secs(2);

/// What a client needs to connect to the server in this process.
#[derive(Clone)]
pub struct LocalServer {
    pub network: MemoryNetwork,
    pub server: SocketAddr,
    pub admission: Admission,
    pub level: SharedLevel,
}

#[derive(Clone)]
pub struct BotPool {
    pub local_server: LocalServer,
    pub setup: ClientSetup,
    pub clock: Clock,
    pub interval: Duration,
    pub seed: u64,
}

struct BotClient {
    number: usize,
    bot: Bot,
    client: GameClient,
    last_connected: Duration,
}

impl BotPool {
    /// The bots leave when the workers are dropped.
    pub fn start(&self, count: usize) -> Result<Vec<Worker<()>>, Failure> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = count.div_ceil(BOTS_PER_THREAD).min(cores.max(2) - 1);
        let start = |first| {
            let bot_pool = self.clone();
            let numbers = (first..=count).step_by(threads);
            Worker::spawn("bots", move |stop| bot_pool.play(numbers, &stop))
        };
        (1..=threads).map(start).collect()
    }

    fn play(&self, mut numbers: impl Iterator<Item = usize>, stop: &Stop) {
        let mut bots = Vec::new();
        while !stop.is_asked() {
            // Start one bot a frame, because each must hash the server's password, which is slow.
            bots.extend(numbers.next().map(|number| self.connect_bot(number)));
            bots.retain(|entry: &BotClient| {
                use DisconnectReason::{Banned, Kicked};
                !matches!(entry.client.net().ended(), Some(Kicked | Banned))
            });
            for entry in &mut bots {
                let now = self.clock.now();
                entry.bot.play(&mut entry.client, now);
                if entry.client.net().ended().is_none() {
                    entry.last_connected = now;
                } else if now >= entry.last_connected + REJOIN_PAUSE {
                    *entry = self.connect_bot(entry.number);
                }
            }
            self.clock.sleep_to_next(self.interval);
        }
        bots.iter_mut().for_each(|entry| entry.client.net_mut().disconnect());
    }

    fn connect_bot(&self, number: usize) -> BotClient {
        let mut setup = self.setup.clone();
        setup.net.name = format!("bot{number}");
        setup.net.credential = self.local_server.admission.credential();
        setup.net.takes_any_level = true;
        setup.loading.shared_level = self.local_server.level.clone();
        setup.loading.builds_in_background = true;
        setup.loading.builds_paths = true;
        BotClient {
            number,
            bot: Bot::new(self.seed.wrapping_add(number as u64)),
            client: GameClient::new(
                self.local_server.network.bind(),
                self.local_server.server,
                setup,
            ),
            last_connected: self.clock.now(),
        }
    }
}
