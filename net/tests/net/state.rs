//! Owner-only state, callbacks and interest.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{ClientEvent, EntityId, Handlers, Interest, ReplicationError, Rule, Rules};
use serde::{Deserialize, Serialize};

use crate::walk::{LINKS, Log, Walk, config, ids, seconds, settled};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Secret([u8; 7]);
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Health(u8);
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Armour(u8);

/// Counts the player's datagrams that hold `secret`, at any bit offset.
fn watch_for(rig: &Rig<Walk>, player: usize, secret: [u8; 7]) -> Arc<AtomicU32> {
    let sightings = Arc::new(AtomicU32::new(0));
    let count = Arc::clone(&sightings);
    rig.players[player].link.drop_if(move |_, _, datagram| {
        let padded = [datagram, &[0]].concat();
        let words = padded.array_windows().map(|&word| u64::from_le_bytes(word));
        let mut shifted =
            words.flat_map(|word| (0..8).map(move |bits| (word >> bits).to_le_bytes()));
        count.fetch_add(shifted.any(|bytes| bytes[..7] == secret).into(), Ordering::Relaxed);
        false
    });
    sightings
}

#[test]
fn owner_only_bytes_follow_the_owner_and_go_to_nobody_else() {
    let rules = Rules::new().state(Rule::<Secret>::owner_only()).state(Rule::<Health>::everyone());
    let mut rig = settled(config(rules), &[LinkProfile::AWFUL; 3], 1, ());
    let chest = rig.server.spawn().unwrap();
    // The last writes anew in the very tick of the handover, and the second not at all.
    for (owner, secret) in [(0, *b"hunter2"), (1, *b"hunter2"), (2, *b"opensez")] {
        let sightings = [0, 1, 2].map(|player| watch_for(&rig, player, secret));
        if owner != 1 {
            rig.server.set(chest, &Secret(secret)).unwrap();
        }
        rig.server.set_owner(chest, Some(ids(&rig, owner).0)).unwrap();
        for health in 0..30 {
            rig.server.set(chest, &Health(health)).unwrap();
            rig.run(seconds(0.1));
        }
        for (player, seen) in sightings.iter().enumerate() {
            assert_eq!(seen.load(Ordering::Relaxed) > 0, player == owner);
            let held = rig.players[player].client.get(chest);
            assert_eq!(held, (player == owner).then_some(Secret(secret)));
        }
    }
}

