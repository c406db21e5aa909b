//! What needs a server whose tick can be stopped. The tests of whole processes have the rest.

#[path = "../../../tests/processes/sdk.rs"]
mod stand_in;

use hindsight_game::character::Rig;
use hindsight_game::level::Level;
use hindsight_game::server::ServerSetup;
use hindsight_net::transport::MemoryNetwork;
use stand_in::{StandIn, State};

use super::*;
use crate::app::serving::{self, ServerThreadConfig};

fn await_more(sdk: &StandIn, text: &str, more: usize) {
    let wanted = sdk.calls(text).len() + more;
    let waited = Clock::start();
    while sdk.calls(text).len() < wanted {
        assert!(waited.now() < Duration::from_secs(120), "no {text} in {:#?}", sdk.calls(""));
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn the_hashes_come_before_ready_and_health_stops_when_the_tick_does() {
    let stats = SharedStats::default();
    let setup = ServerSetup::new(Level::flat().into(), Rig::humanoid().into());
    let config = ServerThreadConfig {
        clock: Clock::start(),
        shared_stats: stats.clone(),
        status_every: None,
        record: None,
    };
    let server = serving::start(Box::new(MemoryNetwork::new().bind()), setup, config).unwrap();
    let sdk = StandIn::start(State::default());
    let hashes = Some(Arc::new(|| vec!["ab".to_owned(), "cd".to_owned()]) as _);
    let agones =
        Agones::start(Sdk::new(sdk.port), ServerInfo { stats, max_guests: 8, hashes }).unwrap();
    await_more(&sdk, "/health", 2);
    let annotation = r#"PUT /metadata/annotation {"key":"certificate-hashes","value":"ab,cd"}"#;
    assert_eq!(sdk.calls("")[..2], [annotation, "POST /ready {}"]);

    // The state is asked for once a second too, so those calls tell the time.
    let watcher = StandIn { port: sdk.port, state: sdk.state.clone() };
    let while_stalled = server.call(move |_| {
        await_more(&watcher, "GET", 3);
        let before = watcher.calls("/health").len();
        await_more(&watcher, "GET", 3);
        watcher.calls("/health").len() - before
    });
    assert_eq!(while_stalled, Some(0));
    await_more(&sdk, "/health", 1);
    agones.shut_down();
}
