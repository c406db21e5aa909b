//! Why a connection ended, or never began.

/// Why a connection ended, or never began. It displays as a sentence for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// Every place on the server is taken.
    #[error("the server is full")]
    Full,
    /// The server wants a password, and the client gave none or another.
    #[error("wrong password: the server needs one, and it was missing or did not match")]
    WrongPassword,
    /// The client has a password and the server has none. Joining anyway would let an impostor
    /// pass for the real server just by not asking.
    #[error("this server has no password: if it is the one that you meant, join without one")]
    UnexpectedPassword,
    /// The token is missing, forged, expired, used already or meant for another server.
    #[error("the join token is missing, expired, already used or not for this server")]
    BadToken,
    /// The two ends run different versions of the game or of its wire format.
    #[error("the server runs another version of the game")]
    OtherVersion,
    /// The two ends declare different replication rules.
    #[error("the server plays by other rules than this client")]
    OtherRules,
    /// The two ends loaded different levels.
    #[error("the server is on another level than this client")]
    OtherLevel,
    /// The server removed this player.
    #[error("kicked from the server")]
    Kicked,
    /// Nothing was heard from the other end for 10 seconds.
    #[error("the connection timed out: nothing was heard for 10 seconds")]
    TimedOut,
    /// The server shut down.
    #[error("the server closed")]
    ServerClosed,
    /// The handshake got no reply for 5 seconds.
    #[error(
        "no answer from the server: check that it is running, that the address and port are \
         right, that no firewall blocks UDP, and that both ends use the same transport \
         (laminar or udp)"
    )]
    NoAnswer,
    /// The client chose to go.
    #[error("left the game")]
    Left,
    /// A newer connection came from the same address.
    #[error("replaced by a newer connection from the same address")]
    Replaced,
    /// The other end holds the right keys, but sent what no honest peer would.
    #[error("disconnected for sending data that breaks the protocol")]
    ProtocolViolation,
    /// The transport needs encryption that one end cannot give, as when it was built without the
    /// `encryption` feature.
    #[error("the connection must be encrypted, and one end cannot encrypt it")]
    NoEncryption,
    /// The path delivers short datagrams, but not those that every IPv4 path must carry.
    #[error("the network drops all but the shortest datagrams: it needs an MTU of at least 576")]
    MtuTooSmall,
    /// The server limits the players from one host, and this host has that many.
    #[error("the server already has as many players from this address as it allows")]
    TooManyFromHost,
    /// The server takes no spectators, or no more.
    #[error("the server has no room for a spectator")]
    NoRoomToSpectate,
    /// The client came back after it timed out, but its place was no longer kept.
    #[error("the connection was lost, and the server no longer keeps this player's place")]
    PlaceNotKept,
    /// The server removed this player, and will not let them back.
    #[error("banned from the server")]
    Banned,
    /// The server gave up waiting for this client to load the level.
    #[error("the server gave up waiting for the level to load")]
    LoadingStalled,
}

impl DisconnectReason {
    /// In the order of their codes on the wire. Only append to it, because refusals are exchanged
    /// between different versions.
    pub(super) const ALL: [Self; 21] = [
        Self::Full,
        Self::WrongPassword,
        Self::UnexpectedPassword,
        Self::BadToken,
        Self::OtherVersion,
        Self::OtherRules,
        Self::OtherLevel,
        Self::Kicked,
        Self::TimedOut,
        Self::ServerClosed,
        Self::NoAnswer,
        Self::Left,
        Self::Replaced,
        Self::ProtocolViolation,
        Self::NoEncryption,
        Self::MtuTooSmall,
        Self::TooManyFromHost,
        Self::NoRoomToSpectate,
        Self::PlaceNotKept,
        Self::Banned,
        Self::LoadingStalled,
    ];

    pub(super) fn code(self) -> u8 {
        self as u8
    }

    /// A reason that we do not know comes from a later version.
    pub(super) fn from_code(code: u8) -> Self {
        Self::ALL.get(usize::from(code)).copied().unwrap_or(Self::OtherVersion)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reason_survives_the_wire() {
        for reason in DisconnectReason::ALL {
            assert_eq!(DisconnectReason::from_code(reason.code()), reason);
        }
    }
}
