//! Changing the level with nobody disconnected.

use super::loading::{Loading, OfferedLevel};
use super::peer::PlayerState;
use super::{CallRefusal, InvalidConfig, LevelConfig, Server, ServerEvent};
use crate::level::{ToServer, read_message};
use crate::wire::Malformed;
use crate::{ClientId, Networked};

impl<S: Networked, I: Networked> Server<S, I> {
    /// The fingerprint of the present level.
    pub fn level(&self) -> u64 {
        self.level.config.level
    }

    /// Goes to another level, or to the same one afresh. Later joiners are checked against it.
    ///
    /// Every entity is despawned but the clients' own, which lose their components. Every state is the
    /// default again. Ids and teams stay. Drop any [projectile](Self::launch) that you still hold.
    ///
    /// Each client and spectator is now [loading](Self::is_loading), until its
    /// [`Loaded`](ServerEvent::Loaded) event. No move, shot or RPC that it made before is run.
    pub fn change_level(&mut self, level: LevelConfig) -> Result<(), InvalidConfig> {
        level.validate()?;
        self.listener.set_level(level.level, self.welcome.encode_with(&level.welcome));
        self.level = OfferedLevel::new(level);

        let peers = self.peers.iter().flatten();
        self.store.clear(&peers.filter_map(|it| Some((it.replication.entity?, it.id))).collect());
        self.multicasts.clear();
        self.judges.clear();
        self.nearby = Default::default();
        for slot in 0..self.peers.len() {
            let moves = self.new_move_buffer();
            let Some(peer) = &mut self.peers[slot] else { continue };
            peer.loading = Some(Loading::default());
            peer.player = PlayerState::new(&self.store.table);
            peer.world = Default::default();
            peer.outbox = Default::default();
            peer.restart(&self.store, moves);
            self.listener.connection_mut(slot).clear_unreliable();
        }
        self.update_unread_events();
        Ok(())
    }

    /// The game may change the level before it has polled all of a tick's events.
    fn update_unread_events(&mut self) {
        self.events.retain_mut(|event| {
            match event {
                ServerEvent::Loaded { .. } | ServerEvent::Step { .. } => return false,
                ServerEvent::Connected { is_loading, .. } => *is_loading = true,
                &mut ServerEvent::Call { client, ref call } => {
                    let (rpc, reason) = (call.name(), CallRefusal::OldLevel);
                    *event = ServerEvent::CallRefused { client, rpc, reason };
                }
                _ => {}
            }
            true
        });
    }

    /// Whether a client or a spectator has yet to load the present level. It is sent no entity, and
    /// none of its moves run. You may write to it as to any other, and reliable RPCs wait for it.
    pub fn is_loading(&self, client: ClientId) -> bool {
        self.connected(client).is_some_and(|peer| peer.loading.is_some())
    }

    pub(super) fn handle_loading_message(
        &mut self,
        slot: usize,
        message: &[u8],
    ) -> Result<(), Malformed> {
        let (message, _) = read_message(message)?;
        let moves = self.new_move_buffer();
        let Some(peer) = &mut self.peers[slot] else { return Ok(()) };
        let (ToServer::Download { notice, .. } | ToServer::Loaded { notice, .. }) = message;
        let Some(loading) = peer.loading.as_mut().filter(|it| it.notice == Some(notice)) else {
            return Ok(());
        };
        match message {
            ToServer::Download { file, .. } => loading.request(file, &self.level),
            ToServer::Loaded { first_seq, .. } => {
                peer.loading = None;
                self.listener.handle_loaded(slot);
                peer.first_seq_in = first_seq;
                peer.first_seq_out = self.listener.connection(slot).next_seq();
                peer.restart(&self.store, moves);
                self.events.push_back(ServerEvent::Loaded { client: peer.id });
            }
        }
        Ok(())
    }
}
