//! A game's mistakes, from calls that have no way to return an error. Each is told once.

use std::sync::{Mutex, PoisonError};

use super::error::ReplicationError;

/// It is small: there are a few mistakes at most for each of the game's types.
#[derive(Default)]
pub(crate) struct Mistakes(Mutex<Noted>);

#[derive(Default)]
struct Noted {
    all: Vec<ReplicationError>,
    told: usize,
}

impl Mistakes {
    #[cold]
    pub fn note(&self, mistake: ReplicationError) {
        let mut noted = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !noted.all.contains(&mistake) {
            tracing::error!("{mistake}");
            noted.all.push(mistake);
        }
    }

    /// Those that the game has yet to be told of.
    pub fn take_new(&mut self) -> impl Iterator<Item = ReplicationError> {
        let noted = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        let told = std::mem::replace(&mut noted.told, noted.all.len());
        noted.all[told..].iter().cloned()
    }
}
