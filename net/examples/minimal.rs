//! A server and two clients over real UDP. Each client predicts itself and interpolates the other.

use std::error::Error;
use std::time::{Duration, Instant};

use hindsight_net::transport::UdpTransport;
use hindsight_net::{
    Client, ClientConfig, Movement, Rule, Rules, Server, ServerConfig, StepContext,
};

type Position = [f32; 2];
type Stick = [i8; 2];

struct Walk;

impl Movement for Walk {
    type State = Position;
    type Input = Stick;

    fn step(&mut self, position: &mut Position, stick: &Stick, _: StepContext) {
        // A client may send any input, so the step is where it is limited.
        position[0] += f32::from(stick[0].signum()) * 0.1;
        position[1] += f32::from(stick[1].signum()) * 0.1;
    }
}

fn serve(server: &mut Server<Position, Stick>, now: Duration) -> Result<(), Box<dyn Error>> {
    if server.receive(now) {
        server.simulate(&mut Walk);
        for client in server.clients() {
            if let Some((entity, &position)) = server.entity_of(client).zip(server.state(client)) {
                server.set_at(entity, &position, server.state_time(client))?;
            }
        }
        server.send();
    }
    Ok(())
}

/// Where a client draws itself, and the other player.
fn draw(client: &Client<Position, Stick>) -> Option<[Position; 2]> {
    let other = client.entities().find_map(|entity| client.interpolated(entity))?;
    Some([*client.state()?, other])
}

fn main() -> Result<(), Box<dyn Error>> {
    let rules = Rules::new().state(Rule::<Position>::skip_owner().interpolated());
    let socket = || UdpTransport::bind(([127, 0, 0, 1], 0).into());
    let mut server = Server::new(socket()?, ServerConfig::new(rules.clone()))?;
    let mut east = Client::new(socket()?, server.local_addr(), ClientConfig::new(rules.clone()));
    let mut north = Client::new(socket()?, server.local_addr(), ClientConfig::new(rules));

    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(30) {
        serve(&mut server, start.elapsed())?;
        for (client, stick) in [(&mut east, [1, 0]), (&mut north, [0, 1])] {
            let has_arrived = client.state().is_some_and(|[x, y]: &Position| x + y >= 5.0);
            client.update(start.elapsed(), &mut Walk, &if has_arrived { [0, 0] } else { stick });
            if let Some(&reason) = client.ended() {
                return Err(reason.into());
            }
        }
        if let (Some([a, b]), Some(theirs)) = (draw(&east), draw(&north))
            && theirs == [b, a]
            && a[0].min(b[1]) >= 5.0
        {
            assert_eq!(east.stats().mispredictions + north.stats().mispredictions, 0);
            println!("both clients draw the players at {a:.1?} and {b:.1?}");
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(4));
    }
    Err("the clients never came to agree".into())
}
