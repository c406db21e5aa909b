//! The last seconds of the doors, vehicles and grenades, for the kill-cam.

use std::collections::BTreeMap;

use hindsight_engine::{Resources, World};
use hindsight_net::{History, Moment, Tick, TickRate};

use crate::clip::{MOST_PROPS, PICTURES, PropTrack};
use crate::level::Openings;
use crate::math::Vec3;
use crate::player::PlayerId;
use crate::prop::{Prop, PropKey};
use crate::sim::{self, Doors};

/// Further than this from both the killer and the victim, a prop is left out of their clip.
const RANGE: f32 = 40.0;

#[derive(Default)]
pub(super) struct PropHistory {
    doors: Option<History<Openings>>,
    /// Each with the last tick in which it was there.
    props: BTreeMap<PropKey, (History<Prop>, Tick)>,
}

impl PropHistory {
    pub fn record(&mut self, world: &World, resources: &Resources, tick: Tick, kept: u32) {
        let doors = self.doors.get_or_insert_with(|| History::new(kept));
        doors.record(tick, tick, resources.get::<Doors>().now());
        for prop in sim::props(world, resources) {
            let (history, last) =
                self.props.entry(prop.key()).or_insert((History::new(kept), tick));
            history.record(tick, tick, prop);
            *last = tick;
        }
        self.props.retain(|_, (_, last)| last.is_after(tick - kept));
    }

    pub fn doors_at(&self, time: Moment) -> Openings {
        let samples = self.doors.as_ref().and_then(|doors| doors.around(time));
        samples.map(|samples| *samples.before.value).unwrap_or_default()
    }

    /// `times` gives the own time and the view time of the killer's picture of that number.
    pub fn door_tracks(&self, times: impl Fn(usize) -> [Moment; 2]) -> Vec<(u8, Vec<u8>)> {
        let pictures: Vec<_> = (0..PICTURES).map(|at| self.doors_at(times(at)[1])).collect();
        let track = |door: usize| pictures.iter().map(|it| it.0[door]).collect::<Vec<_>>();
        let tracks = (0..Openings::default().0.len()).map(|door| (door as u8, track(door)));
        tracks.filter(|(_, track)| track.iter().any(|&opening| opening > 0)).collect()
    }

    /// Those that come nearest to one of `places`.
    pub fn prop_tracks(
        &self,
        killer: PlayerId,
        places: &[Vec3],
        times: impl Fn(usize) -> [Moment; 2],
        rate: TickRate,
    ) -> Vec<PropTrack> {
        let tracks = self.props.iter().filter_map(|(&(_, thrower, _), (history, last))| {
            let at = |time: Moment| {
                let samples = history.around(time).filter(|_| time.since(*last) <= 1.0)?;
                Some(samples.map(|&&prop| prop).value(rate))
            };
            let samples: Vec<_> = (0..PICTURES)
                .map(|picture| {
                    let [own_time, view_time] = times(picture);
                    let own = at(own_time).filter(|prop| prop.owner == Some(killer));
                    own.or_else(|| at(view_time).filter(|_| thrower != Some(killer)))
                })
                .collect();
            let positions = samples.iter().flatten().map(|prop| prop.position);
            let distances =
                positions.flat_map(|at| places.iter().map(move |place| (at - place).norm()));
            Some((distances.reduce(f32::min).filter(|&it| it < RANGE)?, PropTrack::new(&samples)?))
        });
        let mut tracks: Vec<_> = tracks.collect();
        tracks.sort_by(|a, b| a.0.total_cmp(&b.0));
        tracks.into_iter().take(MOST_PROPS).map(|(_, track)| track).collect()
    }
}
