//! The keys and buttons that the window can read, and their names.

use miniquad::{KeyCode, MouseButton};

use crate::bindings::{Key, TYPING_ROWS};

/// A key is named by its position, as on a US keyboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Button {
    Key(KeyCode),
    Mouse(MouseButton),
    WheelUp,
    WheelDown,
}

/// In the order of [`TYPING_ROWS`].
#[rustfmt::skip]
pub const TYPING_KEYS: [KeyCode; 47] = {
    use KeyCode::*;
    [
        GraveAccent, Key1, Key2, Key3, Key4, Key5, Key6, Key7, Key8, Key9, Key0, Minus, Equal,
        Q, W, E, R, T, Y, U, I, O, P, LeftBracket, RightBracket, Backslash,
        A, S, D, F, G, H, J, K, L, Semicolon, Apostrophe,
        Z, X, C, V, B, N, M, Comma, Period, Slash,
    ]
};

/// The others that can be bound: the name in the config, the button, and its label on screen.
#[rustfmt::skip]
const NAMED: [(&str, Button, &str); 42] = {
    use Button::{Key, Mouse};
    use KeyCode::*;
    [
        ("space", Key(Space), "Space"), ("tab", Key(Tab), "Tab"),
        ("backspace", Key(Backspace), "Backspace"), ("caps_lock", Key(CapsLock), "Caps"),
        ("left_shift", Key(LeftShift), "Shift"), ("right_shift", Key(RightShift), "Shift"),
        ("left_ctrl", Key(LeftControl), "Ctrl"), ("right_ctrl", Key(RightControl), "Ctrl"),
        ("left_alt", Key(LeftAlt), "Alt"), ("right_alt", Key(RightAlt), "Alt"),
        ("up", Key(Up), "↑"), ("down", Key(Down), "↓"), ("left", Key(Left), "←"), ("right", Key(Right), "→"),
        ("insert", Key(Insert), "Ins"), ("delete", Key(Delete), "Del"),
        ("home", Key(Home), "Home"), ("end", Key(End), "End"),
        ("page_up", Key(PageUp), "PgUp"), ("page_down", Key(PageDown), "PgDn"),
        ("keypad_0", Key(Kp0), "Num0"), ("keypad_1", Key(Kp1), "Num1"), ("keypad_2", Key(Kp2), "Num2"),
        ("keypad_3", Key(Kp3), "Num3"), ("keypad_4", Key(Kp4), "Num4"), ("keypad_5", Key(Kp5), "Num5"),
        ("keypad_6", Key(Kp6), "Num6"), ("keypad_7", Key(Kp7), "Num7"), ("keypad_8", Key(Kp8), "Num8"),
        ("keypad_9", Key(Kp9), "Num9"),
        ("f6", Key(F6), "F6"), ("f7", Key(F7), "F7"), ("f8", Key(F8), "F8"), ("f9", Key(F9), "F9"),
        ("f10", Key(F10), "F10"), ("f11", Key(F11), "F11"), ("f12", Key(F12), "F12"),
        ("mouse_left", Mouse(MouseButton::Left), "Left click"),
        ("mouse_right", Mouse(MouseButton::Right), "Right click"),
        ("mouse_middle", Mouse(MouseButton::Middle), "Middle click"),
        ("wheel_up", Button::WheelUp, "Wheel ↑"), ("wheel_down", Button::WheelDown, "Wheel ↓"),
    ]
};

fn typing_keys() -> impl Iterator<Item = (char, Button)> {
    TYPING_ROWS.into_iter().flat_map(str::chars).zip(TYPING_KEYS.map(Button::Key))
}

impl Button {
    /// What a US keyboard has on it; empty for a key that cannot be bound.
    pub fn label(self) -> String {
        let symbol = typing_keys().find(|it| it.1 == self).map(|it| it.0.to_uppercase().collect());
        let name = || NAMED.iter().find(|it| it.1 == self).map(|it| it.2.to_owned());
        symbol.or_else(name).unwrap_or_default()
    }
}

impl From<Key> for Button {
    fn from(key: Key) -> Button {
        let name = key.name();
        let typing = typing_keys().find(|&(symbol, _)| name.chars().eq([symbol])).map(|it| it.1);
        let named = || NAMED.iter().find(|it| it.0 == name).map(|it| it.1);
        typing.or_else(named).expect("every key that can be bound is listed")
    }
}

impl From<KeyCode> for Button {
    fn from(key: KeyCode) -> Button {
        Button::Key(key)
    }
}

impl From<MouseButton> for Button {
    fn from(button: MouseButton) -> Button {
        Button::Mouse(button)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_key_that_can_be_bound_is_a_button_of_its_own() {
        let buttons: HashSet<Button> = Key::all().map(Button::from).collect();
        assert_eq!(buttons.len(), Key::all().count());
        for (key, label) in [(KeyCode::W, "W"), (KeyCode::Slash, "/"), (KeyCode::Key0, "0")] {
            assert_eq!(Button::Key(key).label(), label);
        }
    }
}
