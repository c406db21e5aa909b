//! Players that are known by an id, as on Steam, over a transport of your own.

use std::collections::{HashMap, VecDeque};
use std::error::Error;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hindsight_net::transport::{PeerAdapter, PeerId, PeerTransport};
use hindsight_net::{Client, ClientConfig, Movement, Rules, Server, ServerConfig, StepContext};

const HOST: PeerId = PeerId(9_000_000_001);
const FRIENDS: [PeerId; 2] = [PeerId(9_000_000_002), PeerId(9_000_000_003)];

type Inbox = VecDeque<(PeerId, Vec<u8>)>;

/// Stands in for a platform's SDK, which delivers messages to a user's id.
#[derive(Clone, Default)]
struct Relay(Arc<Mutex<HashMap<PeerId, Inbox>>>);

struct RelayTransport {
    relay: Relay,
    id: PeerId,
}

impl PeerTransport for RelayTransport {
    fn send(&mut self, to: PeerId, datagram: &[u8], _: Duration) {
        let mut inboxes = self.relay.0.lock().unwrap();
        inboxes.entry(to).or_default().push_back((self.id, datagram.to_vec()));
    }

    fn receive(&mut self, buffer: &mut [u8], _: Duration) -> Option<(PeerId, usize)> {
        let (from, datagram) = self.relay.0.lock().unwrap().get_mut(&self.id)?.pop_front()?;
        if let Some(room) = buffer.get_mut(..datagram.len()) {
            room.copy_from_slice(&datagram);
        }
        Some((from, datagram.len()))
    }

    fn local_id(&self) -> PeerId {
        self.id
    }

    // Only for a platform that encrypts messages and proves who sent them.
    fn needs_encryption(&self) -> bool {
        false
    }
}

struct Walk;

impl Movement for Walk {
    type State = i32;
    type Input = i8;

    fn step(&mut self, x: &mut i32, stick: &i8, _: StepContext) {
        *x += i32::from(stick.signum());
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let relay = Relay::default();
    let transport = |id| PeerAdapter::new(RelayTransport { relay: relay.clone(), id });
    let mut server = Server::new(transport(HOST), ServerConfig::new(Rules::new()))?;
    let mut clients =
        FRIENDS.map(|id| Client::new(transport(id), HOST.into(), ClientConfig::new(Rules::new())));

    // They walk apart for two seconds, and then stand for one.
    for now in (0..3000).step_by(4).map(Duration::from_millis) {
        if server.receive(now) {
            server.simulate(&mut Walk);
            server.send();
        }
        for (client, stick) in clients.iter_mut().zip([1, -1]) {
            client.update(now, &mut Walk, &if now.as_secs() < 2 { stick } else { 0 });
        }
    }

    for (id, client) in FRIENDS.into_iter().zip(&clients) {
        let has_id = |&client: &_| server.address_of(client).and_then(PeerId::of) == Some(id);
        let on_server = server.clients().find(has_id).ok_or("a friend did not join")?;
        let x = *server.state(on_server).ok_or("a friend has no state")?;
        assert!(x.abs() > 60);
        assert_eq!(client.state(), Some(&x));
        println!("user {id} walked to {x}");
    }
    Ok(())
}
