//! The value of `--pause`.

use std::str::FromStr;
use std::time::Duration;

use crate::scenario::Way;

/// Stops every client's bottleneck for a while. It is written `AT:SECONDS[:WAY]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pause {
    /// On the relay's clock.
    pub at: Duration,
    pub length: Duration,
    pub way: Way,
}

impl FromStr for Pause {
    type Err = String;

    fn from_str(text: &str) -> Result<Pause, String> {
        let parts: Vec<_> = text.split(':').map(str::trim).collect();
        let way = match parts[..] {
            [_, _] | [_, _, "both"] => Way::Both,
            [_, _, "down"] => Way::Down,
            [_, _, "up"] => Way::Up,
            [_, _, other] => return Err(format!("the way is down, up or both, not {other:?}")),
            _ => return Err("give AT:SECONDS or AT:SECONDS:WAY, such as 10:2:down".into()),
        };
        Ok(Pause { at: super::seconds(parts[0])?, length: super::seconds(parts[1])?, way })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_pause_is_told_the_form() {
        for (text, advice) in [
            ("5", "AT:SECONDS"),
            ("1:2:up:3", "AT:SECONDS"),
            ("1:2:left", "down, up or both"),
            ("-1:2", "0 or more"),
            ("1:nan", "0 or more"),
        ] {
            let error = text.parse::<Pause>().unwrap_err();
            assert!(error.contains(advice), "{error}");
        }
    }
}
