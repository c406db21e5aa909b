//! Error codes and their messages. No panic gets past this file.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hindsight_net::dynamic::SchemaError;
use hindsight_net::{Divergence, InvalidConfig, ReplicationError};

use crate::callbacks;
use crate::pointers::c_text;

/// What came of a call. Errors are below zero.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HsStatus {
    /// It was done.
    HsOk = 0,
    /// There was nothing to give or to do. This is no error, and nothing was written.
    HsNone = 1,
    /// A pointer is null, a size is wrong, or a value is out of range.
    HsErrorArgument = -1,
    /// The handle is zero, destroyed, or of another kind.
    HsErrorHandle = -2,
    /// The handle is in use, by another thread or by the call that made this callback.
    HsErrorBusy = -3,
    /// A callback failed. The call went on to its end without that callback's result, and wrote
    /// what it would have.
    HsErrorCallback = -4,
    /// A socket or a file failed.
    HsErrorIo = -5,
    /// A write or an RPC was not taken, as when its entity is gone.
    HsErrorReplication = -6,
    /// `hs_check_replay` found a move that does not repeat.
    HsErrorDiverged = -7,
    /// A bug in the library. Destroy the handle.
    HsErrorInternal = -8,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("nothing")]
    Nothing,
    #[error("{0}")]
    Argument(String),
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error(transparent)]
    Config(#[from] InvalidConfig),
    #[error("this is no {0}: the handle is zero, destroyed or of another kind")]
    Handle(&'static str),
    #[error("this {0} is in use, by another thread or by the call that made this callback")]
    Busy(&'static str),
    #[error("{0}")]
    Callback(String),
    #[error("{0}: {1}")]
    Io(String, io::Error),
    #[error(transparent)]
    Replication(#[from] ReplicationError),
    #[error(transparent)]
    Diverged(Box<Divergence>),
    #[error("a bug in Hindsight: {0}")]
    Internal(String),
}

pub(crate) type Fallible<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn argument(error: impl Display) -> Failure {
        Failure::Argument(error.to_string())
    }

    fn status(&self) -> HsStatus {
        match self {
            Failure::Nothing => HsStatus::HsNone,
            Failure::Argument(_) | Failure::Schema(_) | Failure::Config(_) => {
                HsStatus::HsErrorArgument
            }
            Failure::Handle(_) => HsStatus::HsErrorHandle,
            Failure::Busy(_) => HsStatus::HsErrorBusy,
            Failure::Callback(_) => HsStatus::HsErrorCallback,
            Failure::Io(..) => HsStatus::HsErrorIo,
            Failure::Replication(_) => HsStatus::HsErrorReplication,
            Failure::Diverged(_) => HsStatus::HsErrorDiverged,
            Failure::Internal(_) => HsStatus::HsErrorInternal,
        }
    }
}

/// An `Err` of a bad argument, with a message as for `format!`.
macro_rules! refuse {
    ($($message:tt)*) => {
        Err($crate::status::Failure::Argument(format!($($message)*)))
    };
}

pub(crate) use refuse;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of a call.
pub(crate) fn guard(body: impl FnOnce() -> Fallible) -> HsStatus {
    let (outcome, failed_callback) = callbacks::watch(|| catch_unwind(AssertUnwindSafe(body)));
    let failure = match (outcome, failed_callback) {
        (Err(panic), _) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            Failure::Internal(text.or(panic.downcast_ref().copied()).unwrap_or("a panic").into())
        }
        (_, Some(fault)) => Failure::Callback(fault.to_string()),
        (Ok(Ok(())), None) => return HsStatus::HsOk,
        (Ok(Err(Failure::Nothing)), None) => return HsStatus::HsNone,
        (Ok(Err(failure)), None) => failure,
    };
    // A thread that is ending may have dropped its message already.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_text(&failure.to_string())));
    failure.status()
}

/// Why this thread's last failed call failed. It is never null, and lasts until the thread's next
/// error.
#[unsafe(no_mangle)]
pub extern "C" fn hs_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_message() {
        assert_eq!(guard(|| panic!("out of {}", "luck".trim())), HsStatus::HsErrorInternal);
        let message = LAST_ERROR.with_borrow(CString::clone);
        assert_eq!(message.to_str(), Ok("a bug in Hindsight: out of luck"));
    }
}
