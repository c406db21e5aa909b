//! A component's value in the form that is compared, stored and sent.

use smallvec::SmallVec;

use crate::wire::codec::Bytes;

const INLINE_FIELDS: usize = 16;
type Fields = SmallVec<[i32; INLINE_FIELDS]>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Bytes(Bytes),
    Fields(Fields),
}

impl Value {
    #[inline]
    pub fn zeroed_fields(count: usize) -> Fields {
        match count {
            // Far quicker than filling it number by number.
            ..=INLINE_FIELDS => SmallVec::from_buf_and_len([0; INLINE_FIELDS], count),
            _ => SmallVec::from_elem(0, count),
        }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let Value::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    #[inline]
    pub fn fields(&self) -> Option<&[i32]> {
        if let Value::Fields(fields) = self { Some(fields) } else { None }
    }
}
