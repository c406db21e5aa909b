//! A serde deserializer that wraps another, and charges each part of a value to a [`DecodeLimit`].
//!
//! serde hands control back and forth between a deserializer and the visitors of the type, so each
//! thing that crosses over is wrapped: the seed, the deserializer, the visitor and the accessors.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::decode_limit::{Container, DecodeLimit, LimitExceeded, is_boxed};

/// The message is empty because bincode would copy it to the heap, just when the memory limit has
/// been reached.
#[cold]
fn refuse<E: de::Error>(_: LimitExceeded) -> E {
    E::custom("")
}

/// A seed, a visitor or an accessor, with the limit for whatever is decoded through it.
pub(super) struct Metered<'a, T> {
    pub inner: T,
    pub limit: DecodeLimit<'a>,
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Metered<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(SlotDeserializer::<D, S::Value>::new(from, self.limit))
    }
}

/// Decodes into a `Slot`, whose own size was already charged as part of the enclosing value.
struct SlotDeserializer<'a, D, Slot> {
    inner: D,
    limit: DecodeLimit<'a>,
    slot: PhantomData<Slot>,
}

impl<'a, D, Slot> SlotDeserializer<'a, D, Slot> {
    #[inline]
    fn new(inner: D, limit: DecodeLimit<'a>) -> Self {
        Self { inner, limit, slot: PhantomData }
    }

    /// The limit for the parts of a `Value`.
    #[inline]
    fn enter<Value, E: de::Error>(&self) -> Result<DecodeLimit<'a>, E> {
        self.limit.place::<Slot, Value>().and_then(DecodeLimit::deeper).map_err(refuse)
    }
}

macro_rules! leaves {
    ($($method:ident($($name:ident: $type:ty)?)),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($name: $type,)? visitor: V) -> Result<V::Value, D::Error> {
            self.limit.place::<Slot, V::Value>().map_err(refuse)?;
            self.inner.$method($($name,)? visitor)
        }
    )*};
}

macro_rules! compounds {
    ($($method:ident($($name:ident: $type:ty),*)),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            let limit = self.enter::<V::Value, _>()?;
            self.inner.$method($($name,)* Metered { inner: visitor, limit })
        }
    )*};
}

macro_rules! containers {
    ($($method:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            let limit = self.enter::<V::Value, _>()?;
            let is_boxed = is_boxed::<Slot, V::Value>();
            self.inner.$method(ContainerVisitor { inner: visitor, limit, is_boxed })
        }
    )*};
}

/// Always asks for the borrowed form. For the owned one, bincode allocates the length that the
/// peer claims before it looks whether that many bytes follow.
macro_rules! strings {
    ($($method:ident => $borrowing:ident, wants_owned: $wants_owned:literal;)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.inner.$borrowing(StringVisitor {
                inner: visitor,
                limit: self.limit.place::<Slot, V::Value>().map_err(refuse)?,
                wants_owned: $wants_owned,
            })
        }
    )*};
}

