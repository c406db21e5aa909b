//! Keeps the last seconds of everyone, and cuts a clip from them for each victim who wants one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use hindsight_engine::{Resources, World};
use hindsight_net::{History, Moment, Tick};

use super::link::replicate;
use super::prop_history::PropHistory;
use super::{Arrivals, Links, NetServer, rpcs};
use crate::clip::{
    BETWEEN_PICTURES, Clip, ClipSample, MOST_CHARACTERS, MOST_ROCKETS, MOST_SHOTS, PICTURES, Track,
    WantClips,
};
use crate::level::Openings;
use crate::math::{Ray, Vec3};
use crate::player::{Body, Physics, PlayerId, PlayerState};
use crate::replicated::{Fired, Rocket};
use crate::sim::ssr::Ssr;
use crate::sim::{Damage, Journal, Life, Player, Roster, Setup};

/// A clip, and the furthest back that a view reaches.
const MEMORY: Duration = Duration::from_secs(5);
/// A bystander is in the clip if the killer could see it in one of every so many pictures.
const LOOK_EVERY: usize = 8;
/// Bounds the rays that one death costs in a crowd.
const MOST_LOOKED_AT: usize = 16;

#[derive(Default)]
struct ClipHistory {
    wanted_by: BTreeSet<PlayerId>,
    players: BTreeMap<PlayerId, History<ClipSample>>,
    /// Each at the time of its shooter's eye.
    shots: VecDeque<(Moment, PlayerId, Fired)>,
    rockets: VecDeque<(Rocket, Option<(Moment, Vec3)>)>,
    props: PropHistory,
}

pub(super) fn system() -> impl FnMut(&mut World, &Resources, Tick) {
    let mut history = ClipHistory::default();
    move |world, resources, tick| {
        let (links, arrivals) = (resources.get::<Links>(), resources.get::<Arrivals>());
        let asking = arrivals.calls.iter().filter(|(_, call)| call.of::<WantClips>().is_some());
        history.wanted_by.extend(asking.map(|(player, _)| *player));
        history.wanted_by.retain(|player| links.by_player.contains_key(player));
        if history.wanted_by.is_empty() {
            history = ClipHistory::default();
            return;
        }
        let (journal, physics) = (resources.get::<Journal>(), &resources.get::<Setup>().physics);
        history.players.retain(|player, _| links.by_player.contains_key(player));
        history.film(world, &journal, physics, tick);
        history.props.record(world, resources, tick, physics.rate.ticks_covering(MEMORY));

        let deaths = journal.damage.iter().filter(|damage| damage.killed);
        for death in deaths.filter(|death| history.wanted_by.contains(&death.victim)) {
            let life = resources.get::<Roster>().get::<&Life>(world, death.victim).copied();
            let respawn_at = life.and_then(|life| life.dead).map(|dead| dead.respawn_at);
            if let Some(clip) =
                respawn_at.and_then(|at| history.cut(death, [tick, at], &journal, physics))
            {
                let victim = links.by_player[&death.victim].character;
                replicate(&mut resources.get_mut::<NetServer>(), |net| net.call(victim, &clip));
            }
        }
    }
}

impl ClipHistory {
    fn film(&mut self, world: &mut World, journal: &Journal, physics: &Physics, tick: Tick) {
        let kept = physics.rate.ticks_covering(MEMORY);
        for (player, state, ssr) in world.query_mut::<(&Player, &PlayerState, &Ssr)>() {
            let history = self.players.entry(player.id).or_insert_with(|| History::new(kept));
            if journal.teleported.contains(&player.id) {
                history.teleport();
            }
            let (aim, placements) = (state.aim, state.placements);
            let eye_height = state.motion.eye_height(&physics.tuning);
            history.record(
                tick,
                player.time,
                ClipSample { body: ssr.body, aim, eye_height, placements },
            );
        }
        let fired =
            journal.shots.iter().map(|shot| (shot.view.own_time, shot.shooter, rpcs::fired(shot)));
        self.shots.extend(fired);
        self.rockets.extend(journal.launched.iter().map(|&rocket| (rocket, None)));
        for end in &journal.landed {
            let flown = self.rockets.iter_mut().filter(|(rocket, _)| *rocket == end.rocket);
            flown.for_each(|(_, exploded)| *exploded = Some((tick.into(), end.at)));
        }
        let is_old = |time: Moment| time.since(tick - kept) < 0.0;
        while self.shots.pop_front_if(|shot| is_old(shot.0)).is_some() {}
        self.rockets.retain(|(_, end)| !end.is_some_and(|(time, _)| is_old(time)));
    }

    fn sample(
        &self,
        player: PlayerId,
        [time, movers_at]: [Moment; 2],
        physics: &Physics,
    ) -> Option<ClipSample> {
        let samples = self.players.get(&player)?.around(time)?;
        let body = Body::drawn(&samples.map(|sample| sample.body), movers_at, physics);
        Some(ClipSample { body, ..samples.map(|&&sample| sample).value(physics.rate) })
    }

