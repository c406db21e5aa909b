//! A decoded component or RPC inside an event.

use std::any::Any;

use thread_local::ThreadLocal;

use super::row::{Boxed, Decode};
use super::value::Value;

/// A game's types need only be `Send`, yet events are `Sync` and lend them out. So each thread that
/// looks at one gets a copy of its own.
pub(super) struct Decoded(Box<Copies>);

struct Copies {
    value: Value,
    decode: Decode,
    by_thread: ThreadLocal<Option<Boxed>>,
}

impl Decoded {
    /// `None` if the value does not decode.
    pub fn new(value: Value, decode: &Decode) -> Option<Decoded> {
        let copies = Copies { value, decode: decode.clone(), by_thread: ThreadLocal::new() };
        let decoded = Decoded(Box::new(copies));
        decoded.get().is_some().then_some(decoded)
    }

    pub fn of<T: 'static>(&self) -> Option<&T> {
        self.get()?.downcast_ref()
    }

    fn get(&self) -> Option<&(dyn Any + Send)> {
        let Copies { value, decode, by_thread } = &*self.0;
        by_thread.get_or(|| decode(value)).as_deref()
    }
}
