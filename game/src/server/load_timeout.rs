//! Frees the place of a client that has stopped getting anywhere with loading the level.

use std::collections::BTreeMap;
use std::time::Duration;

use hindsight_engine::{Resources, World};
use hindsight_net::{ClientId, DisconnectReason, Tick};

use super::{Links, NetServer};

/// The server sees no progress while a client builds the level, so this must cover the largest level on
/// a slow machine.
const LOAD_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy)]
struct Progress {
    download_bytes: u64,
    made_in: Tick,
}

/// A change of level is no progress, or a quick rotation would keep a stuck client for ever. One that is
/// away is left to the reconnect window.
pub(super) fn system() -> impl FnMut(&mut World, &Resources, Tick) {
    let mut loading = BTreeMap::<ClientId, Progress>::new();
    move |_, resources, tick| {
        let (mut net, links) = (resources.get_mut::<NetServer>(), resources.get::<Links>());
        let before = std::mem::take(&mut loading);
        for client in links.members.iter().map(|member| member.client) {
            if !net.is_loading(client) || net.is_away(client) {
                continue;
            }
            let download_bytes = net.stats(client).map_or(0, |stats| stats.download_bytes);
            let unchanged = before.get(&client).filter(|it| it.download_bytes == download_bytes);
            let progress = *unchanged.unwrap_or(&Progress { download_bytes, made_in: tick });
            if f64::from(tick.since(progress.made_in)) >= net.tick_rate().ticks_in(LOAD_TIMEOUT) {
                net.disconnect(client, DisconnectReason::LoadingStalled);
            }
            loading.insert(client, progress);
        }
    }
}
