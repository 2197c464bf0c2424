//! Noticing that a worker is lost, and freeing its jobs.
//!
//! The database's clock can step, so it cannot say when a lease has run out. Each watcher times,
//! by its own steady clock, how long a worker's row has gone without a renewal.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::job::{Job, Time};
use super::leftovers;
use super::store::{DEFAULT_LEASE, Store, Worker};

#[derive(Default)]
pub struct Rescuer {
    /// When each worker's latest renewal was first seen.
    seen: HashMap<(String, Time), Instant>,
}

impl Rescuer {
    /// Call this every second or two. `own_id` is the worker who is asking, if it is one.
    /// Returns the jobs that have failed for good with their worker.
    pub fn rescue(&mut self, store: &mut Store, own_id: Option<&str>) -> Result<Vec<Job>> {
        let mut failed = Vec::new();
        let earlier = std::mem::take(&mut self.seen);
        let asked = Instant::now();
        for worker in store.workers()? {
            let renewal = (worker.id.clone(), worker.lease_ends);
            let since = earlier.get(&renewal).copied().unwrap_or_else(Instant::now);
            let silence = asked.saturating_duration_since(since);
            if Some(&*worker.id) != own_id && silence >= longest_silence(&worker) {
                // First, so that whoever sees a job freed finds nothing of it running here.
                leftovers::sweep(&store.jobs_of(&worker)?);
                failed.extend(store.free_jobs_of(&worker)?);
            } else {
                self.seen.insert(renewal, since);
            }
        }
        Ok(failed)
    }

    /// After an outage no worker has renewed, so each gets its time anew.
    pub fn start_over(&mut self) {
        self.seen.clear();
    }
}

/// A watcher that has just started need not sit out a long lease that ended before it came.
fn longest_silence(worker: &Worker) -> Duration {
    if worker.is_overdue { worker.lease.min(DEFAULT_LEASE) } else { worker.lease }
}
