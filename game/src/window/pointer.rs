//! Turns a pointing device's raw reports into movement, whether they hold steps or positions.
//!
//! A mouse reports steps. A tablet, and the pointer of a virtual machine, report positions and say so.
//! The pointer of a remote desktop reports positions too, but claims to be a mouse, and can be told from
//! one only by where the cursor goes.

use glam::Vec2;

/// The cursor is taken to be at a reported position if it is within this many pixels of it.
const NEAR: f32 = 4.0;
/// Acceleration can leave the cursor this many pixels from where a mouse's steps would put it.
const MARGIN: f32 = 24.0;
/// How near to the window's edge, in pixels, a pointer keeps turning the view.
const EDGE: f32 = 6.0;
const EDGE_COUNTS_PER_SECOND: f32 = 1100.0;

/// One event from a device. An axis that did not change may be missing, and a wheel has neither.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Report {
    pub axes: [Option<f32>; 2],
    /// Whether the device says that these are a position. They are then in pixels of the screen.
    pub is_position: bool,
}

#[derive(Default)]
pub struct Pointer {
    /// Where the cursor was after the previous reports.
    cursor: Vec2,
    /// The latest position, while the device reports positions.
    position: Option<[Option<f32>; 2]>,
}

impl Pointer {
    /// The counts that `reports` moved. `cursor` is where they left the cursor on the screen, and `window`
    /// has the corners between which a grab holds it.
    pub fn motion(&mut self, reports: &[Report], cursor: Vec2, window: [Vec2; 2]) -> Vec2 {
        let before = std::mem::replace(&mut self.cursor, cursor);
        let reports: Vec<_> = reports.iter().filter(|it| it.axes != [None; 2]).collect();
        let Some(&last) = reports.last() else { return Vec2::ZERO };
        let as_vector = |report: &Report| Vec2::from(report.axes.map(Option::unwrap_or_default));
        let steps: Vec2 = reports.iter().filter(|it| !it.is_position).map(|it| as_vector(it)).sum();
        let error = |expected: Vec2| expected.max(window[0]).min(window[1]).distance(cursor);
        let is_at_position = error(as_vector(last)) <= NEAR;
        // In a corner both readings can fit, so it takes clear evidence to start on positions.
        let holds_positions = reports.iter().all(|it| as_vector(it).min_element() >= 0.0)
            && is_at_position
            && (self.position.is_some() || error(before + steps) > MARGIN);
        if !last.is_position && !holds_positions {
            self.position = None;
            return steps;
        }
        let mut motion = Vec2::ZERO;
        let position = self.position.get_or_insert_default();
        for report in reports.into_iter().filter(|it| it.is_position == last.is_position) {
            for (axis, value) in report.axes.into_iter().enumerate() {
                let Some(value) = value else { continue };
                motion[axis] += value - position[axis].replace(value).unwrap_or(value);
            }
        }
        motion
    }

    /// A device that reports positions cannot go on past the edge of the window, so it turns the view
    /// for as long as it rests against a side. `x` and `width` are in the window's pixels.
    pub fn motion_at_edge(&self, x: f32, width: f32, dt_seconds: f32) -> Vec2 {
        let side = f32::from(x >= width - EDGE) - f32::from(x < EDGE);
        let rate = if self.position.is_some() { EDGE_COUNTS_PER_SECOND } else { 0.0 };
        Vec2::X * side * rate * dt_seconds.min(0.25)
    }
}

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;

    const WINDOW: [Vec2; 2] = [Vec2::ZERO, vec2(1279.0, 719.0)];

    fn report(x: f32, y: f32, is_position: bool) -> Report {
        Report { axes: [Some(x), Some(y)], is_position }
    }

    #[test]
    fn ten_pixels_are_ten_counts_whether_or_not_the_device_admits_to_positions() {
        for admits in [true, false] {
            let mut pointer = Pointer::default();
            pointer.motion(&[], vec2(100.0, 100.0), WINDOW);
            let mut go =
                |x, y| pointer.motion(&[report(x, y, admits)], vec2(x, y).min(WINDOW[1]), WINDOW);
            assert_eq!(go(640.0, 360.0), Vec2::ZERO);
            assert_eq!(go(650.0, 360.0), vec2(10.0, 0.0));
            assert_eq!(go(650.0, 355.0), vec2(0.0, -5.0));
            // The grab holds the cursor inside the window, but not the device.
            assert_eq!(go(1500.0, 355.0), vec2(850.0, 0.0));
            assert_eq!(go(1510.0, 355.0), vec2(10.0, 0.0));
            assert!(pointer.motion_at_edge(1279.0, 1280.0, 0.1).x > 0.0);
            assert_eq!(pointer.motion_at_edge(640.0, 1280.0, 0.1), Vec2::ZERO);
        }
    }

    #[test]
    fn a_remote_pointer_beside_the_window_is_no_mouse_and_a_flick_into_a_corner_is() {
        let window = [vec2(320.0, 180.0), vec2(1599.0, 899.0)];
        let mut pointer = Pointer::default();
        pointer.motion(&[], vec2(900.0, 500.0), window);
        let mut go =
            |x, y| pointer.motion(&[report(x, y, false)], vec2(x, y).max(window[0]), window);
        assert_eq!(go(1400.0, 800.0), Vec2::ZERO);
        go(100.0, 100.0);
        assert_eq!(go(105.0, 100.0), vec2(5.0, 0.0));

        let mut pointer = Pointer::default();
        pointer.motion(&[], vec2(300.0, 0.0), WINDOW);
        let flick = [report(-200.0, 0.0, false), report(0.0, 1.0, false)];
        assert_eq!(pointer.motion(&flick, vec2(0.0, 1.0), WINDOW), vec2(-200.0, 1.0));
    }

    #[test]
    fn a_mouse_gives_its_steps_even_while_the_cursor_is_held_in_a_corner() {
        for corner in [vec2(0.0, 0.0), vec2(1279.0, 0.0), vec2(0.0, 719.0), vec2(1279.0, 719.0)] {
            for step in [vec2(40.0, 0.0), vec2(-40.0, -3.0), vec2(3.0, 3.0), vec2(0.0, -90.0)] {
                let mut pointer = Pointer::default();
                pointer.motion(&[], corner, WINDOW);
                let cursor = (corner + step * 10.0).clamp(Vec2::ZERO, vec2(1279.0, 719.0));
                let reports = [report(step.x, step.y, false); 10];
                assert_eq!(
                    pointer.motion(&reports, cursor, WINDOW),
                    step * 10.0,
                    "{corner}, {step}"
                );
                assert_eq!(pointer.motion_at_edge(cursor.x, 1280.0, 0.1), Vec2::ZERO);
            }
        }
    }
}
