//! Deleting jobs that have ended, and giving their space back.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::connection::Table;
use super::transaction::Transaction;
use super::value::{Row, values};
use super::{Location, Refused, STRIDE, Store};
use crate::queue::job::{Job, JobId, State};
use crate::queue::selector::Targets;

const PRUNED: Table = Table { name: "retry_pruned", columns: "job, state, ended_at", merge: None };

/// How far the dashboard's chart looks back, and how long a pruned job is known not to have succeeded.
const REMEMBERED: Duration = Duration::from_secs(86_400);

impl Store {
    /// Deletes those of the jobs that have ended, and returns how many. If an id names one that has
    /// not, nothing is deleted.
    pub fn prune(&mut self, targets: &Targets) -> Result<u64> {
        if let Targets::Ids(ids) = targets {
            for ids in ids.chunks(STRIDE) {
                if let Some(job) = self.jobs(ids)?.iter().find(|job| !job.state.has_ended()) {
                    bail!(Refused(format!("job {} has not ended; cancel it first", job.id)));
                }
            }
        }
        let mut deleted = 0;
        self.in_strides(targets, &State::ENDED, delete, |count| deleted += count)?;
        self.write(|tx| {
            let oldest = tx.now - REMEMBERED;
            tx.db.execute("DELETE FROM retry_activity WHERE minute < ?", &values![oldest.minute()])?;
            tx.db.execute("DELETE FROM retry_pruned WHERE ended_at < ?", &values![oldest.0])?;
            tx.db.execute("DELETE FROM retry_groups WHERE pending + running + succeeded + failed + cancelled = 0", &[])
        })?;
        if deleted > 0 && matches!(self.location, Location::Sqlite(_)) {
            self.shrink_file()?;
        }
        Ok(deleted)
    }

    /// Those of these pruned jobs that have failed or been cancelled within the last day.
    pub fn pruned_failures(&mut self, ids: &[JobId]) -> Result<Vec<(JobId, State)>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT job, state FROM retry_pruned WHERE job IN (ids) ORDER BY job";
        let read =
            |row: &mut Row| (row.get(), row.get::<String>().parse().unwrap_or(State::Failed));
        self.read(|db| db.rows_by_id(sql, ids, read))
    }

    fn shrink_file(&mut self) -> Result<()> {
        let mut free_before = i64::MAX;
        loop {
            let free =
                self.read(|db| db.integer("PRAGMA freelist_count", &[]))?.unwrap_or_default();
            if free == 0 || free >= free_before {
                // The file is cut only once its log has been folded back in.
                return self.read(|db| db.script("PRAGMA wal_checkpoint(PASSIVE)"));
            }
            free_before = free;
            let started = Instant::now();
            self.write(|tx| tx.db.script("PRAGMA incremental_vacuum(2048)"))?;
            self.make_way(started);
        }
    }
}

fn delete(tx: &mut Transaction, mut jobs: Vec<Job>) -> Result<u64> {
    jobs.retain(|job| job.state.has_ended());
    let mut failures = Vec::new();
    for job in &jobs {
        tx.count(job, -1);
        if let Some(ended) = job.ended.filter(|&ended| ended >= tx.now - REMEMBERED)
            && job.state != State::Succeeded
        {
            failures.push(values![job.id, job.state.name(), ended.0]);
        }
    }
    tx.db.insert(&PRUNED, failures)?;
    let (ids, mut specs): (Vec<_>, Vec<_>) = jobs.iter().map(|job| (job.id, job.spec)).unzip();
    for table in [
        "retry_output WHERE job",
        "retry_attempts WHERE job",
        "retry_search WHERE job",
        "retry_jobs WHERE id",
    ] {
        tx.db.rows_by_id(&format!("DELETE FROM {table} IN (ids)"), &ids, |_| ())?;
    }
    specs.dedup();
    let unused = "SELECT id FROM retry_recipes r WHERE id IN (ids) \
                  AND NOT EXISTS (SELECT 1 FROM retry_jobs j WHERE j.id BETWEEN r.id AND r.last_job)";
    let unused: Vec<i64> = tx.db.rows_by_id(unused, &specs, Row::get)?;
    for table in ["retry_inputs WHERE recipe", "retry_recipes WHERE id"] {
        tx.db.rows_by_id(&format!("DELETE FROM {table} IN (ids)"), &unused, |_| ())?;
    }
    Ok(ids.len() as u64)
}
