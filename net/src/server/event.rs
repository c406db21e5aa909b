//! What a server tells its game.

use crate::{
    Call, ClientId, DisconnectReason, EntityId, LinkStats, ReplicationError, StepEvent, Tick,
};

/// Something that happened in the last [`Server::receive`](crate::Server::receive).
#[derive(Debug)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A client joined. Its state is the default until you [alter](crate::Server::alter) it.
    #[non_exhaustive]
    Connected {
        /// The client.
        client: ClientId,
        /// An empty entity that it owns, which goes when it does.
        entity: EntityId,
        /// The name that it gave: at most 64 bytes, with no control character. It may be empty.
        name: String,
        /// The user in its token, if it had one.
        user: Option<u64>,
        /// It has yet to load the level, so wait for its `Loaded` event before you spawn it.
        is_loading: bool,
    },
    /// A spectator joined. It has no entity, state or moves, and can own nothing.
    #[non_exhaustive]
    SpectatorConnected {
        /// The spectator.
        client: ClientId,
        /// As a player's.
        name: String,
        /// The user in its token, if it had one.
        user: Option<u64>,
    },
    /// A client or a spectator has loaded the present level, and its snapshots and moves begin.
    #[non_exhaustive]
    Loaded {
        /// Who has.
        client: ClientId,
    },
    /// A client or a spectator timed out, and its [place is kept](crate::ServerConfig::reconnect_window).
    /// So it is if another client takes its address. Its moves are forced, as in any outage.
    /// `Reconnected` or `Disconnected` follows.
    #[non_exhaustive]
    Away {
        /// Who did.
        client: ClientId,
    },
    /// One who was away is back, and is sent every entity afresh. RPCs that were on their way, in
    /// either direction, are lost.
    #[non_exhaustive]
    Reconnected {
        /// Who is.
        client: ClientId,
    },
    /// A client or a spectator is gone. Its own entity is despawned, and any other that it owned has no
    /// owner. For this tick, [`final_state`](crate::Server::final_state) and
    /// [`final_component`](crate::Server::final_component) tell what it had.
    #[non_exhaustive]
    Disconnected {
        /// The client.
        client: ClientId,
        /// Why.
        reason: DisconnectReason,
    },
    /// An RPC from the entity's owner, within its rate.
    #[non_exhaustive]
    Call {
        /// The caller.
        client: ClientId,
        /// The call.
        call: Call,
    },
    /// An RPC that was not let through.
    #[non_exhaustive]
    CallRefused {
        /// The caller.
        client: ClientId,
        /// The RPC's type.
        rpc: &'static str,
        /// Why.
        reason: CallRefusal,
    },
    /// A move with a [view](crate::Move::view) will never run, because it came too late or not at
    /// all. Every such move is either polled or reported here, once, so that you can refuse its shot.
    #[non_exhaustive]
    ShotVoided {
        /// The shooter.
        client: ClientId,
        /// The move.
        tick: Tick,
    },
    /// A move that has run in this tick [emitted](crate::StepWorld::emit) an event, so poll again
    /// after running moves. Its own client has played it; tell others with an RPC.
    #[non_exhaustive]
    Step {
        /// Whose move it was.
        client: ClientId,
        /// The event.
        event: StepEvent,
    },
    /// A move or an [`alter`](crate::Server::alter) left a client's state unfit to send, as a NaN does.
    /// The server has gone back to the last good [state](crate::Server::state), and corrects the
    /// client. This comes in the next tick, and at most once in each.
    #[non_exhaustive]
    StateRejected {
        /// Whose state it was.
        client: ClientId,
        /// What was wrong with it.
        error: ReplicationError,
    },
    /// A mistake in your game that no call could return, such as a forgotten
    /// [`interpolated`](crate::Rule::interpolated). Each is reported and logged once.
    Mistake(ReplicationError),
}

/// Why an RPC was not let through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallRefusal {
    /// The caller does not own the entity, or it is gone.
    NotOwner,
    /// The caller is over the RPC's rate, which a [`Client`](crate::Client) with the same rules
    /// keeps to by itself.
    TooOften,
    /// The call was made on a level that the server has left.
    OldLevel,
}

/// The server's counts for one client.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PeerStats {
    /// The connection.
    pub link: LinkStats,
    /// Moves of the client's that were run.
    pub moves_run: u64,
    /// Ticks that were run without one.
    pub moves_forced: u64,
    /// Times that the client's prediction went from right to wrong.
    pub corrections: u64,
    /// Bytes of levels' files that it has acknowledged, with their messages' headers.
    pub download_bytes: u64,
}
