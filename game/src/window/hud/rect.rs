//! An area of the canvas.

use glam::{Vec2, vec2};

/// Its top left corner and its size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub w: f32,
    pub h: f32,
}

impl Rect {
    pub fn new(x: f32, y: f32, w: f32, h: f32) -> Rect {
        Rect { x, y, w, h }
    }

    pub fn point(self) -> Vec2 {
        vec2(self.x, self.y)
    }

    pub fn size(self) -> Vec2 {
        vec2(self.w, self.h)
    }

    pub fn centre(self) -> Vec2 {
        self.point() + self.size() / 2.0
    }

    pub fn right(self) -> f32 {
        self.x + self.w
    }

    pub fn bottom(self) -> f32 {
        self.y + self.h
    }

    pub fn contains(self, point: Vec2) -> bool {
        (self.x..self.right()).contains(&point.x) && (self.y..self.bottom()).contains(&point.y)
    }

    pub fn overlaps(self, other: &Rect) -> bool {
        let apart = (self.centre() - other.centre()).abs();
        apart.cmple((self.size() + other.size()) / 2.0).all()
    }
}
