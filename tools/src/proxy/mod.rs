//! `hindsight-lab proxy`: a bad link between any UDP client and its server.
//!
//! [`run`] calls [`Relay::pump`] in a loop. The relay owns the sockets. It pushes each datagram
//! into its client's simulated link (`links`), and forwards whatever has come out of the links.
//! `pause` parses `--pause`.

mod links;
mod pause;
mod relay;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use hindsight_net::transport::route;
pub use pause::Pause;
pub use relay::{Counts, Relay};

use crate::commands::{Outcome, print};
use crate::scenario::LinkPlan;

const POLL: Duration = Duration::from_micros(500);

#[derive(clap::Args)]
pub struct Args {
    /// The server
    #[arg(long, visible_alias = "server", value_name = "HOST:PORT", value_parser = resolve)]
    to: SocketAddr,
    /// Where clients connect; port 0 picks one
    #[arg(long, visible_alias = "listen", value_name = "ADDR", value_parser = resolve)]
    #[arg(default_value = "127.0.0.1:0")]
    bind: SocketAddr,
    /// Each client's link: perfect, average, bad, awful, mobile, wifi, or a scenario's table such
    /// as '{ delay_ms = [20, 25], down = { kbit = 128 } }'
    #[arg(long, value_name = "PROFILE", default_value = "bad")]
    link: LinkPlan,
    /// AT seconds after starting, stop every link for SECONDS, losing nothing. WAY is down, up or
    /// both (the default). May be repeated
    #[arg(long, value_name = "AT:SECONDS[:WAY]")]
    pause: Vec<Pause>,
    /// Stop after this long [default: run until interrupted]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// For the link's delays and losses
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn resolve(text: &str) -> Result<SocketAddr, String> {
    let (_, server) = route(text).map_err(|error| format!("{error}; give HOST:PORT"))?;
    Ok(server)
}

fn seconds(text: &str) -> Result<Duration, String> {
    let span = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    span.ok_or_else(|| "give a number of seconds, 0 or more".into())
}

pub fn run(args: &Args) -> Outcome {
    let mut relay = Relay::bind(args.bind, args.to, args.link.profile, args.seed)
        .map_err(|error| format!("cannot relay from {} to {}: {error}", args.bind, args.to))?;
    relay.set_traces(args.link.traces.clone());
    args.pause.iter().for_each(|&pause| relay.add_pause(pause));
    print(format_args!("listening on {}", relay.local_addr()))?;
    let began = Instant::now();
    while args.seconds.is_none_or(|length| began.elapsed() < length) {
        if !relay.pump(began.elapsed()) {
            std::thread::sleep(POLL);
        }
    }
    let Counts { clients, relayed, lost, over_limit } = relay.counts();
    print(format_args!(
        "{clients} clients; {relayed} datagrams relayed, {lost} lost by the link, {over_limit} \
         dropped at a limit"
    ))
}
