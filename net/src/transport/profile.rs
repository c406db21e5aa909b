//! Link profiles: the delay, loss and bandwidth of a simulated link, and the presets.

use std::str::FromStr;
use std::time::Duration;

/// What a [`Link`](super::Link) does to datagrams. Each crosses the bottleneck of its [`Lane`], and
/// then meets the loss, duplication and delay, which are the same in both directions.
///
/// Every datagram draws its own delay uniformly, so datagrams overtake each other.
///
/// ```
/// # use hindsight_net::transport::LinkProfile;
/// let mut narrow = LinkProfile::AVERAGE;
/// narrow.down.kbit = Some(64);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkProfile {
    /// The shortest delay, one way.
    pub min_delay: Duration,
    /// The longest delay, one way.
    pub max_delay: Duration,
    /// The share of datagrams that are lost, from 0 to 1.
    pub loss: f64,
    /// The share of surviving datagrams that arrive twice, from 0 to 1.
    pub duplicate: f64,
    /// Towards the client: [`Direction::Incoming`](super::Direction::Incoming) of its link.
    pub down: Lane,
    /// Towards the server: [`Direction::Outgoing`](super::Direction::Outgoing) of a client's link.
    pub up: Lane,
}

/// The limits of one direction of a link. The default has none.
///
/// The rate and the queue count 28 bytes of IP and UDP headers for each datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lane {
    /// The bottleneck's rate in kbit/s. At zero nothing crosses.
    pub kbit: Option<u32>,
    /// The size of the bottleneck's queue, 4 MB by default. A datagram that does not fit is
    /// dropped, unless the queue is empty. A queue also holds at most 32,768 datagrams.
    pub queue_bytes: usize,
    /// The longest UDP payload that crosses. Longer ones vanish.
    pub mtu: Option<usize>,
    /// The profile's loss comes in bursts of this mean length, with the same long-run share. At
    /// zero each datagram is lost independently.
    pub burst: Duration,
}

impl Lane {
    const UNLIMITED: Self =
        Self { kbit: None, queue_bytes: 4_000_000, mtu: None, burst: Duration::ZERO };

    const fn preset(kbit: u32, queue_bytes: usize, burst_ms: u64) -> Self {
        Self { kbit: Some(kbit), queue_bytes, mtu: None, burst: Duration::from_millis(burst_ms) }
    }
}

impl Default for Lane {
    fn default() -> Self {
        Self::UNLIMITED
    }
}

/// Why a [`LinkProfile`] could not be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidLinkProfile {
    /// No profile has this name.
    #[error(
        "unknown link profile {0:?}: the choices are mobile, wifi, perfect, average, bad and awful"
    )]
    UnknownName(String),
    /// The delays are in the wrong order, or longer than a minute.
    #[error("a link's delay must run from low to high and stay within 60 s, not {0:?} to {1:?}")]
    Delay(Duration, Duration),
    /// The loss is not a share.
    #[error("a link's loss must be from 0 to 1, not {0}")]
    Loss(f64),
    /// The duplication is not a share.
    #[error("a link's duplicate share must be from 0 to 1, not {0}")]
    Duplicate(f64),
}

impl LinkProfile {
    /// No delay and no loss.
    pub const PERFECT: Self = Self::preset(0, 0, 0.0, 0.0);
    /// 30 to 60 ms each way, 1% lost.
    pub const AVERAGE: Self = Self::preset(30, 60, 0.01, 0.0);
    /// 100 to 200 ms each way, 5% lost.
    pub const BAD: Self = Self::preset(100, 200, 0.05, 0.0);
    /// 200 to 300 ms each way, 20% lost, 2% duplicated.
    pub const AWFUL: Self = Self::preset(200, 300, 0.2, 0.02);
    /// A weak mobile signal: 25 to 45 ms each way, 1% lost in bursts of 80 ms, and deep queues
    /// before 1,000 kbit/s down and 300 kbit/s up.
    pub const MOBILE: Self = Self {
        down: Lane::preset(1000, 250_000, 80),
        up: Lane::preset(300, 64_000, 80),
        ..Self::preset(25, 45, 0.01, 0.0)
    };
    /// Busy Wi-Fi: 8 to 25 ms each way, 2% lost in bursts of 30 ms, 10,000 kbit/s down and
    /// 4,000 kbit/s up.
    pub const WIFI: Self = Self {
        down: Lane::preset(10_000, 128_000, 30),
        up: Lane::preset(4000, 64_000, 30),
        ..Self::preset(8, 25, 0.02, 0.0)
    };

    /// The presets under the names that [`FromStr`] reads: those without a bottleneck, best first,
    /// and then those with one.
    pub const NAMED: &[(&str, Self)] = &[
        ("perfect", Self::PERFECT),
        ("average", Self::AVERAGE),
        ("bad", Self::BAD),
        ("awful", Self::AWFUL),
        ("mobile", Self::MOBILE),
        ("wifi", Self::WIFI),
    ];

    const LONGEST_DELAY: Duration = Duration::from_secs(60);

    /// A profile of your own, with no bottleneck. The arguments mean what the fields do.
    pub fn new(
        min_delay: Duration,
        max_delay: Duration,
        loss: f64,
        duplicate: f64,
    ) -> Result<Self, InvalidLinkProfile> {
        if min_delay > max_delay || max_delay > Self::LONGEST_DELAY {
            Err(InvalidLinkProfile::Delay(min_delay, max_delay))
        } else if !(0.0..=1.0).contains(&loss) {
            Err(InvalidLinkProfile::Loss(loss))
        } else if !(0.0..=1.0).contains(&duplicate) {
            Err(InvalidLinkProfile::Duplicate(duplicate))
        } else {
            Ok(Self { min_delay, max_delay, loss, duplicate, ..Self::PERFECT })
        }
    }

    const fn preset(min_ms: u64, max_ms: u64, loss: f64, duplicate: f64) -> Self {
        Self {
            min_delay: Duration::from_millis(min_ms),
            max_delay: Duration::from_millis(max_ms),
            loss,
            duplicate,
            down: Lane::UNLIMITED,
            up: Lane::UNLIMITED,
        }
    }
}

impl FromStr for LinkProfile {
    type Err = InvalidLinkProfile;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::NAMED.iter().find(|(known, _)| *known == name);
        found.map(|&(_, profile)| profile).ok_or_else(|| Self::Err::UnknownName(name.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_name_is_told_every_choice() {
        let message = "dire".parse::<LinkProfile>().unwrap_err().to_string();
        assert!(message.contains("dire"));
        for (name, profile) in LinkProfile::NAMED {
            assert!(message.contains(name));
            assert_eq!(name.parse(), Ok(*profile));
        }
    }

    #[test]
    fn impossible_profiles_are_refused() {
        let ms = Duration::from_millis;
        assert!(LinkProfile::new(ms(2), ms(1), 0.0, 0.0).is_err());
        assert!(LinkProfile::new(ms(0), Duration::MAX, 0.0, 0.0).is_err());
        assert!(LinkProfile::new(ms(1), ms(2), f64::NAN, 0.0).is_err());
        assert!(LinkProfile::new(ms(1), ms(2), 0.0, 1.5).is_err());
        assert_eq!(LinkProfile::new(ms(100), ms(200), 0.05, 0.0), Ok(LinkProfile::BAD));
    }
}
