//! The game's server and its clients over loopback sockets, encrypted, with only the server timed.
//!
//! The server and the clients take turns on one thread and a virtual clock. The clients therefore
//! never compete with the server for a core, though they do evict its data from the cache.

use std::collections::BTreeMap;
use std::error::Error;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use hindsight_game::character::Rig;
use hindsight_game::level::Level;
use hindsight_game::player::{PlayerId, PlayerState};
use hindsight_game::server::{GameServer, ServerSetup};
use hindsight_game::sim::Command;
use hindsight_game::weapon::WeaponKind;
use hindsight_net::Interest;
use hindsight_net::transport::{Conditioned, Link, LinkProfile};

use super::fighter::Fighter;
use super::measure::{Timing, kilobytes_held, percentile_ms};
use crate::sockets::TransportKind;

const HZ: f64 = 60.0;
const LONGEST_JOINING: Duration = Duration::from_secs(30);
/// Untimed ticks after the last player has joined, so that every history is full.
const WARM_UP_TICKS: u32 = 150;
/// The ticks in one turn. It is prime, so that no periodic work on the server always falls in the
/// untimed ticks.
const TURN_TICKS: u32 = 31;
const REFILL_TICKS: u32 = 2;

pub struct Plan {
    pub players: usize,
    pub level: Level,
    pub interest: Option<Interest>,
    pub transport: TransportKind,
    /// The server's, with the one that the clients share.
    pub threads: usize,
}

pub struct Battle {
    server: GameServer,
    fighters: Vec<Fighter>,
    tally: Tally,
}

/// Sums over a battle's turns.
#[derive(Default)]
struct Tally {
    timed: Vec<Timing>,
    ticks: u32,
    shots: BTreeMap<PlayerId, u32>,
    /// By weapon.
    attacks: [u32; WeaponKind::COUNT],
    hits: u32,
    speeds: f64,
    seen: f64,
    bytes_before: u64,
}

pub struct BattleResult {
    pub ticks: Vec<Timing>,
    /// Accepted shots a second, of the player with the fewest.
    pub least_shots_per_s: f64,
    pub mean_shots_per_s: f64,
    /// By weapon: all the players' accepted shots and exploded grenades, in a second.
    pub attacks_per_s: [f64; WeaponKind::COUNT],
    pub hit_share: f64,
    pub mean_speed_m_s: f64,
    pub mean_characters_seen: f64,
    pub mean_down_kb_per_s: f64,
    pub server_heap_kb: f64,
}

impl BattleResult {
    pub fn processor_ms(&self, percent: usize) -> f64 {
        percentile_ms(self.ticks.iter().map(|timing| timing.processor), percent)
    }

    pub fn wall_ms(&self, percent: usize) -> f64 {
        percentile_ms(self.ticks.iter().map(|timing| timing.wall), percent)
    }
}

impl Battle {
    /// Returns once every player has joined, each over an `average` link, and the fight is on.
    pub fn begin(plan: Plan) -> Result<Battle, Box<dyn Error>> {
        let level = Arc::new(plan.level);
        let rig = Arc::new(Rig::humanoid());
        let mut setup = ServerSetup::new(level.clone(), rig.clone());
        setup.rules.rounds = false;
        setup.rules.respawn_seconds = 1;
        setup.net.max_clients = plan.players;
        setup.net.interest = plan.interest;
        setup.net.threads = plan.threads;
        let socket = || plan.transport.bind((Ipv4Addr::LOCALHOST, 0).into());
        let server = GameServer::new(socket()?, setup)?;
        let address = server.net().local_addr();
        let mut fighters = Vec::new();
        for seed in 0..plan.players as u64 {
            let link = Conditioned::new(socket()?, Link::new(LinkProfile::AVERAGE, seed));
            fighters.push(Fighter::new(link, address, level.clone(), &rig, seed));
        }

        let mut battle = Battle { server, fighters, tally: Tally::default() };
        while battle.fighters.iter().any(|fighter| fighter.client.state().is_none()) {
            if battle.server.next_due() > LONGEST_JOINING {
                return Err("not every player could join over loopback".into());
            }
            battle.tick();
        }
        (0..WARM_UP_TICKS).for_each(|_| _ = battle.tick());
        battle.tally.shots = battle.server.links().by_player.keys().map(|&id| (id, 0)).collect();
        battle.tally.bytes_before = battle.bytes_down();
        Ok(battle)
    }

