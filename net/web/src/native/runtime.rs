//! A thread that runs async tasks.

use std::io;
use std::thread::{self, JoinHandle};

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// Dropping it ends every task, and so closes their sockets before it returns.
pub struct RuntimeThread {
    pub handle: Handle,
    stop: Option<oneshot::Sender<Task>>,
    thread: Option<JoinHandle<()>>,
}

type Task = std::pin::Pin<Box<dyn Future<Output = ()> + Send>>;

impl RuntimeThread {
    pub fn start(name: &str) -> io::Result<RuntimeThread> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel::<Task>();
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            runtime.block_on(async {
                if let Ok(last_task) = stopped.await {
                    last_task.await;
                }
            });
            // A lookup of a name cannot be interrupted, and is not worth waiting for.
            runtime.shutdown_background();
        })?;
        Ok(RuntimeThread { handle, stop: Some(stop), thread: Some(thread) })
    }

    /// The other tasks run on until `last_task` is done.
    pub fn stop_after(&mut self, last_task: impl Future<Output = ()> + Send + 'static) {
        if let Some(stop) = self.stop.take() {
            let _fails_only_after_a_panic = stop.send(Box::pin(last_task));
        }
    }
}

impl Drop for RuntimeThread {
    fn drop(&mut self) {
        self.stop = None;
        let _a_panic_is_already_printed = self.thread.take().map(JoinHandle::join);
    }
}
