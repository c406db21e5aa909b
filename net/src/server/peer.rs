//! All that the server keeps for one client.

use std::any::type_name;
use std::time::Duration;

use serde::Serialize;

use super::PeerStats;
use super::budget::{Allowance, TokenBucket};
use super::event_log::EventLog;
use super::loading::Loading;
use super::peer_world::PeerWorld;
use crate::moves::{MAX_STATE_BYTES, MoveAck, MoveBuffer, ServerState, WorldPart};
use crate::replicate::{ClientReplication, Outbox, Store, StreamOut, Table};
use crate::schema::{Schema, expecting};
use crate::shots::EyeHistory;
use crate::wire::codec::{self, Unsendable};
use crate::world::{WorldReport, WorldState};
use crate::{ClientId, CorrectionCause, EntityId, Networked, ReplicationError, Tick};

pub(super) struct Peer<S, I> {
    pub id: ClientId,
    /// For the shot log: the name that it gave, or that the game did, and any number from the game.
    pub name: String,
    pub number: Option<u32>,
    /// `Some` until it has loaded the present level.
    pub loading: Option<Loading>,
    /// How many notices of a level it has been sent.
    pub notices: u32,
    pub is_away: bool,
    /// Its datagrams before this one, and ours before the next, are of an earlier level.
    pub first_seq_in: u64,
    pub first_seq_out: u64,
    pub replication: ClientReplication,
    pub stream: StreamOut,
    pub outbox: Outbox,
    pub moves: MoveBuffer<I>,
    pub player: PlayerState<S>,
    pub world: PeerWorld,
    pub event_log: EventLog,
    /// Empty unless the game tracks eyes.
    pub eyes: EyeHistory,
    pub stats: PeerStats,
    /// For each RPC, how many calls it may still make.
    pub call_buckets: Vec<TokenBucket>,
    pub allowance: Allowance,
    pub last_heard: Tick,
    /// When its clocks last had cause to jump: it joined, its link stopped or was badly queued, or
    /// its moves came out of time.
    pub last_interrupted: Tick,
    pub last_acked: Option<Tick>,
    /// The round trip with its jitter, which falls only slowly: so does an honest view's delay.
    pub recent_round_trip: Duration,
    pub interest_reviewed: Option<Tick>,
}

/// The state that a client predicts, and whether it is known to have it right.
#[derive(Default)]
pub(super) struct PlayerState<S> {
    pub state: S,
    /// If the state is dynamic.
    schema: Option<Schema>,
    /// The newest state that could be sent.
    last_good: S,
    /// Why a state was put back since the last tick began, if one was.
    pub rejected: Option<ReplicationError>,
    revision: u16,
    /// Of the revision.
    cause: Option<CorrectionCause>,
    /// While the client agrees: the last move whose checksum was compared.
    agreed: Option<Tick>,
    /// Until this move, a difference is no fault of the client's.
    pub excused_until: Option<Tick>,
    /// The revision that the client last showed itself to have.
    agreed_revision: Option<u16>,
    /// The last move was run without the client's input.
    is_forced: bool,
    /// What the client claimed for the move that is being run.
    pub claimed: Option<u16>,
}

impl<S: Serialize> PlayerState<S> {
    pub fn new(table: &Table) -> Self
    where
        S: Default,
    {
        let schema = table.player.state;
        PlayerState { schema, ..expecting(schema, PlayerState::default) }
    }

    /// The server did something that the client could not predict. Returns whether that ends an
    /// agreement.
    pub fn revise(&mut self, cause: CorrectionCause) -> bool {
        self.cause = Some(cause);
        self.revision = self.revision.wrapping_add(1);
        self.claimed = None;
        self.agreed.take().is_some()
    }

    /// Call it for each move. A run of forced moves is one revision, made as it ends, so that it costs
    /// the client one correction. Returns whether that ends an agreement.
    pub fn begin_move(&mut self, is_forced: bool) -> bool {
        match (std::mem::replace(&mut self.is_forced, is_forced), is_forced) {
            (_, true) => self.agreed.take().is_some(),
            (true, false) => self.revise(CorrectionCause::ForcedMove),
            (false, false) => false,
        }
    }

    /// Call it with the states after the move for `tick`. Returns whether that ends an agreement.
    fn compare_with_claim(&mut self, tick: Tick, world: &WorldState) -> bool {
        self.excused_until.take_if(|until| tick.is_after(*until));
        let Some(claimed) = self.claimed.take() else { return false };
        let agrees = claimed == codec::checksum(&(self.revision, &self.state, world));
        if agrees {
            self.agreed_revision = Some(self.revision);
        }
        std::mem::replace(&mut self.agreed, agrees.then_some(tick)).is_some() && !agrees
    }
}

