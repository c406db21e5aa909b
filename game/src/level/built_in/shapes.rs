//! Blocks, ramps and stairs, gathered into one surface for each colour.

use crate::level::Surface;
use crate::math::{Bounded, Vec3};

pub(super) type Colour = [u8; 3];
/// From and to, along one axis. For ramps and stairs, "from" is the foot.
pub(super) type Span = [f32; 2];

#[derive(Clone, Copy)]
pub(super) enum Along {
    X,
    Z,
}

#[derive(Default)]
pub(super) struct Shapes {
    pub surfaces: Vec<Surface>,
    /// The `x` and `z` spans of everything that stands on the floor.
    footprints: Vec<[Span; 2]>,
}

fn ordered([a, b]: Span) -> Span {
    [a.at_most(b), a.at_least(b)]
}

impl Shapes {
    /// A piece of floor at y = 0.
    pub fn floor(&mut self, x: Span, z: Span, colour: Colour) {
        let corner = |i: usize, k: usize| Vec3::new(x[i], 0.0, z[k]);
        self.quad([corner(0, 0), corner(0, 1), corner(1, 1), corner(1, 0)], colour);
    }

    pub fn block(&mut self, x: Span, y: Span, z: Span, sides: Colour, top: Colour) {
        self.prism(x, z, y[0], |_, _| y[1], [sides, top]);
    }

    pub fn ramp(&mut self, x: Span, z: Span, along: Along, height: f32, colours: [Colour; 2]) {
        let at_head = |at_x, at_z| match along {
            Along::X => at_x == x[1],
            Along::Z => at_z == z[1],
        };
        self.prism(x, z, 0.0, |x, z| if at_head(x, z) { height } else { 0.0 }, colours);
    }

    /// Steps of a quarter of a metre, whose treads take the two colours in turn.
    pub fn stairs(&mut self, x: Span, z: Span, along: Along, height: f32, colours: [Colour; 3]) {
        let steps = (height * 4.0) as usize;
        for step in 0..steps {
            let shares = [step, step + 1].map(|n| n as f32 / steps as f32);
            let part = |[foot, head]: Span| shares.map(|share| foot + (head - foot) * share);
            let (x, z) = match along {
                Along::X => (part(x), z),
                Along::Z => (x, part(z)),
            };
            self.block(x, [0.0, (step + 1) as f32 * 0.25], z, colours[0], colours[1 + step % 2]);
        }
    }

    /// Whether nothing stands on the floor within `room` of a place.
    pub fn is_open(&self, at: Vec3, room: f32) -> bool {
        let outside = |value: f32, [low, high]: Span| value <= low - room || value >= high + room;
        self.footprints.iter().all(|&[x, z]| outside(at.x, x) || outside(at.z, z))
    }

    fn prism(
        &mut self,
        x: Span,
        z: Span,
        bottom: f32,
        top_at: impl Fn(f32, f32) -> f32,
        [sides, top]: [Colour; 2],
    ) {
        let (x, z) = (ordered(x), ordered(z));
        let outline = [(x[0], z[0]), (x[0], z[1]), (x[1], z[1]), (x[1], z[0])];
        let below = outline.map(|(x, z)| Vec3::new(x, bottom, z));
        let above = outline.map(|(x, z)| Vec3::new(x, top_at(x, z), z));
        self.quad(above, top);
        for (a, b) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
            self.quad([below[a], below[b], above[b], above[a]], sides);
        }
        if bottom == 0.0 {
            self.footprints.push([x, z]);
        } else {
            self.quad([below[3], below[2], below[1], below[0]], sides);
        }
    }

    fn quad(&mut self, [a, b, c, d]: [Vec3; 4], colour: Colour) {
        let found = self.surfaces.iter().position(|surface| surface.colour == colour);
        let index = found.unwrap_or_else(|| {
            self.surfaces.push(Surface::plain(Vec::new(), colour));
            self.surfaces.len() - 1
        });
        let halves = [[a, b, c], [a, c, d]].into_iter();
        self.surfaces[index]
            .triangles
            .extend(halves.filter(|[a, b, c]| a != b && b != c && a != c));
    }
}
