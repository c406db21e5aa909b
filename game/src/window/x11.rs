//! Reads the typing keys and the mouse from X11, over a connection of our own.
//!
//! miniquad names a key by the layout, so that W A S D are scattered on a French keyboard and missing
//! from a Russian one. It also takes the first two numbers of any raw report as a mouse's step, even if
//! they are a position or a turn of the wheel. The other keys still come from miniquad, since they mean
//! the same in every layout.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use glam::{Vec2, vec2};
use x11rb::connection::Connection;
use x11rb::errors::{ConnectError, ConnectionError, ReplyError};
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, ConnectionExt as _, Fp3232, ValuatorMode, XIEventMask};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ConnectionExt as _, EventMask, Keycode, PropMode, Window,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::button::{Button, TYPING_KEYS};
use super::keys::Keys;
use super::pointer::{Pointer, Report};

/// The codes of [`TYPING_KEYS`], which every X server that follows the PC's keyboard shares.
const TYPING_CODES: [RangeInclusive<Keycode>; 6] =
    [49..=49, 10..=21, 24..=35, 51..=51, 38..=48, 52..=61];

#[derive(Debug, thiserror::Error)]
pub enum X11Error {
    #[error(transparent)]
    Connect(#[from] ConnectError),
    #[error(transparent)]
    Connection(#[from] ConnectionError),
    #[error(transparent)]
    Reply(#[from] ReplyError),
    #[error("the window cannot be found")]
    NoWindow,
}

/// For each axis of a device that reports positions, the values at the two edges of the screen.
type Ranges = [Option<(f32, f32)>; 2];

pub struct X11Input {
    connection: RustConnection,
    window: Window,
    screen_size: Vec2,
    devices: HashMap<u16, Ranges>,
    pointer: Pointer,
    /// Reports that came after the cursor was read. They wait, so that the two are compared at one moment.
    newer_than_cursor: Vec<Report>,
}

fn typing_keys() -> impl Iterator<Item = (Keycode, Button)> {
    TYPING_CODES.into_iter().flatten().zip(TYPING_KEYS.map(Button::Key))
}

fn typing_key(code: Keycode) -> Option<Button> {
    typing_keys().find(|it| it.0 == code).map(|it| it.1)
}

impl X11Input {
    /// miniquad does not give the window's id. So the window opens with a `unique_title`, is found by
    /// that, and is then renamed to `title`.
    pub fn connect(unique_title: &str, title: &str, keys: &mut Keys) -> Result<X11Input, X11Error> {
        let (connection, screen) = x11rb::connect(None)?;
        let screen = &connection.setup().roots[screen];
        let root = screen.root;
        let screen_size = vec2(screen.width_in_pixels.into(), screen.height_in_pixels.into());

        let window = find_window(&connection, root, unique_title)?;
        let events = EventMask::KEY_PRESS | EventMask::KEY_RELEASE | EventMask::FOCUS_CHANGE;
        let attributes = ChangeWindowAttributesAux::new().event_mask(events);
        connection.change_window_attributes(window, &attributes)?.check()?;
        set_title(&connection, window, title)?;

        // Before version 2.1, raw reports stop while another connection has grabbed the pointer.
        connection.xinput_xi_query_version(2, 2)?.reply()?;
        let masks = [
            (xinput::Device::ALL_MASTER, XIEventMask::RAW_MOTION),
            (xinput::Device::ALL, XIEventMask::HIERARCHY),
        ];
        let masks = masks
            .map(|(device, mask)| xinput::EventMask { deviceid: device.into(), mask: vec![mask] });
        connection.xinput_xi_select_events(root, &masks)?.check()?;

        let devices = HashMap::new();
        let mut input = X11Input {
            connection,
            window,
            screen_size,
            devices,
            pointer: Pointer::default(),
            newer_than_cursor: Vec::new(),
        };
        input.read_devices()?;
        input.read_layout(keys)?;
        Ok(input)
    }

    /// Presses and releases the typing keys, and returns the counts that the mouse has moved.
    pub fn poll(
        &mut self,
        keys: &mut Keys,
        window_size: Vec2,
        dt: Duration,
    ) -> Result<Vec2, X11Error> {
        let query = self.connection.query_pointer(self.window)?;
        let asked_at = query.sequence_number() as u16;
        let cursor = query.reply()?;
        let events: Result<Vec<_>, _> =
            std::iter::from_fn(|| self.connection.poll_for_event().transpose()).collect();
        let mut events = events?.into_iter().peekable();
        let mut reports = std::mem::take(&mut self.newer_than_cursor);
        while let Some(event) = events.next() {
            match event {
                Event::KeyPress(key) => {
                    typing_key(key.detail).into_iter().for_each(|it| keys.press(it))
                }
                Event::KeyRelease(key) => {
                    // X11 repeats a held key as a release and a press with one time.
                    let is_repeat = events.peek().is_some_and(|next| {
                        matches!(next, Event::KeyPress(it) if (it.detail, it.time) == (key.detail, key.time))
                    });
                    if let Some(button) = typing_key(key.detail).filter(|_| !is_repeat) {
                        keys.release(button);
                    }
                }
                Event::FocusOut(_) => keys.release_all(),
                Event::MappingNotify(_) => self.read_layout(keys)?,
                Event::XinputHierarchy(_) => self.read_devices()?,
                Event::XinputRawMotion(raw) => {
                    let ranges = self.devices.get(&raw.sourceid).copied().unwrap_or_default();
                    let mask = raw.valuator_mask.first().copied().unwrap_or(0);
                    let is_newer = raw.sequence == asked_at;
                    let list = if is_newer { &mut self.newer_than_cursor } else { &mut reports };
                    list.push(report(mask, &raw.axisvalues_raw, ranges, self.screen_size));
                }
                _ => {}
            }
        }
        let on_screen = vec2(cursor.root_x.into(), cursor.root_y.into());
        let corner = on_screen - vec2(cursor.win_x.into(), cursor.win_y.into());
        let motion = self.pointer.motion(&reports, on_screen, [corner, corner + window_size - 1.0]);
        Ok(motion
            + self.pointer.motion_at_edge(cursor.win_x.into(), window_size.x, dt.as_secs_f32()))
    }

    fn read_devices(&mut self) -> Result<(), X11Error> {
        self.devices.clear();
        for device in self.connection.xinput_xi_query_device(xinput::Device::ALL)?.reply()?.infos {
            let ranges = self.devices.entry(device.deviceid).or_default();
            for axis in device.classes.iter().filter_map(|class| class.data.as_valuator()) {
                if let Some(range) = ranges.get_mut(usize::from(axis.number)) {
                    let is_position = axis.mode == ValuatorMode::ABSOLUTE;
                    *range = is_position.then(|| (number(axis.min), number(axis.max)));
                }
            }
        }
        Ok(())
    }

    fn read_layout(&self, keys: &mut Keys) -> Result<(), X11Error> {
        const FIRST: Keycode = 10;
        let mapping = self.connection.get_keyboard_mapping(FIRST, 52)?.reply()?;
        let labels = typing_keys().filter_map(|(code, button)| {
            let first_symbol = usize::from(code - FIRST) * usize::from(mapping.keysyms_per_keycode);
            // Only Latin-1 symbols equal their characters. Keyboards for other scripts carry the US letters too.
            let label = char::from(u8::try_from(*mapping.keysyms.get(first_symbol)?).ok()?);
            (!label.is_control()).then_some((button, label.to_ascii_uppercase()))
        });
        keys.layout = labels.collect();
        Ok(())
    }
}

fn find_window(connection: &RustConnection, root: Window, title: &str) -> Result<Window, X11Error> {
    let name = connection.intern_atom(false, b"_NET_WM_NAME")?.reply()?.atom;
    // Breadth first, because a window manager puts a window only a few frames deep.
    let mut windows = std::collections::VecDeque::from([root]);
    while let Some(window) = windows.pop_front() {
        // Another program's window may be gone by the time that it is asked about.
        let own = connection.get_property(false, window, name, AtomEnum::ANY, 0, 64)?.reply();
        if own.is_ok_and(|own| own.value == title.as_bytes()) {
            return Ok(window);
        }
        let children = connection.query_tree(window)?.reply().map(|tree| tree.children);
        windows.extend(children.unwrap_or_default().into_iter().rev());
    }
    Err(X11Error::NoWindow)
}

fn set_title(connection: &RustConnection, window: Window, title: &str) -> Result<(), X11Error> {
    let atom = |name: &str| {
        Ok::<_, X11Error>(connection.intern_atom(false, name.as_bytes())?.reply()?.atom)
    };
    for (name, kind) in [
        ("_NET_WM_ICON_NAME", "UTF8_STRING"),
        ("_NET_WM_NAME", "UTF8_STRING"),
        ("WM_ICON_NAME", "STRING"),
        ("WM_NAME", "STRING"),
    ] {
        connection
            .change_property8(
                PropMode::REPLACE,
                window,
                atom(name)?,
                atom(kind)?,
                title.as_bytes(),
            )?
            .check()?;
    }
    Ok(())
}

/// `values` has one number for each bit of `mask`. Bits 0 and 1 are the pointer's axes, and later ones
/// are wheels or a pen's pressure.
fn report(mask: u32, values: &[Fp3232], ranges: Ranges, screen_size: Vec2) -> Report {
    let mut values = values.iter().copied().map(number);
    let axes = [0, 1].map(|axis| {
        let value = (mask & 1 << axis != 0).then(|| values.next())??;
        Some(match ranges[axis] {
            Some((least, most)) if least < most => {
                (value - least) / (most - least) * screen_size[axis]
            }
            _ => value,
        })
    });
    Report { axes, is_position: ranges[0].is_some() }
}

fn number(fixed: Fp3232) -> f32 {
    (f64::from(fixed.integral) + f64::from(fixed.frac) / 2f64.powi(32)) as f32
}

#[cfg(test)]
mod tests {
    use miniquad::KeyCode;

    use super::*;

    const SCREEN: Vec2 = vec2(1280.0, 720.0);

    fn whole(integral: i32) -> Fp3232 {
        Fp3232 { integral, frac: 0 }
    }

    #[test]
    fn a_wheel_moves_neither_axis_and_a_step_down_is_not_a_step_right() {
        let axes = |mask, value| report(mask, &[whole(value)], [None; 2], SCREEN).axes;
        assert_eq!(axes(0b1000, 120), [None, None]);
        assert_eq!(axes(0b0010, -3), [None, Some(-3.0)]);
    }

    #[test]
    fn a_tablets_range_is_spread_over_the_screen() {
        let tablet = [Some((0.0, 32768.0)); 2];
        let middle = report(0b11, &[whole(16384); 2], tablet, SCREEN);
        assert_eq!(middle, Report { axes: [Some(640.0), Some(360.0)], is_position: true });
    }

    #[test]
    fn the_codes_are_those_of_the_positions() {
        use KeyCode::{A, Backslash, D, GraveAccent, S, Slash, W};
        let expected = [W, A, S, D, GraveAccent, Backslash, Slash].map(|key| Some(key.into()));
        assert_eq!([25, 38, 39, 40, 49, 51, 61].map(typing_key), expected);
    }
}
