//! One transaction, and the bookkeeping that has to change together with the jobs.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use anyhow::{Context, Result};

use super::connection::{Connection, Table};
use super::dialect::Merge;
use super::rows::{ATTEMPTS, JOBS, attempt_values, job_values, read_job};
use super::value::{Value, values};
use super::{Location, groups, listener, migrate, search};
use crate::queue::format::pack_progress;
use crate::queue::job::{
    AttemptRecord, GroupId, Job, JobId, KEPT_ATTEMPTS, KEPT_OUTPUTS, State, Time,
};

const ACTIVITY: Table = Table {
    name: "retry_activity",
    columns: "minute, succeeded, failed",
    merge: Some(("minute", "succeeded, failed", Merge::Add)),
};

pub struct Transaction<'a> {
    pub db: &'a mut Connection,
    pub now: Time,
    /// When `now` was read.
    pub began: Instant,
    /// Sorted, and written last, so that transactions lock these rows briefly and in one order.
    counts: BTreeMap<GroupId, groups::Change>,
    succeeded: i64,
    failed: i64,
    /// Someone may be waiting to hear of this.
    pub is_news: bool,
}

impl<'a> Transaction<'a> {
    pub fn begin(db: &'a mut Connection) -> Result<Self> {
        db.patiently(db.dialect.begin())?;
        // Another program may have migrated the tables since we connected.
        let sql = format!("SELECT version, {} FROM retry_queue", db.dialect.now());
        let row = db.rows(&sql, &[], |row| (row.get(), Time(row.get())))?.pop();
        let (version, now) = row.context("its version is missing")?;
        migrate::refuse_later(version)?;
        Ok(Self {
            db,
            now,
            began: Instant::now(),
            counts: BTreeMap::new(),
            succeeded: 0,
            failed: 0,
            is_news: false,
        })
    }

    /// Locks the jobs that exist among these.
    pub fn lock(&mut self, ids: &[i64]) -> Result<Vec<Job>> {
        let mut ids = ids.to_vec();
        ids.sort_unstable();
        ids.dedup();
        let sql = format!(
            "SELECT {} FROM retry_jobs WHERE id IN (ids) ORDER BY id {}",
            JOBS.columns,
            self.db.dialect.for_update()
        );
        self.db.rows_by_id(&sql, &ids, read_job)
    }

    /// Locks the jobs that this index and clause find, passing over any that are already locked.
    pub fn lock_free(&mut self, index: &str, clause: &str, values: &[Value]) -> Result<Vec<Job>> {
        let dialect = self.db.dialect;
        let sql = format!(
            "SELECT {} FROM retry_jobs {} WHERE {clause} {}",
            JOBS.columns,
            dialect.using(index),
            dialect.skip_locked()
        );
        self.db.rows(&sql, values, read_job)
    }

    /// Changes locked jobs and saves them.
    pub fn update(
        &mut self,
        jobs: &mut [Job],
        mut change: impl FnMut(&mut Job, Time),
    ) -> Result<()> {
        for job in &mut *jobs {
            self.count(job, -1);
            change(job, self.now);
        }
        self.save(jobs, false)
    }

    pub fn insert(&mut self, jobs: &[Job]) -> Result<()> {
        search::add(self.db, jobs)?;
        self.save(jobs, true)
    }

    fn save(&mut self, jobs: &[Job], are_new: bool) -> Result<()> {
        for job in jobs {
            self.count(job, 1);
            self.is_news |= job.state != State::Running || job.is_cancelling;
        }
        let progress: Vec<_> = jobs.iter().map(|job| pack_progress(&job.progress)).collect();
        let rows = jobs.iter().zip(&progress).map(|(job, packed)| job_values(job, packed, are_new));
        self.db.insert(&JOBS, rows)
    }

    /// Moves a locked job to the group of the same name that has these gates.
    pub fn regroup(&mut self, mut job: Job, gates: String) -> Result<()> {
        self.db
            .execute("UPDATE retry_jobs SET gates = ? WHERE id = ?", &values![&*gates, job.id])?;
        self.count(&job, -1);
        job.gates = gates;
        self.count(&job, 1);
        Ok(())
    }

    pub fn count(&mut self, job: &Job, difference: i64) {
        self.counts.entry(job.group()).or_default().count(job.state, difference);
    }

    /// Also deletes what each attempt makes too old to keep.
    pub fn record(&mut self, attempts: &[AttemptRecord]) -> Result<()> {
        self.succeeded += attempts.iter().filter(|attempt| attempt.has_succeeded()).count() as i64;
        self.failed += attempts.iter().filter(|attempt| attempt.has_failed()).count() as i64;
        let histories = [
            ("retry_output", "attempt", KEPT_OUTPUTS),
            ("retry_attempts", "number", KEPT_ATTEMPTS),
        ];
        for (table, number, kept) in histories {
            for attempt in attempts.iter().filter(|attempt| attempt.number - kept > 1) {
                let sql = format!("DELETE FROM {table} WHERE job = ? AND {number} BETWEEN 2 AND ?");
                self.db.execute(&sql, &values![attempt.job, attempt.number - kept])?;
            }
        }
        self.db.insert(&ATTEMPTS, attempts.iter().map(attempt_values))
    }

    /// Makes all who give a job a key, or an id, take turns. Returns the last id in use.
    pub fn lock_queue(&mut self) -> Result<i64> {
        let sql = format!("SELECT last_id FROM retry_queue {}", self.db.dialect.for_update());
        Ok(self.db.integer(&sql, &[])?.unwrap_or_default())
    }

    /// For each of these keys that has one, the job that has it and has not ended.
    pub fn holders_of(&mut self, keys: &[&str]) -> Result<HashMap<String, JobId>> {
        let sql = format!(
            "SELECT job_key, id FROM retry_jobs {} WHERE job_key IN (ids) AND ended_at IS NULL",
            self.db.dialect.using("retry_jobs_key")
        );
        Ok(self.db.rows_by_id(&sql, keys, |row| (row.get(), row.get()))?.into_iter().collect())
    }

    /// For each of these keys, the last job that was added with it.
    pub fn newest_with(&mut self, keys: &[&str]) -> Result<HashMap<String, JobId>> {
        let sql = format!(
            "SELECT job_key, MAX(id) FROM retry_jobs {} WHERE job_key IN (ids) GROUP BY job_key",
            self.db.dialect.using("retry_jobs_key")
        );
        Ok(self.db.rows_by_id(&sql, keys, |row| (row.get(), row.get()))?.into_iter().collect())
    }

    pub fn commit(self, location: &Location) -> Result<()> {
        groups::save(self.db, &self.counts)?;
        let activity = values![self.now.minute(), self.succeeded, self.failed];
        self.db.insert(&ACTIVITY, (self.succeeded + self.failed > 0).then_some(activity))?;
        if self.is_news {
            listener::commit_and_notify(self.db, location)
        } else {
            self.db.script("COMMIT")
        }
    }
}
