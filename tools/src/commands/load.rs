//! `hindsight-lab load`: many bots from one process, each on a socket of its own.

use std::collections::BTreeMap;
use std::error::Error;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use clap::value_parser;
use hindsight_game::bot::Bot;
use hindsight_game::character::Rig;
use hindsight_game::client::{ClientSetup, GameClient};
use hindsight_net::Credential;
use hindsight_net::transport::{Conditioned, Link, LinkProfile, route};
use serde::Serialize;

use super::{Outcome, print};
use crate::progress;
use crate::sockets::TransportKind;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// Longer than a client's own timeout, so that each can report why it failed to join.
const LONGEST_JOINING: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    /// The server, as HOST:PORT
    #[arg(value_name = "ADDR")]
    address: String,
    /// Bots to connect
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = value_parser!(u16).range(1..=4096))]
    clients: u16,
    /// How long each plays, from its first frame
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=86_400))]
    seconds: u32,
    /// The same as the server's
    #[arg(long, default_value = "laminar")]
    transport: TransportKind,
    /// Simulate a network for each bot: perfect, average, bad, awful, mobile or wifi
    #[arg(long, value_name = "PROFILE", default_value = "perfect")]
    link: LinkProfile,
    /// The password that the server asks for
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    password: Option<String>,
    /// The same as the server's: arena, flat, field or a file
    #[arg(long, value_name = "FILE", default_value = "arena")]
    level: String,
    /// The same as the server's
    #[arg(long, value_name = "N", default_value_t = 1.0)]
    level_scale: f32,
    /// The same as the server's
    #[arg(long, value_name = "FILE")]
    rig: Option<PathBuf>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
}

/// Counts are totals. Rates and the round trip are means over the bots that joined.
#[derive(Serialize)]
struct Summary {
    clients: usize,
    joined: usize,
    /// Still in the match when their time was up.
    connected: usize,
    moves_sent: u64,
    corrections: u64,
    mispredictions: u64,
    shots_fired: u64,
    hits: u64,
    rtt_ms: f64,
    loss: f64,
    up_bytes_per_s: f64,
    down_bytes_per_s: f64,
    /// Well under 60 means that this process could not keep up, whatever the server did.
    frames_per_s: f64,
    /// How many bots were refused or dropped, by reason.
    failures: BTreeMap<String, usize>,
}

struct LoadClient {
    client: GameClient,
    bot: Bot,
    link: Link,
    joined: Option<Duration>,
    played: Duration,
    /// `Some` once it has finished: `Ok` if it played its full time, and otherwise the reason why
    /// not.
    end: Option<Result<(), String>>,
}

pub fn run(args: &Args) -> Outcome {
    let mut clients = create_clients(args)?;
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let length = Duration::from_secs(args.seconds.into());
    let share = clients.len().div_ceil(threads);
    let bar = progress::bar("playing", args.seconds.into());
    thread::scope(|scope| {
        for clients in clients.chunks_mut(share) {
            scope.spawn(|| play(clients, length, |played| bar.set_position(played.as_secs())));
        }
    });
    drop(bar);

    let summary = serde_json::to_value(Summary::of(&clients))?;
    match summary.as_object().filter(|_| !args.json) {
        Some(lines) => lines.iter().try_for_each(|(key, it)| print(format!("{key:<18} {it}")))?,
        None => print(&summary)?,
    }
    let failures: Vec<_> = clients.iter().filter_map(LoadClient::failure).collect();
    let Some(first) = failures.first() else { return Ok(()) };
    let failed = failures.len();
    let all = clients.len();
    let address = &args.address;
    Err(format!("{address}: {failed} of {all} clients were refused or dropped: {first}").into())
}

