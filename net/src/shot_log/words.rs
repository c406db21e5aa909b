//! A logged shot in plain words. Nothing is judged here: every cause and figure is in the log.

use super::gathered::ShotLog;
use super::shot::{Attack, LoggedOutcome, LoggedShot, Pass, THE_LEVEL, Target, Who};
use crate::shots::Trace;
use crate::{Tick, ViewFault};

/// In seconds. A death or a leave this near to a target's last pose is why it vanished.
const JUST_THEN: f64 = 1.0;

pub(super) fn fault_code(fault: ViewFault) -> &'static str {
    match fault {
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

impl ShotLog {
    /// What came of a shot, in a few words, for a table.
    pub fn result(&self, shot: &LoggedShot) -> String {
        let verdict = match (shot.outcome, &shot.target) {
            (LoggedOutcome::Refused, _) => format!("refused: {}", refusal(shot)),
            (LoggedOutcome::Flying, _) => "still in flight".into(),
            (LoggedOutcome::Hit, target) => {
                let part = target.as_ref().map_or("someone".into(), |it| self.part(it, it.pass));
                format!("hit {part}{}", if shot.is_too_late { ", too late" } else { "" })
            }
            (LoggedOutcome::Blocked, Some(target)) if target.is_cut_off => {
                format!("blocked: {} only poked through the level", self.part(target, target.pass))
            }
            (LoggedOutcome::Blocked, _) => {
                let by = shot.stopped_by.as_deref().unwrap_or(THE_LEVEL);
                format!("blocked by {by} at {:.1} m", shot.length)
            }
            (LoggedOutcome::Miss, Some(target)) => {
                self.passing_in_flight(shot, target) + &self.why_gone(target)
            }
            (LoggedOutcome::Miss, None) => "missed, with nobody near".into(),
        };
        let killed = shot.damage.iter().filter(|damage| damage.killed);
        killed.fold(verdict, |text, it| format!("{text}, killed {}", self.name_of(&it.victim)))
    }

    /// A sentence or two for each of: who fired, the rewind, any clamp, the verdict, the victim's side
    /// of it, and the damage.
    pub fn explain(&self, shot: &LoggedShot) -> Vec<String> {
        let shooter = self.name(shot.shooter);
        let mut lines = vec![self.opening(shot)];
        lines.extend(self.rewind(shot));
        if shot.pellets > 1 && shot.view.is_some() {
            let is_hit = shot.outcome == LoggedOutcome::Hit;
            let which = if is_hit { "the first that hit" } else { "the nearest" };
            let pellets = shot.pellets;
            lines.push(format!(
                "Of its {pellets} pellets, this is {which}; any damage is that of all."
            ));
        }
        lines.push(self.verdict(shot));
        if let Some(target) = &shot.target {
            lines.extend(target.pass_as_claimed.map(|pass| {
                let passing = self.passing(target, pass);
                format!("At the time that {shooter} claimed, it would have {passing}.")
            }));
            lines.push(self.samples(target));
            lines.extend(self.victims_side(shooter, target));
        }
        for damage in &shot.damage {
            let (victim, dealt) = (self.name_of(&damage.victim), damage.dealt);
            lines.push(match damage.killed {
                true => format!("It dealt {dealt} damage and killed {victim}."),
                false if dealt > 0 => format!("It dealt {dealt} damage to {victim}."),
                false => {
                    format!("It did {victim} no damage: damage was off, or no health was left.")
                }
            });
        }
        lines
    }

    fn opening(&self, shot: &LoggedShot) -> String {
        let act = match (shot.attack, shot.weapon.as_str()) {
            (Attack::Blow, "melee") => "struck a melee blow".to_owned(),
            (Attack::Blow, weapon) => format!("struck a blow with the {weapon}"),
            (_, weapon) => format!("fired the {weapon}"),
        };
        let [x, y, z] = shot.origin;
        let is_unknown = shot.outcome == LoggedOutcome::Refused && shot.origin == [0.0; 3];
        let from =
            if is_unknown { String::new() } else { format!(", from ({x:.2}, {y:.2}, {z:.2})") };
        format!(
            "Shot {}: {} {act} at {:.2} s (tick {}){from}.",
            shot.number,
            self.name(shot.shooter),
            self.header.time_of(shot.tick),
            shot.tick.0,
        )
    }

    fn rewind(&self, shot: &LoggedShot) -> Vec<String> {
        let Some(view) = &shot.view else { return Vec::new() };
        let [used, claimed] =
            [view.rewind, view.claimed].map(|it| self.header.seconds(it) * 1000.0);
        let (shooter, round_trip) = (self.name(shot.shooter), shot.round_trip_ms[0]);
        let looked = match shot.attack {
            Attack::Projectile => {
                format!("The server launched it {used:.0} ms back and caught it up")
            }
            _ => format!("The server looked back {used:.0} ms"),
        };
        let Some(fault) = &view.clamped else {
            return vec![format!(
                "{looked}, to exactly the picture that {shooter} saw (round trip {round_trip} ms)."
            )];
        };
        let asked = match claimed < 0.0 {
            true => format!("{:.0} ms ahead", -claimed),
            false => format!("{claimed:.0} ms back"),
        };
        let moved = match claimed - used {
            0.0 => "and that time was kept".into(),
            ms if ms < 0.0 => format!("and was judged {:.0} ms earlier than that", -ms),
            ms => format!("and was judged {ms:.0} ms later than that"),
        };
        let cause = self.clamp_cause(shot, fault);
        vec![
            format!("{looked} (round trip {round_trip} ms)."),
            format!("The shot was clamped ({fault}): {cause}. It asked for {asked}, {moved}."),
        ]
    }

    fn clamp_cause(&self, shot: &LoggedShot, fault: &str) -> String {
        let [round_trip, deviation] = shot.round_trip_ms;
        match fault {
            "future" => "the view was in the server's future".into(),
            "too_old" => {
                format!("the view was older than the rewind cap of {} ms", self.header.max_rewind_ms)
            }
            "out_of_step" => "the view was out of step with the shooter's other frames".into(),
            "beyond_delay" => format!(
                "the view was older than a round trip of {round_trip} ± {deviation} ms can explain"
            ),
            "invented_gap" => {
                "the view claimed an implausible gap in its snapshots, so every snapshot was counted".into()
            }
            "eye_out_of_step" => {
                "the shooter's eye was at another time than its move, and was moved to fit".into()
            }
            "outage" => "the shooter's link had just been interrupted".into(),
            "starved" => {
                "the shooter had been sent nothing of someone for longer than the server remembers".into()
            }
            _ => "the view failed a check".into(),
        }
    }

    fn verdict(&self, shot: &LoggedShot) -> String {
        let length = shot.length;
        let passed = shot.target.as_ref().map(|target| {
            let passing = self.passing_in_flight(shot, target);
            format!("{passing}, {:.1} m away{}", target.distance, self.why_gone(target))
        });
        let end = shot.stopped_by.as_deref().map(|by| match by {
            THE_LEVEL => "the level (a wall or floor)",
            named => named,
        });
        match shot.outcome {
            LoggedOutcome::Refused => {
                format!("The server refused it, and traced nothing: {}.", refusal(shot))
            }
            LoggedOutcome::Flying => {
                let so_far = passed.map(|passed| format!("So far it had {passed}. "));
                let so_far = so_far.unwrap_or_default();
                format!("{so_far}It was still in flight when the level or the log ended.")
            }
            LoggedOutcome::Hit => {
                let late = " That life had already ended on the server, so the hit did no damage.";
                let hit = passed.unwrap_or_else(|| format!("hit someone, {length:.1} m away"));
                format!("It {hit}.{}", if shot.is_too_late { late } else { "" })
            }
            LoggedOutcome::Blocked => {
                if let Some(target) = shot.target.as_ref().filter(|target| target.is_cut_off) {
                    let part = self.part(target, target.pass);
                    return format!(
                        "It met {part} only where that poked through the level, which is no hit."
                    );
                }
                // Nobody knows where the target would have been by the time that a projectile came.
                let is_slow = shot.attack == Attack::Projectile;
                let if_still = if is_slow { ", and if nobody had moved," } else { "" };
                let otherwise = passed
                    .map(|it| format!(" With nothing in the way{if_still} it would have {it}."));
                let by = end.unwrap_or(THE_LEVEL);
                format!(
                    "It was blocked by {by} after {length:.1} m.{}",
                    otherwise.unwrap_or_default()
                )
            }
            LoggedOutcome::Miss => {
                let missed = passed.unwrap_or_else(|| "missed, with nobody near its path".into());
                let is_short = shot.target.as_ref().is_some_and(|it| it.distance > length + 1.0);
                match end {
                    Some(end) if is_short => {
                        format!(
                            "It ended on {end} after {length:.1} m. Had it gone on, it would have {missed}."
                        )
                    }
                    Some(end) => format!("It {missed}. It ended on {end} after {length:.1} m."),
                    None => format!("It {missed}. It ran out of range after {length:.1} m."),
                }
            }
        }
    }

    fn part(&self, target: &Target, pass: Pass) -> String {
        format!("{}'s {}", self.name_of(&target.who), target.bone(pass))
    }

    fn passing(&self, target: &Target, pass: Pass) -> String {
        let part = self.part(target, pass);
        match pass.gap_mm {
            0 => format!("hit {part}"),
            mm => format!("missed {part} by {:.1} cm", f64::from(mm) / 10.0),
        }
    }

    /// A projectile's path can cross a pose that it did not meet, at another time.
    fn passing_in_flight(&self, shot: &LoggedShot, target: &Target) -> String {
        let is_miss = matches!(shot.outcome, LoggedOutcome::Miss | LoggedOutcome::Flying);
        let part = self.part(target, target.pass);
        match target.pass.gap_mm {
            0 if target.gone_after.is_some() => format!("passed where {part} had been"),
            0 if is_miss => format!("crossed the place of {part} too early or too late"),
            _ => self.passing(target, target.pass),
        }
    }

    /// A clause to add; empty unless the target has gone.
    fn why_gone(&self, target: &Target) -> String {
        let Some(last_posed) = target.gone_after else { return String::new() };
        let is_just_then =
            |tick: &Tick| self.header.seconds(tick.since(last_posed)).abs() < JUST_THEN;
        let player = match target.who {
            Who::Player(number) => self.players.get(&number),
            Who::Other(_) => None,
        };
        let why = match player {
            Some(player) if player.deaths.iter().any(is_just_then) => "died",
            Some(player) if player.left.iter().any(|(tick, _)| is_just_then(tick)) => "left",
            _ => "died or been moved",
        };
        format!("; {} had just {why}", self.name_of(&target.who))
    }

    fn samples(&self, target: &Target) -> String {
        let before = target.before.0;
        let posed = match target.after {
            Some(Tick(after)) => format!("between the samples of ticks {before} and {after}"),
            None => format!("from the sample of tick {before} alone (at rest, or extrapolated)"),
        };
        let name = self.name_of(&target.who);
        let apart = |centre| Trace::between(centre, target.rewound.centre).range * 100.0;
        match target.present.as_ref().map(|present| apart(present.centre)) {
            _ if target.gone_after.is_some() => format!("The server last posed {name} {posed}."),
            None => format!("The server posed {name} {posed}; by then {name} was gone."),
            Some(..0.5) => {
                format!("The server posed {name} {posed}, and still had {name} in that place.")
            }
            Some(cm) => {
                format!(
                    "The server posed {name} {posed}; by then {name} was {cm:.0} cm from there."
                )
            }
        }
    }

    fn victims_side(&self, shooter: &str, target: &Target) -> Option<String> {
        let delay = target.delay?;
        let victim = self.name_of(&target.who);
        let cover = match target.is_behind_cover {
            true => {
                format!("The server already had {} behind cover. ", self.part(target, target.pass))
            }
            false => String::new(),
        };
        let rest = match delay.server_buffer {
            Some(buffer) => {
                format!(
                    ", {} ms the view delay and {buffer} ms the server's buffer",
                    delay.view_delay
                )
            }
            None => format!(" and {} ms the view delay and the server's buffer", delay.view_delay),
        };
        Some(format!(
            "{cover}{victim} heard of the hit {} ms after being in that place: {} ms of that was \
             {shooter}'s link, {} ms {victim}'s link{rest}.",
            delay.total(),
            delay.shooter_link,
            delay.victim_link,
        ))
    }
}

fn refusal(shot: &LoggedShot) -> &str {
    shot.refusal.as_deref().unwrap_or("no reason was given")
}
