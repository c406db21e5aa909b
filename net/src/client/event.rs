//! What a client tells its game.

use crate::{
    Call, Change, CorrectionCause, Difference, DisconnectReason, DownloadError, EntityId,
    LevelFile, LinkStats, ReplicationError, StatePair, StepEvent, Tick,
};

/// Something that happened in the last [`Client::receive`](crate::Client::receive). All of that
/// call's datagrams were applied first, so a handler never sees half an update.
#[derive(Debug)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The server let the client in. It comes before every other event but `Disconnected`.
    Connected,
    /// The connection is over, or never came about.
    Disconnected(DisconnectReason),
    /// The connection timed out, and the server [keeps our place](crate::ServerConfig::reconnect_window).
    /// No move is due, and the picture holds still, until `Reconnected` or `Disconnected`.
    Reconnecting,
    /// The client is the same player again. Every entity was `Despawned` just before, and comes afresh.
    Reconnected,
    /// The server is on this [level](crate::ServerConfig::level). Load it, then call
    /// [`finish_loading`](crate::Client::finish_loading), and keep updating the client meanwhile. Every
    /// entity was `Despawned` just before, and any earlier download is dropped.
    LoadLevel(u64),
    /// A download is whole, and has its hash.
    Downloaded(LevelFile, Vec<u8>),
    /// A download came to nothing.
    DownloadFailed(DownloadError),
    /// An entity came into being, or into the client's interest.
    Spawned(EntityId),
    /// An entity is gone, or out of the client's interest, with all of its components.
    Despawned(EntityId),
    /// A component with an on-change rule changed.
    Changed(Change),
    /// An RPC arrived.
    Call(Call),
    /// The prediction was corrected and replayed.
    Corrected(Correction),
    /// An event that a step [emitted](crate::StepWorld::emit) is to be played, or has been confirmed or
    /// cancelled. Making a move adds these too. Such a one survives the next `receive`, and is dropped by
    /// the one after.
    Step(StepEvent),
    /// A mistake in your game that no call could return, such as an input that cannot be sent or a
    /// forgotten [`interpolated`](crate::Rule::interpolated). Each is reported and logged once.
    Mistake(ReplicationError),
}

/// One return to the server's state, and replay of the newer moves.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Correction {
    /// The move after which the states differed.
    pub tick: Tick,
    /// How many newer moves were run again.
    pub replayed: usize,
    /// The server had done nothing to the player, and its moves had met nothing that it could not know
    /// of. So the two ends ran the same moves differently.
    pub is_misprediction: bool,
    /// Why the states differed.
    pub cause: CorrectionCause,
    /// The first of `differences`.
    pub difference: Option<Difference>,
    /// Every field at fault, if [`explain_corrections`](crate::ClientConfig) is on.
    pub differences: Vec<Difference>,
    /// What was predicted for `tick`, and the server's states. `None` if the server was ahead of every
    /// move made.
    pub compared: Option<StatePair>,
    /// The states after the newest move, before and after the replay. The step between them is the
    /// jump to [smooth](crate::Smoothing). `None` whenever `compared` is.
    pub newest: Option<StatePair>,
}

/// A client's counts since it was made.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ClientStats {
    /// The connection.
    pub link: LinkStats,
    /// What the server estimates that the path to this client carries, in bytes a second, while
    /// that is too little for all that it has to send. The other direction is in `link`.
    pub downlink_bandwidth: Option<u32>,
    /// Moves made.
    pub moves_sent: u64,
    /// [`Correction`]s.
    pub corrections: u64,
    /// Those among them that the server did not cause.
    pub mispredictions: u64,
}