    /// `None` for a fall, for one's own blast, and for the rocket of someone who has left.
    fn cut(
        &self,
        death: &Damage,
        [now, respawn_at]: [Tick; 2],
        journal: &Journal,
        physics: &Physics,
    ) -> Option<Clip> {
        let (killer, victim) = (death.attacker.filter(|&it| it != death.victim)?, death.victim);
        self.players.get(&killer)?;
        let shot = journal.shots.iter().rfind(|shot| {
            let mut hits = shot.pellets.iter().filter_map(|pellet| pellet.hit);
            shot.ray.origin == death.from && hits.any(|hit| hit.player == victim)
        });
        // A blast meets players where they are now, so its clip ends in the present.
        let [own_time, view_time] =
            shot.map_or([now.into(); 2], |shot| [shot.view.own_time, shot.view.time]);
        let step = physics.rate.ticks_in(BETWEEN_PICTURES);
        let back =
            |time: Moment, picture: usize| time.offset(-step * (PICTURES - 1 - picture) as f64);
        let film = |player: PlayerId| -> Vec<_> {
            let end = if player == killer { own_time } else { view_time };
            let at = |picture| {
                self.sample(player, [back(end, picture), back(own_time, picture)], physics)
            };
            (0..PICTURES).map(at).collect()
        };

        let (mut eyes, mut target) = (film(killer), film(victim));
        // The last picture is the very one that was judged.
        if let (Some(shot), Some(Some(eye)), Some(Some(last))) =
            (shot, eyes.last_mut(), target.last_mut())
        {
            eye.aim = self.sample(killer, [shot.tick.into(), own_time], physics)?.aim;
            last.body.stance = shot.candidates.iter().find(|it| it.player == victim)?.stance;
            last.body.alive = true;
        }
        let others = self.bystanders(&eyes, [killer, victim], [view_time, own_time], physics);
        let others = others.map(|player| (player, film(player)));
        let doors = self.props.doors_at(view_time);
        let others = others.filter(|(_, film)| is_seen(&eyes, film, (own_time, &doors), physics));
        let others: Vec<_> = others.take(MOST_CHARACTERS - 2).collect();
        let leads: Vec<_> =
            [&eyes, &target].iter().filter_map(|it| Some((*it.last()?)?.eye())).collect();
        let times = |picture| [own_time, view_time].map(|end| back(end, picture));
        let props = self.props.prop_tracks(killer, &leads, times, physics.rate);
        let tracks = [(killer, eyes), (victim, target)].into_iter().chain(others);
        let tracks: Vec<_> =
            tracks.map(|(player, film)| (player, Track::new(film.into_iter()))).collect();

        let is_cast = |player| tracks.iter().any(|track| track.0 == player);
        let shots = self.shots.iter().rev().filter(|shot| is_cast(shot.1));
        let shots = shots.filter_map(|&(time, shooter, fired)| {
            let end = if shooter == killer { own_time } else { view_time };
            let picture = (PICTURES - 1) as f64 + (time.since(end) / step).round();
            (0.0..PICTURES as f64).contains(&picture).then_some((picture as u8, shooter, fired))
        });
        let rockets = self.rockets.iter().rev().filter(|(rocket, _)| is_cast(rocket.owner));
        let (shots, rockets) =
            (shots.take(MOST_SHOTS).collect(), rockets.take(MOST_ROCKETS).copied().collect());
        let doors = self.props.door_tracks(times);
        Some(Clip { respawn_at, own_time, view_time, tracks, shots, rockets, doors, props })
    }

    /// Everyone else, from the middle of the killer's last picture outwards.
    fn bystanders(
        &self,
        eyes: &[Option<ClipSample>],
        leads: [PlayerId; 2],
        at: [Moment; 2],
        physics: &Physics,
    ) -> impl Iterator<Item = PlayerId> + use<> {
        let others = self.players.keys().filter(|player| !leads.contains(player));
        let others = others.filter_map(|&player| {
            let (eye, other) = ((*eyes.last()?)?, self.sample(player, at, physics)?);
            Some(((other.eye() - eye.eye()).try_normalize(1e-6)?.dot(&eye.aim.direction()), player))
        });
        let mut others: Vec<_> = others.collect();
        others.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        others.into_iter().take(MOST_LOOKED_AT).map(|(_, player)| player)
    }
}

/// Whoever was behind the killer or behind a wall throughout is none of the victim's business.
fn is_seen(
    eyes: &[Option<ClipSample>],
    other: &[Option<ClipSample>],
    (at, doors): (Moment, &Openings),
    physics: &Physics,
) -> bool {
    let pictures = eyes.iter().zip(other).step_by(LOOK_EVERY);
    pictures.filter_map(|(eye, other)| eye.zip(*other)).any(|(eye, other)| {
        let towards = other.eye() - eye.eye();
        let ray = Ray { origin: eye.eye(), direction: towards.normalize() };
        towards.dot(&eye.aim.direction()) > 0.0
            && physics.cast_ray(&ray, towards.norm(), at, doors).is_none()
    })
}
