//! How bad a link is.

use std::str::FromStr;
use std::time::Duration;

/// The delay, loss and duplication that a [`Link`](super::Link) applies in each direction.
///
/// Every datagram draws its own delay uniformly, so datagrams overtake each other.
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
}

/// Why a [`LinkProfile`] could not be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidLinkProfile {
    /// No profile has this name.
    #[error("unknown link profile {0:?}: the choices are perfect, average, bad and awful")]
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

    /// The presets under the names that [`FromStr`] reads, best first.
    pub const NAMED: &[(&str, Self)] = &[
        ("perfect", Self::PERFECT),
        ("average", Self::AVERAGE),
        ("bad", Self::BAD),
        ("awful", Self::AWFUL),
    ];

    const LONGEST_DELAY: Duration = Duration::from_secs(60);

    /// A profile of your own. The arguments mean what the fields do.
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
            Ok(Self { min_delay, max_delay, loss, duplicate })
        }
    }

    const fn preset(min_ms: u64, max_ms: u64, loss: f64, duplicate: f64) -> Self {
        Self {
            min_delay: Duration::from_millis(min_ms),
            max_delay: Duration::from_millis(max_ms),
            loss,
            duplicate,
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
