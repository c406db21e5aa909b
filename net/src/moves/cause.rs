//! Why a client was corrected. The server tells the client, which reports back each correction that
//! it really made: only it knows whether its prediction differed.

use std::fmt;
use std::sync::Arc;

use crate::Tick;
use crate::protocol::plain_text;
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::message_kind::MessageKind;

const MAX_ACT_BYTES: usize = 24;

/// Why a prediction was corrected. Of several causes that reach a client together, it is the last.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CorrectionCause {
    /// The server's act, by the name that [`alter_named`](crate::Server::alter_named) gave it. The
    /// crate's own are `alter`, `join`, `stall`, `predicted_entity` and `rejected_state`.
    Server(Arc<str>),
    /// The server ran moves other than the client's, which had not come in time.
    ForcedMove,
    /// A move met something that the client could not have known of.
    Unforeseen,
    /// The two ends ran the same moves differently.
    Misprediction,
}

impl CorrectionCause {
    /// An act's own name, or `forced_move`, `unforeseen` or `misprediction`.
    pub fn name(&self) -> &str {
        match self {
            CorrectionCause::Server(act) => act,
            CorrectionCause::ForcedMove => "forced_move",
            CorrectionCause::Unforeseen => "unforeseen",
            CorrectionCause::Misprediction => "misprediction",
        }
    }

    pub(crate) fn act(name: &str) -> CorrectionCause {
        CorrectionCause::Server(plain_text(name, MAX_ACT_BYTES).into())
    }

    pub(crate) fn write(&self, out: &mut BitWriter) {
        let code = match self {
            CorrectionCause::Server(_) => 0,
            CorrectionCause::ForcedMove => 1,
            CorrectionCause::Unforeseen => 2,
            CorrectionCause::Misprediction => 3,
        };
        out.write(code, 2);
        if let CorrectionCause::Server(act) = self {
            out.blob(act.as_bytes());
        }
    }

    pub(crate) fn read(from: &mut BitReader) -> Result<CorrectionCause, Malformed> {
        Ok(match from.read(2)? {
            0 => CorrectionCause::act(&String::from_utf8_lossy(&from.blob::<Vec<u8>>()?)),
            1 => CorrectionCause::ForcedMove,
            2 => CorrectionCause::Unforeseen,
            _ => CorrectionCause::Misprediction,
        })
    }

    /// The message by which a client reports a correction after the move for `tick`.
    pub(crate) fn report(&self, tick: Tick) -> Vec<u8> {
        let mut out = BitWriter::default();
        out.write(tick.0.into(), 32);
        self.write(&mut out);
        MessageKind::Correction.join(&[], out.bytes())
    }

    pub(crate) fn read_report(message: &[u8]) -> Result<(Tick, CorrectionCause), Malformed> {
        let mut from = BitReader::new(message);
        Ok((Tick(from.read(32)? as u32), CorrectionCause::read(&mut from)?))
    }
}

impl fmt::Display for CorrectionCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            CorrectionCause::Server(act) => write!(f, "the server's act {act:?}"),
            CorrectionCause::ForcedMove => f.write_str("a forced move"),
            CorrectionCause::Unforeseen => f.write_str("something that could not be foreseen"),
            CorrectionCause::Misprediction => f.write_str("a misprediction"),
        }
    }
}
