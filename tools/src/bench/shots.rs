//! Rewound shots among running players, on the game's own sim.

use std::sync::Arc;

use hindsight_engine::Engine;
use hindsight_game::character::{Rig, first_hit};
use hindsight_game::input::{Aim, MoveInput};
use hindsight_game::level::Level;
use hindsight_game::math::{Ray, Vec3};
use hindsight_game::player::{Physics, PlayerId};
use hindsight_game::sim::ssr::{self, Judge, Rewind, Ssr, Verdict};
use hindsight_game::sim::{self, Inbox, MatchRules, Player, PlayerMove, RuleSet, Setup, combat};
use hindsight_game::weapon::{Weapon, WeaponKind};
use hindsight_net::shots::{self, ShotView};
use hindsight_net::{Moment, Tick};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::measure::{Timing, kilobytes_held};

/// What a server keeps by default: the rewind cap and the longest skip.
const HISTORY_TICKS: u32 = 150;
const SQUARE_METRES_EACH: f32 = 400.0;
const NEIGHBOURS: usize = 8;

/// An open field with cover, as large as `players` need at one fixed density.
pub fn field_for(players: usize) -> Level {
    Level::field((players as f32 * SQUARE_METRES_EACH).sqrt(), 1)
}

fn rifle() -> &'static Weapon {
    Weapon::of(WeaponKind::Rifle)
}

#[derive(Clone, Copy)]
pub struct Shot {
    shooter: PlayerId,
    ray: Ray,
    view: Moment,
}

/// Players with a full history.
pub struct Range {
    engine: Engine<Tick>,
    inputs: Vec<MoveInput>,
    tick: Tick,
    dice: Pcg32,
}

impl Range {
    pub fn new(players: usize) -> Range {
        let (level, rig) = (Arc::new(field_for(players)), Arc::new(Rig::humanoid()));
        let (tuning, rate) = Default::default();
        let (physics, mut rules) =
            (Physics { level, tuning, rate, has_spread: false }, MatchRules::default());
        rules.rounds = false;
        let engine = sim::new(Setup {
            physics,
            rig,
            rules,
            rule_set: RuleSet::default(),
            seed: 1,
            history_ticks: HISTORY_TICKS,
        });
        engine.resources.get_mut::<Inbox>().joins =
            (0..players as u32).map(|id| (PlayerId(id), String::new())).collect();
        let inputs = vec![MoveInput::default(); players];
        let mut range = Range { engine, inputs, tick: Tick(0), dice: Pcg32::seed_from_u64(1) };
        (0..2 * HISTORY_TICKS).for_each(|_| range.step());
        range
    }

