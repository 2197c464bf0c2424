//! The worker's line to the store, on threads of its own: a database that hangs must not keep
//! the supervisor from ending attempts on time, nor a large stdin keep the lease from being renewed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;
use tempfile::SpooledTempFile;

use super::session::{Reply, Request, Session};
use crate::queue::job::ClaimId;
use crate::queue::store::{ChangeListener, Store};
use crate::sys::{Waker, Watch};

/// A larger stdin is kept in a temporary file.
const STDIN_IN_MEMORY: usize = 64 << 10;

pub enum Answer {
    /// The request comes back too, to be sent again if it failed.
    Sync(Request, Result<Reply>),
    Stdin(ClaimId, Result<SpooledTempFile>),
}

pub struct StoreClient {
    syncer: Service<Request>,
    /// Takes a claim, and the id of its spec.
    stdin_loader: Service<(ClaimId, i64)>,
    loads_under_way: usize,
    answers: Receiver<Answer>,
    has_changed: Arc<AtomicBool>,
    /// Ready when there is an answer or a change.
    pub watch: Watch,
}

impl StoreClient {
    pub fn open(
        mut session: Session,
        mut changes: ChangeListener,
        mut stdin_store: Store,
    ) -> Result<Self> {
        let (watch, waker) = Watch::with_waker()?;
        let (sender, answers) = channel();
        let syncer = Service::start("store", &sender, &waker, move |mut request| {
            let reply = session.answer(&mut request);
            Answer::Sync(request, reply)
        })?;
        let stdin_loader = Service::start("stdin", &sender, &waker, move |(claim, spec)| {
            Answer::Stdin(claim, load_stdin(&mut stdin_store, spec))
        })?;

        let has_changed = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&has_changed);
        thread::Builder::new().name("changes".into()).spawn(move || {
            loop {
                changes.wait(Duration::from_secs(60));
                if !flag.swap(true, Ordering::SeqCst) {
                    waker.wake();
                }
            }
        })?;
        Ok(Self { syncer, stdin_loader, loads_under_way: 0, answers, has_changed, watch })
    }

    /// What is sent now sees every change that has been heard of so far.
    pub fn send(&self, request: Request) {
        self.has_changed.store(false, Ordering::SeqCst);
        let _ = self.syncer.tasks.send(request);
    }

    pub fn load_stdin(&mut self, claim: ClaimId, spec: i64) {
        self.loads_under_way += 1;
        let _ = self.stdin_loader.tasks.send((claim, spec));
    }

    pub fn has_changed(&self) -> bool {
        self.has_changed.load(Ordering::SeqCst)
    }

    /// Call this when the watch is ready.
    pub fn receive(&mut self) -> Vec<Answer> {
        self.watch.reset();
        let answers: Vec<_> = self.answers.try_iter().collect();
        self.loads_under_way -= answers.iter().filter(|it| matches!(it, Answer::Stdin(..))).count();
        answers
    }

    /// Waits for the connections to be closed, but not for a stdin that nobody needs any more.
    pub fn close(self) {
        if self.loads_under_way == 0 {
            self.stdin_loader.stop();
        }
        self.syncer.stop();
    }
}

fn load_stdin(store: &mut Store, spec: i64) -> Result<SpooledTempFile> {
    let mut stdin = SpooledTempFile::new(STDIN_IN_MEMORY);
    store.copy_stdin(spec, &mut stdin)?;
    Ok(stdin)
}

/// A thread that answers tasks in order.
struct Service<T> {
    tasks: Sender<T>,
    thread: JoinHandle<()>,
}

impl<T: Send + 'static> Service<T> {
    fn start(
        name: &str,
        answers: &Sender<Answer>,
        waker: &Waker,
        mut answer: impl FnMut(T) -> Answer + Send + 'static,
    ) -> Result<Self> {
        let (tasks, inbox) = channel();
        let (answers, waker) = (answers.clone(), waker.clone());
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            for task in inbox {
                let _ = answers.send(answer(task));
                waker.wake();
            }
        })?;
        Ok(Self { tasks, thread })
    }

    fn stop(self) {
        drop(self.tasks);
        let _ = self.thread.join();
    }
}
