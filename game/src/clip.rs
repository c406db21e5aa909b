//! The kill-cam's clip: the last seconds before a death, as the killer saw them.
//!
//! It is made of [`Body`] values, shots, doors and props, which everyone near is sent anyway, so it holds
//! nothing that only an owner may know.

use std::time::Duration;

use hindsight_net::{Interpolate, Moment, Quantised, Tick};
use serde::{Deserialize, Serialize};

use crate::input::Aim;
use crate::math::Vec3;
use crate::player::{Body, PlayerId};
use crate::prop::Prop;
use crate::replicated::{Fired, Rocket};

pub const PICTURES: usize = 49;
pub const BETWEEN_PICTURES: Duration = Duration::from_millis(50);
/// With the killer and the victim.
pub const MOST_CHARACTERS: usize = 6;
pub const MOST_SHOTS: usize = 96;
pub const MOST_ROCKETS: usize = 8;
pub const MOST_PROPS: usize = 6;

/// Asks for a [`Clip`] after each death. Bots do not, so they cost nothing.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WantClips;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clip {
    /// Of the death that it shows: when the victim is to respawn.
    pub respawn_at: Tick,
    /// In the last picture, the time of the killer and the movers, and that of everyone else.
    pub own_time: Moment,
    pub view_time: Moment,
    /// The killer's is first, and the victim's second.
    pub tracks: Vec<(PlayerId, Track)>,
    /// Each with its shooter, and the picture in which it is fired.
    pub shots: Vec<(u8, PlayerId, Fired)>,
    /// Each with when and where it exploded, if it has.
    pub rockets: Vec<(Rocket, Option<(Moment, Vec3)>)>,
    /// Each door that is ever open, by its index, with its opening in each picture.
    pub doors: Vec<(u8, Vec<u8>)>,
    pub props: Vec<PropTrack>,
}

/// A vehicle or a grenade, for as long as it is there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PropTrack {
    pub prop: Prop,
    /// In each picture: its place in centimetres, its yaw and its placements, each as the difference from
    /// the picture before.
    changes: Vec<Option<[i32; 5]>>,
}

impl PropTrack {
    /// `None` if it is in no picture.
    pub fn new(samples: &[Option<Prop>]) -> Option<PropTrack> {
        let mut last = [0; 5];
        let mut change = |prop: Prop| {
            let [x, y, z] = prop.position.map(|metres| (metres * 100.0).round() as i32).into();
            let row = [x, y, z, prop.yaw.into(), prop.placements.into()];
            let last = std::mem::replace(&mut last, row);
            std::array::from_fn(|at| row[at].wrapping_sub(last[at]))
        };
        let prop = samples.iter().find_map(|sample| *sample)?;
        Some(PropTrack { prop, changes: samples.iter().map(|it| it.map(&mut change)).collect() })
    }

    pub fn samples(&self) -> Vec<Option<Prop>> {
        let mut row = [0i32; 5];
        let mut sample = |change: [i32; 5]| {
            row = std::array::from_fn(|at| row[at].wrapping_add(change[at]));
            let position = Vec3::from_fn(|axis, _| row[axis] as f32 / 100.0);
            Prop { position, yaw: row[3] as u16, placements: row[4] as u8, ..self.prop }
        };
        self.changes.iter().take(PICTURES).map(|change| change.map(&mut sample)).collect()
    }
}

/// One character in one picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClipSample {
    /// In the world. Its yaw and pitch are coarser than `aim`.
    pub body: Body,
    pub aim: Aim,
    pub eye_height: f32,
    /// Nothing is blended between two different counts.
    pub placements: u8,
}

const FIELDS: usize = Body::FIELDS.len();
type Row = [i32; FIELDS + 4];

/// A character in each picture, oldest first, as its difference from the picture before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Track(Vec<Option<Row>>);

impl Track {
    pub fn new(samples: impl Iterator<Item = Option<ClipSample>>) -> Track {
        let mut last = Row::default();
        let mut row = |ClipSample { mut body, aim, eye_height, placements }| {
            (body.stance.yaw, body.stance.pitch) = (0.0, 0.0);
            let mut row = Row::default();
            body.to_fields(&mut row[..FIELDS]);
            let height = (eye_height * 1000.0).round() as i32;
            row[FIELDS..].copy_from_slice(&[
                aim.yaw.into(),
                aim.pitch.into(),
                height,
                placements.into(),
            ]);
            let last = std::mem::replace(&mut last, row);
            std::array::from_fn(|at| row[at].wrapping_sub(last[at]))
        };
        Track(samples.map(|sample| sample.map(&mut row)).collect())
    }

    pub fn samples(&self) -> Vec<Option<ClipSample>> {
        let mut row = Row::default();
        let mut sample = |change: Row| {
            row = std::array::from_fn(|at| row[at].wrapping_add(change[at]));
            let [.., yaw, pitch, height, placements] = row;
            let aim = Aim { yaw: yaw as u16, pitch: pitch as i16 };
            let mut body = Body::from_fields(&row[..FIELDS]);
            (body.stance.yaw, body.stance.pitch) = (aim.yaw_radians(), aim.pitch_radians());
            ClipSample {
                body,
                aim,
                eye_height: height as f32 / 1000.0,
                placements: placements as u8,
            }
        };
        self.0.iter().take(PICTURES).map(|change| change.map(&mut sample)).collect()
    }
}

impl ClipSample {
    pub fn eye(&self) -> Vec3 {
        self.body.stance.root + Vec3::y() * self.eye_height
    }
}

impl Interpolate for ClipSample {
    fn interpolate(&self, next: &ClipSample, fraction: f32) -> ClipSample {
        if self.placements != next.placements {
            return *self;
        }
        let [from, to] = [self.aim, next.aim];
        let turned = |by: i16| (f32::from(by) * fraction).round() as i16;
        ClipSample {
            body: self.body.interpolate(&next.body, fraction),
            aim: Aim {
                yaw: from.yaw.wrapping_add_signed(turned(to.yaw.wrapping_sub(from.yaw) as i16)),
                pitch: from.pitch.wrapping_add(turned(to.pitch.wrapping_sub(from.pitch))),
            },
            eye_height: self.eye_height.interpolate(&next.eye_height, fraction),
            placements: self.placements,
        }
    }
}
