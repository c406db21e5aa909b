//! All that `watch` draws, tick by tick, so that it needs no simulation.

use std::mem::take;
use std::sync::Arc;

pub use super::picture_rows::{
    Damage, Door, Explosion, Impact, Item, Match, Mover, Muzzle, Player, Prop, Rocket, Tracer,
};
pub use super::table::MAX_ROWS;
use super::table::{Columns, Guess, Packer, Placed, Row, Unpacker};
use super::{Content, Kind, Record};

/// About a second of pictures.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pictures(pub Vec<Picture>);

/// The match at the end of one tick, and the effects that began in that tick.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// The server's number. After a stall some are missing.
    pub tick: u32,
    pub state: Match,
    /// In order of id.
    pub players: Vec<Player>,
    /// In order of index.
    pub movers: Vec<Mover>,
    pub doors: Vec<Door>,
    /// In order of kind, number and owner.
    pub props: Vec<Prop>,
    /// Shared with the picture before, unless they have changed.
    pub items: Arc<[Item]>,
    /// In order of owner and shot.
    pub rockets: Vec<Rocket>,
    pub muzzles: Vec<Muzzle>,
    pub tracers: Vec<Tracer>,
    pub impacts: Vec<Impact>,
    pub explosions: Vec<Explosion>,
    pub damage: Vec<Damage>,
}

impl Picture {
    pub fn player(&self, id: u32) -> Option<&Player> {
        let place = self.players.binary_search_by_key(&id, |player| player.id).ok()?;
        Some(&self.players[place])
    }

    /// How many rows it adds to a record, or to memory, when it follows `before`.
    pub fn rows(&self, before: Option<&Picture>) -> usize {
        let shares_items = before.is_some_and(|before| Arc::ptr_eq(&before.items, &self.items));
        let lengths = [
            self.players.len(),
            self.movers.len(),
            self.doors.len(),
            self.props.len(),
            if shares_items { 0 } else { self.items.len() },
            self.rockets.len(),
            self.muzzles.len(),
            self.tracers.len(),
            self.impacts.len(),
            self.explosions.len(),
            self.damage.len(),
        ];
        1 + lengths.iter().sum::<usize>()
    }
}

/// A row of the first table, which has one for each picture.
#[derive(Default)]
struct TickRow {
    tick: u32,
    state: Match,
    /// If not, the items are those of the picture before.
    lists_items: bool,
}

impl Row for TickRow {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Guess::Steady, |it| &mut it.tick);
        table.column(Guess::Same, |it| &mut it.state.phase);
        table.column(Guess::Same, |it| &mut it.state.ends_at);
        table.column(Guess::Same, |it| &mut it.state.round);
        table.column(Guess::Same, |it| &mut it.state.score_limit);
        table.column(Guess::Same, |it| &mut it.lists_items);
    }
}

impl Pictures {
    /// The tick of a record's first picture, found without decoding the rest.
    pub fn first_tick(record: &Record) -> Option<u32> {
        const TWO_VARINTS: usize = 20;
        Unpacker::new(&record.inflate_start(TWO_VARINTS)).first_value()
    }

    /// Moves one list out of every picture, into one table.
    fn gather<R>(&mut self, list: impl Fn(&mut Picture) -> &mut Vec<R>) -> Vec<Placed<R>> {
        let lists = (0..).zip(&mut self.0).map(|(place, picture)| (place, take(list(picture))));
        let placed =
            |(place, rows): (u32, Vec<R>)| rows.into_iter().map(move |row| Placed { place, row });
        lists.flat_map(placed).collect()
    }

    /// Undoes [`Self::gather`].
    fn scatter<R>(
        &mut self,
        rows: Vec<Placed<R>>,
        list: impl Fn(&mut Picture) -> &mut Vec<R>,
    ) -> Result<(), String> {
        for Placed { place, row } in rows {
            list(self.0.get_mut(place as usize).ok_or("a row belongs to no tick")?).push(row);
        }
        Ok(())
    }
}

/// Puts each entity's rows side by side, still in order of time, so that they differ least.
fn grouped<R, K: Ord>(mut rows: Vec<Placed<R>>, entity: impl Fn(&R) -> K) -> Vec<Placed<R>> {
    rows.sort_by_key(|placed| entity(&placed.row));
    rows
}

impl Content for Pictures {
    const KIND: Kind = Kind::PICTURES;

    fn pack(mut self) -> Vec<Vec<u8>> {
        let mut ticks = Vec::new();
        let mut items = Vec::new();
        let mut last_items = None;
        for (place, picture) in (0..).zip(&self.0) {
            let lists_items = last_items.replace(&picture.items) != Some(&picture.items);
            ticks.push(TickRow { tick: picture.tick, state: picture.state, lists_items });
            if lists_items {
                items.extend(picture.items.iter().map(|&row| Placed { place, row }));
            }
        }
        let mut packer = Packer::default();
        packer.table(ticks);
        packer.table(items);
        packer.table(grouped(self.gather(|it| &mut it.players), |player| player.id));
        packer.table(grouped(self.gather(|it| &mut it.movers), |mover| mover.index));
        packer.table(grouped(self.gather(|it| &mut it.doors), |door| door.index));
        packer.table(grouped(self.gather(|it| &mut it.props), |it| (it.kind, it.number, it.owner)));
        packer.table(grouped(self.gather(|it| &mut it.rockets), |it| (it.owner, it.shot)));
        packer.table(self.gather(|it| &mut it.muzzles));
        packer.table(self.gather(|it| &mut it.tracers));
        packer.table(self.gather(|it| &mut it.impacts));
        packer.table(self.gather(|it| &mut it.explosions));
        packer.table(self.gather(|it| &mut it.damage));
        packer.finish()
    }

    fn unpack(bytes: &[u8]) -> Result<Pictures, String> {
        let mut unpacker = Unpacker::new(bytes);
        let ticks: Vec<TickRow> = unpacker.table()?;
        let mut item_rows = unpacker.table::<Placed<Item>>()?.into_iter().peekable();
        let mut pictures = Pictures::default();
        let mut items = Arc::default();
        for (place, TickRow { tick, state, lists_items }) in (0..).zip(ticks) {
            if lists_items {
                let rows = std::iter::from_fn(|| item_rows.next_if(|item| item.place == place));
                items = rows.map(|item| item.row).collect();
            }
            pictures.0.push(Picture { tick, state, items: items.clone(), ..Picture::default() });
        }
        if item_rows.next().is_some() {
            return Err("an item belongs to no tick".into());
        }
        pictures.scatter(unpacker.table()?, |it| &mut it.players)?;
        pictures.scatter(unpacker.table()?, |it| &mut it.movers)?;
        pictures.scatter(unpacker.table()?, |it| &mut it.doors)?;
        pictures.scatter(unpacker.table()?, |it| &mut it.props)?;
        pictures.scatter(unpacker.table()?, |it| &mut it.rockets)?;
        pictures.scatter(unpacker.table()?, |it| &mut it.muzzles)?;
        pictures.scatter(unpacker.table()?, |it| &mut it.tracers)?;
        pictures.scatter(unpacker.table()?, |it| &mut it.impacts)?;
        pictures.scatter(unpacker.table()?, |it| &mut it.explosions)?;
        pictures.scatter(unpacker.table()?, |it| &mut it.damage)?;
        unpacker.finish()?;
        if !pictures.0.iter().all(|it| it.players.is_sorted_by(|a, b| a.id < b.id)) {
            return Err("its players are out of order".into());
        }
        Ok(pictures)
    }
}
