//! What a run comes to. Programs read these keys, so they are only ever added to.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Flaw;
use crate::table::{padded, widest};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    pub seconds: f64,
    pub seed: u64,
    pub flaw: Option<Flaw>,
    /// Over the accepted, aimed shots that were not clamped.
    pub rewind_error_cm: Spread,
    /// Over those that were, which the server rewound to another time on purpose.
    pub clamped_error_cm: Spread,
    /// Aimed shots whose target was drawn, but which the server could not rewind at all.
    pub shots_not_rewound: u64,
    pub players: BTreeMap<String, PlayerReport>,
}

/// All zero when there were no shots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spread {
    pub mean: f64,
    pub p99: f64,
    pub max: f64,
    pub shots: usize,
}

impl Spread {
    pub fn of(mut values: Vec<f64>) -> Spread {
        values.sort_by(f64::total_cmp);
        let (Some(&max), shots) = (values.last(), values.len()) else { return Spread::default() };
        Spread {
            mean: values.iter().sum::<f64>() / shots as f64,
            p99: values[(shots * 99).div_ceil(100) - 1],
            max,
            shots,
        }
    }
}

/// How long datagrams waited at a bottleneck.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct QueueDelay {
    pub p50: f64,
    pub p95: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PlayerReport {
    pub moves_sent: u64,
    pub moves_run: u64,
    pub moves_forced: u64,
    pub corrections: u64,
    /// How many of those had each cause.
    pub correction_causes: BTreeMap<String, u64>,
    pub mispredictions: u64,
    pub final_error_cm: f64,
    pub distance_m: f64,
    pub apex_m: f64,
    pub jumps: u64,
    pub shots_fired: u64,
    pub fire_cues: u64,
    pub shots_accepted: u64,
    pub shots_clamped: u64,
    pub shots_refused: u64,
    /// How often each reason was given for a clamp or a refusal.
    pub reasons: BTreeMap<String, u64>,
    pub hits: u64,
    pub hits_on_aimed_bone: u64,
    pub kills: u64,
    pub deaths: u64,
    pub rtt_ms: f64,
    pub view_delay_ms: f64,
    pub up_bytes_per_s: f64,
    pub down_bytes_per_s: f64,
    /// What crossed the downlink's bottleneck, with the IP and UDP headers.
    pub down_link_bytes_per_s: f64,
    /// At the downlink's bottleneck.
    pub queue_delay_ms: QueueDelay,
    pub longest_freeze_ms: f64,
    /// The most that the drawn eye moved in one frame beyond what the predicted motion explains.
    pub largest_jump_cm: f64,
    pub connected: bool,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heads = [
            "moves",
            "forced",
            "corrected",
            "mispred.",
            "fired",
            "accepted",
            "clamped",
            "hits",
            "rtt ms",
            "view ms",
            "up B/s",
            "down B/s",
            "queue p95",
            "freeze ms",
        ];
        let names: Vec<_> =
            self.players.keys().map(|name| name.escape_debug().to_string()).collect();
        let width = widest(names.iter().map(String::as_str).chain(["player"]));
        write!(f, "{:width$}", "player")?;
        heads.iter().try_for_each(|head| write!(f, " {head:>9}"))?;
        for (name, one) in names.iter().zip(self.players.values()) {
            write!(f, "\n{}", padded(name, width))?;
            let counts = [
                one.moves_sent,
                one.moves_forced,
                one.corrections,
                one.mispredictions,
                one.shots_fired,
                one.shots_accepted,
                one.shots_clamped,
                one.hits,
            ];
            counts.iter().try_for_each(|count| write!(f, " {count:>9}"))?;
            let figures = [
                one.rtt_ms,
                one.view_delay_ms,
                one.up_bytes_per_s,
                one.down_bytes_per_s,
                one.queue_delay_ms.p95,
                one.longest_freeze_ms,
            ];
            figures.iter().try_for_each(|value| write!(f, " {value:>9.0}"))?;
            f.write_str(if one.connected { "" } else { "  disconnected" })?;
        }
        let mut causes = BTreeMap::<_, u64>::new();
        for (cause, count) in self.players.values().flat_map(|one| &one.correction_causes) {
            *causes.entry(cause).or_default() += count;
        }
        if !causes.is_empty() {
            let each: Vec<_> =
                causes.iter().map(|(cause, count)| format!("{cause} {count}")).collect();
            write!(f, "\ncorrections by cause: {}", each.join(", "))?;
        }
        for (kind, Spread { mean, p99, max, shots }) in
            [("unclamped", self.rewind_error_cm), ("clamped", self.clamped_error_cm)]
        {
            if shots > 0 {
                write!(
                    f,
                    "\nrewind error over {shots} {kind} shots: mean {mean:.3} cm, p99 {p99:.3} cm, max {max:.3} cm"
                )?;
            }
        }
        if self.shots_not_rewound > 0 {
            write!(f, "\n{} aimed shots found no sample of their target", self.shots_not_rewound)?;
        }
        Ok(())
    }
}
