//! `hindsight-lab compare`: each classic mistake against the fix, on each link.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use hindsight_net::transport::LinkProfile;
use serde_json::json;

use super::{Outcome, print};
use crate::lab::{Flaw, Lab, PlayerReport, Report};
use crate::progress;
use crate::scenario::{Scenario, built_in};

const LINKS: [(&str, LinkProfile); 4] = [
    ("perfect", LinkProfile::PERFECT),
    ("average", LinkProfile::AVERAGE),
    ("bad", LinkProfile::BAD),
    ("awful", LinkProfile::AWFUL),
];
const AWFUL_CAP: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// A scenario with an aiming shooter, in place of the built-in duel
    scenario: Option<PathBuf>,
    /// Print every run's report as one JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let duel = match &args.scenario {
        Some(path) => Scenario::load(path)?,
        None => Scenario::parse(built_in::DUEL, Path::new("duel.toml"))?,
    };
    if duel.players.iter().all(|player| player.aim.is_none()) {
        return Err("nobody in this scenario has an `aim`, so there is nothing to compare".into());
    }
    let sprint = Scenario::parse(built_in::SPRINT, Path::new("sprint.toml"))?;
    let rewind_runs =
        Flaw::OF_REWIND.map(Some).into_iter().chain([None]).map(|flaw| ("rewind", &duel, flaw));
    let runs: Vec<_> = rewind_runs
        .chain([("sprint", &sprint, Some(Flaw::SprintByRpc)), ("sprint", &sprint, None)])
        .collect();

    let bar = progress::bar("comparing", (LINKS.len() * runs.len()) as u64);
    let mut rewind_table =
        "| Link | Flaw | Mean error (cm) | p99 (cm) | On the aimed bone |\n|---|---|--:|--:|--:|"
            .to_owned();
    let mut sprint_table = "| Link | Flaw | Mispredictions |\n|---|---|--:|".to_owned();
    let mut reports = Vec::new();
    for (link, profile) in LINKS {
        for &(subject, scenario, flaw) in &runs {
            let mut scenario = scenario.clone();
            scenario.set_link(profile);
            if profile == LinkProfile::AWFUL {
                scenario.server.net.max_rewind = scenario.server.net.max_rewind.max(AWFUL_CAP);
            }
            let report = Lab::run(&scenario, flaw)?;
            let name = flaw
                .and_then(|flaw| flaw.to_possible_value())
                .map_or("**none**".into(), |name| name.get_name().to_owned());
            if subject == "rewind" {
                let error = report.rewind_error_cm;
                let accepted = total(&report, |one| one.shots_accepted);
                let on_bone = 100.0 * total(&report, |one| one.hits_on_aimed_bone) as f64
                    / accepted.max(1) as f64;
                write!(
                    rewind_table,
                    "\n| {link} | {name} | {:.3} | {:.3} | {on_bone:.1}% |",
                    error.mean, error.p99
                )?;
            } else {
                write!(
                    sprint_table,
                    "\n| {link} | {name} | {} |",
                    total(&report, |one| one.mispredictions)
                )?;
            }
            reports.push(json!({ "link": link, "subject": subject, "report": report }));
            bar.inc(1);
        }
    }
    drop(bar);
    if args.json {
        print(json!(reports))
    } else {
        print(format_args!("{rewind_table}\n\n{sprint_table}"))
    }
}

fn total(report: &Report, count: fn(&PlayerReport) -> u64) -> u64 {
    report.players.values().map(count).sum()
}
