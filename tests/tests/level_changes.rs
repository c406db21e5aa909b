//! The server goes from level to level, with nobody disconnected.

// Counting memory takes an allocator of its own, so this binary cannot link the lab, which has one.
#[path = "../src/virtual_match.rs"]
#[expect(dead_code)]
mod virtual_match;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hindsight_game::level::Level;
use hindsight_game::replicated::{Character, Match, MatchPhase};
use hindsight_game::server::PackedLevel;
use hindsight_game::sim::Inbox;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{EntityId, Tick};
use virtual_match::VirtualMatch;

const BOTS: usize = 16;

/// Checks each step of a match whose level never follows itself.
#[derive(Default)]
struct Checks {
    /// For each level, every entity that any client has held since the server last went to it.
    held: BTreeMap<u64, BTreeSet<EntityId>>,
    /// For each guest, its level and the tick before its first move on it.
    moves_from: BTreeMap<usize, (u64, Tick)>,
    began: Tick,
    moves: usize,
    shots: usize,
}

impl Checks {
    fn run(&mut self, game: &mut VirtualMatch, ticks: u32) {
        for _ in 0..ticks {
            game.step();
            self.check_entities(game);
            self.check_moves(game);
        }
    }

    /// Only the players' own entities outlast a level.
    fn check_entities(&mut self, game: &VirtualMatch) {
        for client in game.guests.iter().map(|guest| &guest.client) {
            let (net, level) = (client.net(), client.physics().level.fingerprint());
            assert_eq!(net.ended(), None);
            assert_eq!(net.stats().mispredictions, 0);
            assert!(!net.is_loading() || net.entities().count() == 0);
            let is_a_players = |&id: &EntityId| net.get::<Character>(id).is_some();
            for entity in net.entities().filter(|id| !is_a_players(id) && net.owner(*id).is_none())
            {
                if self.held.entry(level).or_default().insert(entity) {
                    let on = self.held.values().filter(|held| held.contains(&entity));
                    assert_eq!(on.count(), 1, "{entity} is a ghost");
                }
            }
        }
    }

    fn check_moves(&mut self, game: &VirtualMatch) {
        let level = game.level().fingerprint();
        let inbox = game.server.engine.resources.get::<Inbox>();
        for (index, guest) in game.guests.iter().enumerate() {
            let (net, on) = (guest.client.net(), guest.client.physics().level.fingerprint());
            let Some(predictor) = net.predictor() else {
                self.moves_from.remove(&index);
                continue;
            };
            let before_first = predictor.tick() - predictor.pending().len() as u32;
            self.moves_from.entry(index).or_insert((on, before_first));
        }
        for next in inbox.moves.iter().filter(|next| next.input.is_some()) {
            let client = game.server.links().by_player[&next.player].client;
            let index = game.guests.iter().position(|it| it.client.net().id() == Some(client));
            // Its guest may have been replaced.
            let Some(index) = index else { continue };
            let (on, before_first) = self.moves_from[&index];
            assert!(on == level && next.tick.is_after(before_first), "a move of another level ran");
            self.moves += 1;
        }
        for shot in &game.server.journal().shots {
            let mut samples = shot.candidates.iter().map(|candidate| candidate.before);
            assert!(samples.all(|tick| tick.is_after(self.began)), "a pose of another level");
            self.shots += 1;
        }
    }
}

fn bytes_added(work: impl FnOnce()) -> i64 {
    allocation_counter::measure(work).bytes_current
}

#[test]
fn twenty_changes_on_a_bad_link_leave_nothing_behind() {
    let levels = [Level::field(40.0, 1), Level::field(30.0, 2), Level::arena()].map(Arc::new);
    let packed = levels.clone().map(PackedLevel::new);
    let mut game = VirtualMatch::new(VirtualMatch::setup(Level::arena()));
    let mut checks = Checks::default();
    let mut held = bytes_added(|| {
        (0..BOTS).for_each(|_| _ = game.join_bot(LinkProfile::BAD));
        checks.run(&mut game, 240);
    });

    let mut play_level = |change: usize| {
        let next = change % levels.len();
        // One leaves, and its successor is at some point of its handshake as the level changes.
        let slot = change % BOTS;
        game.guests[slot].client.net_mut().disconnect();
        game.join_bot(LinkProfile::BAD);
        game.guests.swap_remove(slot);
        checks.moves_from.remove(&slot);
        checks.run(&mut game, change as u32 * 3);

        game.server.change_level(packed[next].clone());
        checks.began = game.server.net().tick();
        checks.held.remove(&levels[next].fingerprint());
        let shots = checks.shots;
        checks.run(&mut game, 300);
        assert!(checks.shots > shots, "nobody shot on level {change}");
        for guest in &game.guests {
            let frame = guest.client.frame();
            assert!(
                guest.has_drawn && Arc::ptr_eq(&frame.scene.as_ref().unwrap().level, &levels[next])
            );
            assert_eq!((frame.hud.scoreboard.len(), frame.characters.len()), (BOTS, BOTS - 1));
        }
    };
    let after_each: Vec<_> = (0..20)
        .map(|change| {
            held += bytes_added(|| play_level(change));
            held
        })
        .collect();
    // Buffers come and go with the fight, so means are compared, over three of each level.
    let [early, late] = [2..11, 11..20].map(|range| after_each[range].iter().sum::<i64>() / 9);
    println!("{} moves, {} shots; {early} bytes held, then {late}", checks.moves, checks.shots);
    assert!(late < early + early / 20 && checks.moves > 20 * BOTS * 150);
}

#[test]
fn a_rotation_goes_on_after_each_round_and_keeps_every_players_number() {
    let rotation = [Level::flat(), Level::field(30.0, 1), Level::flat(), Level::field(30.0, 2)];
    let mut setup = VirtualMatch::setup(Level::flat());
    setup.rotation = rotation.map(Arc::new).into();
    let expected = [1, 2, 3, 0, 1].map(|index| setup.rotation[index].fingerprint());
    setup.rules.rounds = true;
    (setup.rules.warm_up_seconds, setup.rules.countdown_seconds) = (1, 0);
    (setup.rules.round_seconds, setup.rules.results_seconds) = (1, 1);
    let mut game = VirtualMatch::new(setup);
    let guests = [LinkProfile::BAD; 2].map(|link| game.join(link, |_| {}));
    let phase = |game: &VirtualMatch| game.server.engine.resources.get::<Match>().phase;

    let mut numbers = BTreeSet::new();
    for level in expected {
        game.run_until(|game| phase(game) == MatchPhase::Results);
        numbers.insert(guests.map(|index| game.guests[index].client.player().unwrap()));
        let shown = game.run_until(|game| phase(game) != MatchPhase::Results);
        assert!(shown > 0.95, "the results were shown for {shown} s");
        assert_eq!((game.level().fingerprint(), phase(&game)), (level, MatchPhase::WarmUp));
    }
    assert_eq!((numbers.len(), game.server.links().joined()), (1, 2));
}
