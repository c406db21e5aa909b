//! Names the fields in which two states differ.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use serde::Serialize;

use crate::EntityId;
use crate::wire::sorted::Sorted;
use crate::wire::walk::{Leaf, Part, Visitor, walk};

/// A field in which two states differ, with both values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The path to it, such as `velocity[1]` or `dash.cooldown`; `state` for a bare value.
    pub field: String,
    /// Its value when the move was predicted. For an enum, that is the variant's name.
    pub predicted: String,
    /// Its value on the server, or in the replay.
    pub actual: String,
    /// The innermost enum variant that holds the field, if one does.
    pub variant: Option<&'static str>,
    /// The predicted entity whose field it is; `None` for the player's.
    pub entity: Option<EntityId>,
}

impl Difference {
    /// The first of [`all`](Self::all) differences.
    pub fn between<S: Serialize>(predicted: &S, actual: &S) -> Option<Difference> {
        Difference::all(predicted, actual).into_iter().next()
    }

    /// Compares what serde sees of two values, field by field. Where an enum's variants differ, that
    /// is one difference, whatever they hold.
    pub fn all<S: Serialize>(predicted: &S, actual: &S) -> Vec<Difference> {
        let sides = [Fields::of(predicted), Fields::of(actual)];
        let by_key = sides.each_ref().map(|fields| {
            fields.iter().map(|field| (&*field.key, &*field.value)).collect::<BTreeMap<_, _>>()
        });
        let only_actual =
            sides[1].iter().enumerate().filter(|it| !by_key[0].contains_key(&*it.1.key));
        let mut fields: Vec<_> = sides[0].iter().enumerate().chain(only_actual).collect();
        fields.sort_by_key(|(position, _)| *position);

        let mut found = Vec::new();
        let mut differing_enums: Vec<String> = Vec::new();
        for (_, field) in fields {
            let [predicted, actual] = by_key.each_ref().map(|side| side.get(&*field.key).copied());
            if predicted == actual || differing_enums.iter().any(|it| field.key.starts_with(it)) {
                continue;
            }
            differing_enums.push(format!("{}::", field.key));
            let name =
                if field.path.is_empty() { "state" } else { field.path.trim_start_matches('.') };
            let [predicted, actual] =
                [predicted, actual].map(|it| it.unwrap_or("absent").to_owned());
            found.push(Difference {
                variant: field.variant,
                ..Difference::new(name, predicted, actual)
            });
        }
        found
    }

    pub(crate) fn new(field: &str, predicted: String, actual: String) -> Difference {
        Difference { field: field.into(), predicted, actual, variant: None, entity: None }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.field)?;
        self.variant.map_or(Ok(()), |variant| write!(f, " in `{variant}`"))?;
        self.entity.map_or(Ok(()), |entity| write!(f, " of {entity}"))?;
        write!(f, " was predicted as {} but is {}", self.predicted, self.actual)
    }
}

/// Writes differences on one line.
pub(crate) fn list(differences: &[Difference]) -> String {
    differences.iter().map(Difference::to_string).collect::<Vec<_>>().join("; ")
}

#[derive(Clone, Default)]
struct Field {
    path: String,
    /// The path with the variant of each enum on the way, such as `.mode::Sliding.speed`.
    key: String,
    variant: Option<&'static str>,
    value: String,
}

#[derive(Default)]
struct Fields {
    current: Field,
    outer: Vec<Field>,
    found: Vec<Field>,
}

impl Fields {
    fn of<S: Serialize>(state: &S) -> Vec<Field> {
        let mut fields = Fields::default();
        walk(&Sorted(state), &mut fields);
        fields.found
    }
}

impl Visitor for Fields {
    fn leaf(&mut self, leaf: Leaf<'_>) {
        self.found.push(Field { value: leaf.to_string(), ..self.current.clone() });
        // Whatever else is visited before this part is left lies inside the variant.
        if let Leaf::Name(name) = leaf {
            let _infallible = write!(self.current.key, "::{name}");
            self.current.variant =
                Some(name).filter(|&name| name != "Some").or(self.current.variant);
        }
    }

    fn enter(&mut self, part: Part) {
        self.outer.push(self.current.clone());
        let step = match part {
            Part::Field(name) => format!(".{name}"),
            Part::Index(index) => format!("[{index}]"),
            Part::Newtype(_) => return,
        };
        self.current.path += &step;
        self.current.key += &step;
    }

    fn leave(&mut self) {
        self.current = self.outer.pop().unwrap_or_default();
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

    #[derive(Serialize)]
    enum Mode {
        Walking(u8),
        Sliding { speed: u8, ticks: u8 },
    }

    #[test]
    fn every_field_is_named_with_its_variant() {
        let sliding = |speed, ticks| Mode::Sliding { speed, ticks };
        let predicted = (sliding(1, 2), sliding(1, 2), Some(Mode::Walking(4)), 7);
        let actual = (Mode::Walking(1), sliding(3, 4), Some(Mode::Walking(5)), 8);
        assert_eq!(
            list(&Difference::all(&predicted, &actual)),
            "`[0]` was predicted as Sliding but is Walking; \
             `[1].speed` in `Sliding` was predicted as 1 but is 3; \
             `[1].ticks` in `Sliding` was predicted as 2 but is 4; \
             `[2]` in `Walking` was predicted as 4 but is 5; \
             `[3]` was predicted as 7 but is 8"
        );
    }
}
