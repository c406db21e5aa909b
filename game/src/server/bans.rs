//! Who is kept out, for as long as the server runs.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use hindsight_net::transport::PeerId;

/// Beyond this, the oldest ban is lifted.
const MAX_BANS: usize = 4096;
/// The network in memory, which bots and the host are on, is 100::/64.
const IN_MEMORY: IpAddr = IpAddr::V6(Ipv6Addr::new(0x100, 0, 0, 0, 0, 0, 0, 0));

pub(super) fn is_in_memory(address: SocketAddr) -> bool {
    matches!(address.ip(), IpAddr::V6(ip) if subnet(ip) == IN_MEMORY)
}

fn subnet(ip: Ipv6Addr) -> IpAddr {
    Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into()
}

/// What someone is known by. A match in any one part keeps them out.
#[derive(Clone, Debug)]
pub(super) struct Identity {
    name: String,
    /// `None` for the server's own machine, which many players may share with its operator.
    host: Option<IpAddr>,
    /// `None` for user 0, which a token has if it was issued for nobody in particular.
    user: Option<u64>,
}

impl Identity {
    pub fn new(name: &str, address: Option<SocketAddr>, user: Option<u64>) -> Identity {
        let ip = address.map(|address| address.ip().to_canonical());
        let is_peer_id = address.and_then(PeerId::of).is_some();
        let host = ip.filter(|ip| !ip.is_loopback()).map(|ip| match ip {
            // One subscriber has a whole /64, but all peer ids share one.
            IpAddr::V6(ip) if !is_peer_id => subnet(ip),
            _ => ip,
        });
        let host = host.filter(|&host| host != IN_MEMORY);
        Identity { name: name.into(), host, user: user.filter(|&user| user != 0) }
    }
}

#[derive(Default)]
pub(super) struct Bans(VecDeque<Identity>);

impl Bans {
    pub fn add(&mut self, identity: Identity) {
        if self.0.len() == MAX_BANS {
            self.0.pop_front();
        }
        self.0.push_back(identity);
    }

    pub fn covers(&self, joiner: &Identity) -> bool {
        self.0.iter().any(|banned| {
            banned.name == joiner.name
                || banned.host.is_some() && banned.host == joiner.host
                || banned.user.is_some() && banned.user == joiner.user
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_kept_out(banned: (&str, &str, Option<u64>), joiner: (&str, &str, Option<u64>)) -> bool {
        let identity =
            |(name, address, user): (_, &str, _)| Identity::new(name, address.parse().ok(), user);
        let mut bans = Bans::default();
        bans.add(identity(banned));
        bans.covers(&identity(joiner))
    }

    #[test]
    fn a_ban_holds_under_a_new_name_address_or_token_alone() {
        let eve = ("eve", "192.0.2.1:50", Some(7));
        assert!(is_kept_out(eve, ("eve", "192.0.2.2:50", None)));
        assert!(is_kept_out(eve, ("ann", "[::ffff:192.0.2.1]:51", None)));
        assert!(is_kept_out(eve, ("ann", "192.0.2.2:50", Some(7))));
        assert!(!is_kept_out(eve, ("ann", "192.0.2.2:50", Some(8))));

        let eve = ("eve", "[2001:db8::1]:50", None);
        assert!(is_kept_out(eve, ("ann", "[2001:db8::2]:50", None)));
        assert!(!is_kept_out(eve, ("ann", "[2001:db8:0:1::1]:50", None)));
    }

    #[test]
    fn a_ban_of_one_peer_id_keeps_out_no_other() {
        let [one, other] = [1, 2].map(|id| SocketAddr::from(PeerId(id)).to_string());
        assert!(is_kept_out(("eve", &one, None), ("ann", &one, None)));
        assert!(!is_kept_out(("eve", &one, None), ("ann", &other, None)));
    }

    #[test]
    fn a_ban_does_not_spread_over_the_servers_own_machine() {
        let in_memory = hindsight_net::transport::MemoryNetwork::new().bind();
        let in_memory = hindsight_net::transport::Transport::local_addr(&in_memory).to_string();
        for address in ["127.0.0.1:50", "[::1]:50", &in_memory] {
            assert!(!is_kept_out(("eve", address, Some(0)), ("ann", address, Some(0))));
        }
    }
}
