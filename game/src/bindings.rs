//! Which keys and mouse buttons work each control. It is read in every build, so that one config file
//! serves a server and a player.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// What a player can bind a key to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Forward,
    Back,
    Left,
    Right,
    Fire,
    Sights,
    Sprint,
    Crouch,
    Jump,
    Reload,
    SwapWeapon,
    Melee,
    Grenade,
    Use,
    HealthPack,
    Drop,
    Scoreboard,
}

const DEFAULTS: [(Control, &[&str]); 17] = [
    (Control::Forward, &["w", "up"]),
    (Control::Back, &["s", "down"]),
    (Control::Left, &["a", "left"]),
    (Control::Right, &["d", "right"]),
    (Control::Fire, &["mouse_left"]),
    (Control::Sights, &["mouse_right"]),
    (Control::Sprint, &["left_shift", "right_shift"]),
    (Control::Crouch, &["left_ctrl", "right_ctrl", "c"]),
    (Control::Jump, &["space"]),
    (Control::Reload, &["r"]),
    (Control::SwapWeapon, &["q"]),
    (Control::Melee, &["v"]),
    (Control::Grenade, &["x"]),
    (Control::Use, &["e"]),
    (Control::HealthPack, &["f"]),
    (Control::Drop, &["g"]),
    (Control::Scoreboard, &["tab"]),
];

/// The keys whose meaning depends on the layout, row by row, as on a US keyboard.
pub const TYPING_ROWS: [&str; 4] = ["`1234567890-=", "qwertyuiop[]\\", "asdfghjkl;'", "zxcvbnm,./"];

/// Esc, Enter and F1 to F5 are left out, because the window keeps them.
const OTHER_KEYS: &str = "space tab backspace caps_lock left_shift right_shift left_ctrl right_ctrl \
    left_alt right_alt up down left right insert delete home end page_up page_down \
    keypad_0 keypad_1 keypad_2 keypad_3 keypad_4 keypad_5 keypad_6 keypad_7 keypad_8 keypad_9 \
    f6 f7 f8 f9 f10 f11 f12 mouse_left mouse_right mouse_middle wheel_up wheel_down";

/// A position on the keyboard or a button of the mouse, by its name in the config.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Key(usize);

fn names() -> impl Iterator<Item = &'static str> {
    let typing = TYPING_ROWS.into_iter().flat_map(|row| (0..row.len()).map(|at| &row[at..=at]));
    typing.chain(OTHER_KEYS.split(' '))
}

impl Key {
    pub fn all() -> impl Iterator<Item = Key> {
        (0..names().count()).map(Key)
    }

    pub fn name(self) -> &'static str {
        names().nth(self.0).expect("a key is made only from a name")
    }
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(name: String) -> Result<Key, String> {
        names().position(|known| known.eq_ignore_ascii_case(&name)).map(Key).ok_or_else(|| {
            format!(
                "{name:?} cannot be bound. Give the letter, digit or symbol that a US keyboard has in \
                 that place, or one of: {OTHER_KEYS}"
            )
        })
    }
}

/// One key, or a list of them.
struct KeyList(Vec<Key>);

impl<'de> Deserialize<'de> for KeyList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<KeyList, D::Error> {
        // An untagged enum would hide the message that lists the names.
        struct OneOrMany;
        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Vec<Key>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a key's name in quotes, or a list of them")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Vec<Key>, E> {
                Ok(vec![Key::try_from(name.to_owned()).map_err(E::custom)?])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vec<Key>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list))
            }
        }
        deserializer.deserialize_any(OneOrMany).map(KeyList)
    }
}

/// Each key works one control at most.
#[derive(Clone, Debug, PartialEq)]
pub struct Bindings(Vec<(Key, Control)>);

impl Bindings {
    /// A control's keys come in the order in which they were given.
    pub fn iter(&self) -> impl Iterator<Item = (Key, Control)> {
        self.0.iter().copied()
    }

    fn control(&self, key: Key) -> Option<Control> {
        self.0.iter().find(|(bound, _)| *bound == key).map(|&(_, control)| control)
    }

    /// A control that is not in `chosen` keeps those of its default keys that are still free.
    fn over_defaults(chosen: BTreeMap<Control, KeyList>) -> Result<Bindings, String> {
        let mut bindings = Bindings(Vec::new());
        for (&control, KeyList(keys)) in &chosen {
            for &key in keys {
                match bindings.control(key) {
                    None => bindings.0.push((key, control)),
                    Some(other) if other == control => {}
                    Some(_) => return Err(format!("{:?} is bound to two controls", key.name())),
                }
            }
        }
        for (control, names) in DEFAULTS.into_iter().filter(|it| !chosen.contains_key(&it.0)) {
            for name in names {
                let key = Key::try_from(name.to_string())?;
                if bindings.control(key).is_none() {
                    bindings.0.push((key, control));
                }
            }
        }
        Ok(bindings)
    }
}

impl Default for Bindings {
    fn default() -> Bindings {
        Bindings::over_defaults(BTreeMap::new()).expect("the default keys all have names")
    }
}

impl<'de> Deserialize<'de> for Bindings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bindings, D::Error> {
        Bindings::over_defaults(BTreeMap::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chosen_key_replaces_the_default_ones_and_leaves_the_control_that_had_it() {
        let text = "forward = 'E'\njump = ['wheel_down', 'c', 'c']\nmelee = []";
        let bindings: Bindings = toml::from_str(text).unwrap();
        let names = |control| {
            bindings.iter().filter(|it| it.1 == control).map(|it| it.0.name()).collect::<Vec<_>>()
        };
        assert_eq!(names(Control::Forward), ["e"]);
        assert_eq!(names(Control::Jump), ["wheel_down", "c"]);
        assert_eq!(names(Control::Crouch), ["left_ctrl", "right_ctrl"]);
        assert_eq!(names(Control::Back), ["s", "down"]);
        assert!(names(Control::Use).is_empty() && names(Control::Melee).is_empty());
    }
}
