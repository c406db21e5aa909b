//! Carries a callback's failure out to the call that made it, past netcode that has no way to.

use std::cell::Cell;
use std::ffi::c_void;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the `{0}` callback failed, with {1}")]
    Returned(&'static str, i32),
    #[error("the `{0}` callback gave {1}")]
    Gave(&'static str, &'static str),
}

thread_local! {
    static FIRST_FAULT: Cell<Option<Fault>> = const { Cell::new(None) };
}

/// Runs a call, and says which of its own callbacks failed first. A callback may make calls too.
pub(crate) fn watch<R>(call: impl FnOnce() -> R) -> (R, Option<Fault>) {
    let outer = FIRST_FAULT.take();
    let result = call();
    (result, FIRST_FAULT.replace(outer))
}

/// Whether the present call will end with a failed callback.
pub(crate) fn has_failed() -> bool {
    FIRST_FAULT.get().is_some()
}

pub(crate) fn note(fault: Fault) {
    FIRST_FAULT.set(FIRST_FAULT.get().or(Some(fault)));
}

/// What a callback returned, unless that is below zero, which is noted as its failure.
pub(crate) fn checked(name: &'static str, returned: i32) -> Option<u32> {
    u32::try_from(returned).inspect_err(|_| note(Fault::Returned(name, returned))).ok()
}

/// The caller's own pointer, which is only ever handed back.
#[derive(Clone, Copy)]
pub(crate) struct User(*mut c_void);

impl User {
    pub fn new(pointer: *mut c_void) -> User {
        User(pointer)
    }

    pub fn pointer(self) -> *mut c_void {
        self.0
    }
}

// SAFETY: it is never read here, and callbacks get it only on a thread that the caller has called
// from.
unsafe impl Send for User {}
// SAFETY: as for `Send`.
unsafe impl Sync for User {}
