//! A world of moving targets, and one player who fidgets and shoots, for tests of bad networks.

use std::collections::BTreeMap;
use std::time::Duration;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    EntityId, Moment, Rpc, Rule, Rules, ServerConfig, ServerEvent, Tick, ViewFault,
};

use crate::walk::{Server, Stick, Walk, config, seconds};

/// What became of one shot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Exact,
    /// Not flagged, and yet some target did not rewind to where it was drawn.
    Inexact,
    Flagged(ViewFault),
    Voided,
}

#[derive(Default)]
pub struct Crowd {
    pub targets: Vec<EntityId>,
    /// What each shot's frame drew, until its verdict.
    pub awaiting: BTreeMap<u32, Vec<Option<f32>>>,
    pub verdicts: Vec<Verdict>,
    pub holds_fire: bool,
    /// The time of others in the latest frame.
    pub view_time: Moment,
}

pub type Game = Rig<Walk, Crowd>;

impl Crowd {
    fn drawn_for(&mut self, shot: Tick) -> Vec<Option<f32>> {
        self.awaiting.remove(&shot.0).expect("each shot gets only one verdict")
    }
}

impl Hooks<Walk> for Crowd {
    fn server_tick(&mut self, server: &mut Server, walk: &mut Walk) {
        while let Some(event) = server.poll_event() {
            if let ServerEvent::ShotVoided { tick, .. } = event {
                self.drawn_for(tick);
                self.verdicts.push(Verdict::Voided);
            }
        }
        let shots = server.simulate(walk);
        for (index, &target) in (0..).zip(&self.targets) {
            let phase = (server.tick().0 % 9973) as f32 / (20 + index) as f32;
            server.set(target, &phase.sin()).unwrap();
        }
        for (client, shot) in shots {
            let (view, drawn) =
                (server.check_view(client, &shot).unwrap(), self.drawn_for(shot.tick));
            let rewound = self.targets.iter().map(|&target| server.rewind(&view, target));
            self.verdicts.push(match view.clamped {
                Some(fault) => Verdict::Flagged(fault),
                None if rewound.eq(drawn) => Verdict::Exact,
                None => Verdict::Inexact,
            });
        }
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Walk>) {
        player.input = Stick((player.input.0 + 7) % 50 + 1);
        let client = &mut player.client;
        let Some(view) = client.view() else { return };
        self.view_time = view.time();
        while let Some(due) = client.due_move().filter(|due| !due.is_missed) {
            let fires = due.is_newest && due.tick.0.is_multiple_of(6) && !self.holds_fire;
            if fires {
                let drawn = self.targets.iter().map(|&target| client.interpolated(target));
                self.awaiting.insert(due.tick.0, drawn.collect());
            }
            client.predict(&mut Walk, player.input, fires.then_some(view));
        }
    }
}

/// A player who has yet to join. With 32 targets it needs about 120 kbit/s.
pub fn joining(
    targets: usize,
    link: LinkProfile,
    seed: u64,
    change: impl FnOnce(&mut ServerConfig),
) -> Game {
    println!("seed {seed}, {targets} targets, {link:?}");
    let rules = Rules::new()
        .state(Rule::<f32>::everyone().interpolated())
        .state(Rule::<Vec<u8>>::everyone())
        .rpc(Rpc::<String>::multicast())
        .rpc(Rpc::<Vec<u8>>::multicast().unreliable())
        .rpc(Rpc::<Vec<u16>>::to_server());
    let mut config = config(rules);
    change(&mut config);
    let mut rig = Rig::with_hooks(config, Walk, seed, Crowd::default());
    rig.hooks.targets = (0..targets).map(|_| rig.server.spawn().unwrap()).collect();
    rig.join(Walk, link);
    rig
}

pub fn playing(targets: usize, link: LinkProfile, seed: u64) -> Game {
    let mut rig = joining(targets, link, seed, |_| {});
    rig.settle();
    rig
}

pub fn link(delay_ms: [u64; 2], loss: f64, down_kbit: Option<u32>) -> LinkProfile {
    let [least, most] = delay_ms.map(Duration::from_millis);
    let mut link = LinkProfile::new(least, most, loss, 0.0).unwrap();
    link.down.kbit = down_kbit;
    link
}

/// Stops firing, and waits until every shot has its verdict.
#[track_caller]
pub fn verdicts(rig: &mut Game) -> Vec<Verdict> {
    rig.hooks.holds_fire = true;
    rig.run_until(seconds(5.0), |rig| rig.hooks.awaiting.is_empty());
    assert_eq!(rig.hooks.awaiting.keys().next(), None, "a shot got no verdict");
    std::mem::take(&mut rig.hooks.verdicts)
}
