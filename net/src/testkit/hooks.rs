//! Where a game's own code runs inside a rig.

use super::Player;
use crate::{Server, WorldMovement};

/// The rest of your game, for a [`Rig`](super::Rig) to run. Whatever a hook leaves undone of a
/// tick or a frame, the rig does after it.
#[allow(unused_variables)]
pub trait Hooks<M: WorldMovement> {
    /// One server tick, after [`receive`](Server::receive). The rig then calls
    /// [`simulate`](Server::simulate) and [`send`](Server::send), which do nothing if you have.
    fn server_tick(&mut self, server: &mut Server<M::State, M::Input>, movement: &mut M) {}

    /// One frame of the player at `index`, after its client's [`receive`](crate::Client::receive).
    /// The rig then makes any move that is still due, with [`Player::input`], and sends.
    fn client_frame(&mut self, index: usize, player: &mut Player<M>) {}
}

/// A game of movement alone.
impl<M: WorldMovement> Hooks<M> for () {}
