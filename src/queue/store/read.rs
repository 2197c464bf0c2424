//! Looking at the queue. Each query goes through an index, so none slows as the queue grows.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::rows::{ATTEMPTS, JOBS, read_attempt, read_job};
use super::value::{Row, values};
use super::{NoSuchJob, Store};
use crate::queue::format::{Unreadable, unpack_spec};
use crate::queue::job::{AttemptRecord, Job, JobId, Time};
use crate::queue::spec::JobSpec;

/// The attempts that ended in one minute.
pub struct Activity {
    pub minute: i64,
    pub succeeded: i64,
    pub failed: i64,
}

impl Store {
    /// Those that exist, in the order of their ids.
    pub fn jobs(&mut self, ids: &[JobId]) -> Result<Vec<Job>> {
        let sql = format!("SELECT {} FROM retry_jobs WHERE id IN (ids)", JOBS.columns);
        let mut jobs = self.read(|db| db.rows_by_id(&sql, ids, read_job))?;
        jobs.sort_by_key(|job| job.id);
        Ok(jobs)
    }

    pub fn job(&mut self, id: JobId) -> Result<Job> {
        Ok(self.jobs(&[id])?.pop().ok_or(NoSuchJob(id))?)
    }

    /// The latest `limit` attempts that have ended, oldest first.
    pub fn attempts(&mut self, job: JobId, limit: i64) -> Result<Vec<AttemptRecord>> {
        let sql = format!(
            "SELECT {} FROM retry_attempts WHERE job = ? ORDER BY number DESC LIMIT ?",
            ATTEMPTS.columns
        );
        let mut attempts = self.read(|db| db.rows(&sql, &values![job, limit], read_attempt))?;
        attempts.reverse();
        Ok(attempts)
    }

    /// Those with these numbers that have ended and are kept, oldest first.
    pub fn attempts_in(
        &mut self,
        job: JobId,
        numbers: RangeInclusive<i64>,
    ) -> Result<Vec<AttemptRecord>> {
        let sql = format!(
            "SELECT {} FROM retry_attempts WHERE job = ? AND number BETWEEN ? AND ? ORDER BY number",
            ATTEMPTS.columns
        );
        let values = values![job, *numbers.start(), *numbers.end()];
        self.read(|db| db.rows(&sql, &values, read_attempt))
    }

    /// The inner error says why it is unreadable.
    pub fn spec(&mut self, job: &Job) -> Result<Result<JobSpec, Unreadable>> {
        let sql = "SELECT body FROM retry_recipes WHERE id = ?";
        let body = self.read(|db| db.rows(sql, &values![job.spec], read_body))?.pop();
        Ok(body.map_or(Err(Unreadable::Missing), |body| unpack_spec(&body)))
    }

    pub fn paused(&mut self) -> Result<Vec<String>> {
        self.read(|db| db.rows("SELECT name FROM retry_paused", &[], Row::get))
    }

    pub fn activity(&mut self, since: Time) -> Result<Vec<Activity>> {
        let sql = "SELECT minute, succeeded, failed FROM retry_activity WHERE minute >= ?";
        let read =
            |row: &mut Row| Activity { minute: row.get(), succeeded: row.get(), failed: row.get() };
        self.read(|db| db.rows(sql, &values![since.minute()], read))
    }
}

/// A body that cannot be read is empty, and so is found to be damaged when it is unpacked.
pub(super) fn read_body(row: &mut Row) -> Vec<u8> {
    let body = row.get();
    row.take_damage();
    body
}
