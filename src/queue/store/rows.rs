//! Jobs and attempts as rows.
//!
//! Workers take jobs in the order of `due_at`. An urgent job's is negated, so those come first, and
//! of them the one that was asked for last.

use std::time::Duration;

use super::connection::Table;
use super::dialect::Merge;
use super::value::{Row, Value, values};
use crate::queue::format::unpack_progress;
use crate::queue::job::{AttemptRecord, Job, State, Time};

pub const JOBS: Table = Table {
    name: "retry_jobs",
    columns: "id, name, gates, job_key, run_id, recipe, command, item, max_retries, timeout_ms, \
              created_at, state, progress, attempts, exit_code, reason, due_at, deadline_at, \
              started_at, ended_at, worker, claims, cancelling, place, probe",
    merge: Some((
        "id",
        "state, progress, attempts, exit_code, reason, due_at, deadline_at, started_at, ended_at, \
         worker, claims, cancelling, place, probe",
        Merge::Replace,
    )),
};

pub const ATTEMPTS: Table = Table {
    name: "retry_attempts",
    columns: "job, number, started_at, ended_at, exit_code, reason, detail, wait_ms, worker",
    // A job whose count is damaged may use a number again.
    merge: Some((
        "job, number",
        "started_at, ended_at, exit_code, reason, detail, wait_ms, worker",
        Merge::Replace,
    )),
};

fn millis(time: Option<Time>) -> Option<i64> {
    time.map(|time| time.0)
}

/// A row that is already there keeps its command and item, so those are then not sent again.
pub fn job_values<'a>(job: &'a Job, progress: &'a str, is_new: bool) -> [Value<'a>; 25] {
    values![
        job.id,
        &*job.name,
        &*job.gates,
        job.key.as_deref(),
        &*job.run_id,
        job.spec,
        if is_new { &*job.command } else { &[] },
        job.item.as_deref().filter(|_| is_new),
        job.max_retries,
        job.total_timeout.map(|total| total.as_millis() as i64),
        job.created.0,
        job.state.name(),
        progress,
        job.attempts,
        job.exit_code,
        job.reason.as_deref(),
        job.due.map(|due| if job.is_urgent { -due.0 } else { due.0 }),
        millis(job.deadline),
        millis(job.started),
        millis(job.ended),
        job.worker.as_deref(),
        job.claims,
        i64::from(job.is_cancelling),
        job.place.as_deref(),
        job.probe.as_deref(),
    ]
}

/// A damaged row still gives a job, which says what is wrong with it.
pub fn read_job(row: &mut Row) -> Job {
    let mut job = Job {
        id: row.get(),
        name: row.get(),
        gates: row.get(),
        key: row.optional(),
        run_id: row.get(),
        spec: row.get(),
        command: row.get(),
        item: row.optional(),
        max_retries: row.optional_unsigned().map(|retries| retries as i64),
        total_timeout: row.optional_unsigned().map(Duration::from_millis),
        created: Time(row.get()),
        ..Job::default()
    };
    let state = row.get::<String>().parse::<State>().ok();
    let progress = unpack_progress(&row.get::<String>());
    job.attempts = row.get();
    job.exit_code = row.optional();
    job.reason = row.optional();
    let due = row.optional::<i64>();
    job.due = due.map(|due| Time(due.saturating_abs()));
    job.is_urgent = due.is_some_and(i64::is_negative);
    job.deadline = row.optional().map(Time);
    job.started = row.optional().map(Time);
    job.ended = row.optional().map(Time);
    job.worker = row.optional();
    job.claims = row.get();
    job.is_cancelling = row.get::<i64>() != 0;
    job.place = row.optional();
    job.probe = row.optional();
    job.damage = row.take_damage();

    // Workers find jobs by these columns, so they outrank the word.
    job.state = match (&job.worker, job.due) {
        (_, Some(_)) => State::Pending,
        (Some(_), None) => State::Running,
        (None, None) => state.unwrap_or(State::Failed),
    };
    if state != Some(job.state) {
        job.damage = Some("its stored state is damaged".into());
    }
    match progress {
        Ok(progress) => job.progress = progress,
        Err(why) => {
            job.damage = Some(why.to_string());
            job.progress.history.attempts = job.attempts as u64;
        }
    }
    job
}

pub fn attempt_values(attempt: &AttemptRecord) -> [Value<'_>; 9] {
    let AttemptRecord { job, number, started, ended, exit_code, reason, detail, wait_ms, worker } =
        attempt;
    values![
        *job, *number, started.0, ended.0, *exit_code, &**reason, &**detail, *wait_ms, &**worker
    ]
}

pub fn read_attempt(row: &mut Row) -> AttemptRecord {
    AttemptRecord {
        job: row.get(),
        number: row.get(),
        started: Time(row.get()),
        ended: Time(row.get()),
        exit_code: row.optional(),
        reason: row.get(),
        detail: row.get(),
        wait_ms: row.optional(),
        worker: row.get(),
    }
}
