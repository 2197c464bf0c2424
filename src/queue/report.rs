//! A worker's account of its turn with a job.

use std::time::{Duration, Instant};

use super::job::{AttemptRecord, Cut, Job, State, Time};
use crate::policy::History;
use crate::run::LastResult;

#[derive(Clone)]
pub struct Report {
    outcome: JobOutcome,
    attempt: Option<EndedAttempt>,
    made: Instant,
}

#[derive(Clone)]
pub enum JobOutcome {
    /// It is due again after this wait.
    Waits(Duration),
    /// No attempt began, so it keeps its place in the queue.
    Unstarted,
    /// The same, but its `--on-retry` has run.
    HeldAtGate,
    Succeeded,
    Failed {
        exit_code: u8,
        why: String,
    },
    /// The worker ended the attempt because it could not renew its lease.
    Cut,
}

#[derive(Clone)]
pub struct EndedAttempt {
    pub history: History,
    pub last: LastResult,
    /// How long before the report it started.
    pub age: Duration,
    pub ran: Duration,
    pub detail: String,
}

impl Report {
    pub fn new(outcome: JobOutcome, attempt: Option<EndedAttempt>) -> Self {
        Self { outcome, attempt, made: Instant::now() }
    }

    /// Spells out all but ASCII, for a database whose encoding lacks a letter.
    pub fn escape_text(&mut self) {
        if let Some(attempt) = &mut self.attempt {
            attempt.detail = ascii(&attempt.detail);
        }
        if let JobOutcome::Failed { why, .. } = &mut self.outcome {
            *why = ascii(why);
        }
    }

    pub fn apply(&self, job: &mut Job, worker: &str, now: Time) -> Option<AttemptRecord> {
        let made = now - self.made.elapsed();
        let record = |job: &mut Job| Some(self.attempt.as_ref()?.record(job, worker, made));
        match &self.outcome {
            JobOutcome::Cut => {
                job.started.get_or_insert(made);
                job.cut(Cut::Outage, worker, made)
            }
            JobOutcome::Unstarted | JobOutcome::HeldAtGate => {
                job.progress.has_run_on_retry |= matches!(self.outcome, JobOutcome::HeldAtGate);
                job.put_back(job.created.min(now), now);
                None
            }
            JobOutcome::Waits(wait) => {
                let record = record(job);
                job.put_back(made + *wait, now);
                let wait_ms = (job.state == State::Pending).then_some(wait.as_millis() as i64);
                record.map(|record| AttemptRecord { wait_ms, ..record })
            }
            JobOutcome::Succeeded => {
                let record = record(job);
                job.reason = None;
                job.end(State::Succeeded, now);
                record
            }
            JobOutcome::Failed { exit_code, why } => {
                let record = record(job);
                job.fail(*exit_code, why, now);
                record
            }
        }
    }
}

impl EndedAttempt {
    fn record(&self, job: &mut Job, worker: &str, reported: Time) -> AttemptRecord {
        job.attempts += 1;
        job.exit_code = Some(self.last.exit_code.into());
        job.reason = Some(self.detail.clone());
        job.progress.history = self.history;
        job.progress.last = Some(self.last.clone());
        job.progress.lost_workers = 0;
        job.progress.has_run_on_retry = false;
        let started = reported - self.age;
        AttemptRecord {
            job: job.id,
            number: job.attempts,
            started,
            ended: started + self.ran,
            exit_code: job.exit_code,
            reason: self.last.reason.clone(),
            detail: self.detail.clone(),
            wait_ms: None,
            worker: worker.into(),
        }
    }
}

fn ascii(text: &str) -> String {
    let spell = |letter: char| match letter {
        ' '..='~' => letter.to_string(),
        _ => letter.escape_default().to_string(),
    };
    text.chars().map(spell).collect()
}
