//! Server-side rewind: the server-only record of each character, which `net`'s judge reads.
//!
//! Nothing here is replicated, and a rewind only reads: the live world is never moved.

use std::cell::Ref;
use std::collections::BTreeMap;

use hindsight_engine::{Resources, World};
use hindsight_net::shots::{self, Contact, ShotView};
use hindsight_net::{Between, History, Moment, Tick};

use super::{Candidate, Characters, Doors, Hit, Journal, Life, Player, Roster, Setup};
use crate::player::{Body, PlayerId, PlayerState};

pub type Judge = shots::Judge<PlayerId>;
/// A hitbox's label is the index of its bone.
pub type Verdict = shots::Verdict<PlayerId, usize, Body>;

pub struct Ssr {
    /// The body as clients were sent it, quantised, with its time.
    pub history: History<Body>,
    /// This tick's body, which is what clients are sent.
    pub body: Body,
    left_in: Option<Tick>,
}

impl Ssr {
    pub(super) fn new(history_ticks: u32) -> Ssr {
        Ssr { history: History::new(history_ticks), body: Body::default(), left_in: None }
    }

    /// The samples around `time`, for a client that had every snapshot.
    pub fn around(&self, time: Moment) -> Option<Between<&Body>> {
        self.history.around(time).filter(|_| self.left_in.is_none_or(|left| time.since(left) < 0.0))
    }

    pub fn has_left(&self) -> bool {
        self.left_in.is_some()
    }
}

/// The records of players who have left, for as long as they may still be on someone's screen.
#[derive(Default)]
pub(super) struct Departed(BTreeMap<PlayerId, Ssr>);

impl Departed {
    pub fn keep(&mut self, player: PlayerId, ssr: Ssr, tick: Tick) {
        self.0.insert(player, Ssr { left_in: Some(tick), ..ssr });
    }
}

/// Records each character's time, root and pose as one sample. `recorded` sees them first.
pub fn commit(
    world: &mut World,
    resources: &Resources,
    tick: Tick,
    recorded: impl Fn(Tick, Body) -> (Tick, Body),
) {
    let setup = resources.get::<Setup>();
    let mut judge = resources.get_mut::<Judge>();
    let teleported = &resources.get::<Journal>().teleported;
    for (player, state, ssr) in world.query_mut::<(&Player, &PlayerState, &mut Ssr)>() {
        if teleported.contains(&player.id) {
            ssr.history.teleport();
            judge.teleport(player.id);
        }
        ssr.body = Body::of(state, player.time, &setup.physics);
        let (time, body) = recorded(player.time, ssr.body);
        ssr.history.record(tick, time, body);
        judge.record(&Characters::new(&setup), tick, player.id, &body);
    }
    judge.expire(tick);
    let horizon = tick - setup.history_ticks;
    let departed = &mut resources.get_mut::<Departed>().0;
    departed.retain(|_, ssr| ssr.left_in.is_some_and(|left| left.is_after(horizon)));
}

/// A character, at a time in the picture of one shot.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub shooter: PlayerId,
    /// The move that fired.
    pub shot: Tick,
    pub target: PlayerId,
    /// The view's time, or a later one for a rocket that is being caught up.
    pub time: Moment,
}

/// Picks, from a character's record, the two samples that a shooter drew it from. A server knows
/// that from what it sent, and a recording from what it stored.
pub type SamplesSeen<'a> = dyn for<'s> Fn(Wanted, &'s Ssr) -> Option<Between<&'s Body>> + 'a;

/// All that it takes to ask the judge, borrowed from the world.
pub struct Rewind<'a> {
    pub judge: Ref<'a, Judge>,
    pub setup: Ref<'a, Setup>,
    doors: Ref<'a, Doors>,
    roster: Ref<'a, Roster>,
    departed: Ref<'a, Departed>,
    characters: hecs::ViewBorrow<'a, (&'static Ssr, &'static Life)>,
}

impl<'a> Rewind<'a> {
    pub fn new(world: &'a World, resources: &'a Resources) -> Self {
        Rewind {
            judge: resources.get(),
            setup: resources.get(),
            doors: resources.get(),
            roster: resources.get(),
            departed: resources.get(),
            characters: world.view(),
        }
    }

    pub fn scene(&self, view: ShotView) -> Characters<'_> {
        Characters::new(&self.setup).in_level(&self.doors, view)
    }

    pub fn ssr(&self, player: PlayerId) -> Option<&Ssr> {
        match self.roster.entity(player) {
            Some(entity) => Some(self.characters.get(entity)?.0),
            None => self.departed.0.get(&player),
        }
    }

    /// A character as it is drawn from these samples; `None` if it is drawn dead.
    pub fn candidate(
        &self,
        player: PlayerId,
        samples: &Between<&Body>,
        own_time: Moment,
    ) -> Option<Candidate> {
        let Body { stance, alive, .. } = Body::drawn(samples, own_time, &self.setup.physics);
        let after = samples.after.as_ref().map(|after| after.tick);
        alive.then_some(Candidate { player, before: samples.before.tick, after, stance })
    }

    /// `sampled` is the tick of the sample that the target was hit in.
    pub(super) fn hit(&self, contact: Contact<PlayerId, usize>, sampled: Tick) -> Hit {
        let character = self.roster.entity(contact.target).and_then(|it| self.characters.get(it));
        let is_too_late =
            character.is_none_or(|(_, life)| life.dead.is_some() || life.began.is_after(sampled));
        Hit { player: contact.target, bone: contact.label, distance: contact.distance, is_too_late }
    }
}