type Seen = Vec<(&'static str, Option<u8>, Option<u8>)>;

struct Callbacks {
    handlers: Handlers<Seen>,
    seen: [Seen; 3],
    entity: Option<EntityId>,
}

impl Hooks<Walk> for Callbacks {
    fn client_frame(&mut self, index: usize, player: &mut Player<Walk>) {
        while let Some(event) = player.client.poll_event() {
            self.handlers.handle_client_event(&mut self.seen[index], &event);
            if let (ClientEvent::Changed(_), Some(entity)) = (event, self.entity) {
                let health = player.client.get::<Health>(entity).map(|health| health.0);
                assert_eq!(health, player.client.get::<Armour>(entity).map(|armour| armour.0));
            }
        }
    }
}

#[test]
fn a_host_a_remote_and_a_late_joiner_get_each_callback_once_in_order_after_the_whole_update() {
    let rules = Rules::new()
        .state(Rule::<Health>::everyone().on_change())
        .state(Rule::<Armour>::everyone().on_change());
    let handlers = Handlers::<Seen>::new()
        .on_change::<Health>(|seen, _, old, new| {
            seen.push(("health", old.map(|v| v.0), new.map(|v| v.0)))
        })
        .on_change::<Armour>(|seen, _, old, new| {
            seen.push(("armour", old.map(|v| v.0), new.map(|v| v.0)))
        });
    let callbacks = Callbacks { handlers, seen: Default::default(), entity: None };
    let mut rig = settled(config(rules), &[LinkProfile::PERFECT, LinkProfile::AWFUL], 1, callbacks);
    let entity = rig.server.spawn().unwrap();
    rig.hooks.entity = Some(entity);
    for value in [1, 2, 2, 3, 1] {
        rig.server.set(entity, &Armour(value)).unwrap();
        rig.server.set(entity, &Health(value)).unwrap();
        rig.run(seconds(1.0));
        if value == 3 {
            rig.join(Walk, LinkProfile::BAD);
            rig.settle();
        }
    }
    rig.server.remove::<Health>(entity).unwrap();
    rig.server.remove::<Armour>(entity).unwrap();
    rig.run(seconds(1.0));

    let through = |values: &[u8]| -> Seen {
        let values = || values.iter().copied().map(Some);
        let changes = [None].into_iter().chain(values()).zip(values().chain([None]));
        changes.flat_map(|(old, new)| [("health", old, new), ("armour", old, new)]).collect()
    };
    assert_eq!(rig.hooks.seen, [through(&[1, 2, 3, 1]), through(&[1, 2, 3, 1]), through(&[3, 1])]);
}

#[test]
fn an_initial_value_stays_as_each_client_first_got_it() {
    let rules = Rules::new().state(Rule::<Health>::initial_only());
    let mut rig = settled(config(rules), &[LinkProfile::BAD], 1, ());
    let entity = rig.server.spawn().unwrap();
    rig.server.set(entity, &Health(1)).unwrap();
    rig.run(seconds(1.0));
    rig.server.set(entity, &Health(2)).unwrap();
    rig.server.set_owner(entity, Some(ids(&rig, 0).0)).unwrap();
    rig.join(Walk, LinkProfile::BAD);
    rig.settle();
    assert_eq!([0, 1].map(|i| rig.players[i].client.get(entity)), [1, 2].map(|n| Some(Health(n))));
}

#[test]
fn nothing_flickers_at_the_edge_of_interest() {
    for (seed, link) in (0..).zip(LINKS) {
        let mut config = config(Rules::new());
        config.interest = Some(Interest::within(100.0));
        let mut rig = settled(config, &[link], seed, Log::default());
        rig.server.place(ids(&rig, 0).1, [0.0; 3]).unwrap();
        let entity = rig.server.spawn().unwrap();
        let steps = [105.0, 99.0, 109.0, 99.0, 105.0, 111.0, 101.0, 100.0];
        let held = steps.map(|x| {
            rig.server.place(entity, [0.0, 0.0, -x]).unwrap();
            rig.run(seconds(1.0));
            rig.players[0].client.holds(entity)
        });
        assert_eq!(held, [false, true, true, true, true, false, false, true]);
        let is_entry = |event: &&_| matches!(event, ClientEvent::Spawned(id) if *id == entity);
        assert_eq!(rig.hooks.of(0).filter(is_entry).count(), 2);
    }
}

#[test]
fn a_write_that_cannot_be_sent_is_an_error_and_changes_nothing() {
    let rules = Rules::new().state(Rule::<Vec<f32>>::everyone());
    let mut server = Rig::new(config(rules), Walk, 1).server;
    let entity = server.spawn().unwrap();
    server.set(entity, &vec![1.0f32]).unwrap();
    assert!(matches!(server.set(entity, &Health(1)), Err(ReplicationError::NoRule(_))));
    assert!(matches!(server.set(entity, &vec![f32::NAN]), Err(ReplicationError::Unsendable(_))));
    assert_eq!(server.set(entity, &vec![0f32; 16_384]), Err(ReplicationError::TooLarge(65_536)));
    assert_eq!(server.get(entity), Some(vec![1.0f32]));
    assert_eq!(std::iter::from_fn(|| server.spawn().ok()).count(), 16_383);

    server.despawn(entity).unwrap();
    assert_ne!(server.spawn().unwrap(), entity);
    assert_eq!(server.set(entity, &vec![2.0f32]), Err(ReplicationError::NoEntity(entity)));
}
