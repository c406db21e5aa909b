//! Describing the caller's structs, and converting between them and dynamic values.

use std::ffi::{c_char, c_void};
use std::ops::Range;

use hindsight_net::dynamic::{Blend, Dynamic, FieldDef, FieldType, Schema};

use crate::pointers::{self, check_not_null, optional_text, sized, text};
use crate::status::{Fallible, refuse};

/// An element of one byte, which is true unless it is 0.
pub const HS_BOOL: u32 = 1;
/// `int8_t`
pub const HS_I8: u32 = 2;
/// `uint8_t`, or a `char` of text.
pub const HS_U8: u32 = 3;
/// `int16_t`
pub const HS_I16: u32 = 4;
/// `uint16_t`
pub const HS_U16: u32 = 5;
/// `int32_t`
pub const HS_I32: u32 = 6;
/// `uint32_t`
pub const HS_U32: u32 = 7;
/// `int64_t`
pub const HS_I64: u32 = 8;
/// `uint64_t`
pub const HS_U64: u32 = 9;
/// `float`. It must be finite.
pub const HS_F32: u32 = 10;
/// `double`. It must be finite.
pub const HS_F64: u32 = 11;
/// An entity's id, as a `uint64_t`. An RPC waits until its client holds that entity.
pub const HS_ENTITY: u32 = 12;
/// Eight buttons, as a `uint8_t`. In an input's first such field, no tap is lost between moves.
pub const HS_BUTTONS: u32 = 13;

/// Floats blend in a straight line, and anything else keeps the earlier value.
pub const HS_BLEND_LINEAR: u32 = 0;
/// It keeps the earlier value.
pub const HS_BLEND_HOLD: u32 = 1;
/// Floats that wrap at the field's `period`, and blend the short way.
pub const HS_BLEND_WRAPPING: u32 = 2;
/// Four floats that are a unit quaternion: x, y, z and w.
pub const HS_BLEND_ROTATION: u32 = 3;

const MAX_FIELDS: usize = 128;
/// With its padding, and the members that are not described.
const MAX_STRUCT_BYTES: usize = 1 << 20;

/// One member of a struct of yours.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsField {
    /// `sizeof(HsField)`
    pub size: u32,
    /// Up to 64 bytes. Both ends must use the same.
    pub name: *const c_char,
    /// Its `offsetof`.
    pub offset: usize,
    /// `HS_F32`, or another type of element.
    pub element: u32,
    /// The length of an array. 0 counts as 1.
    pub count: u32,
    /// `HS_BLEND_LINEAR`, or another way to draw it between samples.
    pub blend: u32,
    /// For `HS_BLEND_WRAPPING`.
    pub period: f64,
    /// In a quantised component, floats are rounded to a multiple of this. 0 counts as 0.001.
    pub step: f64,
    /// Null, or the name of the field that holds this one's units a second.
    pub moved_by: *const c_char,
}

/// A struct of yours, or bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsType {
    /// `sizeof(HsType)`
    pub size: u32,
    /// Up to 64 bytes. Both ends must use the same, and a Rust end the struct's name.
    pub name: *const c_char,
    /// Your struct's `sizeof`, or 0 if a value is any number of bytes, up to 64 KiB.
    pub value_size: usize,
    /// The members that are kept and sent. Any other is zero in what the library lends, so a step
    /// cannot remember it. If there are none, all `value_size` bytes are sent as they are.
    pub fields: *const HsField,
    /// At most 128.
    pub field_count: usize,
}

sized!(HsField, HsType);

/// A schema, and where its fields are in the caller's struct.
#[derive(Clone)]
pub(crate) struct CType {
    pub schema: Schema,
    /// `None` for any number of bytes.
    pub size: Option<usize>,
    /// Each field's offset in the struct, and its place in a dynamic value.
    places: Vec<(usize, Range<usize>)>,
}

impl CType {
    pub unsafe fn describe(pointer: *const HsType, is_quantised: bool) -> Fallible<CType> {
        // SAFETY: our caller's promise covers the struct, its name and its fields.
        let (described, name, mut fields) = unsafe {
            let it = pointers::read(pointer)?;
            let list = (it.fields, it.field_count);
            let fields =
                pointers::each(list, ("fields", MAX_FIELDS), |field| describe_field(field))?;
            (it, text(it.name, "a type's name")?, fields)
        };
        let size = described.value_size;
        if size > MAX_STRUCT_BYTES {
            return refuse!("`{name}` has a `value_size` of {size}, and the most is 1 MiB");
        }
        if fields.is_empty() {
            if size == 0 {
                return Ok(CType { schema: Schema::bytes(name)?, size: None, places: Vec::new() });
            }
            fields.push((0, FieldDef::new("bytes", FieldType::U8).array(size)));
        }
        let defs = fields.iter().map(|(_, def)| def.clone());
        let schema =
            if is_quantised { Schema::quantised(name, defs) } else { Schema::new(name, defs) }?;
        let mut places: Vec<(usize, Range<usize>)> = Vec::new();
        for (&(offset, _), (def, place)) in fields.iter().zip(schema.fields()) {
            let end = offset.saturating_add(place.len());
            if end > size {
                return refuse!("`{}` ends beyond the {size} bytes of `{name}`", def.name);
            }
            if places.iter().any(|(other, it)| offset < other + it.len() && *other < end) {
                return refuse!("`{}` overlaps another field of `{name}`", def.name);
            }
            places.push((offset, place));
        }
        Ok(CType { schema, size: Some(size), places })
    }

