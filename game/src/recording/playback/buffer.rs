//! The stretch of a recording that has been simulated and is still held, tick by tick.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hindsight_net::{Moment, Tick};

use crate::character::BodyPart;
use crate::frame::{self, Cue};
use crate::player::{PlayerId, PlayerState};
use crate::recording::Fault;
use crate::recording::replay::Replay;
use crate::replicated::{Inventory, Killed, Match, Rocket, Score};
use crate::sim::combat::Flight;
use crate::sim::{Item, Journal, Life, Player, Setup};
use crate::weapon::Weapon;

/// About 80 MB, or seven minutes of 16 players. To go back further, the match is simulated anew.
const MOST_PLAYERS: usize = 400_000;
/// So that the window goes on drawing through a long seek.
const PLAYERS_IN_ONE_CALL: usize = 20_000;

/// One player in one tick.
pub(super) struct PlayerPicture {
    pub id: PlayerId,
    /// Of the last move run, which is the time of `state`.
    pub time: Tick,
    pub state: PlayerState,
    pub life: Life,
    pub inventory: Inventory,
    pub score: Score,
}

pub(super) struct Picture {
    pub tick: Tick,
    /// In order of id.
    pub players: Vec<PlayerPicture>,
    pub state: Match,
    pub items: Arc<[frame::Item]>,
    pub rockets: Vec<Rocket>,
    /// Each with the only player who gets it, if it is not for all.
    pub cues: Vec<(Option<PlayerId>, Cue)>,
    pub kills: Vec<Killed>,
}

impl Picture {
    pub fn player(&self, id: PlayerId) -> Option<&PlayerPicture> {
        self.players.binary_search_by_key(&id, |player| player.id).ok().map(|at| &self.players[at])
    }

    fn weight(&self) -> usize {
        self.players.len() + 1
    }
}

pub(super) struct PictureBuffer {
    path: PathBuf,
    replay: Replay,
    pub setup: Setup,
    pub pictures: VecDeque<Picture>,
    /// Why it stops before the end of the file.
    pub fault: Option<Fault>,
    pub most_players: usize,
    held: usize,
    holds_the_start: bool,
    is_at_the_end: bool,
}

impl PictureBuffer {
    pub fn open(path: &Path) -> Result<PictureBuffer, Fault> {
        let replay = Replay::open(path)?;
        let setup = replay.engine.resources.get::<Setup>().clone();
        Ok(PictureBuffer {
            path: path.into(),
            replay,
            setup,
            pictures: VecDeque::new(),
            fault: None,
            most_players: MOST_PLAYERS,
            held: 0,
            holds_the_start: true,
            is_at_the_end: false,
        })
    }

    /// Works towards holding every tick from `from` to `to`. False if that will take more calls.
    pub fn load(&mut self, from: Tick, to: Tick) -> bool {
        if !self.holds_the_start && self.pictures.front().is_some_and(|it| it.tick.is_after(from)) {
            match PictureBuffer::open(&self.path) {
                Ok(anew) => *self = PictureBuffer { most_players: self.most_players, ..anew },
                Err(fault) => self.fault = Some(fault),
            }
        }
        let mut budget = PLAYERS_IN_ONE_CALL;
        while !self.is_at_the_end && self.pictures.back().is_none_or(|last| to.is_after(last.tick))
        {
            if budget == 0 {
                return false;
            }
            match self.replay.step() {
                Ok(true) => budget = budget.saturating_sub(self.keep_picture(from)),
                ended => (self.is_at_the_end, self.fault) = (true, ended.err()),
            }
        }
        true
    }

    /// The place of the last picture at or before `time`, or of the first.
    pub fn place(&self, time: Moment) -> usize {
        self.pictures
            .partition_point(|picture| !picture.tick.is_after(time.tick()))
            .saturating_sub(1)
    }

