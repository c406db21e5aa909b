//! What the client keeps beside its replicated entities, and the callbacks that keep it so.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use hindsight_net::{EntityId, Handlers};

use super::cues::Effects;
use crate::clip::Clip;
use crate::frame::{Cue, Kill, ScoreLine};
use crate::player::PlayerId;
use crate::replicated::*;

const KILL_FEED_LINES: usize = 6;

#[derive(Default)]
pub(super) struct Mirror {
    pub now: Duration,
    pub characters: BTreeMap<EntityId, PlayerId>,
    pub items: BTreeMap<EntityId, Pickup>,
    pub within_reach: Option<EntityId>,
    /// By the entity of each player's line.
    pub cards: BTreeMap<EntityId, ScoreLine>,
    pub names: BTreeMap<PlayerId, Arc<str>>,
    pub is_scoreboard_stale: bool,
    /// Each with the time at which it came.
    pub kill_feed: VecDeque<(Duration, Kill)>,
    pub effects: Effects,
    /// Until the kill-cam takes it.
    pub clip: Option<Clip>,
    #[cfg(feature = "debug-draw")]
    pub traces: Vec<DebugTrace>,
}

impl Mirror {
    pub fn name(&self, player: PlayerId) -> Arc<str> {
        self.names.get(&player).cloned().unwrap_or_default()
    }

    pub fn forget(&mut self, entity: EntityId) {
        self.characters.remove(&entity);
        self.items.remove(&entity);
        self.effects.rockets.forget(entity);
        if let Some(line) = self.cards.remove(&entity) {
            self.names.remove(&line.player);
            self.is_scoreboard_stale = true;
        }
    }

    fn card(&mut self, entity: EntityId) -> &mut ScoreLine {
        self.is_scoreboard_stale = true;
        let blank = || ScoreLine {
            player: PlayerId::default(),
            name: Arc::default(),
            kills: 0,
            deaths: 0,
            ping_ms: 0,
        };
        self.cards.entry(entity).or_insert_with(blank)
    }
}

pub(super) fn handlers() -> Handlers<Mirror> {
    let handlers = Handlers::<Mirror>::new()
        .on_change::<Character>(|mirror, entity, _, new| {
            mirror.characters.extend(new.map(|new| (entity, new.0)))
        })
        .on_change::<Pickup>(|mirror, entity, _, new| {
            mirror.items.remove(&entity);
            mirror.items.extend(new.map(|new| (entity, *new)));
        })
        .on_change::<Profile>(|mirror, entity, _, new| {
            let Some(Profile { player, name }) = new else { return };
            let name: Arc<str> = name.as_str().into();
            mirror.names.insert(*player, name.clone());
            let card = mirror.card(entity);
            (card.player, card.name) = (*player, name);
        })
        .on_change::<Score>(|mirror, entity, _, new| {
            let (card, score) = (mirror.card(entity), new.copied().unwrap_or_default());
            (card.kills, card.deaths) = (score.kills, score.deaths);
        })
        .on_change::<Ping>(|mirror, entity, _, new| {
            mirror.card(entity).ping_ms = new.map_or(0, |ping| ping.ms)
        })
        .on_change::<Rocket>(|mirror, entity, _, new| {
            new.into_iter().for_each(|new| mirror.effects.rockets.adopt(entity, *new))
        })
        .on_call::<Fired>(|mirror, entity, fired| {
            mirror
                .effects
                .heard
                .extend(mirror.characters.get(&entity).map(|&shooter| (shooter, *fired)));
        })
        .on_call::<Hurt>(|mirror, _, hurt| mirror.effects.cues.push(Cue::Hurt { from: hurt.from }))
        .on_call::<HitConfirmed>(|mirror, _, &HitConfirmed { damage, head, killed }| {
            mirror.effects.cues.push(Cue::HitMarker { damage, head, killed });
        })
        .on_call::<Clip>(|mirror, _, clip| mirror.clip = Some(clip.clone()))
        .on_call::<ShotRefused>(|mirror, _, refused| mirror.effects.cancel(refused.0))
        .on_call::<Exploded>(|mirror, _, exploded| {
            mirror.effects.rockets.end(exploded.owner, exploded.shot);
            mirror.effects.cues.push(Cue::Explosion { at: exploded.at });
        })
        .on_call::<Killed>(|mirror, _, &Killed { killer, victim, weapon, head }| {
            let kill = Kill {
                killer: killer.map(|killer| mirror.name(killer)),
                victim: mirror.name(victim),
                weapon,
                head,
            };
            if mirror.kill_feed.len() == KILL_FEED_LINES {
                mirror.kill_feed.pop_front();
            }
            mirror.kill_feed.push_back((mirror.now, kill));
        });
    #[cfg(feature = "debug-draw")]
    let handlers =
        handlers.on_call::<DebugTrace>(|mirror, _, trace| mirror.traces.push(trace.clone()));
    handlers
}