    pub fn check_size(&self, given: usize) -> Fallible {
        match self.size {
            Some(size) if size != given => {
                refuse!("a `{}` takes {size} bytes, not {given}", self.schema.name())
            }
            _ => Ok(()),
        }
    }

    /// It reads no padding, which C may have left undefined.
    pub unsafe fn read(&self, from: *const c_void, size: usize) -> Fallible<Dynamic> {
        self.check_size(size)?;
        if size == 0 {
            return Ok(Dynamic::new(self.schema));
        }
        check_not_null(from, "the value")?;
        if size > MAX_STRUCT_BYTES {
            return refuse!("a value takes at most 64 KiB, not {size} bytes");
        }
        // SAFETY: it is only asked for parts of the `size` bytes that our caller promised.
        let part =
            |at, length| unsafe { std::slice::from_raw_parts(from.cast::<u8>().add(at), length) };
        if self.size.is_none() {
            return Ok(Dynamic::from_bytes(self.schema, part(0, size))?);
        }
        let mut value = Dynamic::new(self.schema);
        for (offset, place) in &self.places {
            value.bytes_mut()[place.clone()].copy_from_slice(part(*offset, place.len()));
        }
        Ok(value)
    }

    /// Writes the fields, and leaves the struct's other members alone.
    unsafe fn write(&self, value: &Dynamic, to: *mut u8) {
        let whole = self.size.is_none().then(|| (0, 0..value.bytes().len()));
        for (offset, place) in self.places.iter().chain(&whole).filter(|it| !it.1.is_empty()) {
            let bytes = &value.bytes()[place.clone()];
            // SAFETY: our caller has room for the struct, or for all of the bytes.
            unsafe { bytes.as_ptr().copy_to_nonoverlapping(to.add(*offset), bytes.len()) };
        }
    }

    /// Gives the caller a value, if there is one. `length` may be null.
    pub unsafe fn give(
        &self,
        value: Option<&Dynamic>,
        (to, capacity): (*mut c_void, usize),
        length: *mut usize,
    ) -> Fallible {
        self.check_size(capacity)?;
        if capacity > 0 {
            check_not_null(to, "the place for the value")?;
        }
        let value = value.ok_or(crate::status::Failure::Nothing)?;
        let needed = self.size_of(value);
        if !length.is_null() {
            // SAFETY: our caller's promise.
            unsafe { length.write_unaligned(needed) };
        }
        if needed > capacity {
            return refuse!(
                "this `{}` needs room for {needed} bytes, not {capacity}",
                self.schema.name()
            );
        }
        // SAFETY: it fits in the capacity that our caller promised.
        unsafe { self.write(value, to.cast()) };
        Ok(())
    }

    fn size_of(&self, value: &Dynamic) -> usize {
        self.size.unwrap_or(value.bytes().len())
    }
}

unsafe fn describe_field(pointer: *const HsField) -> Fallible<(usize, FieldDef)> {
    use FieldType::*;
    const ELEMENTS: [FieldType; 13] =
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, Entity, Buttons];
    // SAFETY: our caller's promise covers the struct and its two texts.
    let (field, name, rate) = unsafe {
        let it = pointers::read(pointer)?;
        (it, text(it.name, "a field's name")?, optional_text(it.moved_by, "`moved_by`")?)
    };
    let Some(&element) = ELEMENTS.get(field.element.wrapping_sub(HS_BOOL) as usize) else {
        return refuse!("the `element` of `{name}` is {}, which is no type", field.element);
    };
    let mut def = FieldDef::new(name, element).array(field.count.max(1) as usize);
    def.blend = match field.blend {
        HS_BLEND_LINEAR => Blend::Linear,
        HS_BLEND_HOLD => Blend::Hold,
        HS_BLEND_WRAPPING => Blend::Wrapping(field.period),
        HS_BLEND_ROTATION => Blend::Rotation,
        other => return refuse!("the `blend` of `{name}` is {other}, which is no way to blend"),
    };
    def.step = Some(field.step).filter(|&step| step != 0.0);
    def.moved_by = rate.map(str::to_owned);
    Ok((field.offset, def))
}

/// A value in the form of the caller's struct, in memory of ours that is aligned for any struct.
#[derive(Default)]
pub(crate) struct Lent {
    words: Vec<u128>,
    size: usize,
}

impl Lent {
    /// The members that are not described are zero. The pointer lasts until the next `fill`.
    pub fn fill(&mut self, of_type: &CType, value: &Dynamic) -> (*mut c_void, usize) {
        self.size = of_type.size_of(value);
        self.words.clear();
        // One more, so that even a value of no bytes has an address.
        self.words.resize(self.size / size_of::<u128>() + 1, 0);
        let pointer = self.words.as_mut_ptr();
        // SAFETY: it was just given room for that size.
        unsafe { of_type.write(value, pointer.cast()) };
        (pointer.cast(), self.size)
    }

    /// What a callback has made of it.
    pub fn read(&self, of_type: &CType) -> Fallible<Dynamic> {
        // SAFETY: `fill` made room for `size` bytes.
        unsafe { of_type.read(self.words.as_ptr().cast(), self.size) }
    }
}
