//! A stored shot in plain words. Nothing is judged here: every cause and figure is in the file.

use hindsight_game::recording::MatchLog;
use hindsight_game::recording::format::{
    Obstacle, Outcome, Pass, Refusal, STEPS_PER_TICK, Shot, Target, ViewFault,
};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Hit,
    Miss,
    Blocked,
    Refused,
    /// A rocket that had not landed when the recording ended
    Flying,
}

impl Verdict {
    pub fn of(shot: &Shot) -> Verdict {
        match shot.outcome {
            Outcome::Hit { .. } => Verdict::Hit,
            Outcome::Missed(_) => Verdict::Miss,
            Outcome::Blocked(_) => Verdict::Blocked,
            Outcome::Refused(_) => Verdict::Refused,
            Outcome::Flying => Verdict::Flying,
        }
    }
}

/// A shot as `shots --json` prints it.
#[derive(Serialize)]
pub(super) struct Line<'a> {
    pub shot: u32,
    pub tick: u32,
    pub time_s: f64,
    pub shooter: &'a str,
    pub weapon: &'a str,
    pub outcome: Verdict,
    pub target: Option<&'a str>,
    pub bone: Option<&'a str>,
    pub miss_cm: Option<f64>,
    pub distance_m: f64,
    pub rewind_ms: Option<f64>,
    pub claimed_rewind_ms: Option<f64>,
    pub clamped: Option<&'static str>,
    pub damage: u32,
    pub result: String,
}

impl<'a> Line<'a> {
    pub fn new(log: &'a MatchLog, shot: &Shot) -> Line<'a> {
        let (target, rewinds) = (shot.target.as_ref(), rewinds_ms(log, shot));
        let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
        Line {
            shot: shot.number,
            tick: server_tick(log, shot, 0),
            time_s: rounded(log.header.seconds(shot.tick)),
            shooter: log.name(shot.shooter),
            weapon: weapon(log, shot),
            outcome: Verdict::of(shot),
            target: target.map(|target| log.name(target.player)),
            bone: target.map(|target| bone(log, target.pass)),
            miss_cm: target.filter(|it| it.pass.gap_mm > 0).map(|target| gap_cm(target.pass)),
            distance_m: metres(shot.length_mm),
            rewind_ms: rewinds.map(|[used, _]| rounded(used)),
            claimed_rewind_ms: rewinds.map(|[_, claimed]| rounded(claimed)),
            clamped: shot.view.and_then(|view| view.clamped).map(fault_code),
            damage: shot.damage.iter().map(|damage| u32::from(damage.dealt)).sum(),
            result: result(log, shot),
        }
    }
}

fn metres(mm: u32) -> f64 {
    f64::from(mm) / 1000.0
}

fn gap_cm(pass: Pass) -> f64 {
    f64::from(pass.gap_mm) / 10.0
}

fn server_tick(log: &MatchLog, shot: &Shot, ago: i32) -> u32 {
    log.header.start_tick.wrapping_add(shot.tick).wrapping_sub(ago as u32)
}

/// As used, and as claimed.
fn rewinds_ms(log: &MatchLog, shot: &Shot) -> Option<[f64; 2]> {
    Some(shot.rewind_ticks()?.map(|ticks| log.header.seconds(ticks) * 1000.0))
}

fn weapon<'a>(log: &'a MatchLog, shot: &Shot) -> &'a str {
    log.header.weapon(shot.weapon).map_or("weapon", |weapon| &weapon.name)
}

fn is_rocket(log: &MatchLog, shot: &Shot) -> bool {
    log.header.weapon(shot.weapon).is_some_and(|weapon| weapon.is_rocket)
}

fn bone(log: &MatchLog, pass: Pass) -> &str {
    log.header.bones.get(usize::from(pass.bone)).map_or("body", |(name, _)| name)
}

fn part(log: &MatchLog, target: &Target, pass: Pass) -> String {
    format!("{}'s {}", log.name(target.player), bone(log, pass))
}

fn obstacle(log: &MatchLog, shot: &Shot, obstacle: Obstacle) -> String {
    match obstacle {
        Obstacle::Level => "the level (a wall or floor)".into(),
        Obstacle::Door => "a door".into(),
        Obstacle::Mover(mover) => {
            format!("the moving platform {:?}", log.mover_name(mover, shot.tick))
        }
    }
}

fn fault_code(fault: ViewFault) -> &'static str {
    match fault {
        ViewFault::Other => "other",
        ViewFault::Malformed => "malformed",
        ViewFault::Future => "future",
        ViewFault::TooOld => "too_old",
        ViewFault::OutOfStep => "out_of_step",
        ViewFault::BeyondDelay => "beyond_delay",
        ViewFault::InventedGap => "invented_gap",
        ViewFault::EyeOutOfStep => "eye_out_of_step",
        ViewFault::Outage => "outage",
        ViewFault::Starved => "starved",
    }
}