    /// From a quarter of a second back or less, at one of the shooter's nearest neighbours, with
    /// an unsteady hand.
    pub fn aimed_shot(&mut self) -> Shot {
        let Shot { shooter, ray: Ray { origin, .. }, view } = self.wild_shot();
        let chest = |ssr: &Ssr| {
            let samples = ssr.history.around(view)?;
            Some(samples.before.value.stance.root + Vec3::y() * 1.2 - origin)
        };
        let others = self.engine.world.query_mut::<(&Player, &Ssr)>().into_iter();
        let mut ways: Vec<_> =
            others.filter(|(it, _)| it.id != shooter).filter_map(|(_, ssr)| chest(ssr)).collect();
        ways.sort_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()));
        let wobble = Vec3::from_fn(|_, _| self.dice.random_range(-0.3..0.3));
        let way = ways[self.dice.random_range(0..NEIGHBOURS.min(ways.len()))] + wobble;
        Shot { shooter, ray: Ray { origin, direction: way.normalize() }, view }
    }

    /// Level, in any direction: the longest way through the crowd.
    pub fn wild_shot(&mut self) -> Shot {
        let index = self.dice.random_range(0..self.inputs.len());
        let mut players = self.engine.world.query_mut::<(&Player, &Ssr)>().into_iter();
        let (player, ssr) = players.nth(index).expect("nobody leaves");
        let ray = Ray {
            origin: ssr.body.stance.root + Vec3::y() * 1.6,
            direction: Aim { yaw: self.dice.random(), pitch: 0 }.direction(),
        };
        let view = Moment::from(self.tick).offset(-self.dice.random_range(3.0..15.0));
        Shot { shooter: player.id, ray, view }
    }

    /// The player and the bone that the shot hits, as the server finds them for a shooter who had
    /// every snapshot.
    pub fn judge(&self, shot: &Shot) -> Option<(PlayerId, usize)> {
        let hit = self.verdict(shot, &combat::shot_of(rifle(), &shot.ray)).hits().next()?;
        Some((hit.target, hit.label))
    }

    /// The same with `net`'s defaults, which also find what a miss came nearest to.
    pub fn judge_measuring_misses(&self, shot: &Shot) -> Option<(PlayerId, usize)> {
        let fired =
            shots::Shot::ray(shot.ray.direction.into(), rifle().range).from(shot.ray.origin.into());
        let hit = self.verdict(shot, &fired).hits().next()?;
        Some((hit.target, hit.label))
    }

    /// The same, by posing and testing everyone.
    pub fn judge_by_force(&self, shot: &Shot) -> Option<(PlayerId, usize)> {
        let rewind = Rewind::new(&self.engine.world, &self.engine.resources);
        let trace = shot.ray.trace(self.reach(shot));
        let mut players = self.engine.world.query::<(&Player, &Ssr)>();
        let others = players.iter().filter(|(player, _)| player.id != shot.shooter);
        let hits = others.filter_map(|(player, ssr)| {
            let seen = rewind.candidate(player.id, &ssr.around(shot.view)?, shot.view)?;
            Some((player.id, first_hit(&rewind.setup.rig.pose(&seen.stance), &trace)?))
        });
        hits.min_by(|(_, a), (_, b)| a.1.total_cmp(&b.1)).map(|(player, (bone, _))| (player, bone))
    }

    fn verdict(&self, shot: &Shot, fired: &shots::Shot) -> Verdict {
        let rewind = Rewind::new(&self.engine.world, &self.engine.resources);
        let view = ShotView::new(shot.view, shot.view);
        rewind.judge.judge(&rewind.scene(view), shot.shooter, view, fired, |target, time| {
            rewind.ssr(target)?.history.among((0..HISTORY_TICKS).map(|back| self.tick - back), time)
        })
    }

    /// For each player: microseconds a tick to record the history, and the kilobytes that it holds.
    pub fn cost_of_history(mut self) -> [f64; 2] {
        let record = |world: &mut _, resources: &_, tick| {
            let took =
                Timing::of(|| ssr::commit(world, resources, tick, |time, body| (time, body)));
            hindsight_engine::Resources::get_mut::<Vec<Timing>>(resources).push(took);
        };
        self.engine.resources.insert(Vec::<Timing>::new());
        self.engine.schedule.replace(sim::system::SSR_COMMIT, record).expect("the sim has it");
        (0..HISTORY_TICKS).for_each(|_| self.step());

        let (world, resources) = (&mut self.engine.world, &self.engine.resources);
        let seconds: f64 =
            resources.get::<Vec<Timing>>().iter().map(|took| took.processor.as_secs_f64()).sum();
        let take =
            |ssr: &mut Ssr| std::mem::replace(&mut ssr.history, hindsight_net::History::new(0));
        let histories: Vec<_> = world.query_mut::<&mut Ssr>().into_iter().map(take).collect();
        let judge = std::mem::replace(&mut *resources.get_mut(), Judge::new(Default::default(), 0));
        [seconds * 1e6 / f64::from(HISTORY_TICKS), kilobytes_held((histories, judge))]
            .map(|all| all / self.inputs.len() as f64)
    }

    /// How far the shot flies before it meets the level.
    pub fn reach(&self, shot: &Shot) -> f32 {
        let (physics, range) = (&self.engine.resources.get::<Setup>().physics, rifle().range);
        physics.level.cast_ray(&shot.ray, range, shot.view, physics.rate).unwrap_or(range)
    }

    fn step(&mut self) {
        self.tick += 1;
        for (id, input) in (0..).zip(&mut self.inputs) {
            if self.dice.random_ratio(1, 60) {
                (input.stick, input.aim.yaw) = ([0, 127], self.dice.random());
            }
            let (player, tick, input) = (PlayerId(id), self.tick, Some(*input));
            let next = PlayerMove { player, tick, input, ..PlayerMove::default() };
            self.engine.resources.get_mut::<Inbox>().moves.push(next);
        }
        self.engine.tick(self.tick);
        self.engine.resources.get_mut::<Inbox>().clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_broad_phase_finds_what_posing_everyone_finds() {
        let mut range = Range::new(24);
        let shots: Vec<_> = (0..200).map(|_| range.aimed_shot()).collect();
        assert!(shots.iter().all(|shot| range.judge(shot) == range.judge_by_force(shot)));
        let hits = shots.iter().filter_map(|shot| range.judge(shot)).count();
        assert!((40..180).contains(&hits), "{hits}");
    }
}
