//! Does the same work for many clients, on the calling thread or on a pool.

#[cfg(feature = "threads")]
mod pool;

use std::net::SocketAddr;

use super::InvalidConfig;

/// Takes a datagram and its destination.
pub(super) type Sink<'a> = dyn FnMut(SocketAddr, &[u8]) + 'a;

/// Each thread has a `W` of its own, for scratch space.
pub(super) struct Workers<W> {
    /// The calling thread's.
    pub own: W,
    #[cfg(feature = "threads")]
    pool: Option<pool::Pool<W>>,
}

impl<W: Default + Send> Workers<W> {
    /// `threads` counts the calling one.
    #[cfg_attr(not(feature = "threads"), expect(unused_variables))]
    pub fn new(threads: usize) -> Result<Workers<W>, InvalidConfig> {
        Ok(Workers {
            own: W::default(),
            #[cfg(feature = "threads")]
            pool: (threads > 1).then(|| pool::Pool::new(threads - 1)).transpose()?,
        })
    }

    /// Calls `work` for each item. Whatever that sends reaches `sink` on the calling thread, in the order
    /// of the items.
    pub fn for_each<T: Send>(
        &mut self,
        items: impl Iterator<Item = T>,
        sink: &mut Sink,
        work: impl Fn(&mut W, T, &mut Sink) + Sync,
    ) {
        #[cfg(feature = "threads")]
        if let Some(pool) = &mut self.pool {
            return pool.for_each(&mut self.own, items.collect(), sink, work);
        }
        items.for_each(|item| work(&mut self.own, item, sink));
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut W> {
        let all = std::iter::once(&mut self.own);
        #[cfg(feature = "threads")]
        let all = all.chain(self.pool.iter_mut().flat_map(|pool| &mut pool.workers));
        all
    }
}
