//! The parts of a client that making its snapshot needs. They can go to another thread, because they
//! leave out the player's state and input, which need not be `Send`.

use super::budget::Allowance;
use super::peer::Peer;
use crate::connection::Slot;
use crate::replicate::{ClientReplication, Outbox, StreamOut};
use crate::{ClientId, Tick};

pub(super) struct Recipient<'a> {
    pub id: ClientId,
    pub slot: &'a mut Slot,
    pub replication: &'a mut ClientReplication,
    pub stream: &'a mut StreamOut,
    pub outbox: &'a mut Outbox,
    pub allowance: &'a mut Allowance,
    pub interest_reviewed: &'a mut Option<Tick>,
}

impl<'a> Recipient<'a> {
    #[inline]
    pub fn new<S, I>(peer: &'a mut Peer<S, I>, slot: &'a mut Slot) -> Recipient<'a> {
        let Peer { id, replication, stream, outbox, allowance, interest_reviewed, .. } = peer;
        Recipient { id: *id, slot, replication, stream, outbox, allowance, interest_reviewed }
    }
}
