//! Names the field in which two states differ.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::wire::walk::{Leaf, Part, Visitor, walk};

/// The first field in which two states differ, with both values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The path to it, such as `velocity[1]` or `dash.cooldown`; `state` for a bare value.
    pub field: String,
    /// Its value when the move was predicted.
    pub predicted: String,
    /// Its value on the server, or in the replay.
    pub actual: String,
}

impl Difference {
    /// Compares what serde sees of two values. `None` if that is the same.
    pub fn between<S: Serialize>(predicted: &S, actual: &S) -> Option<Difference> {
        let (predicted, actual) = (Fields::of(predicted), Fields::of(actual));
        let at =
            (0..predicted.len().max(actual.len())).find(|&i| predicted.get(i) != actual.get(i))?;
        // If the paths differ here, one side has a longer collection. Report that side's extra
        // field.
        let longer = if predicted.len() >= actual.len() { &predicted } else { &actual };
        let field = &longer[at].0;
        let value = |fields: &[(String, String)]| match fields.get(at) {
            Some((path, value)) if path == field => value.clone(),
            _ => "absent".to_owned(),
        };
        Some(Difference {
            field: if field.is_empty() { "state" } else { field.trim_start_matches('.') }.into(),
            predicted: value(&predicted),
            actual: value(&actual),
        })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` was predicted as {} but is {}", self.field, self.predicted, self.actual)
    }
}

#[derive(Default)]
struct Fields {
    path: String,
    outer_lengths: Vec<usize>,
    found: Vec<(String, String)>,
}

impl Fields {
    fn of<S: Serialize>(state: &S) -> Vec<(String, String)> {
        let mut fields = Fields::default();
        walk(state, &mut fields);
        fields.found
    }
}

impl Visitor for Fields {
    fn leaf(&mut self, leaf: Leaf<'_>) {
        self.found.push((self.path.clone(), leaf.to_string()));
    }

    fn enter(&mut self, part: Part) {
        self.outer_lengths.push(self.path.len());
        let _infallible = match part {
            Part::Field(name) => write!(self.path, ".{name}"),
            Part::Index(index) => write!(self.path, "[{index}]"),
            Part::Newtype(_) => Ok(()),
        };
    }

    fn leave(&mut self) {
        self.path.truncate(self.outer_lengths.pop().unwrap_or(0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Serialize)]
    struct State {
        velocity: [f32; 2],
        held: Vec<u8>,
        base: Option<u8>,
    }

    #[test]
    fn the_field_and_both_values_are_named() {
        let state = State { velocity: [0.0, 1.5], held: vec![1], base: None };
        let told =
            |other: State| Difference::between(&state, &other).map(|found| found.to_string());
        assert_eq!(told(state.clone()), None);
        assert_eq!(
            told(State { velocity: [0.0, 2.0], ..state.clone() }).unwrap(),
            "`velocity[1]` was predicted as 1.5 but is 2.0"
        );
        assert_eq!(
            told(State { held: vec![1, 9], ..state.clone() }).unwrap(),
            "`held[1]` was predicted as absent but is 9"
        );
        assert_eq!(
            told(State { base: Some(0), ..state.clone() }).unwrap(),
            "`base` was predicted as None but is Some"
        );
    }
}