type Name = &'static str;
type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>, Slot> Deserializer<'de> for SlotDeserializer<'_, D, Slot> {
    type Error = D::Error;

    leaves! {
        deserialize_bool(), deserialize_char(), deserialize_f32(), deserialize_f64(),
        deserialize_i8(), deserialize_i16(), deserialize_i32(), deserialize_i64(),
        deserialize_u8(), deserialize_u16(), deserialize_u32(), deserialize_u64(),
        deserialize_i128(), deserialize_u128(),
        deserialize_unit(), deserialize_unit_struct(name: Name)
    }
    // bincode refuses these three, since its format does not describe itself.
    leaves! { deserialize_any(), deserialize_identifier(), deserialize_ignored_any() }
    compounds! {
        deserialize_option(),
        deserialize_newtype_struct(name: Name),
        deserialize_tuple(length: usize),
        deserialize_tuple_struct(name: Name, length: usize),
        deserialize_struct(name: Name, fields: Names),
        deserialize_enum(name: Name, variants: Names)
    }
    containers! { deserialize_seq, deserialize_map }
    strings! {
        deserialize_str => deserialize_str, wants_owned: false;
        deserialize_string => deserialize_str, wants_owned: true;
        deserialize_bytes => deserialize_bytes, wants_owned: false;
        deserialize_byte_buf => deserialize_bytes, wants_owned: true;
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

/// Stands in for the slot inside an `Option` or a newtype, whose type serde does not reveal. It has
/// the size of `T` but a different type name, so that a value which contains its own type is
/// detected as boxed.
type Inside<T> = (T,);

/// For values of a fixed shape, whose parts lie within their own bytes.
impl<'de, V: Visitor<'de>> Visitor<'de> for Metered<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    #[inline]
    fn visit_none<E: de::Error>(self) -> Result<V::Value, E> {
        self.inner.visit_none()
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<V::Value, D::Error> {
        self.inner.visit_some(SlotDeserializer::<D, Inside<V::Value>>::new(from, self.limit))
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<V::Value, D::Error> {
        self.inner
            .visit_newtype_struct(SlotDeserializer::<D, Inside<V::Value>>::new(from, self.limit))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, fields: A) -> Result<V::Value, A::Error> {
        self.inner.visit_seq(Metered { inner: fields, limit: self.limit })
    }

    #[inline]
    fn visit_enum<A: EnumAccess<'de>>(self, variants: A) -> Result<V::Value, A::Error> {
        self.inner.visit_enum(Metered { inner: variants, limit: self.limit })
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        self.inner.next_element_seed(Metered { inner: seed, limit: self.limit })
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'a, 'de, A: EnumAccess<'de>> EnumAccess<'de> for Metered<'a, A> {
    type Error = A::Error;
    type Variant = Metered<'a, A::Variant>;

    #[inline]
    fn variant_seed<S>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        let (tag, variant) = self.inner.variant_seed(seed)?;
        Ok((tag, Metered { inner: variant, limit: self.limit }))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    #[inline]
    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(Metered { inner: seed, limit: self.limit })
    }

    #[inline]
    fn tuple_variant<V>(self, length: usize, visitor: V) -> Result<V::Value, A::Error>
    where
        V: Visitor<'de>,
    {
        self.inner.tuple_variant(length, Metered { inner: visitor, limit: self.limit })
    }

    #[inline]
    fn struct_variant<V>(self, fields: Names, visitor: V) -> Result<V::Value, A::Error>
    where
        V: Visitor<'de>,
    {
        self.inner.struct_variant(fields, Metered { inner: visitor, limit: self.limit })
    }
}

/// For sequences and maps, whose length the peer chooses.
struct ContainerVisitor<'a, V> {
    inner: V,
    limit: DecodeLimit<'a>,
    is_boxed: bool,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for ContainerVisitor<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let container = Container::sequence::<V::Value>();
        let mut elements = Elements { inner, limit: self.limit, container, key_bytes: 0 };
        let value = self.inner.visit_seq(&mut elements)?;
        if self.is_boxed {
            // A boxed slice is collected as a `Vec`, and then copied.
            self.limit.claim_briefly(elements.container.content_bytes()).map_err(refuse)?;
        }
        Ok(value)
    }

    fn visit_map<A: MapAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let container = Container::map();
        self.inner.visit_map(Elements { inner, limit: self.limit, container, key_bytes: 0 })
    }
}

/// Meters a container's elements. It gives no size hint on purpose: the container would reserve
/// memory for the length that the peer claims, before any of it could be charged.
struct Elements<'a, A> {
    inner: A,
    limit: DecodeLimit<'a>,
    container: Container,
    /// The size of the key of the map entry whose value comes next.
    key_bytes: usize,
}

/// The seed of one element, key or value. It runs only if the container has another.
struct ElementSeed<'a, S>(S, DecodeLimit<'a>);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for ElementSeed<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<S::Value, D::Error> {
        let limit = self.1.for_heap_value::<S::Value>().map_err(refuse)?;
        Metered { inner: self.0, limit }.deserialize(from)
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Elements<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        let element = self.inner.next_element_seed(ElementSeed(seed, self.limit))?;
        if element.is_some() {
            self.container.push(size_of::<S::Value>(), self.limit).map_err(refuse)?;
        }
        Ok(element)
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Elements<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        S: DeserializeSeed<'de>,
    {
        self.key_bytes = size_of::<S::Value>();
        self.inner.next_key_seed(ElementSeed(seed, self.limit))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        let value = self.inner.next_value_seed(ElementSeed(seed, self.limit))?;
        // An entry is padded to the larger of the key's and the value's alignment. The key's type
        // is not known here, so its alignment is bounded from its size.
        let key_align = 1 << self.key_bytes.max(1).trailing_zeros().min(4);
        let align = align_of::<S::Value>().max(key_align);
        let entry_bytes = (self.key_bytes + size_of::<S::Value>()).next_multiple_of(align);
        self.container.push(entry_bytes, self.limit).map_err(refuse)?;
        Ok(value)
    }
}

/// For text and byte strings, which are charged before they are copied out of the message.
struct StringVisitor<'a, V> {
    inner: V,
    limit: DecodeLimit<'a>,
    wants_owned: bool,
}

impl<V> StringVisitor<'_, V> {
    fn claim<E: de::Error>(&self, length: usize) -> Result<(), E> {
        self.limit.claim(length).map_err(refuse)?;
        // A `CString` or an `Arc<str>` is made from a second copy.
        self.limit.claim_briefly(length + 1).map_err(refuse)
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for StringVisitor<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<V::Value, E> {
        self.claim(text.len())?;
        if self.wants_owned {
            self.inner.visit_string(text.to_owned())
        } else {
            self.inner.visit_borrowed_str(text)
        }
    }

    fn visit_borrowed_bytes<E: de::Error>(self, bytes: &'de [u8]) -> Result<V::Value, E> {
        self.claim(bytes.len())?;
        if self.wants_owned {
            self.inner.visit_byte_buf(bytes.to_vec())
        } else {
            self.inner.visit_borrowed_bytes(bytes)
        }
    }
}
