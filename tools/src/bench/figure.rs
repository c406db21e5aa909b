//! One measured number, beside its target if it has one.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Figure {
    /// The key that programs look for. Its last word is the unit.
    pub name: String,
    pub value: f64,
    pub target: Option<Target>,
    pub met: Option<bool>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
}

impl Figure {
    pub fn new(name: impl Into<String>, value: f64) -> Figure {
        Figure { name: name.into(), value, target: None, met: None }
    }

    pub fn at_most(self, limit: f64) -> Figure {
        Figure { target: Some(Target::AtMost(limit)), met: Some(self.value <= limit), ..self }
    }

    pub fn at_least(self, limit: f64) -> Figure {
        Figure { target: Some(Target::AtLeast(limit)), met: Some(self.value >= limit), ..self }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "  {:<44} {:>10.3}", self.name, self.value)?;
        let (bound, limit) = match self.target {
            Some(Target::AtMost(limit)) => ("at most", limit),
            Some(Target::AtLeast(limit)) => ("at least", limit),
            None => return Ok(()),
        };
        let verdict = if self.met == Some(true) { "met" } else { "MISSED" };
        write!(f, "  {verdict}: {bound} {}", (limit * 1000.0).round() / 1000.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_miss_is_called_a_miss_and_so_is_no_number() {
        assert!(Figure::new("ms", 2.0).at_most(2.0).to_string().ends_with("met: at most 2"));
        assert!(Figure::new("ms", 2.1).at_most(2.0).to_string().ends_with("MISSED: at most 2"));
        assert_eq!(Figure::new("ratio", 19.0).at_least(20.0).met, Some(false));
        assert_eq!(Figure::new("ratio", f64::NAN).at_least(20.0).met, Some(false));
    }
}
