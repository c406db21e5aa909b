//! The objects behind handles.
//!
//! A handle is a number that is never used again, and no pointer. So a stale or made-up one is
//! found to be so, where a pointer would crash.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use crate::status::{Failure, Fallible};

pub(crate) trait Object: Send + 'static {
    /// What an error calls it.
    const NAME: &'static str;
}

struct Objects {
    last_id: u64,
    /// Each is a `Mutex` of an [`Object`], or of `None` for a thread that found it just before its
    /// end.
    by_id: BTreeMap<u64, Arc<dyn Any + Send + Sync>>,
}

fn objects() -> MutexGuard<'static, Objects> {
    static OBJECTS: Mutex<Objects> = Mutex::new(Objects { last_id: 0, by_id: BTreeMap::new() });
    OBJECTS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn add<T: Object>(object: T) -> u64 {
    let mut objects = objects();
    objects.last_id += 1;
    let id = objects.last_id;
    objects.by_id.insert(id, Arc::new(Mutex::new(Some(object))));
    id
}

fn find<T: Object>(id: u64) -> Fallible<Arc<Mutex<Option<T>>>> {
    let found = objects().by_id.get(&id).cloned();
    found.and_then(|object| object.downcast().ok()).ok_or(Failure::Handle(T::NAME))
}

/// It does not wait for the object, because a callback would then wait for itself.
pub(crate) fn with<T: Object, R>(id: u64, work: impl FnOnce(&mut T) -> Fallible<R>) -> Fallible<R> {
    match find::<T>(id)?.try_lock() {
        Ok(mut object) => work(object.as_mut().ok_or(Failure::Handle(T::NAME))?),
        Err(TryLockError::WouldBlock) => Err(Failure::Busy(T::NAME)),
        Err(TryLockError::Poisoned(_)) => {
            Err(Failure::Internal(format!("an earlier call left this {} unusable", T::NAME)))
        }
    }
}

/// Ends a handle, even if `finish` fails. An object that a panic left unusable is only dropped.
pub(crate) fn destroy<T: Object>(id: u64, finish: impl FnOnce(&mut T) -> Fallible) -> Fallible {
    let object = find::<T>(id)?;
    let locked = match object.try_lock() {
        Err(TryLockError::WouldBlock) => return Err(Failure::Busy(T::NAME)),
        locked => locked.ok(),
    };
    objects().by_id.remove(&id).ok_or(Failure::Handle(T::NAME))?;
    locked.and_then(|mut object| object.take()).map_or(Ok(()), |mut object| finish(&mut object))
}
