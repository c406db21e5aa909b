//! `hindsight-lab soak`: hours of bots joining, fighting and leaving, across the counters' wraps.

use std::path::Path;
use std::time::Duration;

use hindsight_game::server::Links;
use hindsight_net::Tick;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use serde::Serialize;

use super::{Outcome, print};
use crate::lab::{Lab, Step};
use crate::progress;
use crate::scenario::Scenario;

const BETWEEN_REJOINS: Duration = Duration::from_secs(8);
const MEMORY_READINGS: u32 = 8;

#[derive(clap::Args)]
pub struct Args {
    /// Virtual minutes to play
    #[arg(long, default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..=1440))]
    pub minutes: u32,
    /// Half of them stay throughout; the others keep leaving and joining
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u32).range(2..=512))]
    pub bots: u32,
    #[arg(long, default_value = "bad", value_name = "PROFILE")]
    pub link: hindsight_net::transport::LinkProfile,
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct SoakSummary {
    pub joins: u32,
    pub shots: u64,
    pub corrections: u64,
    pub mispredictions: u64,
    /// Bots that lost their connection without having been told to leave.
    pub dropped: u64,
    /// The process's resident memory after each eighth of the run.
    pub memory_kb: Vec<usize>,
}

pub fn run(args: &Args) -> Outcome {
    let summary = soak(args)?;
    let SoakSummary { joins, shots, corrections, mispredictions, dropped, memory_kb } = &summary;
    match args.json {
        true => print(serde_json::to_string(&summary)?)?,
        false => print(format_args!(
            "{} virtual minutes: {joins} joins, {shots} shots, {corrections} corrections, \
             {mispredictions} mispredictions, {dropped} dropped\nresident kB after each eighth: {memory_kb:?}",
            args.minutes
        ))?,
    }
    if mispredictions + dropped > 0 {
        Err("the soak had mispredictions or dropped connections".into())
    } else {
        Ok(())
    }
}

pub fn soak(args: &Args) -> Result<SoakSummary, Box<dyn std::error::Error>> {
    let seconds = args.minutes * 60;
    let bots = args.bots as usize;
    let text = format!("seconds = {seconds}\nlevel = 'arena'\ndamage = true\nbots = {bots}");
    let mut scenario = Scenario::parse(&text, Path::new("soak"))?;
    scenario.set_link(args.link);
    let server = &mut scenario.server;
    server.seed = args.seed;
    server.rules.rounds = true;
    server.rules.spread = true;
    // Start so that the tick counter wraps half-way through the run.
    server.net.start_tick = Tick(0) - seconds * 30;
    // Leave spare slots, because a bot that vanishes keeps its slot until it has timed out and
    // the time to reconnect is over.
    let kept = server.net.reconnect_window.div_duration_f64(BETWEEN_REJOINS).ceil();
    server.net.max_clients = bots + 4 + kept as usize;

    let mut lab = Lab::new(&scenario, None)?;
    let mut summary = SoakSummary::default();
    let mut rng = Pcg32::seed_from_u64(args.seed);
    let mut next_rejoin = BETWEEN_REJOINS;
    let bar = progress::bar("soaking", seconds.into());
    while let Some(step) = lab.step()? {
        let (Step::Tick(_), Some(time)) = (step, lab.time()) else { continue };
        summary.shots += lab.server.journal().shots.len() as u64;
        if time >= next_rejoin && time < scenario.length {
            let index = rng.random_range(bots / 2..bots);
            summary.count(&lab, index);
            lab.rejoin(index, rng.random_bool(0.75));
            next_rejoin += BETWEEN_REJOINS;
            bar.set_position(time.as_secs());
        }
        if time >= scenario.length * (summary.memory_kb.len() as u32 + 1) / MEMORY_READINGS
            && summary.memory_kb.len() < MEMORY_READINGS as usize
        {
            summary
                .memory_kb
                .push(memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem / 1024));
        }
    }
    (0..bots).for_each(|index| summary.count(&lab, index));
    summary.joins = lab.server.engine.resources.get::<Links>().joined();
    Ok(summary)
}

impl SoakSummary {
    fn count(&mut self, lab: &Lab, index: usize) {
        let net = lab.actors[index].client.net();
        self.corrections += net.stats().corrections;
        self.mispredictions += net.stats().mispredictions;
        self.dropped += u64::from(net.ended().is_some());
    }
}