fn create_clients(args: &Args) -> Result<Vec<LoadClient>, Box<dyn Error>> {
    let (here, server) =
        route(&args.address).map_err(|cause| format!("{}: {cause}", args.address))?;
    let level = crate::level::open(&args.level, Path::new(""), args.level_scale)?;
    // Build the navigation graph now, or the first bot to need a route would stall all the others.
    level.paths();
    let rig = args.rig.as_deref().map_or_else(|| Ok(Rig::humanoid()), Rig::load)?;
    let mut setup = ClientSetup::new(Arc::new(level), Arc::new(rig), "");
    setup.net.credential =
        args.password.as_ref().map_or_else(Credential::none, Credential::password);
    let load_client = |number: u64| {
        let link = Link::new(args.link, number);
        let mut setup = setup.clone();
        setup.net.name = format!("load{number}");
        let transport = Conditioned::new(args.transport.bind(here)?, link.clone());
        let client = GameClient::new(transport, server, setup);
        let bot = Bot::new(number);
        Ok(LoadClient { client, bot, link, joined: None, played: Duration::ZERO, end: None })
    };
    (1..=args.clients.into()).map(load_client).collect()
}

fn play(clients: &mut [LoadClient], length: Duration, show_progress: impl Fn(Duration)) {
    let start = Instant::now();
    let mut started = Vec::new();
    let mut next_frame = Duration::ZERO;
    while clients.iter().any(|load_client| load_client.end.is_none()) {
        // Start one client a frame. Each must hash the password, and doing that all at once would
        // stall the rest.
        started.extend((started.len() < clients.len()).then(Instant::now));
        for (load_client, since) in clients.iter_mut().zip(&started) {
            load_client.play_frame(since.elapsed(), length);
        }
        show_progress(clients[0].played);
        next_frame = start.elapsed().max(next_frame + FRAME);
        thread::sleep(next_frame.saturating_sub(start.elapsed()));
    }
}

impl LoadClient {
    fn play_frame(&mut self, now: Duration, length: Duration) {
        if self.end.is_some() {
            return;
        }
        self.bot.play(&mut self.client, now);
        if self.client.frames_drawn() > 0 {
            self.played = now - *self.joined.get_or_insert(now);
        }
        self.end = match self.client.net().ended() {
            Some(reason) => Some(Err(reason.to_string())),
            None if self.joined.is_none() && now > LONGEST_JOINING => {
                Some(Err("the match never began".into()))
            }
            None => (self.played >= length).then_some(Ok(())),
        };
        if self.end.is_some() {
            // The close packet will not be resent, so the simulated link must not lose it.
            self.link.set_profile(LinkProfile::PERFECT);
            self.client.net_mut().disconnect();
        }
    }

    fn failure(&self) -> Option<&String> {
        self.end.as_ref()?.as_ref().err()
    }
}

impl Summary {
    fn of(clients: &[LoadClient]) -> Summary {
        let joined = || clients.iter().filter(|load_client| load_client.joined.is_some());
        let total =
            |count: fn(&GameClient) -> u64| joined().map(|it| count(&it.client)).sum::<u64>();
        let ratio =
            |sum: f64, over: f64| if over > 0.0 { (sum / over * 1e3).round() / 1e3 } else { 0.0 };
        let mean = |value: fn(&GameClient) -> f64| {
            ratio(joined().map(|it| value(&it.client)).sum(), joined().count() as f64)
        };
        let seconds = joined().map(|load_client| load_client.played.as_secs_f64()).sum();
        let rate = |count| ratio(total(count) as f64, seconds);
        let mut failures = BTreeMap::new();
        for reason in clients.iter().filter_map(LoadClient::failure) {
            *failures.entry(reason.clone()).or_default() += 1;
        }
        Summary {
            clients: clients.len(),
            joined: joined().count(),
            connected: joined().filter(|load_client| load_client.failure().is_none()).count(),
            moves_sent: total(|client| client.net().stats().moves_sent),
            corrections: total(|client| client.net().stats().corrections),
            mispredictions: total(|client| client.net().stats().mispredictions),
            shots_fired: total(|client| client.tally().shots_fired),
            hits: total(|client| client.tally().hits),
            rtt_ms: mean(|client| client.net().stats().link.rtt.as_secs_f64() * 1000.0),
            loss: mean(|client| client.net().stats().link.loss.into()),
            up_bytes_per_s: rate(|client| client.net().stats().link.bytes_sent),
            down_bytes_per_s: rate(|client| client.net().stats().link.bytes_received),
            frames_per_s: rate(GameClient::frames_drawn),
            failures,
        }
    }
}
