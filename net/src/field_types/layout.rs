//! Lists of fields that are joined at compile time, for arrays and structs.

use crate::{Field, Quantised};

/// More than fit in one entity. A constant cannot have a length that depends on a type parameter.
const CAPACITY: usize = 128;

/// A list of fields that can grow in a constant.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub(super) fields: [Field; CAPACITY],
    pub(super) count: usize,
}

impl Layout {
    /// No fields.
    pub const EMPTY: Layout = Layout { fields: [Field::changing_by(0); CAPACITY], count: 0 };

    /// `times` copies of `fields`.
    pub const fn repeating(fields: &[Field], times: usize) -> Layout {
        let mut layout = Layout::EMPTY;
        let mut done = 0;
        while done < times {
            layout = layout.then(fields);
            done += 1;
        }
        layout
    }

    /// Appends the fields of another type, each still moved by the same field of that type.
    pub const fn then(mut self, fields: &[Field]) -> Layout {
        let start = self.count;
        assert!(start + fields.len() <= CAPACITY, "a quantised type has at most 128 numbers");
        while self.count < start + fields.len() {
            self.fields[self.count] = fields[self.count - start].shifted(start);
            self.count += 1;
        }
        self
    }

    /// The list.
    pub const fn fields(&self) -> &[Field] {
        self.fields.split_at(self.count).0
    }
}

impl<T: Quantised, const N: usize> Quantised for [T; N] {
    const FIELDS: &'static [Field] = const { Layout::repeating(T::FIELDS, N) }.fields();
    const SCALE_HASH: u64 = T::SCALE_HASH;

    #[inline]
    fn has_finite_floats(value: &Self) -> bool {
        value.iter().all(T::has_finite_floats)
    }

    #[inline]
    fn to_fields(&self, fields: &mut [i32]) {
        let count = T::FIELDS.len();
        for (index, element) in self.iter().enumerate() {
            element.to_fields(&mut fields[index * count..][..count]);
        }
    }

    #[inline]
    fn from_fields(fields: &[i32]) -> Self {
        let count = T::FIELDS.len();
        std::array::from_fn(|index| T::from_fields(&fields[index * count..][..count]))
    }
}
