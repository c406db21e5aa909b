//! Draws in the level's coordinates onto a part of a canvas, without perspective.

use std::ops::Range;

use hindsight_game::math::Vec3;
use nalgebra::{Matrix3, Vector2};

use crate::canvas::{Canvas, Colour};

pub(super) type Pixel = Vector2<f32>;

pub(super) struct View<'a> {
    canvas: &'a mut Canvas,
    /// Its rows give pixels to the right, pixels down, and nearness to the viewer.
    projection: Matrix3<f32>,
    offset: Vec3,
    /// The nearness of what each pixel of the canvas shows.
    depths: Vec<f32>,
}

impl<'a> View<'a> {
    /// The point `anchor` of the level appears at the pixel `at`.
    pub fn new(canvas: &'a mut Canvas, projection: Matrix3<f32>, anchor: Vec3, at: Pixel) -> Self {
        let depths = vec![f32::MIN; canvas.width() * canvas.height()];
        View { canvas, projection, offset: at.push(0.0) - projection * anchor, depths }
    }

    pub fn pixel(&self, point: Vec3) -> Pixel {
        self.project(point).xy()
    }

    pub fn canvas(&mut self) -> &mut Canvas {
        self.canvas
    }

    /// What is drawn next covers all that has been drawn so far.
    pub fn start_layer(&mut self) {
        self.depths.fill(f32::MIN);
    }

    pub fn triangle(&mut self, corners: [Vec3; 3], colour: Colour) {
        let [a, b, c] = corners.map(|corner| self.project(corner));
        let area = |p: Vec3, q: Vec3, r: Vec3| (q - p).xy().perp(&(r - p).xy());
        let [columns, rows] = self.pixels_in(a.inf(&b).inf(&c).xy(), a.sup(&b).sup(&c).xy());
        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let at = Vec3::new(x as f32, y as f32, 0.0);
            let shares = Vec3::new(area(at, b, c), area(a, at, c), area(a, b, at)) / area(a, b, c);
            if shares.iter().all(|&share| share >= -1e-4) {
                self.plot(x, y, shares.dot(&Vec3::new(a.z, b.z, c.z)), colour);
            }
        }
    }

    /// A level square, which is drawn two pixels thick when it is seen edge on.
    pub fn square(&mut self, centre: Vec3, side_m: f32, colour: Colour) {
        let centre = self.project(centre);
        let half = (self.projection * Vec3::new(side_m, 0.0, side_m) / 2.0).xy().abs();
        let half = half.sup(&Pixel::repeat(1.0));
        let [columns, rows] = self.pixels_in(centre.xy() - half, centre.xy() + half);
        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
            self.plot(x, y, centre.z, colour);
        }
    }

    fn project(&self, point: Vec3) -> Vec3 {
        self.projection * point + self.offset
    }

    fn pixels_in(&self, low: Pixel, high: Pixel) -> [Range<usize>; 2] {
        let range =
            |low: f32, high: f32, size| low.ceil() as usize..(high.ceil() as usize).min(size);
        [range(low.x, high.x, self.canvas.width()), range(low.y, high.y, self.canvas.height())]
    }

    fn plot(&mut self, x: usize, y: usize, nearness: f32, colour: Colour) {
        let depth = &mut self.depths[y * self.canvas.width() + x];
        if nearness > *depth {
            *depth = nearness;
            self.canvas.blend(x, y, colour, 1.0);
        }
    }
}