impl<S: Networked, I> Peer<S, I> {
    pub fn new(
        id: ClientId,
        entity: Option<EntityId>,
        store: &Store,
        moves: MoveBuffer<I>,
    ) -> Self {
        let tick = store.tick;
        Peer {
            id,
            name: String::new(),
            number: None,
            loading: None,
            notices: 0,
            is_away: false,
            first_seq_in: 0,
            first_seq_out: 0,
            replication: ClientReplication::new(id, entity, store),
            stream: StreamOut::default(),
            outbox: Outbox::default(),
            moves,
            player: PlayerState::new(&store.table),
            world: PeerWorld::default(),
            event_log: EventLog::default(),
            eyes: EyeHistory::default(),
            stats: PeerStats::default(),
            call_buckets: vec![TokenBucket::full(tick); store.table.rpcs.len()],
            allowance: Allowance::new(tick),
            last_heard: tick,
            last_interrupted: tick,
            last_acked: None,
            recent_round_trip: Duration::ZERO,
            interest_reviewed: None,
        }
    }

    /// Forgets all that the client was sent and all the moves that it made, as it has itself. What the
    /// game knows of it stays.
    pub fn restart(&mut self, store: &Store, moves: MoveBuffer<I>) {
        let ClientReplication { entity, team, point_of_interest, .. } = self.replication;
        self.replication = ClientReplication::new(self.id, entity, store);
        self.replication.team = team;
        self.replication.point_of_interest = point_of_interest;
        self.stream = StreamOut::default();
        self.moves = moves;
        self.player.revise(CorrectionCause::act("join"));
        self.player.agreed_revision = None;
        self.player.is_forced = false;
        self.event_log = EventLog::default();
        self.eyes = EyeHistory::default();
        self.last_heard = store.tick;
        self.last_interrupted = store.tick;
        self.last_acked = None;
        self.interest_reviewed = None;
    }

    #[inline]
    pub fn is_spectator(&self) -> bool {
        self.replication.entity.is_none()
    }

    #[inline]
    pub fn takes_moves(&self) -> bool {
        self.loading.is_none() && !self.is_spectator()
    }

    /// Whether it is sent snapshots.
    #[inline]
    pub fn is_in_level(&self) -> bool {
        self.loading.is_none() && !self.is_away
    }

    /// Call it after the game has changed the state. One that cannot be sent is put back.
    pub fn keep_state_sendable(&mut self) {
        let player = &mut self.player;
        let schema = player.schema;
        let check = |state: &S| expecting(schema, || codec::encode_checked(state, MAX_STATE_BYTES));
        match check(&player.state) {
            Ok(_) => player.last_good.clone_from(&player.state),
            // The default may itself be unfit, and the game part of the way through replacing it.
            Err(_) if check(&player.last_good).is_err() => {}
            Err(why) => {
                player.state.clone_from(&player.last_good);
                let name = schema.map_or(type_name::<S>(), Schema::name);
                player.rejected = Some(ReplicationError::of_value(name, why));
                self.stats.corrections +=
                    u64::from(player.revise(CorrectionCause::act("rejected_state")));
            }
        }
    }

    /// Call it once the last move that was polled has run.
    pub fn compare_with_claim(&mut self) {
        let Some(tick) = self.moves.last_run() else { return };
        self.stats.corrections +=
            u64::from(self.player.compare_with_claim(tick, &self.world.state));
        self.player.agreed.inspect(|&agreed| self.event_log.forget_until(agreed));
    }

    /// For the datagram `seq`, with the parts that must follow it.
    pub fn move_ack(
        &mut self,
        seq: u64,
        table: &Table,
    ) -> Result<(MoveAck, Vec<WorldPart>), Unsendable> {
        let PlayerState { revision, agreed, is_forced, agreed_revision, .. } = self.player;
        let arrival = self.moves.take_arrival();
        // After forced moves the client would ignore a state, and its link is in no shape to carry one.
        if agreed.is_some() || is_forced && agreed_revision == Some(revision) {
            return Ok((MoveAck { ack: agreed, state: None, arrival }, Vec::new()));
        }
        let report = WorldReport {
            state: self.world.state.clone(),
            events: self.event_log.events.clone(),
            unlisted_until: self.event_log.dropped_until,
            is_excused: self.player.excused_until.is_some(),
        };
        let player = codec::encode(&self.player.state)?;
        let world = report.encode(table)?;
        let cause = self.player.cause.clone().filter(|_| agreed_revision != Some(revision));
        let mut state = ServerState { revision, cause, is_forced, player, world, world_parts: 0 };
        let parts = state.split().ok_or(Unsendable::TooLarge(MAX_STATE_BYTES))?;
        let ack = self.moves.last_run();
        if let (Some(ack), []) = (ack, &parts[..]) {
            self.event_log.note_sent(seq, ack);
        }
        Ok((MoveAck { ack, state: Some(state), arrival }, parts))
    }
}