    /// A tick of the server, which is what is timed, and then a frame of each client.
    pub fn tick(&mut self) -> Timing {
        let now = self.server.next_due();
        let timing = Timing::of(|| _ = self.server.poll_tick(now));
        self.fighters.iter_mut().for_each(|fighter| fighter.play(now));
        self.arm_fighters();
        timing
    }

    /// Nobody goes looking for weapons, so each is given those that it lacks or has emptied.
    fn arm_fighters(&mut self) {
        let players: Vec<_> = self.server.links().by_player.keys().copied().collect();
        for player in players {
            let Some(state) = self.server.get::<PlayerState>(player).filter(|it| it.alive) else {
                continue;
            };
            for weapon in [WeaponKind::Launcher, WeaponKind::Shotgun, WeaponKind::Rifle] {
                if state.arms.rounds_of(weapon).is_none_or(|it| it.magazine + it.reserve == 0) {
                    self.server.command(player, Command::Give(weapon));
                }
            }
        }
    }

    /// Runs for half a second, and returns the median tick time in milliseconds. The first ticks
    /// are not timed, because they refill the caches after the other battle's turn.
    pub fn take_turn(&mut self) -> f64 {
        let turn_began = self.tally.timed.len();
        for tick in 0..TURN_TICKS {
            let timing = self.tick();
            self.tally.timed.extend((tick >= REFILL_TICKS).then_some(timing));
            self.count_tick();
        }
        percentile_ms(self.tally.timed[turn_began..].iter().map(|timing| timing.processor), 50)
    }

    fn count_tick(&mut self) {
        let tally = &mut self.tally;
        tally.ticks += 1;
        for shot in &self.server.journal().shots {
            *tally.shots.entry(shot.shooter).or_default() += 1;
            tally.attacks[shot.weapon as usize] += 1;
            tally.hits += u32::from(shot.hit().is_some());
        }
        tally.attacks[WeaponKind::Grenade as usize] +=
            self.server.journal().grenades_exploded.len() as u32;
        for fighter in &self.fighters {
            let speed = fighter.client.state().map(|state| state.motion.velocity.xz().norm());
            tally.speeds += f64::from(speed.unwrap_or(0.0));
            tally.seen += fighter.characters_seen as f64;
        }
    }

    /// Ends the battle, and returns the results of all its turns.
    pub fn end(self) -> Result<BattleResult, Box<dyn Error>> {
        if let Some(reason) = self.fighters.iter().find_map(|each| each.client.ended()) {
            return Err(format!("a player was dropped: {reason}").into());
        }
        let bytes = (self.bytes_down() - self.tally.bytes_before) as f64;
        let Tally { timed, ticks, shots, attacks, hits, speeds, seen, .. } = self.tally;
        let players = self.fighters.len() as f64;
        let seconds = f64::from(ticks) / HZ;
        let frames = players * f64::from(ticks);
        let all_shots = shots.values().sum::<u32>();
        Ok(BattleResult {
            ticks: timed,
            least_shots_per_s: f64::from(shots.into_values().min().unwrap_or(0)) / seconds,
            mean_shots_per_s: f64::from(all_shots) / players / seconds,
            attacks_per_s: attacks.map(|count| f64::from(count) / seconds),
            hit_share: f64::from(hits) / f64::from(all_shots),
            mean_speed_m_s: speeds / frames,
            mean_characters_seen: seen / frames,
            mean_down_kb_per_s: bytes / players / seconds / 1e3,
            // The clients still hold the level, so that is not counted.
            server_heap_kb: kilobytes_held(self.server),
        })
    }

    fn bytes_down(&self) -> u64 {
        self.fighters.iter().map(|fighter| fighter.client.stats().link.bytes_received).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everyone_runs_fires_and_sees_everyone_and_every_weapon_is_used() {
        let level = Level::field(40.0, 1);
        let transport = TransportKind::Udp;
        let plan = Plan { players: 6, level, interest: None, transport, threads: 2 };
        let mut battle = Battle::begin(plan).unwrap();
        (0..30).for_each(|_| _ = battle.take_turn());
        let results = battle.end().unwrap();
        assert_eq!(results.ticks.len(), 30 * 29);
        assert!(results.least_shots_per_s >= 1.0 && results.hit_share > 0.0);
        assert!(!results.attacks_per_s.contains(&0.0), "{:?}", results.attacks_per_s);
        assert!(results.mean_speed_m_s > 2.0 && results.mean_characters_seen > 4.9);
    }
}
