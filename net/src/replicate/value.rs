//! A component's value in the form that is compared, stored and sent.

use smallvec::SmallVec;

use crate::wire::codec::Bytes;

type Fields = SmallVec<[i32; 16]>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Bytes(Bytes),
    Fields(Fields),
}

impl Value {
    #[inline]
    pub fn zeroed_fields(count: usize) -> Fields {
        SmallVec::from_elem(0, count)
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let Value::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    #[inline]
    pub fn fields(&self) -> Option<&[i32]> {
        if let Value::Fields(fields) = self { Some(fields) } else { None }
    }
}
