//! The sim with no network, for stories that need events in one exact tick.

use std::sync::Arc;

use hindsight_engine::Engine;
use hindsight_game::character::Rig;
use hindsight_game::input::{Aim, MoveInput};
use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use hindsight_game::player::{Physics, PlayerId, PlayerState};
use hindsight_game::sim::{
    self, Command, Inbox, Journal, MatchRules, Placement, PlayerMove, Roster, RuleSet, Setup,
};
use hindsight_net::shots::ShotView;
use hindsight_net::{Moment, MoveFlags, Tick};

pub struct BareSim {
    pub engine: Engine<Tick>,
    pub setup: Setup,
    pub tick: Tick,
    /// For the next tick. Whoever has no move in it stands still.
    pub inbox: Inbox,
    players: Vec<PlayerId>,
}

impl BareSim {
    pub fn new(level: Level, adjust: impl FnOnce(&mut MatchRules)) -> BareSim {
        let physics = Physics {
            level: Arc::new(level),
            tuning: Default::default(),
            rate: Default::default(),
            has_spread: false,
        };
        let mut rules = MatchRules::default();
        rules.rounds = false;
        adjust(&mut rules);
        let setup = Setup {
            physics,
            rig: Arc::new(Rig::humanoid()),
            rules,
            rule_set: RuleSet::default(),
            seed: 1,
            history_ticks: 150,
        };
        BareSim {
            engine: sim::new(setup.clone()),
            setup,
            tick: Tick(u32::MAX - 20),
            inbox: Inbox::default(),
            players: Vec::new(),
        }
    }

    pub fn join(&mut self, at: impl Into<Vec3>) -> PlayerId {
        let id = PlayerId(self.players.len() as u32 + 1);
        self.inbox.joins.push((id, String::new()));
        self.teleport(id, at);
        self.players.push(id);
        id
    }

    pub fn teleport(&mut self, player: PlayerId, to: impl Into<Vec3>) {
        self.inbox.commands.push((player, Command::Teleport(Placement::At(to.into()))));
    }

    pub fn hold(&mut self, player: PlayerId, input: MoveInput, view: Moment) {
        let view = ShotView::new(view, self.tick.into());
        self.inbox.moves.push(PlayerMove {
            player,
            tick: self.tick + 1,
            input: Some(input),
            view: Some(Ok(view)),
            ..PlayerMove::default()
        });
    }

    /// Fires in the next tick at a bone of `target` as it was at `view`.
    pub fn fire(&mut self, shooter: PlayerId, target: PlayerId, bone: &str, view: Tick) {
        let point = self.hitboxes(target, view.into()).unwrap()
            [self.setup.rig.bone_index(bone).unwrap()]
        .middle();
        let eye = self.setup.physics.eye(&self.get::<PlayerState>(shooter), self.tick);
        self.hold(
            shooter,
            MoveInput { aim: Aim::along(point - eye), flags: MoveFlags::FIRE, stick: [0; 2] },
            view.into(),
        );
    }

    pub fn hitboxes(
        &self,
        player: PlayerId,
        at: Moment,
    ) -> Option<hindsight_game::character::Hitboxes> {
        let rewind = sim::ssr::Rewind::new(&self.engine.world, &self.engine.resources);
        let candidate = rewind.candidate(player, &rewind.ssr(player)?.around(at)?, at)?;
        Some(self.setup.rig.pose(&candidate.stance))
    }

    pub fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.tick += 1;
            let mut inbox = std::mem::take(&mut self.inbox);
            for &player in &self.players {
                if inbox.moves.iter().all(|next| next.player != player) {
                    inbox.moves.push(PlayerMove {
                        player,
                        tick: self.tick,
                        ..PlayerMove::default()
                    });
                }
            }
            *self.engine.resources.get_mut() = inbox;
            self.engine.tick(self.tick);
        }
    }

    pub fn get<C: Clone + Send + Sync + 'static>(&self, player: PlayerId) -> C {
        let entity = self.engine.resources.get::<Roster>().entity(player).unwrap();
        C::clone(&self.engine.world.get::<&C>(entity).unwrap())
    }

    pub fn journal(&self) -> std::cell::Ref<'_, Journal> {
        self.engine.resources.get()
    }

    /// Two head shots, with the rifle's wait between them.
    pub fn kill(&mut self, shooter: PlayerId, target: PlayerId) {
        for _ in 0..2 {
            self.run(6);
            self.fire(shooter, target, "head", self.tick);
            self.run(1);
        }
    }
}
