//! Fuzzing with peers that hold valid keys but send arbitrary data. This module is built only for
//! the tests and for `net/fuzz`, and is not part of the API.
//!
//! `game` is a small honest game. `rogue` connects a dishonest client to its server, or a dishonest
//! server to its client. Each function here is one fuzz target: it joins, splits the fuzzer's input
//! into pieces, and sends one piece a tick. `tests` drives the same rogues from a seed, with
//! what `forger` writes.

#[cfg(test)]
mod forger;
mod game;
mod rogue;
#[cfg(test)]
mod tests;

use rogue::{Action, RogueClient, RogueServer};

use crate::EntityId;
use crate::connection::JoinOptions;
use crate::transport::MemoryNetwork;
use crate::wire::message_kind::MessageKind;

/// Splits `data` into pieces. Each starts with a length byte and a byte whose meaning the caller
/// chooses.
fn pieces(mut data: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let ([length, how], rest) = data.split_first_chunk()?;
        let piece;
        (piece, data) = rest.split_at(rest.len().min(usize::from(*length)));
        Some((*how, piece))
    })
}

fn against_server(data: &[u8], act: fn(u8, Vec<u8>) -> Action) {
    let mut rogue = RogueClient::new(MemoryNetwork::unencrypted());
    rogue.join();
    pieces(data).for_each(|(how, piece)| rogue.act(act(how, piece.to_vec())));
}

fn against_client(data: &[u8], act: fn(u8, Vec<u8>) -> Action) {
    let mut rogue = RogueServer::new(MemoryNetwork::unencrypted(), game::welcome());
    rogue.join();
    pieces(data).for_each(|(how, piece)| rogue.act(act(how, piece.to_vec())));
}

/// Packets of moves, with their inputs and views.
pub fn moves(data: &[u8]) {
    against_server(data, |_, body| Action::Body(body));
}

/// Snapshots, with their answers, entries and values.
pub fn snapshots(data: &[u8]) {
    against_client(data, |_, body| Action::Body(body));
}

/// RPCs, both ways.
pub fn calls(data: &[u8]) {
    let act = |how, bytes| Action::Message { reliable: how % 2 == 0, bytes };
    against_server(data, act);
    against_client(data, act);
}

/// The messages that load a level, both ways, and a spectator's point of interest.
pub fn loading(data: &[u8]) {
    let act = |how, bytes: Vec<u8>| match how % 4 {
        0 => Action::Body(bytes),
        _ => Action::Message { reliable: true, bytes: MessageKind::Loading.join(&[], &bytes) },
    };
    let mut rogue = RogueClient::new(MemoryNetwork::unencrypted());
    rogue.options =
        JoinOptions { takes_any_level: true, is_spectator: data.len().is_multiple_of(2) };
    rogue.join();
    pieces(data).for_each(|(how, piece)| rogue.act(act(how, piece.to_vec())));
    against_client(data, act);
}

/// Streamed values and their patches, for a component that the client holds.
pub fn streams(data: &[u8]) {
    let mut rogue = RogueServer::new(MemoryNetwork::unencrypted(), game::welcome());
    rogue.join();
    rogue.act(Action::Body(game::streaming_snapshot()));
    for (how, piece) in pieces(data) {
        let bytes = match how % 4 {
            3 => MessageKind::Streamed.join(&[], piece),
            form => game::streamed(EntityId::new(0, 0), 2, game::START, form.into(), piece),
        };
        rogue.act(Action::Message { reliable: true, bytes });
    }
}

/// What a server tells a client that joins.
pub fn welcome(data: &[u8]) {
    let mut rogue = RogueServer::new(MemoryNetwork::unencrypted(), data.to_vec());
    (0..10).for_each(|_| rogue.act(Action::Body(game::first_snapshot())));
}
