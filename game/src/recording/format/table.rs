//! Tables of whole numbers, stored column by column as differences, which compress far better.
//!
//! A table is its number of rows and then each column in turn. Every number is a zigzag LEB128
//! varint. A type lists its columns once, in [`Row::columns`], for both packing and unpacking.

/// In all the tables of one record.
pub const MAX_ROWS: usize = 250_000;
/// A step this long is a teleport or the first row of another player, so it is not expected again.
const LONGEST_STEADY_STEP: u64 = 2048;
/// A shorter run would not pay for a compression code of its own.
const SHORTEST_RUN_BYTES: usize = 512;

pub(super) trait Row: Default {
    fn columns(table: &mut impl Columns<Self>);
}

pub(super) trait Columns<R> {
    fn column<N: Number>(&mut self, guess: Guess, field: impl Fn(&mut R) -> &mut N);

    /// One column for each element.
    fn array<N: Number, const LENGTH: usize>(
        &mut self,
        guess: Guess,
        field: impl Fn(&mut R) -> &mut [N; LENGTH],
    ) {
        for index in 0..LENGTH {
            self.column(guess, |row| &mut field(row)[index]);
        }
    }
}

/// What is stored of a value is its difference from a guess. The first row's guess is zero.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Guess {
    /// The value in the row before.
    Same,
    /// That value, changed by as much as it last changed.
    Steady,
}

struct Guesser {
    guess: Guess,
    last: i64,
    step: i64,
}

impl Guesser {
    fn new(guess: Guess) -> Guesser {
        Guesser { guess, last: 0, step: 0 }
    }

    fn next(&self) -> i64 {
        self.last.wrapping_add(self.step)
    }

    fn learn<N: Number>(&mut self, value: i64) {
        let step = N::shortest(value.wrapping_sub(self.last));
        let is_steady = self.guess == Guess::Steady && step.unsigned_abs() < LONGEST_STEADY_STEP;
        self.step = if is_steady { step } else { 0 };
        self.last = value;
    }
}

pub(super) trait Number: Copy {
    fn to_i64(self) -> i64;
    /// Keeps only the bits that the type has, so any number gives a value.
    fn from_i64(number: i64) -> Self;

    /// The smallest difference that leads to the same value, for a type that wraps.
    fn shortest(difference: i64) -> i64 {
        difference
    }
}

macro_rules! numbers {
    ($($number:ty => $signed:ty),*) => {$(
        impl Number for $number {
            fn to_i64(self) -> i64 {
                self.into()
            }
            fn from_i64(number: i64) -> Self {
                number as $number
            }
            fn shortest(difference: i64) -> i64 {
                (difference as $signed).into()
            }
        }
    )*};
}
numbers!(u8 => i8, u16 => i16, i16 => i16, u32 => i32, i32 => i32);

impl Number for bool {
    fn to_i64(self) -> i64 {
        self.into()
    }
    fn from_i64(number: i64) -> bool {
        number != 0
    }
}

/// For unsigned numbers. `None` is stored as -1.
impl<N: Number + Into<u32>> Number for Option<N> {
    fn to_i64(self) -> i64 {
        self.map_or(-1, N::to_i64)
    }
    fn from_i64(number: i64) -> Self {
        (number >= 0).then(|| N::from_i64(number))
    }
}

/// Writes the tables of one record.
#[derive(Default)]
pub(super) struct Packer {
    runs: Vec<Vec<u8>>,
    run: Vec<u8>,
}

impl Packer {
    pub fn table<R: Row>(&mut self, mut rows: Vec<R>) {
        self.number(rows.len() as i64);
        R::columns(&mut Table { coder: self, rows: &mut rows });
    }

    pub fn finish(mut self) -> Vec<Vec<u8>> {
        self.runs.push(self.run);
        self.runs
    }

    fn number(&mut self, number: i64) {
        let mut zigzag = ((number << 1) ^ (number >> 63)) as u64;
        while zigzag >= 0x80 {
            self.run.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        self.run.push(zigzag as u8);
    }
}

/// Reads the tables of one record, in the order in which they were written.
pub(super) struct Unpacker<'a> {
    bytes: &'a [u8],
    rows_left: usize,
    /// A number was missing or too long. Zero was used in its place.
    is_malformed: bool,
}

