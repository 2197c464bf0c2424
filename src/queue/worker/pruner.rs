//! `work --prune-after`, on a thread and a connection of its own so that it delays no job.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;

use crate::queue::job::State;
use crate::queue::selector::{Selector, Targets};
use crate::queue::store::Store;
use crate::report::{Level, Logger};

pub struct Pruner {
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl Pruner {
    /// With no names, it prunes them all.
    pub fn start(
        mut store: Store,
        names: Vec<String>,
        age: Duration,
        logger: Logger,
    ) -> Result<Self> {
        let period = (age / 2).clamp(Duration::from_secs(1), Duration::from_secs(60));
        let selector = Selector { states: vec![State::Succeeded], names, ..Selector::default() };
        let mut prune = move || {
            let ended_by = Some(store.now()? - age);
            store.prune(&Targets::Matching(Selector { ended_by, ..selector.clone() }))
        };
        let (stop, stopped) = channel();
        let thread = thread::Builder::new().name("prune".into()).spawn(move || {
            let mut had_failed = false;
            let mut is_last = false;
            loop {
                let result = prune();
                if let (Err(error), false) = (&result, had_failed) {
                    logger.log_now(Level::Error, &format!("--prune-after: {error:#}"));
                }
                had_failed = result.is_err();
                if is_last {
                    return;
                }
                is_last = stopped.recv_timeout(period) != Err(RecvTimeoutError::Timeout);
            }
        })?;
        Ok(Self { stop, thread })
    }

    /// Prunes once more, and waits for that.
    pub fn finish(self) {
        drop(self.stop);
        let _ = self.thread.join();
    }
}
