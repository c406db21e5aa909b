//! Shares items out among threads, in chunks.
//!
//! A transport takes one caller at a time. So the calling thread sends each chunk's datagrams as soon as
//! those before it have gone, and takes a chunk of its own only when it has none to send.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Mutex, PoisonError, mpsc};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Sink;
use crate::server::InvalidConfig;

/// Enough that the threads finish at about the same time.
const CHUNKS_FOR_THREAD: usize = 16;

pub(super) struct Pool<W> {
    threads: ThreadPool,
    pub workers: Vec<W>,
}

/// What one chunk sent.
#[derive(Default)]
struct Datagrams {
    bytes: Vec<u8>,
    lengths: Vec<(SocketAddr, usize)>,
}

impl<W: Default + Send> Pool<W> {
    pub fn new(count: usize) -> Result<Pool<W>, InvalidConfig> {
        let builder =
            ThreadPoolBuilder::new().num_threads(count).thread_name(|_| "hindsight".into());
        let threads = builder
            .build()
            .map_err(|error| InvalidConfig(format!("cannot start threads: {error}")))?;
        Ok(Pool { threads, workers: (0..count).map(|_| W::default()).collect() })
    }

    pub fn for_each<T: Send>(
        &mut self,
        own: &mut W,
        items: Vec<T>,
        sink: &mut Sink,
        work: impl Fn(&mut W, T, &mut Sink) + Sync,
    ) {
        let chunk_length = items.len().div_ceil((self.workers.len() + 1) * CHUNKS_FOR_THREAD);
        let queue = Mutex::new((0.., items.into_iter()));
        let do_next_chunk = |worker: &mut W| {
            let (number, chunk): (usize, Vec<T>) = {
                let (numbers, items) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
                items.as_slice().first()?;
                (numbers.next()?, items.take(chunk_length).collect())
            };
            let mut sent = Datagrams::default();
            for item in chunk {
                work(worker, item, &mut |to, datagram| sent.push(to, datagram));
            }
            Some((number, sent))
        };
        self.threads.in_place_scope(|scope| {
            let (done, finished) = mpsc::channel();
            for worker in &mut self.workers {
                let done = done.clone();
                let chunks = std::iter::from_fn(|| do_next_chunk(worker));
                scope.spawn(move |_| chunks.for_each(|chunk| drop(done.send(chunk))));
            }
            // With this gone, waiting ends once every other thread has, even by a panic.
            drop(done);
            let mut early = BTreeMap::new();
            let mut next = 0;
            while let Some((number, sent)) = finished
                .try_recv()
                .ok()
                .or_else(|| do_next_chunk(own))
                .or_else(|| finished.recv().ok())
            {
                early.insert(number, sent);
                while let Some(sent) = early.remove(&next) {
                    sent.send(sink);
                    next += 1;
                }
            }
        });
    }
}

impl Datagrams {
    fn push(&mut self, to: SocketAddr, datagram: &[u8]) {
        self.bytes.extend_from_slice(datagram);
        self.lengths.push((to, datagram.len()));
    }

    fn send(&self, sink: &mut Sink) {
        let mut start = 0;
        for &(to, length) in &self.lengths {
            sink(to, &self.bytes[start..][..length]);
            start += length;
        }
    }
}
