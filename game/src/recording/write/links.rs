//! Each player's link, once a second.

use std::collections::BTreeMap;

use hindsight_engine::Resources;
use hindsight_net::PeerStats;

use crate::player::PlayerId;
use crate::recording::format::Link;
use crate::server::{Links, NetServer};

/// The last measurement of each player, with its tick.
#[derive(Default)]
pub(super) struct LinkWatch(BTreeMap<PlayerId, (u32, PeerStats)>);

pub(super) fn stats(resources: &Resources, player: PlayerId) -> Option<PeerStats> {
    resources.get::<NetServer>().stats(resources.get::<Links>().by_player.get(&player)?.client)
}

impl LinkWatch {
    pub fn begin(&mut self, player: PlayerId, tick: u32) {
        self.0.insert(player, (tick, PeerStats::default()));
    }

    pub fn end(&mut self, player: PlayerId) {
        self.0.remove(&player);
    }

    pub fn measure(&mut self, resources: &Resources, tick: u32) -> Vec<Link> {
        let links = self.0.iter_mut().filter_map(|(&player, last)| {
            let now = stats(resources, player).filter(|_| last.0 != tick)?;
            let (since, then) = std::mem::replace(last, (tick, now));
            Some(Link {
                player: player.0,
                ticks: tick.wrapping_sub(since),
                round_trip_ms: now.link.rtt.as_millis() as u32,
                loss_per_mille: (now.link.loss * 1000.0).round() as u16,
                bytes_up: now.link.bytes_received.saturating_sub(then.link.bytes_received),
                bytes_down: now.link.bytes_sent.saturating_sub(then.link.bytes_sent),
                corrections: now.corrections.saturating_sub(then.corrections),
                moves_forced: now.moves_forced.saturating_sub(then.moves_forced),
            })
        });
        links.collect()
    }
}