fn fault_cause(log: &MatchLog, shot: &Shot, fault: ViewFault) -> String {
    let [round_trip, deviation] = shot.round_trip_ms;
    match fault {
        ViewFault::Other => "the view failed a check".into(),
        ViewFault::Malformed => "it came with no usable view".into(),
        ViewFault::Future => "the view was in the server's future".into(),
        ViewFault::TooOld => {
            format!("the view was older than the rewind cap of {} ms", log.header.max_rewind_ms)
        }
        ViewFault::OutOfStep => "the view was out of step with the shooter's other frames".into(),
        ViewFault::BeyondDelay => format!(
            "the view was older than a round trip of {round_trip} ± {deviation} ms can explain"
        ),
        ViewFault::InventedGap => {
            "the view claimed an implausible gap in its snapshots, so every snapshot was counted"
                .into()
        }
        ViewFault::EyeOutOfStep => {
            "the shooter's eye was at another time than its move, and was moved to fit".into()
        }
        ViewFault::Outage => "the shooter's link had just been interrupted".into(),
        ViewFault::Starved => {
            "the shooter had been sent nothing of someone for longer than the server remembers"
                .into()
        }
    }
}

fn refusal(log: &MatchLog, shot: &Shot, refusal: Refusal) -> String {
    match refusal {
        Refusal::ShooterDead => "the shooter was already dead on the server".into(),
        Refusal::WeaponNotReady => "the weapon was cooling down, reloading or empty".into(),
        Refusal::MoveVoided => "its move did not reach the server in time".into(),
        Refusal::View(fault) => fault_cause(log, shot, fault),
    }
}

/// In a few words, for a table.
fn result(log: &MatchLog, shot: &Shot) -> String {
    let target = shot.target.as_ref().map(|it| (part(log, it, it.pass), gap_cm(it.pass)));
    let verdict = match (shot.outcome, target) {
        (Outcome::Refused(why), _) => format!("refused: {}", refusal(log, shot, why)),
        (Outcome::Flying, _) => "still in flight".into(),
        (Outcome::Hit { is_too_late }, target) => {
            let late = if is_too_late { ", too late" } else { "" };
            format!("hit {}{late}", target.map_or("someone".into(), |(part, _)| part))
        }
        (Outcome::Blocked(by), _) => {
            let by =
                if by == Obstacle::Level { "the level".into() } else { obstacle(log, shot, by) };
            format!("blocked by {by} at {:.1} m", metres(shot.length_mm))
        }
        (Outcome::Missed(_), Some((part, cm))) => format!("missed {part} by {cm:.1} cm"),
        (Outcome::Missed(_), None) => "missed, with nobody near".into(),
    };
    let killed = shot.damage.iter().filter(|damage| damage.killed);
    killed.fold(verdict, |text, it| format!("{text}, killed {}", log.name(it.victim)))
}

/// One sentence or two for each of: who fired, the rewind, any clamp, the verdict, the damage.
pub fn explain(log: &MatchLog, shot: &Shot) -> Vec<String> {
    let (shooter, [x, y, z]) = (log.name(shot.shooter), shot.point(0.0));
    let info = log.header.weapon(shot.weapon);
    let act = match info.is_some_and(|weapon| weapon.is_melee) {
        true => "struck a melee blow".to_owned(),
        false => format!("fired the {}", weapon(log, shot)),
    };
    let mut lines = vec![format!(
        "Shot {}: {shooter} {act} at {:.2} s (tick {}), from ({x:.2}, {y:.2}, {z:.2}).",
        shot.number,
        log.header.seconds(shot.tick),
        server_tick(log, shot, 0),
    )];
    lines.extend(rewind(log, shot));
    if let Some(pellets @ 2..) = info.map(|weapon| weapon.pellets).filter(|_| shot.view.is_some()) {
        let which =
            if Verdict::of(shot) == Verdict::Hit { "the first that hit" } else { "the nearest" };
        lines
            .push(format!("Of its {pellets} pellets, this is {which}; any damage is that of all."));
    }
    lines.push(verdict(log, shot));
    if let Some(target) = &shot.target {
        lines.extend(target.pass_as_claimed.map(|pass| {
            format!(
                "At the time that {shooter} claimed, it would have {}.",
                passing(log, target, pass)
            )
        }));
        lines.push(samples(log, shot, target));
    }
    for damage in &shot.damage {
        let (victim, dealt) = (log.name(damage.victim), damage.dealt);
        lines.push(match damage.killed {
            true => format!("It dealt {dealt} damage and killed {victim}."),
            false if dealt > 0 => format!("It dealt {dealt} damage to {victim}."),
            false => format!("It did {victim} no damage: damage was off, or no health was left."),
        });
    }
    lines
}

