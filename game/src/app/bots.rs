//! A server's bots: ordinary clients on its network in memory, played on threads of their own.

use std::net::SocketAddr;
use std::num::NonZero;
use std::time::Duration;

use hindsight_game::bot::Bot;
use hindsight_game::client::{ClientSetup, GameClient};
use hindsight_net::transport::MemoryNetwork;

use super::clock::{Clock, Stop, Worker};
use super::failure::Failure;
use super::tokens::Admission;

const BOTS_A_THREAD: usize = 16;
/// Before a bot that lost its connection, as after the machine slept, tries again.
const REJOIN_PAUSE: Duration = Duration::from_secs(2);

/// The way to a server in this process.
#[derive(Clone)]
pub struct BackDoor {
    pub network: MemoryNetwork,
    pub server: SocketAddr,
    pub admission: Admission,
}

#[derive(Clone)]
pub struct Squad {
    pub door: BackDoor,
    pub setup: ClientSetup,
    pub clock: Clock,
    pub interval: Duration,
    pub seed: u64,
}

struct Member {
    number: usize,
    bot: Bot,
    client: GameClient,
    last_connected: Duration,
}

impl Squad {
    /// The bots leave when the workers are dropped.
    pub fn start(&self, count: usize) -> Result<Vec<Worker<()>>, Failure> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = count.div_ceil(BOTS_A_THREAD).min(cores.max(2) - 1);
        let start = |first| {
            let (squad, numbers) = (self.clone(), (first..=count).step_by(threads));
            Worker::spawn("bots", move |stop| squad.play(numbers, &stop))
        };
        (1..=threads).map(start).collect()
    }

    fn play(&self, mut numbers: impl Iterator<Item = usize>, stop: &Stop) {
        let mut members = Vec::new();
        while !stop.is_asked() {
            // One a frame, because each must stretch the server's password.
            members.extend(numbers.next().map(|number| self.enlist(number)));
            for member in &mut members {
                let now = self.clock.now();
                member.bot.play(&mut member.client, now);
                if member.client.net().ended().is_none() {
                    member.last_connected = now;
                } else if now >= member.last_connected + REJOIN_PAUSE {
                    *member = self.enlist(member.number);
                }
            }
            self.clock.sleep_to_next(self.interval);
        }
        members.iter_mut().for_each(|member| member.client.net_mut().disconnect());
    }

    fn enlist(&self, number: usize) -> Member {
        let mut setup = self.setup.clone();
        setup.net.name = format!("bot{number}");
        setup.net.credential = self.door.admission.credential();
        Member {
            number,
            bot: Bot::new(self.seed.wrapping_add(number as u64)),
            client: GameClient::new(self.door.network.bind(), self.door.server, setup),
            last_connected: self.clock.now(),
        }
    }
}
