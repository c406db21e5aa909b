//! Builds the frame. It reads the predicted states and never writes them.

use std::cmp::Reverse;
use std::time::Duration;

use hindsight_net::{EntityId, Interpolate, Tick};

use super::GameClient;
use crate::frame::{Camera, Character, Death, Item, NetGraph};
use crate::math::Vec3;
use crate::player::{Body, PlayerState};
use crate::replicated::{Dead, Health, Inventory, Match};

const REACH: f32 = 2.0;
const KILL_SHOWN: Duration = Duration::from_secs(6);

impl GameClient {
    pub(super) fn build_frame(&mut self, elapsed: Duration) -> Option<()> {
        let (view, own) = (self.net.view()?, self.net.entity()?);
        let (physics, frame) = (&self.physics, &mut self.frame);
        frame.hud.player = *self.mirror.characters.get(&own)?;
        (frame.view_time, frame.own_time, frame.rate) =
            (view.time(), view.own_time(), physics.rate);

        let (before, after, fraction) = self.net.between_moves()?;
        // A teleport shows at once.
        let before = if before.placements == after.placements { before } else { after };
        let ends = [(before, frame.own_time.tick()), (after, frame.own_time.tick() + 1)];
        let [from, to] = ends.map(|(state, tick)| {
            (physics.eye(state, tick), state.stance(physics.feet(state, tick)))
        });
        let error = Vec3::from(self.smoothing.offset());
        let mut stance = from.1.interpolate(&to.1, fraction);
        stance.root += error;
        let eye = from.0.lerp(&to.0, fraction) + error;
        frame.camera = Camera {
            eye,
            aim: self.hands.aim(),
            stance,
            correction_fading: error != Vec3::zeros(),
        };

        frame.characters.clear();
        for (&entity, &player) in &self.mirror.characters {
            if let Some(samples) = self.net.between::<Body>(entity) {
                let Body { stance, weapon, alive, .. } =
                    Body::drawn(&samples, frame.own_time, physics);
                frame.characters.push(Character {
                    player,
                    name: self.mirror.name(player),
                    stance,
                    weapon,
                    alive,
                });
            }
        }
        frame.movers.clear();
        frame.movers.extend(
            physics.level.movers().iter().map(|mover| mover.offset(frame.own_time, physics.rate)),
        );
        frame.items.clear();
        frame.items.extend(
            self.mirror
                .items
                .values()
                .map(|item| Item { kind: item.kind, position: item.position }),
        );
        self.mirror.effects.rockets.fill(frame, elapsed, physics, &self.rig);
        self.mirror.effects.fill(frame);

        let stats = self.net.stats();
        frame.net = NetGraph {
            rtt: stats.link.rtt,
            loss: stats.link.loss,
            corrections: stats.corrections,
            bytes_up: stats.link.bytes_sent,
            bytes_down: stats.link.bytes_received,
            bandwidth_up: stats.link.is_congested.then_some(stats.link.bandwidth),
            bandwidth_down: stats.downlink_bandwidth,
        };
        let state = *after;
        self.fill_player_hud(own, &state);
        self.fill_match_hud();
        #[cfg(feature = "debug-draw")]
        self.fill_debug();
        Some(())
    }

    fn time_until(&self, tick: Tick) -> Duration {
        self.physics.rate.interval() * tick.since(self.frame.own_time.tick() + 1).max(0) as u32
    }

    fn fill_player_hud(&mut self, own: EntityId, state: &PlayerState) {
        let death = self.net.get::<Dead>(own).map(|dead| Death {
            killer: dead.killer.map(|killer| self.mirror.name(killer)),
            respawn_in: self.time_until(dead.respawn_at),
        });
        let feet = self.frame.camera.stance.root;
        let near = self
            .mirror
            .items
            .iter()
            .map(|(&entity, item)| ((item.position - feet).norm(), entity, item.kind));
        let nearest =
            near.filter(|near| near.0 <= REACH && state.alive).min_by(|a, b| a.0.total_cmp(&b.0));
        self.mirror.within_reach = nearest.map(|(_, entity, _)| entity);

        let (hud, arms) = (&mut self.frame.hud, &state.arms);
        hud.within_reach = nearest.map(|(.., kind)| kind);
        (hud.health, hud.max_health) =
            (self.net.get::<Health>(own).map_or(0, |health| health.0), Health::FULL.0);
        let inventory = self.net.get::<Inventory>(own).unwrap_or_default();
        (hud.health_packs, hud.has_launcher) = (inventory.health_packs, inventory.has_launcher);
        (hud.weapon, hud.magazine) = (arms.weapon(), arms.rounds().magazine);
        hud.reserve = (!arms.endless_reserve).then_some(arms.rounds().reserve);
        hud.reload = arms.reload_progress(self.physics.rate);
        hud.spread = if self.physics.has_spread { state.spread() } else { 0.0 };
        hud.death = death;
    }

    fn fill_match_hud(&mut self) {
        let state = self
            .net
            .entities()
            .find_map(|entity| self.net.get::<Match>(entity))
            .unwrap_or_default();
        let phase_left = state.ends_at.map(|end| self.time_until(end));
        let (hud, mirror) = (&mut self.frame.hud, &mut self.mirror);
        (hud.phase, hud.phase_left, hud.round, hud.score_limit) =
            (state.phase, phase_left, state.round, state.score_limit);
        if std::mem::take(&mut mirror.is_scoreboard_stale) {
            let mut lines: Vec<_> = mirror.cards.values().cloned().collect();
            lines.sort_by_key(|line| (Reverse(line.kills), line.deaths, line.player));
            hud.scoreboard = lines.into();
        }
        mirror.kill_feed.retain(|(came, _)| self.now < *came + KILL_SHOWN);
        hud.kill_feed.clear();
        hud.kill_feed.extend(mirror.kill_feed.iter().map(|(_, kill)| kill.clone()));
    }

    /// A frame shows the newest shot and the newest hit.
    #[cfg(feature = "debug-draw")]
    fn fill_debug(&mut self) {
        for trace in self.mirror.traces.drain(..) {
            let [present, rewound] = [0, 1]
                .map(|side| trace.stances.iter().map(|pair| self.rig.pose(&pair[side])).collect());
            let hit = trace.hit.map(|capsule| (capsule, trace.trace[1]));
            self.frame.debug.retain(|old| old.hit.is_some() && hit.is_none());
            self.frame.debug.push(crate::frame::DebugShot {
                present,
                rewound,
                trace: trace.trace,
                hit,
            });
        }
    }
}
