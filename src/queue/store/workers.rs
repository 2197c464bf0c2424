//! Workers and their leases.

use std::time::Duration;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Store;
use super::connection::{Connection, Table};
use super::dialect::Merge;
use super::rows::{JOBS, read_job};
use super::transaction::Transaction;
use super::value::{Row, values};
use crate::queue::job::{Cut, Job, State, Time};

/// How long a worker's jobs stay its own without a word from it.
pub const DEFAULT_LEASE: Duration = Duration::from_secs(10);

const WORKERS: Table = Table {
    name: "retry_workers",
    columns: "id, label, slots, lease_ms, lease_ends_at, serves, held",
    merge: Some(("id", "lease_ends_at, serves, held", Merge::Replace)),
};

/// What a worker says of itself.
pub struct WorkerInfo {
    pub id: String,
    /// Its host and process id.
    pub label: String,
    pub slots: usize,
    pub lease: Duration,
    pub serves: Serves,
    pub held: Vec<LocalHold>,
}

/// The names whose jobs a worker takes; `None` is all.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Serves(pub Option<Vec<String>>);

impl Serves {
    pub const NOTHING: Self = Self(Some(Vec::new()));

    pub fn name(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|names| names.iter().any(|served| served == name))
    }
}

/// Why a worker leaves a group's jobs, when the cause is on its own machine and so hidden from others.
#[derive(Clone, Serialize, Deserialize)]
pub struct LocalHold {
    pub name: String,
    pub gates: String,
    pub why: String,
}

/// A worker as others see it.
pub struct Worker {
    pub id: String,
    pub label: String,
    pub slots: i64,
    pub running: i64,
    pub lease: Duration,
    /// It changes with each renewal.
    pub lease_ends: Time,
    /// Its lease has ended, if the database's clock is to be believed.
    pub is_overdue: bool,
    pub serves: Serves,
    pub held: Vec<LocalHold>,
}

impl Worker {
    /// It may hold more jobs than slots, having claimed some ahead.
    pub fn busy_slots(&self) -> i64 {
        self.running.min(self.slots)
    }
}

impl Store {
    pub fn workers(&mut self) -> Result<Vec<Worker>> {
        self.read(|db| {
            let sql = format!(
                "SELECT lease_ends_at, id, label, slots, \
                 (SELECT COUNT(*) FROM retry_jobs j WHERE j.worker = w.id), lease_ms, {}, serves, held \
                 FROM retry_workers w",
                db.dialect.now()
            );
            db.rows(&sql, &[], |row| {
                let lease_ends = Time(row.get());
                let worker = Worker {
                    id: row.get(),
                    label: row.get(),
                    slots: row.get(),
                    running: row.get(),
                    lease: row.optional_unsigned().map_or(DEFAULT_LEASE, Duration::from_millis),
                    lease_ends,
                    is_overdue: lease_ends < Time(row.get()),
                    serves: read_json(row),
                    held: read_json(row),
                };
                // One worker's damaged row must not stop the others.
                row.take_damage();
                worker
            })
        })
    }

    pub fn jobs_of(&mut self, worker: &Worker) -> Result<Vec<Job>> {
        self.read(|db| jobs_of(db, worker))
    }

    /// Takes a lost worker's jobs from it, unless it has renewed its lease after all. Returns those
    /// that have failed by this.
    pub fn free_jobs_of(&mut self, worker: &Worker) -> Result<Vec<Job>> {
        self.write(|tx| {
            let sql = format!(
                "SELECT slots FROM retry_workers WHERE id = ? AND lease_ends_at = ? {}",
                tx.db.dialect.skip_locked()
            );
            if tx.db.rows(&sql, &values![&*worker.id, worker.lease_ends.0], |_| ())?.is_empty() {
                return Ok(Vec::new());
            }
            let ids: Vec<_> = jobs_of(tx.db, worker)?.iter().map(|job| job.id).collect();
            let mut jobs = tx.lock(&ids)?;
            let cause = if jobs.len() == 1 { Cut::WorkerLost } else { Cut::SharedWorkerLost };
            let mut attempts = Vec::new();
            tx.update(&mut jobs, |job, now| attempts.extend(job.cut(cause, &worker.label, now)))?;
            tx.record(&attempts)?;
            remove(tx, &worker.id)?;
            jobs.retain(|job| job.state == State::Failed);
            Ok(jobs)
        })
    }
}

fn read_json<T: DeserializeOwned + Default>(row: &mut Row) -> T {
    serde_json::from_str(&row.optional::<String>().unwrap_or_default()).unwrap_or_default()
}

fn jobs_of(db: &mut Connection, worker: &Worker) -> Result<Vec<Job>> {
    let index = db.dialect.using("retry_jobs_worker");
    let sql = format!("SELECT {} FROM retry_jobs {index} WHERE worker = ?", JOBS.columns);
    db.rows(&sql, &values![&*worker.id], read_job)
}

pub(super) fn renew(tx: &mut Transaction, worker: &WorkerInfo) -> Result<()> {
    let WorkerInfo { id, label, slots, lease, serves, held } = worker;
    let lease_ends = tx.now + *lease;
    let lease = lease.as_millis() as i64;
    let (serves, held) = (serde_json::to_string(serves)?, serde_json::to_string(held)?);
    let row = values![&**id, &**label, *slots as i64, lease, lease_ends.0, &*serves, &*held];
    tx.db.insert(&WORKERS, [row])
}

pub(super) fn remove(tx: &mut Transaction, id: &str) -> Result<()> {
    tx.db.execute("DELETE FROM retry_workers WHERE id = ?", &values![id])
}