    /// A player's states on either side of `time`, and how far it is between them. A late move is
    /// found under its own time, as other players saw it.
    pub fn around(
        &self,
        id: PlayerId,
        time: Moment,
    ) -> Option<(&PlayerPicture, &PlayerPicture, f32)> {
        let pictures = self.pictures.iter().skip(self.place(time));
        let mut players = pictures.map_while(|picture| picture.player(id));
        let mut before = players.next()?;
        for after in players {
            if after.time.is_after(time.tick()) {
                if after.state.placements != before.state.placements {
                    break;
                }
                let share =
                    time.since(before.time) / f64::from(after.time.since(before.time).max(1));
                return Some((before, after, share.clamp(0.0, 1.0) as f32));
            }
            before = after;
        }
        Some((before, before, 0.0))
    }

    /// Returns the weight of the new picture. Those from `needed` on are never let go.
    fn keep_picture(&mut self, needed: Tick) -> usize {
        let picture = self.take_picture();
        let weight = picture.weight();
        self.held += weight;
        self.pictures.push_back(picture);
        while self.held > self.most_players
            && self.pictures.get(1).is_some_and(|it| needed.is_after(it.tick))
        {
            self.held -= self.pictures.pop_front().map_or(0, |oldest| oldest.weight());
            self.holds_the_start = false;
        }
        weight
    }

    fn take_picture(&self) -> Picture {
        let (world, resources) = (&self.replay.engine.world, &self.replay.engine.resources);
        let mut players = world.query::<(&Player, &PlayerState, &Life, &Inventory, &Score)>();
        let players = players.iter().map(|(player, &state, &life, &inventory, &score)| {
            PlayerPicture { id: player.id, time: player.time, state, life, inventory, score }
        });
        let mut players: Vec<_> = players.collect();
        players.sort_unstable_by_key(|player| player.id);

        let lying = |item: &Item| Some(frame::Item { kind: item.kind, position: item.position()? });
        let items: Vec<_> = world.query::<&Item>().iter().filter_map(lying).collect();
        let key = |item: &frame::Item| (item.kind, item.position);
        let last = self.pictures.back().map(|picture| &picture.items);
        let unchanged = last.filter(|last| last.iter().map(key).eq(items.iter().map(key)));

        let journal = resources.get::<Journal>();
        let kills = journal.damage.iter().filter(|damage| damage.killed).map(|it| Killed {
            killer: it.attacker,
            victim: it.victim,
            weapon: it.weapon,
            head: it.part == Some(BodyPart::Head),
        });
        Picture {
            tick: self.replay.tick,
            players,
            state: *resources.get::<Match>(),
            items: unchanged.cloned().unwrap_or_else(|| items.into()),
            rockets: world.query::<&Flight>().iter().map(|flight| flight.rocket).collect(),
            cues: cues(&journal),
            kills: kills.collect(),
        }
    }
}

fn cues(journal: &Journal) -> Vec<(Option<PlayerId>, Cue)> {
    let mut cues = Vec::new();
    for shot in &journal.shots {
        let (shooter, weapon, own_shot) = (shot.shooter, Weapon::of(shot.weapon), None);
        cues.push((None, Cue::Muzzle { shooter, weapon: shot.weapon, own_shot }));
        for pellet in shot.pellets.iter().filter(|_| weapon.projectile_speed().is_none()) {
            let from = pellet.ray.origin;
            let to = pellet.ray.at(pellet.length().unwrap_or(weapon.range));
            cues.push((None, Cue::Tracer { shooter, weapon: shot.weapon, from, to, own_shot }));
            let on_character = pellet.hit.is_some();
            cues.extend(
                pellet.length().map(|_| (None, Cue::Impact { at: to, on_character, own_shot })),
            );
        }
    }
    cues.extend(journal.landed.iter().map(|end| (None, Cue::Explosion { at: end.at })));
    for damage in &journal.damage {
        if damage.attacker.is_some_and(|attacker| attacker != damage.victim) {
            let (head, killed) = (damage.part == Some(BodyPart::Head), damage.killed);
            cues.push((damage.attacker, Cue::HitMarker { damage: damage.dealt, head, killed }));
        }
        if damage.dealt > 0 {
            cues.push((Some(damage.victim), Cue::Hurt { from: damage.from }));
        }
    }
    cues
}
