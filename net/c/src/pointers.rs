//! Reading and writing the caller's memory.
//!
//! Each `unsafe` function here checks for null and for a wrong size, and needs no alignment. Its
//! caller passes on the header's promise: a pointer that is not null is valid for its size.

use std::ffi::{CStr, CString, c_char};
use std::time::Duration;

use crate::status::{Fallible, refuse};

/// A struct whose first member is its size, as a `u32`.
///
/// # Safety
/// It must be `repr(C)`, begin so, and be valid for any bits that C can leave in it.
pub(crate) unsafe trait Sized32: Copy {
    const NAME: &'static str;
    const SIZE: u32 = size_of::<Self>() as u32;
}

/// Says that each of these is a [`Sized32`].
macro_rules! sized {
    ($($type:ident),*) => {$(
        const _: () = assert!(std::mem::offset_of!($type, size) == 0);
        // SAFETY: the offset is checked above, and the API's structs hold only numbers, raw
        // pointers, handles and optional functions.
        unsafe impl $crate::pointers::Sized32 for $type {
            const NAME: &'static str = stringify!($type);
        }
    )*};
}

pub(crate) use sized;

pub(crate) fn check_not_null<T>(pointer: *const T, name: &str) -> Fallible {
    if pointer.is_null() { refuse!("{name} is null") } else { Ok(()) }
}

unsafe fn check_size<T: Sized32>(pointer: *const T) -> Fallible {
    check_not_null(pointer, T::NAME)?;
    // SAFETY: every version of the struct begins with its size.
    match unsafe { pointer.cast::<u32>().read_unaligned() } {
        size if size == T::SIZE => Ok(()),
        size => refuse!(
            "the `size` of {} is {size}, and this library's is {}: set it to the struct's sizeof, and \
             use a library that is no older than the header",
            T::NAME,
            T::SIZE
        ),
    }
}

pub(crate) unsafe fn read<T: Sized32>(pointer: *const T) -> Fallible<T> {
    // SAFETY: it is read only once its size is known to be ours.
    unsafe { check_size(pointer).map(|()| pointer.read_unaligned()) }
}

/// Where a result is to go. It is checked before any work is done, so that none is lost.
pub(crate) struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub unsafe fn new(pointer: *mut T, name: &str) -> Fallible<Out<T>> {
        check_not_null(pointer, name).map(|()| Out(pointer))
    }

    pub unsafe fn sized(pointer: *mut T) -> Fallible<Out<T>>
    where
        T: Sized32,
    {
        // SAFETY: our caller's promise.
        unsafe { check_size(pointer) }.map(|()| Out(pointer))
    }

    pub fn put(self, value: T) -> Fallible {
        // SAFETY: whoever made this promised that it is valid for a `T`.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }
}

/// The first `count` items, each read by `read_one`. Null is allowed for none.
pub(crate) fn each<T, U>(
    (first, count): (*const T, usize),
    (name, most): (&str, usize),
    read_one: impl FnMut(*const T) -> Fallible<U>,
) -> Fallible<Vec<U>> {
    if count > most {
        return refuse!("there may be {most} {name}, not {count}");
    }
    if count > 0 {
        check_not_null(first, name)?;
    }
    (0..count).map(|index| first.wrapping_add(index)).map(read_one).collect()
}

/// Writes as many `ids` as fit, and how many there are. `first` may be null if there is no room.
pub(crate) unsafe fn write_ids(
    ids: impl Iterator<Item = u64>,
    (first, capacity): (*mut u64, usize),
    count: *mut usize,
) -> Fallible {
    // SAFETY: our caller's promise.
    let count = unsafe { Out::new(count, "count") }?;
    if capacity > 0 {
        check_not_null(first, "the list")?;
    }
    let mut total = 0;
    for id in ids {
        if total < capacity {
            // SAFETY: it is within the capacity that the caller gave.
            unsafe { first.add(total).write_unaligned(id) };
        }
        total += 1;
    }
    count.put(total)
}

/// `None` for null.
pub(crate) unsafe fn optional_text<'a>(
    text: *const c_char,
    name: &str,
) -> Fallible<Option<&'a str>> {
    if text.is_null() {
        return Ok(None);
    }
    // SAFETY: our caller's promise, which for text is that it ends with a zero.
    match unsafe { CStr::from_ptr(text) }.to_str() {
        Ok(text) => Ok(Some(text)),
        Err(_) => refuse!("{name} is not UTF-8"),
    }
}

pub(crate) unsafe fn text<'a>(text: *const c_char, name: &str) -> Fallible<&'a str> {
    check_not_null(text, name)?;
    // SAFETY: our caller's promise.
    unsafe { optional_text(text, name) }.map(Option::unwrap_or_default)
}

/// Zeros are left out, because C would take one for the end.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// The caller's clock, which is held still while it runs backwards.
#[derive(Default)]
pub(crate) struct Clock(Duration);

impl Clock {
    pub fn advance(&mut self, now_us: u64) -> Fallible<Duration> {
        // Over 280 years. Anything more is a negative number that was cast, or another unit.
        if now_us >> 53 != 0 {
            return refuse!("the time must be in microseconds, and {now_us} is too many");
        }
        self.0 = self.0.max(Duration::from_micros(now_us));
        Ok(self.0)
    }
}
