//! The players' names and scores. Each player's line is an entity.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use hindsight_net::EntityId;

use super::state::ClientState;
use crate::frame::ScoreLine;
use crate::player::PlayerId;
use crate::replicated::Profile;

#[derive(Default)]
pub(super) struct Scoreboard {
    /// An index of the lines' names, because each character needs its name in every frame.
    names: HashMap<PlayerId, Arc<str>>,
    /// A line has changed since the frame's scoreboard was sorted.
    is_stale: bool,
}

impl Scoreboard {
    /// Empty for a player who has no line.
    pub fn name(&self, player: PlayerId) -> Arc<str> {
        self.names.get(&player).cloned().unwrap_or_default()
    }
}

/// Changes a line, which starts blank because its parts arrive one by one.
pub(super) fn edit_line(state: &mut ClientState, id: EntityId, edit: impl FnOnce(&mut ScoreLine)) {
    let mut line = state.entities.get(&state.world, id).unwrap_or_else(|| ScoreLine {
        player: PlayerId::default(),
        name: Arc::default(),
        kills: 0,
        deaths: 0,
        ping_ms: 0,
    });
    edit(&mut line);
    state.entities.set(&mut state.world, id, Some(line));
    state.scoreboard.is_stale = true;
}

pub(super) fn set_profile(state: &mut ClientState, id: EntityId, profile: &Profile) {
    let name: Arc<str> = profile.name.as_str().into();
    state.scoreboard.names.insert(profile.player, name.clone());
    edit_line(state, id, |line| {
        line.player = profile.player;
        line.name = name;
    });
}

/// Call it before any entity is despawned. It does nothing unless that entity is a line.
pub(super) fn handle_despawn(state: &mut ClientState, id: EntityId) {
    if let Some(line) = state.entities.get::<ScoreLine>(&state.world, id) {
        state.scoreboard.names.remove(&line.player);
        state.scoreboard.is_stale = true;
    }
}

pub(super) fn draw(state: &mut ClientState) {
    if std::mem::take(&mut state.scoreboard.is_stale) {
        let query = state.world.query_mut::<(&EntityId, &ScoreLine)>();
        let mut lines: Vec<_> = query.into_iter().collect();
        lines.sort_by_key(|&(id, line)| (Reverse(line.kills), line.deaths, line.player, *id));
        state.frame.hud.scoreboard = lines.into_iter().map(|(_, line)| line.clone()).collect();
    }
}