fn rewind(log: &MatchLog, shot: &Shot) -> Vec<String> {
    let Some((view, [used, claimed])) = shot.view.zip(rewinds_ms(log, shot)) else {
        return Vec::new();
    };
    let (shooter, round_trip) = (log.name(shot.shooter), shot.round_trip_ms[0]);
    let looked = match is_rocket(log, shot) {
        false => format!("The server looked back {used:.0} ms"),
        true => {
            format!("The server launched the rocket {used:.0} ms back and caught it up")
        }
    };
    let Some(fault) = view.clamped else {
        return vec![format!(
            "{looked}, to exactly the picture that {shooter} saw (round trip {round_trip} ms)."
        )];
    };
    let moved_ms = log.header.seconds(view.moved_by as f64 / STEPS_PER_TICK) * 1000.0;
    let asked = match claimed < 0.0 {
        true => format!("{:.0} ms ahead", -claimed),
        false => format!("{claimed:.0} ms back"),
    };
    let moved = match view.moved_by {
        0 => "and that time was kept".into(),
        ..0 => format!("and was judged {:.0} ms earlier than that", -moved_ms),
        _ => format!("and was judged {moved_ms:.0} ms later than that"),
    };
    vec![
        format!("{looked} (round trip {round_trip} ms)."),
        format!(
            "The shot was clamped ({}): {}. It asked for {asked}, {moved}.",
            fault_code(fault),
            fault_cause(log, shot, fault)
        ),
    ]
}

fn passing(log: &MatchLog, target: &Target, pass: Pass) -> String {
    match pass.gap_mm {
        0 => format!("hit {}", part(log, target, pass)),
        _ => format!("missed {} by {:.1} cm", part(log, target, pass), gap_cm(pass)),
    }
}

fn verdict(log: &MatchLog, shot: &Shot) -> String {
    let length = metres(shot.length_mm);
    let passed = shot.target.as_ref().map(|target| {
        format!("{}, {:.1} m away", passing(log, target, target.pass), metres(target.distance_mm))
    });
    let struck = if is_rocket(log, shot) { "exploded on" } else { "ended on" };
    match shot.outcome {
        Outcome::Refused(why) => {
            format!("The server refused it, and traced nothing: {}.", refusal(log, shot, why))
        }
        Outcome::Flying => {
            let so_far = passed.map(|passed| format!("It {passed}. ")).unwrap_or_default();
            format!("{so_far}The rocket was still in flight when the recording ended.")
        }
        Outcome::Hit { is_too_late } => {
            let late = " That life had already ended on the server, so the hit did no damage.";
            let hit = passed.unwrap_or_else(|| format!("hit someone, {length:.1} m away"));
            format!("It {hit}.{}", if is_too_late { late } else { "" })
        }
        Outcome::Blocked(by) => {
            let otherwise =
                passed.map(|it| format!(" With nothing in the way it would have {it}."));
            let by = obstacle(log, shot, by);
            format!("It was blocked by {by} after {length:.1} m.{}", otherwise.unwrap_or_default())
        }
        Outcome::Missed(end) => {
            let missed = passed.unwrap_or_else(|| "missed, with nobody near its path".into());
            match end.map(|end| obstacle(log, shot, end)) {
                Some(end) => format!("It {missed}. It {struck} {end} after {length:.1} m."),
                None => format!("It {missed}. It ran out of range after {length:.1} m."),
            }
        }
    }
}

fn samples(log: &MatchLog, shot: &Shot, target: &Target) -> String {
    let [before, after] =
        [Some(target.before), target.after].map(|ago| ago.map(|ago| server_tick(log, shot, ago)));
    let posed = match (before.unwrap_or_default(), after) {
        (before, Some(after)) => format!("between the samples of ticks {before} and {after}"),
        (before, None) => {
            format!("from the sample of tick {before} alone (at rest, or extrapolated)")
        }
    };
    let apart = target.present.root().into_iter().zip(target.rewound.root());
    let apart_cm = apart.map(|(now, then)| (now - then).powi(2)).sum::<f32>().sqrt() * 100.0;
    let name = log.name(target.player);
    match apart_cm < 0.5 {
        true => format!("The server posed {name} {posed}, and still had {name} in that place."),
        false => format!(
            "The server posed {name} {posed}; by then {name} was {apart_cm:.0} cm from there."
        ),
    }
}