impl<'a> Unpacker<'a> {
    pub fn new(bytes: &'a [u8]) -> Unpacker<'a> {
        Unpacker { bytes, rows_left: MAX_ROWS, is_malformed: false }
    }

    pub fn table<R: Row>(&mut self) -> Result<Vec<R>, String> {
        let count = usize::try_from(self.number()).ok().filter(|&count| count <= self.rows_left);
        let count = count.ok_or_else(|| format!("it has more than {MAX_ROWS} rows"))?;
        self.rows_left -= count;
        let mut rows: Vec<_> = std::iter::repeat_with(R::default).take(count).collect();
        R::columns(&mut Table { coder: self, rows: &mut rows });
        if self.is_malformed {
            Err("one of its columns cannot be decoded".into())
        } else {
            Ok(rows)
        }
    }

    pub fn finish(self) -> Result<(), String> {
        if self.bytes.is_empty() { Ok(()) } else { Err("it has bytes left over".into()) }
    }

    /// The first value of the first table's first column. It needs only the start of a record.
    pub fn first_value<N: Number>(mut self) -> Option<N> {
        let count = self.number();
        let value = self.number();
        (count > 0 && !self.is_malformed).then(|| N::from_i64(value))
    }

    fn number(&mut self) -> i64 {
        let mut zigzag = 0;
        for shift in (0..64).step_by(7) {
            let Some(&byte) = self.bytes.split_off_first() else { break };
            zigzag |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64);
            }
        }
        self.is_malformed = true;
        0
    }
}

struct Table<'a, C, R> {
    coder: &'a mut C,
    rows: &'a mut [R],
}

impl<R> Columns<R> for Table<'_, Packer, R> {
    fn column<N: Number>(&mut self, guess: Guess, field: impl Fn(&mut R) -> &mut N) {
        let mut guesser = Guesser::new(guess);
        for row in self.rows.iter_mut() {
            let value = field(row).to_i64();
            self.coder.number(N::shortest(value - guesser.next()));
            guesser.learn::<N>(value);
        }
        if self.coder.run.len() >= SHORTEST_RUN_BYTES {
            self.coder.runs.push(std::mem::take(&mut self.coder.run));
        }
    }
}

impl<R> Columns<R> for Table<'_, Unpacker<'_>, R> {
    fn column<N: Number>(&mut self, guess: Guess, field: impl Fn(&mut R) -> &mut N) {
        let mut guesser = Guesser::new(guess);
        for row in self.rows.iter_mut() {
            let value = N::from_i64(guesser.next().wrapping_add(self.coder.number()));
            *field(row) = value;
            guesser.learn::<N>(value.to_i64());
        }
    }
}

/// A row that belongs to one tick of a record, by that tick's place in the record.
#[derive(Default)]
pub(super) struct Placed<R> {
    pub place: u32,
    pub row: R,
}

impl<R: Row> Row for Placed<R> {
    fn columns(table: &mut impl Columns<Self>) {
        table.column(Guess::Steady, |placed| &mut placed.place);
        R::columns(&mut WithinPlaced(table));
    }
}

struct WithinPlaced<'a, C>(&'a mut C);

impl<R, C: Columns<Placed<R>>> Columns<R> for WithinPlaced<'_, C> {
    fn column<N: Number>(&mut self, guess: Guess, field: impl Fn(&mut R) -> &mut N) {
        self.0.column(guess, |placed| field(&mut placed.row));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Mixed = (u32, [i16; 2], Option<u32>, bool);

    impl Row for Mixed {
        fn columns(table: &mut impl Columns<Self>) {
            table.column(Guess::Steady, |row| &mut row.0);
            table.array(Guess::Steady, |row| &mut row.1);
            table.column(Guess::Steady, |row| &mut row.2);
            table.column(Guess::Same, |row| &mut row.3);
        }
    }

    fn pack(rows: &[Mixed]) -> Vec<u8> {
        let mut packer = Packer::default();
        packer.table(rows.to_vec());
        packer.finish().concat()
    }

    #[test]
    fn a_steady_change_is_stored_as_zeros_even_where_it_wraps() {
        let row = |n: u32| ((u32::MAX - 50).wrapping_add(7 * n), [0; 2], None, false);
        let rows: Vec<_> = (0..20).map(row).collect();
        assert_eq!(pack(&rows)[3..21], [0; 18]);
    }

    #[test]
    fn too_many_rows_are_refused_before_any_is_made() {
        let mut packer = Packer::default();
        packer.number(i64::MAX);
        let error = Unpacker::new(&packer.finish().concat()).table::<Mixed>().unwrap_err();
        assert_eq!(error, "it has more than 250000 rows");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn rows_come_back_as_they_were_and_a_cut_is_an_error(rows in any::<Vec<Mixed>>()) {
            let bytes = pack(&rows);
            prop_assert_eq!(Unpacker::new(&bytes).table(), Ok(rows));
            prop_assert!(Unpacker::new(&bytes[..bytes.len() - 1]).table::<Mixed>().is_err());
        }
    }
}
