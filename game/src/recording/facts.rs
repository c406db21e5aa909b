//! The facts of an older file, as entries of the shot log.

use std::collections::BTreeMap;

use hindsight_net::Tick;
use hindsight_net::shot_log::{self as log, Attack, Delay, Entry, LoggedOutcome, LoggedShot, Who};
use hindsight_net::shots::{Hitbox, Shape};

use super::format::{
    self, Event, Facts, Header, Obstacle, Outcome, Refusal, STEPS_PER_TICK, ViewFault,
};
use super::words;

pub(super) struct Translator<'a> {
    header: &'a Header,
    /// The names of the present level's.
    pub movers: Vec<String>,
    /// The newest of each player.
    round_trips_ms: BTreeMap<u32, u32>,
}

fn metres(mm: u32) -> f32 {
    mm as f32 / 1000.0
}

impl<'a> Translator<'a> {
    pub fn new(header: &'a Header) -> Self {
        Translator { header, movers: header.movers.clone(), round_trips_ms: BTreeMap::new() }
    }

    pub fn entries(&mut self, facts: Facts) -> Vec<Entry> {
        let until = self.tick(facts.until);
        let mut entries = Vec::new();
        for (elapsed, player, event) in facts.events {
            let tick = self.tick(elapsed);
            entries.push(match event {
                Event::Joined { name } => Entry::Joined { tick, player, name },
                Event::Left { why } => Entry::Left { tick, player, why },
                Event::Died { killer } => Entry::Died { tick, player, killer },
            });
        }
        for stored in facts.links {
            self.round_trips_ms.insert(stored.player, stored.round_trip_ms);
            entries.push(Entry::Link(link(stored, until)));
        }
        entries.extend(facts.shots.iter().map(|shot| Entry::Shot(Box::new(self.shot(shot)))));
        entries.push(Entry::Time { tick: until });
        entries
    }

    fn tick(&self, elapsed: u32) -> Tick {
        Tick(self.header.start_tick) + elapsed
    }

    fn shot(&self, stored: &format::Shot) -> LoggedShot {
        let weapon = self.header.weapon(stored.weapon);
        let mut shot = LoggedShot::default();
        shot.number = stored.number;
        shot.tick = self.tick(stored.tick);
        shot.shooter = stored.shooter;
        shot.weapon = weapon.map_or("weapon", |weapon| &weapon.name).into();
        shot.attack = match weapon {
            Some(weapon) if weapon.is_rocket => Attack::Projectile,
            Some(weapon) if weapon.is_melee => Attack::Blow,
            _ => Attack::Bullet,
        };
        shot.pellets = weapon.map_or(1, |weapon| weapon.pellets.into());
        shot.view = view(stored);
        shot.round_trip_ms = stored.round_trip_ms.map(i32::unsigned_abs);
        shot.origin = stored.origin_mm.map(|mm| mm as f32 / 1000.0);
        shot.direction = stored.direction();
        shot.length = metres(stored.length_mm);
        match stored.outcome {
            Outcome::Refused(why) => shot.refuse(refusal(why)),
            Outcome::Flying => shot.outcome = LoggedOutcome::Flying,
            Outcome::Hit { is_too_late } => {
                shot.outcome = LoggedOutcome::Hit;
                shot.is_too_late = is_too_late;
            }
            Outcome::Blocked(by) => {
                shot.outcome = LoggedOutcome::Blocked;
                shot.stopped_by = Some(self.obstacle(by));
            }
            Outcome::Missed(end) => shot.stopped_by = end.map(|end| self.obstacle(end)),
        }
        shot.target = stored.target.as_ref().map(|target| self.target(target, &shot));
        let damage = stored.damage.iter().map(|it| words::damage(it.victim, it.dealt, it.killed));
        shot.damage = damage.collect();
        shot
    }

    fn obstacle(&self, obstacle: Obstacle) -> String {
        match obstacle {
            Obstacle::Level => words::LEVEL.into(),
            Obstacle::Door => words::DOOR.into(),
            Obstacle::Mover(mover) => {
                words::mover(self.movers.get(usize::from(mover)).map_or("", String::as_str))
            }
        }
    }

    fn target(&self, stored: &format::Target, shot: &LoggedShot) -> log::Target {
        let mut target = log::Target::default();
        target.who = Who::Player(stored.player);
        target.pass = pass(stored.pass);
        target.distance = metres(stored.distance_mm);
        target.pass_as_claimed = stored.pass_as_claimed.map(pass);
        target.before = shot.tick - stored.before as u32;
        target.after = stored.after.map(|after| shot.tick - after as u32);
        target.rewound = self.pose(&stored.rewound);
        target.present = Some(self.pose(&stored.present));
        // The facts do not say when a rocket met its target.
        if let Some(view) = shot.view.as_ref().filter(|_| shot.attack != Attack::Projectile) {
            target.age = view.rewind;
            let ms = self.header.seconds(view.rewind) * 1000.0;
            let victims = self.round_trips_ms.get(&stored.player);
            let has_hurt = shot.outcome == LoggedOutcome::Hit && !shot.is_too_late;
            target.delay = victims.filter(|_| has_hurt).map(|&victims| {
                Delay::new(ms, ms, [shot.round_trip_ms[0], victims].map(f64::from), None)
            });
        }
        target
    }

    fn pose(&self, stored: &format::Pose) -> log::Pose {
        let hitboxes = stored.hitboxes().zip(&self.header.bones).map(|([a, b], (name, radius))| {
            Hitbox { label: name.clone(), shape: Shape::Capsule { a, b, radius: *radius } }
        });
        log::Pose::new(stored.root(), hitboxes)
    }
}

fn link(stored: format::Link, tick: Tick) -> log::Link {
    let mut link = log::Link::default();
    link.tick = tick;
    link.player = stored.player;
    link.ticks = stored.ticks;
    link.round_trip_ms = stored.round_trip_ms;
    link.loss_per_mille = stored.loss_per_mille;
    link.bytes_up = stored.bytes_up;
    link.bytes_down = stored.bytes_down;
    link.corrections = stored.corrections;
    link.moves_forced = stored.moves_forced;
    link
}

fn view(shot: &format::Shot) -> Option<log::LoggedView> {
    let (stored, [rewind, claimed]) = shot.view.zip(shot.rewind_ticks())?;
    let mut view = log::LoggedView::default();
    view.rewind = rewind;
    view.claimed = claimed;
    view.eye = f64::from(shot.late) + stored.eye_age as f64 / STEPS_PER_TICK;
    view.clamped = stored.clamped.map(|fault| fault_code(fault).into());
    Some(view)
}

fn pass(stored: format::Pass) -> log::Pass {
    let mut pass = log::Pass::default();
    pass.bone = stored.bone.into();
    pass.gap_mm = stored.gap_mm;
    pass
}

fn refusal(why: Refusal) -> &'static str {
    match why {
        Refusal::ShooterDead => words::SHOOTER_DEAD,
        Refusal::WeaponNotReady => words::WEAPON_NOT_READY,
        Refusal::MoveVoided => words::MOVE_VOIDED,
        Refusal::View(_) => words::NO_VIEW,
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
