//! A join token is not wasted on a level that its holder turns out to be unable to play.

use std::time::Duration;

use hindsight_net::transport::MemoryNetwork;
use hindsight_net::{
    Access, Client, ClientConfig, Credential, DisconnectReason, LevelConfig, Rules, Token,
};

use crate::walk::{Body, Server, Stick, Walk, config, seconds};

const SECRET: [u8; 32] = [7; 32];

/// A server that takes tokens, and clients that all bring the same one.
struct OneToken {
    network: MemoryNetwork,
    server: Server,
    clients: Vec<Client<Body, Stick>>,
    token: Token,
    now: Duration,
}

impl OneToken {
    fn new() -> OneToken {
        let network = MemoryNetwork::new();
        let mut config = config(Rules::new());
        config.access = Access::tokens(SECRET, Duration::ZERO);
        let server = Server::new(network.bind(), config).unwrap();
        let token = Token::issue(&SECRET, 42, seconds(600.0));
        OneToken { network, server, clients: Vec::new(), token, now: Duration::ZERO }
    }

    /// Returns why the new client was refused, if it was.
    fn join(&mut self, takes_any_level: bool) -> Option<DisconnectReason> {
        let mut config = ClientConfig::new(Rules::new());
        config.credential = Credential::token(self.token.clone());
        config.takes_any_level = takes_any_level;
        self.clients.push(Client::new(self.network.bind(), self.server.local_addr(), config));
        self.run(1);
        self.clients.last().unwrap().ended().copied()
    }

    fn run(&mut self, whole_seconds: u32) {
        for _ in 0..60 * whole_seconds {
            self.now += seconds(1.0 / 60.0);
            self.network.set_time(self.now);
            self.server.receive(self.now);
            self.server.simulate(&mut Walk);
            self.server.send();
            for client in &mut self.clients {
                client.update(self.now, &mut Walk, &Stick(0));
            }
        }
    }
}

#[test]
fn a_token_comes_back_when_its_holder_leaves_before_loading_and_serves_one_client_at_a_time() {
    let mut game = OneToken::new();
    assert_eq!(game.join(true), None);
    assert_eq!(game.join(true), Some(DisconnectReason::BadToken));
    game.clients[0].disconnect();
    assert_eq!(game.join(true), None);
    assert_eq!(game.join(true), Some(DisconnectReason::BadToken));
}

#[test]
fn a_token_stays_used_after_play_a_kick_or_a_time_out() {
    type Ending = fn(&mut OneToken);
    let endings: [(bool, Ending); 4] = [
        (false, |game| game.clients[0].disconnect()),
        // It is loading as it leaves, but not for the first time.
        (true, |game| {
            game.clients[0].finish_loading(game.server.level());
            game.run(1);
            game.server.change_level(LevelConfig::new(2)).unwrap();
            game.run(1);
            game.clients[0].disconnect();
        }),
        (true, |game| {
            let client = game.server.clients().next().unwrap();
            game.server.kick(client);
            game.clients[0].disconnect();
        }),
        // A client that is no longer updated falls silent.
        (true, |game| {
            let _silent = game.clients.remove(0);
            game.run(11);
        }),
    ];
    for (case, (takes_any_level, end)) in endings.into_iter().enumerate() {
        let mut game = OneToken::new();
        assert_eq!(game.join(takes_any_level), None);
        end(&mut game);
        game.run(1);
        assert_eq!(game.server.clients().count(), 0, "case {case}");
        assert_eq!(game.join(true), Some(DisconnectReason::BadToken), "case {case}");
    }
}
