//! Standard output: the address, a token, the summary.

use std::io::{self, Write};

use hindsight_game::play::PlayerSummary;
use serde::Serialize;
use serde_json::Value;

use super::failure::Failure;
use super::logs;
use super::server_stats::ServerSummary;

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub player: Option<PlayerSummary>,
    #[serde(flatten)]
    pub server: Option<ServerSummary>,
}

impl Summary {
    pub fn print(&self, as_json: bool) -> Result<(), Failure> {
        // Flush the log first, so that the summary comes last when both streams go to the same
        // place.
        logs::flush();
        let summary = serde_json::to_value(self).expect("numbers and strings are always JSON");
        match as_json {
            true => print(&summary.to_string()),
            false => print(&rows("", &summary).join("\n")),
        }
    }
}

fn rows(key: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(inner, value)| rows(format!("{key} {inner}").trim_start(), value))
            .collect(),
        Value::String(text) => vec![format!("{key:<18}{text}")],
        _ => vec![format!("{key:<18}{value}")],
    }
}

pub fn print(line: &str) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    let written = writeln!(out, "{line}").and_then(|()| out.flush());
    written.map_err(Failure::cannot("write to standard output"))
}
